"""The terms that the model has written, and their factors, as a bank to choose from."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.complexity import complexity
from srtui.engine.noise import Weighing
from srtui.engine.search.bank import Bank, bank_of
from srtui.engine.search.bench import Bench
from srtui.engine.search.shape import Shape, Term, constant, product, remade, times, total
from srtui.engine.search.spelling import to_tree

BANK_ROWS = 160
_MOST_TERMS = 2000
_FACTORS_IN_PAIRS = 70


class _Entry(NamedTuple):
    term: Term
    values: Floats
    cost: float


class Pool:
    def __init__(self, bench: Bench, weighing: Weighing) -> None:
        self.written: dict[str, Term] = {}  # with no values inside, and defined on the data
        self._bench, self._weighing = bench, weighing
        self._seen: dict[str, _Entry | None] = {}  # fitted alone
        self._plain: dict[str, _Entry | None] = {}  # factors with each scale at 1

    def add(self, shape: Shape) -> list[Term]:
        """Its terms and factors that are new, and defined on the data."""
        for key in list(islice(self._seen, max(0, len(self._seen) - _MOST_TERMS))):
            del self._seen[key]
            self.written.pop(key, None)
        new = []
        for term in _terms_and_factors(shape):
            if term.key not in self._seen:
                self._seen[term.key] = entry = self._fitted_alone(term)
                new += [term] * bool(entry)
            if len(term.factors) == 1 and len(self._plain) < _MOST_TERMS:
                for plain in remade((term,), _at_unit_scale):
                    if plain.factors and plain.key not in self._plain:
                        self._plain[plain.key] = self._entry(plain)
        self.written |= {term.key: term for term in new}
        return new

    def bank(self) -> Bank:
        """The constant, each term, and the product of any two of the simplest factors."""
        plain = sorted(filter(None, self._plain.values()), key=lambda entry: entry.cost)
        one = _Entry(constant(1.0), np.ones(min(BANK_ROWS, self._bench.problem.rows)), 0.0)
        single = [one, *plain, *filter(None, self._seen.values())]
        values = np.array([entry.values for entry in single])
        costs = np.array([entry.cost for entry in single])
        left, right = np.add(1, np.triu_indices(min(len(plain), _FACTORS_IN_PAIRS)))

        def describe(place: int) -> Term:
            if (pair := place - len(single)) < 0:
                return single[place].term
            return times(single[left[pair]].term, single[right[pair]].term)

        return bank_of(
            np.vstack([values, values[left] * values[right]]),
            np.concatenate([costs, costs[left] + costs[right]]),
            describe,
        )

    def _fitted_alone(self, term: Term) -> _Entry | None:
        """This gives values to the constants inside it."""
        trial = self._bench.fit(total([term, constant(math.nan)]), self._weighing)
        fitted = [part for part in (trial.shape if trial else ()) if part.factors]
        return self._entry(fitted[0]) if fitted else None

    def _entry(self, term: Term) -> _Entry | None:
        bench, unit = self._bench, term._replace(scale=1.0, free=True)
        if not np.isfinite(values := bench.predict((unit,))).all():
            return None
        cost = complexity(*to_tree((unit,), bench.names), bench.problem.spans)
        return _Entry(unit, values[:BANK_ROWS], cost)


def _terms_and_factors(shape: Shape) -> Iterator[Term]:
    for term in shape:
        if term.factors:
            yield term
        if len(term.factors) > 1:
            yield from (product(math.nan, [factor]) for factor in term.factors)


def _at_unit_scale(term: Term) -> Term:
    return product(
        1.0, [f._replace(power=1.0, free=False) if f.free else f for f in term.factors], False
    )
