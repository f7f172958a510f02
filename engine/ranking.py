"""Weigh a formula's error against its complexity."""

import math
from collections.abc import Iterable
from itertools import takewhile

from srtui.engine.candidate import Candidate
from srtui.engine.complexity import complexity
from srtui.engine.problem import Problem

# Most constants move the curve less than its scale does, and need this share of its digits.
DIGIT_SHARE = 0.4
_RIVAL_NATS = 3.0
_PLAIN_FORM = 6.0  # nats
_OF_THE_RESOLUTION, _MOST_FOR_EXACTNESS = 0.8, 4.0


def length_of(error: float, constants: int, form: float, problem: Problem) -> float:
    """Nats to send a formula, its p constants and the n residuals. Lower is better:

        -n·g  +  p·(w·g + ½ log n)  +  form

    where g is the logarithm of the target's own scatter over that about the fit. The middle part
    pays for the constants' digits, with w rising to 1 as they become enough to pass through the
    rows. A plain form costs less on a few rows, which could never pay for a parabola otherwise.
    """
    rows = problem.rows
    # Within the data's rounding there is little to gain, or a wave would be fitted to that.
    spread, floor = _scatter(error, constants, problem), _OF_THE_RESOLUTION * problem.resolution
    gain = math.log(problem.spread) - math.log(max(spread, floor))
    bonus = min(rows * math.log(floor / spread), _MOST_FOR_EXACTNESS) if spread < floor else 0.0
    share = min(1, DIGIT_SHARE + 2.5 * constants / rows)
    length = constants * (share * max(gain, 0) + math.log(rows) / 2)
    rebate = min(form, _PLAIN_FORM) * max(0, 1 - math.log(rows) / 4)
    return length + form - rebate - max(rows, constants) * gain - bonus


def description_length(candidate: Candidate, problem: Problem) -> float:
    form = complexity(candidate.skeleton, candidate.values, problem.spans)
    form += DIGIT_SHARE * candidate.strain
    return length_of(candidate.error, candidate.free_count, form, problem)


def rivals(answer: Candidate, others: Iterable[Candidate], problem: Problem) -> list[Candidate]:
    """Those of `others`, which are in rank order, that the data does not rule out."""
    limit = description_length(answer, problem) + _RIVAL_NATS
    close = takewhile(lambda other: description_length(other, problem) < limit, others)
    return [other for other in close if other is not answer]


def scatter(candidate: Candidate, problem: Problem) -> float:
    """The error, made fair for the constants that were fitted. Never zero."""
    return _scatter(candidate.error, candidate.free_count, problem)


def front(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Those that no smaller candidate matches in error, smallest first."""
    found: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: (c.size, c.error)):
        if not found or candidate.error < found[-1].error:
            found.append(candidate)
    return found


def _scatter(error: float, constants: int, problem: Problem) -> float:
    spare_rows = max(1, problem.rows - constants)
    return max(error * math.sqrt(problem.rows / spare_rows), problem.finest)
