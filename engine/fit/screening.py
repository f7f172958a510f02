"""Try every entry of a bank as one more column of a linear fit, in one pass over the bank."""

from srtui.engine.arrays import Floats
from srtui.engine.fit.compiling import entry_point, summing_kernel, typed

AT_ONCE = 4  # probes, so that each value loaded is used several times
# A column that the base explains to within this share of its square is nothing new.
_DEPENDENT = 1e-13


@summing_kernel
def _weighted_square(entry: Floats, weights: Floats) -> float:
    total = 0.0
    for row in range(len(entry)):
        total += entry[row] * entry[row] * weights[row]
    return total


@summing_kernel
def _squared_dots(entry: Floats, probes: Floats, first: int) -> tuple[float, float]:
    """With probe `first`, and in sum with the three after it."""
    a, b, c, d = probes[first], probes[first + 1], probes[first + 2], probes[first + 3]
    with_a = with_b = with_c = with_d = 0.0
    for row in range(len(entry)):
        with_a += entry[row] * a[row]
        with_b += entry[row] * b[row]
        with_c += entry[row] * c[row]
        with_d += entry[row] * d[row]
    return with_a * with_a, with_b * with_b + with_c * with_c + with_d * with_d


@entry_point
def screen(bank: Floats, squared_lever: Floats, probes: Floats, remainders: Floats) -> None:
    """Fill in the share of the residual's square that lever·entry would leave.

    `probes` holds the unit residual, the base's orthonormal axes, and zeros up to a multiple of
    AT_ONCE, each times the lever.
    """
    for index in range(len(bank)):
        entry = bank[index]
        whole = _weighted_square(entry, squared_lever)
        gain, explained = _squared_dots(entry, probes, typed(0))
        for first in range(AT_ONCE, len(probes), AT_ONCE):
            one, three = _squared_dots(entry, probes, first)
            explained += one + three
        fresh = whole - explained
        remainders[index] = max(1 - gain / fresh, _DEPENDENT) if fresh > _DEPENDENT * whole else 1.0
