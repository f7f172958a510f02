"""Many terms with their values, and which of them would best explain a residual."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats, Integers
from srtui.engine.search.shape import Term, scaled

# A column that the base explains to within this share of its square is nothing new.
_DEPENDENT = 1e-13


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

    @cached_property
    def _squares(self) -> Floats:
        return np.square(self.values)

    def term(self, entry: int, coefficient: float) -> Term:
        return scaled(self.describe(entry), coefficient / float(self.sizes[entry]))

    def remainders(self, lever: Floats, base: Base, residual: Floats) -> Floats:
        """The share of the residual's square that adding `lever` times each entry would leave.

        The base's coefficients move too, and the residual has nothing left along them.
        """
        lever = lever / (np.abs(lever).max() or 1.0)
        residual = residual / (np.abs(residual).max() or 1.0)
        probes = np.vstack([residual / (np.linalg.norm(residual) or 1.0), base.axes.T]) * lever
        along = np.square(probes @ self.values.T)
        whole = self._squares @ np.square(lever)
        fresh = whole - along[1:].sum(axis=0)
        shares: Floats = 1 - along[0] / np.where(fresh > _DEPENDENT * whole, fresh, np.inf)
        return np.maximum(shares, 1e-13)

    def best(self, remainders: Floats, count: int, price: float) -> Integers:
        """The entries that gain most, in the logarithm of the error, less `price` for each nat."""
        scores = np.log(remainders) / 2 + price * self.costs
        top = np.argpartition(scores, min(3 * count, len(scores) - 1))[: 3 * count]
        top = top[np.argsort(scores[top], kind="stable")]
        # Entries that do just the same are one, given the base.
        _, firsts = np.unique(np.log(remainders[top]).round(7), return_index=True)
        return top[np.sort(firsts)[:count]]


def bank_of(values: Floats, costs: Floats, describe: Callable[[int], Term]) -> Bank:
    """Without the entries that are undefined on some row."""
    sizes = np.abs(values).max(axis=1, initial=0.0)
    kept = np.flatnonzero((sizes > 1e-150) & (sizes < 1e150))
    values = values[kept] / sizes[kept, None]
    values[np.abs(values) < 1e-100] = 0.0  # arithmetic on the smallest floats is very slow
    return Bank(values, sizes[kept], costs[kept], lambda entry: describe(int(kept[entry])))


def joined(banks: Sequence[Bank]) -> Bank:
    ends = np.cumsum([len(bank) for bank in banks])

    def describe(entry: int) -> Term:
        place = int(np.searchsorted(ends, entry, side="right"))
        return banks[place].describe(entry - int(ends[place]) + len(banks[place]))

    parts = zip(*((bank.values, bank.sizes, bank.costs) for bank in banks), strict=True)
    values, sizes, costs = map(np.concatenate, parts)
    return Bank(values, sizes, costs, describe)
