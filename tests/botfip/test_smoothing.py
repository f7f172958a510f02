import numpy as np
import pytest
from scipy.interpolate import BSpline

from srtui.models.botfip.smoothing import Smoother, Splines, banded, left_by, polynomials

KNOTS = 7


@pytest.mark.parametrize(
    ("inputs", "is_additive", "reach"), [(1, False, 3), (2, False, 24), (2, True, 13)]
)
def test_the_smoother_is_penalised_least_squares_on_scipys_splines(inputs, is_additive, reach):
    chance = np.random.default_rng(0)
    places, views = chance.random((inputs, 80)), chance.normal(size=(3, 80))
    places[:, :2] = 0, 1
    knots = np.arange(-3, KNOTS + 1) / (KNOTS - 3)
    axes = [BSpline.design_matrix(axis, knots, 3).toarray().T for axis in places]
    is_surface = inputs == 2 and not is_additive
    basis = (axes[1][:, None] * axes[0]).reshape(-1, 80) if is_surface else np.vstack(axes)
    steps = np.diff(np.eye(len(basis)), axis=0)
    penalty = steps.T @ steps + 0.1 * np.eye(len(basis))
    splines = Splines.at(places, KNOTS, is_additive)
    weights = Smoother(splines, banded(penalty, reach)).weights(views)
    assert weights == pytest.approx(np.linalg.solve(basis @ basis.T + penalty, basis @ views.T).T)
    assert splines.values(weights[1]) == pytest.approx(weights[1] @ basis)


def test_polynomials_come_by_degree_and_leave_only_higher_ones():
    places = np.random.default_rng(0).random((2, 50))
    u, v = 2 * places - 1
    assert polynomials(places[:1], 3) == pytest.approx(np.array([u**k for k in range(4)]))
    cubic = [u ** (total - k) * v**k for total in range(4) for k in range(total + 1)]
    assert polynomials(places, 3) == pytest.approx(np.array(cubic))
    assert np.abs(left_by(polynomials(places, 3), u * v**2 - v)).max() < 1e-7
    assert np.abs(left_by(polynomials(places, 2), u * v**2 - v)).max() > 0.1
