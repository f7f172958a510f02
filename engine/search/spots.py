"""The places in a shape where a term can be changed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from srtui.engine.search.bench import Bench
from srtui.engine.search.shape import Call, Factor, Rebuild, Shape, Term, product, sums_in, swapped


class Spot(NamedTuple):
    """One term of one sum in a shape."""

    shape: Shape
    terms: Shape
    rebuild: Rebuild
    place: int

    @property
    def term(self) -> Term:
        return self.terms[self.place]

    def holding(self, *new: Term) -> Shape:
        return in_place_of(self.terms, self.rebuild, self.place, *new)


def in_place_of(terms: Shape, rebuild: Rebuild, place: int, *new: Term) -> Shape:
    return rebuild(swapped(terms, place, *new))


def spots(shape: Shape) -> list[Spot]:
    return [
        Spot(shape, terms, rebuild, place)
        for terms, rebuild in sums_in(shape)
        for place in range(len(terms))
    ]


def with_free_powers(bench: Bench, term: Term, names: Sequence[str]) -> Term:
    """Ready for the fitter to find the power of each of those inputs, present or not."""
    factors = list(term.factors)
    for name in names:
        base = bench.inputs[name]
        if base.positive and (base in (f.base for f in factors) or bench.columns[name].all()):
            factors.append(Factor(base, 0.0, free=True))
    return product(term.scale, factors)


def calls_of(term: Term) -> Iterator[tuple[Call, Factor, Term]]:
    """Each call in the term, as a base and as a factor, and the term without it."""
    for slot, factor in enumerate(term.factors):
        if isinstance(factor.base, Call):
            yield factor.base, factor, product(term.scale, swapped(term.factors, slot), term.free)
