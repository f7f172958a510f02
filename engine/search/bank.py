"""Many terms with their values, and which of them would best explain a residual."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats, Integers
from srtui.engine.fit.screening import AT_ONCE, screen
from srtui.engine.search.shape import Term, scaled

_TINY = 1e-80


class Base(NamedTuple):
    """Columns whose coefficients are free."""

    axes: Floats  # [row, k], orthonormal
    to_coefficients: Floats  # [column, k]

    def without(self, values: Floats) -> Floats:
        return values - self.axes @ (self.axes.T @ values)

    def coefficients(self, values: Floats) -> Floats:
        return self.to_coefficients @ (self.axes.T @ values)


def base_of(columns: Floats) -> Base:
    """From [row, column]. Columns may repeat one another."""
    columns = np.where(np.isfinite(columns), columns, 0.0)
    sizes = np.abs(columns).max(axis=0, initial=1e-300)
    axes, lengths, back = np.linalg.svd(columns / sizes, full_matrices=False)
    kept = lengths > 1e-12 * lengths.max(initial=0.0)
    return Base(axes[:, kept], back[kept].T / lengths[kept] / sizes[:, None])


@dataclass(frozen=True, eq=False)
class Bank:
    values: Floats  # [entry, row], none above 1 in size
    sizes: Floats  # what each entry was divided by
    costs: Floats  # about its complexity, in nats
    describe: Callable[[int], Term]

    def __len__(self) -> int:
        return len(self.costs)

    def term(self, entry: int, coefficient: float) -> Term:
        return scaled(self.describe(entry), coefficient / float(self.sizes[entry]))

    def remainders(self, lever: Floats, base: Base, residual: Floats) -> Floats:
        """The share of the residual's square that adding `lever` times each entry would leave.

        The base's coefficients move too, and the residual has nothing left along them.
        """
        lever = lever / (np.abs(lever).max() or 1.0)
        residual = residual / (np.abs(residual).max() or 1.0)
        count = base.axes.shape[1] + 1
        probes, shares = np.zeros((count + -count % AT_ONCE, len(lever))), np.empty(len(self))
        probes[0] = residual / (np.linalg.norm(residual) or 1.0)
        probes[1:count] = base.axes.T
        screen(self.values, np.square(lever), probes * lever, shares)
        return shares

    def best(self, remainders: Floats, count: int, price: float) -> Integers:
        """The entries that gain most, in the logarithm of the error, less `price` for each nat."""
        scores = np.log(remainders) / 2 + price * self.costs
        if not len(scores):
            return np.empty(0, np.int64)
        top = np.argpartition(scores, min(3 * count, len(scores) - 1))[: 3 * count]
        top = top[np.argsort(scores[top], kind="stable")]
        # Entries that do just the same are one, given the base.
        _, firsts = np.unique(np.log(remainders[top]).round(7), return_index=True)
        return top[np.sort(firsts)[:count]]


def bank_of(values: Floats, costs: Floats, describe: Callable[[int], Term]) -> Bank:
    """Without the entries that are undefined on some row."""
    sizes = np.abs(values).max(axis=1, initial=0.0)
    kept = np.flatnonzero((sizes > 1e-150) & (sizes < 1e150))
    values = np.ascontiguousarray(values[kept])
    values *= 1 / sizes[kept, None]
    values += _TINY  # this flushes the smallest floats, on which arithmetic is very slow
    values -= _TINY
    return Bank(values, sizes[kept], costs[kept], lambda entry: describe(int(kept[entry])))


def joined(banks: Sequence[Bank]) -> Bank:
    # Not the banks themselves, whose values would then be held twice.
    starts, describers = np.cumsum([0, *map(len, banks)]), [bank.describe for bank in banks]

    def describe(entry: int) -> Term:
        place = int(np.searchsorted(starts, entry, side="right")) - 1
        return describers[place](entry - int(starts[place]))

    parts = zip(*((bank.values, bank.sizes, bank.costs) for bank in banks), strict=True)
    values, sizes, costs = map(np.concatenate, parts)
    return Bank(values, sizes, costs, describe)
