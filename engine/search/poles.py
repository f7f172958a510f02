"""Poles that a formula seems to have, and its curve does not."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.polynomial import Polynomial

from srtui.engine.search.calculus import term_values
from srtui.engine.search.shape import BRACKET, Call, Input, Shape, Term, is_whole, sums_in

_HIGHEST_DEGREE = 20
_ROOT_ERROR = 1e-5  # relative; a double root has only half the digits of the coefficients
_KEEPING_ZEROS = (BRACKET, "abs", "cbrt")


def has_false_pole(shape: Shape) -> bool:
    """Whether a real root of a polynomial below the line is cancelled, above it or beside it."""
    for terms, _ in sums_in(shape):
        for term in terms:
            for base, pole in _roots_of(term, -1):
                zeros = (zero for other, zero in _roots_of(term, 1) if other == base)
                if any(abs(zero - pole) < _ROOT_ERROR * abs(pole) for zero in zeros):
                    return True
                if _cancel_near(terms, base, pole):
                    return True
    return False


def _roots_of(term: Term, side: int) -> Iterator[tuple[Input, float]]:
    """Of its brackets above the line, for a `side` of 1, or below it."""
    for base, power, _ in term.factors:
        if not isinstance(base, Call) or base.name not in _KEEPING_ZEROS:
            continue
        if len(base.argument) == 1:  # as in sqrt((x - 1)**2)
            yield from _roots_of(base.argument[0], side if power > 0 else -side)
        elif side * power > 0:
            yield from real_roots(base.argument)


def _cancel_near(terms: Shape, base: Input, pole: float) -> bool:
    """As in x**3/(x - 1) - 1/(x - 1). Any other inputs may have any value."""
    beside = pole * np.array([1 - 1e-4, 1 + 1e-4])
    points = defaultdict(lambda: np.full(2, 1.37), {base.name: beside})
    with np.errstate(all="ignore"):
        parts = [term_values(term, points) for term in terms]
        return bool(np.any(abs(sum(parts)) < 3e-3 * sum(map(abs, parts))))


def real_roots(terms: Shape, tolerance: float = _ROOT_ERROR) -> list[tuple[Input, float]]:
    """The real ones, with the input, of a sum of whole powers of one input."""
    factors = [factor for term in terms for factor in term.factors]
    base = factors[0].base
    if not isinstance(base, Input) or any(f.base != base or not is_whole(f.power) for f in factors):
        return []
    powers = np.array([int(term.factors[0].power) if term.factors else 0 for term in terms])
    if not 0 < np.ptp(powers) <= _HIGHEST_DEGREE:
        return []
    coefficients = np.bincount(powers - powers.min(), [term.scale for term in terms])
    try:
        roots = np.asarray(Polynomial(coefficients).roots(), complex)
    except np.linalg.LinAlgError:
        return []
    return [(base, root.real) for root in roots if abs(root.imag) < tolerance * abs(root)]
