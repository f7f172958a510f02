"""Which one or two inputs say most about some values."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats, ranks
from srtui.models.botfip.smoothing import left_by, polynomials

_PAIRED = 8  # of the best single inputs
_CLEAR_GAIN = 12.0  # nats, which noise seldom gives


class Telling(NamedTuple):
    inputs: tuple[str, ...]
    gain: float  # nats that a polynomial in their ranks saves, after paying for its terms

    @property
    def is_clear(self) -> bool:
        return self.gain > _CLEAR_GAIN


def most_telling(columns: Mapping[str, Floats], values: Floats) -> list[Telling]:
    """The best input and the best pair, the better first. Constant inputs are passed over."""
    places = {name: ranks(column) for name, column in columns.items() if np.ptp(column)}
    ranked, rows = ranks(values), len(values)

    def telling(*inputs: str) -> Telling:
        degree = (2 if rows < 40 else 4) + 2 * (len(inputs) == 1)
        basis = polynomials(np.array([places[name] for name in inputs]), degree)
        left = np.var(left_by(basis, ranked)) / np.var(ranked)
        return Telling(inputs, -rows / 2 * np.log(left + 1e-6) - len(basis))

    singles = sorted(map(telling, places), key=lambda one: -one.gain)
    leading = {one.inputs[0] for one in singles[:_PAIRED]}
    pairs = [telling(*pair) for pair in combinations(filter(leading.__contains__, places), 2)]
    best = [*singles[:1], *sorted(pairs, key=lambda two: -two.gain)[:1]]
    return sorted(best, key=lambda chosen: -chosen.gain)
