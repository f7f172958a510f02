"""Parse the lines of a table into columns of cells."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from srtui.engine.arrays import Integers, Mask
from srtui.engine.data.dialect import COMMENT, NO_COMMENT, RUN_TOGETHER, TOKEN, Dialect, look
from srtui.engine.data.layout import Layout
from srtui.engine.data.reading import SPACES
from srtui.engine.errors import SrtuiError, first_line

_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|-?inf)|")
_MOST_LINES_IN_A_CELL = 50


@dataclass(frozen=True)
class Cells:
    columns: list[pl.Series]  # of text, or of floats where every cell is plainly a number
    surplus: pl.Series  # the first cell past the last column
    lines: Integers  # of the file, from 0
    is_short: Mask  # the line has too few cells


def plain_cells(content: Path | bytes, layout: Layout) -> Cells | None:
    """The quick way, for a file with nothing but rows below its header. None for any other."""
    separator = layout.dialect.separator
    if layout.dialect.spans:
        return None
    sampled = list(zip(*layout.sample, strict=True))
    numeric = {place for place, cells in enumerate(sampled) if _are_plain(cells, separator)}
    spellings = {cell for place in numeric for cell in sampled[place] if not _PLAIN.fullmatch(cell)}
    types = [pl.Float64 if place in numeric else pl.String for place in range(layout.width + 1)]
    try:
        frame = pl.read_csv(
            content,
            separator=separator,
            has_header=False,
            skip_lines=layout.first_line,
            schema={str(place): dtype for place, dtype in enumerate(types)},
            null_values=sorted(spellings) or None,
            missing_columns="insert",
            glob=False,
        )
    except pl.exceptions.PolarsError:
        return None
    *columns, surplus = _stripped(frame)
    if not numeric or surplus.count() or _has_odd_lines(columns, numeric, layout.dialect):
        return None
    if separator == SPACES and any(c.dtype == pl.String or c.has_nulls() for c in columns):
        return None  # two spaces are one separator, and not a blank cell
    lines = np.arange(layout.first_line, layout.first_line + frame.height)
    return Cells(columns, surplus, lines, np.zeros(frame.height, np.bool_))


def _are_plain(cells: tuple[str, ...], separator: str) -> bool:
    if separator == ";" and all(re.fullmatch(r"-?\d{1,3}(\.\d{3})?", cell) for cell in cells):
        return False  # they may be thousands
    plain = [bool(cell and _PLAIN.fullmatch(cell)) for cell in cells]
    return any(plain) and all(p or look(c) == "missing" for p, c in zip(plain, cells, strict=True))


def _has_odd_lines(columns: list[pl.Series], numeric: set[int], dialect: Dialect) -> bool:
    """Blank lines, comments, footers and cells of several lines all need the slow way."""
    texts = [column for column in columns if column.dtype == pl.String and column.count()]
    if 0 not in numeric and columns[0].str.contains(dialect.comment).any():
        return True
    if any(column.str.contains('[\r\n"]').any() for column in texts):
        return True
    if not columns[max(numeric)].has_nulls():
        return False
    blank = pl.DataFrame([columns[place] for place in numeric]).select(
        pl.all_horizontal(pl.all().is_null())
    )
    return bool(blank.to_series().any() or columns[max(numeric)][-1] is None)


def parsed_cells(lines: pl.Series, layout: Layout, keep_gaps: bool) -> Cells:
    """`lines` are all the file's. Blank lines and comments give no row."""
    dialect, width = layout.dialect, layout.width
    body = _with_cells_on_one_line(lines[layout.first_line :], dialect, width)
    is_filled = body.str.contains(r"\S")
    if keep_gaps and width == 1:  # a blank line is a blank cell
        is_filled = is_filled.reverse().cum_max().reverse()
    kept = is_filled & ~are_comments(body, dialect)
    body = body.filter(kept)
    if not len(body):
        raise SrtuiError(f"no rows follow line {layout.first_line}")
    if dialect.comment == COMMENT:
        body = body.str.replace(dialect.remark, "$1")
    separator = "\t" if dialect.separator == SPACES else dialect.separator
    body = _with_tabs(body, layout) if dialect.separator == SPACES else _mended(body, dialect)
    counts = body.str.count_matches(separator, literal=True) + 1
    names = separator.join(map(str, range(width + 1)))
    content = io.BytesIO()
    (body + separator).alias(names).to_frame().write_csv(content, quote_style="never")
    content.seek(0)
    try:
        frame = pl.read_csv(
            content, separator=separator, infer_schema=False, truncate_ragged_lines=True
        )
    except pl.exceptions.PolarsError as error:
        raise SrtuiError(f"check its quotation marks ({first_line(error)})") from error
    *columns, surplus = _stripped(frame)
    numbers = layout.first_line + np.flatnonzero(kept.to_numpy())
    return Cells(columns, surplus, numbers, (counts < width).to_numpy())


def are_comments(lines: pl.Series, dialect: Dialect) -> pl.Series:
    return lines.str.contains(dialect.comment) & ~lines.str.contains(NO_COMMENT)


def _stripped(frame: pl.DataFrame) -> list[pl.Series]:
    filled = [column.name for column in frame if column.dtype == pl.String and column.count()]
    return frame.with_columns(pl.col(filled).str.strip_chars().replace("", None)).get_columns()


def _with_cells_on_one_line(lines: pl.Series, dialect: Dialect, width: int) -> pl.Series:
    """A quoted cell may run over several lines. A lone quotation mark must swallow no rows."""
    odd = (lines.str.count_matches('"', literal=True) % 2 == 1).arg_true().to_list()
    changed: dict[int, str] = {}
    for first, last in pairwise(odd):
        if first in changed or last - first > _MOST_LINES_IN_A_CELL:
            continue
        parts = lines[first : last + 1].to_list()
        joined = " ".join(parts)
        opens = re.search(rf'(?:^|[{dialect.separator}]) *"[^"]*(?:""[^"]*)*$', parts[0])
        are_rows = all(len(dialect.split(part.replace('"', ""))) == width for part in parts)
        if opens and not are_rows and len(dialect.row(joined)) == width:
            changed |= dict.fromkeys(range(first, last + 1), "") | {first: joined}
    return lines.clone().scatter(list(changed), list(changed.values())) if changed else lines


def _mended(lines: pl.Series, dialect: Dialect) -> pl.Series:
    """polars takes only well-formed quotes, where Python's csv also takes 5" disk."""
    separator = f"[{dialect.separator}]"
    cell = f'(?:"(?:[^"]|"")*"|[^"{dialect.separator}]*)'
    if not lines.str.contains('"', literal=True).any():
        return lines
    lines = lines.str.replace_all(f'(^|{separator}) +"', '$1"')
    is_odd = ~lines.str.contains(f"^{cell}(?:{separator}{cell})*$")

    def cut(line: str) -> list[str]:
        is_unclosed = line.count('"') % 2 and re.search(f'(?:^|{separator})"[^"]*$', line)
        head, _, tail = line.rpartition('"')
        return dialect.split(f"{head}″{tail}" if is_unclosed else line)

    return _rewritten(
        lines, is_odd, [cut(line) for line in lines.filter(is_odd)], dialect.separator
    )


def _with_tabs(lines: pl.Series, layout: Layout) -> pl.Series:
    dialect, width = layout.dialect, layout.width
    tokens = lines.str.extract_all(TOKEN)
    is_odd = lines.str.contains(f'{RUN_TOGETHER}|"')
    if dialect.spans:
        is_odd |= tokens.list.len() != width
        # Where a cell can hold two words, a line with a blank cell can have the right count.
        if any(" " in cell for row in layout.sample for cell in row):
            is_odd |= lines.str.contains(r"\p{L} \S")
    rows = [dialect.row(line) for line in lines.filter(is_odd)]
    return _rewritten(tokens.list.join("\t"), is_odd, rows, "\t")


def _rewritten(
    lines: pl.Series, where: pl.Series, rows: list[list[str]], separator: str
) -> pl.Series:
    if not rows:
        return lines
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return lines.clone().scatter(where.arg_true(), text.getvalue().split("\n")[:-1])
