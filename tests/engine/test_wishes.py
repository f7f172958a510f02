"""Derived columns, conditions, limits and notes on constants, up to the problem that they pose."""

import math

import numpy as np
import pytest

from srtui.engine.assess import Assessor
from srtui.engine.errors import Mistake, SrtuiError
from srtui.engine.problem import pose
from srtui.engine.user_formula import as_typed, user_proposal
from srtui.engine.wishes import Wishes, granted
from srtui.engine.wishes import posed as posed_from
from srtui.engine.wording import constants_in_words, noise_in_words, terms_in_words
from tests.support import table_of

T = np.arange(1.0, 21)
TABLE = table_of({"t [s]": T, "k": T % 3, "lambda": 0.1 * T**2, "y [m]": 5 * np.exp(-T / 7) + 1})


def posed(before=None, **wishes):
    return posed_from(Wishes(**wishes), TABLE, before)


def fitted(text, table=TABLE, **wishes):
    problem = pose(table, granted(Wishes(**wishes), table))
    return Assessor(problem, 0).assess(user_proposal(text, {}, table, problem)), problem


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("k == 1", T % 3 == 1),
        ("k = 1", T % 3 == 1),
        ("2 < t <= 9", (T > 2) & (T <= 9)),
        ("t < 4 or t > 15 and k != 0", (T < 4) | (T > 15) & (T % 3 != 0)),
        ("(t < 4 or t > 15) and k != 0", ((T < 4) | (T > 15)) & (T % 3 != 0)),
        ("(t + 1)*2 > 30 & not (k == 0)", (T > 14) & (T % 3 != 0)),
        ("((t > 17))", T > 17),
        ("lambda <= 0.9", T <= 3),  # 0.1 * 9 is a bit over 0.9
        ("not log(t - 10) > 2", (T >= 10) & (T < 18)),  # undefined rows stay out
    ],
)
def test_a_condition_keeps_its_rows(condition, kept):
    assert posed(where=condition).mask.tolist() == kept.tolist()


@pytest.mark.parametrize(
    ("wishes", "message", "position"),
    [
        ({"where": "t > 2 and kk == 1"}, "did you mean k", 10),
        ({"where": "t + 2"}, "expected a comparison", 5),
        ({"where": "(t > 2"}, "never closed", 0),
        ({"where": "not " * 50 + "t > 2"}, "limit of 40", 160),
        ({"derive": ["v = y / tt"]}, "'tt' is not a column", 8),
        ({"derive": ["y / t"]}, "name = formula", 0),
        ({"units": {"k": "m/furlongg"}}, "not a known unit", 2),
        ({"ban": "sin, cso"}, "'cso' is not one of", 5),
        ({"ban": "exp +"}, "cannot be banned", 4),
        ({"template": "a*t"}, "needs a hole", 3),
        ({"template": "? + ?(t)"}, "a second", 4),
        ({"template": "a*?(y)"}, "inputs only", 4),
        ({"template": "k*?", "inputs": ["t"]}, "not an input", 0),
    ],
)
def test_a_mistake_is_placed(wishes, message, position):
    with pytest.raises(Mistake, match=message) as raised:
        posed(**wishes)
    assert raised.value.position == position


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({"where": "t > 19"}, "1 row that meet"),
        ({"derive": ["t = k + 1"]}, "called t already"),
        ({"derive": ["z = log(-t)"]}, "undefined on every row"),
        ({"leave_out": [21]}, "no row 21"),
        ({"drop": ["t", "k", "lambda"]}, "no input is left"),
        ({"require": ["k"], "drop": ["k"]}, "not an input"),
        ({"uncertainty": "y"}, "no column of numbers left|not the target"),
        ({"uncertainty": "t", "loss": "plain"}, "needs the weighted loss"),
    ],
)
def test_a_wish_that_cannot_be_met_says_why(wishes, message):
    with pytest.raises(SrtuiError, match=message):
        posed(**wishes, target="y")


def test_a_derived_column_is_an_input_unless_it_would_give_the_target_away():
    first = posed()
    problem = posed(first.aim, derive=["u [1/s] = 1/t", "v = y*u"])
    assert list(problem.columns) == ["t", "k", "lambda_", "u"]
    assert problem.target.symbol == "y"
    assert problem.inputs[-1].unit == "1/s"
    assert problem.columns["u"] == pytest.approx(1 / T)
    assert posed(derive=["u [1/s] = 1/t", "v = y*u"]).aim == problem.aim

    turned = posed(problem.aim, target="v")
    assert list(turned.columns) == ["t", "k", "lambda_", "u"]
    assert turned.target.values == pytest.approx(TABLE.column("y").values / T)


def test_an_input_that_the_condition_holds_steady_is_set_aside_until_it_is_lifted():
    filtered = posed(where="k == 1")
    assert list(filtered.columns) == ["t", "lambda_"]
    assert list(posed(filtered.aim, where="").columns) == ["t", "k", "lambda_"]


def test_a_condition_tells_unix_times_apart():
    table = table_of({"t": 1.7e9 + T, "y": T})
    assert pose(table, granted(Wishes(where="t > 1700000010"), table)).rows == 10


def test_a_derived_column_is_corrected_or_removed_unless_it_is_in_use():
    first = posed(derive=["u = t + 1", "v = 2*u"]).aim
    corrected = posed(first, derive=["u = t - 1"])
    assert corrected.columns["v"] == pytest.approx(2 * (T - 1))
    assert not corrected.aim.shares_fits_with(first)
    assert list(posed(first, derive=["v ="]).columns)[-1] == "u"
    with pytest.raises(SrtuiError, match="u is still in use"):
        posed(first, derive=["u ="])


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({"max_size": 4}, "has 5 nodes"),
        ({"require": ["lambda"]}, "no place for it"),
        ({"drop": ["k"]}, "template no longer holds"),
        ({"derive": ["a = t*t"]}, "a constant of the template"),
    ],
)
def test_what_would_break_the_template_is_refused(wishes, message):
    with pytest.raises(SrtuiError, match=message):
        posed(posed(template="a*k + ?(t)").aim, **wishes)


def test_wishes_add_up_and_can_be_taken_back():
    aim = posed(where="t > 2", leave_out=[5, 3], ban="trig ln", max_size=9, require=["t"]).aim
    aim = posed(aim, uncertainty="lambda").aim
    assert (aim.loss, aim.inputs) == ("weighted", ("t [s]", "k"))
    assert terms_in_words(aim) == [
        "where t > 2",
        "without rows 3, 5",
        "no trig, log",
        "size at most 9",
        "must use t",
    ]
    assert pose(TABLE, aim).columns["t"][:2].tolist() == [4, 6]
    cleared = posed(aim, where="", leave_out=(), ban="", max_size=0, require=())
    assert terms_in_words(cleared.aim) == []
    assert cleared.aim.uncertainty == "lambda"
    assert posed(allow="+ - * exp, sqrt").aim.limits.functions == ("sqrt", "exp")


def test_constants_are_started_bounded_and_fixed():
    free, problem = fitted("y = a*exp(-t/b) + c; b=5")
    assert free.values == pytest.approx({"a": 5, "b": 7, "c": 1})
    held, _ = fitted("a*exp(-t/b) + c; 0 < b <= 6, a > 0, fix c = 2/2")
    assert held.bounds == {"a": (0, math.inf), "b": (0, 6), "c": (1, 1)}
    assert (held.values["b"], held.values["c"], held.free_count) == (6, 1, 2)
    assert held.key != free.key
    assert constants_in_words(held, problem)[1:] == ["b = 6 s (at its bound)", "c = 1 m (fixed)"]
    again, _ = fitted(as_typed(held))
    assert (again.key, again.values) == (held.key, pytest.approx(held.values))


@pytest.mark.parametrize(
    ("text", "message", "position"),
    [
        ("a*t; z=2", "'z' is not a constant", 5),
        ("a*t; a", "expected a=2", 5),
        ("a*t; a<1<2", "expected a=2", 5),
        ("a*t; fix a<2", "expected a=2", 5),
        ("a*t; 3<a<2", "no value", 5),
        ("a*t; 2*a<3", "stand alone", 5),
        ("a*t; a=1/0", "not a finite", 7),
        ("t*a; a=9, a<2", "outside its bounds", 2),
        ("a*t + y", "the target", 6),
        ("a*?(t)", "template", 2),
    ],
)
def test_a_mistaken_note_is_placed(text, message, position):
    with pytest.raises(Mistake, match=message) as raised:
        fitted(text)
    assert raised.value.position == position


def test_a_formula_whose_units_cannot_agree_is_marked():
    candidate, problem = fitted("a*sin(t)")
    assert "its units cannot agree: sin of a time" in noise_in_words(problem, candidate)
    candidate, problem = fitted("a*sin(t)", units={"t": "1"})
    assert not any("units" in fact for fact in noise_in_words(problem, candidate))


def test_the_robust_loss_sees_past_a_quarter_of_bad_rows():
    random = np.random.default_rng(0)
    x = np.linspace(0, 10, 80)
    y = 2 * x + 1 + random.normal(0, 0.1, 80)
    y[random.choice(80, 20, replace=False)] += random.uniform(3, 15, 20)
    table = table_of({"x": x, "y": y})
    robust, plain = (fitted("a*x + b", table, loss=loss)[0] for loss in ("robust", "plain"))
    assert robust.outliers == 20
    assert robust.values == pytest.approx({"a": 2, "b": 1}, abs=0.06)
    assert plain.values != pytest.approx({"a": 2, "b": 1}, abs=0.5)


def test_a_column_with_a_reserved_name_is_never_taken_for_a_constant():
    with pytest.raises(Mistake, match="'lambda', which is a column but not an input"):
        fitted("lambda*t", inputs=["t"])
    table = table_of({"t": T, "lambda (nm)": 2 * T})
    with pytest.raises(Mistake, match="'lambda', which is the target"):
        fitted("lambda*t", table)
    assert fitted("lambda = a*t", table)[0].values == pytest.approx({"a": 2})
