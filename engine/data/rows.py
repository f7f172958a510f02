"""Tell the rows from the footers, totals, repeated headers and other tables among them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from srtui.engine.arrays import Integers, Mask
from srtui.engine.data.cells import Cells
from srtui.engine.data.dialect import look
from srtui.engine.data.layout import Layout
from srtui.engine.data.reading import SPACES
from srtui.engine.data.separators import NO_TABLE
from srtui.engine.errors import SrtuiError

_TOTAL = r"(?i)^(grand |sub)?totals?:?$"
_STATISTIC = (
    r"(?i)^(sum(me)?|mean|average|avg|median|min(imum)?|max(imum)?|n|count|var(iance)?|range"
    r"|s\.?[de]\.?m?|std|st(d|andard)?\.? ?(dev(iation)?|err(or)?)|slope|intercept|r\^?[2²])\.?:?$"
)


class Marks(NamedTuple):
    """Which of a column's cells are numbers or dates, and which are words."""

    values: Mask
    words: Mask


class AnotherTable(Exception):
    def __init__(self, line: int, rows_before: int, rows_after: int) -> None:
        super().__init__()
        self.line, self.rows_before, self.rows_after = line, rows_before, rows_after


@dataclass(frozen=True)
class Sorted:
    kept: Mask
    why: dict[str, Mask]  # some of the others are not


def sort_rows(cells: Cells, marks: list[Marks], layout: Layout, keep_gaps: bool) -> Sorted:
    """With `keep_gaps`, lines without numbers keep their places among the rows."""
    count = len(cells.lines)
    values, strays, worded = np.zeros((3, count), np.int64)
    numeric = 0
    for own in marks:
        worded += own.words
        if np.count_nonzero(own.values) > np.count_nonzero(own.words) or _holds_values(own):
            values += own.values
            strays += own.words
            numeric += 1
    is_filled = np.logical_or.reduce([c.is_not_null().to_numpy() for c in cells.columns])
    is_odd = _misshapen(cells, layout, strays)
    is_total = _summaries(cells, marks, values)
    is_repeat = _repeats(cells, layout, (strays > 0) & (values < numeric))
    is_sound = (values > strays) & ~is_total & ~is_repeat
    if not is_sound.any():
        raise SrtuiError(NO_TABLE)

    is_prose = (values == 0) & (strays > 0)
    is_heading = (strays > np.maximum(values, 1)) & (2 * strays > numeric) & ~is_repeat & ~is_total
    is_repeat = _with_their_preambles(is_repeat, (strays > 0) | (values == 0), marks[0])
    _check_one_table(cells, is_heading & ~is_repeat, is_sound & (values > 1) & ~is_repeat, strays)
    is_sound &= ~is_repeat
    is_label = (values == 0) & (worded > 0) & cells.is_short
    kept = (is_filled & ~is_prose & ~is_label) | keep_gaps
    kept &= ~is_total & ~is_repeat & (is_sound | ~is_odd)
    end = _end(cells, kept, is_sound & ~cells.is_short, is_odd, marks[0].words & ~is_sound)
    kept[end:] = False
    if not kept.any():
        raise SrtuiError(NO_TABLE)
    for row in np.flatnonzero(kept & is_odd)[:1]:
        raise SrtuiError(
            f"line {cells.lines[row] + 1} does not have {layout.width} cells, as the other rows do;"
            " mend it, or give --separator or --lines"
        )
    return Sorted(kept, {"summary": is_total, "repeated header": is_repeat})


def _holds_values(column: Marks) -> bool:
    """Though a long footer outnumbers them."""
    last = np.flatnonzero(column.values)[:3]
    begins_so = len(last) == 3 and last[-1] == 2
    return bool(begins_so and column.words[: column.values.sum()].mean() < 0.2)


def _misshapen(cells: Cells, layout: Layout, strays: Integers) -> Mask:
    is_long: Mask = cells.surplus.is_not_null().to_numpy(writable=True)
    if is_long.any():  # a remark after a whole row moves nothing
        is_number = cells.surplus.str.contains(r"^[-+]?[.,]?\d").fill_null(False).to_numpy()
        is_long &= is_number | (strays > 0)
    # Between spaces, nothing shows which cell of a short line is the missing one.
    return is_long | (cells.is_short & (layout.dialect.separator == SPACES))


def _summaries(cells: Cells, marks: list[Marks], values: Integers) -> Mask:
    found = np.zeros(len(values), np.bool_)
    for column in [c for c, own in zip(cells.columns, marks, strict=True) if own.words.any()][:2]:
        total, statistic = (
            column.str.contains(label).fill_null(False).to_numpy() for label in (_TOTAL, _STATISTIC)
        )
        if not np.any((total | statistic) & (values > 0)) or total[values > 0].mean() > 0.8:
            continue
        # Among the rows, Max may be a person. At their end it is a summary, unless it recurs.
        at_end = np.logical_and.accumulate((total | statistic | (values == 0))[::-1])[::-1]
        found |= total | (statistic & at_end & column.is_unique().to_numpy())
    return found


def _repeats(cells: Cells, layout: Layout, suspects: Mask) -> Mask:
    """The lines that give the header or its units again."""
    found = np.zeros_like(suspects)
    if not suspects.any():
        return found
    for again in (layout.header.names, layout.header.units):
        same = suspects & any(again)
        for column, name in zip(cells.columns, again, strict=False):
            if column.dtype == pl.String and name and same.any():
                same &= (column == name).fill_null(False).to_numpy()
        found |= same
    return found


def _with_their_preambles(is_repeat: Mask, is_doubtful: Mask, first: Marks) -> Mask:
    """An instrument that repeats its header repeats the settings above it too."""
    if not is_repeat.any():
        return is_repeat
    if not first.words[0]:
        is_doubtful = is_doubtful | first.words
    found = is_repeat.copy()
    stretch = np.cumsum(~is_doubtful | np.roll(is_repeat, 1))
    found |= np.isin(stretch, stretch[is_repeat]) & is_doubtful & first.words
    return found


def _check_one_table(cells: Cells, is_heading: Mask, is_row: Mask, strays: Integers) -> None:
    """A line of names with rows of numbers under it starts another."""
    is_row = is_row & (strays == 0)
    for row in np.flatnonzero(is_heading[:-1] & is_row[1:]):
        written = [column[int(row)] for column in cells.columns]
        if (
            sum(
                look(str(cell)) == "word" and not str(cell).lstrip("<>")[:1].isdigit()
                for cell in written
                if cell
            )
            < 2
        ):
            continue
        is_apart = row and cells.lines[row] - cells.lines[row - 1] > 1
        if len({cell for cell in written if cell}) == 1 and not is_apart:
            continue  # one word in every cell, such as ERROR
        while row and is_heading[row - 1]:
            row -= 1
        if before := int(is_row[:row].sum()):
            raise AnotherTable(int(cells.lines[row]), before, int(is_row[row:].sum()))


def _end(cells: Cells, kept: Mask, is_whole: Mask, is_odd: Mask, is_labelled: Mask) -> int:
    """What follows the last whole row is a footer, but for rows that adjoin it."""
    whole = np.flatnonzero(is_whole & ~is_odd)
    end = int(whole[-1]) + 1 if len(whole) else 0
    if end == len(kept):
        return end
    spacing = np.median(np.diff(cells.lines[: max(end, 2)])) if len(kept) > 1 else 1
    adjoins = np.diff(cells.lines, prepend=cells.lines[0]) <= spacing
    goes_on = kept & adjoins & ~(is_odd & cells.is_short)
    if not is_labelled[:end].any():  # then "Gain,5" is a setting, and no row with a stray word
        goes_on[:-1] &= ~(is_labelled[:-1] & is_labelled[1:])
    return end + int(np.logical_and.accumulate(goes_on[end:]).sum())
