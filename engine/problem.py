"""What is to be explained: a target, its inputs, the rows in use and how errors are weighed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from srtui.engine.aim import Aim, Loss
from srtui.engine.amending import amended, chosen_rows
from srtui.engine.arrays import Floats, Integers, Mask, ranks, root_mean_square, typical_size
from srtui.engine.data.precision import rounding_error
from srtui.engine.data.table import Column, Table
from srtui.engine.errors import SrtuiError
from srtui.engine.formula.canonical import canonical
from srtui.engine.formula.tree import Node, evaluate, fresh_names, size, variable_names
from srtui.engine.noise import NoiseGauge, telling_sizes
from srtui.engine.pickling import fields_only
from srtui.engine.text import counted
from srtui.engine.units import Dimensions

MIN_ROWS = 3
# Relative errors below this come from the arithmetic, and say nothing about the formula.
ARITHMETIC_NOISE = 1e-13
_SAMPLE_ROWS = 1000
_FEWEST_TO_HOLD_OUT, _HELD_OUT_SHARE, _MOST_HELD_OUT = 100, 0.1, 10_000
_MOST_SOURCE_ROWS, _MOST_SOURCE_CELLS = 16_000, 2_000_000
_MOST_EXTREMES = 12  # inputs
_LOSS_NAMES: dict[Loss, str] = {
    "auto": "typical error",
    "plain": "RMS error",
    "relative": "relative RMS",
    "robust": "robust error",
    "weighted": "weighted RMS",
}


@dataclass(frozen=True, eq=False)
class Problem:
    """Its columns hold only the usable rows."""

    aim: Aim
    revision: int
    target: Column
    inputs: tuple[Column, ...]
    weights: Floats  # each residual is multiplied by its weight
    mask: Mask  # over the table's rows

    __getstate__ = fields_only

    @property
    def rows(self) -> int:
        return len(self.weights)

    @property
    def rows_left_out(self) -> int:
        return len(self.mask) - self.rows

    @property
    def infers_noise(self) -> bool:
        return self.aim.loss in ("auto", "robust")

    @property
    def loss_name(self) -> str:
        return _LOSS_NAMES[self.aim.loss]

    @cached_property
    def columns(self) -> dict[str, Floats]:
        return {column.symbol: column.values for column in self.inputs}

    @cached_property
    def spans(self) -> dict[str, float]:
        """The width of each input's range."""
        return {symbol: float(np.ptp(values)) for symbol, values in self.sample.columns.items()}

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
        """The size of the target, on the scale of the errors. Never zero."""
        if self.infers_noise:
            return typical_size(telling_sizes(self.sample.target.values))
        return root_mean_square(self.target.values * self.weights) or 1.0

    @property
    def finest(self) -> float:
        """Errors below this are all alike."""
        return ARITHMETIC_NOISE * self.magnitude

    @cached_property
    def resolution(self) -> float:
        """About the error that the target's rounding leaves, were whole numbers rounded too."""
        target, weights = self.sample.target.values, self.sample.weights
        errors = rounding_error(target, whole_is_exact=False) * weights
        return typical_size(errors) if errors.any() else 0.0

    @cached_property
    def spread(self) -> float:
        """The error of the best constant or, where the target is one, its size. Never zero."""
        target = self.target.values
        if not np.ptp(target):
            return self.magnitude
        mean = np.average(target, weights=np.square(self.weights / self.weights.max()))
        spread = self.error_of(np.full(self.rows, mean))
        if self.infers_noise:  # where a few huge rows must not set the scale
            sample = self.sample.target.values
            return min(spread, 2 * typical_size(sample - np.median(sample)), 2 * self.magnitude)
        return spread

    @cached_property
    def gauge(self) -> NoiseGauge:
        stated = None if self.infers_noise else self.weights
        return NoiseGauge(self.target.values, self.finest, stated, self.aim.loss == "robust")

    @cached_property
    def dimensions(self) -> Dimensions:
        return Dimensions.of(self)

    def breach(self, skeleton: Node, values: Mapping[str, float]) -> bool:
        """Whether a formula breaks a limit. A template's own part is exempt."""
        limits = self.aim.limits
        return bool(
            (limits.banned_in(skeleton) and not self.aim.template)
            or (limits.most_size and size(skeleton) > limits.most_size)
            or (limits.required and not variable_names(skeleton).issuperset(limits.required))
            or (limits.consistent_units and self.dimensions.fault(skeleton, values))
        )

    @cached_property
    def held_out(self) -> Integers:
        """Rows that no source sees, where there are enough to spare."""
        if self.rows < _FEWEST_TO_HOLD_OUT:
            return np.empty(0, np.int64)
        count = min(int(_HELD_OUT_SHARE * self.rows), _MOST_HELD_OUT)
        rows = np.random.default_rng(1).choice(self.rows, count, replace=False)
        return np.setdiff1d(rows, self._outer_rows)

    @cached_property
    def _outer_rows(self) -> Integers:
        """The sources need the extremes, where a formula may turn undefined."""
        return self._extremes(self.target, *self.inputs[:_MOST_EXTREMES])

    @cached_property
    def for_sources(self) -> Problem:
        """Rows that are not held out, as many as a source can use, in a random order."""
        rows = np.delete(np.arange(self.rows), self.held_out)
        most = max(_SAMPLE_ROWS, min(_MOST_SOURCE_ROWS, _MOST_SOURCE_CELLS // len(self.inputs)))
        chosen = np.random.default_rng(2).choice(rows, min(most, len(rows)), replace=False)
        return self.on_rows(np.concatenate([chosen, np.setdiff1d(self._outer_rows, chosen)]))

    @cached_property
    def relevance(self) -> Floats:
        """The size of each input's rank correlation with the target."""
        target = ranks(self.target.values)
        target -= target.mean()
        return np.array([12 * abs(np.mean(ranks(c.values) * target)) for c in self.inputs])

    @cached_property
    def sample(self) -> Problem:
        """The same problem on few enough rows to draw, or to compare curves on."""
        if self.rows <= _SAMPLE_ROWS:
            return self
        rows = np.random.default_rng(0).choice(self.rows, _SAMPLE_ROWS, replace=False)
        return self.on_rows(np.union1d(rows, self._extremes(self.target, self.inputs[0])))

    def first_rows(self, count: int) -> Problem:
        """And the extremes."""
        if count >= self.rows:
            return self
        return self.on_rows(np.union1d(np.arange(count), self._outer_rows))

    def on_rows(self, rows: Integers) -> Problem:
        target, *inputs = (_on_rows(column, rows) for column in (self.target, *self.inputs))
        mask = np.ones(len(rows), dtype=np.bool_)
        return Problem(self.aim, self.revision, target, tuple(inputs), self.weights[rows], mask)

    @staticmethod
    def _extremes(*columns: Column) -> Integers:
        return np.unique([end(c.values) for c in columns for end in (np.argmin, np.argmax)])

    def constant_names(self) -> Iterator[str]:
        return fresh_names(self._symbols)

    def canonical(self, skeleton: Node) -> Node:
        return canonical(skeleton, self._symbols, self._positive)

    def predict(self, formula: Node) -> Floats:
        return evaluate(formula, self.columns, self.rows)

    def error_of(self, predicted: Floats, weights: Floats | None = None) -> float:
        with np.errstate(all="ignore"):
            misses = predicted - self.target.values
            return root_mean_square(misses * (self.weights if weights is None else weights))


def pose(table: Table, aim: Aim, revision: int = 0) -> Problem:
    """Gather the rows that have every number that `aim` needs, and that it does not leave out."""
    table = amended(table, aim)
    used = [table.column(name) for name in (aim.target, *aim.inputs)]
    scale = np.ones(table.rows)
    if aim.loss in ("relative", "weighted"):
        divisor = table.column(aim.uncertainty or aim.target)
        scale = np.abs(divisor.values)
        if divisor.unit == "%" != used[0].unit:
            scale = scale * np.abs(used[0].values) / 100
    mask = np.isfinite(scale) & chosen_rows(table, aim)
    for column in used:
        mask &= np.isfinite(column.values)
    if (rows := int(mask.sum())) < MIN_ROWS:
        which = "that meet the condition" if aim.where else "with a number in every column used"
        raise SrtuiError(
            f"{table.name} has {counted(rows, 'row')} {which}, and a fit needs {MIN_ROWS}"
        )
    if np.any(scale[mask] < np.finfo(np.float64).tiny):
        raise SrtuiError(
            f"a {aim.loss} loss divides by '{divisor.name}', which holds a zero; use --loss plain"
        )
    target, *inputs = used if mask.all() else (_on_rows(column, mask) for column in used)
    if aim.where:  # an input that the condition holds steady explains nothing
        inputs = [
            c for c in inputs if np.ptp(c.values) or c.symbol in aim.limits.required
        ] or inputs
    return Problem(aim, revision, target, tuple(inputs), 1 / scale[mask], mask)


def _on_rows(column: Column, rows: Mask | Integers) -> Column:
    return replace(column, values=column.values[rows])
