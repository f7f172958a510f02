"""Values such as -9999 that stand for no value."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from srtui.engine.arrays import Floats

_NINES = re.compile(r"-?(?:9{2,}(?:\.9+)?|9\.99+)|-0\.99+")
# Of well logs, data loggers, 16-bit words, SCPI instruments, netCDF, GrADS and GIS.
_OTHERS = {"-999.25", "-6999", "-7999", "-7777", "-8888", "-32767", "-32768"}
_HUGE = re.compile(r"-?(?:1e\+(?:20|3\d)|9\.9\d*e\+\d\d|3\.40\d*e\+38)")
_ROUND = re.compile(r"-[1-9]00+")
_SAYS_MISSING = re.compile(r"(?i)missing|no.?data|fill.?value|undef|null|not available|invalid")
_STATED = re.compile(r"(?<![\w.-])(?:-\d+|9{2,})(?:\.\d+)?(?:[eE]\+?\d+)?(?![\w-])")
_FEWEST_OTHERS = 3
_MOST_AT_AN_END = 3


def stated_in(preamble: Iterable[str]) -> set[float]:
    """Those that the text above the table names, as in "-1: no data"."""
    lines = filter(_SAYS_MISSING.search, preamble)
    return {value for line in lines for value in map(float, _STATED.findall(line)) if value}


def sentinels_in(values: Floats, stated: Collection[float]) -> list[float]:
    """Those that lie at an end of the column, too far out to be measurements."""
    suspects: list[float] = []
    others = values
    for end in (np.fmin, np.fmax):
        for _ in range(_MOST_AT_AN_END):
            last = float(end.reduce(others, initial=np.nan))
            if not (last in stated or _is_usual(last) or _is_round_and_lone(last, others)):
                break
            suspects.append(last)
            others = others[(others != last) & np.isfinite(others)]
    while suspects:
        if not len(others):  # a sensor that never worked
            return suspects if all(value <= -99 or value in stated for value in suspects) else []
        near = [v for v in suspects if not _is_far(v, int(np.sum(values == v)), others, stated)]
        if not near:
            break
        suspects, others = [v for v in suspects if v not in near], np.append(others, near)
    return suspects


def _is_usual(value: float) -> bool:
    text = f"{value:.12g}"
    return bool(text in _OTHERS or _NINES.fullmatch(text) or _HUGE.fullmatch(text))


def _is_round_and_lone(value: float, column: Floats) -> bool:
    """As -200 is in a column of readings, but not on a grid that runs -200, -100, 0."""
    if not _ROUND.fullmatch(f"{value:.12g}") or np.count_nonzero(column == value) < 3:
        return False
    others = np.unique(column[column > value])
    if len(others) < 10:
        return False
    return bool(others[0] - value > max(-value / 2, 20 * np.median(np.diff(others))))


def _is_far(value: float, count: int, others: Floats, stated: Collection[float]) -> bool:
    low, high = float(others.min()), float(others.max())
    gap, size = max(low - value, value - high), max(-low, high)
    is_only_negative = value < 0 <= low
    if value in stated:
        return gap > 0 and (is_only_negative or abs(value) >= 99 or gap > high - low)
    if len(others) < _FEWEST_OTHERS and count < len(others) + 2:
        return False
    if abs(value) >= 1e20:  # where the mass of a star must pass
        return abs(value) > 1e12 * size
    if abs(value) < 99:  # a price, or a reading, unless it is the one negative value and recurs
        return is_only_negative and count > 2
    if value < 0:
        is_apart = gap > 2 * (high - low) and -value > -3 * low
        return is_apart or (is_only_negative and (count > 1 or value <= -999) and gap > 0)
    # A steep law can end on 999, but not twice.
    is_steady = gap > 8 * (high - low) and len(others) > 4
    return value > 2.5 * size and (count > 1 or is_steady)
