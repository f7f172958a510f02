"""The waves in a target, as starting frequencies. A descent finds one only from close by."""

import numpy as np

from srtui.engine.arrays import Floats

PEAKS = 3
_ROWS = 4096
_BINS = 2048
_OVERSAMPLING = 8


def strongest_turns(column: Floats, target: Floats, span: float) -> Floats:
    """The radians that the strongest waves along `column` cover in `span`, strongest first."""
    column, target = column[:_ROWS], target[:_ROWS]
    width, height = np.ptp(column), np.ptp(target)
    if not (0 < width < np.inf and 0 < height < np.inf):
        return np.ones(PEAKS)
    position = (column - column.min()) / width
    wave = (target - target.mean()) / height
    centred = position - position.mean()
    wave -= centred * (centred @ wave) / (centred @ centred)

    # Rows are seldom evenly spaced. Summed into fine bins, they can still go through an FFT.
    binned = np.bincount(np.rint(position * _BINS).astype(np.int64), wave)
    cycles = min(len(np.unique(position)) // 2 + 1, _BINS // 4)
    power = np.abs(np.fft.rfft(binned, _BINS * _OVERSAMPLING))[: cycles * _OVERSAMPLING]
    is_peak = (power[1:-1] >= power[:-2]) & (power[1:-1] >= power[2:])
    peaks = 1 + np.argsort(-power[1:-1] * is_peak)[:PEAKS]
    radians: Floats = 2 * np.pi * peaks / _OVERSAMPLING * span / width
    return radians
