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

import math
from functools import cache

import numpy as np

from srtui.engine.arrays import Floats
from srtui.models.botfip.pictures import Picture, picture_of
from srtui.models.botfip.smoothing import Smoother, Splines, banded, left_by, polynomials

SIDE, PANELS = 16, 9
_PIXELS = SIDE * SIDE
_KNOTS = {1: 48, 2: 10}  # along each axis, by the number of inputs
_CURVE_KNOTS = 20
_FAINTEST = 1e-6  # of the target's spread: anything less is rounding, and is not magnified
_OBSERVED = {1: 0.01, 2: 0.05}  # the least weight of rows near a pixel


def row_picture(inputs: Floats, target: Floats) -> Picture:
    """`inputs` is [input, row], with one input or two. Neither they nor the target are constant."""
    axes, notes = zip(*map(_axis, inputs), strict=True)
    places, rows = np.array(axes), len(target)
    target = target / np.abs(target).max()
    mean = target.sum() / rows
    centred = target - mean
    spread = np.sqrt(centred @ centred / rows)
    # The root is affine, so the picture may be turned over: its longer tail always points up.
    if centred @ np.square(centred) < 0:
        target, centred, mean = -target, -centred, -mean
    level = centred / spread
    sizes = np.log(np.abs(target) + 1e-6)
    ranks = np.empty(rows)
    ranks[level.argsort()] = np.arange(rows) * (3.46 / rows) - 1.73
    views = [level, ranks, sizes - sizes.sum() / rows]
    if len(inputs) == 1:
        powers, power_law = polynomials(places, 6), np.ones((2, rows))
        power_law[1] = np.log(np.abs(_scaled(inputs[0])) + 1e-9)
        views += [left_by(powers[:terms], level) for terms in (2, 4, 7)]
        views.append(left_by(power_law, sizes))
    else:
        powers, (curves, rest) = polynomials(places, 3), _additive_parts(places, level)
        views += [left_by(powers[:3], level), left_by(powers, level), rest]

    stacked = np.array(views)
    strengths = _strengths(stacked)
    panels, observed, roughness = _smoothed(places, stacked / strengths[:, None])
    magnified = strengths[2:].tolist()
    if len(inputs) == 2:
        heights = _strengths(curves)
        panels = np.concatenate(
            [panels[:6], (curves / heights[:, None]).reshape(1, -1), panels[6:]]
        )
        magnified += heights.tolist()
    caption = [
        math.log(rows / 200),
        math.asinh(mean / spread),
        math.asinh(10 * target.min() / spread) / 2,
        math.log(roughness) / 2,
        *notes[0],
        *(notes[1] if len(inputs) == 2 else (0.0, 0.0, 0.0)),
        *(math.log(strength) / 2 + 1 for strength in magnified),
    ]
    planes = np.concatenate([panels, observed[None]]).reshape(1, PANELS * SIDE, SIDE)
    return picture_of(planes, len(inputs), caption)


def _scaled(values: Floats) -> Floats:
    return np.asarray(values / np.abs(values).max())


def _strengths(views: Floats) -> Floats:
    return np.asarray(np.sqrt(np.vecdot(views, views) / views.shape[1]) + _FAINTEST)


def _axis(values: Floats) -> tuple[Floats, tuple[float, float, float]]:
    """Places from 0 to 1, with where zero lies and the decades that a logarithmic axis spans."""
    low, high = values.min(), values.max()
    largest = max(-low, high)
    values, low, high = values / largest, low / largest, high / largest
    origin, linear = (high + low) / (high - low), (values - low) / (high - low)
    # The second tells a range that starts at zero from one that starts near it.
    notes = math.asinh(origin), math.asinh(30 * (abs(origin) - 1)) / 3
    if low > 0 and high > 8 * low:
        logs = np.log(values / low) / math.log(high / low)
        if abs(logs.sum() / len(logs) - 0.5) < abs(linear.sum() / len(logs) - 0.5) - 0.1:
            return logs, (*notes, min(math.log10(high / low), 6.0))
    return linear, (*notes, 0.0)


def _smoothed(places: Floats, views: Floats) -> tuple[Floats, Floats, float]:
    """A panel for each view and one for the scatter, the mask, and the scatter's size."""
    inputs, rows = places.shape
    splines, (at_pixels, bending) = Splines.at(places, _KNOTS[inputs]), _canvas(inputs)
    smoother = Smoother(splines, bending * _stiffness(rows, len(bending)))
    weights = smoother.weights(views)
    scatter = np.abs(views[4] - splines.values(weights[4]))
    roughness = scatter.sum() / rows + _FAINTEST
    of_scatter = smoother.weights(np.log(scatter[None] / roughness + 0.3))
    crowding = splines.sums(np.ones((1, rows)), len(bending))
    panels = np.concatenate([weights, of_scatter, crowding]) @ at_pixels
    observed = (panels[-1] > _OBSERVED[inputs]).astype(np.float64)
    return panels[:-1] * observed, observed, roughness


def _additive_parts(places: Floats, level: Floats) -> tuple[Floats, Floats]:
    """Each input's curve and its bend, which is the curve less its line; and what they leave."""
    splines, (drawing, bending) = Splines.at(places, _CURVE_KNOTS, True), _curve_canvas()
    smoother = Smoother(splines, bending * _stiffness(len(level), 4 * _CURVE_KNOTS))
    weights = smoother.weights(level[None])[0]
    return (weights.reshape(2, -1) @ drawing).reshape(4, -1), level - splines.values(weights)


@cache
def _canvas(inputs: int) -> tuple[Floats, Floats]:
    """The splines at the pixels, and the penalty on their weights."""
    knots = _KNOTS[inputs]
    if inputs == 1:
        return _even_splines(_PIXELS, knots), banded(_bending(knots), 3)
    along, same = _even_splines(SIDE, knots), np.eye(knots)
    bending = np.kron(same, _bending(knots)) + np.kron(_bending(knots), same)
    return np.asarray(np.kron(along, along)), banded(np.asarray(bending / 20), 3 * knots + 3)


@cache
def _curve_canvas() -> tuple[Floats, Floats]:
    """What each spline adds to a curve about its mean and to its bend, and the penalty."""
    curves, along = _even_splines(_PIXELS // 4, _CURVE_KNOTS), np.linspace(-1, 1, _PIXELS // 4)
    curves -= curves.mean(axis=1, keepdims=True)
    bends = curves - np.outer(curves @ along, along) / (along @ along)
    bending = np.asarray(np.kron(np.eye(2), _bending(_CURVE_KNOTS)))
    return np.array([curves, bends]), banded(bending, len(bending) - 1)


def _stiffness(rows: int, weights: int) -> float:
    return 0.1 * max(1.0, weights / rows)


def _bending(knots: int) -> Floats:
    """Squared second differences, with a trace of ridge for axes that have only two levels."""
    differences = np.diff(np.eye(knots), 2, axis=0)
    return np.asarray(differences.T @ differences + 1e-6 * np.eye(knots))


def _even_splines(points: int, knots: int) -> Floats:
    """[knot, point]."""
    splines = Splines.at(np.linspace(0, 1, points).reshape(1, -1), knots)
    return np.array([splines.values(weights) for weights in np.eye(knots)])
