"""How finely a column was written down."""

import math

import numpy as np

from srtui.engine.arrays import Floats

_MOST_DIGITS = 14
_VALUES_READ = 50


def _some(values: Floats) -> Floats:
    """Enough to show how a column was written, which takes formatting each as text."""
    return values[:: max(1, len(values) // _VALUES_READ)]


def significant_digits(values: Floats) -> int:
    """The most that any value has."""
    mantissas = (f"{value:.{_MOST_DIGITS}e}".partition("e")[0] for value in np.abs(_some(values)))
    return max(len(text.rstrip("0")) - 1 for text in mantissas)


def rounding_error(values: Floats, whole_is_exact: bool = True) -> Floats:
    """The standard deviation that rounding adds to each value."""
    nonzero = values != 0
    if not nonzero.any():
        return np.zeros(len(values))
    if np.all(values % 1 == 0) and np.abs(values).max() < 1e15:
        return np.full(len(values), 0.0 if whole_is_exact else 1 / math.sqrt(12))
    decades = np.floor(np.log10(np.abs(values[nonzero])))
    own_digits = np.array([significant_digits(value) for value in _some(values[nonzero])[:, None]])
    # The file has a fixed count of digits or of decimals; the coarser step is the true one.
    finest_place = np.min(_some(decades) - own_digits + 1)
    places = np.full(len(values), finest_place)
    places[nonzero] = np.maximum(finest_place, decades - own_digits.max() + 1)
    steps: Floats = 10.0**places
    return steps / math.sqrt(12)
