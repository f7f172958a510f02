"""The shapes that the search may build on, and the choice of the next."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from random import Random

import numpy as np

from srtui.engine.arrays import Integers
from srtui.engine.search.bench import Trial

_MOST_COST = 160
_CAPACITY = 6000
_CONSTANT_COST = 3.5
_SHORTLIST = 150
_ERROR, _COST, _VISITS = range(3)
_CALLS = re.compile(r"\{\w*\(|\)\^[\d.?]+")


def cost_of(trial: Trial) -> float:
    """A constant that looks round will probably go, and its multiplication with it."""
    constants = _CONSTANT_COST * len(trial.standard_errors)
    return max(0, trial.complexity + constants - (_CONSTANT_COST + 1) * trial.round_constants)


def _niche(trial: Trial) -> tuple[object, ...]:
    """What functions and powers of brackets it has, and whether it is a sum."""
    return len(trial.shape) > 1, *sorted(_CALLS.findall(trial.key))


class Archive:
    def __init__(self, rows: int) -> None:
        self.trials: list[Trial] = []
        self.widest = 65.0  # the highest cost of a shape that is built on
        self._rows = rows
        self._table = np.empty((3, _CAPACITY))
        self._niches: list[tuple[object, ...]] = []
        self._niche_visits: Counter[tuple[object, ...]] = Counter()
        self._by_error: dict[float, int] = {}
        self._front = np.full(_MOST_COST + 1, np.inf)  # the lowest log error at each cost or below

    @property
    def lowest_error(self) -> float:
        return math.exp(self._front[-1])

    def lag(self, trial: Trial) -> float:
        """How far it is behind the best that costs no more, in the logarithm of the error."""
        return math.log(trial.error) - float(self._front[min(int(cost_of(trial)), _MOST_COST)])

    def hopeless(self, complexity: float) -> float:
        """An error at which a shape so complex would never be chosen."""
        if not complexity < self.widest + 20:
            return 0.0
        return 4 * math.exp(self._front[min(int(complexity), _MOST_COST)])

    def add(self, trial: Trial) -> None:
        cost, error = cost_of(trial), math.log(trial.error)
        if cost > _MOST_COST:
            return
        # One curve in many spellings would crowd out the rest.
        place = self._by_error.setdefault(round(error, 5), len(self.trials))
        if place == len(self.trials):
            self.trials.append(trial)
            self._niches.append(_niche(trial))
        elif cost < self._table[_COST, place] - 0.1:
            self.trials[place], self._niches[place] = trial, _niche(trial)
        else:
            return
        self._table[:, place] = error, cost, 0
        np.minimum(self._front[int(cost) :], error, out=self._front[int(cost) :])
        if len(self.trials) == _CAPACITY:
            self._cull()

    def choose(self, random: Random) -> tuple[Trial, int]:
        """A good one for its cost, of a kind that has had little attention, and its visits."""
        errors, costs, visits = self._table[:, : len(self.trials)]
        cheapest = 2 / self._rows
        top = costs[np.argmin(errors + cheapest * costs)]
        cap = max(costs.min(), min(top + 12, self.widest) * 3.5 ** -random.random())
        price = cheapest * max(1, 0.06 / cheapest) ** random.random()
        scores = np.where(costs <= cap, errors + price * costs, np.inf)
        listed = np.argpartition(scores, min(_SHORTLIST, len(scores) - 1))[:_SHORTLIST]
        listed = listed[np.argsort(scores[listed])][: np.isfinite(scores).sum()]
        crowding = np.log1p([self._niche_visits[self._niches[place]] for place in listed])
        ranks = np.log1p(np.arange(len(listed)))
        place = listed[np.argmin(ranks + 0.7 * visits[listed] + random.random() * 1.5 * crowding)]
        self._niche_visits[self._niches[place]] += 1
        visits[place] += 1
        return self.trials[place], int(visits[place]) - 1

    def front(self, most_complexity: float) -> Iterator[Trial]:
        """Those that are clearly closer than any cheaper one, cheapest first."""
        lowest = math.inf
        for place in np.argsort(self._table[_COST, : len(self.trials)], kind="stable").tolist():
            trial = self.trials[place]
            if trial.error < 0.9 * lowest and trial.complexity <= most_complexity:
                lowest = trial.error
                yield trial

    def keep(self, is_wanted: Callable[[Trial], bool]) -> None:
        self._keep(np.flatnonzero([is_wanted(trial) for trial in self.trials]))

    def _cull(self) -> None:
        lags = self._table[_ERROR] - self._front[self._table[_COST].astype(int)]
        self._keep(
            np.sort(np.argsort(lags + self._table[_COST] * 2 / self._rows)[: _CAPACITY // 2])
        )

    def _keep(self, kept: Integers) -> None:
        self.trials = [self.trials[place] for place in kept]
        self._niches = [self._niches[place] for place in kept]
        self._table[:, : len(kept)] = self._table[:, kept]
        errors, costs, _ = self._table[:, : len(kept)]
        self._by_error = {round(error, 5): place for place, error in enumerate(errors.tolist())}
        self._front[:] = np.inf
        np.minimum.at(self._front, costs.astype(int), errors)
        self._front = np.minimum.accumulate(self._front)
