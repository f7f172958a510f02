"""Names for the array types used throughout, and measures of their size."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]
type Mask = NDArray[np.bool_]


def root_mean_square(values: Floats) -> float:
    """Safe from overflow and underflow in the squares."""
    largest = float(np.max(np.abs(values)))
    if not 0 < largest < np.inf:
        return largest
    return largest * float(np.sqrt(np.mean(np.square(values / largest))))


def ranks(values: Floats) -> Floats:
    """The share of the values that lie below each."""
    return np.searchsorted(np.sort(values), values) / len(values)


def suits_log_axis(values: Floats) -> bool:
    """Whether a plain axis would crush most of these finite values into its corner."""
    if not len(values) or values.min() <= 0:
        return False
    decades = np.log10(values.max()) - np.log10(values.min())
    return bool(decades > 2.5 and np.median(values / 2) < values.max() / 40)


def typical_size(values: Floats) -> float:
    """The geometric mean of the sizes that are not zero, or 1 if there are none."""
    sizes = np.abs(values[values != 0])
    return float(np.exp(np.mean(np.log(sizes)))) if len(sizes) else 1.0
