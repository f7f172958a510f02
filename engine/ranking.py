"""Weigh a formula's error against its complexity."""

import math
from collections.abc import Iterable

from srtui.engine.candidate import Candidate
from srtui.engine.formula.operators import FUNCTIONS, OPERATORS
from srtui.engine.formula.tree import Apply, Constant, Node, Variable
from srtui.engine.problem import Problem

_TRANSCENDENTAL = frozenset(name for name in FUNCTIONS if not OPERATORS[name].degree)
_COSTS = {name: operator.cost for name, operator in OPERATORS.items()}
_NESTING_COST = 2.0  # laws seldom hold the like of sin(exp(x))
_CONSTANT_COST, _VARIABLE_COST, _NUMBER_COST = 1.0, 0.6, 0.5


def complexity(skeleton: Node, inputs: int) -> float:
    """Nats to write the skeleton down, without the values of its constants."""
    variable_cost = _VARIABLE_COST + math.log(inputs)

    def cost(node: Node, depth: int) -> float:
        if isinstance(node, Apply):
            nats = _COSTS[node.operator]
            if node.operator in _TRANSCENDENTAL:
                nats, depth = nats + depth * _NESTING_COST, depth + 1
            for argument in node.arguments:
                nats += cost(argument, depth)
            return nats
        if isinstance(node, Variable):
            return variable_cost
        if isinstance(node, Constant):
            return _CONSTANT_COST
        return _NUMBER_COST + min(math.log(max(abs(node.value), 1)), 3)

    return cost(skeleton, 0)


def length_of(error: float, constants: int, complexity: float, problem: Problem) -> float:
    """Nats to send a formula, its p constants and the n residuals. Lower is better:

        n log(s / s₀)  +  p (log(s₀ / s) + ½ log n)  +  complexity · min(1, log(n) / 4)

    where s is the scatter about the fit, and s₀ the target's own. The middle part pays for each
    constant's digits. Complexity costs less on a few rows, which could never pay for a parabola.
    """
    rows = problem.rows
    gain = math.log(problem.spread) - math.log(_scatter(error, constants, problem))
    length = constants * (max(gain, 0) + math.log(rows) / 2)
    return length + min(1, math.log(rows) / 4) * complexity - max(rows, constants) * gain


def description_length(candidate: Candidate, problem: Problem) -> float:
    form = complexity(candidate.skeleton, len(problem.inputs))
    return length_of(candidate.error, len(candidate.values), form, problem)


def scatter(candidate: Candidate, problem: Problem) -> float:
    """The error, made fair for the constants that were fitted. Never zero."""
    return _scatter(candidate.error, len(candidate.values), problem)


def front(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Those that no smaller candidate matches in error, smallest first."""
    found: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: (c.size, c.error)):
        if not found or candidate.error < found[-1].error:
            found.append(candidate)
    return found


def _scatter(error: float, constants: int, problem: Problem) -> float:
    spare_rows = max(1, problem.rows - constants)
    return max(error * math.sqrt(problem.rows / spare_rows), problem.finest)
