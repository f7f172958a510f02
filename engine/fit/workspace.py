"""The arrays that one fit works in, and which of its constants can be solved directly."""

from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats, Integers
from srtui.engine.fit.compiling import allocating_kernel, kernel
from srtui.engine.fit.interpreter import ANY_NODE, BLOCK, LINEAR, NONLINEAR
from srtui.engine.fit.program import (
    ADD,
    CONSTANT,
    DIVIDE,
    LEFT,
    MULTIPLY,
    NEGATE,
    OPCODE,
    RIGHT,
    SUBTRACT,
    Program,
)

# The rows of a `limits` array, which has one column a constant. A start of NaN is for us to choose.
START, LOWER, UPPER = range(3)


class Rows(NamedTuple):
    """The data, ordered so that the first rows are a fair sample of all of them."""

    inputs: Floats  # [input, row]
    target: Floats
    weights: Floats  # scaled so that the weighted target has a root mean square of 1
    turns: Floats  # [input, k]: the radians across the first rows of the target's strongest waves


class Workspace(NamedTuple):
    program: Program
    rows: Rows
    limits: Floats
    roles: Integers  # of each node
    linear_count: int
    places: Integers  # each constant's column of the Jacobian; linear constants come first
    values: Floats  # [node, row]
    adjoints: Floats  # [node, row]
    columns: Floats  # [place, row]: the Jacobian, then the residual
    scales: Floats  # by place: what each column was multiplied by to keep its squares in range
    triangle: Floats
    solution: Floats  # by place
    resident: Integers  # one flag: whether `values` holds the first block, and no other was run


@kernel
def _mark_linear(code: Integers, eligible: Integers, counts: Integers, roles: Integers) -> None:
    """Choose the largest set of constants in which the formula is jointly linear.

    A sum is linear in the constants of both sides, a product in those of one side only, and a
    quotient in those of its numerator.
    """
    for node in range(len(code)):
        opcode, left, right = code[node, OPCODE], code[node, LEFT], code[node, RIGHT]
        if opcode == CONSTANT:
            counts[node] = eligible[left]
        elif opcode in (ADD, SUBTRACT):
            counts[node] = counts[left] + counts[right]
        elif opcode == MULTIPLY:
            counts[node] = max(counts[left], counts[right])
        elif opcode in (DIVIDE, NEGATE):
            counts[node] = counts[left]
    if counts[-1]:
        roles[-1] |= LINEAR
    for node in range(len(code) - 1, -1, -1):
        opcode, left, right = code[node, OPCODE], code[node, LEFT], code[node, RIGHT]
        if opcode < 0 or not roles[node] & LINEAR:
            continue
        is_sum = opcode in (ADD, SUBTRACT)
        if counts[left] and (is_sum or counts[left] == counts[node]):
            roles[left] |= LINEAR
        if counts[right] and (is_sum or not roles[left] & LINEAR):
            roles[right] |= LINEAR


@allocating_kernel
def new_workspace(program: Program, rows: Rows, limits: Floats) -> Workspace:
    code, nodes, constants = program.code, len(program.code), limits.shape[1]
    eligible = np.zeros(constants, np.int64)
    for node in range(nodes):
        if code[node, OPCODE] == CONSTANT:
            eligible[code[node, LEFT]] += 1
    for index in range(constants):
        unbounded = limits[LOWER, index] == -np.inf and limits[UPPER, index] == np.inf
        eligible[index] = unbounded and eligible[index] == 1
    roles = np.zeros(nodes, np.int64)
    _mark_linear(code, eligible, np.zeros(nodes, np.int64), roles)

    places, placed = np.zeros(constants, np.int64), np.zeros(constants, np.int64)
    linear_count, last_free = 0, constants - 1
    for node in range(nodes):
        opcode, left = code[node, OPCODE], code[node, LEFT]
        roles[node] |= ANY_NODE
        if opcode >= 0:
            roles[node] |= (roles[left] | roles[code[node, RIGHT]]) & NONLINEAR
        elif opcode == CONSTANT and roles[node] & LINEAR:
            places[left] = linear_count
            linear_count += 1
        elif opcode == CONSTANT:
            roles[node] |= NONLINEAR
            if not placed[left]:
                places[left], placed[left] = last_free, 1
                last_free -= 1
    return Workspace(
        program,
        rows,
        limits,
        roles,
        linear_count,
        places,
        np.empty((nodes, BLOCK)),
        np.empty((nodes, BLOCK)),
        np.empty((constants + 1, BLOCK)),
        np.empty(constants + 1),
        np.empty((constants + 1, constants + 1)),
        np.empty(constants + 1),
        np.zeros(1, np.int64),
    )
