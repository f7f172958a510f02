"""Values of a tree as an experiment might give them: scattered, noisy and over one range."""

import math
from dataclasses import dataclass

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.formula.operators import OPERATORS
from srtui.models.botfip.trees import AFFINE, CONSTANT, INPUTS, SQUARE, Tree, input_count

_ATTEMPTS = 12
_WILDEST = 1e5  # times the typical distance from the median: further is as good as infinite
_LEAST_SIGNAL = 3  # times the noise
_LAYOUTS = ("log", "gap", "levels", "heaped")  # of rows that are not even


@dataclass(frozen=True)
class Sample:
    inputs: Floats  # [input, row]
    exact: Floats
    measured: Floats
    constants: list[float]  # in breadth-first order


@dataclass(frozen=True)
class Experiment:
    rows: int = 200
    noise: float = 0.01  # as a share of the target's root mean square, or of each value if relative
    is_relative: bool = False
    is_even: bool = True  # whether the rows are drawn uniformly over the whole range


def any_experiment(chance: np.random.Generator) -> Experiment:
    """Half are like `Experiment()`; the rest may be sparse, patchy, cleaner or noisier."""
    if chance.random() < 0.5:
        return Experiment()
    return Experiment(
        rows=round(_log_uniform(chance, 12, 500)),
        noise=_log_uniform(chance, 1e-3, 0.1) if chance.random() < 0.7 else 0.0,
        is_relative=chance.random() < 0.3,
        is_even=chance.random() < 0.3,
    )


def draw_sample(
    tree: Tree, limit: float, experiment: Experiment, chance: np.random.Generator
) -> Sample | None:
    """None if the tree was undefined, infinite or flat wherever it was tried."""
    spare, columns = 3 * experiment.rows, input_count(tree)
    for _ in range(_ATTEMPTS):
        inputs = np.array([_column(spare, experiment, chance) for _ in range(columns)])
        drawn: list[tuple[int, list[float]]] = []
        with np.errstate(all="ignore"):
            exact = _values(tree, 0, inputs, limit, chance, drawn)
        defined = (np.abs(exact) < 1e100).nonzero()[0][: experiment.rows]
        if len(defined) < experiment.rows:
            continue
        exact = exact[defined]
        sizes = np.abs(exact) if experiment.is_relative else math.sqrt(exact @ exact / len(exact))
        noise = experiment.noise * sizes * chance.standard_normal(len(exact))
        if is_lively(exact) and _spread(exact) > _LEAST_SIGNAL * _spread(noise):
            by_depth = sorted(drawn, key=lambda entry: entry[0])
            constants = [value for _, values in by_depth for value in values]
            return Sample(inputs.take(defined, axis=1), exact, exact + noise, constants)
    return None


def is_lively(values: Floats) -> bool:
    """Neither constant nor, in effect, infinite."""
    ordered = np.sort(values)
    bulk = ordered[-1 - len(values) // 10] - ordered[len(values) // 10]
    return bool(
        bulk > 1e-9 * abs(ordered[len(values) // 2]) and ordered[-1] - ordered[0] < _WILDEST * bulk
    )


def _spread(values: Floats) -> float:
    """Several times quicker than `std` on so few."""
    centred = values - values.sum() / len(values)
    return math.sqrt(centred @ centred / len(values))


def _column(rows: int, experiment: Experiment, chance: np.random.Generator) -> Floats:
    width, place = _log_uniform(chance, 1, 12), chance.random()
    if place < 0.25:
        low = 0.0
    elif place < 0.6:
        low = _log_uniform(chance, 0.1, 4)
    elif place < 0.7:
        low = -width / 2
    else:
        low = _uniform(chance, -1.3, 0.3) * width
    shares = chance.random(rows)
    layout = "even" if experiment.is_even else _LAYOUTS[chance.integers(len(_LAYOUTS))]
    if layout == "log":
        return np.asarray(width * _log_uniform(chance, 10, 1e4) ** -shares)
    if layout == "gap":
        gap = _uniform(chance, 0.1, 0.4)
        shares = (1 - gap) * shares + gap * (shares > _uniform(chance, 0.1, 0.9))
    elif layout == "levels":
        levels = round(_log_uniform(chance, 5, 50))
        shares = np.floor(shares * levels) / (levels - 1)
    elif layout == "heaped":
        shares = chance.beta(_uniform(chance, 0.7, 4), _uniform(chance, 0.7, 4), rows)
    return low + width * shares


def _values(
    tree: Tree,
    depth: int,
    inputs: Floats,
    limit: float,
    chance: np.random.Generator,
    drawn: list[tuple[int, list[float]]],
) -> Floats:
    """Constants are drawn on the way up, so that an inner affine node can suit its argument."""
    if tree.symbol in INPUTS:
        return np.asarray(inputs[INPUTS.index(tree.symbol)])
    if tree.symbol == CONSTANT:
        drawn.append((depth, [value := _constant(limit, chance)]))
        return np.asarray(value)
    arguments = [_values(child, depth + 1, inputs, limit, chance, drawn) for child in tree.children]
    if tree.symbol == SQUARE:
        return np.square(arguments[0])
    if tree.symbol != AFFINE:
        return np.asarray(OPERATORS[tree.symbol].value(*arguments))
    if depth:
        slope, offset = _framing(arguments[0], chance)
    else:  # many laws have no offset
        slope, offset = _constant(limit, chance), _constant(limit, chance) * (chance.random() < 0.7)
    drawn.append((depth, [slope, offset]))
    return slope * arguments[0] + offset


def _framing(values: Floats, chance: np.random.Generator) -> tuple[float, float]:
    """A slope and offset that give the values a span of a few units, at or near zero."""
    defined = values[np.isfinite(values)]
    if not len(defined):
        return 1.0, 0.0
    low, high = defined.min(), defined.max()
    slope = (-1, 1)[chance.integers(2)] * _log_uniform(chance, 1.5, 25) / (high - low)
    zero = _uniform(chance, -0.5, 1.5) if chance.random() < 0.7 else _uniform(chance, 0.25, 0.75)
    return float(slope), float(-slope * (low + zero * (high - low)))


def _constant(limit: float, chance: np.random.Generator) -> float:
    """Never so near zero that it takes a part of the tree away."""
    share = _uniform(chance, -0.9, 0.9)
    return limit * (share + math.copysign(0.1, share))


def _uniform(chance: np.random.Generator, low: float, high: float) -> float:
    """As `chance.uniform`, without its checks, which take longer than the draw."""
    return low + (high - low) * chance.random()


def _log_uniform(chance: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** chance.random())
