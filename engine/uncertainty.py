"""How well the data pins a candidate down, to first order and assuming that its form is right."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats, root_mean_square
from srtui.engine.candidate import Candidate
from srtui.engine.formula.operators import OPERATORS
from srtui.engine.formula.tree import Apply, Constant, Node, Number, with_values
from srtui.engine.problem import Problem

_BLOCK = 8192  # rows at a time, which stay in the cache
# With columns of unit length, a direction that the data leaves open has about this singular value.
_OPEN = 1e-13
_NORMAL_95 = 1.959963984540054
_STUDENT_95 = (12.706205, 4.302653, 3.182446, 2.776445, 2.570582, 2.446912, 2.364624, 2.306004)


def student_95(degrees: int) -> float:
    """The standard errors on each side of a 95% interval. SciPy's takes too long to import."""
    if degrees <= len(_STUDENT_95):
        return _STUDENT_95[degrees - 1] if degrees > 0 else math.nan
    z = _NORMAL_95
    series = (  # the Cornish-Fisher expansion in 1 / degrees
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return float(sum(term / degrees**order for order, term in enumerate(series)))


class _Evaluated(NamedTuple):
    node: Node
    value: Floats | float
    arguments: tuple[_Evaluated, ...] = ()
    has_constant: bool = False


def slopes(
    skeleton: Node, values: Mapping[str, float], columns: Mapping[str, Floats], rows: int
) -> Floats:
    """[constant, row]: how the formula's value moves with each constant, in the order given.

    NaN where the formula is undefined.
    """
    places, found = (
        {name: place for place, name in enumerate(values)},
        np.zeros((len(values), rows)),
    )

    def forward(node: Node) -> _Evaluated:
        if isinstance(node, Number):
            return _Evaluated(node, np.float64(node.value))
        if isinstance(node, Constant):
            return _Evaluated(node, np.float64(values[node.name]), has_constant=True)
        if not isinstance(node, Apply):
            return _Evaluated(node, columns[node.name])
        arguments = tuple(map(forward, node.arguments))
        value = OPERATORS[node.operator].value(*(part.value for part in arguments))
        return _Evaluated(node, value, arguments, any(part.has_constant for part in arguments))

    def backward(here: _Evaluated, above: Floats | float) -> None:
        if isinstance(here.node, Constant):
            # As in the fitter, a row is flat where the chain rule meets 0*inf, as x**c does at 0.
            found[places[here.node.name]] += np.where(np.isfinite(above), above, 0.0)
        elif isinstance(here.node, Apply):
            given = [part.value for part in here.arguments]
            for slope, part in zip(
                OPERATORS[here.node.operator].slopes, here.arguments, strict=True
            ):
                if part.has_constant:
                    backward(part, above * slope(*given, here.value))

    with np.errstate(all="ignore"):
        root = forward(skeleton)
        backward(root, 1.0)
    found[:, np.broadcast_to(~np.isfinite(root.value), rows)] = np.nan
    return found


class _Curvature(NamedTuple):
    """The covariance is AAᵀ for A = `axes` · `scatter` / `lengths`, whose parts cannot overflow."""

    axes: Floats  # [constant, direction]
    lengths: Floats  # [constant, 1]: of the weighted slopes
    scatter: float  # of the weighted residuals; NaN with no row to spare


class Uncertainty:
    """Errors follow the scatter about the fit, even where the rows' uncertainties are known."""

    def __init__(self, problem: Problem, candidate: Candidate) -> None:
        self._problem, self._candidate = problem, candidate
        self.names = list(candidate.values)
        self.undetermined = [n for n in self.names if candidate.standard_errors[n] is None]
        # A fixed constant has an error of zero, and counts as a number.
        fixed = {n: v for n, v in candidate.values.items() if candidate.standard_errors[n] == 0}
        self._skeleton = with_values(candidate.skeleton, fixed)
        self._free = {n: v for n, v in candidate.values.items() if n not in fixed}
        self._spare_rows = problem.rows - candidate.outliers - len(self._free)

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The ends of each constant's 95% interval, which are infinite if it is undetermined."""
        reaches = student_95(self._spare_rows) * self._errors
        reaches[np.isnan(reaches)] = np.inf
        return {
            name: (value - reach, value + reach)
            for (name, value), reach in zip(
                self._candidate.values.items(), reaches.tolist(), strict=True
            )
        }

    @cached_property
    def covariance(self) -> Floats:
        """In the order of `names`, with NaN in the row and column of an undetermined constant."""
        with np.errstate(all="ignore"):
            return np.asarray(self.correlations * np.outer(self._errors, self._errors))

    @cached_property
    def correlations(self) -> Floats:
        """Laid out as `covariance` is. A fixed constant correlates with no other."""
        axes = self._curvature.axes
        directions = axes / np.linalg.norm(axes, axis=1, keepdims=True)
        correlations, is_free = np.zeros((len(self.names),) * 2), self._errors != 0
        correlations[np.ix_(is_free, is_free)] = np.clip(directions @ directions.T, -1, 1)
        np.fill_diagonal(correlations, 1)
        is_open = np.isnan(self._errors)
        correlations[is_open] = correlations[:, is_open] = np.nan
        return correlations

    def band(self, columns: Mapping[str, Floats], rows: int) -> Floats:
        """Half the width of the curve's 95% confidence band at these inputs.

        Constants that only trade off with each other do not widen it. It is NaN where the formula
        is undefined, and everywhere if no row was left to show the scatter.
        """
        axes, lengths, scatter = self._curvature
        design = slopes(self._skeleton, self._free, columns, rows)
        with np.errstate(all="ignore"):
            moves = axes.T @ (design / lengths * scatter)
            return np.asarray(student_95(self._spare_rows) * np.hypot.reduce(moves, initial=0.0))

    @property
    def reduced_chi_squared(self) -> float | None:
        """None unless the rows' uncertainties are known."""
        if self._problem.aim.loss != "weighted" or self._spare_rows < 1:
            return None
        error = self._candidate.error
        return error * error * self._problem.rows / self._spare_rows

    @cached_property
    def _errors(self) -> Floats:
        """The fitter's own, so that all that is shown agrees. NaN where it has none."""
        return np.array([self._candidate.standard_errors[name] for name in self.names], np.float64)

    @cached_property
    def _curvature(self) -> _Curvature:
        """Of the free constants. By QR, which does not square the condition number."""
        problem, candidate, count = self._problem, self._candidate, len(self._free)
        if not count:
            return _Curvature(np.empty((0, 0)), np.empty((0, 1)), 0.0)
        predicted = problem.predict(candidate.formula)
        weights = problem.gauge.weighing(candidate.noise, predicted).weights
        triangle = np.zeros((count, count))
        for first in range(0, problem.rows, _BLOCK):
            block = slice(first, first + _BLOCK)
            columns = {symbol: values[block] for symbol, values in problem.columns.items()}
            design = slopes(self._skeleton, self._free, columns, len(weights[block]))
            stacked: Floats = np.hstack([triangle.T, design * weights[block]]).T
            triangle[:] = np.linalg.qr(stacked, mode="r")
        lengths = np.hypot.reduce(triangle, initial=0.0)
        lengths[~(lengths > 0)] = 1.0
        _, sizes, directions = np.linalg.svd(np.nan_to_num(triangle / lengths))
        share = problem.rows / self._spare_rows if self._spare_rows > 0 else math.nan
        misses = root_mean_square((predicted - problem.target.values) * weights)
        axes = directions.T / np.maximum(sizes, _OPEN)
        return _Curvature(axes, lengths[:, None], misses * math.sqrt(share))
