"""Weigh a candidate's error against its size."""

import math

from srtui.engine.candidate import Candidate
from srtui.engine.problem import Problem

# Relative errors below this come from the arithmetic, and say nothing about the formula.
ARITHMETIC_NOISE = 1e-13


def description_length(candidate: Candidate, problem: Problem) -> float:
    """Nats to send the formula, its p constants and the n - p residuals that they leave free:

        (n - p) log(s / y)  +  p/2 log n  +  size · min(1, log(n)/4)

    where s is the scatter about the fit, and y that about the best constant. Lower is better.
    A node costs less on a few rows, which could never pay for even a parabola otherwise.
    """
    rows, constants = problem.rows, len(candidate.values)
    length = constants / 2 * math.log(rows) + min(1, math.log(rows) / 4) * candidate.size
    if rows > constants:
        length += (rows - constants) * math.log(scatter(candidate, problem) / problem.spread)
    return length


def scatter(candidate: Candidate, problem: Problem) -> float:
    """The error, made fair for the constants that were fitted. Never zero."""
    spare_rows = max(1, problem.rows - len(candidate.values))
    floor = ARITHMETIC_NOISE * (problem.magnitude or 1.0)
    return max(candidate.error * math.sqrt(problem.rows / spare_rows), floor)
