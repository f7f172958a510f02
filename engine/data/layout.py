"""Find the table in a text file: its separator, its header and its first row."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, islice

from srtui.engine.data.naming import looks_like_unit
from srtui.engine.data.numerals import is_missing, is_number
from srtui.engine.errors import SrtuiError

SPACES = " "
# A spreadsheet's #N/A is a cell, and %RH a name.
COMMENT = r"[ \t]*(?:#(?![A-Z/0]+[!?]|N/A)|%(?=[ %])|//)"
_SEARCHED_LINES = 1000
_SEARCHED_CHARACTERS = 2_000_000
_SEPARATORS = ("\t", ";", "|", ",", SPACES)  # the first wins a tie
_REAL_RUN = 3  # rows
_HEADER_REACH = 4  # lines, not counting blank ones


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    headers: list[str]  # "" where a column has none
    units: list[str]
    first_line: int  # of the rows, from 0
    preamble: int  # lines of other text above the rows, not counting comments


def find_layout(text: str, keep_gaps: bool = False) -> Layout:
    """With `keep_gaps`, the first row may be one that holds no number."""
    lines = text[:_SEARCHED_CHARACTERS].split("\n")[:_SEARCHED_LINES]
    separator, width = _best_separator(lines)
    rows = [[] if re.match(COMMENT, line) else split(line, separator) for line in lines]
    full = [row for row in rows if len(row) == width and any(map(is_number, row))]
    numeric = [place for place in range(width) if _is_numeric([row[place] for row in full])]
    if not numeric:
        raise SrtuiError("no column holds numbers")
    first = _first_row(rows, numeric, width)
    if keep_gaps:
        first = _back_over_gaps(lines, rows, first, numeric, width)
    used = max(place + 1 for row in full for place, cell in enumerate(row) if cell)
    return _with_header(lines, first, separator, numeric, range(used, width + 1))


def split(line: str, separator: str) -> list[str]:
    line = line.expandtabs(1).strip() if separator == SPACES else line
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell too long to be part of a table
        return []
    return [cell.strip() for cell in cells]


def _best_separator(lines: list[str]) -> tuple[str, int]:
    """Of those that cut most lines to one width, the one that leaves most cells as numbers."""
    lines = [line for line in lines if not re.match(COMMENT, line)]
    lines = lines[:: max(1, sum(map(len, lines)) // 8000)]
    trials = []
    for separator in _SEPARATORS:
        rows = [split(line, separator) for line in lines]
        rows = [row for row in rows if len(row) > 1 and any(map(is_number, row))]
        for width, count in Counter(map(len, reversed(rows))).most_common(1):
            cells = [cell for row in rows if len(row) == width for cell in row]
            share = sum(is_number(cell) or is_missing(cell) for cell in cells) / len(cells)
            trials.append((count, share, separator, width))
    lone_numbers = sum(is_number(line.strip()) for line in lines)
    most = max((trial[0] for trial in trials), default=0)
    if most == 0 or lone_numbers > 2 * most:
        return ",", 1
    _, _, separator, width = max((t for t in trials if t[0] >= 0.6 * most), key=lambda t: t[1])
    return separator, width


def _is_numeric(cells: list[str]) -> bool:
    numbers = sum(map(is_number, cells))
    return 2 * numbers > len(cells) or 2 * numbers > len(cells) - sum(map(is_missing, cells))


def _first_row(rows: list[list[str]], numeric: list[int], width: int) -> int:
    """Where the first real run of rows begins: a preamble can hold a line or two of numbers."""

    def is_row(index: int) -> bool:
        row = rows[index]
        cells = [row[place] for place in numeric if place < len(row)]
        return len(row) >= width and _is_numeric(cells)

    filled = (index for index, row in enumerate(rows) if any(row))
    longest: list[int] = []
    for run in (run for is_run, run in groupby(filled, is_row) if is_run):
        longest = max(longest, list(islice(run, _REAL_RUN)), key=len)
        if len(longest) == _REAL_RUN:
            break
    if not longest:
        raise SrtuiError("no column holds numbers")
    return longest[0]


def _back_over_gaps(
    lines: list[str], rows: list[list[str]], first: int, numeric: list[int], width: int
) -> int:
    for index in reversed(range(first)):
        row = rows[index]
        cells = [row[place] for place in numeric if place < len(row)]
        if not (_is_numeric(cells) or all(map(is_missing, cells))):
            break
        if len(row) >= width or (width == 1 and not lines[index].strip()):
            first = index
    return first


def _with_header(
    lines: list[str], first: int, separator: str, numeric: list[int], widths: range
) -> Layout:
    """`widths` runs from the last column that holds anything to the last of all."""
    width = widths[-1]
    above = [index for index in range(first) if re.search(r"\w|%", lines[index])]
    cells = {index: _header_cells(lines[index], separator, widths) for index in above}

    def names_all(index: int) -> bool:
        row = cells[index]
        if len(row) < width or any(is_number(row[place]) for place in numeric):
            return False
        return all(row[place] for place in numeric if place > 0) and not all(map(is_missing, row))

    def layout(headers: list[str], preamble: list[int]) -> Layout:
        skipped = sum(not re.match(COMMENT, lines[index]) for index in preamble)
        return Layout(separator, width, headers, units, first, skipped)

    # Early rows with a stray word or too few cells lie between the header and the first run.
    while above and _has_numbers(lines[above[-1]], separator) and any(map(names_all, above[-9:])):
        first = above.pop()
    units = [""] * width
    if len(above) > 1 and names_all(above[-2]):
        row = cells[above[-1]]
        if len(row) == width and all(map(looks_like_unit, row)):
            units = row
            above.pop()
    if named := list(filter(names_all, above[-_HEADER_REACH:])):
        # The nearest line, but a comment only if it must be. Among comments, names are terse.
        plain = [index for index in named if not re.match(COMMENT, lines[index])]
        header = plain[-1] if plain else min(named[::-1], key=lambda index: len(lines[index]))
        return layout(cells[header][:width], [index for index in above if index != header])
    if above and len(row := cells[above[-1]]) == width and any(row[1:]):
        return layout(row, above[:-1])
    row = split(lines[first], separator)
    if numeric[0] == 0 and row[0][:1].isalpha() and not is_missing(row[0]):  # time, 300, 400
        first += 1
        return layout(row[:width], above)
    for index in above[-_HEADER_REACH:] if separator != SPACES else []:
        row = [] if re.match(COMMENT, lines[index]) else split(lines[index], separator)
        if 1 < len(row) < width and all(row) and not any(map(is_number, row)):
            raise SrtuiError(
                f"line {index + 1} has {len(row)} names, but the rows have {width} cells"
            )
    return layout([""] * width, above)


def _has_numbers(line: str, separator: str) -> bool:
    cells = [] if re.match(COMMENT, line) else list(filter(None, split(line, separator)))
    begin_so = [re.match(r"[-+−(<>~]?\.?\d", cell) for cell in cells]
    return any(map(is_number, cells)) or (len(cells) > 1 and all(begin_so))


def _header_cells(line: str, separator: str, widths: range) -> list[str]:
    """The line as a name for each column, or nothing if it cannot be."""
    width = widths[-1]
    uncommented = re.sub(rf"^{COMMENT}[#%/]* *", "", line)
    for text in (uncommented, line):
        cells = split(text, separator)
        if separator == SPACES and len(cells) > width:
            # A name may hold single spaces, or be followed by its unit.
            cells = re.split(r"\s{2,}|\t", text.strip())
            cells = cells if len(cells) == width else re.split(r"\s+(?![(\[])", text.strip())
        if len(cells) in widths or (len(cells) > width and separator != SPACES):
            return cells + [""] * (width - len(cells))
    # R leaves out the name of its column of row labels.
    cells = split(line, separator)
    return ["", *cells] if len(cells) == width - 1 > 1 and line.startswith('"') else []
