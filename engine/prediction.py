"""A candidate's values on other rows than those that it was fitted to."""

import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from srtui.engine.amending import amended, definitions, spellings, with_units
from srtui.engine.arrays import Floats, Mask
from srtui.engine.candidate import Candidate
from srtui.engine.data.naming import split_unit
from srtui.engine.data.reading import Reading
from srtui.engine.data.table import Column, Table
from srtui.engine.data.timeline import DAY
from srtui.engine.errors import SrtuiError
from srtui.engine.formula.conditions import parse_condition, symbols_in, truth
from srtui.engine.formula.tree import Variable, evaluate, variable_names
from srtui.engine.problem import Problem
from srtui.engine.run.work import Work
from srtui.engine.text import listed
from srtui.engine.uncertainty import Uncertainty
from srtui.engine.units import are_same


class Prediction(NamedTuple):
    """With the ends of the curve's 95% confidence band. NaN where there is none."""

    values: Floats
    lower: Floats
    upper: Floats

    @property
    def gaps(self) -> int:
        return int(np.isnan(self.values).sum())


def predict(
    candidate: Candidate, uncertainty: Uncertainty, columns: Mapping[str, Floats], rows: int
) -> Prediction:
    values = evaluate(candidate.formula, columns, rows)
    for symbol in variable_names(candidate.formula):  # 1**NaN is a number
        values[np.isnan(columns[symbol])] = np.nan
    values[np.isinf(values)] = np.nan
    reach = uncertainty.band(columns, rows)
    with np.errstate(all="ignore"):
        return Prediction(values, values - reach, values + reach)


def used_inputs(problem: Problem, candidate: Candidate) -> list[Column]:
    """In column order."""
    used = variable_names(candidate.skeleton)
    return [column for column in problem.inputs if column.symbol in used]


def inputs_from(table: Table, fitted: Sequence[Column], work: Work) -> list[Column]:
    """The `fitted` columns with their values taken from `table`, or derived anew from it."""
    return [replace(column, values=_values_from(table, column.symbol, work)) for column in fitted]


def _values_from(table: Table, symbol: str, work: Work) -> Floats:
    formula = definitions(work.table, work.aim).get(symbol, Variable(symbol))
    own = {column.symbol: column for column in with_units(work.table, work.aim).columns}
    found = {name: counterpart(table, own[name]).values for name in variable_names(formula)}
    return evaluate(formula, found, table.rows)


def fails_condition(table: Table, work: Work) -> Mask:
    """The rows that the fit's condition would leave out, as far as their columns can tell."""
    if not work.aim.where:
        return np.zeros(table.rows, np.bool_)
    own, columns = amended(work.table, work.aim), {}
    condition = parse_condition(work.aim.where, spellings(own))
    for symbol in symbols_in(condition):
        columns[symbol] = np.full(table.rows, np.nan)
        with suppress(SrtuiError):  # the table need not have it
            columns[symbol] = _values_from(table, symbol, work)
    return np.asarray(truth(condition, columns, table.rows) == 0)


def outside_range(fitted: Sequence[Column], inputs: Sequence[Column], rows: int) -> Floats:
    """1 where any input lies beyond its fitted values, else NaN if one is missing, else 0."""
    is_outside, is_missing = np.zeros((2, rows), dtype=np.bool_)
    for old, new in zip(fitted, inputs, strict=True):
        is_outside |= (new.values < old.values.min()) | (new.values > old.values.max())
        is_missing |= np.isnan(new.values)
    return np.where(is_missing & ~is_outside, np.nan, is_outside)


def counterpart(table: Table, wanted: Column) -> Column:
    """The column with the same header or, failing that, the same name before its unit."""
    label, unit_in_header = split_unit(wanted.name)
    units = [unit for unit in (wanted.unit, unit_in_header) if unit]

    def agrees(column: Column) -> bool:
        if wanted.timeline or column.timeline or not (units and (unit := column.unit)):
            return True
        return _plainly(unit) in map(_plainly, units) or any(are_same(unit, u) for u in units)

    found = [column for column in table.columns if column.name == wanted.name]
    for name in (label, wanted.symbol):
        found = found or [
            c for c in table.columns if _plainly(split_unit(c.name)[0]) == _plainly(name)
        ]
    if not found:
        names = listed([column.name for column in table.columns])
        raise SrtuiError(
            f"the formula needs a column '{wanted.name}', but {table.name} has {names}"
        )
    agreeing = list(filter(agrees, found))
    if not agreeing:
        raise SrtuiError(
            f"'{label}' is in {found[0].unit} in {table.name}, but the fit had it in"
            f" {wanted.unit or unit_in_header}; convert it first"
        )
    if len(agreeing) > 1:
        names = listed([column.name for column in agreeing])
        raise SrtuiError(f"{table.name} has several columns that could be '{wanted.name}': {names}")
    return _on_the_same_timeline(table.column(agreeing[0].name), wanted, table)


def usual_reading(fitted: Table) -> Reading:
    """How the fitted file meant its dates and times, which new rows may not show."""
    timelines = [column.timeline for column in fitted.columns if column.timeline]
    return Reading(
        dates=next((timeline.order for timeline in timelines if timeline.order), None),
        clock=next((timeline.clock for timeline in timelines if timeline.clock), None),
    )


def _on_the_same_timeline(column: Column, fitted: Column, table: Table) -> Column:
    """Each file counts its dates from its own first, but the formula counts from the fit's."""
    if (now := _content(column)) != (before := _content(fitted)):
        raise SrtuiError(f"'{column.name}' holds {now} in {table.name}, but the fit had {before}")
    if not (column.timeline and fitted.timeline):
        return column
    moments = column.timeline.moments(column.values)
    last = np.nanmax(fitted.timeline.moments(fitted.values))
    first = column.timeline.origin
    if not fitted.timeline.has_date and first < fitted.timeline.origin and last >= DAY:
        moments += DAY  # the fit ran on past midnight, and these times lie after it
    return replace(column, values=fitted.timeline.values(moments))


def _content(column: Column) -> str:
    return "numbers" if not column.timeline else "dates" if column.timeline.has_date else "times"


def _plainly(text: str) -> str:
    """The same for either micro sign, and for m² and m^2."""
    return unicodedata.normalize("NFKC", text).replace("^", "").replace("**", "")
