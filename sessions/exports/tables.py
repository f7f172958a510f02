"""Results as CSV. No cell is one that a spreadsheet would run."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from srtui.engine.arrays import Floats
from srtui.engine.data.naming import made_unique, split_unit
from srtui.engine.data.table import Column
from srtui.engine.formula.printing import to_sympy_text
from srtui.engine.prediction import Prediction
from srtui.engine.run.events import Snapshot
from srtui.engine.text import printable
from srtui.sessions.exports.result import Result, label_of

# Where decimals have commas, a spreadsheet also starts a cell after a semicolon.
_BEFORE_A_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@＝＋－＠])')


def candidates_csv(snapshot: Snapshot) -> str:
    def enclosed(formula: str) -> str:
        """A leading minus would make the cell live, and brackets leave it a valid formula."""
        return f"({formula})" if formula.startswith("-") else formula

    shown, front = snapshot.shown, set(snapshot.front)
    columns = {
        "rank": list(range(1, len(shown) + 1)),
        "formula": [enclosed(to_sympy_text(candidate.formula)) for candidate in shown],
        "skeleton": [enclosed(candidate.form) for candidate in shown],
        "size": [candidate.size for candidate in shown],
        "error": [candidate.error for candidate in shown],
        "held_out_error": [candidate.held_out_error for candidate in shown],
        "rms": [candidate.rms for candidate in shown],
        "r2": [candidate.r2 for candidate in shown],
        "source": [candidate.source for candidate in shown],
        "verdict": [snapshot.verdicts.get(candidate.key) for candidate in shown],
        "on_front": [candidate in front for candidate in shown],
    }
    return pl.DataFrame(columns, strict=False).write_csv()


def predictions_csv(result: Result) -> str:
    """For the rows that were fitted."""
    problem, prediction = result.problem, result.on(result.problem)
    observed = problem.target.values
    columns = [*problem.inputs, problem.target]
    added = {
        **_with_band(prediction),
        "residual": _numbers(observed - prediction.values),
        "outlier": pl.Series(result.candidate.noise.is_outlier(observed, prediction.values)),
        "row": pl.Series(np.flatnonzero(problem.mask) + 1),
    }
    return _beside(columns, added)


def new_predictions_csv(inputs: Sequence[Column], prediction: Prediction, outside: Floats) -> str:
    """`outside` is as `outside_range` gives it."""
    flags = _numbers(outside).cast(pl.Boolean)
    return _beside(inputs, {**_with_band(prediction), "outside_range": flags})


def covariance_csv(result: Result) -> str:
    """A constant that the data does not determine has blank cells."""
    names = result.uncertainty.names
    headers = made_unique(["constant", *map(_as_text, names)])
    cells = [pl.Series(headers[1:], dtype=pl.String)]
    cells += map(_numbers, result.uncertainty.covariance.T if names else [])
    return pl.DataFrame(dict(zip(headers, cells, strict=True))).write_csv()


def _with_band(prediction: Prediction) -> dict[str, pl.Series]:
    return {
        "prediction": _numbers(prediction.values),
        "lower_95": _numbers(prediction.lower),
        "upper_95": _numbers(prediction.upper),
    }


def _beside(columns: Sequence[Column], added: Mapping[str, pl.Series]) -> str:
    """Our own headers never change, so it is the user's that gives way in a clash."""
    headers = made_unique([*added, *(_as_text(_header(column)) for column in columns)])
    cells = [_cells(column) for column in columns]
    return pl.DataFrame(
        dict(zip(headers[len(added) :], cells, strict=True)) | dict(added)
    ).write_csv()


def _header(column: Column) -> str:
    return split_unit(column.name)[0] if column.timeline else label_of(column)


def _cells(column: Column) -> pl.Series:
    """Dates are written as dates, so that the result can be read again."""
    numbers, timeline = _numbers(column.values), column.timeline
    if timeline is None:
        return numbers
    written = {value: timeline.written(value) for value in numbers.drop_nulls().unique()}
    return numbers.replace_strict(written, default=None, return_dtype=pl.String)


def _numbers(values: Floats) -> pl.Series:
    return pl.Series(np.where(np.isfinite(values), values, np.nan), nan_to_null=True)


def _as_text(name: str) -> str:
    return _BEFORE_A_FORMULA.sub(r"\1'", printable(name))
