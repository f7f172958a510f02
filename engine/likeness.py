"""Whether a candidate is a rejected one in other clothes."""

import math
from collections import Counter
from functools import cache, cached_property

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.candidate import Candidate
from srtui.engine.formula.tree import Apply, Constant, Node, Number, Variable, walk
from srtui.engine.problem import Problem
from srtui.engine.ranking import scatter

_SAME_CURVE = 1e-3  # of the scatter


class Trace:
    """A candidate with what comparing it needs, each worked out once and only if wanted."""

    def __init__(self, candidate: Candidate, problem: Problem) -> None:
        self.candidate, self._problem = candidate, problem
        self._scatter = scatter(candidate, problem)

    @cached_property
    def _curve(self) -> Floats:
        return self._problem.sample.predict(self.candidate.formula)

    @cached_property
    def _weights(self) -> Floats:
        return self._problem.sample.gauge.weighing(self.candidate.noise, self._curve).weights

    @cached_property
    def _parts(self) -> set[object]:
        """Each operator and variable, paired with how often it has come before."""
        counts = Counter(
            node.operator if isinstance(node, Apply) else node
            for node in walk(self.candidate.skeleton)
            if isinstance(node, Apply | Variable)
        )
        return {(part, earlier) for part, count in counts.items() for earlier in range(count)}

    def repeats(self, original: Trace) -> bool:
        """Whether it gives the original's curve, or is that form with parts that add nothing."""
        ours, theirs = self.candidate, original.candidate
        extra = len(ours.values) - len(theirs.values)
        equal_within, idle_within = curve_margins(self._scatter, extra, self._problem)
        if abs(ours.error - theirs.error) > idle_within:
            return False
        with np.errstate(all="ignore"):  # scaled, so that squares overflow only far past the margin
            gaps = (self._curve - original._curve) * original._weights / idle_within
            distance = idle_within * math.sqrt(gaps @ gaps / len(gaps))
        if distance <= equal_within:
            return True
        may_hold = distance <= idle_within and original._parts <= self._parts
        return may_hold and _holds(ours.skeleton, theirs.skeleton)


def repeats(candidate: Candidate, original: Candidate, problem: Problem) -> bool:
    return Trace(candidate, problem).repeats(Trace(original, problem))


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
        return any(all(map(holds, arguments, part.arguments, strict=False)) for arguments in orders)

    return holds(whole, part)
