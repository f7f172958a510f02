"""Other ways to write the same curve, of which one may be shorter, or open to a better edit."""

import math
from collections.abc import Iterator
from itertools import permutations

from srtui.engine.search.expansion import expansions
from srtui.engine.search.poles import real_roots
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
    is_positive,
    is_whole,
    product,
    raised,
    scaled,
    sums_in,
    times,
)
from srtui.engine.search.spots import Spot, calls_of, spots


def rewrites(shape: Shape) -> Iterator[Shape]:
    for terms, rebuild in sums_in(shape):
        if any(call.name == BRACKET for term in terms for call in _calls(term)):
            yield from map(rebuild, expansions(terms))
        if len(terms) > 1:
            yield from map(rebuild, _factored(terms))
            yield from map(rebuild, _squares_completed(terms))
            yield from map(rebuild, _as_one_power(terms))
    for spot in spots(shape):
        for base, factor, rest in calls_of(spot.term):
            if base.name == BRACKET and not factor.free:
                yield from _bracket_rewrites(spot, base.argument, factor.power, rest)
            elif base.name == "log" and factor.power == 1 and len(base.argument) == 1:
                yield from _logarithm_opened(spot, base.argument[0], rest)
            for equal in _identities(base, factor.power) if not factor.free else ():
                changed = spot.holding(times(rest, equal))
                yield next(expansions(changed), changed)


def _calls(term: Term) -> list[Call]:
    return [factor.base for factor in term.factors if isinstance(factor.base, Call)]


def _identities(call: Call, power: float) -> Iterator[Term]:
    def by(multiple: float) -> list[Term]:
        return [scaled(term, multiple) for term in call.argument]

    if call.name == "cos" and is_whole(power):
        yield bracket([constant(1.0), scaled(called("sin", by(0.5), 2), -2)], power)
    if call.name in ("sin", "cos") and power == 2:
        yield bracket([constant(0.5), scaled(called("cos", by(2)), 0.5 - (call.name == "sin"))])
    match call:
        case Call(
            "", (Term(scale, _, (Factor(Call("exp", inside), 1, _),), _), Term(one, _, (), _))
        ):
            if power == -1 and abs(scale - one) < 1e-9 * abs(one):
                tanh = called("tanh", [scaled(term, 0.5) for term in inside])
                yield bracket([constant(0.5 / one), scaled(tanh, -0.5 / one)])


def _common(terms: list[Term]) -> Term:
    """The largest product that divides them all. Calls that differ only in values count as one."""
    shared = []
    for base, _, _ in terms[0].factors:
        powers = [_power_in(term, base) for term in terms]
        if min(powers) > 0 or max(powers) < 0:
            shared.append(Factor(base, min(powers, key=abs)))
    return product(1.0, shared, False)


def _power_in(term: Term, base: Input | Call) -> float:
    return next((f.power for f in term.factors if f.base.key == base.key and not f.free), 0.0)


def _without(term: Term, common: Term) -> Term:
    taken = {factor.base.key: factor.power for factor in common.factors}
    factors = [
        Factor(b, p - (0 if free else taken.pop(b.key, 0)), free) for b, p, free in term.factors
    ]
    return product(term.scale, factors, term.free)


def _factored(terms: Shape) -> Iterator[list[Term]]:
    groups = set()
    for base in dict.fromkeys(factor.base for term in terms for factor in term.factors):
        for sign in (1, -1):
            group = tuple(term for term in terms if sign * _power_in(term, base) > 0)
            if len(group) > 1 and group not in groups:
                groups.add(group)
                common = _common(list(group))
                inside = bracket([_without(term, common) for term in group])
                yield [*(t for t in terms if t not in group), times(scaled(common, 1), inside)]


def _squares_completed(terms: Shape) -> Iterator[list[Term]]:
    """a·u² + b·u·v is a·(u + v·b/2a)² less a multiple of v², which may cancel another term."""
    for square, cross in permutations(terms, 2):
        halves = [Factor(f.base, f.power // 2) for f in square.factors if f.power >= 2]
        if not halves or any(f.free for f in square.factors) or not square.scale:
            continue
        u = product(1.0, halves, False)
        if any(_power_in(cross, f.base) != _power_in(square, f.base) - f.power for f in halves):
            continue
        outside = times(square, bracket([u], -2))
        v = scaled(times(cross, bracket([times(outside, u)], -1)), 0.5)
        rest = [term for term in terms if term is not square and term is not cross]
        yield [*rest, times(outside, bracket([u, v], 2)), scaled(times(outside, v, v), -1)]


def _as_one_power(terms: Shape) -> Iterator[list[Term]]:
    """x³ + 3x² + 3x + 1 is (x + 1)³."""
    if (
        len(terms) > 3
        and not terms[-1].factors
        and len(roots := real_roots(terms, 1e-2)) == len(terms) - 1
    ):
        centre = sum(root for _, root in roots) / len(roots)
        if all(abs(root - centre) < 1e-2 * abs(centre) for _, root in roots):
            shifted = [product(1.0, [Factor(roots[0][0])]), constant(-centre)]
            yield [scaled(bracket(shifted, len(roots)), terms[0].scale)]


def _bracket_rewrites(spot: Spot, inside: Shape, power: float, rest: Term) -> Iterator[Shape]:
    def with_inside_times(multiple: Term) -> Iterator[Shape]:
        if multiple.factors and (
            is_whole(power)
            or all(is_positive(f.base) or f.power % 2 == 0 for f in multiple.factors)
        ):
            multiple = product(1.0, multiple.factors, False)
            moved = bracket([times(term, multiple) for term in inside], power)
            yield spot.holding(times(rest, bracket([multiple], -power), moved))

    if power == 1:
        yield spot.holding(*(times(rest, term) for term in inside))
    if not is_whole(power):
        for term in inside:
            yield from with_inside_times(bracket([product(1.0, term.factors)], -1))
    else:
        for term in inside:
            yield from with_inside_times(bracket([term], -1))
    below = {f.base: f.power for term in inside for f in term.factors if f.power < 0}
    yield from with_inside_times(product(1.0, [Factor(base, -p) for base, p in below.items()]))
    yield from with_inside_times(bracket([_common(list(inside))], -1))
    for factor in rest.factors:
        if not factor.free and is_whole(factor.power / power):
            yield from with_inside_times(product(1.0, [Factor(factor.base, factor.power / power)]))


def _logarithm_opened(spot: Spot, inside: Term, rest: Term) -> Iterator[Shape]:
    are_positive = all(is_positive(factor.base) for factor in inside.factors)
    if are_positive and inside.scale > 0 and (inside.free or len(inside.factors) > 1):
        parts = [
            scaled(called("log", [product(1.0, [Factor(f.base)], False)]), f.power)
            for f in inside.factors
        ]
        parts.append(constant(math.log(inside.scale)))
        yield spot.holding(*(times(rest, part) for part in parts))


def scales_moved_inside(shape: Shape) -> Iterator[Shape]:
    """c/(x + c) may be 1/(c·x + 1), which the usual form cannot show."""
    for spot in spots(shape):
        for base, factor, rest in calls_of(spot.term) if spot.term.free else ():
            if base.name == BRACKET and not factor.free:
                inner = raised(abs(rest.scale), 1 / factor.power)
                moved = bracket([scaled(term, inner) for term in base.argument], factor.power)
                yield spot.holding(
                    times(product(math.copysign(1, rest.scale), rest.factors, False), moved)
                )
