from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

from srtui.engine.formula.operators import FUNCTIONS
from srtui.engine.formula.parse import parse
from srtui.engine.formula.tree import Number, Variable, apply, evaluate
from srtui.sessions.exports import typeset
from srtui.sessions.exports.exporter import export
from srtui.sessions.exports.result import Result
from tests.exports.fits import stated

ROWS = [1, 2, 3]


def latex(text, symbols="x z t r m1 m2", **values):
    """The right side, once other parsers have read it and its MathML."""
    fit = stated(text, dict.fromkeys(symbols.split(), ROWS), values)
    written = export(*fit, "latex").strip()
    MathTextParser("path").parse(f"${written}$")
    mathml = typeset.equation(Result(*fit), fit[1].formula, typeset.MATHML)
    for element in ElementTree.fromstring(f"<math>{mathml}</math>").iter():
        assert element.tag not in ("mfrac", "msup", "msub", "mroot") or len(element) == 2
    return written.removeprefix("y = ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("6.674e-11*m1*m2/r**2", r"6.674 \times 10^{-11}\,\frac{m_{1}\,m_{2}}{r^{2}}"),
        ("21.3 + 66.5*exp(-t/14.2)", r"21.3 + 66.5\,e^{-t/14.2}"),
        ("x*pi*2/(z*3)", r"\frac{2\,\pi\,x}{3\,z}"),
        ("247100000*x", r"2.471 \times 10^{8}\,x"),
        ("1/(1 + x)", r"\frac{1}{1 + x}"),
        ("x + -2*z - -3/t", r"x - 2\,z + \frac{3}{t}"),
        ("x - (z - t)", r"x - \left(z - t\right)"),
        ("x + -(z - t)", r"x - \left(z - t\right)"),
        ("-1*(x + z)", r"-\left(x + z\right)"),
        ("-(x + z)/t", r"-\frac{x + z}{t}"),
        ("(-x)**2 - x**2", r"\left(-x\right)^{2} - x^{2}"),
        ("(x**2)**z", r"\left(x^{2}\right)^{z}"),
        ("exp(x)**2", r"\left(e^{x}\right)^{2}"),
        ("1e-5**x", r"\left(10^{-5}\right)^{x}"),
        ("3*2**x", r"3 \times 2^{x}"),
        ("2.5*3/x", r"2.5 \times \frac{3}{x}"),
        ("x**(3/2) + z**0.3333333333333333", r"x^{3/2} + z^{1/3}"),
        ("x**(z/(2*t))", r"x^{z/\left(2\,t\right)}"),
        ("x**((z + 1)/t)", r"x^{\left(z + 1\right)/t}"),
        (
            "sin(x)**2/sin(x)**-1",
            r"\frac{\sin^{2}\left(x\right)}{\left(\sin\left(x\right)\right)^{-1}}",
        ),
        ("log(x)*log10(z)", r"\ln\left(x\right)\,\log_{10}\left(z\right)"),
        ("cbrt(abs(x))", r"\sqrt[3]{\left|x\right|}"),
    ],
)
def test_it_reads_as_a_scientist_writes(text, expected):
    assert latex(text) == expected


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_is_set(name):
    assert latex(f"{name}(x/z)") != latex("x/z")


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("theta_0", r"\theta_{0}"),
        ("lambda_", r"\lambda"),
        ("ω2", r"\omega_{2}"),
        ("T_max", r"T_{\mathrm{max}}"),
        ("Δt", r"\Delta t"),
        ("flow_rate_in", r"\mathrm{flow\_rate\_in}"),
        ("pi_", r"\mathrm{pi\_}"),
        ("durée", r"\mathrm{dur\text{é}e}"),
    ],
)
def test_names(symbol, expected):
    assert latex(symbol, symbol) == expected


def test_different_things_never_look_alike():
    assert latex("m1 + m_1", "m1 m_1") == r"\mathrm{m1} + \mathrm{m\_1}"
    assert latex("e*exp(x)", "e x") == r"e\,\exp\left(x\right)"


def test_only_fitted_constants_are_rounded():
    assert latex("a*x + 1.23456789", a=-2.7182818) == r"-2.718\,x + 1.23456789"


# The same layout in a notation that can be read back.
PLAIN = typeset.Notation(
    letter=str,
    word=str,
    function=str,
    number="%s",
    signs={sign: sign for sign in "+-*/= "} | {"neg": "-", "": "*"},
    fraction="((%s)/(%s))",
    power="%s**(%s)",
    subscript="%s%s",
    brackets="(%s)",
    enclosures={name: name + "(%s)" for name in ("sqrt", "cbrt", "abs")},
)
LEAVES = [*map(Variable, "xz"), *map(Number, (1.0, -1.0, 2.0, -2.5, 1 / 3, np.pi, -3e-5, 1e-5))]
TREES = st.recursive(
    st.sampled_from(LEAVES),
    lambda parts: (
        st.builds(apply, st.sampled_from(["+", "-", "*", "/", "**"]), parts, parts)
        | st.builds(apply, st.sampled_from(["neg", "exp", "sqrt", "abs", "log10"]), parts)
    ),
    max_leaves=7,
)


@settings(max_examples=400)
@given(TREES)
def test_the_layout_keeps_the_value(tree):
    columns = {"x": np.array([0.7, 1.3, 2.1]), "z": np.array([1.9, 0.4, 0.8])}
    written = typeset.equation(Result(*stated("x", columns)), tree, PLAIN).removeprefix("y=")
    read_back = parse(written, {name: name for name in "xze"})
    expected = evaluate(tree, columns, 3)
    found = evaluate(read_back, columns | {"e": np.full(3, np.e)}, 3)
    is_defined = np.isfinite(expected)
    np.testing.assert_allclose(found[is_defined], expected[is_defined], 1e-7, 1e-12)
