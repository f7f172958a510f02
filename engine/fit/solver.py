"""Levenberg-Marquardt with variable projection.

Write the formula as g₀(θ) + Σ aⱼ·gⱼ(θ). For any θ, linear least squares gives the best a, so the
search runs over θ alone. With the linear columns first, the trailing block R₂₂ of the Jacobian's
triangle is the Jacobian of that smaller problem (Kaufman's form), and each step δ minimises
|R₂₂·δ - r₂|² + damping·|D·δ|², where D holds the longest that each column of R₂₂ has been.
"""

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.fit.compiling import allocating_kernel, kernel, spliced, typed
from srtui.engine.fit.interpreter import ANY_NODE, BLOCK, LINEAR, NONLINEAR, backward, forward
from srtui.engine.fit.triangle import (
    absorb,
    back_substitute,
    column_length,
    copy,
    fill,
    total_magnitude,
)
from srtui.engine.fit.workspace import LOWER, UPPER, Workspace

# A mean squared error this small, on a target scaled to 1, is the rounding of a float.
PERFECT = 1e-31
_MAX_DAMPING = 1e14


@kernel
def sweep(work: Workspace, constants: Floats, rows: int, wanted: int, changed: int) -> None:
    """Build the triangle of [derivatives by the `wanted` constants | residual] on the first rows.

    When the rows are one block, nodes keep their values from the last sweep, and only those
    that depend on the `changed` constants are run again.
    """
    program, data, columns = work.program, work.rows, work.columns
    width = len(constants) if wanted & NONLINEAR else work.linear_count
    root = len(program.code) - 1
    visit = changed if work.resident[0] and rows <= BLOCK else typed(ANY_NODE)
    work.resident[0] = rows <= BLOCK
    fill(work.triangle, width + 1, width + 1, 0.0)
    for first in range(0, rows, BLOCK):
        count = min(BLOCK, rows - first)
        block = (first, first + count)
        forward(
            program,
            (typed(0), root + 1),
            work.roles,
            visit,
            constants,
            data.inputs,
            block,
            work.values,
        )
        target, weights, residual = data.target[first:], data.weights[first:], columns[width]
        for row in range(count):
            residual[row] = (target[row] - work.values[root, row]) * weights[row]
        if not total_magnitude(residual, count) < np.inf:
            work.triangle[width, width] = np.inf
            return
        copy(weights, work.adjoints[root][:count])
        fill(columns, width, count, 0.0)
        backward(
            program, work.roles, wanted, count, work.values, work.adjoints, work.places, columns
        )
        for place in range(width):
            column = columns[place]
            if first == 0:
                magnitude = total_magnitude(column, count)
                work.scales[place] = 1 / magnitude if magnitude > 1e-300 else 1.0
            scale = work.scales[place]
            for row in range(count):
                column[row] *= scale
        absorb(work.triangle, columns, width + 1, count)


@kernel
def project(work: Workspace, constants: Floats, rows: int) -> float:
    """Solve the linear constants in place. Returns the sum of squares, or inf where undefined."""
    linear = work.linear_count
    for index in range(len(constants)):
        if work.places[index] < linear:
            constants[index] = 0.0
    sweep(work, constants, rows, typed(LINEAR), typed(LINEAR | NONLINEAR))
    error = work.triangle[linear, linear] ** 2
    if not error < np.inf:
        return np.inf
    back_substitute(work.triangle, linear, work.solution)
    for index in range(len(constants)):
        place = work.places[index]
        if place < linear:
            constants[index] = work.solution[place] * work.scales[place]
    return float(error)


@spliced
def linearise(work: Workspace, constants: Floats, rows: int) -> None:
    """The triangle of the whole Jacobian, at constants that were just projected."""
    sweep(work, constants, rows, typed(LINEAR | NONLINEAR), typed(LINEAR))


@kernel
def _reduce(
    work: Workspace, constants: Floats, reduced: Floats, scales: Floats, longest: Floats
) -> None:
    """Keep [R₂₂ | r₂] as columns, less those of constants that press against a bound."""
    linear, free = work.linear_count, len(scales)
    for column in range(free + 1):
        for line in range(free):
            reduced[column, line] = work.triangle[linear + line, linear + column]
    for index in range(len(constants)):
        column = work.places[index] - linear
        if column < 0:
            continue
        scales[column] = work.scales[linear + column]
        length = column_length(work.triangle, linear + column, linear) / scales[column]
        longest[column] = max(longest[column], length)
        push = 0.0
        for line in range(free):
            push += reduced[column, line] * reduced[free, line]
        if constants[index] == work.limits[UPPER if push > 0 else LOWER, index]:
            fill(reduced[column:], typed(1), free, 0.0)


@kernel
def _step(
    work: Workspace, reduced: Floats, scales: Floats, longest: Floats, damping: float
) -> float:
    """Leave the damped step in `work.solution`, and return the gain that it predicts."""
    free = len(scales)
    fill(work.triangle, free + 1, free + 1, 0.0)
    for column in range(free + 1):
        copy(reduced[column], work.columns[column][:free])
        if column < free:
            work.triangle[column, column] = np.sqrt(damping) * longest[column] * scales[column]
    absorb(work.triangle, work.columns, free + 1, free)
    back_substitute(work.triangle, free, work.solution)
    gain = 0.0
    for line in range(free):
        moved = 0.0
        for column in range(line, free):
            moved += reduced[column, line] * work.solution[column]
        gain += moved * (2 * reduced[free, line] - moved)
    return gain


@allocating_kernel
def descend(work: Workspace, constants: Floats, rows: int, steps: int, tolerance: float) -> float:
    """Improve `constants` in place, until steps gain less than `tolerance` of the error."""
    linear, free = work.linear_count, len(constants) - work.linear_count
    error = project(work, constants, rows)
    if free == 0 or error == np.inf:
        return error
    reduced, scales, longest = np.empty((free + 1, free)), np.empty(free), np.zeros(free)
    trial = np.empty(len(constants))
    damping = 1e-3
    for _ in range(steps):
        if error <= PERFECT * rows:
            break
        linearise(work, constants, rows)
        _reduce(work, constants, reduced, scales, longest)
        if not _step(work, reduced, scales, longest, 0.0) > tolerance * error:
            break
        growth = 2.0
        while True:
            promised = _step(work, reduced, scales, longest, damping)
            for index in range(len(constants)):
                column = work.places[index] - linear
                if column >= 0:
                    moved = constants[index] + work.solution[column] * scales[column]
                    trial[index] = min(
                        max(moved, work.limits[LOWER, index]), work.limits[UPPER, index]
                    )
            gain = error - project(work, trial, rows)
            if gain > 0:
                break
            damping, growth = damping * growth, growth * 4
            if damping > _MAX_DAMPING or not promised > 1e-17 * error:
                return error
        copy(trial, constants)
        error = work.triangle[linear, linear] ** 2
        agreement = gain / promised
        damping *= max(0.1, 1 - (2 * min(agreement, 1.0) - 1) ** 3)
        if gain < tolerance * error and agreement < 0.75:
            break
    return error
