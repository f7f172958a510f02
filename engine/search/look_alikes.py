"""Functions whose series begin alike, so that a fit of one is a good start for another."""

import math
from collections.abc import Iterator

from srtui.engine.search.shape import (
    BRACKET,
    Call,
    Factor,
    Term,
    bracket,
    called,
    constant,
    product,
    scaled,
    times,
)

_ONE, _MINUS_ONE = constant(1.0), constant(-1.0)
# f(u)/u begins as 1 ∓ u²/k, for each f and its k.
_FALLING = (("sin", 6), ("tanh", 3), ("atan", 3))
_RISING = (("asin", 6), ("tan", 3), ("sinh", 6))


def first_change(call: Call, power: float) -> list[Term]:
    """The terms of z, where that power of the call begins as a multiple of 1 + z. Else none."""
    *others, last = call.argument
    if call.name == BRACKET and not last.factors and last.scale:
        return [scaled(term, power / last.scale) for term in others]
    if call.name == "cos":
        return [scaled(bracket(call.argument, 2), -power / 2)]
    return list(call.argument) if call.name == "exp" else []


def beginning_as(z: list[Term], power: float) -> Iterator[Term]:
    """Multiples of what begins as 1 + z, among them a bracket to that power."""

    def by(factor: float) -> Term:
        return scaled(bracket(z), factor)

    yield called("exp", z)
    yield bracket([_ONE, by(1 / power)], power)
    yield times(bracket([called("exp", [by(2)]), _MINUS_ONE]), bracket([by(1)], -1))
    yield times(bracket([called("exp", [by(-2)]), _MINUS_ONE], -1), by(1))
    yield bracket([called("exp", [by(-2)]), _ONE], -1)
    yield times(called("log", [_ONE, by(-2)]), bracket([by(1)], -1))
    if len(z) > 1 or not z[0].scale:
        return
    # Where z is a square, so is the first bend of an even function.
    halves = [Factor(f.base, f.power / 2, f.free) for f in z[0].factors]
    root, falls = product(math.sqrt(abs(z[0].scale)), halves), z[0].scale < 0
    yield called("cos" if falls else "cosh", [scaled(root, math.sqrt(2))])
    for name, bend in _FALLING if falls else _RISING:
        yield times(called(name, [scaled(root, math.sqrt(bend))]), bracket([root], -1))
    if falls:
        yield times(called("sin", [scaled(root, math.sqrt(3))], 2), bracket([root], -2))
