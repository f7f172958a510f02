"""Dates and times as people and programs write them."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from srtui.engine.arrays import Floats
from srtui.engine.data.reading import GUESSED, Clock, DateOrder, Reading
from srtui.engine.data.timeline import DAY, SECOND
from srtui.engine.errors import SrtuiError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_DAY = r"[0-3]?[0-9](?:st|nd|rd|th|\.)?"
_DATE = (
    r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.](?:[0-9]{4}|[0-9]{2})"
    rf"|{_DAY}[-/ ]?{_MONTH},?[-/ ]?(?:[0-9]{{4}}|[0-9]{{2}})"
    rf"|[0-9]{{4}}[-/ ]{_MONTH}(?:[-/ ]{_DAY})?"
    rf"|{_MONTH}[-/ ](?:{_DAY},?[-/ ])?(?:[0-9]{{4}}|[0-9]{{2}})"
    r"|[12][0-9]{3}(?:[-/m][01][0-9]|[- ]?q[1-4])|[01]?[0-9]/[12][0-9]{3}|[0-3][0-9]/[0-3][0-9]"
)
_CLOCK = (
    r"(?P<first>[0-9]{1,4}):(?P<second>[0-5][0-9])(?::(?P<third>[0-6][0-9]))?(?P<part>[.,:][0-9]+)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>z|utc|gmt)?"
    r"(?:(?P<east>[-+][01][0-9]):?(?P<rest>[0-5][0-9])?)?(?: ?[a-z]{1,2}[sde]t)?"
)
_MOMENT = rf"^{_WEEKDAY}(?P<date>{_DATE}|[0-9]{{8}}|[0-9]{{6}})??(?:(?:^|[t_:]|,? +){_CLOCK})?$"
_COMPACT = r"^((?:1[89]|2[01])\d\d[01]\d[0-3]\d)[t_: ]?([0-2]\d):?([0-5]\d)([0-5]\d)?(z?)$"
_YEAR_LAST = rf"^({_WEEKDAY}{_MONTH}) +([0-9]+) ([0-9:.]+(?: [a-z]+)?) ([0-9]{{4}})$"  # as C writes
_IS_MOMENT, _IS_DATE = re.compile(f"{_MOMENT}|{_YEAR_LAST}"), re.compile(_DATE)
_NAMES_A_DATE = re.compile(r"(?i)(?<![a-z])(?:date|datum|datetime|timestamp|yyyy-?mm)")
# By the shape of a date whose parts are joined by hyphens.
_FORMATS = {
    r"\d{4}-\d\d?-\d\d?": "%Y-%m-%d",
    r"\d{4}-[a-z]+-\d\d?": "%Y-%b-%d",
    r"\d\d?-[a-z]+-\d{4}": "%d-%b-%Y",
    r"\d\d?-[a-z]+-\d\d": "%d-%b-%y",
    r"[a-z]+-\d\d?-\d{4}": "%b-%d-%Y",
    r"[a-z]+-\d\d?-\d\d": "%b-%d-%y",
    r"(?:1[89]|2[01])\d{6}": "%Y%m%d",
}
_ORDERED: dict[DateOrder, dict[str, str]] = {
    "dmy": {r"\d\d?-\d\d?-\d{4}": "%d-%m-%Y", r"\d\d?-\d\d?-\d\d": "%d-%m-%y"},
    "mdy": {r"\d\d?-\d\d?-\d{4}": "%m-%d-%Y", r"\d\d?-\d\d?-\d\d": "%m-%d-%y"},
    "ymd": {r"\d\d-\d\d?-\d\d": "%y-%m-%d"},
}
_LEAP_YEAR = 2000  # for dates that give none
_REWRITES = (
    (r"(\d)(?:st|nd|rd|th)\b", "$1"),
    (r"^(\d{4})m(\d\d)$|^((?:1[89]|2[01])\d\d)(\d\d)$", "$1$3-$2$4"),
    (r"[-/., ]*([a-z]{3})[a-z]*[-/., ]*", "-$1-"),
    (r"[-/., ]+", "-"),
    (r"^-|-$", ""),
    *((f"-?q{quarter + 1}$", f"-{3 * quarter + 1}") for quarter in range(4)),
    (r"^(\d\d-\d\d)$", f"$1-{_LEAP_YEAR}"),
    (r"^(\d\d?)-(\d{4})$", "$2-$1"),
    (r"^(\d{4}-[^-]+)$", "$1-1"),
    (r"^([a-z]+-\d+)$", "1-$1"),
)
_CELLS_TRIED = 50
ORDERS_IN_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


class UnclearOrder(SrtuiError):
    """The dates make as much sense with the day first as with the month first."""


@dataclass(frozen=True)
class Moments:
    moments: Floats  # NaN where a cell is none
    has_date: bool
    has_clock: bool
    is_utc: bool
    order: DateOrder | None
    clock: Clock | None
    remarks: tuple[str, ...]


def is_moment(cell: str) -> bool:
    return 3 < len(cell) < 60 and bool(_IS_MOMENT.match(cell.lower()))


def is_date(cell: str) -> bool:
    """With no time of day."""
    return bool(_IS_DATE.fullmatch(cell.lower()))


def may_be_moments(cells: pl.Series, header: str) -> bool:
    """20240131 is a date only under a header that says so."""
    is_named = _NAMES_A_DATE.search(header)
    if cells.dtype != pl.String and not is_named:
        return False
    first = _lowered(cells.drop_nulls().head(_CELLS_TRIED))
    tried = [cell for cell in first if re.search(r"\d", cell)]
    found = (is_moment(c) or re.match(_COMPACT, c) for c in tried if is_named or not c.isdigit())
    return 2 * sum(map(bool, found)) > len(tried)


def moments_of(
    cells: pl.Series, header: str, reading: Reading, usual: Reading = GUESSED
) -> Moments:
    """`usual` settles what the cells and the header leave open."""
    text = _lowered(cells).str.replace(_YEAR_LAST, "$1 $2 $4 $3")
    text = text.str.replace(_COMPACT, "$1 $2:$3:$4$5").str.replace(r":(z?)$", "$1")
    parts = text.str.extract_groups(_MOMENT).struct.unnest()
    has_date, has_clock = (parts[name].count() > 0 for name in ("date", "first"))
    has_date = has_date and 2 * parts["date"].count() >= parts["first"].count()
    order, clock, remarks = None, None, list[str]()
    if has_date:
        days, order = _days(parts["date"], header, reading.dates, usual.dates)
        moments = days * DAY + np.nan_to_num(_clock(parts, False))
        remarks += [f"read with the {ORDERS_IN_WORDS[order]} (--dates)"] if order else []
        if parts["date"].str.contains(r"^\d\d/\d\d$").any():
            remarks.append(f"no year is given, so {_LEAP_YEAR} is taken")
    else:
        meant = reading.clock or _clock_shown(parts, header) or usual.clock or "h:m"
        are_minutes = meant == "m:s"
        moments = _clock(parts, are_minutes)
        moments[parts["date"].is_not_null().to_numpy()] = np.nan
        if parts["third"].count() < parts["first"].count():
            clock = meant
            remarks.append(
                f"read as {'minutes:seconds' if are_minutes else 'hours:minutes'} (--clock)"
            )
    is_utc = bool(parts["zone"].count() or parts["east"].count())
    return Moments(moments, has_date, has_clock, is_utc, order, clock, tuple(remarks))


def past_midnight(moments: Floats) -> Floats | None:
    """Times of day that only ever run forward, counted on where they pass midnight."""
    known = np.flatnonzero(np.isfinite(moments))
    steps = np.diff(moments[known])
    is_back = steps < 0
    if not is_back.any() or steps[is_back].max() > -DAY * 3 / 4 or moments[known].max() > DAY:
        return None
    counted_on = moments.copy()
    counted_on[known[1:]] += DAY * np.cumsum(is_back)
    return counted_on


def _lowered(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.cast(pl.String).str.strip_suffix(".0")
    return cells.str.to_lowercase()


def _days(
    dates: pl.Series, header: str, stated: DateOrder | None, usual: DateOrder | None
) -> tuple[Floats, DateOrder | None]:
    written = joined = dates.drop_nulls().unique(maintain_order=True)
    for pattern, replacement in _REWRITES:
        joined = joined.str.replace_all(pattern, replacement)
    days, order = _parsed(joined, _FORMATS), None
    ways = {name: _parsed(joined, formats) for name, formats in _ORDERED.items()}
    if most := max(way.count() for way in ways.values()):
        possible = [name for name, way in ways.items() if way.count() == most]
        example = written.filter(ways[possible[0]].is_not_null())
        differing = written.filter(ways["dmy"] != ways["mdy"])
        order = stated or _order(possible, header, example[0], usual)
        if order is None and len(differing):
            raise UnclearOrder(
                f"'{differing[0]}' could have the day or the month first;"
                " give --dates dmy or --dates mdy"
            )
        days = days.fill_null(ways[order or possible[0]])
    found = dates.replace_strict(
        written, days.cast(pl.Float64), default=None, return_dtype=pl.Float64
    )
    return found.to_numpy(), order


def _order(
    possible: list[DateOrder], header: str, example: str, usual: DateOrder | None
) -> DateOrder | None:
    if named := re.search(r"(dd|mm|yy)\W(?:dd|mm)", header.lower()):
        usual = next(order for order in _ORDERED if order[0] == named[1][0])
    if usual in possible:
        return usual
    if "dmy" in possible and "mdy" in possible:
        return "dmy" if "." in example else None  # no country writes 12.31.2024
    return possible[0]


def _parsed(joined: pl.Series, formats: dict[str, str]) -> pl.Series:
    """Days from the epoch."""
    cells = pl.col("cells")
    ways = (
        pl.when(cells.str.contains(f"^{shape}$")).then(cells).str.to_date(form, strict=False)
        for shape, form in formats.items()
    )
    day = pl.coalesce(ways)
    known = pl.when(day.dt.year().is_between(2, 9998)).then(day.cast(pl.Int32))
    return joined.to_frame("cells").select(known).to_series()


def _clock_shown(parts: pl.DataFrame, header: str) -> Clock | None:
    if parts["half"].count() or re.search(r"(?i)\bh+:m", header):
        return "h:m"
    is_past_a_day = (parts["first"].cast(pl.Int32) > 24).any()
    is_named = re.search(r"(?i)\bm+(in)?:s", header)
    return "m:s" if is_named or parts["part"].count() or is_past_a_day else None


def _clock(parts: pl.DataFrame, are_minutes: bool) -> Floats:
    """Microseconds from 0:00, and NaN where there is no time."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64)

    half = pl.col("half").str.starts_with("p").cast(pl.Float64)
    hours = pl.coalesce(number("first") % 12 + 12 * half, number("first"))
    seconds = 3600 * hours + 60 * number("second")
    seconds = pl.coalesce(seconds + number("third"), seconds / (60 if are_minutes else 1))
    seconds += pl.col("part").str.replace("[,:]", ".").cast(pl.Float64).fill_null(0)
    sign = 1 - 2 * pl.col("east").str.starts_with("-").cast(pl.Float64)
    seconds -= (3600 * number("east") + 60 * sign * number("rest").fill_null(0)).fill_null(0)
    return parts.select((seconds * SECOND).round()).to_series().to_numpy(writable=True)
