"""The benchmark's judge must itself be right."""

from random import Random

import pytest
import sympy

from benchmarks.recovery.fresh import KINDS, is_fair
from benchmarks.recovery.laws import Law
from benchmarks.recovery.scoring import is_law

LAW = Law(
    {"name": "decay", "formula": "2.5*a*exp(-0.7*t)", "variables": {"a": [1, 2], "t": [0, 3]}}
)


@pytest.mark.parametrize(
    ("formula", "strictly", "without_idle"),
    [
        ("2.49*x1*exp(-0.71*x2)", True, True),
        ("5*x1*exp(-2*x2/3)/2", False, False),
        ("2.5*x1/(1 + 0.07*x2)**10", False, False),
        ("2.5*x1*exp(-0.7*x2) + 1e-4*x1*sin(x2) + 1e-4*x2**2*cos(x1) + 1e-4", False, True),
    ],
)
def test_only_the_laws_own_form_counts(formula, strictly, without_idle):
    expression = sympy.parse_expr(formula)
    assert is_law(expression, LAW, seed=0) == strictly
    assert is_law(expression, LAW, seed=0, drop_idle=True) == without_idle


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_a_fresh_law_is_its_own_answer(kind):
    random = Random(0)
    entries = ({"name": kind, **KINDS[kind](random)} for _ in range(200))
    law = Law(next(filter(is_fair, entries)))
    assert is_law(law.expression, law, seed=0)
