"""Axes that place values from 0 to 1, with ticks that read well at any magnitude."""

import math
import re
from dataclasses import dataclass

import numpy as np

from srtui.engine.arrays import Floats, Mask, suits_log_axis

_MARGIN = 0.02


@dataclass(frozen=True)
class Axis:
    low: float  # both as exponents of ten, on a log axis
    high: float
    is_log: bool = False

    def place(self, values: Floats) -> Floats:
        """NaN for what a log axis cannot show."""
        with np.errstate(all="ignore"):
            values = np.log10(values) if self.is_log else values
            # Halved, so that the span of the largest floats does not overflow.
            return (values / 2 - self.low / 2) / (self.high / 2 - self.low / 2)

    def at(self, places: Floats) -> Floats:
        """The inverse of `place`."""
        with np.errstate(all="ignore"):
            values: Floats = self.low * (1 - places) + self.high * places
            return 10.0**values if self.is_log else values

    def grid(self, count: int) -> Floats:
        return self.at(np.linspace(0, 1, count))

    def holds(self, values: Floats) -> Mask:
        low, high = self.grid(2)
        inside: Mask = (values >= low) & (values <= high)
        return inside

    def part(self, start: float, end: float) -> Axis | None:
        """From one place to another, which may lie outside. None where floats give out."""
        low, high = Axis(self.low, self.high).at(np.array([start, end])).tolist()
        size = max(abs(low), abs(high), float(self.is_log))
        if size < (300 if self.is_log else 1e300) and high - low > max(1e-9 * size, 1e-300):
            return Axis(low, high, self.is_log)
        return None

    def ticks(self, most: int) -> dict[float, str]:
        """Labels by place: at least two, and seldom more than `most`."""
        labels = self._log_labels(most) if self.is_log else self._plain_labels(most)
        places = self.place(np.array(list(labels)))
        return dict(zip(places.tolist(), labels.values(), strict=True))

    def _plain_labels(self, most: int) -> dict[float, str]:
        chosen, spacing = self._round_values(most)
        largest = max(abs(chosen[0]), abs(chosen[-1]))
        digits = 1 + math.floor(math.log10(largest) + 1e-9) - math.floor(math.log10(spacing) + 1e-9)
        return {value: _label(value, digits, largest) for value in chosen}

    def _log_labels(self, most: int) -> dict[float, str]:
        if self.high - self.low < 1:
            return Axis(*self.grid(2).tolist())._plain_labels(most)
        if self.high - self.low < 2:
            powers = range(math.floor(self.low), math.ceil(self.high))
            values = np.array([float(f"{m}e{power}") for power in powers for m in (1, 3)])
            chosen = values[self.holds(values)].tolist()
        else:
            chosen = [float(f"1e{round(power)}") for power in self._round_values(most)[0]]
        return {value: _label(value, 1) for value in chosen}

    def _round_values(self, most: int) -> tuple[list[float], float]:
        """Evenly spaced from `low` to `high`, and their spacing."""
        multiples = (5, 3, 2, 1) if self.is_log else (5, 2, 1)
        decade = math.floor(math.log10(self.high / 2 - self.low / 2))
        steps = [m * 10.0**power for power in range(decade, decade - 3, -1) for m in multiples]
        chosen: list[float] = []
        for step in steps:
            counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
            if len(chosen) >= 2 and (len(counts) > most or (self.is_log and step < 1)):
                break
            chosen, spacing = [count * step for count in counts], step
        return chosen, spacing


def axis_for(values: Floats, is_log: bool | None = None) -> Axis:
    """It spans those values that it can show, and by default is logarithmic where that suits."""
    values = values[np.isfinite(values)]
    if is_log and not np.any(values > 0):
        is_log = False
    values = values[values > 0] if is_log else values
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    if is_log or (is_log is None and suits_log_axis(values)):
        return _with_margin(math.log10(low), math.log10(high), is_log=True)
    return _with_margin(low, high, is_log=False)


def axis_around_zero(values: Floats) -> Axis:
    reach = float(np.max(np.abs(values[np.isfinite(values)]), initial=0)) or 1.0
    return _with_margin(-reach, reach, is_log=False)


def _with_margin(low: float, high: float, is_log: bool) -> Axis:
    margin = _MARGIN * high - _MARGIN * low
    size = max(abs(low), abs(high))
    if is_log:
        margin = margin if margin > 1e-12 else 0.5
        return Axis(max(min(low - margin, 307), -307), min(max(high + margin, -306), 308.25), True)
    if margin <= 1e-15 * size:
        margin = size / 10 or 1.0
    margin = max(margin, 1e-300)
    return Axis(max(low - margin, -1.797e308), min(high + margin, 1.797e308))


def _label(value: float, digits: int, largest: float | None = None) -> str:
    """All ticks of an axis take the notation that suits its `largest`."""
    if value == 0:
        return "0"
    rounded = f"{value:.{digits - 1}e}"
    if 1e-3 <= (largest or value) < 10 ** max(5, digits):
        return np.format_float_positional(float(rounded), trim="-")
    return re.sub(r"\.?0*e\+?(-?)0*(?=\d)", r"e\1", rounded)
