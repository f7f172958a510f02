"""Numbers as people and programs write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from srtui.engine.data.naming import is_bare_unit
from srtui.engine.errors import SrtuiError

type Mark = Literal["point", "comma"]

MISSING = (
    r"(?:(?i:|na|n/a|n\.a\.|<na>|n\.?d\.?|[-+]?nan|nat|null|none|nil|missing|no data"
    r"|[-+]?inf(?:inity)?|[-–—.?*_]+|#[a-z/0]+[!?]?|-?1\.#(?:ind|inf|qnan)0*|-?nan\(ind\))|MM|\\N)"
)
STARRED = r"^([-+]?[\d.,]*\d)\*$"
PLUS_MINUS = r"(?:±|\+/?-)"
_CURRENCY = "[$€£¥₹₩]"
_GROUP_SPACE = "[ \u00a0\u202f\u2009'’]"
_RAISED, _WIDE = "⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "−–－．０１２３４５６７８９"
_TIMES_TEN = r" ?[×x*·] ?10(?:\^|\*\*)"
_DIGITS = (
    rf"(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+|[0-9]{{1,3}}(?:(?:[,.]|{_GROUP_SPACE})[0-9]{{2,3}})*"
    rf"(?:[,.]|{_GROUP_SPACE})[0-9]{{3}}(?:[.,][0-9]*)?)(?:(?:[eEdD]|{_TIMES_TEN})[-+−]?[0-9]+"
    rf"| ?[×x*·] ?10[{_RAISED}]+)?"
)
_NUMBER = re.compile(
    rf"[-+−–]?(?:{_CURRENCY} ?[-+−]?)?{_DIGITS}(?:\s*{PLUS_MINUS}\s*{_DIGITS}|\([0-9]+\))?"
    rf"\s*(?:{_CURRENCY}|%|\*|-)?|\({_CURRENCY}?{_DIGITS}\)|-?\d*\.\d+[-+]\d{{3}}"
)
_IS_MISSING = re.compile(MISSING)
_BEFORE_UNIT = r"^[-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?\s?([^\d.,\s+-].*)$"
_COMMA_GROUPS = r"^[-+]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?$"
_POINT_GROUPS = r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[,.]\d{3}$"
_SHOWS = {
    "comma": r"^[-+]?(\d*,\d+([eE][-+]?\d+)?|[1-9]\d{0,2}(\.\d{3})+,\d*)$",
    "point": rf"^[-+]?\d*\.\d+([eE][-+]?\d+)?$|{_COMMA_GROUPS}",
}


def is_number(cell: str) -> bool:
    """Perhaps with a sign of currency, an uncertainty or a unit."""
    if len(cell) > 400:
        return False
    if _NUMBER.fullmatch(cell):
        return True
    with_unit = re.match(_BEFORE_UNIT, cell)
    return bool(with_unit and is_bare_unit(with_unit[1]))


def is_missing(cell: str) -> bool:
    return bool(_IS_MISSING.fullmatch(cell))


@dataclass(frozen=True)
class Numerals:
    """A column's cells without their signs and units, but with the decimal marks as written."""

    digits: pl.Series
    unit: str | None = None
    errors: pl.Series | None = None  # what followed ±
    last_digit_errors: pl.Series | None = None  # the 4 of 1.23(4)

    @classmethod
    def of(cls, cells: pl.Series) -> Numerals:
        if cells.dtype != pl.String or not _found(cells, r"[^-+0-9.,eE]|-$|\d[-+]\d"):
            return cls(cells)
        if not _found(cells, r"^[^\p{L}]*\d"):
            return cls(cells)
        errors = last_digits = None
        if _found(cells, rf"\d\s*{PLUS_MINUS}\s*[\d.]"):
            error = rf"\s*{PLUS_MINUS}\s*([\d.,]+(?:[eE][-+]?\d+)?)"
            errors, cells = cells.str.extract(error), cells.str.replace(error, "")
        elif _found(cells, concise := r"^([-+−]?\d*\.\d+)\((\d+)\)$"):
            last_digits, cells = cells.str.extract(concise, 2), cells.str.replace(concise, "$1")
        cells, unit = _without_unit(cells.str.replace(STARRED, "$1"))
        return cls(_undecorated(cells), unit, errors, last_digits)

    def numbers(self, mark: Mark) -> pl.Series:
        """Null where a cell is none."""
        return _numbers(self.digits, mark)

    def uncertainties(self, mark: Mark) -> pl.Series | None:
        if self.last_digit_errors is not None:
            places = self.digits.str.extract(r"\.(\d+)$").str.len_chars().cast(pl.String)
            return _numbers(self.last_digit_errors + "e-" + places, mark)
        return None if self.errors is None else _numbers(self.errors, mark)


def decimal_marks(
    columns: Sequence[pl.Series], names: Sequence[str], is_comma_likely: bool
) -> list[Mark]:
    """Each column's own evidence settles its mark and, failing that, the other columns'."""
    has_commas = [c.dtype == pl.String and _found(c, r"^[-+]?[\d.]*,\d") for c in columns]
    if not any(has_commas) and not is_comma_likely:
        return ["point"] * len(columns)
    own = list(map(_own_mark, columns))
    shown = set(filter(None, own))
    for cells, name, mark in zip(columns, names, own, strict=True):
        if mark or len(shown) == 1 or cells.dtype != pl.String:
            continue
        doubtful = cells.filter(cells.str.contains(_EITHER_WAY))
        # Between semicolons, 950 and then 1.200 is as likely to be a count.
        is_count = is_comma_likely and not shown and _found(cells, r"^\d{3}$")
        if len(doubtful) and ("," in doubtful[0] or is_count):
            sign, other = ("comma", "point") if "," in doubtful[0] else ("point", "comma")
            raise SrtuiError(
                f"in column '{name}', '{doubtful[0]}' could have a decimal {sign} or a thousands"
                f" separator; give --decimal {sign} for the first, or --decimal {other}"
            )
    return [mark or ("comma" if shown == {"comma"} else "point") for mark in own]


def has_thousands(cells: pl.Series, mark: Mark) -> bool:
    groups = r"^[-+]?\d{1,3},\d{2,3}" if mark == "point" else r"^[-+]?[1-9]\d{0,2}\.\d{3}(\D|$)"
    return cells.dtype == pl.String and _found(cells, groups)


def _found(cells: pl.Series, pattern: str) -> bool:
    return bool(cells.str.contains(pattern).any())


def _own_mark(cells: pl.Series) -> Mark | None:
    if cells.dtype != pl.String:
        return "point" if (cells % 1 != 0).any() else None
    clear = cells.filter(~cells.str.contains(_EITHER_WAY))
    commas, points = (int(clear.str.contains(pattern).sum()) for pattern in _SHOWS.values())
    if commas or points:
        return "comma" if commas > points else "point"
    if _found(clear, _POINT_GROUPS):
        return "comma"
    # What writes a last zero in 1,200 as a decimal would not write a bare 950.
    return "point" if _found(clear, r"^[-+]?[1-9]\d\d$") and _found(cells, r",\d\d0$") else None


def _without_unit(cells: pl.Series) -> tuple[pl.Series, str | None]:
    """Take off the commonest unit or currency. A cell with another is then no number."""
    signs = cells.str.extract(f"({_CURRENCY})").zip_with(
        cells.str.contains(_CURRENCY), cells.str.extract(_BEFORE_UNIT)
    )
    counts = signs.drop_nulls().alias("sign").value_counts().sort("count", "sign").tail(3)
    for unit, count in reversed(counts.rows()):
        if re.fullmatch(_CURRENCY, unit):
            return cells.str.replace(rf"\s*[{unit}]\s*", ""), unit
        # Among bare numbers, one 5k or 3d is more likely a remark.
        if is_bare_unit(unit) and 2 * count >= cells.str.contains(r"\d").sum():
            return cells.str.strip_suffix(unit).str.strip_chars(), unit
    return cells, None


def _undecorated(cells: pl.Series) -> pl.Series:
    return (
        cells.str.replace(rf"(\d)([{_RAISED}])", "$1^$2")
        .str.replace_many(list(_WIDE + _RAISED), list("---.0123456789-+0123456789"))
        .str.replace(r"^\(([^-+()]*\d)\)$|^([\d.,]+)-$", "-$1$2")  # as accountants write a minus
        .str.replace_all(rf"{_GROUP_SPACE}(\d{{3}})\b", "$1")
        .str.replace(rf"(\d){_TIMES_TEN}", "${1}e")
        .str.replace(r"^([-+]?[\d.,]+)[dD]([-+]\d+)$|^([-+]?\d*[.,]\d*)[dD](\d+)$", "$1${3}e$2$4")
        .str.replace(r"^([-+]?\d*\.\d+)([-+]\d{3})$", "${1}e$2")  # Fortran has no room for the E
    )


def _numbers(cells: pl.Series, mark: Mark) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    groups, sign = (_COMMA_GROUPS, ",") if mark == "point" else (_POINT_GROUPS, ".")
    if has_thousands(cells, mark):
        grouped = cells.str.contains(groups)
        # A column that holds 1.5 has no points between its thousands.
        if mark == "point" or grouped.filter(cells.str.contains(r"^[-+]?\d*\.\d")).all():
            cells = cells.str.replace_all(sign, "", literal=True).zip_with(grouped, cells)
    if mark == "comma":
        cells = cells.str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)
