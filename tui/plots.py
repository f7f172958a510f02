"""The data with the selected fit, and its residuals."""

import numpy as np
from rich.text import Text

from srtui.engine.arrays import Floats
from srtui.engine.candidate import Candidate
from srtui.engine.data.table import Column
from srtui.engine.formula.tree import evaluate
from srtui.engine.problem import Problem
from srtui.engine.text import printable
from srtui.tui.axes import Axis, axis_around_zero, axis_for
from srtui.tui.chart import DOTS, Chart, Series
from srtui.tui.lines import LinesWidget

_CURVE_POINTS = 4000
_MANY_ROWS = 150
_HEIGHT_TO_STACK = 24
_DOWN_WEIGHTED = 0.5  # of the median weight


class Plots(LinesWidget):
    _problem: Problem | None = None
    _candidate: Candidate | None = None

    def show(self, problem: Problem, candidate: Candidate | None) -> None:
        if problem is not self._problem or candidate is not self._candidate:
            self._problem, self._candidate = problem, candidate
            self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        if self._problem is None:
            return []
        fit, residuals = charts(self._problem.sample, self._candidate)
        if height >= _HEIGHT_TO_STACK:
            upper = height * 2 // 3
            gutter = max(fit.gutter(upper), residuals.gutter(height - upper))
            return fit.draw(width, upper, gutter) + residuals.draw(width, height - upper, gutter)
        left = width * 3 // 5
        beside = residuals.draw(width - left - 1, height, residuals.gutter(height))
        pairs = zip(fit.draw(left, height, fit.gutter(height)), beside, strict=True)
        return [Text(" ").join(pair) for pair in pairs]


def charts(problem: Problem, candidate: Candidate | None) -> tuple[Chart, Chart]:
    first, target = problem.inputs[0], problem.target
    observed, y = target.values, axis_for(target.values)
    predicted = problem.predict(candidate.formula) if candidate else observed * np.nan
    if candidate is None or len(problem.inputs) == 1:
        along, x = first.values, axis_for(first.values)
        title = f"{_label(target, y)} against {_label(first, x)}"
        grid = x.grid(_CURVE_POINTS)
        line = evaluate(candidate.formula, {first.symbol: grid}, len(grid)) if candidate else None
        fit_points, residual_title = _points(problem, along, observed), first.symbol
    else:
        along, x = observed, y
        title = f"predicted against observed {_label(target, y)}"
        grid = line = x.grid(_CURVE_POINTS)
        fit_points, residual_title = _points(problem, along, predicted), target.symbol
    curve = [] if line is None else [Series(grid, line, DOTS, is_coloured=True)]
    # A few points hide little of the curve, and many would bury it. A diagonal needs no showing.
    on_top = problem.rows > _MANY_ROWS and len(problem.inputs) == 1
    series = fit_points + curve if on_top else curve + fit_points
    key = "  ○ down-weighted" if len(fit_points[0].x) else ""
    fit = Chart(Text.assemble((printable(title), "bold"), key), x, y, series)

    with np.errstate(all="ignore"):
        residuals = (observed - predicted) * problem.weights
    name = {"plain": "residual", "relative": "relative residual", "weighted": "residual/σ"}
    heading = Text.assemble(
        (printable(f"{name[problem.aim.loss]} against {residual_title}"), "bold")
    )
    zero = Series(grid, np.zeros(len(grid)), "─")
    scatter = [zero, *_points(problem, along, residuals)]
    return fit, Chart(heading, x, axis_around_zero(residuals), scatter)


def _points(problem: Problem, x: Floats, y: Floats) -> list[Series]:
    """The down-weighted rows, then the others."""
    light = problem.weights < _DOWN_WEIGHTED * np.median(problem.weights)
    light &= problem.aim.loss == "weighted"
    marker = DOTS if problem.rows > _MANY_ROWS else "●"
    return [Series(x[light], y[light], "○"), Series(x[~light], y[~light], marker)]


def _label(column: Column, axis: Axis) -> str:
    label = f"{column.symbol} [{column.unit}]" if column.unit else column.symbol
    return f"{label} (log)" if axis.is_log else label
