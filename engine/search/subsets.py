"""Find the few entries of a bank whose sum explains a target, by adding and dropping them."""

import math
from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.search.bank import Bank, base_of

_EXACT = math.log(1e-11)
_TERM_COST = 6.0  # nats, for its coefficient and its place in the sum


class Subset(NamedTuple):
    entries: tuple[int, ...]
    coefficients: list[float]
    given: list[float]  # the coefficients of the fixed columns


class Reach(NamedTuple):
    """How hard to look."""

    depth: int  # the most entries in a subset
    width: int  # the subsets of each size that are followed up
    price: float  # of a nat of complexity, in the logarithm of the error


def best_subsets(
    bank: Bank, target: Floats, weights: Floats, fixed: Floats, reach: Reach
) -> list[Subset]:
    """The best of each size that pays its way. All include the weighted columns `fixed`."""
    wanted = target * weights
    unit = np.abs(wanted).max()
    if not 0 < unit < np.inf:
        return []
    wanted = wanted / unit
    depth = min(reach.depth, len(target) // 2 - fixed.shape[1] // 2, len(bank))
    scores: list[dict[tuple[int, ...], float]] = [{} for _ in range(max(depth, 0) + 1)]
    solved: dict[tuple[int, ...], Subset] = {}

    def note(entries: tuple[int, ...], squares: float) -> None:
        cost = sum(bank.costs[entry] + _TERM_COST for entry in entries)
        score = max(math.log(squares + 1e-300) / 2, _EXACT) + reach.price * cost
        scores[len(entries)].setdefault(tuple(sorted(entries)), score)

    def leaders(size: int) -> list[tuple[int, ...]]:
        return sorted(scores[size], key=scores[size].__getitem__)[: reach.width]

    note((), 1.0)
    for _ in range(2 * reach.width * depth + 1):
        waiting = (e for size in range(depth + 1) for e in leaders(size) if e not in solved)
        if (entries := next(waiting, None)) is None:
            break
        base = base_of(np.hstack([bank.values[list(entries)].T * weights[:, None], fixed]))
        residual, found = base.without(wanted), base.coefficients(wanted)
        squares, size = float(residual @ residual), len(entries)
        solved[entries] = Subset(
            entries, (found[:size] * unit).tolist(), (found[size:] * unit).tolist()
        )
        del scores[size][entries]
        note(entries, squares)
        rises = found[:size] ** 2 / np.square(base.to_coefficients[:size]).sum(axis=1)
        for place, rise in enumerate(rises.tolist()):
            note(entries[:place] + entries[place + 1 :], squares + rise)
        if math.log(squares + 1e-300) / 2 <= _EXACT:
            depth = min(depth, size)
        if size < depth:
            remainders = bank.remainders(weights, base, residual)
            for entry in bank.best(remainders, reach.width, reach.price).tolist():
                if entry not in entries:
                    note((*entries, entry), squares * remainders[entry])

    chosen, lowest = [], math.inf
    for size in range(depth + 1):
        for entries in [e for e in leaders(size) if e in solved][: 2 if size < 3 else 1]:
            if scores[size][entries] < lowest + 0.1:
                chosen.append(solved[entries])
        lowest = min([lowest, *scores[size].values()])
    return chosen
