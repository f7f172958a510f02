"""The banks for one choice of inputs, each built when it is first wanted."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations, combinations_with_replacement, islice, permutations

import numpy as np

from srtui.engine.arrays import Floats, Integers
from srtui.engine.formula.operators import FUNCTIONS, OPERATORS, Domain
from srtui.engine.search.bank import Bank, bank_of, joined
from srtui.engine.search.bench import Bench
from srtui.engine.search.calculus import log_sizes, term_values
from srtui.engine.search.enumeration import Enumeration
from srtui.engine.search.shape import Term, called, constant, scaled, times
from srtui.engine.search.tunings import tuned_bank

FEW_ROWS = 128  # enough for a scan, and few enough for a bank to stay in the cache
SMALL, MEDIUM, LARGE = 600, 4000, 25_000
_NATS_A_STEP = 1.3  # about what a unit of the enumeration's cost adds to a formula's complexity
_MOST_POLYNOMIAL_TERMS, _HIGHEST_DEGREE = 130, 9
_MOST_INPUTS_IN_PAIRS = 4


class Library:
    """A bank's `size` counts the expressions that it is drawn from, and `rows` the first rows."""

    def __init__(self, bench: Bench, names: Sequence[str], parts: Sequence[Term] = ()) -> None:
        """`parts` of formulas serve as further inputs, at no more cost."""
        self.names, self.parts = names, parts
        self.leaves = [*parts, *map(bench.variable, names)]
        self.enumeration = Enumeration(bench, self.leaves)
        self._of_monomials = Enumeration(bench, self.leaves, only_monomials=True)
        self._bench = bench
        self.polynomials = cache(self._polynomials)
        self.monomials = cache(self._monomials)
        self.terms = cache(self._terms)
        self.logarithms = cache(self._logarithms)
        self.tuned = cache(self._tuned)
        self.tuned_logarithms = cache(self._tuned_logarithms)
        self.in_products = cache(self._in_products)
        self.modulated = cache(self._modulated)
        self.with_tuned = cache(
            lambda size, rows: joined([self.terms(size, rows), self.tuned(rows)])
        )

    def _of_terms(self, terms: Sequence[Term], costs: Sequence[float], rows: int) -> Bank:
        columns = self._bench.first_rows(rows)
        values = np.empty((len(terms), len(self._bench.target[:rows])))
        for place, term in enumerate(terms):
            values[place] = term_values(term, columns)
        return bank_of(values, np.array(costs, dtype=float), terms.__getitem__)

    def _polynomials(self, rows: int) -> Bank:
        """Products of the inputs, lowest degree first, beginning with 1."""
        inputs = self.leaves
        degrees = range(_HIGHEST_DEGREE + 1)
        choices = (c for degree in degrees for c in combinations_with_replacement(inputs, degree))
        chosen = list(islice(choices, _MOST_POLYNOMIAL_TERMS))
        terms = [times(constant(1.0), *parts) for parts in chosen]
        return self._of_terms(terms, [1.5 * (len(c) + len(set(c))) for c in chosen], rows)

    def _monomials(self, size: int, rows: int) -> Bank:
        return self._with_one(self._enumerated(self._of_monomials, "terms", size // 2, rows), rows)

    def _terms(self, size: int, rows: int) -> Bank:
        return self._with_one(self._enumerated(self.enumeration, "terms", size, rows), rows)

    def sums(self, size: int, rows: int) -> Bank:
        return self._enumerated(self.enumeration, "sums", size, rows)

    def _modulated(self, size: int, rows: int) -> Bank:
        """Small monomials, alone and times small functions: deeper in that kind than `terms`."""
        monomials, calls = self.monomials(SMALL, rows), self._calls(rows)
        count = min(len(calls), math.isqrt(size))
        kept = min(len(monomials), 3 * size // 2 // max(count, 1))
        values = monomials.values[:kept, None] * calls.values[:count]
        sizes = np.outer(monomials.sizes[:kept], calls.sizes[:count])
        costs = np.add.outer(monomials.costs[:kept], calls.costs[:count])

        def describe(entry: int) -> Term:
            return times(monomials.describe(entry // count), calls.describe(entry % count))

        flat = values.reshape(-1, values.shape[-1])
        return joined([monomials, Bank(flat, sizes.ravel(), costs.ravel(), describe)])

    def _calls(self, rows: int) -> Bank:
        """The commonest functions of each input, then waves of each difference, then the rest."""
        waves = [name for name in FUNCTIONS if OPERATORS[name].domain is Domain.ANGLE]
        pairs = combinations(self.leaves, 2)
        beats = [called(name, [scaled(a, 1), scaled(b, -1)]) for a, b in pairs for name in waves]
        rest = self._enumerated(self.enumeration, "calls", SMALL * 2, rows)
        both = joined([rest, self._of_terms(beats, [5.5 * _NATS_A_STEP] * len(beats), rows)])
        order = np.argsort(both.costs, kind="stable")
        return Bank(
            both.values[order],
            both.sizes[order],
            both.costs[order],
            lambda k: both.describe(order[k]),
        )

    def _in_products(self, size: int) -> tuple[Bank, int]:
        """The logarithms, then the terms as exponents, and how many of the first there are."""
        logarithms = self.logarithms(size, FEW_ROWS)
        return joined([logarithms, self.terms(min(size, MEDIUM), FEW_ROWS)]), len(logarithms)

    def _tuned_logarithms(self, rows: int) -> Bank:
        tuned = self.tuned(rows)
        return bank_of(log_sizes(tuned.values), tuned.costs, tuned.describe)

    def _logarithms(self, size: int, rows: int) -> Bank:
        """Its values are the logarithms of its terms' sizes."""
        return self._enumerated(self.enumeration, "factors", size, rows, log_sizes)

    def _tuned(self, rows: int) -> Bank:
        bench, columns = self._bench, self._bench.first_rows(rows)
        if self.parts:
            return joined([tuned_bank(part, columns, 4, fine=True) for part in self.parts])
        banks = [tuned_bank(leaf, columns, 2, len(self.leaves) <= 3) for leaf in self.leaves]
        arguments = [bench.variable(name, power) for name in self.names for power in (-1, 2)]
        for first, second in permutations(self.names[:_MOST_INPUTS_IN_PAIRS], 2):
            for power in (1, -1) if first < second else (-1,):
                arguments.append(times(bench.variable(first), bench.variable(second, power)))
        for argument in arguments:
            if np.isfinite(term_values(argument, columns)).all():
                banks.append(tuned_bank(argument, columns, 5, fine=False))
        return joined(banks)

    def _with_one(self, bank: Bank, rows: int) -> Bank:
        return joined([self._of_terms([constant(1.0)], [0.0], rows), bank])

    def _enumerated(
        self,
        enumeration: Enumeration,
        kind: str,
        size: int,
        rows: int,
        measure: Callable[[Floats], Floats] = np.asarray,
    ) -> Bank:
        for _ in enumeration.grow(size):
            pass
        # Whole levels only, or some kinds of expression would be left out of the last.
        count = int(np.searchsorted(enumeration.costs, enumeration.costs[: 2 * size][-1]))
        count = len(enumeration) if len(enumeration) <= 2 * size else max(count, size // 2)
        chosen: Integers = np.flatnonzero(getattr(enumeration.kinds(), kind)[:count])
        values = enumeration.values(self._bench.first_rows(rows), count)[chosen]
        costs = _NATS_A_STEP * enumeration.costs[chosen].astype(np.float64)
        return bank_of(measure(values), costs, lambda entry: enumeration.term(int(chosen[entry])))
