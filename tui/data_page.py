"""How a table was read, as the data pane and `srtui inspect` both show it."""

from collections.abc import Iterable, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from srtui.engine.aim import Aim
from srtui.engine.amending import amended
from srtui.engine.data.table import Column, Skipped, Table
from srtui.engine.inspection import count_missing, first_value, role_of, rows_left_out
from srtui.engine.text import counted, printable

_HEADINGS = ("column", "symbol", "kind", "unit", "role", "missing", "first")
_LONGEST_CELL = 24
_ADVICE = "To override a guess, give its flag: see `srtui inspect --help`."


def data_page(table: Table, aim: Aim | None, most_columns: int | None = None) -> Group:
    """`aim` is None for a table that cannot be fitted."""
    columns = (amended(table, aim) if aim else table).columns
    size = f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}"
    more = len(columns) - len(columns[:most_columns])
    remarks = [f"{c.name}: {remark}" for c in columns[:most_columns] for remark in _remarks(c)]
    skipped = [_stretch(stretch) for stretch in table.account.skipped]
    if table.account.more_skipped:
        skipped.append((f"{table.account.more_skipped:,} more", "", ""))
    return Group(
        Text(printable(f"{table.name}: {size}"), "bold"),
        _grid(table.account.facts),
        *_section("Read with care", [[remark] for remark in remarks]),
        Text(),
        _columns(columns[:most_columns], aim),
        *[Text(f"and {more:,} more, which `srtui inspect` lists")] * bool(more),
        *_section("Rows left out", [[line] for line in rows_left_out(table, aim)] if aim else []),
        *_section("Lines skipped", skipped, is_cut=True),
        Text(f"\n{_ADVICE}", "dim"),
    )


def _remarks(column: Column) -> list[str]:
    counts = [f"counts in {column.timeline}"] if column.timeline else []
    remarks = [*counts, *column.remarks]
    return ["; ".join(remarks)] if remarks else []


def _stretch(stretch: Skipped) -> tuple[str, str, str]:
    span = str(stretch.first) + f"-{stretch.last}" * (stretch.last > stretch.first)
    return span, stretch.why, stretch.text


def _columns(columns: Sequence[Column], aim: Aim | None) -> Grid:
    grid = Grid(box=None, pad_edge=False, padding=(0, 1, 0, 0), header_style="bold")
    rows = []
    for column in columns:
        first, unit = first_value(column), column.unit or ""
        shown = f"{first:.7g}" if isinstance(first, float) else first or ""
        symbol = column.symbol if column.has_values else ""
        missing = f"{count_missing(column):,}"
        rows.append((column.name, symbol, column.kind, unit, role_of(column, aim), missing, shown))
    for heading in _HEADINGS:
        is_free = heading in ("column", "symbol", "first")  # so these give way when it is narrow
        grid.add_column(
            heading,
            justify="right" if heading == "missing" else "left",
            no_wrap=not is_free,
            overflow="fold" if is_free else "ellipsis",
            max_width=None if heading in ("column", "symbol") else _LONGEST_CELL,
        )
    for *cells, first in rows:
        grid.add_row(*map(_text, cells), _text(first, is_cut=True))
    return grid


def _section(
    title: str, rows: Sequence[Sequence[str]], is_cut: bool = False
) -> list[RenderableType]:
    return [Text(f"\n{title}", "bold"), _grid(rows, is_cut)] if rows else []


def _grid(rows: Iterable[Sequence[str]], is_cut: bool = False) -> Padding:
    grid = Grid.grid(padding=(0, 2))
    for *labels, last in rows:
        grid.add_row(*map(_text, labels), _text(last, is_cut))
    for column in grid.columns[:-1]:
        column.no_wrap = True
    return Padding(grid, (0, 0, 0, 2), expand=False)


def _text(text: str, is_cut: bool = False) -> Text:
    return Text(printable(text), no_wrap=is_cut or None, overflow="ellipsis" if is_cut else None)
