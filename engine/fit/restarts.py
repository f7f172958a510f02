"""Improve a fit by starting one part of its formula afresh, while the rest keeps its values.

A single draw must be lucky in every peak or wave at once. Restarts need luck in one at a time.
"""

from collections.abc import Callable, Collection, Mapping
from itertools import cycle, islice
from typing import Protocol

from srtui.engine.formula.tree import Node, constant_names, walk

_IDLE_ROUNDS = 2  # through all the parts
_REAL_GAIN = 0.999  # of the error; a smaller one is only the same valley followed further


class _Fitted(Protocol):
    @property
    def values(self) -> Mapping[str, float]: ...

    @property
    def error(self) -> float: ...


def parts_of(skeleton: Node, spared: Collection[str]) -> list[frozenset[str]]:
    """The constants of each subtree, less those that are `spared`, with larger sets first."""
    sets = (frozenset(constant_names(node)).difference(spared) for node in walk(skeleton))
    return sorted(dict.fromkeys(filter(None, sets)), key=len, reverse=True)


def improve_by_parts[Fit: _Fitted](
    first: Fit,
    parts: list[frozenset[str]],
    refit: Callable[[Fit, Mapping[str, float], int], Fit | None],
    most: int,
) -> Fit:
    """`refit` takes the best fit, the starts kept from it and a seed. Returns `first` at worst."""
    best, last_gain = first, 0
    for turn, part in enumerate(islice(cycle(parts), most), start=1):
        if turn > last_gain + _IDLE_ROUNDS * len(parts):
            break
        kept = {name: value for name, value in best.values.items() if name not in part}
        fit = refit(best, kept, turn)
        if fit and fit.error < _REAL_GAIN * best.error:
            best, last_gain = fit, turn
    return best
