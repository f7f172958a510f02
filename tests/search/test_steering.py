"""The search under the user's limits and templates."""

import numpy as np
import pytest

from srtui.engine.formula.tree import Apply, evaluate, variable_names, walk
from tests.search.searching import noise, searched, uniform

T, X = uniform(0.5, 6, 2)


def operators(candidate):
    return {node.operator for node in walk(candidate.skeleton) if isinstance(node, Apply)}


def test_a_banned_function_is_replaced_and_not_only_hidden():
    columns = {"x": X / 2, "y": 3 * np.sin(X / 2) + 0.02 * noise(200)}
    assert "sin" in operators(searched(columns, rounds=1).answer())
    answer = searched(columns, rounds=2, ban="trig").answer()
    assert not operators(answer) & {"sin", "cos", "tan", "asin", "acos", "atan"}
    assert answer.error < 0.025


def test_the_best_that_a_small_size_allows():
    columns = {"t": T, "x": X, "y": 2 * T * X + 0.3 * np.sin(3 * X)}
    answer = searched(columns, rounds=1, max_size=5).answer()
    assert answer.size <= 5
    assert answer.r2 > 0.99


def test_a_required_input_appears_though_it_is_idle():
    answer = searched({"t": T, "x": X, "y": 2 * T**2 + 0.1 * noise(200)}, 1, require=["x"]).answer()
    assert variable_names(answer.skeleton) == {"t", "x"}
    assert answer.error < 0.11


def test_required_units_keep_the_constant_that_carries_one():
    columns = {"t [s]": T, "y [m]": np.sin(T)}
    assert not searched(columns, rounds=1).answer().values
    trajectory = searched(columns, rounds=1, consistent_units=True)
    answer = trajectory.answer()
    units = trajectory.problem.dimensions.constant_units(answer.skeleton, answer.values)
    assert answer.exact
    assert sorted(units.values()) == ["1/s", "m"]


@pytest.mark.parametrize(
    ("template", "law", "own"),
    [
        ("a*exp(-t/b) * ?(x)", lambda t, x: 3 * np.exp(-t / 2.5) * x / (x + 1.7), {"b": 2.5}),
        ("a*t**n + ?(x)", lambda t, x: 0.7 * t**1.3 + 2 * np.cos(1.9 * x), {"a": 0.7, "n": 1.3}),
        ("t/(k + ?(x)); fix k=2", lambda t, x: t / (2 + 0.4 * x**3), {"k": 2}),
        ("exp(-t/b) * ?", lambda t, x: 4 * np.exp(-t / 3) * np.log(x + t), {"b": 3}),
    ],
)
def test_a_template_is_filled(template, law, own):
    answer = searched({"t": T, "x": X, "y": law(T, X)}, rounds=12, template=template).answer()
    assert {name: answer.values[name] for name in own} == pytest.approx(own)
    assert None not in answer.standard_errors.values()
    beyond = evaluate(answer.formula, {"t": 2 * T, "x": 2 * X}, len(T))
    assert beyond == pytest.approx(law(2 * T, 2 * X), rel=1e-6)


def test_a_hole_that_needs_nothing_leaves_the_template_bare():
    columns = {"t": T, "x": X, "y": 3.7 * T + 0.02 * noise(200)}
    assert searched(columns, rounds=1, template="a*t*?(x)").answer().form == "a*t"


def test_a_template_is_filled_through_noise_and_keeps_to_its_inputs():
    y = 3 * np.exp(-T / 2.5) * np.sqrt(X) + 0.02 * noise(200)
    trajectory = searched({"t": T, "x": X, "y": y}, rounds=2, template="a*exp(-t/b) * ?(x)")
    assert trajectory.answer().form == "a*exp(-t/b)*sqrt(x)"
    assert all(candidate.form.count("t/b") == 1 for candidate in trajectory)
    assert all(candidate.form.replace("t/b", "").count("*t") == 0 for candidate in trajectory)
