"""The table as the session file holds it."""

import math
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeInt

from srtui.engine.data.reading import GUESSED, Kind, Reading
from srtui.engine.data.table import Account, Column, Table
from srtui.engine.data.timeline import Timeline
from srtui.engine.errors import SrtuiError
from srtui.sessions.record import Record

MOST_EMBEDDED_CELLS = 200_000


class ColumnRecord(Record):
    name: str
    symbol: str
    unit: str | None
    kind: Kind
    values: list[float | None] | None  # None where the data is too large, or holds no numbers
    timeline: Timeline | None = None
    first: str | None = None
    blanks: NonNegativeInt = 0
    remarks: tuple[str, ...] = ()
    has_percent_signs: bool = False


class DataRecord(Record):
    name: str
    path: str
    sha256: str
    rows: NonNegativeInt
    columns: Annotated[list[ColumnRecord], Field(min_length=1)]
    notes: tuple[str, ...] = ()
    reading: Reading = GUESSED
    account: Account = Account()


def data_record(table: Table, path: Path) -> DataRecord:
    numeric = [column for column in table.columns if column.has_values]
    embedded = numeric if table.rows * len(numeric) <= MOST_EMBEDDED_CELLS else []
    columns = [
        ColumnRecord(values=_with_nulls(column) if column in embedded else None, **_facts(column))
        for column in table.columns
    ]
    return DataRecord(
        name=table.name,
        path=str(path),
        sha256=table.fingerprint,
        rows=table.rows,
        columns=columns,
        notes=table.notes,
        reading=table.reading,
        account=table.account,
    )


def _facts(column: Column | ColumnRecord) -> dict[str, Any]:
    """What a column and its record hold alike."""
    return {name: getattr(column, name) for name in ColumnRecord.model_fields if name != "values"}


def _with_nulls(column: Column) -> list[float | None]:
    return [None if math.isnan(value) else value for value in column.values.tolist()]


def needs_copy(data: DataRecord) -> bool:
    """Whether the table was too large to embed."""
    return all(column.values is None for column in data.columns)


def embedded_table(data: DataRecord) -> Table | None:
    if needs_copy(data):
        return None
    if any(c.values is not None and len(c.values) != data.rows for c in data.columns):
        raise SrtuiError("its columns differ in length")
    if not all(column.symbol.isidentifier() for column in data.columns):
        raise SrtuiError("a column's symbol is not a name")
    blank = np.full(data.rows, np.nan)
    columns = (
        Column(values=np.array(c.values, float) if c.values else blank, **_facts(c))
        for c in data.columns
    )
    table = Table(data.name, tuple(columns), data.notes, data.reading, data.account)
    if table.fingerprint != data.sha256:
        raise SrtuiError("its data does not match its hash")
    return table
