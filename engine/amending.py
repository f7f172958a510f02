"""A table with the columns that the user derived, the units typed for it, and its chosen rows."""

from dataclasses import replace

import numpy as np

from srtui.engine.aim import Aim
from srtui.engine.arrays import Mask
from srtui.engine.data.naming import split_unit, symbol_for
from srtui.engine.data.table import Column, Table
from srtui.engine.errors import SrtuiError
from srtui.engine.formula.conditions import parse_condition, truth
from srtui.engine.formula.parse import parse_closed
from srtui.engine.formula.tree import Node, evaluate, substituted, variable_names


def spellings(table: Table) -> dict[str, str]:
    """Each way to write a column in a formula: a column called lambda has the symbol lambda_."""
    return _spellings([c.symbol for c in table.columns if c.has_values])


def _spellings(symbols: list[str]) -> dict[str, str]:
    plain = {symbol.rstrip("_"): symbol for symbol in symbols if symbol != "pi_"}
    return plain | {symbol: symbol for symbol in symbols}


def amended(table: Table, aim: Aim) -> Table:
    for name, formula in aim.derived:
        table = replace(table, columns=(*table.columns, derived_column(table, name, formula)))
    return with_units(table, aim)


def with_units(table: Table, aim: Aim) -> Table:
    units = dict(aim.units)
    columns = (
        replace(c, unit=units[c.name] or None) if c.name in units else c for c in table.columns
    )
    return replace(table, columns=tuple(columns)) if units else table


def derived_column(table: Table, name: str, formula: str) -> Column:
    """Its value is missing where the formula is undefined."""
    label, unit = split_unit(name)
    symbol, columns = symbol_for(label), {column.symbol: column for column in table.columns}
    if symbol in columns or any(column.name == name for column in table.columns):
        raise SrtuiError(f"there is a column called {symbol} already")
    tree = parse_closed(formula, spellings(table))
    used = [column for column in table.columns if column.symbol in variable_names(tree)]
    values = evaluate(tree, {column.symbol: column.values for column in used}, table.rows)
    values[~np.isfinite(values)] = np.nan
    if not used or np.isnan(values).all():
        raise SrtuiError(f"{symbol} {'is undefined on every row' if used else 'uses no column'}")
    origins = frozenset(origin for column in used for origin in column.origins)
    return Column(name, symbol, unit, "number", values, origins)


def definitions(table: Table, aim: Aim) -> dict[str, Node]:
    """Each derived column's formula in the file's own columns, by its symbol."""
    names, found = spellings(table), dict[str, Node]()
    for name, formula in aim.derived:
        symbol = symbol_for(split_unit(name)[0])
        found[symbol] = substituted(parse_closed(formula, names), found)
        names |= _spellings([symbol])
    return found


def chosen_rows(table: Table, aim: Aim) -> Mask:
    """Those that meet the condition and were not left out. The table is amended already."""
    chosen = np.ones(table.rows, np.bool_)
    if aim.where:
        columns = {column.symbol: column.values for column in table.columns}
        chosen = truth(parse_condition(aim.where, spellings(table)), columns, table.rows) == 1
    if aim.left_out and max(aim.left_out) >= table.rows:
        raise SrtuiError(f"{table.name} has no row {max(aim.left_out) + 1:,}")
    chosen[list(aim.left_out)] = False
    return chosen
