"""A picture of scattered rows: a strip of square panels, the same in any units.

A penalised spline carries the rows to the pixels. Formulas that differ by a percent look alike, so
most panels magnify what is left when a polynomial is taken away. They show, in order:

1. the target, 2. its ranks, 3. the logarithm of its size;
4. what a plane leaves, 5. what a cubic leaves;
6. what a sum of one curve for each input leaves or, with one input, what a sextic leaves;
7. those two curves or, with one input, what a power law leaves;
8. the scatter about the spline, which marks poles and fast waves;
9. the mask of pixels that have rows near them. The other panels are blank outside it.
"""

from functools import cache

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from srtui.engine.arrays import Floats
from srtui.models.botfip.pictures import Picture, picture_of

SIDE, PANELS = 16, 9
_PIXELS = SIDE * SIDE
_KNOTS = {1: 48, 2: 10}  # along each axis, by the number of inputs
_CURVE_KNOTS = 20
_FAINTEST = 1e-6  # of the target's spread: anything less is rounding, and is not magnified
_OBSERVED = {1: 0.01, 2: 0.05}  # the least weight of rows near a pixel


def row_picture(inputs: Floats, target: Floats) -> Picture:
    """`inputs` is [input, row], with one input or two. Neither they nor the target are constant."""
    places, notes = zip(*map(_axis, inputs), strict=True)
    target = target / np.abs(target).max()
    centred = target - target.mean()
    spread = np.sqrt(centred @ centred / len(target))
    # The root is affine, so the picture may be turned over: its longer tail always points up.
    if centred @ np.square(centred) < 0:
        target, centred = -target, -centred
    level = centred / spread
    sizes = np.log(np.abs(target) + 1e-6)
    views = [level, np.argsort(np.argsort(level)) * (3.46 / len(level)) - 1.73]
    views.append(sizes - sizes.mean())
    views += [left_by(polynomials(places, degree), level) for degree in (1, 3)]
    if len(inputs) == 1:
        power_law = np.array([np.ones_like(level), np.log(np.abs(_scaled(inputs[0])) + 1e-9)])
        views += [left_by(polynomials(places, 6), level), left_by(power_law, sizes)]
    else:
        curves, rest = _additive_parts(places, level)
        views.append(rest)

    smoother = _Smoother(places)
    stacked = np.array(views)
    strengths = np.sqrt(np.square(stacked).mean(axis=1)) + _FAINTEST
    stacked /= strengths[:, None]
    weights = smoother.weights(stacked)
    scatter = np.abs(stacked[4] - weights[4] @ smoother.at_rows)
    roughness = scatter.mean() + _FAINTEST
    weights = np.vstack([weights, smoother.weights(np.log(scatter[None] / roughness + 0.3))])
    panels = weights @ smoother.at_pixels * smoother.observed
    magnified = list(strengths[2:])
    if len(inputs) == 2:
        heights = curves.std(axis=1) + _FAINTEST
        panels = np.insert(panels, 6, (curves / heights[:, None]).ravel(), axis=0)
        magnified += list(heights)
    caption = [
        np.log(len(target) / 200),
        np.arcsinh(target.mean() / spread),
        np.arcsinh(10 * target.min() / spread) / 2,
        np.log(roughness) / 2,
        *notes[0],
        *(notes[1] if len(inputs) == 2 else (0.0, 0.0, 0.0)),
        *(np.log(magnified) / 2 + 1),
    ]
    planes = np.vstack([panels, smoother.observed]).reshape(1, PANELS * SIDE, SIDE)
    return picture_of(planes, len(inputs), caption)


def _scaled(values: Floats) -> Floats:
    return np.asarray(values / np.abs(values).max())


def _axis(values: Floats) -> tuple[Floats, tuple[float, float, float]]:
    """Places from 0 to 1, with where zero lies and the decades that a logarithmic axis spans."""
    values = _scaled(values)
    low, high = values.min(), values.max()
    origin = (high + low) / (high - low)
    # The second tells a range that starts at zero from one that starts near it.
    notes = np.arcsinh(origin), np.arcsinh(30 * (abs(origin) - 1)) / 3
    if low > 0 and high > 8 * low:
        logs = np.log(values / low) / np.log(high / low)
        linear = (values - low) / (high - low)
        if abs(logs.mean() - 0.5) < abs(linear.mean() - 0.5) - 0.1:
            return logs, (*notes, min(np.log10(high / low), 6.0))
    return (values - low) / (high - low), (*notes, 0.0)


def polynomials(places: tuple[Floats, ...], degree: int) -> Floats:
    powers = [np.vander(2 * place - 1, degree + 1, increasing=True).T for place in places]
    if len(places) == 1:
        return powers[0]
    first, second = _exponents(degree)
    return np.asarray(powers[0][first] * powers[1][second])


@cache
def _exponents(degree: int) -> tuple[list[int], list[int]]:
    pairs = [(a, b) for a in range(degree + 1) for b in range(degree + 1 - a)]
    return [a for a, _ in pairs], [b for _, b in pairs]


def left_by(basis: Floats, values: Floats) -> Floats:
    gram = basis @ basis.T
    gram.flat[:: len(gram) + 1] += 1e-10 * len(values)
    return np.asarray(values - np.linalg.solve(gram, basis @ values) @ basis)


def _additive_parts(places: tuple[Floats, ...], level: Floats) -> tuple[Floats, Floats]:
    """Each input's curve and its bend, which is the curve less its line; and what they leave."""
    basis = np.vstack([_splines(place, _CURVE_KNOTS) for place in places])
    penalty = np.kron(np.eye(2), _bending(_CURVE_KNOTS)) * _stiffness(len(level), 4 * _CURVE_KNOTS)
    weights = np.linalg.solve(basis @ basis.T + penalty, basis @ level)
    along = np.linspace(0, 1, _PIXELS // 4)
    curves = weights.reshape(2, -1) @ _even_splines(_PIXELS // 4, _CURVE_KNOTS)
    curves -= curves.mean(axis=1, keepdims=True)
    line = (along - 0.5) / np.linalg.norm(along - 0.5)
    return np.vstack([curves, curves - np.outer(curves @ line, line)]), level - weights @ basis


class _Smoother:
    def __init__(self, places: tuple[Floats, ...]) -> None:
        knots, rows = _KNOTS[len(places)], len(places[0])
        self.at_rows = _splines(places[0], knots)
        if len(places) == 2:
            self.at_rows = (_splines(places[1], knots)[:, None] * self.at_rows).reshape(-1, rows)
        self.at_pixels, bending = _canvas(len(places))
        gram = self.at_rows @ self.at_rows.T + bending * _stiffness(rows, len(bending))
        self._factor = cho_factor(gram, check_finite=False)
        self.observed = self.at_rows.sum(axis=1) @ self.at_pixels > _OBSERVED[len(places)]

    def weights(self, views: Floats) -> Floats:
        return np.asarray(cho_solve(self._factor, self.at_rows @ views.T, check_finite=False).T)


@cache
def _canvas(inputs: int) -> tuple[Floats, Floats]:
    """The splines at the pixels, and the penalty on their weights."""
    knots = _KNOTS[inputs]
    if inputs == 1:
        return _even_splines(_PIXELS, knots), _bending(knots)
    along, same = _even_splines(SIDE, knots), np.eye(knots)
    bending = np.kron(same, _bending(knots)) + np.kron(_bending(knots), same)
    return np.asarray(np.kron(along, along)), np.asarray(bending / 20)


def _stiffness(rows: int, weights: int) -> float:
    return 0.1 * max(1.0, weights / rows)


@cache
def _bending(knots: int) -> Floats:
    """Squared second differences, with a trace of ridge for axes that have only two levels."""
    differences = np.diff(np.eye(knots), 2, axis=0)
    return np.asarray(differences.T @ differences + 1e-6 * np.eye(knots))


@cache
def _even_splines(points: int, knots: int) -> Floats:
    return _splines(np.linspace(0, 1, points), knots)


def _splines(places: Floats, knots: int) -> Floats:
    """Cubic B-splines on even knots, as [knot, place]."""
    distance = np.abs(places * (knots - 3) - np.arange(-1, knots - 1)[:, None])
    outer, inner = np.maximum(2 - distance, 0), np.maximum(1 - distance, 0)
    return np.asarray((outer * outer * outer - 4 * inner * inner * inner) / 6)
