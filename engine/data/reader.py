"""Read a table from text, xlsx or Parquet, each perhaps gzipped, or from standard input."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from srtui.engine.data import columns
from srtui.engine.data.naming import tidy
from srtui.engine.data.reading import GUESSED, Reading
from srtui.engine.data.separators import NO_TABLE
from srtui.engine.data.source import STANDARD_INPUT, Source, in_memory, opened
from srtui.engine.data.table import Account, Table
from srtui.engine.data.text_file import Found, Purpose, read_text
from srtui.engine.errors import SrtuiError
from srtui.engine.text import listed

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password; save it as plain xlsx",
    b"BZh91AY": "packed with bzip2; pipe it in with bzcat",
    b"\xfd7zXZ": "packed with xz; pipe it in with xzcat",
    b"\x28\xb5\x2f\xfd": "packed with zstd; pipe it in with zstdcat",
    b"\x1f\x8b": "gzipped twice; pipe it in with zcat",
}


def read_table(
    path: Path, reading: Reading = GUESSED, for_prediction: bool = False, usual: Reading = GUESSED
) -> Table:
    """The last two are as in `Purpose`."""
    place, name = ("standard input",) * 2 if path == STANDARD_INPUT else (str(path), path.name)
    try:
        with opened(path) as source:
            return _table(source, name, reading, Purpose(for_prediction, usual))
    except OSError as error:
        raise SrtuiError(f"cannot read {place}: {error.strerror or error}") from error
    except MemoryError as error:
        raise SrtuiError(f"{place}: there is not enough memory to read it") from error
    except SrtuiError as error:
        raise SrtuiError(f"{place}: {error}") from error


def parse_table(
    raw: bytes, name: str, reading: Reading = GUESSED, for_prediction: bool = False
) -> Table:
    return _table(in_memory(raw), name, reading, Purpose(for_prediction))


def _table(source: Source, name: str, reading: Reading, purpose: Purpose) -> Table:
    for start, what in _OTHER_FORMATS.items():
        if source.head.startswith(start):
            raise SrtuiError(f"it is {what}")
    if source.head.startswith(b"PK\x03\x04"):
        form, found = "xlsx", _sheet(source, reading, purpose)
    elif reading.sheet:
        raise SrtuiError("--sheet is for xlsx workbooks, and this is none")
    elif source.head.startswith(b"PAR1\x15"):
        form, found = "Parquet", _parquet(source, reading, purpose)
    else:
        form, found = "text", read_text(source, reading, purpose)
    own, notes = columns.finished(found.drafts, reading, found.sentinels, not purpose.is_prediction)
    if not any(column.has_values for column in own):
        raise SrtuiError(NO_TABLE)
    facts = (("format", form + ", gzipped" * source.is_packed), *found.account.facts)
    account = replace(found.account, facts=facts)
    return Table(name, tuple(own), (*notes, *found.notes), reading, account)


def _sheet(source: Source, reading: Reading, purpose: Purpose) -> Found:
    from srtui.engine.data.workbook import sheet_as_text  # openpyxl is slow to import

    text, sheet, others = sheet_as_text(source, reading.sheet)
    sheet, others = tidy(sheet), list(map(tidy, others))
    rest = f"; --sheet chooses another: {listed(others)}" if others else ""
    try:
        found = read_text(in_memory(text), replace(reading, separator="\t", encoding=None), purpose)
    except SrtuiError as error:
        raise SrtuiError(f"in sheet '{sheet}', {error}{rest}") from error
    facts = [fact for fact in found.account.facts if fact[0] not in ("encoding", "separator")]
    facts.insert(0, ("sheet", sheet + f" (there is also {listed(others, 20)})" * bool(others)))
    notes = [f"Read sheet '{sheet}'{rest}."] if others and not reading.sheet else []
    account = replace(found.account, facts=tuple(facts))
    return replace(found, account=account, notes=notes + found.notes)


def _parquet(source: Source, reading: Reading, purpose: Purpose) -> Found:
    from srtui.engine.data.parquet import parquet_columns  # and so is pyarrow

    if reading.lines or reading.header is not None or reading.unit_row or reading.separator:
        raise SrtuiError("a Parquet file has no lines, so it takes no flags about them")
    cells = parquet_columns(source)
    names = columns.named([column.name for column in cells], not purpose.is_prediction)
    kinds = columns.stated_kinds(names, reading)
    drafts = [
        columns.Draft(column.name, name, _stripped(column), kinds.get(place))
        for place, (column, name) in enumerate(zip(cells, names, strict=True))
    ]
    columns.interpret(drafts, reading, False, purpose.usual)
    return Found(drafts, Account(), [], set())


def _stripped(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().replace("", None) if cells.dtype == pl.String else cells
