"""Starting values that suit the data's scales, so that 1e-30 is no harder than 1.

Constants begin near 1. Working up from the leaves, each operator then turns the constants below it
until its arguments make sense: the terms of a sum are of like size, the argument of exp is near 1,
and that of sin makes as many turns as a wave seen in the data.
"""

import numpy as np

from srtui.engine.arrays import Floats, Integers
from srtui.engine.fit.compiling import allocating_kernel, kernel, spliced, typed
from srtui.engine.fit.interpreter import ANY_NODE, LINEAR, forward
from srtui.engine.fit.program import (
    ADD,
    CONSTANT,
    DIVIDE,
    FIRST,
    LEFT,
    MULTIPLY,
    NUMBER,
    OPCODE,
    POWER,
    RIGHT,
    SUBTRACT,
    VARIABLE,
    WHOLE_POWER,
    Program,
)
from srtui.engine.fit.workspace import LOWER, START, UPPER, Workspace
from srtui.engine.formula.operators import OPERATORS, Domain

# The rows whose values guide a start. They hold each column's extremes.
GUIDE_ROWS = 32

# `state` holds the random generator, then the band of frequencies that this draw is for.
_GENERATOR, _BAND = range(2)
_BANDS = 5

_DEGREES = np.array([operator.degree for operator in OPERATORS.values()])
_DOMAINS = np.array([operator.domain for operator in OPERATORS.values()])
_POSITIVE, _UNIT, _ANGLE = int(Domain.POSITIVE), int(Domain.UNIT), int(Domain.ANGLE)


@allocating_kernel
def new_state(seed: int) -> Integers:
    state = np.zeros(2, np.int64)
    state[_GENERATOR] = seed
    return state


@kernel
def _chance(state: Integers) -> float:
    """Uniform from 0 to 1, by a linear congruential step. It depends on no global state."""
    state[_GENERATOR] = state[_GENERATOR] * 6364136223846793005 + 1442695040888963407
    return float((state[_GENERATOR] >> 11) & (2**53 - 1)) / 2.0**53


@kernel
def _between(state: Integers, low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return float(low * (high / low) ** _chance(state))


@kernel
def _either_sign(state: Integers) -> float:
    return 1.0 if _chance(state) < 0.5 else -1.0


@kernel
def _degree(program: Program, node: int) -> float:
    """The power by which a node follows the scale of its left child, or 0 if it does not."""
    opcode, right = program.code[node, OPCODE], program.code[node, RIGHT]
    if opcode == WHOLE_POWER:
        return float(program.numbers[node])
    if opcode == POWER and program.code[right, OPCODE] == NUMBER:
        return float(program.numbers[right])
    return float(_DEGREES[opcode])


@kernel
def mark_scalable(work: Workspace, scalable: Integers) -> None:
    """Find the nodes that their constants can multiply by any factor."""
    code = work.program.code
    for node in range(len(code)):
        opcode, left, right = code[node, OPCODE], code[node, LEFT], code[node, RIGHT]
        if opcode < 0:
            scalable[node] = opcode == CONSTANT and np.isnan(work.limits[START, left])
        elif opcode in (ADD, SUBTRACT):
            scalable[node] = scalable[left] & scalable[right]
        elif opcode in (MULTIPLY, DIVIDE):
            scalable[node] = scalable[left] | scalable[right]
        else:
            scalable[node] = scalable[left] and _degree(work.program, node) != 0


@spliced
def _run(work: Workspace, constants: Floats, first: int, last: int) -> None:
    rows = (typed(0), min(GUIDE_ROWS, len(work.rows.target)))
    nodes, inputs = (first, last + 1), work.rows.inputs
    forward(work.program, nodes, work.roles, typed(ANY_NODE), constants, inputs, rows, work.values)


@spliced
def _scale(work: Workspace, scalable: Integers, constants: Floats, top: int, factor: float) -> None:
    """Multiply a scalable node by `factor`, through the constants below it."""
    if not scalable[top] or not 0 < abs(factor) < np.inf:
        return
    code, factors = work.program.code, work.adjoints[:, 0]
    first = code[top, FIRST]
    for node in range(first, top):
        factors[node] = 1.0
    factors[top] = factor
    for node in range(top, first - 1, -1):
        opcode, left, right = code[node, OPCODE], code[node, LEFT], code[node, RIGHT]
        factor = factors[node]
        if factor == 1:
            continue
        if opcode == CONSTANT:
            constants[left] *= factor
        elif opcode in (ADD, SUBTRACT):
            factors[left] = factors[right] = factor
        elif opcode in (MULTIPLY, DIVIDE):
            if scalable[left]:
                factors[left] = factor
            else:
                factors[right] = factor if opcode == MULTIPLY else 1 / factor
        else:
            degree = _degree(work.program, node)
            root = abs(factor) ** (1 / degree)
            factors[left] = -root if factor < 0 and degree % 2 == 1 else root
    _run(work, constants, first, top)


@kernel
def _extent(work: Workspace, node: int) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for row in range(min(GUIDE_ROWS, len(work.rows.target))):
        value = work.values[node, row]
        if abs(value) < np.inf:
            low, high = min(low, value), max(high, value)
    return low, high


@kernel
def _offset(work: Workspace, state: Integers, node: int, row: int) -> float:
    """Something to add to a node: a centre within its range, or a zero on either side of it."""
    low, high = _extent(work, node)
    here, choice = work.values[node, row], _chance(state)
    if choice < 0.35:
        return float(-here + 0.02 * (high - low) * (_chance(state) - 0.5))
    if choice < 0.65:
        return float(here * _between(state, 0.1, 10.0))
    gap = (high - low) * _between(state, 0.01, 3.0)
    return gap - low if choice < 0.85 else -gap - high


@kernel
def _turns(work: Workspace, state: Integers, node: int) -> float:
    """The radians that an angle should cover: often those of a wave found along its input."""
    code, turns = work.program.code, work.rows.turns
    # A formula's first angle keeps to its start's own band, or all would settle on slow waves.
    band = state[_BAND] if state[_BAND] >= 0 else int(_chance(state) * _BANDS)
    state[_BAND] = -1
    if band == 0:
        for below in range(code[node, FIRST], node + 1):
            if code[below, OPCODE] == VARIABLE:
                return float(turns[code[below, LEFT], int(_chance(state) ** 2 * turns.shape[1])])
    return float(_between(state, 0.4, 0.9) * 2.25**band)


@kernel
def _argument_factor(work: Workspace, state: Integers, node: int, row: int, domain: int) -> float:
    """What to multiply the argument of a function by."""
    low, high = _extent(work, node)
    here, largest = work.values[node, row], max(-low, high)
    if domain == _POSITIVE:
        return float(_between(state, 0.3, 3.0) / here)
    if domain == _UNIT:
        return _between(state, 0.3, 0.99) / largest
    if domain == _ANGLE and high > low:
        return _turns(work, state, node) / (high - low)
    if high > low and _chance(state) < 0.5:
        return _either_sign(state) * min(_between(state, 0.3, 20.0) / (high - low), 600 / largest)
    return float(_either_sign(state) * _between(state, 0.3, 3.0) / here)


@kernel
def _child_factor(
    work: Workspace, scalable: Integers, state: Integers, node: int, child: int, row: int
) -> float:
    """What a node would have one of its children multiplied by."""
    code = work.program.code
    opcode, left, right = code[node, OPCODE], code[node, LEFT], code[node, RIGHT]
    other, here = left + right - child, work.values[child, row]
    is_bare = code[child, OPCODE] == CONSTANT
    if opcode in (ADD, SUBTRACT):
        if work.roles[node] & LINEAR:
            return float(work.rows.target[row] * _between(state, 0.3, 3.0) / here)
        if is_bare:
            return float(_offset(work, state, other, row) / (here if opcode == ADD else -here))
        if scalable[other] and (child == left or code[other, OPCODE] == CONSTANT):
            return 1.0  # the other side is turned to match this one
        sign = 1.0 if _chance(state) < 0.65 else -1.0
        return float(sign * _between(state, 0.1, 10.0) * abs(work.values[other, row] / here))
    if opcode in (MULTIPLY, DIVIDE):
        return 1.0
    if opcode == POWER and child == right:
        return float(_either_sign(state) * _between(state, 0.25, 4.0) / here)
    if opcode == POWER and is_bare:
        return float(np.exp(_argument_factor(work, state, right, row, typed(0))) / here)
    domain = _POSITIVE if opcode == POWER else 0 if opcode == WHOLE_POWER else _DOMAINS[opcode]
    if _degree(work.program, node) != 0 and domain != _POSITIVE:
        return 1.0  # its scale passes through, for an operator further up to set
    return _argument_factor(work, state, child, row, domain)


@kernel
def draw_start(
    work: Workspace, scalable: Integers, state: Integers, constants: Floats, slot: int, adapt: bool
) -> None:
    """Fill `constants` with a draw for start number `slot`. Without `adapt` they stay near 1."""
    state[_BAND] = slot % _BANDS
    code, limits = work.program.code, work.limits
    for index in range(len(constants)):
        given = limits[START, index]
        constants[index] = _between(state, 0.9, 1.1) if np.isnan(given) else given
    if adapt:
        # Rows 0 and 1 hold the target's extremes, where a peak or a dip would be centred.
        guides = 2 if _chance(state) < 0.3 else GUIDE_ROWS
        row = int(_chance(state) * min(guides, len(work.rows.target)))
        for node in range(len(code)):
            left, right = code[node, LEFT], code[node, RIGHT]
            for side in range(0 if code[node, OPCODE] < 0 else 1 if left == right else 2):
                child = right if side else left
                if scalable[child] and not work.roles[child] & LINEAR:
                    factor = _child_factor(work, scalable, state, node, child, row)
                    _scale(work, scalable, constants, child, factor)
            _run(work, constants, node, node)
        root = len(code) - 1
        if not work.roles[root] & LINEAR:
            _scale(work, scalable, constants, root, work.rows.target[row] / work.values[root, row])
        work.resident[0] = False
    for index in range(len(constants)):
        lower, upper = limits[LOWER, index], limits[UPPER, index]
        if upper - lower < np.inf and not lower <= constants[index] <= upper:
            constants[index] = lower + (upper - lower) * _chance(state)
        # Mirrored, since on a bound such as 0 it would often switch its term off.
        inside = min(max(constants[index], lower), upper)
        constants[index] = min(max(inside + (inside - constants[index]), lower), upper)
