"""What the user has chosen to look at, and the rows and numbers that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from srtui.engine.arrays import Integers, Mask
from srtui.engine.candidate import Candidate
from srtui.engine.data.table import Column
from srtui.engine.misses import Misses
from srtui.engine.problem import Problem
from srtui.engine.uncertainty import Uncertainty
from srtui.tui.axes import Axis, axis_for

type View = Literal["fit", "front", "residuals", "slice"]

# On more rows than this, a pass over them all would delay each move of the cursor.
QUICK_ROWS = 50_000
_MOST_DRAWN, _WORST_KEPT = 1000, 20
_MOST_FOR_A_MEDIAN = 50_000
_DOWN_WEIGHTED = 0.5  # of the median weight


@dataclass
class Look:
    view: View = "fit"
    along: int = 0  # the input that runs across
    logs: dict[str, bool] = field(default_factory=dict)  # by symbol, where the user has chosen
    windows: dict[str, Axis] = field(default_factory=dict)  # by symbol, once zoomed or panned
    pinned: Candidate | None = None
    picked: int | None = None  # a row of the problem
    worst: list[int] = field(default_factory=list)  # the rows just picked for being the worst
    held: int | None = None  # the row that a slice goes through, if not the medians


@dataclass(frozen=True, eq=False)
class Scene:
    """Good until `look` changes."""

    problem: Problem
    candidate: Candidate | None
    look: Look
    front: Sequence[Candidate] = ()

    @property
    def input(self) -> Column:
        return self.problem.inputs[self.look.along]

    @property
    def is_against_observed(self) -> bool:
        """Whether the fit is shown as predicted against observed, for want of one curve."""
        has_no_curve = self.candidate is not None and len(self.problem.inputs) > 1
        return has_no_curve and self.look.view in ("fit", "front")

    @property
    def across(self) -> Column:
        """The column that zooming, panning and the row cursor move along."""
        return self.problem.target if self.is_against_observed else self.input

    @property
    def x(self) -> Axis:
        return self.look.windows.get(self.across.symbol) or self.whole(self.across)

    def whole(self, column: Column) -> Axis:
        return _whole_axis(column, self.look.logs.get(column.symbol))

    @property
    def is_moved(self) -> bool:
        return self.across.symbol in self.look.windows

    @property
    def rival(self) -> Candidate | None:
        pinned, selected = self.look.pinned, self.candidate
        return pinned if pinned and selected and pinned.key != selected.key else None

    @cached_property
    def rows(self) -> Integers:
        """Those that are drawn, from left to right."""
        problem, values = self.problem, self.across.values
        wanted = [] if self.look.picked is None else [self.look.picked]
        if self.candidate and _MOST_DRAWN < problem.rows <= QUICK_ROWS:
            wanted += worst_rows(problem, self.candidate)
        more = np.array(wanted, np.int64)
        rows = np.union1d(_thinned(problem, self.across, self.x), more[self.x.holds(values[more])])
        return rows[np.argsort(values[rows], kind="stable")]

    @cached_property
    def drawn(self) -> Problem:
        return self.problem.on_rows(self.rows)

    @cached_property
    def misses(self) -> Misses:
        """Of the rows that are drawn."""
        return Misses(self.drawn, self.candidate)

    @cached_property
    def is_light(self) -> Mask:
        """The drawn rows that count for little or nothing."""
        if self.problem.aim.loss != "weighted":
            return self.misses.is_outlier
        typical = float(np.median(self.problem.sample.weights))
        return self.misses.is_outlier | (self.drawn.weights < _DOWN_WEIGHTED * typical)

    @cached_property
    def held(self) -> dict[str, float]:
        """The other inputs, on a slice."""
        others, row = (c for c in self.problem.inputs if c is not self.input), self.look.held
        return {c.symbol: _median(c) if row is None else float(c.values[row]) for c in others}


@lru_cache(maxsize=16)
def uncertainty_of(problem: Problem, candidate: Candidate) -> Uncertainty:
    """Shared by the plots and the detail, so that the covariance is worked out once."""
    return Uncertainty(problem, candidate)


@lru_cache(maxsize=16)
def worst_rows(problem: Problem, candidate: Candidate) -> list[int]:
    """Of the whole problem, worst first."""
    sizes = np.nan_to_num(np.abs(Misses(problem, candidate).residuals), nan=np.inf)
    worst = np.argpartition(-sizes, min(_WORST_KEPT, problem.rows - 1))[:_WORST_KEPT]
    return [int(row) for row in worst[np.argsort(-sizes[worst], kind="stable")]]


@lru_cache(maxsize=16)
def _whole_axis(column: Column, is_log: bool | None) -> Axis:
    return axis_for(column.values, is_log)


@lru_cache(maxsize=64)
def _median(column: Column) -> float:
    """Always a value that some row has, since an input may take only a few."""
    values = column.values
    if len(values) > _MOST_FOR_A_MEDIAN:
        values = np.random.default_rng(0).choice(values, _MOST_FOR_A_MEDIAN)
    return float(np.quantile(values, 0.5, method="lower"))


@lru_cache(maxsize=4)
def _thinned(problem: Problem, across: Column, window: Axis) -> Integers:
    """The rows in the window or, of too many, a fixed sample with the extremes."""
    rows = np.flatnonzero(window.holds(across.values))
    if len(rows) <= _MOST_DRAWN:
        return rows
    columns = across.values[rows], problem.target.values[rows]
    extremes = rows[[end(values) for values in columns for end in (np.argmin, np.argmax)]]
    return np.union1d(np.random.default_rng(0).choice(rows, _MOST_DRAWN, replace=False), extremes)
