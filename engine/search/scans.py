"""Fill a frame's hole from a bank: with a sum, a product or a ratio, by linear algebra."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.search.bank import Bank, base_of, joined
from srtui.engine.search.bench import Bench
from srtui.engine.search.calculus import log_sizes
from srtui.engine.search.frames import Opening
from srtui.engine.search.shape import (
    Factor,
    Shape,
    Term,
    bracket,
    called,
    constant,
    product,
    scaled,
    times,
    total,
)
from srtui.engine.search.subsets import Reach, Subset, best_subsets

_STEPS = (1, 0.5, 0)  # that powers are rounded to; 0 leaves them free


def sums(
    opening: Opening, bank: Bank, reach: Reach, with_constant: bool = False
) -> Iterator[Shape]:
    constants = int(with_constant or opening.frame.wrapper == "exp")
    given = np.column_stack([*[opening.weights] * constants, opening.others])
    for subset in best_subsets(bank, opening.target, opening.weights, given, reach):
        if terms := [*map(bank.term, subset.entries, subset.coefficients, strict=False)]:
            yield opening.frame.filled(total([*terms, *map(constant, subset.given[:constants])]))


class Products:
    """In logarithms, a product of powers and exponentials is a sum."""

    def __init__(self, bench: Bench, names: Sequence[str], opening: Opening) -> None:
        self._bench, self._names, self._opening = bench, names, opening
        rows = len(opening.target)
        self.target = log_sizes(opening.target)
        self.weights = opening.weights * opening.target
        self.weights /= np.abs(self.weights).max() or 1.0
        logarithms = (log_sizes(bench.columns[name][:rows]) for name in names)
        self.given = np.column_stack([np.ones(rows), *logarithms])

    def scan(
        self, bank: Bank, logarithms: int, reach: Reach, steps: Sequence[float] = _STEPS
    ) -> Iterator[Shape]:
        """The bank's first entries are `logarithms` of factors, and the rest are exponents."""
        fixed = np.hstack([self.given * self.weights[:, None], self._opening.others])
        for subset in best_subsets(bank, self.target, self.weights, fixed, reach):
            parts = [
                (bank.describe(entry), coefficient / bank.sizes[entry], entry < logarithms)
                for entry, coefficient in zip(subset.entries, subset.coefficients, strict=True)
            ]
            yield from self.shapes(parts, subset.given[1 : self.given.shape[1]], steps)

    def powers(self) -> list[float]:
        """Of the best plain power law."""
        base = base_of(self.given * self.weights[:, None])
        return [*map(float, base.coefficients(self.target * self.weights)[1:])]

    def shapes(
        self,
        parts: list[tuple[Term, float, bool]],
        powers: list[float],
        steps: Sequence[float] = _STEPS,
    ) -> Iterator[Shape]:
        """A part is a term, its coefficient, and whether that is its power or scales it in exp."""
        bench, seen = self._bench, []
        for step in steps:
            term = monomial(bench, self._names, powers, step)
            for part, number, is_power in parts:
                if is_power:
                    term = times(term, power_of(bench, part, number, step))
                else:
                    term = times(term, called("exp", [scaled(part, number)]))
            if term.key not in seen:
                seen.append(term.key)
                yield self._opening.frame.filled((self._to_scale(term),))

    def _to_scale(self, term: Term) -> Term:
        term = product(1.0, term.factors)
        rows = np.argsort(np.abs(self.weights))[-len(self.weights) // 2 :]
        ratios = self._opening.target[rows] / self._bench.predict((term,))[rows]
        return scaled(term, float(np.sort(ratios)[len(ratios) // 2]))


def monomial(bench: Bench, names: Sequence[str], powers: Sequence[float], step: float) -> Term:
    """With powers rounded to `step` or, if that is 0, free unless they are close to round."""
    factors = []
    for name, power in zip(names, powers, strict=True):
        base = bench.inputs[name]
        if not abs(power) < 50:
            continue
        unit = step or 1 if base.positive else 1
        near = round(power / unit) * unit
        is_free = not step and base.positive and abs(power - near) > 0.02
        factors.append(Factor(base, power if is_free else near, is_free))
    return product(1.0, factors)


def power_of(bench: Bench, term: Term, power: float, step: float) -> Term:
    """`term` to about that power, but never to 0, nor to a fraction where its sign changes."""
    values = bench.predict((term,))
    if not abs(power) < 50:
        power = 1.0
    if values.min() < 0 < values.max():
        step = 1
    elif values.min() < 0:
        term = scaled(term, -1)
    if not step:
        return bracket([term], power, free=True)
    return bracket([term], math.copysign(max(round(abs(power) / step), 1) * step, power))


def ratios(opening: Opening, bank: Bank, reach: Reach) -> Iterator[Shape]:
    """y = P/(1 + Q) is linear as y = P - y·Q."""
    both = _with_denominators(bank, opening.target)
    for subset in best_subsets(both, opening.target, opening.weights, opening.others, reach):
        yield from _ratio(opening, both, len(bank), subset)


def ladder(opening: Opening, bank: Bank) -> Iterator[Shape]:
    """Full polynomials and ratios of them, which adding one term at a time seldom reaches."""
    target, weights = opening.target, opening.weights
    most = min(len(target) - 3, 14)
    found: dict[int, tuple[float, Subset]] = {}
    size, both = np.abs(target).max() or 1.0, _with_denominators(bank, target)
    for above in range(1, min(most, len(bank), 10) + 1):
        for below in range(min(most - above + 1, len(bank), 7)):
            entries = (*range(above), *range(len(bank), len(bank) + below))
            base = base_of(both.values[list(entries)].T * weights[:, None])
            left = float(np.linalg.norm(base.without(target * weights / size)))
            if left < found.get(len(entries), (np.inf,))[0]:
                subset = Subset(entries, base.coefficients(target * weights).tolist(), [])
                found[len(entries)] = left, subset
    previous = np.inf
    for _, (left, subset) in sorted(found.items()):
        if left < previous / 2 and previous > 1e-12:
            yield from _ratio(opening, both, len(bank), subset)
        previous = left


def _with_denominators(bank: Bank, target: Floats) -> Bank:
    """The bank, and then -y times each entry but the first, which is the constant."""
    size = np.abs(target).max() or 1.0
    values, sizes = -bank.values[1:] * target / size, bank.sizes[1:] * size
    return joined([bank, Bank(values, sizes, bank.costs[1:], lambda k: bank.describe(k + 1))])


def _ratio(opening: Opening, bank: Bank, first_below: int, subset: Subset) -> Iterator[Shape]:
    above, below = list[Term](), [constant(1.0)]
    for entry, coefficient in zip(subset.entries, subset.coefficients, strict=True):
        (above if entry < first_below else below).append(bank.term(entry, coefficient))
    if above:
        yield opening.frame.filled(
            total([times(constant(1.0), bracket(above), bracket(below, -1))])
        )
