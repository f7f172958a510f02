"""The charts of a scene, and which of them each view has."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from srtui.engine.arrays import Floats, root_mean_square
from srtui.engine.candidate import Candidate
from srtui.engine.data.table import Column
from srtui.engine.formula.tree import evaluate
from srtui.engine.misses import Misses
from srtui.engine.text import counted
from srtui.tui.axes import Axis, axis_around_zero, axis_for
from srtui.tui.chart import Chart
from srtui.tui.marks import BLOCKS, DOTS, Band, Bins, ErrorBars, Mark, Points, Uprights
from srtui.tui.poles import poles
from srtui.tui.scene import QUICK_ROWS, Scene, uncertainty_of

PICKED, PINNED = "◆", "×"
FIT_STYLE, PINNED_STYLE, PICKED_STYLE = "cyan", "magenta", "bold reverse"
# The front's axes, in `Look.logs`. No column's symbol has a space.
SIZE, ERROR = "the size", "the error"

_CURVE_POINTS, _BAND_POINTS = 4000, 400
_MANY_ROWS = 150
_MOST_PINNED_POINTS = 40
_HEADROOM = 1.4  # between the other residuals and the outliers at the edge
_MOST_GAPS = 0.9  # of the pinned formula's, which the axis must span
_FEWEST_BINS, _MOST_BINS = 7, 25


def charts(scene: Scene, most: int) -> list[Chart]:
    """The view's charts, the chief one first. There is room for `most`, which is two or more."""
    view, inputs = scene.look.view, scene.problem.inputs
    if scene.candidate is None:
        return [fit_chart(scene), residual_chart(scene, scene.input)]
    if view == "residuals":
        turns = range(min(len(inputs), most - 1))
        columns = [inputs[(scene.look.along + turn) % len(inputs)] for turn in turns]
        return [*(residual_chart(scene, column) for column in columns), histogram(scene)]
    if view == "front":
        return [front_chart(scene), fit_chart(scene)]
    both = [fit_chart(scene), residual_chart(scene, scene.across)]
    return [*both, front_chart(scene)] if most > 3 and view == "fit" else both


def fit_chart(scene: Scene) -> Chart:
    return _against_observed(scene) if scene.is_against_observed else _curve_chart(scene)


def _curve_chart(scene: Scene) -> Chart:
    """With several inputs, this is a slice."""
    candidate, target, x = scene.candidate, scene.problem.target, scene.x
    along, grid = scene.input.values[scene.rows], x.grid(_CURVE_POINTS)
    heights = _adjusted(scene, along)
    curve, rival = (_curve(scene, shown, grid) for shown in (candidate, scene.rival))
    y = _axis_for_curves(scene, heights, grid, [curve, rival])

    line = _line(scene, grid, curve, "fit")
    shown = _within(y, heights)
    rows, picked = _rows(scene, along, shown), _picked(scene, along, shown)
    pinned = Points(grid, rival, PINNED, 3, style=PINNED_STYLE, label="pinned")
    marks = [*_band(scene, y), *_edges(scene), *_poles(scene), *_error_bars(scene, along, heights)]
    marks += _among(rows, [line, pinned]) + picked
    title = f"{_label(target, y)} against {_label(scene.input, x)}{_moved(scene)}"
    is_slice = candidate is not None and bool(scene.held)
    return Chart("slice: " * is_slice + title, x, y, marks, _left_off(scene, y, heights))


def _curve(scene: Scene, candidate: Candidate | None, along: Floats) -> Floats:
    if candidate is None:
        return along * np.nan
    return evaluate(candidate.formula, _on_slice(scene, along), len(along))


def _on_slice(scene: Scene, along: Floats) -> dict[str, Floats]:
    held = {symbol: np.broadcast_to(value, len(along)) for symbol, value in scene.held.items()}
    return held | {scene.input.symbol: along}


def _adjusted(scene: Scene, along: Floats) -> Floats:
    """The target, moved to the slice: each row misses the curve by as much as it misses the fit."""
    observed, misses = scene.drawn.target.values, scene.misses
    if scene.candidate is None or not scene.held:
        return observed
    curve = _curve(scene, scene.candidate, along)
    with np.errstate(all="ignore"):
        if scene.problem.aim.loss == "relative":
            return curve * observed / misses.predicted
        growth = misses.noise.sizes(curve) / misses.noise.sizes(misses.predicted)
        return curve + (observed - misses.predicted) * growth


def _axis_for_curves(scene: Scene, heights: Floats, grid: Floats, curves: list[Floats]) -> Axis:
    """It spans the rows and, past the data, as much of the curves as leaves the rows legible."""
    is_log = scene.whole(scene.problem.target).is_log
    on_curves = np.concatenate(curves)
    if np.isfinite(heights).sum() < 2 and np.isfinite(on_curves).any():
        middle = np.quantile(on_curves[np.isfinite(on_curves)], [0.02, 0.98], method="lower")
        return axis_for(np.concatenate([heights, middle]), is_log)
    heights = _spanned(scene, heights, is_log)
    of_rows = axis_for(heights, is_log)
    is_past = ~scene.whole(scene.input).holds(grid)
    # As far above and below the rows as the view reaches past them.
    places = scene.whole(scene.input).place(grid[[0, -1]])
    reach = max(-places[0], places[1] - 1)
    beyond = np.concatenate([curve[is_past] for curve in curves])
    is_near = np.abs(of_rows.place(beyond) - 0.5) <= 0.5 + reach
    return axis_for(np.concatenate([heights, beyond[is_near]]), is_log)


def _band(scene: Scene, y: Axis) -> Iterator[Mark]:
    if scene.candidate is None or not scene.candidate.values:
        return
    if scene.problem.rows > QUICK_ROWS and not scene.is_moved:
        yield Band(*np.empty((3, 0)), if_unseen="zoom for the 95% band")
        return
    grid = scene.x.grid(_BAND_POINTS)
    curve = _curve(scene, scene.candidate, grid)
    half = uncertainty_of(scene.problem, scene.candidate).band(_on_slice(scene, grid), len(grid))
    known = half[np.isfinite(half) & y.holds(curve)]
    unseen = f"95% band within ±{known.max():.2g}" if len(known) else "no band"
    with np.errstate(all="ignore"):
        band = Band(grid, curve - half, curve + half, style="dim", label="95%", if_unseen=unseen)
    yield band


def _error_bars(scene: Scene, x: Floats, y: Floats) -> Iterator[Mark]:
    if scene.problem.aim.loss == "weighted":
        # Among many rows they would merge into a wall.
        rows = scene.rows == scene.look.picked if len(x) > _MANY_ROWS else np.full(len(x), True)
        sigma = 1 / scene.drawn.weights[rows]
        unseen = "±σ too small to see" if rows.all() else "zoom for ±σ"
        yield ErrorBars(x[rows], y[rows] - sigma, y[rows] + sigma, label="±σ", if_unseen=unseen)


def _edges(scene: Scene) -> Iterator[Mark]:
    whole, x, values = scene.whole(scene.across), scene.x, scene.across.values
    if x.low < whole.low or x.high > whole.high:
        ends = np.array([values.min(), values.max()])
        yield Uprights(ends, "┊", style="dim", label="data ends")


def _poles(scene: Scene) -> Iterator[Mark]:
    for candidate, marker, style, label in (
        (scene.rival, "╳", PINNED_STYLE, "pinned pole"),
        (scene.candidate, "║", "red", "pole"),
    ):
        if candidate:
            found = poles(candidate.formula, scene.input.symbol, scene.held, scene.x)
            yield Uprights(found, marker, style=style, label=label)


def _against_observed(scene: Scene) -> Chart:
    observed, predicted, x = scene.drawn.target.values, scene.misses.predicted, scene.x
    y = axis_for(np.concatenate([observed, _spanned(scene, predicted, x.is_log)]), x.is_log)
    grid, shown = x.grid(_CURVE_POINTS), _within(y, predicted)
    pinned = []
    if scene.rival:
        pinned.append(_pinned(observed, scene.drawn.predict(scene.rival.formula)))
    marks = [_line(scene, grid, grid, "equal"), *_among(_rows(scene, observed, shown), pinned)]
    marks += _picked(scene, observed, shown)
    title = f"predicted against observed {_label(scene.problem.target, x)}{_moved(scene)}"
    return Chart(title, x, y, marks, _left_off(scene, y, predicted))


def residual_chart(scene: Scene, column: Column) -> Chart:
    """For the target, against the predicted value: any residuals lean with the observed one."""
    misses = scene.misses
    if column is scene.problem.target:
        x = axis_for(_spanned(scene, misses.predicted, scene.x.is_log), scene.x.is_log)
        along, name = _within(x, misses.predicted), "predicted"
    else:
        along, name = column.values[scene.rows], column.symbol
        x = scene.x if column is scene.across else scene.whole(column)
    spanned = misses.residuals[~misses.is_outlier] * (_HEADROOM if misses.is_outlier.any() else 1)
    y, pinned = axis_around_zero(spanned), []
    if scene.rival:
        # Where the pinned formula lies, so that the rows can be seen to follow it or the zero line.
        gaps = (scene.drawn.predict(scene.rival.formula) - misses.predicted) * misses.scale
        most = np.sort(np.abs(gaps))[: math.ceil(_MOST_GAPS * len(gaps))]
        y = axis_around_zero(np.concatenate([spanned, most]))
        pinned.append(_pinned(along, _within(y, gaps)))
        if not scene.held and len(along):  # one input, and so a whole curve
            grid = x.grid(_CURVE_POINTS)
            gaps = _curve(scene, scene.rival, grid) - _curve(scene, scene.candidate, grid)
            gaps *= np.interp(grid, along, misses.scale)
            pinned = [Points(grid, gaps, PINNED, 2, style=PINNED_STYLE, label="pinned")]
    grid, shown = x.grid(_BAND_POINTS), _within(y, misses.residuals)
    marks: list[Mark] = [Points(grid, np.zeros(len(grid)), "─", style=FIT_STYLE)]
    marks += _edges(scene) if column is scene.across else []
    marks += _among(_rows(scene, along, shown), pinned) + _picked(scene, along, shown)
    title = f"{misses.name} against {name}{' (log)' * x.is_log}"
    title += _moved(scene) if scene.look.view == "residuals" else ""
    return Chart(title, x, y, marks, _left_off(scene, y, misses.residuals))


def histogram(scene: Scene) -> Chart:
    """Outliers are only counted, or they would squeeze the rest into one bin."""
    problem = scene.problem if scene.problem.rows <= QUICK_ROWS else scene.problem.sample
    misses = Misses(problem, scene.candidate)
    residuals = misses.residuals[~misses.is_outlier & np.isfinite(misses.residuals)]
    x = axis_around_zero(residuals)
    bins = min(max(round(math.sqrt(len(residuals))), _FEWEST_BINS), _MOST_BINS) | 1
    counts = np.histogram(x.place(residuals), bins, (0, 1))[0].astype(float)
    notes = [f"RMS {root_mean_square(residuals):.3g}"] if len(residuals) else []
    if rest := problem.rows - len(residuals):
        notes.insert(0, f"less {counted(rest, 'outlier')}")
    if problem is not scene.problem:
        notes.insert(0, f"{problem.rows:,} sampled")
    y = Axis(0, max(2.0, float(counts.max())))
    return Chart(f"histogram of {misses.name}", x, y, [Bins(counts, style=FIT_STYLE)], tuple(notes))


def front_chart(scene: Scene) -> Chart:
    def points(shown: Sequence[Candidate | None], marker: str, style: str, label: str) -> Points:
        pairs = [(c.size, max(c.error, scene.problem.finest)) for c in shown if c]
        sizes, errors = np.array(pairs, float).reshape(-1, 2).T
        return Points(sizes, errors, marker, style=style, label=label)

    marks = [
        points(scene.front, "●", "", "best of its size"),
        points([scene.rival], PINNED, PINNED_STYLE, "pinned"),
        points([scene.candidate], "◆", FIT_STYLE, "selected"),
    ]
    sizes, errors = np.concatenate([m.x for m in marks]), np.concatenate([m.y for m in marks])
    x = axis_for(sizes, scene.look.logs.get(SIZE, False))
    y = axis_for(errors, scene.look.logs.get(ERROR, bool(errors.max() / 10 > errors.min())))
    title = f"error{' (log)' * y.is_log} against size{' (log)' * x.is_log}"
    return Chart(title, x, y, [*marks])


def _rows(scene: Scene, x: Floats, y: Floats) -> list[Points]:
    """Those that count in full, then the others."""
    light, marker = scene.is_light, DOTS if len(x) > _MANY_ROWS else "●"
    label = "outlier" if scene.misses.noise.limit else "down-weighted"
    return [Points(x[~light], y[~light], marker), Points(x[light], y[light], "○", label=label)]


def _line(scene: Scene, x: Floats, y: Floats, label: str) -> Mark:
    """Never in the same characters as the rows."""
    marker = BLOCKS if len(scene.rows) > _MANY_ROWS else DOTS
    return Points(x, y, marker, style=FIT_STYLE, label=label)


def _among(rows: list[Points], curves: list[Mark]) -> list[Mark]:
    """A few rows hide little of a curve, and many would bury it."""
    full, light = rows
    return [full, *curves, light] if full.marker == DOTS else [*curves, full, light]


def _picked(scene: Scene, x: Floats, y: Floats) -> list[Mark]:
    is_picked = scene.rows == scene.look.picked
    return [Points(x[is_picked], y[is_picked], PICKED, style=PICKED_STYLE)]


def _pinned(x: Floats, y: Floats) -> Mark:
    """At few enough rows to leave the selected candidate in sight."""
    step = max(1, math.ceil(len(x) / _MOST_PINNED_POINTS))
    points = x[::step], y[::step], PINNED, 1 + (step == 1)
    return Points(*points, style=PINNED_STYLE, label="pinned", if_unseen=f"{PINNED} hidden by rows")


def _spanned(scene: Scene, heights: Floats, is_log: bool) -> Floats:
    """Without the outliers that lie so far off that they would flatten the rest."""
    is_inlier = ~scene.misses.is_outlier
    places = axis_for(heights[is_inlier], is_log).place(heights)
    spanned: Floats = heights[is_inlier | (np.abs(places - 0.5) <= 1) | ~is_inlier.any()]
    return spanned


def _within(axis: Axis, values: Floats) -> Floats:
    """What is off the scale stands at its edge."""
    places = axis.place(values)
    return np.where((places < 0) | (places >= 1), axis.at(np.clip(places, 0.001, 0.999)), values)


def _left_off(scene: Scene, y: Axis, heights: Floats) -> tuple[str, ...]:
    """Notes on the rows that are not where their values would put them."""
    is_hidden = y.is_log & (heights <= 0)
    hidden = is_hidden.sum() + (np.sum(scene.across.values <= 0) if scene.x.is_log else 0)
    moved = np.sum(np.isfinite(heights) & ~is_hidden & ~y.holds(heights))
    counts = {"off scale": moved, "hidden by log": hidden}
    return tuple(f"{count:,} {fate}" for fate, count in counts.items() if count)


def _moved(scene: Scene) -> str:
    whole, x = scene.whole(scene.across), scene.x
    if x.low < whole.low or x.high > whole.high:
        return ", past the data"
    return ", zoomed" if scene.is_moved else ""


def _label(column: Column, axis: Axis) -> str:
    label = f"{column.symbol} [{column.full_unit}]" if column.unit else column.symbol
    return f"{label} (log)" if axis.is_log else label
