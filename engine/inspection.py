"""How a table was read, for `srtui inspect` and the app's data pane."""

import math
from collections.abc import Iterator

import numpy as np

from srtui.engine.aim import Aim
from srtui.engine.amending import amended, chosen_rows
from srtui.engine.arrays import Mask
from srtui.engine.data.table import Column, Table
from srtui.engine.text import counted, listed

_ROWS_LISTED = 6


def first_value(column: Column) -> float | str | None:
    if not column.has_values:
        return column.first
    if math.isnan(value := float(column.values[0])):
        return None
    return column.timeline.written(value) if column.timeline else value


def count_missing(column: Column) -> int:
    return column.blanks if column.kind == "text" else int(np.isnan(column.values).sum())


def role_of(column: Column, aim: Aim | None) -> str:
    if aim is None:
        return ""
    roles = dict.fromkeys(aim.inputs, "input") | {aim.uncertainty: "error", aim.target: "target"}
    return roles.get(column.name, "")


def rows_left_out(table: Table, aim: Aim) -> list[str]:
    """A line for each cause, with the rows counted from 1."""
    return [
        f"{counted(count, 'row')} {why}: {_numbered(rows, count)}"
        for why, rows in _causes(amended(table, aim), aim)
        if (count := int(rows.sum()))
    ]


def _causes(table: Table, aim: Aim) -> Iterator[tuple[str, Mask]]:
    for name in filter(None, (aim.target, *aim.inputs, aim.uncertainty)):
        yield f"with no '{name}'", np.isnan(table.column(name).values)
    by_hand = np.zeros(table.rows, np.bool_)
    by_hand[list(aim.left_out)] = True
    yield f"where not {aim.where}", ~chosen_rows(table, aim) & ~by_hand
    yield "that you left out", by_hand


def _numbered(rows: Mask, count: int) -> str:
    first = listed([str(row + 1) for row in np.flatnonzero(rows)[:_ROWS_LISTED]])
    return first + ", …" * (count > _ROWS_LISTED)
