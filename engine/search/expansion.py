"""Multiply out brackets, and bring fractions over one line."""

from collections.abc import Iterator

from srtui.engine.search.shape import (
    BRACKET,
    Call,
    Factor,
    Shape,
    Term,
    bracket,
    constant,
    product,
    times,
    total,
)

_MOST_TERMS, _HIGHEST_POWER = 16, 3
_ONE: Shape = (constant(1.0),)


class _TooLong(Exception):
    pass


def expansions(terms: Shape) -> Iterator[Shape]:
    """The sum multiplied out, and as one fraction, where these are short enough."""
    try:
        yield total(part for term in terms for part in _multiplied_out(term))
        above, below = _fraction(terms)
    except _TooLong:
        return
    if len(below) > 1:
        yield total([times(constant(1.0), bracket(above), bracket(below, -1))])


def _is_opened(factor: Factor) -> bool:
    is_bracket = isinstance(factor.base, Call) and factor.base.name == BRACKET
    return is_bracket and not factor.free and abs(factor.power) in range(1, _HIGHEST_POWER + 1)


def _times(first: Shape, second: Shape) -> Shape:
    if len(result := total(times(a, b) for a in first for b in second)) > _MOST_TERMS:
        raise _TooLong
    return result


def _multiplied_out(term: Term) -> Shape:
    result: Shape = (
        product(term.scale, [f for f in term.factors if not (_is_opened(f) and f.power > 0)]),
    )
    for factor in term.factors:
        if isinstance(factor.base, Call) and _is_opened(factor) and factor.power > 0:
            inside = total(
                part for inner in factor.base.argument for part in _multiplied_out(inner)
            )
            for _ in range(int(factor.power)):
                result = _times(result, inside)
    return result


def _fraction(terms: Shape) -> tuple[Shape, Shape]:
    """Above and below the line, with no negative powers on either side."""
    above: Shape = ()
    below = _ONE
    for term in terms:
        top, bottom = total([constant(term.scale)]), _ONE
        for factor in term.factors:
            if isinstance(factor.base, Call) and _is_opened(factor):
                parts, repeats = _fraction(factor.base.argument), abs(int(factor.power))
            else:
                parts, repeats = (
                    ((product(1.0, [factor._replace(power=abs(factor.power))]),), _ONE),
                    1,
                )
            up, down = parts if factor.power > 0 else parts[::-1]
            for _ in range(repeats):
                top, bottom = _times(top, up), _times(bottom, down)
        if bottom == below:
            above = total([*above, *top])
        else:
            above, below = (
                total([*_times(above, bottom), *_times(top, below)]),
                _times(below, bottom),
            )
    # What every term on both sides has, cancels.
    everything = [
        {f.base: f.power for f in term.factors if not f.free} for term in (*above, *below)
    ]
    shared = [
        Factor(base, -min(powers.get(base, 0) for powers in everything)) for base in everything[0]
    ]
    cancel = (product(1.0, shared),)
    return _times(above, cancel), _times(below, cancel)
