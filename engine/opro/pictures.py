"""The plots that a vision-language model is shown: the data, and the best fit over it."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d import Axes3D

from srtui.engine.arrays import Floats
from srtui.engine.candidate import Candidate
from srtui.engine.data.table import Column
from srtui.engine.formula.tree import evaluate
from srtui.engine.problem import Problem

_PIXELS, _DOTS_AN_INCH = 512, 100
_CURVE_POINTS, _SURFACE_SIDE, _MOST_PANELS = 400, 24, 4
_DATA, _FIT = "tab:blue", "tab:green"


def picture_of(problem: Problem, best: Candidate | None) -> tuple[bytes, str]:
    """A PNG, and a sentence that says what it shows."""
    figure = Figure(figsize=(_PIXELS / _DOTS_AN_INCH,) * 2, dpi=_DOTS_AN_INCH, layout="constrained")
    caption = "The plot shows the measurements in blue"
    caption += ", and the best formula in green." if best else "."
    if len(problem.inputs) == 1:
        _curve(figure.add_subplot(), problem, best)
    elif len(problem.inputs) == 2:
        _surface(figure.add_subplot(projection="3d"), problem, best)
    elif best:
        _misses(figure, problem, best)
        caption = "The plot shows the best formula against the measurements, and its residuals."
    else:
        _telling_inputs(figure, problem)
    figure.savefig(file := io.BytesIO(), format="png", metadata={"Software": None})
    return file.getvalue(), caption


def _scatter(axes: Axes, x: Floats, y: Floats, x_name: str, y_name: str) -> None:
    axes.scatter(x, y, s=14, color=_DATA)
    axes.set_xlabel(x_name, parse_math=False)
    axes.set_ylabel(y_name, parse_math=False)


def _span(column: Column, count: int) -> Floats:
    return np.linspace(column.values.min(), column.values.max(), count)


def _curve(axes: Axes, problem: Problem, best: Candidate | None) -> None:
    [x], y = problem.inputs, problem.target
    _scatter(axes, x.values, y.values, x.symbol, y.symbol)
    if best:
        axes.set_ylim(axes.get_ylim())  # a pole must not flatten the data
        places = _span(x, _CURVE_POINTS)
        axes.plot(places, evaluate(best.formula, {x.symbol: places}, len(places)), color=_FIT)


def _surface(axes: Axes3D, problem: Problem, best: Candidate | None) -> None:
    (u, v), y = problem.inputs, problem.target
    axes.scatter(u.values, v.values, y.values, s=14, color=_DATA)
    for name, column in zip(
        (axes.set_xlabel, axes.set_ylabel, axes.set_zlabel), (u, v, y), strict=True
    ):
        name(column.symbol, parse_math=False)
    axes.set_box_aspect(None, zoom=0.88)  # or the upright label is cut off
    if best:
        low, high = axes.set_zlim(axes.get_zlim())
        us, vs = np.meshgrid(_span(u, _SURFACE_SIDE), _span(v, _SURFACE_SIDE))
        heights = evaluate(best.formula, {u.symbol: us.ravel(), v.symbol: vs.ravel()}, us.size)
        heights = np.where((low <= heights) & (heights <= high), heights, np.nan)
        axes.plot_wireframe(us, vs, heights.reshape(us.shape), color=_FIT, linewidth=0.6)


def _misses(figure: Figure, problem: Problem, best: Candidate) -> None:
    above, below = figure.subplots(2)
    observed, predicted = problem.target.values, problem.predict(best.formula)
    _scatter(above, observed, predicted, f"observed {problem.target.symbol}", "predicted")
    ends = _span(problem.target, 2)
    above.plot(ends, ends, color=_FIT)
    _scatter(below, predicted, observed - predicted, "predicted", "residual")
    below.axhline(0, color=_FIT)


def _telling_inputs(figure: Figure, problem: Problem) -> None:
    y = problem.target
    for panel, place in enumerate(np.argsort(-problem.relevance)[:_MOST_PANELS]):
        x = problem.inputs[place]
        _scatter(figure.add_subplot(2, 2, panel + 1), x.values, y.values, x.symbol, y.symbol)
