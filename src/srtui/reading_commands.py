"""The flags that say how to read a table, and `srtui inspect`, which shows how it was read."""

import json
import re
import sys
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from srtui.engine.data.reading import SEPARATORS, DateOrder, Kind, Reading, TimeUnit
from srtui.engine.errors import SrtuiError
from srtui.flags import PATH, together

if TYPE_CHECKING:
    from srtui.engine.aim import Aim
    from srtui.engine.data.table import Table

_KINDS = tuple(kind for kind in get_args(Kind.__value__) if kind != "empty")
_WIDTH_OF_A_PIPE = 200


def _separator(_: click.Context, __: click.Parameter, text: str | None) -> object:
    spellings = {str(sign): sign for sign in SEPARATORS.values()} | SEPARATORS
    if text is not None and text not in spellings:
        raise click.BadParameter(f"'{text}' is not one of {', '.join(SEPARATORS)}")
    return text and spellings[text]


def _lines(_: click.Context, __: click.Parameter, text: str | None) -> object:
    if text is None:
        return None
    match = re.fullmatch(r"([1-9][0-9]{0,9})?-([1-9][0-9]{0,9})?", text)
    if not match or (match[1] and match[2] and int(match[1]) > int(match[2])):
        raise click.BadParameter(f"'{text}' is not of the form 5-90, 5- or -90")
    return int(match[1] or 1), match[2] and int(match[2])


def _kinds(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> object:
    kinds = tuple(pair.rpartition("=")[::2] for pair in pairs)
    for pair, (name, kind) in zip(pairs, kinds, strict=True):
        if not name or kind not in _KINDS:
            raise click.BadParameter(f"'{pair}' is not COL= and one of {', '.join(_KINDS)}")
    return kinds


_LINE = click.IntRange(0, 2**31)
with_reading_options = together(
    click.option("--sheet", metavar="NAME", help="Sheet of a workbook, by name or number."),
    click.option("--encoding", metavar="NAME", help="Of the text, as in cp1251 or shift_jis."),
    click.option(
        "--separator", metavar="NAME", callback=_separator, help=f"{', '.join(SEPARATORS)}."
    ),
    click.option("--comment", metavar="TEXT", help="What comment lines begin with; '' for none."),
    click.option("--lines", metavar="5-90", callback=_lines, help="Lines to read, from 1."),
    click.option("--header", metavar="LINE", type=_LINE, help="Line of names; 0 for none."),
    click.option("--unit-row", metavar="LINE", type=_LINE, help="Line of units; 0 for none."),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark."),
    click.option(
        "--missing", metavar="TEXT", multiple=True, help="A cell that is no value. Repeatable."
    ),
    click.option("--keep-sentinels", is_flag=True, help="Take values such as -9999 as data."),
    click.option(
        "--kind",
        metavar="COL=KIND",
        multiple=True,
        callback=_kinds,
        help=f"{', '.join(_KINDS)}. Repeatable.",
    ),
    click.option(
        "--dates", type=click.Choice(get_args(DateOrder.__value__)), help="Order of a date's parts."
    ),
    click.option("--clock", type=click.Choice(["h:m", "m:s"]), help="What 12:30 means."),
    click.option(
        "--date-unit", type=click.Choice(get_args(TimeUnit.__value__)), help="What dates count in."
    ),
)


def reading_from(given: dict[str, Any]) -> Reading:
    """Takes its flags out of `given`."""
    return Reading(**{field.name: given.pop(field.name) for field in fields(Reading)})


@click.command()
@click.argument("data", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@with_reading_options
def inspect(data: Path, as_json: bool, **given: Any) -> None:
    """Show how a table is read.

    DATA is text, xlsx or Parquet, perhaps gzipped, or - for standard input. Each option overrides a
    guess, and works for the app, fit and predict too.
    """
    from srtui.engine.aiming import choose_aim
    from srtui.engine.data.reader import read_table

    table, aim = read_table(data, reading_from(given)), None
    with suppress(SrtuiError):  # a table can be looked at though nothing in it can be fitted
        aim = choose_aim(table)
    if as_json:
        click.echo(json.dumps(_report(table, aim), indent=2, allow_nan=False))
        return
    from rich.console import Console

    from srtui.tui.data_page import data_page

    console = Console(width=None if sys.stdout.isatty() else _WIDTH_OF_A_PIPE)
    with console.capture() as page:
        console.print(data_page(table, aim))
    lines = "\n".join(line.rstrip() for line in page.get().splitlines())
    click.echo(lines.encode(sys.stdout.encoding, "backslashreplace"))


def _report(table: Table, aim: Aim | None) -> dict[str, object]:
    from srtui.engine.inspection import count_missing, first_value, role_of, rows_left_out

    columns = [
        {
            "name": column.name,
            "unit": column.unit,
            "kind": column.kind,
            "missing": count_missing(column),
            "first": first_value(column),
            "symbol": column.symbol,
            "origin": column.timeline and column.timeline.written(0),
            "role": role_of(column, aim) or None,
            "remarks": column.remarks,
        }
        for column in table.columns
    ]
    return {
        "rows": table.rows,
        "columns": columns,
        "read": dict(table.account.facts),
        "skipped": list(map(asdict, table.account.skipped)),
        "left_out": rows_left_out(table, aim) if aim else [],
        "notes": table.notes,
    }
