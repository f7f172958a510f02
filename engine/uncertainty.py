"""How well the data pins a candidate down, to first order and assuming that its form is right."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.candidate import Candidate
from srtui.engine.formula.operators import OPERATORS
from srtui.engine.formula.tree import Apply, Constant, Node, Number
from srtui.engine.problem import Problem


def slopes(
    skeleton: Node, values: Mapping[str, float], columns: Mapping[str, Floats], rows: int
) -> Floats:
    """[constant, row]: how the formula's value moves with each constant, in the order given."""

    def visit(node: Node) -> tuple[Floats | float, dict[str, Floats | float]]:
        if isinstance(node, Number):
            return np.float64(node.value), {}
        if isinstance(node, Constant):
            return np.float64(values[node.name]), {node.name: 1.0}
        if not isinstance(node, Apply):
            return columns[node.name], {}
        operator = OPERATORS[node.operator]
        arguments, inner = zip(*map(visit, node.arguments), strict=True)
        value, found = operator.value(*arguments), {}
        for slope, by_constant in zip(operator.slopes, inner, strict=True):
            outer = slope(*arguments, value) if by_constant else 0.0
            for name, part in by_constant.items():
                found[name] = found.get(name, 0.0) + outer * part
        return value, found

    with np.errstate(all="ignore"):
        found = visit(skeleton)[1]
    return np.array([np.full(rows, found[name]) for name in values]).reshape(-1, rows)


class Uncertainty:
    def __init__(self, problem: Problem, candidate: Candidate) -> None:
        self._problem, self._candidate = problem, candidate
        self.names = list(candidate.values)
        self.undetermined = [n for n in self.names if candidate.standard_errors[n] is None]

    @cached_property
    def covariance(self) -> Floats:
        """Of the constants, in the order of `names`."""
        problem, candidate = self._problem, self._candidate
        predicted = problem.predict(candidate.formula)
        weights = problem.gauge.weighing(candidate.noise, predicted).weights
        design = slopes(candidate.skeleton, candidate.values, problem.columns, problem.rows)
        inverse = np.linalg.pinv(np.nan_to_num(design * weights).T)
        misses = (predicted - problem.target.values) * weights
        spare = max(1, np.count_nonzero(weights) - len(self.names))
        return np.asarray(inverse @ inverse.T * (misses @ misses) / spare)

    @cached_property
    def correlations(self) -> Floats:
        spreads = np.sqrt(np.diag(self.covariance))
        with np.errstate(all="ignore"):
            return np.asarray(self.covariance / np.outer(spreads, spreads))

    def band(self, columns: Mapping[str, Floats], rows: int) -> Floats:
        """Half the width of the curve's 95% confidence band at these inputs."""
        design = slopes(self._candidate.skeleton, self._candidate.values, columns, rows)
        with np.errstate(all="ignore"):
            return np.asarray(1.96 * np.sqrt((design * (self.covariance @ design)).sum(axis=0)))

    @property
    def reduced_chi_squared(self) -> float | None:
        """None unless the rows' uncertainties are known."""
        spare = self._problem.rows - len(self.names)
        if self._problem.aim.loss != "weighted" or spare < 1:
            return None
        return self._candidate.error**2 * self._problem.rows / spare
