"""Between the search's shapes and the trees that the rest of the program uses."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce

from srtui.engine.formula.tree import Apply, Constant, Node, Number, Variable, apply
from srtui.engine.search.round_numbers import spelled
from srtui.engine.search.shape import (
    BRACKET,
    Call,
    Factor,
    Input,
    Shape,
    Term,
    bracket,
    called,
    constant,
    is_whole,
    product,
    times,
    total,
)

_MINUS = constant(-1.0, False)
_multiply = partial(apply, "*")


def to_tree(shape: Shape, names: Sequence[str]) -> tuple[Node, dict[str, float]]:
    """The skeleton and its values. Constants take `names` in the order that `refilled` expects."""
    writer = _Writer(names)
    return writer.sum(shape), writer.values


def refilled(shape: Shape, values: Iterator[float]) -> Shape:
    """The same shape with new values in its free constants."""

    def factor(old: Factor) -> Factor:
        base, power, free = old
        if isinstance(base, Call):
            base = Call(base.name, refilled(base.argument, values), base.key)
        elif not free:
            return old
        return Factor(base, next(values) if free else power, free)

    return tuple(
        [
            Term(next(values) if free else scale, free, tuple(map(factor, factors)), key)
            for scale, free, factors, key in shape
        ]
    )


def to_shape(node: Node, values: Mapping[str, float], inputs: Mapping[str, Input]) -> Shape:
    if isinstance(node, Variable):
        return (product(1.0, [Factor(inputs[node.name])], False),)
    if isinstance(node, Constant):
        return (constant(values[node.name]),)
    if isinstance(node, Number):
        return total([constant(node.value, False)])
    first, *rest = (to_shape(part, values, inputs) for part in node.arguments)
    match node.operator:
        case "+":
            return total(first + rest[0])
        case "-":
            return total([*first, times(_MINUS, bracket(rest[0]))])
        case "*" | "/":
            term = times(bracket(first), bracket(rest[0], 1 if node.operator == "*" else -1))
        case "neg":
            term = times(_MINUS, bracket(first))
        case "**" if len(rest[0]) == 1 and not rest[0][0].factors:
            term = bracket(first, rest[0][0].scale, rest[0][0].free)
        case "**":
            term = called("exp", [times(bracket(rest[0]), called("log", first))])
        case name:
            term = called(name, first)
    return total([term])


class _Writer:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self.values: dict[str, float] = {}

    def sum(self, shape: Shape) -> Node:
        signed = [(not term.free and term.scale < 0, self._term(term)) for term in shape]
        if not signed:
            return Number(0.0)
        lead = next((place for place, (minus, _) in enumerate(signed) if not minus), 0)
        minus, node = signed.pop(lead)
        if minus:
            node = Number(-node.value) if isinstance(node, Number) else apply("neg", node)
        for minus, part in signed:
            node = Apply("-" if minus else "+", (node, part))
        return node

    def _constant(self, value: float) -> Constant:
        name = self._names[len(self.values)]
        self.values[name] = value
        return Constant(name)

    def _term(self, term: Term) -> Node:
        """Without the sign of a fixed scale."""
        above: list[Node] = []
        below: list[Node] = []
        if term.free:
            above.append(self._constant(term.scale))
        elif abs(term.scale) != 1:
            above, below = map(list, spelled(abs(term.scale)))
        roots: tuple[list[Node], list[Node]] = ([], [])
        for base, power, free in term.factors:
            node = Variable(base.name) if isinstance(base, Input) else self._call(base)
            if free:
                above.append(apply("**", node, self._constant(power)))
            elif abs(power) == 0.5:
                roots[power < 0].append(node)
            else:
                (below if power < 0 else above).append(_power(node, abs(power)))
        if roots[0]:
            above.append(apply("sqrt", _ratio(*roots)))
        elif roots[1]:
            below.append(apply("sqrt", _ratio(roots[1], [])))
        return _ratio(above, below)

    def _call(self, call: Call) -> Node:
        argument = self.sum(call.argument)
        if call.name == BRACKET:
            return argument
        if call.name == "exp" and (parts := _without_logarithm(argument)):
            return apply("**", *parts)
        return Apply(call.name, (argument,))


def _ratio(above: list[Node], below: list[Node]) -> Node:
    node = reduce(_multiply, above) if above else Number(1.0)
    return Apply("/", (node, reduce(_multiply, below))) if below else node


def _power(base: Node, power: float) -> Node:
    if power == 1:
        return base
    exponent = Number(float(power)) if is_whole(power) else _ratio(*map(list, spelled(power)))
    return Apply("**", (base, exponent))


def _without_logarithm(node: Node) -> tuple[Node, Node] | None:
    """The u and v in v*log(u), whose exponential is u**v."""
    match node:
        case Apply("*", (exponent, Apply("log", (base,)))):
            return base, exponent
    return None
