"""Poles that a formula seems to have, and its curve does not."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.polynomial import Polynomial

from srtui.engine.search.calculus import term_values
from srtui.engine.search.shape import BRACKET, Call, Input, Shape, Term, is_whole, sums_in

_HIGHEST_DEGREE = 20


def has_false_pole(shape: Shape) -> bool:
    """Whether a real root of a polynomial below the line is cancelled, above it or beside it."""
    for terms, _ in sums_in(shape):
        for term in terms:
            for base, pole in _roots_of(term, -1):
                zeros = (zero for other, zero in _roots_of(term, 1) if other == base)
                if any(abs(zero - pole) < 1e-6 * abs(pole) for zero in zeros):
                    return True
                if _cancel_near(terms, base, pole):
                    return True
    return False


def _roots_of(term: Term, side: int) -> Iterator[tuple[Input, float]]:
    """Of its brackets above the line, for a `side` of 1, or below it."""
    for base, power, _ in term.factors:
        if isinstance(base, Call) and base.name == BRACKET and side * power > 0:
            yield from real_roots(base.argument)


def _cancel_near(terms: Shape, base: Input, pole: float) -> bool:
    """As in x**3/(x - 1) - 1/(x - 1). Any other inputs may have any value."""
    point = defaultdict(lambda: np.array([1.37]), {base.name: np.array([pole * (1 + 1e-7)])})
    with np.errstate(all="ignore"):
        parts = [term_values(term, point) for term in terms]
        return bool(abs(sum(parts)) < 1e-5 * sum(map(abs, parts)))


def real_roots(terms: Shape, tolerance: float = 1e-7) -> list[tuple[Input, float]]:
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
