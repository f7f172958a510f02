"""The largest table that is read. Each limit is checked before the memory is spent."""

from srtui.engine.errors import SrtuiError

MOST_BYTES = 2 * 2**30
MOST_ROWS = 20_000_000
MOST_COLUMNS = 5_000
MOST_CELLS = 250_000_000
_LINES_AROUND_ROWS = 10_000


def check_bytes(count: int, is_packed: bool = False) -> None:
    if count > MOST_BYTES:
        what = "it expands to" if is_packed else "it holds"
        raise SrtuiError(f"{what} more than the limit of {MOST_BYTES / 2**30:g} GiB")


def check_shape(rows: int, columns: int) -> None:
    for count, most, noun in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise SrtuiError(f"it has more than the limit of {most:,} {noun}")


def check_lines(lines: int, columns: int = 1) -> None:
    """Before it is known which lines are rows."""
    check_shape(lines - min(_LINES_AROUND_ROWS, lines // 1000), columns)
