"""The compact copy of a table that is too large to embed: a NumPy file with a row for each column.

Its name follows from its content, so all the sessions on one table in a folder share one copy.
"""

import hashlib
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from srtui.engine.arrays import Floats
from srtui.engine.data.table import Table
from srtui.engine.errors import SrtuiError
from srtui.sessions.data_records import DataRecord, embedded_table
from srtui.sessions.disk import stamp_of

_NUMBERS = np.dtype("<f8")


def copy_path(session: Path, data: DataRecord) -> Path:
    layout = ascii([data.sha256, *((column.name, column.kind) for column in data.columns)])
    mark = hashlib.sha256(layout.encode()).hexdigest()[:16]
    return session.resolve().with_name(f"srtui-data-{mark}.npy")


def _copied_places(data: DataRecord) -> list[int]:
    return [place for place, c in enumerate(data.columns) if c.kind not in ("text", "empty")]


def write_copy(file: BinaryIO, table: Table, data: DataRecord) -> None:
    """Column by column, so that the table is not held twice."""
    places = _copied_places(data)
    header = {"descr": _NUMBERS.str, "fortran_order": False, "shape": (len(places), table.rows)}
    npy.write_array_header_1_0(file, header)
    for place in places:
        file.write(np.ascontiguousarray(table.columns[place].values, _NUMBERS).data)


def _copied_rows(session: Path, data: DataRecord) -> dict[int, Floats] | None:
    """By each column's place. They are mapped, and not yet read."""
    path, places = copy_path(session, data), _copied_places(data)
    with suppress(OSError, ValueError, OverflowError, TokenError):
        if stamp_of(path):
            block = npy.open_memmap(path, "r")  # which never unpickles, nor outgrows the file
            if (block.dtype, block.shape) == (_NUMBERS, (len(places), data.rows)):
                return dict(zip(places, block, strict=True))
    return None


def has_copy(session: Path, table: Table, data: DataRecord) -> bool:
    rows = _copied_rows(session, data)
    return rows is not None and all(
        np.array_equal(row, table.columns[place].values, equal_nan=True)
        for place, row in rows.items()
    )


def copied_table(session: Path, data: DataRecord) -> Table | None:
    """None if there is no copy, or it is not of this data."""
    columns = list(data.columns)
    for place, row in (_copied_rows(session, data) or {}).items():
        columns[place] = columns[place].model_copy(update={"values": row.data})
    with suppress(SrtuiError):
        return embedded_table(data.model_copy(update={"columns": columns}))
    return None
