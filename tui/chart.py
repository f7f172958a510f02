"""Draw marks in a frame, through plotext.

It is given the marks as one block of characters. Point by point it would take longer than a key
may, and a point that is not finite or lies far outside the frame can abort the process.
"""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import plotext
from numpy.typing import NDArray
from rich.text import Text

from srtui.engine.text import printable
from srtui.tui.appearance import spelled_out
from srtui.tui.axes import Axis
from srtui.tui.lines import fitted
from srtui.tui.marks import Cells, Frame, Mark


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: list[Mark]  # the last is on top, and comes first in the legend
    notes: tuple[str, ...] = ()  # for the legend

    def y_ticks(self, height: int) -> dict[float, str]:
        return self.y.ticks(max(3, height // 3))

    def gutter(self, height: int) -> int:
        return max(map(len, self.y_ticks(height).values()))

    def draw(self, width: int, height: int, gutter: int) -> list[Text]:
        """`height` lines of `width` cells, with `gutter` cells for the labels on the left."""
        frame = Frame(self.x, self.y, width - gutter - 2, height - 4)
        lines = [fitted(spelled_out(printable(self.title)), width, "bold")]
        if frame.columns >= 4 and frame.rows >= 2:
            cells, owners = self._stacked(frame)
            top, *body = map(Text, self._framed(cells, frame, gutter))
            for line, row in zip(body, owners.tolist(), strict=False):
                start = gutter + 1
                for style, run in groupby(self.marks[n].style if n >= 0 else "" for n in row):
                    end = start + len(list(run))
                    line.stylize(style, start, end)
                    start = end
            legend = self._legend(set(np.unique(owners).tolist()), frame.columns)
            lines += [top[: gutter + 1] + legend + top[gutter + 1 + legend.cell_len :], *body]
        lines += [Text() for _ in range(height - len(lines))]
        for line in lines:
            line.truncate(width, overflow="ellipsis", pad=True)
        return lines[:height]

    def _stacked(self, frame: Frame) -> tuple[Cells, NDArray[np.int64]]:
        """The topmost character of each cell, and the index of its mark or -1."""
        cells, owners = frame.blank + ord(" "), np.full((frame.rows, frame.columns), -1)
        for index, mark in enumerate(self.marks):
            with np.errstate(all="ignore"):
                own = mark.cells(frame)
            cells, owners = np.where(own, own, cells), np.where(own, index, owners)
        return cells, owners

    def _legend(self, seen: set[int], room: int) -> Text:
        """The notes, the marks that show and then the others, as many as there is room for."""
        marks = list(enumerate(self.marks))[::-1]
        entries = [
            Text.assemble((mark.key, mark.style), f" {spelled_out(mark.label)}")
            for index, mark in marks
            if mark.label and index in seen
        ]
        unseen = [mark.if_unseen for index, mark in marks if index not in seen]
        legend = Text()
        for entry in [
            *map(Text, self.notes),
            *entries,
            *(Text(spelled_out(n)) for n in unseen if n),
        ]:
            if legend.cell_len + entry.cell_len + 2 <= room:
                legend += Text.assemble(" ", entry, " ")
        return legend

    def _framed(self, cells: Cells, frame: Frame, gutter: int) -> list[str]:
        columns, rows = frame.columns, frame.rows
        plotext.terminal.limit(False, False)
        figure = plotext.figure
        figure.clear()
        figure.plot_size(gutter + columns + 2, rows + 3)
        figure.theme("colorless")
        block = "\n".join("".join(map(chr, row)) for row in cells.tolist())
        marker = plotext.marker(plotext.colorize(block))
        figure.draw(figure.signal([0.5 / columns], [1 - 0.5 / rows], marker=marker))
        longest = max(map(len, self.x.ticks(5).values()))
        x_ticks = self.x.ticks(columns // (longest + 6))
        y_ticks = {place: text.rjust(gutter) for place, text in self.y_ticks(rows + 4).items()}
        for name, ticks, count in (("x", x_ticks, columns), ("y", y_ticks, rows)):
            by_cell = {min(int(place * count), count - 1): text for place, text in ticks.items()}
            figure.ruler(name).lim(0, 1)
            figure.ruler(name).alignment(lim="edge")
            figure.ruler(name).ticks([(n + 0.5) / count for n in by_cell], list(by_cell.values()))
        return Text.from_ansi(figure.build().string()).plain.splitlines()
