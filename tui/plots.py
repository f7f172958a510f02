"""The plots pane: it lays out a view's charts, and keeps what the user chose to look at."""

from collections.abc import Sequence

import numpy as np
from rich.text import Text

from srtui.engine.candidate import Candidate
from srtui.engine.problem import Problem
from srtui.tui import steering
from srtui.tui.captions import captions
from srtui.tui.chart import Chart
from srtui.tui.lines import LinesWidget
from srtui.tui.scene import Look, Scene
from srtui.tui.views import charts

_HEIGHT_TO_STACK, _HEIGHT_FOR_EACH = 24, 10
_LEAST_FOR_CHARTS = 7


class Plots(LinesWidget):
    def __init__(self) -> None:
        super().__init__()
        self._problem: Problem | None = None
        self._candidate: Candidate | None = None
        self._front: Sequence[Candidate] = ()
        self._look = Look()

    def show(self, problem: Problem, candidate: Candidate | None, front: list[Candidate]) -> None:
        if self._problem and problem is not self._problem:
            self._look = _carried_over(self._look, self._problem, problem)
        has_changed = problem is not self._problem or candidate is not self._candidate
        shows_front = self._look.view == "front" or self.size.height >= _HEIGHT_TO_STACK
        has_changed |= shows_front and front != self._front
        self._problem, self._candidate, self._front = problem, candidate, front
        if has_changed:
            self.redraw()

    @property
    def picked_row(self) -> int | None:
        """Its index in the table."""
        if self._problem is None or self._look.picked is None:
            return None
        return int(np.flatnonzero(self._problem.mask)[self._look.picked])

    def pick_worst(self) -> str:
        return self.steer(steering.pick_worst)

    def steer(self, change: steering.Change) -> str:
        """Returns a remark for the user, which may be empty."""
        if self._problem is None:
            return ""
        remark = change(Scene(self._problem, self._candidate, self._look, self._front))
        self.redraw()
        return remark

    def draw(self, width: int, height: int) -> list[Text]:
        if self._problem is None:
            return []
        scene = Scene(self._problem, self._candidate, self._look, self._front)
        below = captions(scene)
        if height >= _HEIGHT_TO_STACK:
            below = [part for line in below for part in self._on_two_lines(line, width)]
        below = below[max(0, len(below) - max(0, height - _LEAST_FOR_CHARTS)) :]
        for line in below:
            line.truncate(width, overflow="ellipsis")
        room = height - len(below)
        with np.errstate(all="ignore"):
            stack = charts(scene, max(2, height // _HEIGHT_FOR_EACH))
        if height < _HEIGHT_TO_STACK:
            return _beside(stack, width, room) + below
        return _stacked(stack, width, room, are_equal=scene.look.view == "residuals") + below

    def _on_two_lines(self, text: Text, width: int) -> list[Text]:
        first, *rest = text.wrap(self.app.console, width)
        for line in rest:
            line.rstrip()
        return [first, Text(" ").join(rest)] if rest else [first]


def _beside(pair: list[Chart], width: int, height: int) -> list[Text]:
    left = width * 11 // 20
    drawn = [
        chart.draw(share, height, chart.gutter(height))
        for chart, share in zip(pair, (left, width - left - 1), strict=True)
    ]
    return [Text(" ").join(parts) for parts in zip(*drawn, strict=True)]


def _stacked(stack: list[Chart], width: int, height: int, are_equal: bool) -> list[Text]:
    """Unless they are equal, the first is twice as tall as each other."""
    others = [height // (len(stack) + (not are_equal))] * (len(stack) - 1)
    sized = list(zip(stack, [height - sum(others), *others], strict=True))
    gutter = max(chart.gutter(rows) for chart, rows in sized)
    return [line for chart, rows in sized for line in chart.draw(width, rows, gutter)]


def _carried_over(look: Look, old: Problem, new: Problem) -> Look:
    """What still applies. A pinned candidate does not, since it was fitted to the old problem."""
    view = "fit" if look.view == "slice" and len(new.inputs) == 1 else look.view
    # A filter can drop an input that it holds steady, and a refit can bring another table.
    if _outline(old) != _outline(new):
        return Look(view)

    def same_row(row: int | None) -> int | None:
        if row is None or not new.mask[in_table := np.flatnonzero(old.mask)[row]]:
            return None
        return int(new.mask[:in_table].sum())

    picked, held = same_row(look.picked), same_row(look.held)
    return Look(view, look.along, look.logs, look.windows, picked=picked, held=held)


def _outline(problem: Problem) -> tuple[str, list[str], int]:
    return problem.target.name, list(problem.columns), len(problem.mask)
