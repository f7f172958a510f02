"""Find where in a formula, and with what from a bank, an addition would best explain the residual.

To first order, adding c·g to any sum moves the whole by c·g times that sum's slope. So one matrix
product tries a whole bank at one place, with every other constant free to move, and only the best
few additions need fitting.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.search.bank import Bank, Base, base_of
from srtui.engine.search.bench import Bench
from srtui.engine.search.calculus import Site, cofactor, log_sizes, sites
from srtui.engine.search.scans import monomial, power_of
from srtui.engine.search.shape import (
    Call,
    Factor,
    Input,
    Shape,
    Term,
    bracket,
    called,
    constant,
    product,
    scaled,
    swapped,
    times,
)
from srtui.engine.search.spots import in_place_of

_MOST_PLACES = 14
_PICKS_A_PLACE = 2
_ONE = constant(1.0)
type Replace = Callable[..., Shape]  # puts terms in the place of one


class _Place(NamedTuple):
    lever: Floats  # what an addition's values are multiplied by
    bank: Bank
    # From an entry, its coefficient, and the steps in the powers of the inputs.
    build: Callable[[int, float, list[float]], Iterator[Shape]]
    frees_powers: bool = False


class Growth:
    """Of one shape, on as many of the first rows as have `weights`."""

    def __init__(
        self,
        bench: Bench,
        shape: Shape,
        weights: Floats,
        names: Sequence[str],
        random: Random,
    ) -> None:
        self._bench, self._names, self._random = bench, names, random
        columns = bench.first_rows(len(weights))
        self._sites = list(sites(shape, columns, weights))
        self._residual = (bench.target[: len(weights)] - sum(self._sites[0].values)) * weights
        self._logs = np.column_stack([log_sizes(columns[n] / bench.sizes[n]) for n in names])
        slopes = []
        for site in self._sites:
            for term, values, bases in zip(site.terms, site.values, site.bases, strict=True):
                slopes.append(lever := site.slope * values)
                free = (base for f, base in zip(term.factors, bases, strict=True) if f.free)
                slopes += [lever * log_sizes(base) for base in free]
        self._jacobian = np.column_stack(slopes)

    def shapes(self, terms: Bank, logs: Bank, count: int, price: float) -> Iterator[Shape]:
        """From the `count` best additions. Entries of `logs` join a product, as powers."""
        if not np.isfinite(self._residual).all():
            return
        places = [place for site in self._sites for place in self._places(site, terms, logs)]
        plain = base_of(self._jacobian)
        picks: list[tuple[float, int, _Place, Base, int]] = []
        for place in self._random.sample(places, min(len(places), _MOST_PLACES)):
            base = plain
            if not np.isfinite(place.lever).all():
                continue
            if place.frees_powers:
                base = base_of(np.hstack([self._jacobian, self._logs * place.lever[:, None]]))
            residual = base.without(self._residual)
            remainders = place.bank.remainders(place.lever, base, residual)
            # Free powers explain something whatever is added, and most will be rounded away.
            left = np.log(np.abs(residual).sum() + 1e-300) + 3 * price * place.frees_powers
            for rank, entry in enumerate(place.bank.best(remainders, _PICKS_A_PLACE, price)):
                score = left + np.log(remainders[entry]) / 2 + price * place.bank.costs[entry]
                picks.append((score + 0.1 * rank, len(picks), place, base, int(entry)))
        for *_, place, base, entry in sorted(picks)[:count]:
            yield from self._built(place, base, entry)

    def _built(self, place: _Place, base: Base, entry: int) -> Iterator[Shape]:
        column = place.lever * place.bank.values[entry]
        fresh = base.without(column / (size := np.abs(column).max()))
        coefficient = float(fresh @ self._residual / (fresh @ fresh) / size)
        if np.isfinite(coefficient):
            steps = base.coefficients(self._residual - coefficient * column)
            yield from place.build(entry, coefficient, steps[self._jacobian.shape[1] :].tolist())

    def _places(self, site: Site, terms: Bank, logs: Bank) -> Iterator[_Place]:
        def beside(factor: Term, entry: int, coefficient: float, _: object) -> Iterator[Shape]:
            yield site.rebuild([*site.terms, times(factor, terms.term(entry, coefficient))])

        def multiplying(term: Term, lever: Floats, replace: Replace) -> Iterator[_Place]:
            bent = partial(self._bent, term, replace, terms)
            yield _Place(lever, terms, bent)
            yield _Place(lever, terms, bent, frees_powers=True)
            if len(logs):
                yield _Place(lever, logs, partial(self._times_power, term, replace, logs), True)

        yield _Place(site.slope, terms, partial(beside, _ONE))
        if len(site.terms) > 1 and site is self._sites[0]:
            lever = site.slope * sum(site.values)
            yield from multiplying(bracket(site.terms), lever, lambda *new: site.rebuild(new))
        for place, term in enumerate(site.terms):
            if term.factors or len(site.terms) == 1:
                lever = site.slope * site.values[place]
                yield from multiplying(
                    term, lever, partial(in_place_of, site.terms, site.rebuild, place)
                )
            for slot, factor in enumerate(term.factors):
                if isinstance(factor.base, Call) and len(term.factors) > 1:
                    rest = product(term.scale, swapped(term.factors, slot))
                    lever = site.slope * cofactor(term, site.bases[place], slot)
                    yield _Place(lever, terms, partial(beside, rest))
                    lever = site.slope * site.bases[place][slot] ** factor.power
                    yield _Place(lever, terms, partial(beside, product(1.0, [factor])))

    def _bent(
        self,
        term: Term,
        replace: Replace,
        bank: Bank,
        entry: int,
        coefficient: float,
        steps: list[float],
    ) -> Iterator[Shape]:
        """The term times something that begins as 1 + c·g."""
        change = bank.term(entry, coefficient)
        term = self._with_powers(term, steps, 1)
        yield replace(times(term, bracket([_ONE, change])))
        yield replace(term, times(term, change))
        yield replace(times(term, called("exp", [change])))
        reach = bank.values[entry] * coefficient
        for power in (-1, self._random.choice([-0.5, 0.5, -2, 2])):
            worst = -min((reach / power).min(), -1e-9)
            damping = min(1, 0.8 / worst) / power
            yield replace(times(term, bracket([_ONE, scaled(change, damping)], float(power))))
        if abs(reach).max() > 1:  # the entry may be all that matters
            yield replace(times(term, change))
        for slot, (base, power, free) in enumerate(term.factors):
            if isinstance(base, Input) and Factor(base, -1) in change.factors:
                own = product(1.0, [Factor(base)])
                shifted = bracket([own, scaled(times(own, change), 1 / power)], power, free)
                yield replace(times(product(term.scale, swapped(term.factors, slot)), shifted))

    def _times_power(
        self,
        term: Term,
        replace: Replace,
        bank: Bank,
        entry: int,
        coefficient: float,
        steps: list[float],
    ) -> Iterator[Shape]:
        part, power = bank.describe(entry), coefficient / bank.sizes[entry]
        for step in (1, 0.5):
            stepped = self._with_powers(term, steps, step)
            grown = times(stepped, power_of(self._bench, part, power, step))
            yield replace(self._bench.matched(grown, term))

    def _with_powers(self, term: Term, steps: list[float], step: float) -> Term:
        if not steps or not (change := monomial(self._bench, self._names, steps, step)).factors:
            return term
        return self._bench.matched(times(term, change), term)
