"""What is to be explained: a target, its inputs, the rows in use and how errors are weighed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal, TypeAlias

import numpy as np

from srtui.engine.arrays import Floats, Integers, Mask, root_mean_square
from srtui.engine.data.table import Column, Table
from srtui.engine.errors import SrtuiError
from srtui.engine.formula.canonical import canonical
from srtui.engine.formula.tree import Node, evaluate, fresh_names
from srtui.engine.text import counted

Loss: TypeAlias = Literal["plain", "relative", "weighted"]

MIN_ROWS = 3
_SAMPLE_ROWS = 1000
_UNCERTAINTY = "(?i:err|error|errors|unc|uncertainty|sigma|σ|sd|std|stdev|stderr|se|sem)"


@dataclass(frozen=True)
class Aim:
    """A problem by the names of its columns."""

    target: str
    inputs: tuple[str, ...]
    loss: Loss = "plain"
    uncertainty: str | None = None  # the column that a weighted loss divides by


@dataclass(frozen=True, eq=False)
class Problem:
    """Its columns hold only the usable rows."""

    aim: Aim
    revision: int
    target: Column
    inputs: tuple[Column, ...]
    weights: Floats  # each residual is multiplied by its weight
    mask: Mask  # over the table's rows

    @property
    def rows(self) -> int:
        return len(self.weights)

    @property
    def rows_left_out(self) -> int:
        return len(self.mask) - self.rows

    @property
    def loss_name(self) -> str:
        names = {"plain": "RMS error", "relative": "relative RMS", "weighted": "weighted RMS"}
        return names[self.aim.loss]

    @cached_property
    def columns(self) -> dict[str, Floats]:
        return {column.symbol: column.values for column in self.inputs}

    @cached_property
    def variables(self) -> dict[str, str]:
        """For the parser."""
        return {symbol: symbol for symbol in self.columns}

    @cached_property
    def _symbols(self) -> frozenset[str]:
        """The names that a constant must not have."""
        return frozenset({self.target.symbol, *self.columns})

    @cached_property
    def _positive(self) -> frozenset[str]:
        return frozenset(symbol for symbol, values in self.columns.items() if values.min() >= 0)

    @cached_property
    def placeholder(self) -> str:
        """A name for any free constant."""
        return next(name for name in chain("ckKC", fresh_names(())) if name not in self._symbols)

    @cached_property
    def magnitude(self) -> float:
        """The error of answering zero."""
        return root_mean_square(self.target.values * self.weights)

    @cached_property
    def spread(self) -> float:
        """The error of the best constant or, where the target is one, its size. Never zero."""
        target = self.target.values
        mean = np.average(target, weights=np.square(self.weights / self.weights.max()))
        return self.error_of(np.full(self.rows, mean)) if np.ptp(target) else self.magnitude or 1.0

    @cached_property
    def sample(self) -> "Problem":
        """The same problem on few enough rows to draw, or to compare curves on."""
        if self.rows <= _SAMPLE_ROWS:
            return self
        rows = np.random.default_rng(0).choice(self.rows, _SAMPLE_ROWS, replace=False)
        outer = (self.target.values, self.inputs[0].values)
        rows = np.union1d(rows, [end(v) for v in outer for end in (np.argmin, np.argmax)])
        target, *inputs = (_on_rows(column, rows) for column in (self.target, *self.inputs))
        mask = np.ones(len(rows), dtype=np.bool_)
        return Problem(self.aim, self.revision, target, tuple(inputs), self.weights[rows], mask)

    def canonical(self, skeleton: Node) -> Node:
        return canonical(skeleton, self._symbols, self._positive)

    def predict(self, formula: Node) -> Floats:
        return evaluate(formula, self.columns, self.rows)

    def error_of(self, predicted: Floats) -> float:
        with np.errstate(all="ignore"):
            return root_mean_square((predicted - self.target.values) * self.weights)


def choose_aim(
    table: Table,
    target: str | None = None,
    inputs: Sequence[str] | None = None,
    loss: Loss | None = None,
) -> Aim:
    """Fill in what the user left open."""
    uncertainties = uncertainty_columns(table)
    given = [table.column(name).name for name in inputs or ()]
    measured = [column.name for column in table.numeric if column.name not in uncertainties]
    if target is None:
        target = next((name for name in reversed(measured) if name not in given), None)
        if target is None:
            raise SrtuiError(f"{table.name} has no column of numbers left to be the target")
    target = table.column(target).name
    if target in given:
        raise SrtuiError(f"'{target}' cannot be both the target and an input")
    # A column that is mostly blank would cost most of the rows.
    filled = np.isfinite(table.column(target).values)
    others = [name for name in measured if name != target]
    usable = [
        name for name in others if np.isfinite(table.column(name).values[filled]).mean() > 0.5
    ]
    chosen = set(given or usable or others)
    if not chosen:
        raise SrtuiError(f"{table.name} needs a column of numbers besides '{target}'")
    spread = next((name for name, of in uncertainties.items() if of == target), None)
    if loss == "weighted" and spread is None:
        raise SrtuiError(f"a weighted loss needs a column such as '{target}_err'")
    loss = loss or ("weighted" if spread else "plain")
    in_order = tuple(column.name for column in table.columns if column.name in chosen)
    return Aim(target, in_order, loss, spread if loss == "weighted" else None)


def uncertainty_columns(table: Table) -> dict[str, str]:
    """The name of each column of uncertainties, and of the column that they belong to."""
    columns = table.numeric
    by_symbol = {column.symbol: column for column in columns}
    found = {}
    for place, column in enumerate(columns):
        if np.nanmin(column.values) < 0:
            continue
        symbol = column.symbol
        clear = re.fullmatch(rf"(.+?)_?{_UNCERTAINTY}|(?:{_UNCERTAINTY}_?|[eu]_)(.+)", symbol)
        if clear and (owner := by_symbol.get(clear[1] or clear[2])):
            found[column.name] = owner.name
        elif place >= 2:
            # sigma may be a stress and dy a step, so these must also look like error bars.
            owner = columns[place - 1]
            if re.fullmatch(rf"{_UNCERTAINTY}|[dΔδ]_?{re.escape(owner.symbol)}", symbol):
                spread = np.nanmax(owner.values) - np.nanmin(owner.values)
                if column.unit in (None, owner.unit) and np.nanmedian(column.values) < spread / 4:
                    found[column.name] = owner.name
    return found


def pose(table: Table, aim: Aim, revision: int = 0) -> Problem:
    """Gather the rows that have every number that `aim` needs."""
    used = [table.column(name) for name in (aim.target, *aim.inputs)]
    scale = np.ones(table.rows)
    if aim.loss != "plain":
        divisor = table.column(aim.uncertainty or aim.target)
        scale = np.abs(divisor.values)
    mask = np.isfinite(scale)
    for column in used:
        mask &= np.isfinite(column.values)
    if (rows := int(mask.sum())) < MIN_ROWS:
        raise SrtuiError(
            f"{table.name} has {counted(rows, 'row')} with a number in every column used,"
            f" and a fit needs {MIN_ROWS}"
        )
    if np.any(scale[mask] < np.finfo(np.float64).tiny):
        raise SrtuiError(
            f"a {aim.loss} loss divides by '{divisor.name}', which holds a zero; use --loss plain"
        )
    target, *inputs = (_on_rows(column, mask) for column in used)
    return Problem(aim, revision, target, tuple(inputs), 1 / scale[mask], mask)


def _on_rows(column: Column, rows: Mask | Integers) -> Column:
    return Column(column.name, column.symbol, column.unit, column.kind, column.values[rows])
