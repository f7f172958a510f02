"""One tree and one key for all the ways to write a skeleton."""

import math
import sys
from collections import Counter
from collections.abc import Collection
from fractions import Fraction
from functools import partial, reduce

from srtui.engine.formula import algebra
from srtui.engine.formula.algebra import FREE, SHARED, Call, Factor, Sum, Term
from srtui.engine.formula.printing import to_text
from srtui.engine.formula.tree import (
    Apply,
    Constant,
    Node,
    Number,
    Variable,
    apply,
    fresh_names,
    walk,
)

_MINUS_ONE = algebra.number(-1)


def canonical(skeleton: Node, taken: Collection[str] = (), positive: Collection[str] = ()) -> Node:
    """The normal form of `skeleton`, with constants named c1, c2, … avoiding `taken`.

    It holds where the variables in `positive` are never negative.
    """
    shared = _shared_names(skeleton)
    while True:
        skeleton = _Builder(taken).sum(_normal_form(skeleton, shared, positive))
        # A shared constant that is left with one use is free, and may swallow more.
        before, shared = shared, _shared_names(skeleton)
        if len(shared) >= len(before):
            return skeleton


def key_of(skeleton: Node) -> str:
    """Text that is the same for equal canonical trees, whatever their constants are called."""
    names = [node.name for node in walk(skeleton) if isinstance(node, Constant)]
    text = to_text(skeleton, placeholder="?")
    if len(set(names)) == len(names):
        return text
    return f"{text} {[names.index(name) for name in names]}"


def _shared_names(skeleton: Node) -> list[str]:
    uses = Counter(node.name for node in walk(skeleton) if isinstance(node, Constant))
    return [name for name, times in uses.items() if times > 1]


def _normal_form(node: Node, shared: list[str], positive: Collection[str]) -> Sum:
    match node:
        case Variable(name):
            return algebra.name(name, name in positive)
        case Constant(name) if name in shared:
            return algebra.name(f"{SHARED}{shared.index(name)}")
        case Constant():
            return algebra.number(FREE)
        case Number(value) if abs(value) == math.pi:
            return algebra.multiply(
                algebra.number(1 if value > 0 else -1), algebra.name("pi", True)
            )
        case Number(value):
            return algebra.number(Fraction(repr(value)))
    assert isinstance(node, Apply)
    first, *rest = (_normal_form(part, shared, positive) for part in node.arguments)
    match node.operator:
        case "+":
            return algebra.add(first.terms + rest[0].terms)
        case "-":
            return algebra.add(first.terms + algebra.multiply(_MINUS_ONE, rest[0]).terms)
        case "*":
            return algebra.multiply(first, rest[0])
        case "/":
            return algebra.multiply(first, algebra.raise_to(rest[0], _MINUS_ONE))
        case "**":
            return algebra.raise_to(first, rest[0])
        case "neg":
            return algebra.multiply(_MINUS_ONE, first)
        case function:
            return algebra.call(function, first)


def _is_negative(term: Term) -> bool:
    return term.coefficient is not FREE and term.coefficient < 0


class _Builder:
    """Turns the normal form back into a tree that reads well, naming constants left to right."""

    def __init__(self, taken: Collection[str]) -> None:
        self._names = fresh_names(taken)
        self._shared: dict[str, str] = {}

    def sum(self, value: Sum) -> Node:
        if not value.terms:
            return Number(0.0)
        first, *rest = sorted(value.terms, key=_is_negative)
        node = self._term(first)
        if _is_negative(first):
            node = Number(-node.value) if isinstance(node, Number) else apply("neg", node)
        for term in rest:
            node = apply("-" if _is_negative(term) else "+", node, self._term(term))
        return node

    def _term(self, term: Term) -> Node:
        """The term without its sign."""
        above: list[Node] = []
        below: list[Node] = []
        if term.coefficient is FREE:
            above.append(Constant(next(self._names)))
        else:
            scale = abs(term.coefficient)
            if max(scale.numerator, scale.denominator) > 1000:
                above.append(Number(float(min(scale, Fraction(sys.float_info.max)))))
            else:
                above.extend([Number(float(scale.numerator))] * (scale.numerator != 1))
                below.extend([Number(float(scale.denominator))] * (scale.denominator != 1))
        divisors = []
        for factor in term.factors:
            if all(map(_is_negative, factor.exponent.terms)):
                divisors.append(Factor(factor.base, algebra.multiply(_MINUS_ONE, factor.exponent)))
            else:
                above.append(self._factor(factor))
        below.extend(map(self._factor, divisors))
        times = partial(apply, "*")
        node = reduce(times, above) if above else Number(1.0)
        return apply("/", node, reduce(times, below)) if below else node

    def _factor(self, factor: Factor) -> Node:
        base = self.sum(factor.base) if isinstance(factor.base, Sum) else self._call(factor.base)
        if factor.exponent == algebra.ONE:
            return base
        if factor.exponent.number == Fraction(1, 2):
            return apply("sqrt", base)
        power = factor.exponent.number
        if isinstance(power, Fraction) and power.denominator in (2, 4) and abs(power) < 1e308:
            return apply("**", base, Number(float(power)))
        return apply("**", base, self.sum(factor.exponent))

    def _call(self, call: Call) -> Node:
        if call.argument is not None:
            return apply(call.name, self.sum(call.argument))
        if call == algebra.PI:
            return Number(math.pi)
        if not call.name.startswith(SHARED):
            return Variable(call.name)
        if call.name not in self._shared:
            self._shared[call.name] = next(self._names)
        return Constant(self._shared[call.name])
