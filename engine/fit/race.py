"""A whole fit: screen many draws, race five starts on a sample, finish the winner on every row."""

from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats, Integers
from srtui.engine.fit.compiling import allocating_kernel, entry_point, kernel, spliced, typed
from srtui.engine.fit.interpreter import BLOCK
from srtui.engine.fit.program import Program
from srtui.engine.fit.solver import PERFECT, descend, linearise, project
from srtui.engine.fit.starts import draw_start, mark_scalable, new_state
from srtui.engine.fit.triangle import back_substitute, column_length, copy
from srtui.engine.fit.workspace import START, Rows, Workspace, new_workspace

# The rows of the result, which has one column a constant.
VALUE, SPREAD, LEVERAGE = range(3)
_GROWTH = 16
# A valley may have no end. It is followed for so many steps times rows, or else so many steps.
_MOST_ROW_STEPS, _STEPS_ALLOWED = 500_000, 80
# Past so many rows, a fit on a sixteenth of them has left little to do.
_MANY_ROWS, _STEPS_ON_MANY_ROWS = 500_000, 12
_DRAWS_A_START = 4  # for each constant that is not linear
# A constant whose column keeps less than this share of its length, once the others have explained
# what they can, is not determined by the data.
_UNDETERMINED = 1e-11


class Effort(NamedTuple):
    starts: int
    heat_steps: int  # for each start, on the sample
    final_steps: int
    tolerance: float
    restarts: int = 0  # the most times that a part of the formula is begun afresh


@kernel
def _leader(errors: Floats) -> int:
    best = 0
    for index in range(len(errors)):
        if errors[index] < errors[best]:
            best = index
    return best


@spliced
def _screen(work: Workspace, rows: int, seed: int, starts: Floats, errors: Floats) -> None:
    """Make each start the best of its own few draws. The best of all would share one valley."""
    scalable, state = np.zeros(len(work.roles), np.int64), new_state(seed)
    mark_scalable(work, scalable)
    unknown = 0
    for index in range(starts.shape[1]):
        unknown += work.places[index] >= work.linear_count and np.isnan(work.limits[START, index])
    wanted = 1 + unknown * _DRAWS_A_START * len(errors)
    start, defined = np.empty(starts.shape[1]), 0
    for draw in range(3 * wanted - 2):
        slot = defined % len(errors)
        draw_start(work, scalable, state, start, slot, draw > 0)
        error = project(work, start, rows)
        if error < errors[slot]:
            errors[slot] = error
            copy(start, starts[slot])
        defined += error < np.inf
        if defined == wanted:
            break


@kernel
def _drop_stragglers(errors: Floats, margin: float) -> None:
    """Drop the starts that are well behind the leader, or that met another in one minimum."""
    best = errors[_leader(errors)]
    for index in range(len(errors)):
        for other in range(len(errors)):
            if other != index and errors[other] <= errors[index] <= errors[other] * (1 + 1e-4):
                errors[index] = np.inf
        if errors[index] > best * margin:
            errors[index] = np.inf


@allocating_kernel
def _describe(work: Workspace, constants: Floats, result: Floats) -> None:
    """From the Jacobian's triangle R: the roots of the diagonal of (RᵀR)⁻¹, and of RᵀR."""
    count, triangle = len(constants), work.triangle
    lengths, variances = np.empty(count), np.zeros(count)
    for place in range(count):
        lengths[place] = column_length(triangle, place, typed(0))
        triangle[place, place] = max(triangle[place, place], 1e-13 * lengths[place], 1e-100)
    for place in range(count):
        for line in range(count):
            triangle[line, count] = line == place
        back_substitute(triangle, count, work.solution)
        for line in range(count):
            variances[line] += work.solution[line] ** 2
    for index in range(count):
        place = work.places[index]
        spread = np.sqrt(variances[place])
        determined = 0 < spread * lengths[place] < 1 / _UNDETERMINED
        result[VALUE, index] = constants[index]
        result[SPREAD, index] = spread * work.scales[place] if determined else np.inf
        result[LEVERAGE, index] = lengths[place] * abs(constants[index] / work.scales[place])


@entry_point
def race(
    code: Integers,
    numbers: Floats,
    inputs: Floats,
    target: Floats,
    weights: Floats,
    turns: Floats,
    limits: Floats,
    effort: tuple[int, int, int, float],
    seed: int,
    hopeless: float,
    result: Floats,
) -> float:
    """Fill `result` and return the weighted sum of squares, or inf if no start is defined.

    So too if the mean square on the first rows stays above `hopeless`.
    """
    start_count, heat_steps, final_steps, tolerance = effort
    work = new_workspace(Program(code, numbers), Rows(inputs, target, weights, turns), limits)
    total, count = len(target), limits.shape[1]
    starts, errors = np.empty((start_count, count)), np.empty(start_count)
    errors[:] = np.inf
    rows = min(total, BLOCK)
    _screen(work, rows, seed, starts, errors)

    steps, enough, finished = heat_steps, 1e-4, False
    while not finished:
        finished = rows == total and enough == tolerance
        for index in range(start_count):
            if errors[index] < np.inf:
                errors[index] = descend(work, starts[index], rows, steps, enough)
                if errors[index] <= PERFECT * rows and rows == total:
                    break
        if errors[_leader(errors)] > hopeless * rows:
            return np.inf
        _drop_stragglers(errors, 1.02 + 40 / rows)
        rows = total if rows * _GROWTH * 2 > total else rows * _GROWTH
        allowed = _STEPS_ON_MANY_ROWS if rows > _MANY_ROWS else _STEPS_ALLOWED
        steps = min(final_steps, max(allowed, _MOST_ROW_STEPS // rows))
        enough = tolerance if rows == total else 1e-5

    winner = _leader(errors)
    if errors[winner] == np.inf:
        return np.inf
    if total <= BLOCK:
        project(work, starts[winner], total)  # the nodes may hold another start's values
    linearise(work, starts[winner], total)
    error = column_length(work.triangle, count, typed(0)) ** 2
    _describe(work, starts[winner], result)
    return error if error < np.inf else np.inf
