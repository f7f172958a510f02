"""Numbers as people and programs write them."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from srtui.engine.arrays import Floats
from srtui.engine.data.naming import looks_like_unit
from srtui.engine.errors import SrtuiError

_MISSING = (
    r"(?i:|na|n/a|n\.a\.|n\.?d\.?|[-+]?nan|null|none|nil|missing|[-+]?inf(?:inity)?"
    r"|[-–—.?*]+|#[a-z/0]+[!?]?)"
)
_DECORATION = r"^[$€£¥]\s*|\s*[$€£¥%]$"
_GROUP_SPACE = "[ \u00a0\u202f\u2009'’]"
_NUMBER = re.compile(
    rf"[$€£¥]?\s*[-+−–]?[$€£¥]?(?:[0-9]{{1,3}}(?:(?:[,.]|{_GROUP_SPACE})[0-9]{{3}})+(?:[.,][0-9]*)?"
    r"|[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eEdD][-+−]?[0-9]+)?\s*[$€£¥%]?"
)
_COMMA_GROUPS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_POINT_GROUPS = r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"
_DECIMAL_COMMA = r"^[-+]?[\d.]*,\d+([eE][-+]?\d+)?$"
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[,.]\d{3}$"
_BEFORE_UNIT = r"[-+−]?[\d.,]*\d(?:[eE][-+]?\d+)? ?([^\d.,\s+-].*)"
_SENTINELS = (-99.0, -99.9, -99.99, -999.0, -999.9, -999.99, -999.25, -9999.0, -9999.9, -99999.0)


def is_number(cell: str) -> bool:
    return len(cell) < 400 and bool(_NUMBER.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return bool(re.fullmatch(_MISSING, cell))


def to_numbers(columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Each column of cells as floats, with null where a cell is no finite number."""
    numbers = [column.cast(pl.Float64, strict=False) for column in columns]
    if any(a.null_count() > b.null_count() for a, b in zip(numbers, columns, strict=True)):
        cells = [_undecorated(column) for column in columns]
        comma = _has_decimal_commas(pl.concat(cells))
        numbers = [_with_points(column, comma).cast(pl.Float64, strict=False) for column in cells]
    return [column.set(~column.is_finite().fill_null(True), None) for column in numbers]


def without_unit(cells: pl.Series) -> tuple[pl.Series, str | None]:
    """Take off a unit that follows the numbers, if it is the same for all of them."""
    first = re.fullmatch(_BEFORE_UNIT, cells.drop_nulls().head(1).str.join().item())
    if first is None or not looks_like_unit(unit := first[1]):
        return cells, None
    if cells.str.extract(f"^{_BEFORE_UNIT}$").drop_nulls().n_unique() > 1:
        return cells, None
    return cells.str.strip_suffix(unit).str.strip_chars(), unit


def are_words(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    """Where a cell is neither a number nor a usual way to say that there is none."""
    if numbers.null_count() == cells.null_count():
        return pl.repeat(False, len(cells), eager=True)
    return numbers.is_null() & ~cells.str.contains(f"^{_MISSING}$").fill_null(True)


def sentinel_in(values: Floats) -> float | None:
    """A value such as -9999 that lies too far below the others to be a measurement."""
    lowest = float(np.nanmin(values))
    others = values[values > lowest]
    if lowest not in _SENTINELS or len(others) < 3:
        return None
    return lowest if others.min() - lowest > 2 * np.ptp(others) and others.max() >= 0 else None


def _undecorated(cells: pl.Series) -> pl.Series:
    return (
        cells.str.replace_many(list("−–－．０１２３４５６７８９"), list("---.0123456789"))
        .str.replace(r"^\(([^-+()]*\d)\)$|^([\d.,]+)-$", "-$1$2")  # as accountants write a minus
        .str.replace(r"^([-+])[$€£¥]", "$1")
        .str.replace_all(_DECORATION, "")
        .str.replace_all(rf"{_GROUP_SPACE}(\d{{3}})\b", "$1")
        .str.replace(r"^([-+]?[\d.,]+)[dD]([-+]\d+)$", "${1}e$2")
    )


def _has_decimal_commas(cells: pl.Series) -> bool:
    unclear = cells.str.contains(_EITHER_WAY)
    clear = cells.filter(~unclear)
    if clear.str.contains(_DECIMAL_COMMA).any():
        return True
    doubtful = cells.filter(unclear & cells.str.contains(","))
    has_points = clear.str.contains(rf"{_COMMA_GROUPS}|^[-+]?\d*\.\d+([eE][-+]?\d+)?$").any()
    if len(doubtful) and not has_points:
        raise SrtuiError(
            f"'{doubtful[0]}' could have a decimal comma or a thousands separator;"
            " save the file with decimal points and no separators"
        )
    return False


def _with_points(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    if not decimal_comma:
        return cells.str.replace_all(",", "").zip_with(cells.str.contains(_COMMA_GROUPS), cells)
    if cells.filter(cells.str.contains(r"^[-+]?\d*\.\d")).str.contains(_POINT_GROUPS).all():
        cells = cells.str.replace_all(".", "", literal=True).zip_with(
            cells.str.contains(_POINT_GROUPS), cells
        )
    return cells.str.replace(",", ".")
