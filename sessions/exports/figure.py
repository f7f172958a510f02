"""A figure for a paper: the data, the fit with its band, and the residuals."""

import io
import math
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from srtui.engine.arrays import Floats, Mask, suits_log_axis
from srtui.engine.data.table import Column
from srtui.engine.errors import SrtuiError, first_line
from srtui.engine.formula.tree import size
from srtui.engine.misses import Misses
from srtui.engine.prediction import predict
from srtui.engine.text import printable
from srtui.engine.wording import loss_in_words
from srtui.sessions.exports import typeset
from srtui.sessions.exports.result import Result, label_of

_WIDTH = 5.5  # inches
_MOST_POINTS, _MOST_AS_VECTORS, _MOST_ERROR_BARS = 20_000, 2_000, 500
_CURVE_POINTS = 600
_MOST_PANELS, _PANELS_IN_A_ROW = 6, 3
_FEWEST_IN_A_SERIES = 4  # rows, on average
_RATIO_FOR_LOG_FRONT = 30
_LARGEST_VALUE = 1e280  # beyond it an axis's margin overflows, and matplotlib draws nothing
_LONGEST_LABEL, _LARGEST_TITLE, _SMALLEST_TYPE = 40, 60, 6.5  # characters, nodes, points
# Okabe and Ito's colours, which the colour-blind can tell apart, each with a marker of its own.
_SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_MARKERS = "os^Dv<>"
_INK = "#222222"
_SHADE: dict[str, Any] = {"alpha": 0.22, "linewidth": 0}
_BAND = "95% confidence band"
_FALLBACK_FONTS = ("Noto Sans CJK JP", "WenQuanYi Zen Hei", "Droid Sans Fallback")
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.formatter.use_mathtext": True,
    "axes.formatter.limits": (-3, 5),
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "savefig.dpi": 300,
    "svg.hashsalt": "srtui",
}
# With no date, the same fit gives the same file.
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# matplotlib's settings are global.
_DRAWING = threading.Lock()


def picture(result: Result, format: str, with_formula: bool = True) -> bytes:
    return _rendered(lambda: fit_figure(result, with_formula), format)


def front_picture(result: Result, format: str) -> bytes:
    return _rendered(lambda: _front_figure(result), format)


def fit_figure(result: Result, with_formula: bool = True) -> Figure:
    figure, formula = _Drawing(result).figure(), result.candidate.rounded_formula
    if with_formula and size(formula) <= _LARGEST_TITLE:
        _entitle(figure, typeset.equation(result, formula, typeset.LATEX))
    return figure


def _rendered(draw: Callable[[], Figure], format: str) -> bytes:
    installed = set(font_manager.get_font_names())
    fonts = {"font.family": ["DejaVu Sans", *(f for f in _FALLBACK_FONTS if f in installed)]}
    file = io.BytesIO()
    # From the defaults, since the user's own settings may hand every label to TeX.
    style = matplotlib.style.context(["default", _STYLE | fonts])
    with _DRAWING, style, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            draw().savefig(file, format=format, metadata=_METADATA.get(format))
        except (OverflowError, ValueError) as error:
            raise SrtuiError(f"the figure cannot be drawn: {first_line(error)}") from error
    return file.getvalue()


class _Drawing:
    def __init__(self, result: Result) -> None:
        self._result, problem = result, result.problem
        if problem.rows > _MOST_POINTS:
            rows = np.random.default_rng(0).choice(problem.rows, _MOST_POINTS, replace=False)
            problem = problem.on_rows(rows)
        self._rows, self._observed = problem, problem.target.values
        self._fitted = result.on(problem)
        used = {column.symbol for column in result.inputs}
        self._inputs = [c for c in problem.inputs if c.symbol in used] or [problem.inputs[0]]
        for column in (problem.target, *self._inputs):
            if np.abs(column.values).max() > _LARGEST_VALUE:
                raise SrtuiError(f"'{column.name}' has values too large to draw")
        self._misses = Misses(problem, result.candidate)
        self._is_outlier, self._residuals = self._misses.is_outlier, self._misses.residuals
        self._sigmas = 1 / problem.weights if problem.aim.loss == "weighted" else None

    def figure(self) -> Figure:
        if len(self._inputs) == 1:
            return self._curves(self._inputs[0], None)
        if len(self._inputs) == 2:
            levels = {column: len(np.unique(column.values)) for column in self._inputs}
            few, many = sorted(levels, key=levels.__getitem__)
            if levels[few] <= min(len(_SERIES), self._rows.rows / _FEWEST_IN_A_SERIES):
                return self._curves(many, few)
        return self._against_prediction()

    @property
    def _residual_label(self) -> str:
        name, unit = self._misses.name, self._rows.target.unit
        label = f"{name} ({unit})" if unit and name == "residual" else name
        return _literal(label[0].upper() + label[1:])

    def _curves(self, along: Column, held: Column | None) -> Figure:
        """One curve, or one for each value of an input that has few."""
        figure = Figure((_WIDTH, 4.6), layout="constrained")
        main, lower = figure.subplots(2, sharex=True, height_ratios=(3, 1))
        main.set(xscale=_scale(along.values), yscale=_scale(self._observed))
        series = list(self._series(held))
        for place, (rows, _, name) in enumerate(series):
            look = {"color": _SERIES[place], "marker": _MARKERS[place]}
            self._data(main, along.values, rows, name, look)
            self._scatter(lower, along.values, self._residuals, rows, look)
        main.update_datalim(np.column_stack([along.values, self._fitted.values])[~self._is_outlier])
        main.autoscale_view()
        main.set_ylim(main.get_ylim())  # a pole or a wide band must not crush the data
        for place, (rows, fixed, _) in enumerate(series):
            colour = _SERIES[place if held else 1]
            self._curve(main, along.symbol, along.values[rows], fixed, colour)
        if held is None and self._sigmas is None:  # where it is too thin to see, it shows here
            order = np.argsort(along.values)[:: math.ceil(self._rows.rows / _CURVE_POINTS)]
            reach = ((self._fitted.upper - self._fitted.values) * self._misses.scale)[order]
            lower.fill_between(along.values[order], -reach, reach, color=_SERIES[1], **_SHADE)
        main.set_ylabel(_label(self._rows.target))
        self._finish_residuals(lower, along, is_first=True)
        figure.align_ylabels()
        return self._finish(figure, main)

    def _series(self, held: Column | None) -> Iterator[tuple[Mask, dict[str, float], str]]:
        if held is None:
            yield np.ones(self._rows.rows, dtype=np.bool_), {}, self._data_name
            return
        for level in np.unique(held.values):
            name = _name(held.symbol) + _literal(f" = {level:.6g} {held.unit or ''}".rstrip())
            yield held.values == level, {held.symbol: level}, name

    @property
    def _data_name(self) -> str:
        return "Data" if self._sigmas is None or self._rows.rows > _MOST_ERROR_BARS else "Data ± σ"

    def _curve(
        self, axes: Axes, symbol: str, x: Floats, fixed: dict[str, float], colour: str
    ) -> None:
        spaced = np.geomspace if axes.get_xscale() == "log" else np.linspace
        grid = np.union1d(spaced(x.min(), x.max(), _CURVE_POINTS), x[:_CURVE_POINTS])
        columns = {symbol: grid} | {name: np.full(len(grid), at) for name, at in fixed.items()}
        curve = predict(self._result.candidate, self._result.uncertainty, columns, len(grid))
        low, high = axes.get_ylim()
        # Across a pole it leaves by one edge and returns by the other, with no line between.
        side = (curve.values > high).astype(int) - (curve.values < low)
        jumps = np.flatnonzero(side[:-1] * side[1:] < 0) + 1
        line = np.insert(grid, jumps, np.nan), np.insert(curve.values, jumps, np.nan)
        axes.plot(*line, color=colour, linewidth=1.2, zorder=3, label="" if fixed else "Fit")
        if np.any(curve.upper > curve.lower):
            lower, upper = np.clip([curve.lower, curve.upper], low, high)
            axes.fill_between(grid, lower, upper, color=colour, label=_BAND, **_SHADE)

    def _against_prediction(self) -> Figure:
        """With the residuals against each input below."""
        inputs, fitted = self._inputs[:_MOST_PANELS], self._fitted
        lines = math.ceil(len(inputs) / _PANELS_IN_A_ROW)
        across = math.ceil(len(inputs) / lines)
        figure = Figure((_WIDTH, 3.6 + 1.4 * lines), layout="constrained")
        grid = figure.add_gridspec(1 + lines, across, height_ratios=(3, *[1] * lines))
        main, scale = figure.add_subplot(grid[0, :]), _scale(self._observed)
        main.set(xscale=scale, yscale=scale)
        if scale == "log" and not np.all(fitted.values > 0):  # which would hide the worst rows
            main.set(xscale="linear", yscale="linear")
        rows, look = np.ones(self._rows.rows, dtype=np.bool_), {"color": _SERIES[0], "marker": "o"}
        self._data(main, fitted.values, rows, self._data_name, look)
        ends = np.nanmin(fitted.values), np.nanmax(fitted.values)
        main.plot(ends, ends, color=_SERIES[1], linewidth=1.2, zorder=3, label="Fit")
        main.set_ylim(main.get_ylim())
        if np.any(fitted.upper > fitted.lower):  # each row has its own, so they form no ribbon
            x, low, high = (part[:_MOST_AS_VECTORS] for part in fitted)
            main.vlines(x, low, high, color=_SERIES[1], alpha=0.25, lw=3, zorder=1, label=_BAND)
        target = _label(self._rows.target)
        main.set(xlabel=f"Predicted {target}", ylabel=f"Observed {target}")
        for place, column in enumerate(inputs):
            panel = figure.add_subplot(grid[1 + place // across, place % across])
            panel.set_xscale(_scale(column.values))
            self._scatter(panel, column.values, self._residuals, rows, look)
            self._finish_residuals(panel, column, is_first=place % across == 0)
        return self._finish(figure, main)

    def _data(self, axes: Axes, x: Floats, rows: Mask, name: str, look: dict[str, Any]) -> None:
        if self._sigmas is not None and self._rows.rows <= _MOST_ERROR_BARS:
            y, sigmas = self._observed[rows], self._sigmas[rows]
            axes.errorbar(x[rows], y, sigmas, fmt="none", ecolor=look["color"], elinewidth=0.7)
        self._scatter(axes, x, self._observed, rows, look | {"label": name})

    def _scatter(self, axes: Axes, x: Floats, y: Floats, rows: Mask, look: dict[str, Any]) -> None:
        count = self._rows.rows
        kept, apart = rows & ~self._is_outlier, rows & self._is_outlier
        is_crowded = count > _MOST_AS_VECTORS
        points = 4 if count <= 100 else 1.2 if is_crowded else 2.8
        axes.plot(x[kept], y[kept], ls="", ms=points, mew=0, rasterized=is_crowded, **look)
        if apart.any():
            axes.plot(
                x[apart], y[apart], "x", color=_INK, ms=4, mew=0.8, label="Outlier, set aside"
            )

    def _finish_residuals(self, axes: Axes, along: Column, is_first: bool) -> None:
        residuals, label = self._residuals, self._residual_label
        reach = 1.15 * float(np.max(np.abs(residuals[np.isfinite(residuals)]), initial=0)) or 1.0
        axes.axhline(0, color=_INK, linewidth=0.6)
        axes.set(xlabel=_label(along), ylim=(-reach, reach), ylabel=label if is_first else "")
        axes.tick_params(labelleft=is_first)
        axes.yaxis.get_offset_text().set_visible(is_first)

    def _finish(self, figure: Figure, main: Axes) -> Figure:
        handles, labels = main.get_legend_handles_labels()
        entries = dict(zip(labels, handles, strict=True))
        entries = dict(sorted(entries.items(), key=lambda entry: entry[0] == _BAND))
        shown, total = self._rows.rows, self._result.problem.rows
        where = self._rows.aim.where
        notes = [
            f"{shown:,} of {total:,} rows" * (shown < total),
            where and _literal(where.strip()),
        ]
        title = ", ".join(filter(None, notes)) or None
        if len(entries) > 4 or shown > _MOST_AS_VECTORS:  # there is no room among the data
            figure.legend(
                entries.values(), entries, loc="outside lower center", ncols=4, title=title
            )
        else:
            main.legend(entries.values(), entries, loc="best", title=title)
        return figure


def _entitle(figure: Figure, latex: str) -> None:
    """With the formula, if it can be set on one line in legible type."""
    title = figure.axes[0].set_title(f"${latex}$".replace(r"\frac", r"\dfrac"), pad=6, va="bottom")
    try:
        inches = title.get_window_extent().width / figure.dpi
    except RecursionError, ValueError:  # nested too deeply for matplotlib's parser
        inches = math.inf
    points = float(title.get_fontsize()) * min(1, 0.85 * _WIDTH / inches)
    if points < _SMALLEST_TYPE:
        title.set_text("")
    else:
        title.set_fontsize(points)


def _front_figure(result: Result) -> Figure:
    front, chosen, finest = result.snapshot.front, result.candidate, result.problem.finest
    figure = Figure((_WIDTH, 2.6), layout="constrained")
    axes = figure.subplots()
    errors = np.maximum([candidate.error for candidate in front], finest)
    sizes = [candidate.size for candidate in front]
    axes.plot(sizes, errors, "o-", drawstyle="steps-post", color=_SERIES[0], ms=4, label="Front")
    mark = chosen.size, max(chosen.error, finest)
    axes.plot(*mark, "D", color=_SERIES[1], mfc="none", ms=9, label="This formula")
    axes.set(xlabel="Size", ylabel=_literal(loss_in_words(result.problem)))
    is_wide = errors.max(initial=0) > _RATIO_FOR_LOG_FRONT * errors.min(initial=np.inf)
    axes.set_yscale("log" if is_wide else "linear")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(loc="lower left")
    return figure


def _scale(values: Floats) -> str:
    return "log" if suits_log_axis(values) else "linear"


def _label(column: Column) -> str:
    unit = f" ({column.full_unit})" if column.unit else ""
    return _name(label_of(column).removesuffix(unit)) + _literal(unit)


def _name(name: str) -> str:
    """V_out is set as in the formula."""
    symbol = typeset.latex_symbol(name) if len(name) <= _LONGEST_LABEL else None
    return f"${symbol}$" if symbol else _literal(name)


def _literal(text: str) -> str:
    """Text that matplotlib will not read as mathematics, cut to fit beside an axis."""
    text = printable(text)
    if len(text) > _LONGEST_LABEL:
        text = f"{text[: _LONGEST_LABEL - 1]}…"
    return text.replace("$", r"\$")
