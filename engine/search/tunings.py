"""Terms with a constant inside, on grids from the data: rates, frequencies, centres, widths."""

from collections.abc import Callable, Iterator
from itertools import product as combinations
from typing import Any

import numpy as np

from srtui.engine.arrays import Floats, typical_size
from srtui.engine.search.bank import Bank, bank_of
from srtui.engine.search.calculus import Columns, term_values
from srtui.engine.search.shape import Term, bracket, called, constant, scaled

_MOST_CYCLES, _STEPS_A_CYCLE = 100, 5
_FUNCTION_COST = 8.0


def tuned_banks(argument: Term, columns: Columns, cost: float, fine: bool) -> list[Bank]:
    """A bank for each family of functions of `argument`, which costs `cost`."""
    banks, u = [], term_values(argument, columns)
    if not 1e-100 < np.ptp(u) < 1e100:
        return []
    for extra, values, describe, *grids in _families(argument, u, fine):
        points = np.array(list(combinations(*grids)))
        costs = np.full(len(points), cost + _FUNCTION_COST + extra)
        banks.append(bank_of(values(*points.T[:, :, None]), costs, _at(describe, points)))
    return [bank for bank in banks if len(bank)]


def _at(describe: Callable[..., Term], points: Floats) -> Callable[[int], Term]:
    return lambda entry: describe(*points[entry].tolist())


def _families(term: Term, u: Floats, fine: bool) -> Iterator[tuple[Any, ...]]:
    """Each is an extra cost, its values, its term, and a grid for each parameter."""
    low, high = float(u.min()), float(u.max())
    span, size = high - low, typical_size(u)

    def around(centre: float, power: float = 1.0) -> Term:
        return bracket([scaled(term, 1.0), constant(-centre)], power)

    def wave(name: str) -> Callable[[float], Term]:
        return lambda rate: called(name, [scaled(term, rate)])

    cycles = min(len(np.unique(u)) / 3, _MOST_CYCLES if fine else 6)
    rates = np.arange(1, cycles * _STEPS_A_CYCLE + 1) * 2 * np.pi / _STEPS_A_CYCLE / span
    yield 0, lambda rate: np.sin(rate * u), wave("sin"), rates
    yield 0, lambda rate: np.cos(rate * u), wave("cos"), rates

    steps = 2.0 ** np.arange(-1, 7, 0.5 if fine else 1)
    rates = np.union1d(steps / span, steps[:4] / size)
    yield 0, lambda rate: np.exp(rate * u), wave("exp"), np.concatenate([-rates, rates[:8]])
    yield 1, lambda rate: np.tanh(rate * u), wave("tanh"), rates
    yield (
        2,
        lambda rate: np.expm1(rate * u),
        lambda rate: bracket([wave("exp")(rate), constant(-1.0)]),
        np.concatenate([-rates, rates[:8]]),
    )

    gaps = span * 4.0 ** np.arange(-4, 2)
    inside = np.quantile(u, np.linspace(0.03, 0.97, 24 if fine else 6)) + span * 1e-4
    poles = np.concatenate([low - gaps, high + gaps, inside])
    yield 0, lambda centre: 1 / (u - centre), lambda centre: around(centre, -1), poles
    yield 1, lambda c: np.log(u - c), lambda c: called("log", [around(c)]), low - gaps
    yield 1, lambda centre: np.sqrt(u - centre), lambda centre: around(centre, 0.5), low - gaps
    for width in span / 2.0 ** np.arange(1, 7 if fine else 3):
        centres = np.arange(low, high + width / 2, width)
        yield (
            4,
            lambda centre, rate: np.exp(-rate * (u - centre) ** 2),
            lambda centre, rate: called("exp", [scaled(around(centre, 2), -rate)]),
            centres,
            [width**-2],
        )
        yield (
            4,
            lambda centre, rate: 1 / (1 + rate * (u - centre) ** 2),
            lambda centre, rate: bracket([constant(1.0), scaled(around(centre, 2), rate)], -1),
            centres,
            [width**-2],
        )
        yield (
            4,
            lambda centre, rate: 1 / (1 + np.exp(rate * (u - centre))),
            lambda c, rate: bracket([constant(1.0), called("exp", [scaled(around(c), rate)])], -1),
            centres,
            [-2 / width, 2 / width],
        )
