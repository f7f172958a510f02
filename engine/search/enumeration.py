"""Every small expression in some inputs, cheapest first, less those whose values repeat.

Products cost nothing beyond their parts, so monomials run deeper than anything else. Functions come
from the operator table. Where the data's scale would make a function or a sum pointless, such as
exp(1e9*x), the expression carries a scale, which later becomes the start of a free constant.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from srtui.engine.arrays import Floats, Integers, Mask
from srtui.engine.formula.operators import FUNCTIONS, OPERATORS, Domain
from srtui.engine.search.bench import Bench
from srtui.engine.search.calculus import Columns, term_values
from srtui.engine.search.shape import Term, bracket, called, constant, has_call, scaled, times

_PROBE_ROWS, _HIGHEST_COST = 8, 20
_INPUT_COST, _SUM_COST, _NESTING_COST = 2, 2, 2


def _cost_of(function: str) -> int:
    cost = OPERATORS[function].cost
    return 3 if cost <= 3.5 else round(cost)


# Each step is a kind, a parameter and a cost.
_UNARY: list[tuple[str, float, int]] = [
    ("power", 2.0, 1),
    ("power", -1.0, 1),
    ("power", 0.5, 2),
    ("shift", 1.0, 3),
    ("shift", -1.0, 3),
    ("exp", -1.0, 3),
    *((name, 1.0, _cost_of(name)) for name in FUNCTIONS if name != "sqrt"),
    *(
        (name, multiple, _cost_of(name) + 1)
        for name in FUNCTIONS
        for multiple in (2.0, 0.5)
        if OPERATORS[name].domain is Domain.ANGLE
    ),
]
_BINARY = [("*", 1.0, 0), ("/", 1.0, 0), ("+", 1.0, _SUM_COST), ("+", -1.0, _SUM_COST)]
_STEPS = [("input", 0.0, _INPUT_COST), *_UNARY, *_BINARY]
_MONOMIAL_STEPS = [
    k for k, step in enumerate(_STEPS) if step[0] in ("*", "/", "power") and step[2] < 2
]
_IS_SUM = np.array([kind in ("+", "shift") for kind, _, _ in _STEPS])
_IS_CALL = np.array([kind in OPERATORS and kind.isalnum() for kind, _, _ in _STEPS])
_IS_COMMON_CALL = _IS_CALL & np.array([cost <= 3 for _, _, cost in _STEPS])
_IS_EXP = np.array([kind == "exp" for kind, _, _ in _STEPS])
_STEP, _LEFT, _RIGHT, _COST, _CALLS = range(5)


class Kinds(NamedTuple):
    terms: Mask  # worth adding to a sum: all but sums
    factors: Mask  # worth a power in a product: sums and functions
    calls: Mask  # of the commonest functions, on one input or two
    sums: Mask  # with no function in them


class Enumeration:
    """Expression k is step `table[_STEP, k]` applied to earlier ones."""

    def __init__(self, bench: Bench, leaves: Sequence[Term], only_monomials: bool = False) -> None:
        steps = _MONOMIAL_STEPS if only_monomials else range(1, len(_STEPS))
        self._steps = [k for k in steps if _STEPS[k][0] not in bench.problem.aim.limits.banned]
        self._leaves = leaves
        count = len(leaves)
        self._table = np.zeros((5, count), np.int64)
        self._table[_LEFT], self._table[_COST] = np.arange(count), _INPUT_COST
        self._scales = np.ones(count)
        rows = np.resize(np.flatnonzero(bench.target != 0), _PROBE_ROWS)
        self._probes = np.array([bench.predict((leaf,))[rows] for leaf in leaves])
        self._table[_CALLS] = [any(map(str.isalpha, leaf.key)) for leaf in leaves]
        self._extents = _extents(self._probes)
        self._known = _fingerprints(self._probes)
        self._runs = [(0, count)]  # of expressions that share a step and a cost
        self._cost = _INPUT_COST

    def __len__(self) -> int:
        return len(self._scales)

    @property
    def costs(self) -> Integers:
        return self._table[_COST, :]

    def kinds(self) -> Kinds:
        steps = self._table[_STEP]
        is_factor = _IS_SUM[steps] | (_IS_CALL[steps] & ~_IS_EXP[steps])
        is_factor[: len(self._leaves)] = [has_call(leaf.key) for leaf in self._leaves]
        is_plain_sum = _IS_SUM[steps] & (self._table[_CALLS] == 0)
        is_simple = (
            self.costs[self._table[_LEFT]] <= 2 * _INPUT_COST + _IS_SUM[steps[self._table[_LEFT]]]
        )
        is_call = _IS_COMMON_CALL[steps] & is_simple
        return Kinds(~_IS_SUM[steps], is_factor, is_call, is_plain_sum)

    def grow(self, size: int) -> Iterator[None]:
        """Add whole levels of cost until there are about `size` expressions."""
        while len(self) < size / 2 and self._cost < _HIGHEST_COST:
            self._cost += 1
            parts = list(self._level(self._cost, most=2 * size))
            if parts:
                self._admit(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))
            yield

    def values(self, columns: Columns, count: int) -> Floats:
        """[expression, row] for the first `count`."""
        count = min(count, len(self))
        leaves = np.array([term_values(leaf, columns) for leaf in self._leaves])
        values = np.empty((max(count, len(leaves)), leaves.shape[1]))
        values[: len(leaves)] = leaves
        for first, end in self._runs[1:]:
            if first < (end := min(end, count)):
                step, left, right = self._table[:3, first:end]
                scales = self._scales[first:end, None]
                values[first:end] = _apply(step[0], values, left, right, scales)
        return values[:count]

    def term(self, index: int) -> Term:
        step, left, right = self._table[:3, index].tolist()
        kind, parameter, _ = _STEPS[step]
        if kind == "input":
            return self._leaves[int(left)]
        first, scale = self.term(left), float(self._scales[index]) * parameter
        match kind:
            case "power":
                return bracket([first], parameter)
            case "shift":
                return bracket([constant(1.0), scaled(first, scale)])
            case "+":
                return bracket([scaled(first, 1.0), scaled(self.term(right), scale)])
            case "*":
                return times(first, self.term(right))
            case "/":
                return times(first, bracket([self.term(right)], -1))
        return called(kind, [scaled(first, scale)])

    def _level(self, cost: int, most: int) -> Iterator[tuple[Integers, Floats, Floats]]:
        costs, calls = self._table[_COST:]
        is_sum, nested = _IS_SUM[self._table[_STEP]], costs + _NESTING_COST * calls
        for step in self._steps:
            kind, _, own = _STEPS[step]
            if step <= len(_UNARY):
                left = right = np.flatnonzero((nested if _IS_CALL[step] else costs) == cost - own)
            else:
                # The sum or difference of two inputs is common enough to cost one less.
                is_early = kind == "+" and cost - own == 2 * _INPUT_COST - 1
                left, right = _pairs(costs, cost - own + is_early, kind != "/", most // 4)
            if not len(left):
                continue
            scales = _scales_for(kind, self._extents[:, left], self._extents[:, right])
            if kind in ("abs", "cbrt"):  # powers will do where the sign is steady
                scales[np.ptp(np.sign(self._probes[left]), axis=1) < 2] = np.nan
            if kind == "+":  # a bracket in a sum would only be opened again
                scales[is_sum[left] & is_sum[right]] = np.nan
            table = np.empty((5, len(left)), np.int64)
            table[_STEP], table[_LEFT], table[_RIGHT], table[_COST] = step, left, right, cost
            table[_CALLS] = calls[left] | calls[right] | _IS_CALL[step]
            yield table, scales, _apply(step, self._probes, left, right, scales[:, None]).T

    def _admit(self, table: Integers, scales: Floats, probes: Floats) -> None:
        probes = probes.T
        extents = _extents(probes)
        varies = np.ptp(probes.T.copy(), axis=0) > 1e-7 * extents[1]
        usable = np.flatnonzero(varies & (extents[1] < 1e150) & (extents[0] > 1e-150))
        prints = np.concatenate([self._known, _fingerprints(probes[usable])])
        self._known, firsts = np.unique(prints, return_index=True)
        new = usable[np.sort(firsts[firsts >= len(prints) - len(usable)]) - len(prints)]
        edges = len(self) + np.flatnonzero(np.diff(table[_STEP, new], prepend=-1, append=-1))
        self._runs += zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)
        self._table = np.concatenate([self._table, table[:, new]], axis=1)
        self._scales = np.concatenate([self._scales, scales[new]])
        self._probes = np.concatenate([self._probes, probes[new]])
        self._extents = np.concatenate([self._extents, extents[:, new]], axis=1)


def _apply(step: int, values: Floats, left: Integers, right: Integers, scales: Floats) -> Any:
    kind, parameter, _ = _STEPS[step]
    first = values[left]
    match kind:
        case "power":
            return first**parameter
        case "shift":
            return 1 + first * (scales * parameter)
        case "+":
            return first + values[right] * (scales * parameter)
        case "*" | "/":
            return OPERATORS[kind].value(first, values[right])
    return OPERATORS[kind].value(first * (scales * parameter))


def _pairs(costs: Integers, total: int, unordered: bool, most: int) -> tuple[Integers, Integers]:
    lefts, rights = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for cost in range(_INPUT_COST, total // 2 + 1 if unordered else total):
        left, right = np.flatnonzero(costs == cost), np.flatnonzero(costs == total - cost)
        places = np.arange(min(len(left) * len(right), most))
        left, right = left[places // max(len(right), 1)], right[places % max(len(right), 1)]
        kept = left < right if unordered and 2 * cost == total else left != right
        lefts.append(left[kept])
        rights.append(right[kept])
    return np.concatenate(lefts), np.concatenate(rights)


def _scales_for(kind: str, left: Floats, right: Floats) -> Floats:
    """1 where the data's own units will do."""
    if kind in ("*", "/", "power") or (kind in OPERATORS and kind != "+" and _is_scale_free(kind)):
        return np.ones(left.shape[1])
    ratios = left[0] / right[0] if kind == "+" else 1 / left[0]
    if kind in ("+", "shift"):
        return np.where((ratios > 1e-5) & (ratios < 1e5), 1.0, ratios)
    if OPERATORS[kind].domain is Domain.UNIT:
        return np.where((left[1] <= 1) & (ratios < 50), 1.0, 0.5 / left[1])
    return np.where((ratios > 0.02) & (ratios < 50), 1.0, ratios)


def _is_scale_free(function: str) -> bool:
    operator = OPERATORS[function]
    return bool(operator.degree) or operator.domain is Domain.POSITIVE


def _extents(probes: Floats) -> Floats:
    """The middling and the largest size of each. NaN where a value is."""
    sizes = np.abs(probes.T, order="C")
    middles = np.clip(
        sizes[0:2], np.minimum(sizes[2:4], sizes[4:6]), np.maximum(sizes[2:4], sizes[4:6])
    )
    return np.array([middles.mean(axis=0), sizes.max(axis=0)])


def _fingerprints(probes: Floats) -> Integers:
    """Equal, mostly, for expressions that differ only by a factor."""
    mixes = np.sin(np.arange(1.0, 2 * _PROBE_ROWS + 1) ** 2).reshape(_PROBE_ROWS, 2)
    first, second = (probes @ mixes).T
    bits: Integers = (first / second).view(np.int64)
    return bits >> 18
