import numpy as np
import pytest
from scipy.optimize import curve_fit

from srtui.engine.fit.fitter import THOROUGH, Fitter, Guidance
from srtui.engine.formula.parse import parse
from tests.engine.test_fitter import X, fit, law

DECAY = "a*exp(-x/b) + c"
NOISE = np.random.default_rng(4).normal(0, 0.02, len(X))
DECAYING = law(DECAY, X, a=3, b=1.2, c=-0.3) + NOISE
WAVES = "a*sin(w*x + p) + b*sin(v*x + q) + c*x**2"
WAVE_VALUES = {"a": 1, "w": 2, "p": 1, "b": 0.4, "v": 0.7, "q": 2, "c": 0.02}


def thorough(text, x, y, **guidance):
    return fit(text, x, y, guidance=Guidance(**guidance), effort=THOROUGH)


def waves(seed, rows):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 40, rows)
    return x, law(WAVES, x, **WAVE_VALUES) + random.normal(0, 0.05, rows)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rows", [100, 5000])
@pytest.mark.parametrize("is_bounded", [False, True])
def test_finds_a_weak_wave_beside_a_strong_one(seed, rows, is_bounded):
    bounds = dict.fromkeys(WAVE_VALUES, (0, np.inf)) if is_bounded else {}
    result = thorough(WAVES, *waves(seed, rows), bounds=bounds)
    assert result.error < 0.06
    assert Guidance(bounds=bounds).allows(result.values)


def test_a_fit_does_not_depend_on_those_before_it():
    x, y = waves(0, 2000)
    fitter, skeleton = Fitter({"x": x}, y, np.ones(len(x))), parse(WAVES, {"x": "x"})
    assert fitter.fit(skeleton, effort=THOROUGH) == fitter.fit(skeleton, effort=THOROUGH)


@pytest.mark.parametrize(
    ("name", "bounds", "end"),
    [("c", (0, np.inf), 0), ("b", (0.1, 0.9), 0.9), ("a", (-np.inf, 2.5), 2.5), ("b", (2, 2), 2)],
)
@pytest.mark.parametrize("starts", [{}, {"a": 9, "b": 9, "c": -9}])
def test_a_solution_on_a_bound_is_the_fit_with_that_constant_fixed(name, bounds, end, starts):
    bounded = thorough(DECAY, X, DECAYING, starts=starts, bounds={name: bounds})
    fixed = thorough(DECAY, X, DECAYING, fixed={name: end})
    assert bounded.values[name] == end
    assert bounded.values == pytest.approx(fixed.values | {name: end}, rel=1e-6)


def test_a_fixed_constant_leaves_the_fit_and_errors_of_the_rest():
    values, covariance = curve_fit(lambda x, a, b: a * np.exp(-x / b) - 0.25, X, DECAYING)
    result = thorough(DECAY, X, DECAYING, fixed={"c": -0.25})
    np.testing.assert_allclose(list(result.values.values()), values, rtol=1e-6)
    errors = list(result.standard_errors.values())
    np.testing.assert_allclose(errors, np.sqrt(np.diag(covariance)), rtol=1e-4)


def test_every_constant_may_be_fixed():
    result = thorough(DECAY, X, DECAYING, fixed={"a": 3, "b": 1.2, "c": -0.3})
    assert result.values == {}
    assert result.error == pytest.approx(np.sqrt(np.mean(NOISE**2)))


def test_bounds_that_are_not_reached_change_nothing():
    free, bounded = (thorough(DECAY, X, DECAYING, bounds=b) for b in ({}, {"a": (0, 9)}))
    assert bounded.values == pytest.approx(free.values, rel=1e-6)
    assert bounded.standard_errors == pytest.approx(free.standard_errors, rel=1e-5)


@pytest.mark.parametrize("guidance", [{"starts": {"m": 3.1}}, {"bounds": {"m": (2.5, 4)}}])
def test_a_start_or_bounds_choose_the_lesser_peak(guidance):
    peak = "a*exp(-((x - m)/0.2)**2)"
    y = law(peak, X, a=5, m=1) + law(peak, X, a=2, m=3)
    assert thorough(peak, X, y).values["m"] == pytest.approx(1)
    assert thorough(peak, X, y, **guidance).values["m"] == pytest.approx(3)


def test_starts_where_the_formula_is_undefined_are_set_aside():
    result = thorough("a*log(x - b)", X, 2 * np.log(X + 1), starts={"a": 1, "b": 3})
    assert result.values == pytest.approx({"a": 2, "b": -1})


def test_bounds_where_the_formula_is_undefined_give_no_fit():
    assert thorough("a*log(x - b)", X, 2 * np.log(X + 1), bounds={"b": (1, 2)}) is None
