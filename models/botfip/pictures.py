"""What the model looks at, and the paper's pictures of a function on grids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from srtui.engine.arrays import Floats

CAPTION_LENGTH = 24
LEVELS_PER_UNIT = 25.0  # a pixel is a signed byte, so it holds five standard deviations each way


class Picture(NamedTuple):
    pixels: NDArray[np.int8]  # [channel, height, width]
    # What normalising took from the pixels. It begins with the number of inputs, less one.
    caption: NDArray[np.float16]


def picture_of(planes: Floats, inputs: int, notes: Sequence[float] = ()) -> Picture:
    caption = np.zeros(CAPTION_LENGTH, np.float16)
    caption[: 1 + len(notes)] = [inputs - 1, *notes]
    return Picture(np.rint(planes * LEVELS_PER_UNIT).clip(-127, 127).astype(np.int8), caption)


def grid_points(inputs: int, side: int, scales: Sequence[float]) -> Floats:
    """[input, scale, pixel]. One input runs through the pixels as text runs through a page."""
    if inputs == 1:
        unit = np.linspace(-1, 1, side * side)[None]
    else:
        unit = np.reshape(np.meshgrid(*[np.linspace(-1, 1, side)] * 2), (2, -1))
    return np.asarray(unit[:, None] * np.array(scales)[:, None])


def grid_picture(values: Floats, inputs: int, side: int) -> Picture:
    """From values at the `grid_points`: a plane for each scale, then where each is defined."""
    defined = np.abs(values) < 1e100
    counts = np.maximum(defined.sum(axis=1, keepdims=True), 1)
    values = np.where(defined, values, 0.0)
    gaps = (values - values.sum(axis=1, keepdims=True) / counts) * defined
    spreads = np.sqrt(np.square(gaps).sum(axis=1, keepdims=True) / counts)
    planes = np.concatenate([gaps / np.where(spreads > 0, spreads, 1.0), defined])
    return picture_of(planes.reshape(-1, side, side).astype(np.float64), inputs)
