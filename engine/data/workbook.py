"""A sheet of an xlsx workbook as lines of text, in which the table is then found as in any file."""

import csv
import io
import re
import warnings
import zipfile
from datetime import timedelta
from typing import Any

import openpyxl

from srtui.engine.data import limits
from srtui.engine.data.source import Source
from srtui.engine.errors import SrtuiError, first_line
from srtui.engine.text import listed

_ROWS_SEARCHED = 1000
_FEWEST_ROWS = 2
_ROWS_OF_A_SHEET = 2**20


def sheet_as_text(source: Source, wanted: str | None) -> tuple[bytes, str, list[str]]:
    """Its lines, with tabs between the cells; its name; and the names of the other sheets."""
    stream = io.BytesIO(source.content()) if source.is_packed else source.stream
    try:
        with zipfile.ZipFile(stream) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            # zipfile never yields more of a part than the size that is declared for it.
            limits.check_bytes(sum(part.file_size for part in archive.infolist()), is_packed=True)
            if not any(name.startswith("xl/") for name in archive.namelist()):
                raise SrtuiError("this archive is not an xlsx workbook; unpack it, or save as xlsx")
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # which some programs misstate
            chosen = _chosen(book.worksheets, wanted)
            others = [sheet.title for sheet in book.worksheets if sheet is not chosen]
            return _lines(chosen), chosen.title, others
    except SrtuiError, MemoryError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise SrtuiError(f"the workbook is damaged ({first_line(error)})") from error


def _chosen(sheets: list[Any], wanted: str | None) -> Any:
    if wanted is None:
        visible_first = sorted(sheets, key=lambda sheet: sheet.sheet_state != "visible")
        return next(filter(_has_rows_of_numbers, visible_first), sheets[0])
    by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    by_name |= {sheet.title.casefold(): sheet for sheet in sheets}
    if wanted.casefold() not in by_name:
        names = listed([sheet.title for sheet in sheets], most=20)
        raise SrtuiError(f"there is no sheet '{wanted}'; it has {names}")
    return by_name[wanted.casefold()]


def _has_rows_of_numbers(sheet: Any) -> bool:
    rows = sheet.iter_rows(max_row=_ROWS_SEARCHED, values_only=True)
    counts = (sum(bool(re.match(r"-?\d", _text(cell))) for cell in row if cell) for row in rows)
    return sum(count > 1 for count in counts) >= _FEWEST_ROWS


def _lines(sheet: Any) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    rows, width, size = [], 0, 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _ROWS_OF_A_SHEET:
            raise SrtuiError("the workbook is damaged: it has more rows than a sheet can")
        cells = list(row)
        while cells and cells[-1] is None:
            cells.pop()
        # One long shared string can fill any number of cells.
        size += sum(len(cell) for cell in cells if isinstance(cell, str))
        limits.check_bytes(size, is_packed=True)
        width = max(width, len(cells))
        limits.check_shape(number if cells else 0, width)
        rows.append(cells)
    for cells in rows:
        writer.writerow([*map(_text, cells), *[""] * (width - len(cells))] if cells else [])
    return text.getvalue().encode()


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(cell, float):  # 1.2340, which cannot be mistaken for thousands
        return repr(cell) + "0" * (len(repr(cell).partition(".")[2]) == 3 and "e" not in repr(cell))
    return "" if cell is None else str(cell).replace("\n", " ").replace("\r", "")
