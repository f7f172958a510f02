import numpy as np
import pytest

from srtui.engine.formula.parse import parse
from srtui.tui.detail import described
from srtui.tui.typeset import typeset
from tests.support import noisy_power_law
from tests.tui.showing import showing, snapshot_of, until


def set_out(text, width=60, is_ascii=False):
    return typeset("y", parse(text, {"x": "x"}), width, is_ascii)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("-2.5e-7*x^2 - -3", ["y = −2.5×10⁻⁷·x² + 3"]),
        ("a - (b - x)", ["y = a − (b − x)"]),
        ("-(a + x)*(-b)", ["y = −(a + x)·(−b)"]),
        ("(-2)^3 + (x^2)^3 + (1e30)^2", ["y = (−2)³ + (x²)³ + (1×10³⁰)²"]),
        ("a/(x + 1)*b", ["     a·b", "y = ─────", "    x + 1"]),
        ("a/(b/x)", ["    a", "y = ─", "    b", "    ─", "    x"]),
        ("a*exp(-x/(2*b))", ["       −x/(2·b)", "y = a·e"]),
        ("e*exp(x)", ["y = e·exp(x)"]),
        ("sqrt(x + pi)*a", ["     _____", "y = √x + π·a"]),
        ("(1/x)^a", ["    ⎛1⎞a", "y = ⎜─⎟", "    ⎝x⎠"]),
    ],
)
def test_formulas_are_set_as_mathematics(text, lines):
    assert set_out(text) == lines


def test_a_long_sum_breaks_between_terms_and_a_long_term_is_refused():
    assert set_out("a*sin(x) + b*cos(x) - c", 16) == ["y = a·sin(x)", "  + b·cos(x) − c"]
    assert set_out("a*sin(x)*cos(x)", 16) is None


def test_in_ascii_a_power_is_raised_and_not_run_into_its_base():
    assert set_out("1e-7*x^2", is_ascii=True) == ["           2", "y = 1e-07*x"]


def page(columns, formula, **choices):
    snapshot = snapshot_of(columns, formula, **choices)
    return described(snapshot, snapshot.answer).plain


def test_the_page_has_the_95_percent_intervals():
    # The slope is 1 ± 0.2 on two spare rows, where Student's t is 4.303.
    columns = {"x": [1, 2, 3, 4], "y": np.arange(1, 5) + np.sqrt(0.1) * np.array([1, -1, -1, 1])}
    assert "95%: 0.139 to 1.86" in page(columns, "a*x + b", loss="plain")


def test_the_page_has_correlations_and_chi_squared():
    data = noisy_power_law() | {"y_err": np.full(30, 0.3)}
    text = page(data, "a*x^2 + b*x + c")
    (_, misses, *_), covariance = (
        np.polyfit(data["x"], data["y"], 2, **option) for option in ({"full": True}, {"cov": True})
    )
    spreads = np.sqrt(np.diag(covariance[1]))
    last = (covariance[1] / np.outer(spreads, spreads))[2]
    assert f"{last[0]:+.3f}  {last[1]:+.3f}" in text
    assert f"reduced χ² {misses[0] / 0.09 / 27:.3g};" in text
    assert "assumes that this form is right" in text


def test_constants_that_only_act_together_are_said_to_be_undetermined():
    text = page(noisy_power_law(), "a*b*x + c")
    assert "cannot determine a, b:" in text
    assert "orrelation" not in text


def test_a_pole_amid_the_data_is_named():
    x = np.array([0, 1, 2, 2.5, 3.5, 4, 5, 6])
    assert "1 pole amid the data, at x = 3." in page({"x": x, "y": 1 / (x - 3)}, "a/(x - 3)")


@pytest.mark.parametrize(
    ("size", "wanted"), [((80, 24), "*x**2/(x + 1)\n"), ((160, 48), "y = ────────")]
)
async def test_the_pane_sets_the_formula_out_where_there_is_room(size, wanted):
    async with showing(snapshot_of(noisy_power_law(), "a*x^2/(x + 1)"), size) as pilot:
        text = await until(pilot, "assumes that this form is right")
        assert wanted in "\n".join(line.rstrip() for line in text.splitlines())
