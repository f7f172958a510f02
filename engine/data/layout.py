"""Find the table in a text file: its separator, its header and its first row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice

from srtui.engine.data import limits
from srtui.engine.data.dialect import Dialect, count_values, look
from srtui.engine.data.headers import Above, Header
from srtui.engine.data.reading import SPACES, Reading
from srtui.engine.data.separators import NO_TABLE, guess_dialect
from srtui.engine.errors import SrtuiError

_REAL_RUN = 3  # rows
_MOST_EARLY_ROWS = 10_000
_LINES_WITH_BROKEN_NAMES = 100
_CELL = r'(?:"[^"]{0,200}"|[^",;\t\n]*)'
_BROKEN_NAMES = re.compile(rf"(?m)^{_CELL}(?:[,;\t]{_CELL})++$")


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    header: Header  # with a name and a unit for each column
    first_line: int  # of the rows, from 0
    sample: list[list[str]]  # of the rows

    @property
    def width(self) -> int:
        return len(self.header.names)


def with_names_on_one_line(lines: list[str]) -> list[str]:
    """A spreadsheet's header may have line breaks in its cells. Every line keeps its number."""
    top = "\n".join(lines[:_LINES_WITH_BROKEN_NAMES])
    for match in _BROKEN_NAMES.finditer(top) if '"' in top else ():
        first, count = top.count("\n", 0, match.start()), match[0].count("\n")
        if count and not re.search(r'(?:^|[,;\t])"?[-+]?[\d.]+"?(?:$|[,;\t])', match[0]):
            joined = [*[""] * count, match[0].replace("\n", " ")]
            return [*lines[:first], *joined, *lines[first + count + 1 :]]
    return lines


def find_layout(lines: list[str], reading: Reading, keep_gaps: bool = False) -> Layout:
    """With `keep_gaps`, the first row may be a blank one."""
    start = max(reading.header or 0, reading.unit_row or 0)
    if start >= len(lines):
        raise SrtuiError(f"no rows follow line {start}")
    dialect, rows = guess_dialect(lines[start:], reading)
    numeric = [place for place, cells in enumerate(zip(*rows, strict=True)) if _are_values(cells)]
    if not numeric:
        raise SrtuiError(NO_TABLE)
    above = Above(lines, dialect, rows, numeric)
    if reading.header:
        first, header = start, Header(_stated(above, reading.header), lines=(reading.header - 1,))
        if start < len(lines) - 1 and not reading.unit_row and above.are_units(start, start - 1):
            first, header = start + 1, replace(header, units=above.cells(start), unit_line=start)
    else:
        first = _back_over_odd_rows(above, _first_run(above, start), start, keep_gaps)
        header = Header([""] * above.width) if reading.header == 0 else above.header(first)
        if not header.lines and reading.header is None and _are_names(above, first):
            first, header = first + 1, Header(dialect.row(lines[first]), lines=(first,))
    if reading.unit_row is not None:
        units = _stated(above, reading.unit_row) if reading.unit_row else []
        header = replace(header, units=units, unit_line=reading.unit_row - 1 if units else None)
    width = above.width if dialect.separator == SPACES else max(above.width, len(header.names))
    limits.check_shape(1, width - (not header.names[-1]))
    names, units = ((cells + [""] * width)[:width] for cells in (header.names, header.units))
    return Layout(dialect, replace(header, names=names, units=units), first, rows)


def _are_values(cells: tuple[str, ...] | list[str]) -> bool:
    looks = list(map(look, cells))
    return looks.count("value") > looks.count("word")


def _stated(above: Above, number: int) -> list[str]:
    line = above.lines[number - 1]
    cells = above.cells(number - 1) or (above.dialect.spans and above.dialect.nearest(line))
    if not cells:
        count = len(above.dialect.split(line))
        raise SrtuiError(f"line {number} has {count} names, but the rows have {above.width} cells")
    return cells


def _first_run(above: Above, start: int) -> int:
    """Where the first real run of rows begins: a preamble can hold a line or two of numbers."""

    def filled() -> Iterator[tuple[int, bool]]:
        for index in range(start, len(above.lines)):
            row = above.dialect.row(above.lines[index])
            cells = [row[place] for place in above.numeric if place < len(row)]
            if any(look(cell) != "missing" for cell in row):
                is_setting = above.numeric[0] == 0 and row[0].endswith(":")
                yield index, len(row) >= above.width and _are_values(cells) and not is_setting

    longest: list[int] = []
    for is_run, run in groupby(filled(), lambda pair: pair[1]):
        if is_run:
            longest = max(longest, [index for index, _ in islice(run, _REAL_RUN)], key=len)
            if len(longest) == _REAL_RUN:
                break
    if not longest:
        raise SrtuiError(NO_TABLE)
    return longest[0]


def _back_over_odd_rows(above: Above, first: int, start: int, keep_gaps: bool) -> int:
    """Rows with gaps, a stray word or too few cells can lie above the first run."""
    dialect, earliest, settings = above.dialect, first, 0
    for index in range(first - 1, max(start - 1, first - _MOST_EARLY_ROWS), -1):
        line = above.lines[index]
        row = dialect.row(line)
        cells = [row[place] for place in above.numeric if place < len(row)]
        if not any(character.isalnum() for character in line) or not row:
            is_gap = len(row) >= above.width or (above.width == 1 and not line.strip())
            if (
                is_gap
                and (keep_gaps or set(row) - {"", "-"})
                and not any(len(cell) > 2 for cell in row)
            ):
                earliest = index
            continue
        near = above.filled(index + 1)[-2:]
        if above.names_all(index) or (
            near[1:] and above.names_all(near[0]) and above.are_units(index, near[0])
        ):
            return earliest if settings < 2 else first
        is_empty = len(row) >= above.width and all(look(cell) == "missing" for cell in cells)
        begin_so = len(cells) > 1 and all(cell.lstrip("<>~(-+−.")[:1].isdigit() for cell in cells)
        if not (
            count_values(cells)
            or is_empty
            or (begin_so and not any(c[-1:].isalpha() for c in cells))
        ):
            break
        settings += above.numeric[0] == 0 and look(row[0]) == "word" and row[0][:1].isalpha()
        if earliest == first and all(look(cell) == "missing" for cell in row):
            first = index
        earliest = index
    return first


def _are_names(above: Above, first: int) -> bool:
    """Whether the first line of numbers names the columns."""
    row = above.dialect.row(above.lines[first])
    if above.numeric[0] == 0 and row[0][:1].isalpha() and look(row[0]) == "word":
        return True  # time, 300, 400
    are_years = [
        [bool(re.fullmatch(r"(?:1[89]|20)\d\d", cells[place])) for place in above.numeric]
        for cells in (row, above.rows[-1])
    ]
    if len(above.numeric) > 1 and all(are_years[0]) and not any(are_years[1]):
        return look(row[0]) != "value"  # country, 2019, 2020
    # pandas numbers the columns that have no names.
    named = row[1:] if not row[0] else row
    counts = len(named) > 1 and named == [str(place) for place in range(len(named))]
    return counts and all("." in "".join(other) for other in above.rows[1:3] or [row])
