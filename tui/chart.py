"""Draw points through plotext.

It is given only finite points inside the frame, in coordinates from 0 to 1: anything else can abort
the process. A curve is a dense set of points, so that no line is ever drawn across a pole.
"""

from dataclasses import dataclass

import numpy as np
import plotext
from rich.text import Text

from srtui.engine.arrays import Floats
from srtui.tui.axes import Axis

DOTS = "braille"  # eight to a character
_MOST_POINTS = 600


@dataclass(frozen=True)
class Series:
    x: Floats
    y: Floats
    marker: str
    colour: str | None = None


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
            for series in self.series:
                x, y = self._cells(series, columns, rows)
                if len(x):
                    marker = plotext.marker(series.marker, plotext.pixel(series.colour))
                    figure.draw(figure.signal(x.tolist(), y.tolist(), marker=marker))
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

    def _cells(self, series: Series, columns: int, rows: int) -> tuple[Floats, Floats]:
        """One point for each spot that the marker can tell apart."""
        if series.marker == DOTS:
            columns, rows = 2 * columns, 4 * rows
        x, y = self.x.place(series.x), self.y.place(series.y)
        inside = (x >= 0) & (x < 1) & (y >= 0) & (y < 1)
        spots = np.unique((x[inside] * columns).astype(int) * rows + (y[inside] * rows).astype(int))
        if len(spots) > _MOST_POINTS:
            spots = np.random.default_rng(0).choice(spots, _MOST_POINTS, replace=False)
        return (spots // rows + 0.5) / columns, (spots % rows + 0.5) / rows
