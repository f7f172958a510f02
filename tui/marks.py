"""What a chart can hold. Each kind of mark has its own characters, so none relies on colour."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from srtui.engine.arrays import Floats
from srtui.tui.axes import Axis

type Cells = NDArray[np.uint32]  # the character in each cell, top row first, or 0

# Two markers that stand for a whole family, with eight and with four places in a cell.
DOTS, BLOCKS = "⠒", "▄"
QUADRANTS = "▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"
BRAILLE = 0x2800
_BRAILLE_BITS = np.array([[64, 128], [4, 32], [2, 16], [1, 8]], np.uint32)  # bottom row first
_QUADRANT_BITS = np.array([[4, 8], [4, 8], [1, 2], [1, 2]], np.uint32)


class Frame(NamedTuple):
    x: Axis
    y: Axis
    columns: int
    rows: int

    @property
    def blank(self) -> Cells:
        return np.zeros((self.rows, self.columns), np.uint32)

    def heights(self, values: Floats) -> Floats:
        """In cells from the bottom. What is too low for a log axis lies far below."""
        heights = self.y.place(values) * self.rows
        return np.where(self.y.is_log & (values <= 0), -np.inf, heights)

    def covered(self, x: Floats, low: Floats, high: Floats, level: float) -> NDArray[np.bool_]:
        """The cells that an upright span crosses, at this share of their height."""
        across = self.x.place(x)
        inside = (across >= 0) & (across < 1)
        levels = np.arange(self.rows)[::-1] + level
        low, high = self.heights(low[inside]), self.heights(high[inside])
        cells = np.zeros((self.columns, self.rows), np.bool_)
        crossed = (low[:, None] <= levels) & (levels <= high[:, None])
        np.logical_or.at(cells, (across[inside] * self.columns).astype(int), crossed)
        return cells.T


def _spelled(indices: NDArray[np.integer], characters: str) -> Cells:
    """Index 0 is an empty cell, and 1 the first character."""
    return np.take(np.array([0, *map(ord, characters)], np.uint32), indices)


@dataclass(frozen=True)
class Mark:
    _: KW_ONLY
    style: str = ""
    label: str = ""  # for the legend
    if_unseen: str = ""  # what the legend says instead, when no cell shows the mark

    @property
    def key(self) -> str:
        """Its character in the legend."""
        raise NotImplementedError

    def cells(self, frame: Frame) -> Cells:
        raise NotImplementedError


@dataclass(frozen=True)
class Points(Mark):
    """A curve is a dense set of points, so that no line is ever drawn across a pole."""

    x: Floats
    y: Floats
    marker: str
    every: int = 1  # of the columns; the gaps let what lies below show

    @property
    def key(self) -> str:
        return self.marker

    def cells(self, frame: Frame) -> Cells:
        x, y = frame.x.place(self.x), frame.y.place(self.y)
        inside = (x >= 0) & (x < 1) & (y >= 0) & (y < 1)
        across = (x[inside] * 2 * frame.columns).astype(int)
        up = (y[inside] * 4 * frame.rows).astype(int)
        bits, table = frame.blank, _QUADRANT_BITS if self.marker == BLOCKS else _BRAILLE_BITS
        np.bitwise_or.at(bits, (frame.rows - 1 - up // 4, across // 2), table[up % 4, across % 2])
        bits[:, np.arange(frame.columns) % self.every > 0] = 0
        if self.marker == BLOCKS:
            return _spelled(bits, QUADRANTS)
        marks = bits + BRAILLE if self.marker == DOTS else np.uint32(ord(self.marker))
        return np.where(bits, marks, bits)


@dataclass(frozen=True)
class _Spans(Mark):
    x: Floats
    low: Floats
    high: Floats


class Band(_Spans):
    key = "░"

    def cells(self, frame: Frame) -> Cells:
        return _spelled(frame.covered(self.x, self.low, self.high, 0.5).astype(int), self.key)


class ErrorBars(_Spans):
    key = "│"

    def cells(self, frame: Frame) -> Cells:
        lower, upper = (frame.covered(self.x, self.low, self.high, at) for at in (0.25, 0.75))
        return _spelled(lower + 2 * upper, "╷╵│")


@dataclass(frozen=True)
class Uprights(Mark):
    x: Floats
    marker: str

    @property
    def key(self) -> str:
        return self.marker

    def cells(self, frame: Frame) -> Cells:
        across, cells = frame.x.place(self.x), frame.blank
        across = across[(across >= 0) & (across < 1)]
        cells[:, (across * frame.columns).astype(int)] = ord(self.marker)
        return cells


@dataclass(frozen=True)
class Bins(Mark):
    """Equal bins, from one end of the axis to the other."""

    counts: Floats
    key = "█"

    def cells(self, frame: Frame) -> Cells:
        centres = (np.arange(frame.columns) + 0.5) / frame.columns
        counts = self.counts[(centres * len(self.counts)).astype(int)]
        eighths = np.maximum(np.round(8 * frame.heights(counts)), counts > 0)
        filled = np.clip(eighths - 8 * np.arange(frame.rows)[::-1, None], 0, 8)
        return _spelled(filled.astype(int), "▁▂▃▄▅▆▇█")
