"""On exact data, find any two of very many expressions that together explain a target.

Take the target and the given columns out of every expression. What is left of g and h is parallel
just when target = given + a·g + b·h, so one sort by direction finds every such pair.
"""

from collections.abc import Iterator

import numpy as np

from srtui.engine.arrays import Floats, Integers
from srtui.engine.search.bank import base_of

ROWS = 20
_PARALLEL = 1e-7
_MOST_PAIRS = 6
_DIRECTIONS = 3


def exact_pairs(
    values: Floats, target: Floats, given: Floats, weights: Floats
) -> Iterator[tuple[Integers, list[float], list[float]]]:
    """From finite `values` [expression, row]: one or two of them, and both sets of coefficients."""
    fixed, wanted = given * weights[:, None], target * weights
    own = base_of(fixed).without(wanted)
    base = base_of(np.column_stack([fixed, wanted]))
    if len(target) - base.axes.shape[1] < _DIRECTIONS + 1 or not own.any():
        return
    draws = np.random.default_rng(0).normal(size=(len(target), _DIRECTIONS))
    directions = np.column_stack([base.without(draws), own / np.abs(own).max()])
    first, second, third, along = (directions.T * weights) @ values.T
    left = np.abs(first) + np.abs(second)
    alone = np.flatnonzero(left < _PARALLEL * np.abs(along))[:2]
    usable = np.flatnonzero(left > 1e-9 * np.abs(values @ weights))
    order = usable[np.argsort(first[usable] / second[usable])]
    ratios = np.array([first[order], third[order], along[order]]) / second[order]
    gaps = np.abs(np.diff(ratios)) / (1 + np.abs(ratios[:, 1:]))
    # Neighbours that also agree along the target only repeat one another.
    hits = np.flatnonzero(np.maximum(gaps[0], gaps[1]) < _PARALLEL * np.minimum(gaps[2], 1) - 1e-13)
    pairs = np.column_stack([order[hits], order[hits + 1]])
    cheapest = pairs[np.argsort(np.log(pairs + 1).sum(axis=1))[: 10 * _MOST_PAIRS]]
    found = 0
    for chosen in [*alone[:, None], *cheapest]:
        solved = base_of(np.hstack([values[chosen].T * weights[:, None], fixed]))
        if np.abs(solved.without(wanted)).max() < _PARALLEL * np.abs(own).max():
            coefficients = solved.coefficients(wanted).tolist()
            yield chosen, coefficients[: len(chosen)], coefficients[len(chosen) :]
            if (found := found + 1) == _MOST_PAIRS:
                return
