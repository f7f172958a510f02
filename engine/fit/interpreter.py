"""Run a program on a block of rows: forwards for its values, backwards for exact derivatives."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from srtui.engine.arrays import Floats, Integers
from srtui.engine.fit import vector_math
from srtui.engine.fit.compiling import inlined, kernel
from srtui.engine.fit.program import (
    CONSTANT,
    LEFT,
    NUMBER,
    OPCODE,
    RIGHT,
    VARIABLE,
    WHOLE_POWER,
    Program,
)
from srtui.engine.formula.operators import OPERATORS, Operator

vector_math.install()

# Rows at a time: enough to hide the cost of interpreting, few enough to stay in the L1 cache.
BLOCK = 128
# What a node's value depends on. A pass visits only the nodes that have one of the roles it names.
ANY_NODE, LINEAR, NONLINEAR = 1, 2, 4


def _value_loop(operator: Operator) -> Callable[..., None]:
    value = operator.value
    if getattr(value, "__name__", "") == "<lambda>":
        value = inlined(value)

    def unary(out: Floats, u: Floats, v: Floats) -> None:
        for row in range(len(out)):
            out[row] = value(u[row])

    def binary(out: Floats, u: Floats, v: Floats) -> None:
        for row in range(len(out)):
            out[row] = value(u[row], v[row])

    return kernel(unary if operator.arity == 1 else binary)


def _slope_loop(operator: Operator, side: int) -> Callable[..., None]:
    slope = inlined(operator.slopes[side])

    def unary(out: Floats, above: Floats, u: Floats, v: Floats, f: Floats) -> None:
        for row in range(len(out)):
            out[row] = above[row] * slope(u[row], f[row])

    def binary(out: Floats, above: Floats, u: Floats, v: Floats, f: Floats) -> None:
        for row in range(len(out)):
            out[row] = above[row] * slope(u[row], v[row], f[row])

    return kernel(unary if operator.arity == 1 else binary)


def _switch(loops: Sequence[tuple[int, Callable[..., None]]]) -> Any:
    """A compiled `call(case, arguments)` that jumps to the loop listed for that case."""

    def call(typing: Any, case: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            rows = [builder.extract_value(values[1], index) for index in range(len(arguments))]
            done = builder.append_basic_block()
            switch = builder.switch(values[0], done)
            for number, loop in loops:
                block = builder.append_basic_block()
                switch.add_case(number, block)
                builder.position_at_end(block)
                callee = typing.resolve_value_type(loop)
                typed = typing.resolve_function_type(callee, tuple(arguments), {})
                context.get_function(callee, typed)(builder, rows)
                builder.branch(done)
            builder.position_at_end(done)
            return context.get_dummy_value()

        return types.none(types.int64, arguments), generate

    return intrinsic(call)


_apply_operator = _switch([(code, _value_loop(op)) for code, op in enumerate(OPERATORS.values())])
_apply_slope = _switch(
    [
        (2 * code + side, _slope_loop(operator, side))
        for code, operator in enumerate(OPERATORS.values())
        for side in range(operator.arity)
    ]
)


@kernel
def _whole_power(out: Floats, u: Floats, exponent: int) -> None:
    for row in range(len(out)):
        out[row] = 1.0
    for _ in range(abs(exponent)):
        for row in range(len(out)):
            out[row] *= u[row]
    if exponent < 0:
        for row in range(len(out)):
            out[row] = 1 / out[row]


@kernel
def forward(
    program: Program,
    nodes: tuple[int, int],
    roles: Integers,
    visit: int,
    constants: Floats,
    inputs: Floats,
    rows: tuple[int, int],
    values: Floats,
) -> None:
    """Fill `values[node]` for a range of nodes, on a range of at most BLOCK rows."""
    code, count = program.code, rows[1] - rows[0]
    for node in range(nodes[0], nodes[1]):
        if not roles[node] & visit:
            continue
        opcode, left, out = code[node, OPCODE], code[node, LEFT], values[node][:count]
        if opcode == VARIABLE:
            column = inputs[left][rows[0] :]
            for row in range(count):
                out[row] = column[row]
        elif opcode < 0:
            number = program.numbers[node] if opcode == NUMBER else constants[left]
            for row in range(count):
                out[row] = number
        elif opcode == WHOLE_POWER:
            _whole_power(out, values[left], int(program.numbers[node]))
        else:
            _apply_operator(opcode, (out, values[left], values[code[node, RIGHT]]))


@kernel
def backward(
    program: Program,
    roles: Integers,
    visit: int,
    count: int,
    values: Floats,
    adjoints: Floats,
    places: Integers,
    columns: Floats,
) -> None:
    """Add to `columns[places[k]]` the derivative by constant k, times the root's adjoint."""
    code = program.code
    for node in range(len(code) - 1, -1, -1):
        if not roles[node] & visit:
            continue
        opcode, left, right = code[node, OPCODE], code[node, LEFT], code[node, RIGHT]
        above = adjoints[node]
        if opcode == CONSTANT:
            column = columns[places[left]]
            for row in range(count):
                # Where the chain rule meets 0*inf, as in sqrt(c*x) at x = 0, the row is flat.
                column[row] += above[row] if abs(above[row]) < np.inf else 0.0
        elif opcode == WHOLE_POWER:
            out, exponent = adjoints[left][:count], program.numbers[node]
            _whole_power(out, values[left], int(exponent) - 1)
            for row in range(count):
                out[row] *= exponent * above[row]
        else:
            for side in range(1 if left == right else 2):
                child = right if side else left
                if roles[child] & visit:
                    rows = (
                        adjoints[child][:count],
                        above,
                        values[left],
                        values[right],
                        values[node],
                    )
                    _apply_slope(2 * opcode + side, rows)
