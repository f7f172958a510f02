"""Names for the array types used throughout, and one measure of their size."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def root_mean_square(values: Floats) -> float:
    """Safe from overflow and underflow in the squares."""
    largest = float(np.max(np.abs(values)))
    if not 0 < largest < np.inf:
        return largest
    return largest * float(np.sqrt(np.mean(np.square(values / largest))))
