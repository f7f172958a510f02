import numpy as np
import pytest

from srtui.engine.noise import NoiseGauge
from tests.support import candidate_of, problem_of

CURVE = np.geomspace(1, 300, 400)
DRAWS = np.random.default_rng(0).normal(size=400)


@pytest.mark.parametrize(
    ("spread", "kind"),
    [(0.1, "constant"), (0.02 * CURVE, "proportional"), (0.02 * np.maximum(CURVE, 10), "mixed")],
)
def test_the_kind_of_noise_is_told_from_the_residuals(spread, kind):
    weighing = NoiseGauge(CURVE + spread * DRAWS, 1e-13).likeliest(CURVE)
    assert (weighing.noise.kind, weighing.inliers) == (kind, 1)


def test_ordinary_noise_seldom_has_an_outlier():
    draws = np.random.default_rng(1).normal(size=(300, 50))
    found = [NoiseGauge(10 + row, 1e-13).likeliest(np.full(50, 10.0)).inliers < 1 for row in draws]
    assert sum(found) <= 6


def test_with_constant_noise_the_automatic_loss_is_least_squares():
    columns = {"x": CURVE, "y": 2 * CURVE + 1 + DRAWS}
    auto, plain = (
        candidate_of(problem_of(columns, loss=loss), "c*x + c") for loss in ("auto", "plain")
    )
    assert auto.values == pytest.approx(plain.values) and auto.error == pytest.approx(plain.rms)


def test_a_stated_loss_sets_no_row_aside():
    y = 2 * CURVE + DRAWS
    y[7] = 900
    auto, plain = (
        candidate_of(problem_of({"x": CURVE, "y": y}, loss=loss), "c*x")
        for loss in ("auto", "plain")
    )
    assert (auto.outliers, plain.outliers) == (1, 0)
    assert auto.rms == pytest.approx(np.sqrt(np.mean((auto.values["c1"] * CURVE - y) ** 2)))


def test_standard_errors_hold_under_proportional_noise():
    x = np.geomspace(1, 1e4, 60)
    draws = np.random.default_rng(2).normal(size=(150, 60))
    fits = [
        candidate_of(problem_of({"x": x, "y": 3 * x * (1 + 0.1 * row)}), "c*x") for row in draws
    ]
    scores = [(fit.values["c1"] - 3) / fit.standard_errors["c1"] for fit in fits]
    assert abs(np.mean(scores)) < 0.25 and 0.8 < np.std(scores) < 1.2


def test_held_out_rows_that_are_missed_are_not_excused_as_outliers():
    columns = {"x": CURVE, "y": 2 * CURVE + 0.1 * DRAWS}
    columns["y"][problem_of(columns).held_out[:25]] += 3
    assert candidate_of(problem_of(columns), "c*x").held_out_error > 2


def test_the_rarer_of_two_levels_is_not_an_outlier():
    step = problem_of({"x": range(101), "y": np.arange(101) > 93})
    assert candidate_of(step, "c").outliers == 0
