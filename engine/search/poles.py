"""Poles that a formula seems to have, and its curve does not."""

import numpy as np
from numpy.polynomial import Polynomial

from srtui.engine.search.shape import BRACKET, Call, Input, Shape, is_whole
from srtui.engine.search.spots import spots

_HIGHEST_DEGREE = 20


def has_false_pole(shape: Shape) -> bool:
    """Whether a polynomial below the line has a real root that one above it cancels."""
    for spot in spots(shape):
        brackets = [
            (real_roots(base.argument), power)
            for base, power, _ in spot.term.factors
            if isinstance(base, Call) and base.name == BRACKET
        ]
        above = [root for roots, power in brackets if power > 0 for root in roots]
        for name, pole in (root for roots, power in brackets if power < 0 for root in roots):
            if any(name == other and abs(zero - pole) < 1e-6 * abs(pole) for other, zero in above):
                return True
    return False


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
