import numpy as np
import pytest
from scipy.optimize import curve_fit

from srtui.engine.fit.fitter import THOROUGH, Fitter, Guidance
from srtui.engine.formula.operators import FUNCTIONS, OPERATORS
from srtui.engine.formula.parse import parse
from srtui.engine.formula.tree import evaluate, with_values

X = np.linspace(0.2, 4, 60)


def fit(text, x, y, weights=None, **options):
    fitter = Fitter({"x": x}, y, np.ones(len(x)) if weights is None else weights)
    return fitter.fit(parse(text, {"x": "x"}), **options)


def law(text, x, **values):
    return evaluate(with_values(parse(text, {"x": "x"}), values), {"x": x}, len(x))


@pytest.mark.parametrize("operator", OPERATORS.values(), ids=OPERATORS)
def test_slopes_match_finite_differences(operator):
    point = [np.array([0.3, 0.7]), np.array([1.4, -0.6])][: operator.arity]
    for index, slope in enumerate(operator.slopes):
        ends = [[v + step * (i == index) for i, v in enumerate(point)] for step in (1e-6, -1e-6)]
        expected = (operator.value(*ends[0]) - operator.value(*ends[1])) / 2e-6
        np.testing.assert_allclose(slope(*point, operator.value(*point)), expected, rtol=1e-7)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_finds_a_constant_inside_each_function(function):
    text = f"3*{function}(a*x + 0.1)"
    result = fit(text, X, law(text, X, a=0.21))
    assert result.values["a"] == pytest.approx(0.21, rel=1e-9)


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("exp(x)", np.linspace(-700, 700, 501)),
        ("log(x)", np.geomspace(1e-320, 1e300, 501)),
        ("sin(x)", np.geomspace(1e-9, 1e14, 501)),
        ("cos(x)", -np.geomspace(1e-9, 1e14, 501)),
        ("tanh(x)", np.geomspace(1e-12, 50, 501)),
        ("x**2.7", np.geomspace(1e-50, 1e50, 501)),
        ("x**(-3)", -np.geomspace(1e-50, 1e50, 501)),
    ],
)
def test_kernels_agree_with_numpy_over_their_whole_range(text, x):
    y = law(text, x)
    assert fit(text, x, y, weights=1 / np.abs(y)).error < 1e-13


@pytest.mark.parametrize("x_scale", [1e-30, 1, 1e30])
@pytest.mark.parametrize("y_scale", [1e-30, 1, 1e30])
@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("a*exp(b*x) + c", lambda x: 3 * np.exp(-0.8 * x) + 1),
        ("a*x**b", lambda x: 2 * x**1.5),
        ("a*x/(x + b)", lambda x: 5 * x / (x + 0.7)),
        ("a*sin(b*x + c)", lambda x: 2 * np.sin(9 * x + 1)),
        ("a*exp(b*(x + c)**2)", lambda x: 4 * np.exp(-3 * (x - 2.2) ** 2)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_fits_at_any_magnitude(text, shape, x_scale, y_scale):
    assert fit(text, X * x_scale, shape(X) * y_scale).error < 1e-8 * y_scale


@pytest.mark.parametrize("text", ["a*log(x)", "a/x", "a*sqrt(x)", "a*asin(x)", "a*exp(1e6*x)"])
def test_an_undefined_skeleton_is_a_failed_fit(text):
    assert fit(text, np.arange(-3.0, 4.0), np.arange(7.0)) is None


def test_one_undefined_row_among_many_is_noticed():
    x = np.linspace(1, 2, 20_001)
    assert fit("a/(x - 1.5)", x, x) is None


@pytest.mark.parametrize("rows", [12, 30_000])
def test_constants_and_errors_match_scipy(rows):
    random = np.random.default_rng(2)
    x, sigma = random.uniform(0, 4, rows), random.uniform(0.02, 0.2, rows)
    y = 3 * np.exp(-0.8 * x) + 1 + sigma * random.normal(size=rows)
    values, covariance = curve_fit(
        lambda x, a, b, c: a * np.exp(b * x) + c, x, y, [3, -1, 1], sigma, xtol=1e-14, ftol=1e-14
    )
    result = fit("a*exp(b*x) + c", x, y, weights=1 / sigma)
    np.testing.assert_allclose(list(result.values.values()), values, rtol=1e-4)
    errors = list(result.standard_errors.values())
    np.testing.assert_allclose(errors, np.sqrt(np.diag(covariance)), rtol=1e-3)


def test_constants_that_trade_off_have_no_standard_error():
    y = 2 * X + 1 + np.random.default_rng(0).normal(0, 0.1, len(X))
    errors = fit("a*b*x + c", X, y).standard_errors
    assert errors["a"] is None and errors["b"] is None and errors["c"] > 0


def test_bounds_fixed_values_and_starts_are_obeyed():
    y = 3 * X + 1
    bounded = fit("a*x + b", X, y, guidance=Guidance(bounds={"a": (0, 2)}))
    assert bounded.values["a"] == pytest.approx(2)
    fixed = fit("a*x + b", X, y, guidance=Guidance(fixed={"b": 1}))
    assert fixed.values == {"a": pytest.approx(3)}
    for start in (-1, 1):
        started = fit("a**2*x + 1", X, y, guidance=Guidance({"a": start}), effort=THOROUGH)
        assert started.values["a"] == pytest.approx(start * 3**0.5)
