"""Where a curve runs off to infinity."""

from collections.abc import Iterator, Mapping

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.formula.tree import Apply, Node, Number, apply, evaluate, variable_names, walk
from srtui.tui.axes import Axis

_GRID, _FINER, _REFINEMENTS = 1000, 33, 7
_MOST = 60
_APPROACH = np.array([1e-4, 1e-5, 1e-6])  # of the axis


def poles(formula: Node, symbol: str, held: Mapping[str, float], axis: Axis) -> Floats:
    """Along one input, with the others `held`.

    The curve alone would hide a narrow pole between two points of any grid. So this closes in on
    each low point of a divisor's size, and keeps those that the curve does not level off towards.
    """

    def values(node: Node, places: Floats) -> Floats:
        columns = {name: np.asarray(value) for name, value in held.items()}
        columns[symbol] = axis.at(places.ravel())
        return evaluate(node, columns, places.size).reshape(places.shape)

    def sizes(node: Node, places: Floats) -> Floats:
        return np.nan_to_num(np.abs(values(node, places)), nan=np.inf, posinf=np.inf)

    found = [np.empty(0)]
    for divisor in {part for part in _divisors(formula) if symbol in variable_names(part)}:
        grid, step = np.linspace(0, 1, _GRID + 1), 1 / _GRID
        size = sizes(divisor, grid)
        lows = 1 + np.flatnonzero((size[1:-1] < size[:-2]) & (size[1:-1] <= size[2:]))
        places = grid[lows[np.argsort(size[lows])[:_MOST]]]
        for _ in range(_REFINEMENTS if len(places) else 0):
            near = places[:, None] + np.linspace(-step, step, _FINER)
            places = near[np.arange(len(near)), sizes(divisor, near).argmin(axis=1)]
            step /= _FINER // 2
        for side in (-1, 1):
            far, close, closest = values(formula, places + side * _APPROACH[:, None])
            with np.errstate(all="ignore"):
                rise = np.abs(closest - close)
                grows = (rise > 0.9 * np.abs(close - far)) & (rise > 1e-2 * np.abs(far))
            found.append(places[grows | np.isinf(closest)])
    return axis.at(np.unique(np.concatenate(found).round(8)))


def _divisors(formula: Node) -> Iterator[Node]:
    """The parts that can make it infinite by being zero."""
    for node in walk(formula):
        match node:
            case Apply("**", (_, Number(power))) if power >= 0:
                pass
            case Apply("/", (_, part)) | Apply("**", (part, _)) | Apply("log" | "log10", (part,)):
                yield part
            case Apply("tan", (angle,)):
                yield apply("cos", angle)
