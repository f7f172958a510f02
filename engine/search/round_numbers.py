"""Round numbers, and when a fitted constant may be taken for one."""

import math
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

from srtui.engine.formula.tree import Node, Number, apply

_MOST_STANDARD_ERRORS = 2.5
# The most often that a constant which is not round may be matched with a number this round.
_CHANCE = 0.025
# Errors below this share of a value come from the arithmetic, and are not to be trusted.
_FINEST_ERROR = 1e-10
_POWER_BOTTOMS = ((1, 0.15), (2, 0.5), (3, 4), (4, 4))  # each with its rarity
_PI = Number(math.pi)
# Each with its cost: as rare as a fraction whose top times bottom is that.
_IRRATIONALS: tuple[tuple[float, Node, int], ...] = (
    (math.pi, _PI, 3),
    (math.pi**2, apply("**", _PI, Number(2.0)), 12),
    (math.sqrt(2), apply("sqrt", Number(2.0)), 20),
    (math.sqrt(3), apply("sqrt", Number(3.0)), 40),
    (math.sqrt(math.pi), apply("sqrt", _PI), 30),
    (math.sqrt(2 * math.pi), apply("sqrt", apply("*", Number(2.0), _PI)), 30),
)
_MOST_RARITY = 1000


class _Round(NamedTuple):
    value: float
    rarity: int  # about how many numbers as round as this lie within a factor of e
    above: tuple[Node, ...]
    below: tuple[Node, ...]


@cache
def _table() -> list[_Round]:
    """Tenths and fifths are left out: 0.3 reads better than 3/10."""

    def digits(whole: int) -> tuple[Node, ...]:
        return (Number(float(whole)),) * (whole != 1)

    found: dict[str, _Round] = {}
    for bottom in (1, 2, 3, 4, 6, 8, 9, 12, 16, 32):
        for top in range(1, 1001 if bottom == 1 else 10 if bottom > 3 else 33):
            value, rarity, above, below = top / bottom, top * bottom, digits(top), digits(bottom)
            options = [_Round(value, rarity, above, below)]
            for size, node, cost in _IRRATIONALS if top <= 32 else ():
                options.append(_Round(value * size, rarity * cost, (*above, node), below))
                options.append(_Round(value / size, rarity * cost, above, (*below, node)))
            for option in options:
                known = found.get(key := f"{option.value:.12e}")
                if option.rarity <= (known.rarity - 1 if known else _MOST_RARITY):
                    found[key] = option
    return sorted(found.values(), key=lambda entry: entry.value)


def _between(low: float, high: float) -> list[_Round]:
    table = _table()
    ends = (bisect_left(table, end, key=lambda entry: entry.value) for end in (low, high))
    return table[next(ends) : next(ends)]


def spelled(value: float) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """The factors of a positive number, above and below the line."""
    for entry in _between(value * (1 - 1e-14), value * (1 + 1e-14)):
        return entry.above, entry.below
    return (Number(value),), ()


def round_scale(value: float, error: float, is_inner: bool) -> float | None:
    """The round number that `value` must be, if a chance match is unlikely."""
    size = abs(value)
    error = max(error, _FINEST_ERROR * size)
    reach = _MOST_STANDARD_ERRORS * error
    if not reach < size or not (near := _between(size - reach, size + reach)):
        return None
    best = min(near, key=lambda entry: entry.rarity)
    # Inside a sum or a function, 1 is far more common than any other scale.
    rarity = (0.2 if is_inner else 3) if best.value == 1 else best.rarity
    is_sure = 2 * max(abs(size - best.value), error) / size * rarity < _CHANCE
    return math.copysign(best.value, value) if is_sure else None


def round_power(value: float, error: float) -> float | None:
    """As `round_scale`, for an exponent."""
    error = max(error, _FINEST_ERROR)
    for bottom, rarity in _POWER_BOTTOMS[: 4 if abs(value) < 2 else 2]:
        near = round(value * bottom) / bottom
        gap = abs(value - near)
        if gap <= _MOST_STANDARD_ERRORS * error and 2 * max(gap, error) * rarity < _CHANCE:
            return near
    return None
