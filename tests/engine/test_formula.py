import math

import numpy as np
import pytest
import sympy
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from srtui.engine.fit.fitter import THOROUGH, Fitter
from srtui.engine.formula.canonical import canonical, key_of
from srtui.engine.formula.operators import FUNCTIONS
from srtui.engine.formula.parse import FormulaError, parse
from srtui.engine.formula.printing import to_sympy_text, to_text
from srtui.engine.formula.tree import (
    Constant,
    Number,
    Variable,
    apply,
    constant_names,
    evaluate,
    with_values,
)

VARIABLES = {"x": "x", "z": "z"}
COLUMNS = {"x": np.linspace(0.15, 0.9, 40), "z": np.random.default_rng(0).uniform(-0.9, 0.9, 40)}


def skeletons(numbers):
    return trees(numbers, *map(Constant, "abc"))


def trees(numbers, *constants):
    leaves = st.sampled_from([Variable("x"), Variable("z"), *constants]) | numbers.map(Number)
    return st.recursive(
        leaves,
        lambda parts: (
            st.builds(apply, st.sampled_from(["+", "-", "*", "/", "**"]), parts, parts)
            | st.builds(apply, st.sampled_from(["neg", *FUNCTIONS]), parts)
        ),
        max_leaves=8,
    )


def values(text):
    return evaluate(parse(text, VARIABLES), COLUMNS, 40)


def key(text, positive=()):
    return key_of(canonical(parse(text, VARIABLES, "c"), positive=positive))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("-x**2", "-(x*x)"),
        ("2^3^2", "512"),
        ("ln(x)", "log(x)"),
        ("x/2/4", "x/8"),
        ("x - z - 1", "x - (z + 1)"),
        ("x**-1", "1/x"),
        ("2 × x² − π", "2*x*x - pi"),
        ("1.5E-3*Sin(x)", "0.0015*sin(x)"),
    ],
)
def test_reads_formulas_as_people_write_them(written, meant):
    np.testing.assert_allclose(values(written), values(meant), rtol=1e-14)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "found the end"),
        ("2x", "missing before 'x' at character 2"),
        ("a*(x + 1", "never closed at character 3"),
        ("foo(x)", "'foo' is not a function"),
        ("__import__('os').system('true')", "is not a function"),
        ("x.real", "unexpected '.'"),
        ("1e999", "too large"),
        ("½*x", "'½' is not a name"),
        ("(" * 100 + "x" + ")" * 100, "limit of 40 levels"),
        ("x+" * 1000, "limit of 500 symbols"),
        ("x" * 100_000, "limit of 10,000 characters"),
        ("x+" * 101 + "x", "limit of 100 operations in a row"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_formula_names_its_fault(text, complaint):
    with pytest.raises(FormulaError, match=complaint.replace("(", r"\(")):
        parse(text, VARIABLES)


@given(st.text("xzc12.e+-*/^() sinlog²", max_size=20))
@settings(max_examples=500)
def test_any_text_is_read_or_refused(text):
    try:
        tree = parse(text, VARIABLES, "c")
    except FormulaError as error:
        assert 0 <= error.position <= len(text)
    else:
        assert key_of(canonical(tree))


@given(trees(st.floats(allow_nan=False, allow_infinity=False)))
@settings(max_examples=500)
def test_printed_text_gives_the_same_values(tree):
    expected = evaluate(tree, COLUMNS, 40)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(values(to_text(tree))[finite], expected[finite])


@given(skeletons(st.floats(allow_nan=False, allow_infinity=False)))
@settings(max_examples=500)
@example(parse("a*--(x + 1)", VARIABLES))
def test_printed_text_is_read_back_to_the_same_text(skeleton):
    """A candidate's key is such text, and its verdict hangs on that."""
    assert to_text(parse(to_text(skeleton), VARIABLES)) == to_text(skeleton)


@pytest.mark.parametrize("text", ["x**(1e18*1e308 + 0.5)", "1e308*1e308*x"])
def test_a_canonical_form_can_be_read_back_where_its_numbers_overflow(text):
    printed = to_text(canonical(parse(text, VARIABLES)))
    assert not constant_names(parse(printed, VARIABLES))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_sympy_reads_each_function_as_we_do(function):
    tree = parse(f"2/{function}(z)**3", VARIABLES)
    expected = evaluate(tree, COLUMNS, 40)
    theirs = sympy.lambdify(sympy.Symbol("z"), sympy.sympify(to_sympy_text(tree)), "scipy")
    finite = np.isfinite(expected)
    np.testing.assert_allclose(theirs(COLUMNS["z"][finite]), expected[finite], rtol=1e-12)


@given(trees(st.sampled_from([0.5, 1.0, 2.0, 3.0, -1.0, -2.5, math.pi])))
@settings(max_examples=1000)
def test_the_canonical_form_keeps_the_values(tree):
    expected = evaluate(tree, COLUMNS, 40)
    nudged = evaluate(tree, {name: v * (1 + 1e-12) for name, v in COLUMNS.items()}, 40)
    assume(np.isfinite(expected).all() and np.allclose(expected, nudged, rtol=1e-9, atol=0))
    actual = evaluate(canonical(tree, positive=["x"]), COLUMNS, 40)
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize(
    "spellings",
    [
        ("c*x + c", "c + x*c", "c*(x + c)", "c*x - c + c*x", "(c*x + c)/c", "c*c*x + exp(c)"),
        ("c*exp(c*x)", "exp(c*x + c)", "c/exp(x/c)", "c*exp(c*x)*exp(c*x)"),
        ("c*x**2", "c*x*x", "(c*x)**2", "c*x**3/x"),
        ("c*sin(c*x + c)", "c*cos(c + x*c)"),
        ("c*x/(x + c)", "c*x/(c*x + c)"),
        ("c*x**1.5", "c*x*sqrt(x)", "c*x*sqrt(c*x)", "c*abs(x)**(3/2)"),
        ("c*log(x) + c", "c*log(c*x)", "c*ln(x/c) + c"),
        ("c*cbrt(z)", "cbrt(c*z)"),
        ("a*x + a*z**2", "b*z**2 + b*x"),
        ("c*x + c", "a*k + b*(x + k)", "k*k*x + a*exp(k)", "(pi*x + a)/b", "(k + k)*x + b"),
        ("c*exp(x/k) + c*x*exp(x/k)", "a*k*exp(x/k) + b*x*exp(x/k)/k"),
    ],
    ids=lambda spellings: spellings[0],
)
def test_equal_skeletons_share_a_key(spellings):
    assert len({key(text, positive=["x"]) for text in spellings}) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("c*x + c*z", "a*x + a*z"),
        ("c*exp(c*x)", "c*exp(c*x) + c*exp(c*x)"),
        ("c*sqrt(z**2)", "c*z"),
        ("c*sqrt(c*z)", "c*sqrt(z)"),
        ("c*(x*z)**c", "c*x**c*z**c"),
        ("c*sin(c*x)", "c*cos(c*x)"),
    ],
)
def test_different_skeletons_do_not(one, other):
    assert key(one, positive=["x"]) != key(other, positive=["x"])


@pytest.mark.parametrize(
    "text",
    [
        "c*(c*x + c)/(c*z + c + 3)",
        "c*sqrt(c*x)*exp(c*z + c)",
        "c*log(c*x**c) + c*abs(c*z)",
        "(c*x)**c + c*(z - c)**2",
        "c*cos(c*z + c)/cbrt(c*x)",
        "c**x*c + c*(c*x*exp(z))**c",
        "a*k + b*(x + k)/(z**2 + k)",
        "a*(pi*x + k)*exp(k*z)",
    ],
)
def test_the_canonical_form_reaches_the_same_curves(text):
    skeleton = parse(text, VARIABLES, "c")
    draws = np.random.default_rng(1).uniform(0.5, 1.5, 9)
    law = with_values(skeleton, dict(zip(constant_names(skeleton), draws, strict=False)))
    fitter = Fitter(COLUMNS, evaluate(law, COLUMNS, 40), np.ones(40))
    assert fitter.fit(canonical(skeleton, positive=["x"]), effort=THOROUGH).error < 1e-9
