"""Draw points through plotext.

It is given only finite points inside the frame, in coordinates from 0 to 1: anything else can abort
the process. A curve is a dense set of points, so that no line is ever drawn across a pole.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import plotext
from numpy.typing import NDArray
from rich.text import Text

from srtui.engine.arrays import Floats
from srtui.tui.axes import Axis

DOTS = "braille"  # eight to a character
_COLOUR = "cyan"
_BRAILLE = 0x2800
_BRAILLE_DOTS = np.array([[64, 128], [4, 32], [2, 16], [1, 8]], dtype=np.uint32)  # bottom row first


@dataclass(frozen=True)
class Series:
    x: Floats
    y: Floats
    marker: str
    is_coloured: bool = False


@dataclass(frozen=True)
class Chart:
    title: Text
    x: Axis
    y: Axis
    series: list[Series]  # the last is on top

    def y_ticks(self, height: int) -> dict[float, str]:
        return self.y.ticks(max(3, height // 3))

    def gutter(self, height: int) -> int:
        return max(map(len, self.y_ticks(height).values()))

    def draw(self, width: int, height: int, gutter: int) -> list[Text]:
        """`height` lines of `width` cells, with `gutter` cells for the labels on the left."""
        columns, rows = width - gutter - 2, height - 4
        lines = [self.title.copy()]
        if columns >= 4 and rows >= 2:
            plotext.terminal.limit(False, False)
            figure = plotext.figure
            figure.clear()
            figure.plot_size(width, height - 1)
            figure.theme("colorless")
            for column, row, marker in self._markers(columns, rows):
                x, y = (column + 0.5) / columns, 1 - (row + 0.5) / rows
                figure.draw(figure.signal([x], [y], marker=marker))
            longest = max(map(len, self.x.ticks(5).values()))
            x_ticks = self.x.ticks(columns // (longest + 6))
            y_ticks = {place: text.rjust(gutter) for place, text in self.y_ticks(height).items()}
            for name, ticks, cells in (("x", x_ticks, columns), ("y", y_ticks, rows)):
                centres = [(min(int(place * cells), cells - 1) + 0.5) / cells for place in ticks]
                figure.ruler(name).lim(0, 1)
                figure.ruler(name).alignment(lim="edge")
                figure.ruler(name).ticks(centres, list(ticks.values()))
            lines += Text.from_ansi(figure.build().string()).split()
        lines += [Text() for _ in range(height - len(lines))]
        for line in lines:
            line.truncate(width, overflow="ellipsis", pad=True)
        return lines[:height]

    def _markers(self, columns: int, rows: int) -> Iterator[tuple[int, int, object]]:
        """All plain cells as one block, then each coloured run, placed by their top left cells.

        Point by point, plotext would take longer than a key may.
        """
        layers = np.zeros((2, rows, columns), np.uint32)
        for series in self.series:
            cells = self._cells(series, columns, rows)
            layers[:, cells > 0] = 0
            layers[int(series.is_coloured)] += cells
        # plotext keeps one marker a cell, and this cell is the block's.
        layers[:, 0, 0] = layers[:, 0, 0].sum(), 0
        plain, coloured = (
            ["".join(map(chr, row)) for row in np.where(layer, layer, ord(" ")).tolist()]
            for layer in layers
        )
        yield 0, 0, plotext.marker(plotext.colorize("\n".join(plain)))
        pixel = plotext.pixel(_COLOUR)
        for row, line in enumerate(coloured):
            for run in re.finditer(r"\S+", line):
                yield run.start(), row, plotext.marker(plotext.colorize(run[0], pixel))

    def _cells(self, series: Series, columns: int, rows: int) -> NDArray[np.uint32]:
        """The character in each cell, top row first, or 0."""
        x, y = self.x.place(series.x), self.y.place(series.y)
        inside = (x >= 0) & (x < 1) & (y >= 0) & (y < 1)
        across, up = (x[inside] * 2 * columns).astype(int), (y[inside] * 4 * rows).astype(int)
        dots = np.zeros((rows, columns), dtype=np.uint32)
        np.bitwise_or.at(dots, (rows - 1 - up // 4, across // 2), _BRAILLE_DOTS[up % 4, across % 2])
        marks = dots + _BRAILLE if series.marker == DOTS else np.uint32(ord(series.marker))
        return np.where(dots, marks, dots)
