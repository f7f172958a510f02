from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import curve_fit

from srtui.engine.assess import Assessor
from srtui.engine.candidate import Proposal
from srtui.engine.formula.parse import parse
from srtui.engine.uncertainty import Uncertainty, slopes, student_95
from srtui.engine.wording import constants_in_words
from tests.support import candidate_of, problem_of

DECAY = "a*exp(-b*x) + c"


def decay(rows=25):
    random = np.random.default_rng(3)
    x, sigma = np.linspace(0, 4, rows), random.uniform(0.02, 0.1, rows)
    return x, 3 * np.exp(-0.8 * x) + 1 + random.normal(0, sigma), sigma


def fitted(text, columns, loss="plain"):
    problem = problem_of(columns, target="y", loss=loss)
    candidate = Assessor(problem, 0).assess(Proposal(parse(text, problem.variables), "user"))
    return candidate, Uncertainty(problem, candidate)


def test_student_matches_scipy():
    degrees = [*range(1, 60), 1000, 10**9]
    np.testing.assert_allclose(list(map(student_95, degrees)), stats.t.ppf(0.975, degrees), 1e-5)


def test_slopes_add_up_over_uses_and_are_nan_only_where_the_formula_is():
    x, skeleton = np.array([-1.0, 0, 2]), parse("a*x**n + a", {"x": "x"})
    expected = [[np.nan, 0, 3 * 2**1.5 * np.log(2)], [np.nan, 1, 2**1.5 + 1]]
    np.testing.assert_allclose(slopes(skeleton, {"n": 1.5, "a": 3}, {"x": x}, 3), expected)


@pytest.mark.parametrize("rows", [6, 20_000])
def test_covariance_intervals_and_chi_squared_match_scipy(rows):
    x, y, sigma = decay(rows)
    values, covariance, details, *_ = curve_fit(
        lambda x, a, b, c: a * np.exp(-b * x) + c, x, y, [3, 1, 1], sigma, full_output=True
    )
    _, found = fitted(DECAY, {"x": x, "y": y, "y_err": sigma}, "weighted")
    np.testing.assert_allclose(found.covariance, covariance, rtol=1e-3)
    ends = stats.t.interval(0.95, rows - 3, values, np.sqrt(np.diag(covariance)))
    np.testing.assert_allclose(list(found.intervals.values()), np.transpose(ends), rtol=1e-3)
    assert found.reduced_chi_squared == pytest.approx(np.sum(details["fvec"] ** 2) / (rows - 3))


def test_the_band_of_a_line_is_the_textbook_one():
    x, y, _ = decay()
    candidate, found = fitted("a*x + b", {"x": x, "y": y})
    at = np.array([-3.0, 2, 9])
    leverage = 1 / 25 + (at - x.mean()) ** 2 / np.sum((x - x.mean()) ** 2)
    expected = stats.t.ppf(0.975, 23) * candidate.rms * np.sqrt(25 / 23 * leverage)
    np.testing.assert_allclose(found.band({"x": at}, 3), expected, rtol=1e-6)
    assert found.reduced_chi_squared is None


@pytest.mark.parametrize(("x_scale", "y_scale"), [(1e30, 1e30), (1e-30, 1e-30), (1e100, 1e200)])
def test_magnitudes_do_not_matter(x_scale, y_scale):
    x, y, _ = decay()
    _, plain = fitted(DECAY, {"x": x, "y": y})
    _, scaled = fitted(DECAY, {"x": x * x_scale, "y": y * y_scale})
    np.testing.assert_allclose(scaled.correlations, plain.correlations, rtol=1e-5)
    band = scaled.band({"x": x * x_scale}, len(x))
    np.testing.assert_allclose(band / y_scale, plain.band({"x": x}, len(x)), rtol=1e-5)


def test_the_band_agrees_with_the_fitter_under_the_automatic_loss():
    x = np.linspace(1, 50, 80)
    y = 2 * x * np.random.default_rng(1).normal(1, 0.03, 80)
    y[[10, 50]] = 90, 3
    candidate, found = fitted("a*x", {"x": x, "y": y}, "auto")
    assert (candidate.noise.kind, candidate.outliers) == ("proportional", 2)
    reach = student_95(77) * candidate.standard_errors["a"]
    assert found.band({"x": np.ones(1)}, 1)[0] == pytest.approx(reach, rel=0.01)
    assert found.intervals["a"][1] - candidate.values["a"] == pytest.approx(reach)


def test_constants_that_trade_off_are_blank_and_leave_the_band_as_it_was():
    x, y, _ = decay(200)
    _, lean = fitted(DECAY, {"x": x, "y": y})
    _, found = fitted("a*exp(d - b*x) + c", {"x": x, "y": y})
    assert found.undetermined == ["a", "d"]
    assert found.intervals["a"] == (-np.inf, np.inf)
    assert np.isnan(found.covariance[:2]).all() and np.isnan(found.covariance[:, :2]).all()
    np.testing.assert_allclose(found.covariance[2:, 2:], lean.covariance[1:, 1:], rtol=0.01)
    at = {"x": np.linspace(-1, 8, 30)}
    np.testing.assert_allclose(found.band(at, 30), lean.band(at, 30), rtol=0.01)


def test_a_constant_with_no_effect_is_undetermined():
    x, y, _ = decay()
    _, found = fitted("a*x + b*(x - x)", {"x": x, "y": y})
    assert found.undetermined == ["b"]
    assert found.covariance[0, 0] > 0 and np.all(found.band({"x": x}, len(x)) < 2)


def test_a_fixed_constant_adds_no_uncertainty():
    x, y, _ = decay(8)
    problem = problem_of({"x": x, "y": y}, loss="plain")
    written, expected = fitted("a*exp(-0.8*x) + c", {"x": x, "y": y})
    fixed = replace(
        written,
        skeleton=parse(DECAY, {"x": "x"}),
        values={"b": 0.8} | written.values,
        standard_errors={"b": 0.0} | written.standard_errors,
    )
    found = Uncertainty(problem, fixed)
    assert found.intervals == {"b": (0.8, 0.8)} | expected.intervals
    np.testing.assert_allclose(found.covariance, np.pad(expected.covariance, (1, 0)))
    np.testing.assert_allclose(found.band({"x": x}, 8), expected.band({"x": x}, 8))


def test_no_constants():
    x, y, _ = decay()
    _, found = fitted("3*exp(-x) + 1", {"x": x, "y": y})
    assert found.covariance.shape == found.correlations.shape == (0, 0)
    assert found.intervals == {} and found.band({"x": x}, len(x)).tolist() == [0] * len(x)


def test_no_row_to_spare():
    x, y, sigma = decay(3)
    _, found = fitted(DECAY, {"x": x, "y": y, "y_err": sigma}, "weighted")
    assert found.undetermined == found.names and found.reduced_chi_squared is None
    assert np.isnan(found.covariance).all() and np.isnan(found.band({"x": x}, 3)).all()


def test_an_error_that_is_only_the_arithmetics_is_not_shown():
    x = np.linspace(1, 3, 20)
    problem = problem_of({"x": x, "y": np.pi * x})
    lines = constants_in_words(candidate_of(problem, "c*x"), problem)
    assert lines == ["c1 = 3.14159265359 (to all these digits)"]


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [
        (10.95, 1.4, "10.9 ± 1.4"),
        (73.0, 6.7, "73.0 ± 6.7"),
        (0.0020993, 3e-5, "0.002099 ± 0.000030"),
        (-6826.6, 270.0, "-6830 ± 270"),
        (4.9424e7, 1.4e6, "(4.94 ± 0.14)e+07"),
        (-1.602e-19, 2e-22, "(-1.6020 ± 0.0020)e-19"),
        (1.0, 0.0999, "1.00 ± 0.10"),
        (-0.001, 0.5, "0.00 ± 0.50"),
    ],
)
def test_a_value_and_its_error_end_at_the_same_digit(value, error, shown):
    problem = problem_of({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]})
    fit = replace(candidate_of(problem, "c*x"), values={"c1": value}, standard_errors={"c1": error})
    assert constants_in_words(fit, problem) == [f"c1 = {shown}"]
