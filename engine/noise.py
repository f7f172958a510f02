"""The noise that a fit's residuals show: constant or growing with the value, with outliers or not.

Each row's standard deviation is taken as s·max(|f|, floor) for the fitted value f, or as s alone.
An outlier could have fallen anywhere in the target's range, and must also be pointed out. The
likeliest such account is chosen, and its likelihood is restated as one typical error: for constant
noise with no outliers, that is just the root mean square.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from srtui.engine.arrays import Floats, Integers, Mask

_MOST_OUTLIERS, _MOST_IF_ROBUST = 0.08, 0.35  # of the rows
_FEWEST_ROWS = 9  # for one to be an outlier
_MOST_REWEIGHINGS, _TRIMMINGS = 4, 3
_NEAREST_OUTLIER = 4.0  # standard deviations
# In nats, what it takes to believe in noise that is not constant.
_PROPORTIONAL_COST, _MIXED_COST = 2.0, 4.0
_FLOOR_QUANTILES = (0.1, 0.4, 0.75)
_SMALLEST_SHARE = 1e-40
_LEVEL_ROWS = 5000
_FEWEST_TO_PARTITION = 2000
_TINY = float(np.finfo(np.float64).tiny)


@dataclass(frozen=True)
class Noise:
    floor: float | None = None  # None where the noise is constant
    is_proportional: bool = False  # the floor lies below every row
    limit: float | None = None  # a residual beyond this many `sizes` is an outlier

    @property
    def kind(self) -> Literal["constant", "proportional", "mixed"]:
        return (
            "constant"
            if self.floor is None
            else "proportional"
            if self.is_proportional
            else "mixed"
        )

    def sizes(self, predicted: Floats) -> Floats:
        if self.floor is None:
            return np.ones(len(predicted))
        return np.maximum(np.abs(predicted), self.floor)

    def is_outlier(self, target: Floats, predicted: Floats) -> Mask:
        beyond: Mask = np.abs(target - predicted) / self.sizes(predicted) > (self.limit or np.inf)
        return beyond


class Weighing(NamedTuple):
    """Weights for least squares, and the way from the error that they give to the typical error."""

    noise: Noise
    weights: Floats  # zero on outliers; the others have a geometric mean of 1
    inliers: float  # their share of the rows
    surcharge: float  # nats a row
    least_spread: float = 0.0  # that the inliers count as having

    def weighted(self, typical: float) -> float:
        spread = (typical / math.exp(self.surcharge)) ** (1 / self.inliers)
        return float(spread * math.sqrt(self.inliers))

    def typical(self, weighted_rms: float) -> float:
        spread = max(weighted_rms / math.sqrt(self.inliers), self.least_spread)
        return float(spread**self.inliers * math.exp(self.surcharge))


def telling_sizes(target: Floats) -> Floats:
    """Of the rows that are not zero, with the far tail of an exponential cut off."""
    sizes = np.abs(target[target != 0])
    clipped: Floats = np.maximum(sizes, _SMALLEST_SHARE * sizes.max(initial=0.0))
    return clipped


class _Scored(Protocol):
    @property
    def error(self) -> float: ...


class NoiseGauge:
    def __init__(
        self, target: Floats, finest: float, stated: Floats | None = None, is_robust: bool = False
    ) -> None:
        """Errors below `finest` count as equal. With `stated` weights, nothing is inferred.

        A robust gauge takes the noise as constant, and allows many more outliers.
        """
        self.is_robust = is_robust
        self._stated = None if stated is None else Weighing(Noise(), stated, 1.0, 0.0)
        self.unfitted = self._stated or Weighing(Noise(), np.ones(len(target)), 1.0, 0.0)
        self._target = target
        self._finest = finest
        sizes = np.sort(telling_sizes(target))
        self._models, self._wide_floor = [Noise()], None
        if len(sizes) and sizes[-1] > 1.5 * sizes[0] and stated is None and not is_robust:
            self._models.append(Noise(float(sizes[0]) / 2, is_proportional=True))
            floors = {float(sizes[int(share * len(sizes))]) for share in _FLOOR_QUANTILES}
            self._models += [Noise(floor) for floor in sorted(floors)]
            self._wide_floor = min(floors) if max(floors) > 30 * min(floors) else None
        # Among counts or classes, rows that fit perfectly are no proof that the others are wrong.
        levels = np.unique(target[:_LEVEL_ROWS])
        is_discrete = 1 < len(levels) <= len(target[:_LEVEL_ROWS]) / 2
        self._least_spread = float(np.diff(levels).min()) / math.sqrt(12) if is_discrete else 0.0
        reach = float(np.ptp(target)) or 1.0
        # A Gaussian row costs log(s) + ½log(2πe), and every cost here leaves out that constant.
        self._outlier_cost = math.log(reach) + math.log(len(target)) - 1.42

    def first_guesses(self) -> list[Weighing]:
        """Before any fit. Over many decades, plain least squares sees only the largest rows."""
        if self._wide_floor is None:
            return [self.unfitted]
        return [self.unfitted, self.weighing(Noise(self._wide_floor), self._target)]

    def likeliest(
        self, predicted: Floats, with_outliers: bool = True, like: Noise | None = None
    ) -> Weighing:
        """With `like`, only the outliers are sought afresh."""
        if self._stated or not np.isfinite(predicted).all():
            return self.unfitted
        rows = len(predicted)
        share = _MOST_IF_ROBUST if self.is_robust else _MOST_OUTLIERS
        most = max(1, int(share * rows)) * (with_outliers and rows >= _FEWEST_ROWS)
        dropped = np.arange(most + 1)
        kept, gaps = rows - dropped, np.abs(self._target - predicted)
        best, lowest = self._models[0], math.inf
        for model in [like] if like else self._models:
            sizes = model.sizes(predicted)
            misses, logs = gaps / sizes, np.log(sizes)
            order = _worst_last(misses, most + 1)
            misses = misses[order]
            unit = misses[rows - most - 1] or misses[-1] or 1.0
            spreads = unit * np.sqrt(np.cumsum((misses / unit) ** 2)[kept - 1] / kept)
            typical = np.log(spreads + _TINY) + np.cumsum(logs[order])[kept - 1] / kept
            typical[1:] = np.maximum(typical[1:], math.log(self._least_spread + _TINY))
            costs = kept * np.maximum(typical, math.log(self._finest))
            costs += dropped * self._outlier_cost + _cost_of(model)
            costs[1:][misses[kept[1:]] < _NEAREST_OUTLIER * spreads[1:]] = np.inf
            count = int(np.argmin(costs))
            if costs[count] < lowest:
                lowest = costs[count]
                limit = None
                if count:
                    limit = max(misses[rows - count] / 2, misses[rows - count - 1 :][:2].mean())
                best = Noise(model.floor, model.is_proportional, limit and float(limit))
        return self.weighing(best, predicted)

    def weighing(self, noise: Noise, predicted: Floats) -> Weighing:
        if noise == Noise():
            return self.unfitted
        weights = 1 / noise.sizes(predicted)
        outliers = noise.is_outlier(self._target, predicted)
        rows, count = len(weights), int(outliers.sum())
        if count > rows / 2:  # they belong to another curve
            return self.weighing(Noise(noise.floor, noise.is_proportional), predicted)
        if noise.floor is not None:
            weights /= math.exp(np.mean(np.log(weights[~outliers] if count else weights)))
        weights[outliers] = 0.0
        surcharge = (count * self._outlier_cost + _cost_of(noise)) / rows
        return Weighing(
            noise, weights, 1 - count / rows, surcharge, self._least_spread * (count > 0)
        )

    def _trimmed(self, predicted: Floats) -> Weighing:
        """Many outliers drag a fit so far that none stands out, until the worst rows are cut."""
        gaps = np.abs(self._target - predicted)
        limit = float(np.quantile(gaps, 1 - _MOST_IF_ROBUST))
        return self.weighing(Noise(limit=limit if limit > 0 else None), predicted)

    def settle[Fit: _Scored](
        self,
        fit: Fit,
        predict: Callable[[Fit], Floats],
        refit: Callable[[Fit, Weighing], Fit | None],
    ) -> Fit | None:
        """Refit under the noise that the residuals show, until that stops helping."""
        best, used = None, None
        for _ in range(_TRIMMINGS if self.is_robust else 0):
            fit = refit(fit, self._trimmed(predict(fit))) or fit
        for _ in range(_MOST_REWEIGHINGS):
            last, weighing = best or fit, self.likeliest(predict(best or fit))
            latest = None if weighing is used else refit(last, weighing)
            if latest is None or (best and latest.error > best.error):
                break
            best, used = latest, weighing
            if latest.error > 0.97 * last.error:
                break
        return best


def _worst_last(misses: Floats, count: int) -> Integers:
    """An order of rows that is sorted in its last `count` at least."""
    if len(misses) < _FEWEST_TO_PARTITION:
        return np.argsort(misses)
    order = np.argpartition(misses, -count)
    order[-count:] = order[-count:][np.argsort(misses[order[-count:]])]
    return order


def _cost_of(noise: Noise) -> float:
    if noise.floor is None:
        return 0.0
    return _PROPORTIONAL_COST if noise.is_proportional else _MIXED_COST
