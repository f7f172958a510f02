"""Least squares on scattered rows, by polynomials and by penalised cubic splines.

A data set takes millions of these fits, each so small that NumPy's overheads would be most of it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from srtui.engine.arrays import Floats, Integers
from srtui.engine.fit.compiling import entry_point


@entry_point
def polynomials(places: Floats, degree: int) -> Floats:
    """[term, row] for one input or two from 0 to 1. The terms of a lower degree come first."""
    inputs, rows = places.shape
    terms = np.ones((degree + 1 if inputs == 1 else (degree + 1) * (degree + 2) // 2, rows))
    term = 1
    for total in range(1, degree + 1):
        below = 1 if inputs == 1 else total  # how many terms the degree before has
        for step in range(below + inputs - 1):
            axis = step // below
            for row in range(rows):
                terms[term, row] = terms[term - below - axis, row] * (2 * places[axis, row] - 1)
            term += 1
    return terms


def left_by(basis: Floats, values: Floats) -> Floats:
    gram = basis @ basis.T + _ridge(len(basis)) * len(values)
    left: Floats = values - lapack.dgesv(gram, basis @ values)[2] @ basis
    return left


@cache
def _ridge(terms: int) -> Floats:
    return 1e-10 * np.eye(terms)


class Splines(NamedTuple):
    """Cubic B-splines on even knots, as the few that reach each place. Both are [place, few]."""

    numbers: Integers  # rising
    heights: Floats

    @classmethod
    def at(cls, places: Floats, knots: int, is_additive: bool = False) -> Splines:
        """`places` is [input, place]. Two inputs give a surface or, if additive, a curve each."""
        return cls(*_reaching(places, knots, is_additive))

    def values(self, weights: Floats) -> Floats:
        return _values(self.numbers, self.heights, weights)

    def sums(self, views: Floats, count: int) -> Floats:
        """[view, spline]: the views' values at the places, weighted by each spline's heights."""
        return _sums(self.numbers, self.heights, views, count)


class Smoother:
    def __init__(self, splines: Splines, penalty: Floats) -> None:
        """`penalty` comes from `banded`, and is overwritten."""
        self._splines, self._count = splines, len(penalty)
        _add_products(splines.numbers, splines.heights, penalty)
        self._factor = lapack.dpbtrf(penalty.T, lower=1, overwrite_ab=1)[0]

    def weights(self, views: Floats) -> Floats:
        """[view, spline], from [view, place]."""
        sums = self._splines.sums(views, self._count)
        return np.asarray(lapack.dpbtrs(self._factor, sums.T, lower=1, overwrite_b=1)[0].T)


def banded(matrix: Floats, reach: int) -> Floats:
    """[column, distance below the diagonal], up to the furthest that two splines share a place."""
    return np.stack([np.pad(matrix.diagonal(-k), (0, k)) for k in range(reach + 1)], axis=1)


@entry_point
def _reaching(places: Floats, knots: int, is_additive: bool) -> tuple[Integers, Floats]:
    inputs, count = places.shape
    is_surface = inputs == 2 and not is_additive
    few = 16 if is_surface else 4 * inputs
    numbers, heights = np.empty((count, few), np.int64), np.empty((count, few))
    for place in range(count):
        own, high = numbers[place], heights[place]
        for axis in range(inputs):
            along = places[axis, place] * (knots - 3)
            first = max(0, min(int(along), knots - 4))
            for k in range(3, -1, -1):  # backwards, so that the first axis is overwritten last
                distance = abs(along - (first + k - 1))
                height = (max(2 - distance, 0.0) ** 3 - 4 * max(1 - distance, 0.0) ** 3) / 6
                if is_surface and axis:
                    for j in range(4):
                        own[4 * k + j] = (first + k) * knots + own[j]
                        high[4 * k + j] = height * high[j]
                else:
                    own[4 * axis + k], high[4 * axis + k] = axis * knots + first + k, height
    return numbers, heights


@entry_point
def _add_products(numbers: Integers, heights: Floats, band: Floats) -> None:
    for place in range(len(numbers)):
        own, high = numbers[place], heights[place]
        for j in range(len(own)):
            column, number, height = band[own[j]], own[j], high[j]
            for k in range(j, len(own)):
                column[own[k] - number] += height * high[k]


@entry_point
def _sums(numbers: Integers, heights: Floats, views: Floats, count: int) -> Floats:
    sums = np.zeros((len(views), count))
    for view in range(len(views)):
        for place in range(len(numbers)):
            value = views[view, place]
            for k in range(numbers.shape[1]):
                sums[view, numbers[place, k]] += heights[place, k] * value
    return sums


@entry_point
def _values(numbers: Integers, heights: Floats, weights: Floats) -> Floats:
    values = np.zeros(len(numbers))
    for place in range(len(numbers)):
        for k in range(numbers.shape[1]):
            values[place] += heights[place, k] * weights[numbers[place, k]]
    return values
