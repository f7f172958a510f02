"""Write a step about its centre, so that the centre is a constant with its own standard error."""

import math

from srtui.engine.formula.tree import Apply, Constant, Node, Number, Variable, apply

_STEPS = ("tanh", "erf", "atan", "exp")


def centred(node: Node, values: dict[str, float]) -> Node:
    """As in tanh(k*(x - x0)) and exp(k*(x - x0)) + 1. It changes `values` to suit."""
    match node:
        case Apply(
            name, (Apply("+", (Apply("*", (Constant() as k, Variable() as x)), Constant() as c)),)
        ):
            if name in _STEPS and values[k.name]:
                values[c.name] /= values[k.name]
                return apply(name, apply("*", k, apply("+", x, c)))
        case Apply("+", (Apply("*", (Constant() as c, Apply("exp", (rate,)))), Number(1.0) as one)):
            match rate:
                case Apply("*", (Constant() as k, Variable())) if (
                    values[c.name] > 0 and values[k.name]
                ):
                    values[c.name] = math.log(values[c.name])
                    return apply("+", centred(apply("exp", apply("+", rate, c)), values), one)
    if isinstance(node, Apply):
        return Apply(node.operator, tuple(centred(part, values) for part in node.arguments))
    return node
