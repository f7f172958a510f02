"""The data with the selected fit, and its residuals."""

from collections.abc import Sequence

import numpy as np
from rich.text import Text

from srtui.engine.arrays import Floats, Mask
from srtui.engine.candidate import Candidate
from srtui.engine.data.table import Column
from srtui.engine.formula.tree import evaluate
from srtui.engine.noise import Noise
from srtui.engine.problem import Problem
from srtui.engine.text import printable
from srtui.tui.axes import Axis, axis_around_zero, axis_for
from srtui.tui.chart import DOTS, Chart, Series
from srtui.tui.lines import LinesWidget

_CURVE_POINTS = 4000
_MANY_ROWS = 150
_HEIGHT_TO_STACK, _HEIGHT_FOR_ALL = 24, 40
_DOWN_WEIGHTED = 0.5  # of the median weight


class Plots(LinesWidget):
    _problem: Problem | None = None
    _candidate: Candidate | None = None

    _front: Sequence[Candidate] = ()
    _is_swapped = False

    def show(self, problem: Problem, candidate: Candidate | None, front: list[Candidate]) -> None:
        has_moved = front != self._front and (
            self._is_swapped or self.size.height >= _HEIGHT_FOR_ALL
        )
        self._front = front
        if has_moved or problem is not self._problem or candidate is not self._candidate:
            self._problem, self._candidate = problem, candidate
            self.redraw()

    def swap_lower(self) -> None:
        self._is_swapped = not self._is_swapped
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        if self._problem is None:
            return []
        fit, lower = charts(self._problem.sample, self._candidate)
        others = [lower]
        if self._front and (self._is_swapped or height >= _HEIGHT_FOR_ALL):
            front = front_chart(self._problem, self._front, self._candidate)
            others = [front] if self._is_swapped else [lower, front]
        if height >= _HEIGHT_TO_STACK:
            each = height // (len(others) + 2)
            stack = [(fit, height - each * len(others)), *((chart, each) for chart in others)]
            gutter = max(chart.gutter(rows) for chart, rows in stack)
            return [line for chart, rows in stack for line in chart.draw(width, rows, gutter)]
        left = width * 3 // 5
        beside = others[0].draw(width - left - 1, height, others[0].gutter(height))
        pairs = zip(fit.draw(left, height, fit.gutter(height)), beside, strict=True)
        return [Text(" ").join(pair) for pair in pairs]


def front_chart(problem: Problem, front: Sequence[Candidate], selected: Candidate | None) -> Chart:
    shown = [*front, *filter(None, [selected])]
    sizes = np.array([candidate.size for candidate in shown], dtype=float)
    errors = np.maximum([candidate.error for candidate in shown], problem.finest)
    count, y = len(front), axis_for(errors, prefers_log=True)
    series = [
        Series(sizes[:count], errors[:count], "●"),
        Series(sizes[count:], errors[count:], "◆", is_coloured=True),
    ]
    title = Text.assemble((f"error{' (log)' * y.is_log} against size", "bold"), "  ◆ selected")
    return Chart(title, axis_for(sizes, prefers_log=False), y, series)


def charts(problem: Problem, candidate: Candidate | None) -> tuple[Chart, Chart]:
    first, target = problem.inputs[0], problem.target
    observed, y = target.values, axis_for(target.values)
    predicted = problem.predict(candidate.formula) if candidate else observed * np.nan
    noise = candidate.noise if candidate else Noise()
    with np.errstate(all="ignore"):
        is_light = noise.is_outlier(observed, predicted)
        residuals = (observed - predicted) * problem.weights / noise.sizes(predicted)
    if problem.aim.loss == "weighted":
        is_light = problem.weights < _DOWN_WEIGHTED * np.median(problem.weights)
    if candidate is None or len(problem.inputs) == 1:
        along, x = first.values, axis_for(first.values)
        title = f"{_label(target, y)} against {_label(first, x)}"
        grid = x.grid(_CURVE_POINTS)
        line = evaluate(candidate.formula, {first.symbol: grid}, len(grid)) if candidate else None
        fit_points, residual_title = _points(is_light, along, observed), first.symbol
    else:
        along, x = observed, y
        title = f"predicted against observed {_label(target, y)}"
        grid = line = x.grid(_CURVE_POINTS)
        fit_points, residual_title = _points(is_light, along, predicted), target.symbol
    curve = [] if line is None else [Series(grid, line, DOTS, is_coloured=True)]
    # A few points hide little of the curve, and many would bury it. A diagonal needs no showing.
    on_top = problem.rows > _MANY_ROWS and len(problem.inputs) == 1
    series = fit_points + curve if on_top else curve + fit_points
    key = f"  ○ {'outlier' if noise.limit else 'down-weighted'}" if is_light.any() else ""
    fit = Chart(Text.assemble((printable(title), "bold"), key), x, y, series)

    names = {"relative": "relative residual", "weighted": "residual/σ"}
    name = names.get(problem.aim.loss, "relative residual" if noise.floor else "residual")
    heading = Text.assemble((printable(f"{name} against {residual_title}"), "bold"))
    zero = Series(grid, np.zeros(len(grid)), "─")
    scatter = [zero, *_points(is_light, along, residuals)]
    return fit, Chart(heading, x, axis_around_zero(residuals), scatter)


def _points(is_light: Mask, x: Floats, y: Floats) -> list[Series]:
    """The rows that count in full, then the others."""
    marker = DOTS if len(x) > _MANY_ROWS else "●"
    return [Series(x[~is_light], y[~is_light], marker), Series(x[is_light], y[is_light], "○")]


def _label(column: Column, axis: Axis) -> str:
    label = f"{column.symbol} [{column.unit}]" if column.unit else column.symbol
    return f"{label} (log)" if axis.is_log else label
