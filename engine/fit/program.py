"""A skeleton as flat arrays, which is how the kernels read it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats, Integers
from srtui.engine.formula.operators import OPERATORS
from srtui.engine.formula.tree import Constant, Node, Number, Variable

OPCODES = {name: code for code, name in enumerate(OPERATORS)}
ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, NEGATE = (
    OPCODES[name] for name in ("+", "-", "*", "/", "**", "neg")
)
# A power whose exponent is a small whole number is a few multiplications.
WHOLE_POWER = len(OPCODES)
_MAX_WHOLE_POWER = 16
# Leaves have negative codes.
VARIABLE, CONSTANT, NUMBER = -1, -2, -3

# The columns of `Program.code`.
OPCODE, LEFT, RIGHT, FIRST = range(4)


class Program(NamedTuple):
    """One row a node, children before their parent.

    LEFT and RIGHT are the children's rows, and are equal for a function of one argument. In a
    leaf, LEFT says which input or constant it is. FIRST is the row where the node's subtree starts.
    """

    code: Integers
    numbers: Floats  # the value of each NUMBER, and the exponent of each WHOLE_POWER


def assemble(skeleton: Node, inputs: Mapping[str, int]) -> tuple[Program, list[str]]:
    """The program, and the names of its constants in order."""
    code: list[int] = []
    numbers: list[float] = []
    constants: dict[str, int] = {}

    def emit(node: Node) -> int:
        first, number = len(numbers), 0.0
        if isinstance(node, Variable):
            code.extend((VARIABLE, inputs[node.name], 0, first))
        elif isinstance(node, Constant):
            code.extend((CONSTANT, constants.setdefault(node.name, len(constants)), 0, first))
        elif isinstance(node, Number):
            code.extend((NUMBER, 0, 0, first))
            number = node.value
        else:
            opcode, last = OPCODES[node.operator], node.arguments[-1]
            left = right = emit(node.arguments[0])
            if opcode == POWER and isinstance(last, Number) and _is_small_whole(last.value):
                opcode, number = WHOLE_POWER, last.value
            elif len(node.arguments) == 2:
                right = emit(last)
            code.extend((opcode, left, right, first))
        numbers.append(number)
        return len(numbers) - 1

    emit(skeleton)
    program = Program(np.array(code, dtype=np.int64).reshape(-1, 4), np.array(numbers))
    return program, list(constants)


def _is_small_whole(value: float) -> bool:
    return 0 < abs(value) <= _MAX_WHOLE_POWER and value == int(value)
