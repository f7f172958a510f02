"""The banks for one choice of inputs, each built when it is wanted and kept while there is room."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from itertools import combinations, combinations_with_replacement, islice, permutations
from typing import Concatenate

import numpy as np
from cachetools import LRUCache

from srtui.engine.arrays import Floats
from srtui.engine.formula.operators import FUNCTIONS, OPERATORS, Domain
from srtui.engine.search.bank import Bank, bank_of, joined
from srtui.engine.search.bench import Bench
from srtui.engine.search.calculus import log_sizes, term_values
from srtui.engine.search.enumeration import Enumeration
from srtui.engine.search.shape import Term, called, constant, scaled, times
from srtui.engine.search.spelling import to_tree
from srtui.engine.search.tunings import tuned_banks

FEW_ROWS = 128  # enough for a scan, and few enough for a bank to stay in the cache
SMALL, MEDIUM, LARGE = 600, 4000, 25_000
_NATS_A_STEP = 1.3  # about what a unit of the enumeration's cost adds to a formula's complexity
_MOST_POLYNOMIAL_TERMS, _HIGHEST_DEGREE = 130, 9
_MOST_INPUTS_IN_PAIRS = 4
_MOST_BYTES = 70_000_000

# One for the process, which runs one lane.
_BANKS: LRUCache[object, Bank] = LRUCache(
    _MOST_BYTES, lambda bank: min(bank.values.nbytes, _MOST_BYTES)
)


def _kept[**Arguments](
    build: Callable[Concatenate[Library, Arguments], Bank],
) -> Callable[Concatenate[Library, Arguments], Bank]:
    @wraps(build)
    def bank(library: Library, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Bank:
        key = library.identity, build, args
        if (found := _BANKS.get(key)) is None:
            found = _BANKS[key] = build(library, *args, **kwargs)
        return found

    return bank


class Library:
    """A bank's `size` counts the expressions that it is drawn from, and `rows` the first rows."""

    def __init__(self, bench: Bench, names: Sequence[str], parts: Sequence[Term] = ()) -> None:
        """`parts` of formulas serve as further inputs, at no more cost."""
        self.names, self.parts = names, parts
        self.leaves = [*parts, *map(bench.variable, names)]
        self.identity = object()
        self._bench = bench

    @cached_property
    def enumeration(self) -> Enumeration:
        return Enumeration(self._bench, self.leaves)

    @cached_property
    def _of_monomials(self) -> Enumeration:
        return Enumeration(self._bench, self.leaves, only_monomials=True)

    @_kept
    def polynomials(self, rows: int) -> Bank:
        """Products of the inputs, lowest degree first, beginning with 1."""
        places, degrees = range(len(self.leaves)), range(_HIGHEST_DEGREE + 1)
        choices = (c for degree in degrees for c in combinations_with_replacement(places, degree))
        chosen, leaves = list(islice(choices, _MOST_POLYNOMIAL_TERMS)), self.leaves
        inputs = self._values_of(leaves, rows)
        values = np.array([inputs[list(choice)].prod(axis=0) for choice in chosen])
        costs = np.array([1.5 * (len(choice) + len(set(choice))) for choice in chosen])
        return bank_of(
            values, costs, lambda k: times(constant(1.0), *(leaves[p] for p in chosen[k]))
        )

    @_kept
    def monomials(self, size: int, rows: int) -> Bank:
        """Beginning with 1, as `terms` and `modulated` do."""
        return self._with_one(self._enumerated(self._of_monomials, "terms", size // 2, rows), rows)

    @_kept
    def terms(self, size: int, rows: int) -> Bank:
        return self._with_one(self._enumerated(self.enumeration, "terms", size, rows), rows)

    @_kept
    def modulated(self, size: int, rows: int) -> Bank:
        """Small monomials, alone and times small functions: deeper in that kind than `terms`."""
        monomials, calls = self.monomials(SMALL, rows), self._calls(rows)
        count = min(len(calls), math.isqrt(size))
        kept = min(len(monomials), 3 * size // 2 // max(count, 1))
        values = monomials.values[:kept, None] * calls.values[:count]
        sizes = np.outer(monomials.sizes[:kept], calls.sizes[:count])
        costs = np.add.outer(monomials.costs[:kept], calls.costs[:count])
        monomial, call = monomials.describe, calls.describe

        def describe(entry: int) -> Term:
            return times(monomial(entry // count), call(entry % count))

        flat = values.reshape(-1, values.shape[-1])
        return joined([monomials, Bank(flat, sizes.ravel(), costs.ravel(), describe)])

    def sums(self, size: int, rows: int) -> Bank:
        return self._enumerated(self.enumeration, "sums", size, rows)

    @_kept
    def logarithms(self, size: int, rows: int) -> Bank:
        """Its values are the logarithms of its terms' sizes."""
        return self._enumerated(self.enumeration, "factors", size, rows, log_sizes)

    @_kept
    def in_products(self, size: int, rows: int) -> Bank:
        """`logarithms`, and then terms that serve as exponents."""
        return joined([self.logarithms(size, rows), self.terms(min(size, MEDIUM), rows)])

    @_kept
    def tuned(self, rows: int) -> Bank:
        """Of the parts or, with none, of the inputs and their simplest products."""
        bench, columns = self._bench, self._bench.first_rows(rows)
        fine = bool(self.parts) or len(self.leaves) <= 3
        banks = [
            b for leaf in self.parts or self.leaves for b in tuned_banks(leaf, columns, 2, fine)
        ]
        arguments = [bench.variable(name, power) for name in self.names for power in (-1, 2)]
        for first, second in permutations(self.names[:_MOST_INPUTS_IN_PAIRS], 2):
            for power in (1, -1) if first < second else (-1,):
                arguments.append(times(bench.variable(first), bench.variable(second, power)))
        for argument in () if self.parts else arguments:
            banks += tuned_banks(argument, columns, 5, fine=False)
        if bench.problem.aim.limits.banned:  # a bank holds one family, so its first speaks for it
            is_banned = bench.problem.aim.limits.banned_in
            banks = [
                b
                for b in banks
                if len(b) and not is_banned(to_tree((b.describe(0),), bench.names)[0])
            ]
        return joined([self._of_terms([constant(1.0)], 0.0, rows), *banks])

    @_kept
    def tuned_logarithms(self, rows: int) -> Bank:
        return logarithms_of(self.tuned(rows))

    @_kept
    def with_tuned(self, size: int, rows: int) -> Bank:
        return joined([self.terms(size, rows), self.tuned(rows)])

    def _calls(self, rows: int) -> Bank:
        """The commonest functions of each input, then waves of each difference, then the rest."""
        waves = [name for name in FUNCTIONS if OPERATORS[name].domain is Domain.ANGLE]
        waves = [name for name in waves if name not in self._bench.problem.aim.limits.banned]
        pairs = combinations(self.leaves, 2)
        beats = [called(name, [scaled(a, 1), scaled(b, -1)]) for a, b in pairs for name in waves]
        rest = self._enumerated(self.enumeration, "calls", SMALL * 2, rows)
        both = joined([rest, self._of_terms(beats, 5.5 * _NATS_A_STEP, rows)])
        order, describe = np.argsort(both.costs, kind="stable"), both.describe
        return Bank(
            both.values[order], both.sizes[order], both.costs[order], lambda k: describe(order[k])
        )

    def _values_of(self, terms: Sequence[Term], rows: int) -> Floats:
        columns = self._bench.first_rows(rows)
        values = np.empty((len(terms), len(self._bench.target[:rows])))
        for place, term in enumerate(terms):
            values[place] = term_values(term, columns)
        return values

    def _of_terms(self, terms: Sequence[Term], cost: float, rows: int) -> Bank:
        return bank_of(self._values_of(terms, rows), np.full(len(terms), cost), terms.__getitem__)

    def _with_one(self, bank: Bank, rows: int) -> Bank:
        return joined([self._of_terms([constant(1.0)], 0.0, rows), bank])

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
        # Whole levels where possible, or some kinds of expression would be left out of the last.
        count = int(np.searchsorted(enumeration.costs, enumeration.costs[: 2 * size][-1]))
        count = len(enumeration) if len(enumeration) <= 2 * size else max(count, size // 2)
        chosen = np.flatnonzero(getattr(enumeration.kinds(), kind)[:count])
        values = enumeration.values(self._bench.first_rows(rows), count)[chosen]
        costs = _NATS_A_STEP * enumeration.costs[chosen].astype(np.float64)
        return bank_of(measure(values), costs, lambda entry: enumeration.term(int(chosen[entry])))


def logarithms_of(bank: Bank) -> Bank:
    return bank_of(log_sizes(bank.values), bank.costs, bank.describe)
