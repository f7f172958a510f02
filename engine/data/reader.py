"""Read a table from a text file."""

import logging
import re
from pathlib import Path

import numpy as np
import polars as pl
from bs4 import UnicodeDammit

from srtui.engine.arrays import Floats, Integers, Mask
from srtui.engine.data import naming, numerals
from srtui.engine.data.layout import COMMENT, SPACES, Layout, find_layout
from srtui.engine.data.reading import GUESSED, Reading
from srtui.engine.data.table import Column, Kind, Table
from srtui.engine.errors import SrtuiError, first_line
from srtui.engine.text import counted

_INDEX_HEADER = re.compile(r"(?i)|unnamed:? ?\d*|index|idx|id|row(?: ?names?)?|no\.|#|\.\.\.1")
_TOTAL = r"(?i)^(grand |sub)?totals?:?$"
_STATISTIC = (
    r"(?i)^(sum|mean|average|avg|median|min(imum)?|max(imum)?|n|count|var(iance)?|range|s\.?[de]\.?m?"
    r"|std|st(d|andard)?\.? ?(dev(iation)?|err(or)?))\.?:?$"
)

# It logs what our own message says better, and the log would land on the terminal.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def read_table(path: Path, reading: Reading = GUESSED, for_prediction: bool = False) -> Table:
    """`for_prediction`: rows without numbers keep their places, and no column is the target."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise SrtuiError(f"cannot read {path}: {error.strerror}") from error
    try:
        return parse_table(raw, path.name, for_prediction)
    except SrtuiError as error:
        raise SrtuiError(f"{path}: {error}") from error


def parse_table(raw: bytes, name: str, for_prediction: bool = False) -> Table:
    text = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if not text.strip():
        raise SrtuiError("the file is empty")
    if "\0" in text:
        raise SrtuiError("this is not a text table; save it as CSV")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\x1a", "")
    layout = find_layout(text, for_prediction)
    *written, surplus = _cells(text, layout, for_prediction)
    cells, cell_units = zip(*map(numerals.without_unit, written), strict=True)
    numbers = numerals.to_numbers(cells)
    words = np.array([numerals.are_words(*pair) for pair in zip(cells, numbers, strict=True)])
    values = np.array([column.to_numpy() for column in numbers])
    kept, passed_over = _rows(written, surplus, values, words, layout, for_prediction)

    skipped = layout.preamble + passed_over
    notes = [f"Skipped {counted(skipped, 'line')} of text around the rows."] if skipped else []
    names = naming.made_unique(_names(layout.headers, for_prediction))
    labels, units = zip(*map(naming.split_unit, names), strict=True)
    symbols = naming.made_unique(map(naming.symbol_for, labels))
    columns = []
    for place, header in enumerate(layout.headers):
        own, strays = values[place, kept], np.flatnonzero(words[place] & kept)
        kind = _kind(header if any(layout.headers) else None, own, len(strays))
        if kind == "text":
            own[:] = np.nan
            notes.append(f"Column '{names[place]}' holds text, and is not used.")
        elif kind == "number":
            notes += _missing_notes(names[place], own, cells[place], strays)
        unit = naming.bare_unit(layout.units[place]) or units[place] or cell_units[place]
        columns.append(Column(names[place], symbols[place], unit, kind, own))
    return Table(name, tuple(columns), tuple(notes))


def _cells(text: str, layout: Layout, keep_gaps: bool) -> list[pl.Series]:
    """A row for each line from the first row on, with one more column for what overflows."""
    body = text.split("\n", layout.first_line)[-1]
    if keep_gaps:  # in a table of one column, a blank line is a blank cell
        blank = rf'(?: *(?:"")?{re.escape(layout.separator)})+' if layout.width > 1 else ""
        body = re.sub(rf'(?m)\n{blank} *(?:"")?$', "\nNA", "\n" + body.rstrip("\n "))[1:]
    if any(mark in body for mark in "#%/"):
        body = re.sub(rf"(?m)^{COMMENT}.*", "", body)
    separator = layout.separator
    if separator == SPACES:
        body = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", body))
    elif '"' in body:
        body = re.sub(rf'{re.escape(separator)} +"', f'{separator}"', body)
    names = [str(place) for place in range(layout.width + 1)]
    try:
        frame = pl.read_csv(
            f"{separator.join(names)}\n{body}".encode(),
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError as error:
        raise SrtuiError(f"check its quotation marks ({first_line(error)})") from error
    return frame.select(pl.all().str.strip_chars().replace("", None)).get_columns()


def _rows(
    cells: list[pl.Series],
    surplus: pl.Series,
    values: Floats,
    words: Mask,
    layout: Layout,
    keep_gaps: bool,
) -> tuple[Mask, int]:
    """Which lines are rows, and how many lines of text lie among and after them."""
    found = np.isfinite(values)
    numeric = found.sum(axis=1) > words.sum(axis=1)
    filled = np.array([column.is_not_null() for column in cells])
    numbers, strays = found[numeric].sum(axis=0), words[numeric].sum(axis=0)
    kept = filled.any(axis=0) & ((numbers > 0) | (strays == 0) | keep_gaps)
    for place in np.flatnonzero(words.any(axis=1))[:1]:
        total, statistic = (
            cells[place].str.contains(label).fill_null(False).to_numpy()
            for label in (_TOTAL, _STATISTIC)
        )
        # Among the rows, Max may be a person. At their end it is a summary.
        at_end = np.logical_and.accumulate((total | statistic | ~kept | (numbers == 0))[::-1])[::-1]
        kept &= ~(total | (statistic & at_end))

    misshapen = surplus.is_not_null().to_numpy()
    if layout.separator == SPACES:  # nothing shows which cell of a short line is the missing one
        misshapen = misshapen | ~filled[-1]
    sound = np.flatnonzero(kept & (numbers > strays))
    if not len(sound):
        raise SrtuiError("no column holds numbers")
    # What follows the last sound row is a footer, but for rows with one stray word.
    end = sound[-1] + 1
    while end < len(kept) and kept[end] and not misshapen[end]:
        end += 1
    kept[end:] = False
    kept &= ~misshapen | (numbers > strays)

    for row in np.flatnonzero(kept & misshapen)[:1]:
        line = layout.first_line + row + 1
        raise SrtuiError(f"line {line} does not have {layout.width} cells, as the other rows do")
    headings = (strays == numeric.sum()) & (strays > 1) & ~misshapen
    for row in np.flatnonzero(headings[: sound[-1]]):
        if [column[int(row)] or "" for column in cells] not in (layout.headers, layout.units):
            line = layout.first_line + row + 1
            raise SrtuiError(f"line {line} starts a second table; keep one table in a file")
    return kept, int(np.sum(filled.any(axis=0) & ~kept))


def _names(headers: list[str], has_no_target: bool) -> list[str]:
    names = [" ".join(header.split()) or f"x{place + 1}" for place, header in enumerate(headers)]
    return names if any(headers) or has_no_target else [*names[:-1], "y"]


def _kind(header: str | None, values: Floats, words: int) -> Kind:
    if np.isfinite(values).sum() <= words:
        return "text" if words else "empty"
    if header == "" and np.isnan(values).mean() > 0.5:
        return "text"  # sums and remarks jotted beside the table
    counts = np.all(values % 1 == 0) and np.all(np.diff(values) == 1)
    # Rows that were filtered or sorted keep their labels, but Id may be a drain current.
    is_unnamed = header is not None and re.match("(?i)$|unnamed|index", header)
    labels = is_unnamed and np.all(values % 1 == 0) and len(np.unique(values)) == len(values)
    is_index = header is not None and _INDEX_HEADER.fullmatch(header) and (counts or labels)
    return "index" if is_index else "number"


def _missing_notes(name: str, values: Floats, cells: pl.Series, strays: Integers) -> list[str]:
    """Blank out a sentinel, and say what was read as missing that does not plainly say so."""
    notes = []
    if len(strays):
        count, example = counted(len(strays), "cell"), cells[int(strays[0])][:20]
        notes.append(f"Read {count} of '{name}' as missing, such as '{example}'.")
    if (sentinel := numerals.sentinel_in(values)) is not None:
        values[values == sentinel] = np.nan
        notes.append(f"Read {sentinel:g} in '{name}' as missing.")
    return notes
