"""A formula as the search holds it: sorted sums of products, with a value in every constant.

`formula.algebra` forgets values to tell which skeletons are equal. Here each rule keeps the curve,
so that an edited formula is fitted from where its parent stood. Build shapes only through
`product`, `total` and `called`, which keep them in this form.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.formula.operators import OPERATORS

BRACKET = ""  # the name of the call that only groups a sum
CONSTANT_KEY = "~"  # which sorts last
_ODD = frozenset({"sin", "tan", "asin", "atan", "sinh", "tanh", "erf", "cbrt"})
_EVEN = frozenset({"cos", "cosh", "abs"})
# A constant larger than this stays inside exp, since outside it would be out of a float's range.
_LARGEST_EXPONENT = 200


class Input(NamedTuple):
    name: str
    positive: bool  # or zero, in every row
    key: str


class Call(NamedTuple):
    name: str
    argument: Shape
    key: str


class Factor(NamedTuple):
    base: Input | Call
    power: float = 1.0
    free: bool = False


class Term(NamedTuple):
    scale: float  # NaN leaves the start to the fitter
    free: bool
    factors: tuple[Factor, ...]
    key: str  # of its factors, without their free values


type Shape = tuple[Term, ...]
type Rebuild = Callable[[Iterable[Term]], Shape]


def inputs_for(columns: Mapping[str, Floats]) -> dict[str, Input]:
    return {
        name: Input(name, bool(values.min() >= 0), f"{place:04}")
        for place, (name, values) in enumerate(columns.items())
    }


def key_of_shape(shape: Shape) -> str:
    return "+".join([term.key if term.free else f"{term.scale:g}:{term.key}" for term in shape])


def has_call(key: str) -> bool:
    """Of a term or a shape, by its key, which is quicker than walking it."""
    return "(" in key


def has_free_power(key: str) -> bool:
    return "?" in key


def constant(value: float, free: bool = True) -> Term:
    return Term(value, free, (), CONSTANT_KEY)


def scaled(term: Term, factor: float) -> Term:
    """With its scale set free."""
    return Term(term.scale * factor, True, term.factors, term.key)


def times(term: Term, *others: Term) -> Term:
    for other in others:
        term = product(
            term.scale * other.scale, term.factors + other.factors, term.free or other.free
        )
    return term


def called(name: str, argument: Iterable[Term], power: float = 1.0, free: bool = False) -> Term:
    """A function of a sum, raised to a power that may be free."""
    if name == "sqrt":
        name, power = BRACKET, power / 2
    return product(1.0, [Factor(_call(name, total(argument)), power, free)], False)


def bracket(argument: Iterable[Term], power: float = 1.0, free: bool = False) -> Term:
    return called(BRACKET, argument, power, free)


def total(terms: Iterable[Term]) -> Shape:
    merged: dict[object, Term] = {}
    for given in terms:
        for term in _opened(given):
            # Two terms with free constants inside only look alike.
            same = term.factors if has_call(term.key) or has_free_power(term.key) else term.key
            if earlier := merged.get(same):
                scale, free = earlier.scale + term.scale, earlier.free or term.free
                term = Term(scale, free, term.factors, term.key)
            merged[same] = term
    return tuple(sorted([t for t in merged.values() if t.free or t.scale], key=_by_key))


def product(scale: float, factors: Iterable[Factor], free: bool = True) -> Term:
    waiting, exponent = list(factors), list[Term]()
    merged: dict[Input | Call, Factor] = {}
    while waiting:
        base, power, loose = factor = waiting.pop()
        if not loose and power % 1:
            # Only round powers are fixed, or a fitted one would come for nothing.
            twelfths = power * 12
            loose = not abs(math.remainder(twelfths, 1 if abs(power) < 2 else 6)) < 1e-9
            factor = Factor(base, power := power if loose else round(twelfths) / 12, loose)
        if power == 0 and not loose:
            continue
        if isinstance(base, Call):
            if base.name == "exp":
                exponent += [Term(t[0] * power, t[1] or loose, *t[2:]) for t in base.argument]
                continue
            if (simpler := _simplified(base, power, loose)) is not None:
                scale, free = scale * simpler.scale, free or simpler.free
                waiting += simpler.factors
                continue
        if earlier := merged.pop(base, None):
            waiting.append(Factor(base, power + earlier.power, loose or earlier.free))
        else:
            merged[base] = factor
    kept = list(merged.values())
    if exponent:
        scale, free, outside = _exponential(scale, free, total(exponent))
        if any(isinstance(f.base, Input) or f.base.name != "exp" for f in outside):
            return product(scale, kept + outside, free)
        kept += outside
    for place, (base, power, loose) in enumerate(kept):
        if free and isinstance(base, Call) and base.name == BRACKET:
            pulled, base = _with_unit_term(base, is_whole(power) and not loose)
            scale, kept[place] = scale * raised(pulled, power), Factor(base, power, loose)
        elif scale < 0 and isinstance(base, Call) and base.name == "sin" and power == 1:
            *angle, phase = base.argument
            if phase.free and not phase.factors:  # amplitudes are positive
                turned = constant(phase.scale - math.copysign(math.pi, phase.scale))
                scale, kept[place] = -scale, Factor(_call("sin", (*angle, turned)), 1.0, loose)
    kept.sort(key=_factor_key)
    return Term(scale, free, tuple(kept), "*".join(map(_factor_key, kept)) or CONSTANT_KEY)


def sums_in(shape: Shape, rebuild: Rebuild = total) -> Iterator[tuple[Shape, Rebuild]]:
    """Every sum, outermost first, with a way to make the whole shape with other terms there."""
    yield shape, rebuild
    for place, term in enumerate(shape):
        for slot, factor in enumerate(term.factors):
            if isinstance(factor.base, Call):
                yield from sums_in(factor.base.argument, rebuilder(shape, place, slot, rebuild))


def rebuilder(shape: Shape, place: int, slot: int, outer: Rebuild) -> Rebuild:
    """For the argument of factor `slot` in term `place`."""

    def rebuild(terms: Iterable[Term]) -> Shape:
        term = shape[place]
        base, power, free = term.factors[slot]
        changed = Factor(_call(base.name, total(terms)), power, free)
        factors = swapped(term.factors, slot, changed)
        return outer(swapped(shape, place, product(term.scale, factors, term.free)))

    return rebuild


def swapped[Part](parts: tuple[Part, ...], place: int, *new: Part) -> tuple[Part, ...]:
    return (*parts[:place], *new, *parts[place + 1 :])


def remade(shape: Shape, change: Callable[[Term], Term]) -> Shape:
    """Put each term through `change`, innermost first."""

    def inside(factor: Factor) -> Factor:
        base = factor.base
        if isinstance(base, Input):
            return factor
        return Factor(_call(base.name, remade(base.argument, change)), factor.power, factor.free)

    return total(change(Term(t.scale, t.free, tuple(map(inside, t.factors)), t.key)) for t in shape)


def renormalised(shape: Shape) -> Shape:
    """After a fit has moved its values."""
    return remade(shape, lambda term: product(term.scale, term.factors, term.free))


def loosened(shape: Shape) -> Shape:
    """With every scale free that can be."""
    return remade(shape, lambda term: product(term.scale, term.factors))


def is_whole(value: float) -> bool:
    return value % 1 == 0


def is_positive(base: Input | Call) -> bool:
    return base.positive if isinstance(base, Input) else base.name in ("exp", "abs", "cosh")


def raised(value: float, power: float) -> float:
    try:
        return math.pow(value, power)
    except ValueError, OverflowError:
        return math.nan


def _call(name: str, argument: Shape) -> Call:
    return Call(name, argument, f"{{{name}({key_of_shape(argument)})")


def _by_key(term: Term) -> str:
    return term.key


def _factor_key(factor: Factor) -> str:
    # Higher powers sort first, as polynomials are written.
    return f"{factor.base.key}^?" if factor.free else f"{factor.base.key}^{500 - factor.power:g}"


def _opened(term: Term) -> Iterable[Term]:
    """A term that is only a bracket gives up its own terms."""
    if len(term.factors) == 1:
        base, power, loose = term.factors[0]
        if isinstance(base, Call) and base.name == BRACKET and power == 1 and not loose:
            return [Term(t[0] * term.scale, t[1] or term.free, *t[2:]) for t in base.argument]
    return (term,)


def _simplified(call: Call, power: float, loose: bool) -> Term | None:
    """A plainer way to write a power of a call, if there is one."""
    name, argument = call.name, call.argument
    first = argument[0] if argument else constant(0.0, False)
    if len(argument) <= 1 and not first.factors:
        with np.errstate(all="ignore"):
            value = float(OPERATORS[name].value(first.scale)) if name else first.scale
        return constant(raised(value, power), first.free or loose)
    if first.scale < 0 and (name in _EVEN or (name in _ODD and is_whole(power) and not loose)):
        flipped = _call(name, tuple(Term(-t[0], *t[1:]) for t in argument))
        sign = raised(-1.0, power) if name in _ODD else 1.0
        return Term(sign, False, (Factor(flipped, power, loose),), "")
    if name in ("sin", "cos") and not argument[-1].factors and argument[-1].free:
        phase = argument[-1].scale + (name == "cos") * math.pi / 2
        if (name == "cos" or abs(phase) > 3.2) and abs(phase) < 1e9:
            wave = _call("sin", (*argument[:-1], constant(math.remainder(phase, math.tau))))
            return Term(1.0, False, (Factor(wave, power, loose),), "")
    if name == "abs" and power % 2 == 0 and not loose:
        return Term(1.0, False, (Factor(_call(BRACKET, argument), power),), "")
    if len(argument) > 1 or name not in (BRACKET, "abs", "cbrt"):
        return None
    factors = first.factors
    all_positive = all(is_positive(factor.base) for factor in factors)
    if name == BRACKET:
        is_safe = all_positive or (len(factors) == 1 and factors[0].power == 1)
        opens = (is_whole(power) and not loose) or (is_safe and not first.scale < 0)
        opens = opens and (len(factors) == 1 or not loose)
    else:
        opens = name == "abs" and all_positive
    if opens:
        inner = tuple(Factor(f.base, f.power * power, f.free or loose) for f in factors)
        free = first.free or (loose and first.scale != 1)
        return Term(raised(first.scale, power), free, inner, "")
    if name and first.free:  # these functions let a scale through
        unscaled = _call(name, (Term(1.0, False, factors, first.key),))
        scale = raised(first.scale, power * OPERATORS[name].degree)
        return Term(scale, True, (Factor(unscaled, power, loose),), "")
    return None


def _exponential(scale: float, free: bool, exponent: Shape) -> tuple[float, bool, list[Factor]]:
    """Take out of exp its constant and its logarithms."""
    outside, inside = [], []
    for term in exponent:
        lone = term.factors[0] if len(term.factors) == 1 else None
        if not term.factors and abs(term.scale) > _LARGEST_EXPONENT and scale:
            inside.append(constant(term.scale + math.log(abs(scale))))
            scale, free = math.copysign(1, scale), False
        elif not term.factors:
            scale, free = scale * math.exp(term.scale), free or term.free
        elif lone and isinstance(lone.base, Call) and lone.base.name == "log" and lone.power == 1:
            outside.append(Factor(_call(BRACKET, lone.base.argument), term.scale, term.free))
        else:
            inside.append(term)
    return scale, free, outside + [Factor(_call("exp", tuple(inside)))] * bool(inside)


def _with_unit_term(group: Call, may_flip: bool) -> tuple[float, Call]:
    """Fix one term of a bracket at ±1, since the free scale outside covers it: x + c, 1 + c*x/y."""
    terms = group.argument
    fixed = [place for place, term in enumerate(terms) if not term.free]
    if len(fixed) > 1:
        return 1.0, group
    lead = terms[0].factors
    is_shift = len(lead) == 1 and isinstance(lead[0].base, Input) and lead[0].power > 0
    unit = 0 if terms[-1].factors or (is_shift and not lead[0].free) else len(terms) - 1
    pulled = terms[unit].scale if may_flip else abs(terms[unit].scale)
    if (pulled == 1 and fixed == [unit]) or (fixed and math.isnan(pulled)):
        return 1.0, group
    if not 0 < abs(pulled) < math.inf:
        return 1.0, _call(BRACKET, swapped(terms, unit, Term(1.0, False, *terms[unit][2:])))
    changed = (Term(t[0] / pulled, place != unit, *t[2:]) for place, t in enumerate(terms))
    return pulled, _call(BRACKET, tuple(changed))
