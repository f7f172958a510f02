"""Whether a candidate is a rejected one in other clothes."""

import math
from functools import cache

from srtui.engine.arrays import root_mean_square
from srtui.engine.candidate import Candidate
from srtui.engine.formula.tree import Apply, Constant, Node, Number
from srtui.engine.problem import Problem
from srtui.engine.ranking import scatter

_SAME_CURVE = 1e-3  # of the scatter


def repeats(candidate: Candidate, original: Candidate, problem: Problem) -> bool:
    """Whether it gives the original's curve, or is that form with parts that add nothing."""
    extra = len(candidate.values) - len(original.values)
    equal_within, idle_within = curve_margins(scatter(candidate, problem), extra, problem)
    if abs(candidate.error - original.error) > idle_within:
        return False
    sample = problem.sample
    curve = sample.predict(original.formula)
    weights = sample.gauge.weighing(original.noise, curve).weights
    distance = root_mean_square((sample.predict(candidate.formula) - curve) * weights)
    if distance <= equal_within:
        return True
    return distance <= idle_within and _holds(candidate.skeleton, original.skeleton)


def curve_margins(noise: float, extra_constants: int, problem: Problem) -> tuple[float, float]:
    """How close two curves are if they are equal, and if they differ only by idle parts."""
    equal = _SAME_CURVE * noise + 100 * problem.finest
    # An idle constant takes up one row's worth of noise on average; allow for the luckiest.
    return equal, equal + noise * math.sqrt((6 + 3 * max(1, extra_constants)) / problem.rows)


def _holds(whole: Node, part: Node) -> bool:
    """Whether striking out terms, factors and exponents of `whole` can leave `part`."""

    @cache
    def holds(whole: Node, part: Node) -> bool:
        if isinstance(whole, Constant):
            return isinstance(part, Constant | Number)
        if not isinstance(whole, Apply):
            return whole == part
        orders = [whole.arguments]
        if whole.operator in ("+", "*"):
            orders.append(whole.arguments[::-1])
        if len(whole.arguments) == 2 and any(holds(kept, part) for kept, _ in orders):
            return True
        if not isinstance(part, Apply) or part.operator != whole.operator:
            return False
        return any(all(map(holds, arguments, part.arguments)) for arguments in orders)

    return holds(whole, part)
