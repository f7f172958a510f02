"""A normal form for skeletons: sorted sums of sorted products, with spare constants absorbed.

A constant that appears once can take any value, so it is `FREE` and swallows what it meets:
c*c, c + 2, exp(c) and -c are all just c. Every rule keeps or widens the family of curves that
the skeleton can reach, and assumes a variable's sign only where it is marked as positive.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from functools import cached_property
from typing import Final

from srtui.engine.formula.operators import OPERATORS


class Free(Enum):
    FREE = "?"


FREE: Final = Free.FREE
type Coefficient = Fraction | Free
SHARED = "#"  # starts the name of a constant that is used more than once
# Beyond this, a whole power stays as written: working it out could take for ever.
_MAX_WHOLE_POWER = 32
_MAX_BITS = 900


@dataclass(frozen=True)
class Call:
    """A function of one sum or, with no argument, a name."""

    name: str
    argument: Sum | None = None
    positive: bool = False  # or zero, in every row

    @cached_property
    def order(self) -> str:
        return f"0{self.name}" if self.argument is None else f"2{self.name}{self.argument.order}"


@dataclass(frozen=True)
class Factor:
    base: Call | Sum
    exponent: Sum

    @cached_property
    def order(self) -> str:
        return f"{self.base.order}^{self.exponent.order}"


@dataclass(frozen=True)
class Term:
    coefficient: Coefficient
    factors: tuple[Factor, ...] = ()

    @cached_property
    def order(self) -> str:
        """Sorts terms by their factors alone, with the bare number last."""
        return "*".join(factor.order for factor in self.factors) or "~"


@dataclass(frozen=True)
class Sum:
    terms: tuple[Term, ...]

    @cached_property
    def order(self) -> str:
        return f"1({'+'.join(map(_with_coefficient, self.terms))})"

    @property
    def number(self) -> Coefficient | None:
        """Its value, if it is only a number or only a free constant."""
        if not self.terms:
            return Fraction(0)
        first = self.terms[0]
        return first.coefficient if len(self.terms) == 1 and not first.factors else None


def _with_coefficient(term: Term) -> str:
    return f"{term.order}:{FREE.value if term.coefficient is FREE else term.coefficient}"


def _has_free(part: Call | Sum | Term) -> bool:
    return FREE.value in part.order


def number(value: Coefficient | int) -> Sum:
    return Sum(()) if value == 0 else Sum((Term(value if value is FREE else Fraction(value)),))


ONE = number(1)
PI = Call("pi", positive=True)


def _lone(base: Call | Sum, exponent: Sum = ONE) -> Sum:
    return Sum((Term(Fraction(1), (Factor(base, exponent),)),))


def name(text: str, positive: bool = False) -> Sum:
    return _lone(Call(text, positive=positive))


def add(terms: Iterable[Term]) -> Sum:
    merged: dict[str | int, Term] = {}
    for position, term in enumerate(terms):
        # Two terms that hold free constants only look alike: c*exp(c*x) + c*exp(c*x).
        key = position if _has_free(term) else term.order
        if earlier := merged.get(key):
            left, right = earlier.coefficient, term.coefficient
            term = replace(
                term, coefficient=FREE if left is FREE or right is FREE else left + right
            )
        merged[key] = term
    kept = [term for term in merged.values() if term.coefficient != 0]
    if Term(FREE) in kept:
        kept = [term for term in kept if not term.factors or not _is_fixed(Sum((term,)))]
    return Sum(tuple(sorted(kept, key=lambda term: (term.order, _with_coefficient(term)))))


def multiply(left: Sum, right: Sum) -> Sum:
    if not left.terms or not right.terms:
        return number(0)
    first, second = _as_term(left), _as_term(right)
    return _product(_times(first.coefficient, second.coefficient), first.factors + second.factors)


def raise_to(base: Sum, exponent: Sum) -> Sum:
    if _is_fixed(base) and _is_fixed(exponent) and (_has_free(base) or _has_free(exponent)):
        return number(FREE)
    if exponent.number == 0 or base == ONE:
        return ONE
    if exponent == ONE:
        return base
    if not base.terms:
        return _lone(base, exponent)
    term = _as_term(base)
    factors = (Factor(part.base, multiply(part.exponent, exponent)) for part in term.factors)
    if (whole := _whole(exponent)) is not None:
        if term.coefficient is FREE:
            return _product(FREE, factors)
        if _bits(term.coefficient) * abs(whole) < _MAX_BITS:
            return _product(term.coefficient**whole, factors)
    elif _is_positive(term) and _is_fixed(exponent) and term.coefficient in (1, FREE):
        # In (x*z)**c the exponent is one constant, which must not become two.
        if len(term.factors) == 1 or not _has_free(exponent):
            return _product(term.coefficient, factors)
        if term.coefficient is FREE:
            unscaled = Sum((replace(term, coefficient=Fraction(1)),))
            return _product(FREE, [Factor(unscaled, exponent)])
    elif term.coefficient == 1 and len(term.factors) == 1:
        (inner,) = term.factors
        # sqrt(x**2) is not x, but a power that is not whole has ruled out negative x already.
        inner_power = inner.exponent.number
        fractional = inner_power is FREE or (
            inner_power is not None and inner_power.denominator > 1
        )
        if fractional or inner.exponent == ONE or _exp_argument(inner) is not None:
            return _product(Fraction(1), [Factor(inner.base, multiply(inner.exponent, exponent))])
    return _lone(base, exponent)


def call(function: str, argument: Sum) -> Sum:
    if _is_fixed(argument) and _has_free(argument):
        return number(FREE)
    if function == "sqrt":
        return raise_to(argument, number(Fraction(1, 2)))
    if len(argument.terms) == 1:
        (term,) = argument.terms
        if function == "abs" and term.coefficient in (1, FREE) and _is_positive(term):
            return argument
        unscaled = _product(Fraction(1), term.factors)
        if term.coefficient is FREE and unscaled != argument:
            if OPERATORS[function].degree:
                return multiply(number(FREE), call(function, unscaled))
            if function in ("log", "log10") and _is_positive(term):
                return add((*call(function, unscaled).terms, Term(FREE)))
    if function == "cos" and Term(FREE) in argument.terms:
        function = "sin"  # a free phase makes them one
    return _product(Fraction(1), [Factor(Call(function, argument), ONE)])


def _product(coefficient: Coefficient, factors: Iterable[Factor]) -> Sum:
    merged, exponential = _merge_powers(factors)
    if Term(FREE) in exponential.terms:  # exp(u + c) is c*exp(u)
        coefficient = FREE
        exponential = Sum(tuple(term for term in exponential.terms if term.factors))
    if exponential.terms:
        merged.append(Factor(Call("exp", exponential), ONE))
    if any(_sets_its_own_scale(factor) for factor in merged):
        coefficient = FREE
    if coefficient is FREE:
        coefficient, merged = _place_free_scale(merged)
    merged.sort(key=lambda factor: factor.order)
    if len(merged) == 1 and coefficient is not FREE and merged[0].exponent == ONE:
        (only,) = merged
        if isinstance(only.base, Sum):
            return _scaled(only.base, coefficient)
    return Sum((Term(coefficient, tuple(merged)),))


def _merge_powers(factors: Iterable[Factor]) -> tuple[list[Factor], Sum]:
    """Add the exponents of equal bases. All exponentials come back as one argument of exp."""
    merged: dict[str | int, Factor] = {}
    exponential: list[Term] = []
    for position, factor in enumerate(factors):
        if (argument := _exp_argument(factor)) is not None:
            exponential.extend(multiply(factor.exponent, argument).terms)
            continue
        key = position if _has_free(factor.base) else factor.base.order
        if earlier := merged.get(key):
            factor = Factor(factor.base, add(earlier.exponent.terms + factor.exponent.terms))
        merged[key] = factor
    return [factor for factor in merged.values() if factor.exponent.terms], add(exponential)


def _place_free_scale(factors: list[Factor]) -> tuple[Coefficient, list[Factor]]:
    """Leave a product with one free scale: c*(c*x + c)/(c*x + c) becomes (c*x + c)/(x + c)."""
    placed = sorted(map(_without_scale, _varying(factors)), key=lambda factor: factor.order)
    for index, factor in enumerate(placed):
        # Inside a sum the scale makes every constant linear, which the fitter solves directly.
        if isinstance(factor.base, Sum) and factor.exponent == ONE:
            terms = factor.base.terms
            if sum(term.coefficient is not FREE for term in terms) == 1:
                placed[index] = Factor(add(Term(FREE, _varying(t.factors)) for t in terms), ONE)
                return Fraction(1), placed
    return FREE, placed


def _without_scale(factor: Factor) -> Factor:
    """Fix the scale or the sign of a sum, since a free coefficient outside it covers them."""
    base = factor.base
    if not isinstance(base, Sum) or len(base.terms) < 2 or _whole(factor.exponent) is None:
        return factor
    fixed = [term.coefficient for term in base.terms if term.coefficient is not FREE]
    if not fixed:
        base = add((replace(base.terms[0], coefficient=Fraction(1)), *base.terms[1:]))
    elif fixed[-1] < 0:
        base = _scaled(base, Fraction(-1))
    return Factor(base, factor.exponent)


def _sets_its_own_scale(factor: Factor) -> bool:
    whole = _whole(factor.exponent)
    return (
        isinstance(factor.base, Sum)
        and len(factor.base.terms) > 1
        and whole is not None
        and whole % 2 == 1
        and all(term.coefficient is FREE for term in factor.base.terms)
    )


def _is_fixed(part: Call | Sum) -> bool:
    """Whether it is the same in every row."""
    if isinstance(part, Call):
        if part.argument is None:
            return part == PI or part.name.startswith(SHARED)
        return _is_fixed(part.argument)
    factors = (factor for term in part.terms for factor in term.factors)
    return all(_is_fixed(factor.base) and _is_fixed(factor.exponent) for factor in factors)


def _is_positive(term: Term) -> bool:
    """Whether its factors are, whatever its coefficient."""
    bases = (factor.base for factor in term.factors)
    return all(
        isinstance(base, Call)
        and (base.positive or (base.name == "exp" and base.argument is not None))
        for base in bases
    )


def _varying(factors: Iterable[Factor]) -> tuple[Factor, ...]:
    """Those that a free coefficient does not swallow."""
    return tuple(f for f in factors if not (_is_fixed(f.base) and _is_fixed(f.exponent)))


def _as_term(value: Sum) -> Term:
    return (value if len(value.terms) == 1 else _lone(value)).terms[0]


def _scaled(value: Sum, scale: Fraction) -> Sum:
    return add(replace(term, coefficient=_times(term.coefficient, scale)) for term in value.terms)


def _times(left: Coefficient, right: Coefficient) -> Coefficient:
    return FREE if left is FREE or right is FREE else left * right


def _exp_argument(factor: Factor) -> Sum | None:
    base = factor.base
    return base.argument if isinstance(base, Call) and base.name == "exp" else None


def _whole(exponent: Sum) -> int | None:
    value = exponent.number
    if isinstance(value, Fraction) and value.denominator == 1 and abs(value) <= _MAX_WHOLE_POWER:
        return int(value)
    return None


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())
