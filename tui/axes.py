"""Axes that place values from 0 to 1, with ticks that read well at any magnitude."""

import math
import re
from dataclasses import dataclass

import numpy as np

from srtui.engine.arrays import Floats

_DECADES_FOR_LOG = 2.5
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

    def grid(self, count: int) -> Floats:
        share = np.linspace(0, 1, count)
        values: Floats = self.low * (1 - share) + self.high * share
        with np.errstate(over="ignore"):
            return 10.0**values if self.is_log else values

    def ticks(self, most: int) -> dict[float, str]:
        """Labels by place: at least two, and seldom more than `most`."""
        multiples = (1, 2, 3, 5) if self.is_log else (1, 2, 5)
        decade = math.floor(math.log10(self.high / 2 - self.low / 2))
        steps = [
            m * 10.0**power for power in range(decade, decade - 3, -1) for m in multiples[::-1]
        ]
        chosen: list[float] = []
        for step in steps:
            counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
            if len(chosen) >= 2 and (len(counts) > most or (self.is_log and step < 1)):
                break
            chosen, spacing = [count * step for count in counts], step
        if self.is_log:
            labels = [_label(float(f"1e{round(power)}"), 1) for power in chosen]
        else:
            largest = max(abs(chosen[0]), abs(chosen[-1]))
            digits = (
                1 + math.floor(math.log10(largest) + 1e-9) - math.floor(math.log10(spacing) + 1e-9)
            )
            labels = [_label(value, digits, largest) for value in chosen]
        places = Axis(self.low, self.high).place(np.array(chosen))
        return dict(zip(places.tolist(), labels, strict=True))


def axis_for(values: Floats, prefers_log: bool | None = None) -> Axis:
    """By default logarithmic where a plain axis would crush most of the values into its corner."""
    low, high = float(values.min()), float(values.max())
    decades = math.log10(high) - math.log10(low) if low > 0 else 0.0
    is_crushed = decades > _DECADES_FOR_LOG and np.median(values) < high / 20
    if is_crushed if prefers_log is None else prefers_log and decades > 1:
        return _with_margin(math.log10(low), math.log10(high), is_log=True)
    return _with_margin(low, high, is_log=False)


def axis_around_zero(values: Floats) -> Axis:
    reach = float(np.max(np.abs(values[np.isfinite(values)]), initial=0)) or 1.0
    return _with_margin(-reach, reach, is_log=False)


def _with_margin(low: float, high: float, is_log: bool) -> Axis:
    margin = _MARGIN * high - _MARGIN * low
    size = max(abs(low), abs(high))
    if margin <= 1e-15 * size:
        margin = size / 10 or 1.0
    margin = max(margin, 1e-300)
    return Axis(max(low - margin, -1.797e308), min(high + margin, 1.797e308), is_log)


def _label(value: float, digits: int, largest: float | None = None) -> str:
    """All ticks of an axis take the notation that suits its `largest`."""
    if value == 0:
        return "0"
    rounded = f"{value:.{digits - 1}e}"
    if 1e-3 <= (largest or value) < 10 ** max(5, digits):
        return np.format_float_positional(float(rounded), trim="-")
    return re.sub(r"\.?0*e\+?(-?)0*(?=\d)", r"e\1", rounded)
