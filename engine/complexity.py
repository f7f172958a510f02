"""How unlikely a formula is as a law, before any data is seen."""

import math
from collections.abc import Mapping

from srtui.engine.formula.operators import FUNCTIONS, OPERATORS, Domain
from srtui.engine.formula.tree import Apply, Constant, Node, Number, Variable, variable_names, walk

_TRANSCENDENTAL = frozenset(name for name in FUNCTIONS if not OPERATORS[name].degree)
_FUNCTIONS = frozenset(FUNCTIONS)
_SUMS = ("+", "-")
_COSTS = {name: operator.cost for name, operator in OPERATORS.items()}
# Laws seldom hold one function or bracket within another, least of all the like of sin(exp(x)).
_LAYER_COST, _NESTING_COST = 1.2, 2.5
_NESTED_POLYNOMIAL_COST = 8.0
_PHASE_REBATE = 3.3  # a wave of unknown frequency seldom starts just where its input does
_LEAST_SWING = math.pi  # radians over the data; with less it is no wave, but just any bend
_COMPLEMENT_REBATE = 2.0  # a function has no unit, so 1 - exp(u) needs no luck with its 1
_NOTHING_REBATE = 2.0  # of the very many formulas that are tried, some fit noise by luck
_REPEAT_COST = 1.0  # most laws use an input once
_OFFSET_COST = 0.5  # baselines, phases and centres are everywhere
_CONSTANT_COST, _VARIABLE_COST, _NUMBER_COST, _PI_COST = 0.2, 1.3, 0.7, 3.0


def complexity(skeleton: Node, values: Mapping[str, float], spans: Mapping[str, float]) -> float:
    """Nats to write the skeleton down, without the digits of its constants.

    `spans` has the width of each input's range.
    """
    variable_cost, used = _VARIABLE_COST + math.log(len(spans)), set[str]()

    def cost(node: Node, layers: int, nested: int) -> float:
        if isinstance(node, Variable):
            is_repeat = node.name in used
            used.add(node.name)
            return variable_cost + _REPEAT_COST * is_repeat
        if isinstance(node, Constant):
            return _CONSTANT_COST
        if isinstance(node, Number):
            size = abs(node.value)
            return _PI_COST if size == math.pi else _NUMBER_COST + math.log(min(20, max(1, size)))
        operator, first, last = node.operator, node.arguments[0], node.arguments[-1]
        nats = _COSTS[operator]
        if operator in _FUNCTIONS:
            if operator in _TRANSCENDENTAL:
                nats, nested = nats + nested * _NESTING_COST, nested + 1
            if OPERATORS[operator].domain is Domain.ANGLE and _is_wave(first, values, spans):
                nats -= _PHASE_REBATE
            return nats + layers * _LAYER_COST + cost(first, layers + 1, nested)
        if _ends_in_constant(node):
            nats = _OFFSET_COST
        if operator in _SUMS and (_is_complement(first, last) or _is_complement(last, first)):
            nats -= _COMPLEMENT_REBATE
        if operator == "**":
            nats += _power_cost(first, last, values)
        if operator == "*" and _is_nested_polynomial(first, last):
            nats += _NESTED_POLYNOMIAL_COST
        for part in node.arguments:
            is_layer = operator not in _SUMS and isinstance(part, Apply) and part.operator in _SUMS
            nats += is_layer * layers * _LAYER_COST + cost(part, layers + is_layer, nested)
        return nats

    return cost(skeleton, 0, 0) - _NOTHING_REBATE * isinstance(skeleton, Constant)


def _ends_in_constant(node: Node) -> bool:
    return (
        isinstance(node, Apply)
        and node.operator in _SUMS
        and isinstance(node.arguments[1], Constant)
    )


def _is_wave(angle: Node, values: Mapping[str, float], spans: Mapping[str, float]) -> bool:
    match angle:
        case Apply("+", (Apply("*", (Constant(rate), Variable(name))), Constant())):
            return abs(values[rate]) * spans[name] > _LEAST_SWING
    return False


def _is_complement(one: Node, other: Node) -> bool:
    is_one = isinstance(one, Number) and one.value == 1
    return is_one and isinstance(other, Apply) and other.operator in ("exp", "cos")


def _is_nested_polynomial(first: Node, last: Node) -> bool:
    """As x*(x**2 + c) is. It is shorter than the plain polynomial, and harder to read."""
    if not isinstance(last, Apply) or last.operator not in _SUMS or len(variable_names(last)) != 1:
        return False
    parts = (*walk(first), *walk(last))
    calls = [part for part in parts if isinstance(part, Apply)]
    is_plain = all(call.operator in (*_SUMS, "*", "/", "**") for call in calls)
    return is_plain and variable_names(first) == variable_names(last)


def _power_cost(base: Node, exponent: Node, values: Mapping[str, float]) -> float:
    """A high or free power can mimic many a function, above all that of a bracket."""
    is_bare = not any(
        isinstance(part, Apply) and part.operator not in ("*", "/") for part in walk(base)
    )
    match exponent:
        case Number(power):
            pass
        case Apply("/", (Number(top), Number(bottom))) if bottom:
            power = top / bottom
        case Constant(name) if abs(values[name] % 1 - 0.5) > 0.46:
            return 4.0  # nearly whole, to make up for something else
        case Constant(name) if abs(values[name]) < 0.2:
            return 3.0  # a logarithm in disguise
        case Constant(name):
            height = math.log(max(abs(values[name]) / 4, 1))
            return 0.7 + 1.5 * height if is_bare else 3 + 3 * height
        case _:
            return 8.0 if variable_names(base) & variable_names(exponent) else 2.0
    return 2.5 * bool(power % 0.5) + (1.5 if is_bare else 4) * math.log(max(abs(power) / 2, 1))
