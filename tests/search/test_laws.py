"""Small inputs that such tools get wrong, and one law of each kind that the search must reach."""

import numpy as np
import pytest

from srtui.engine.formula.tree import variable_names
from tests.search.searching import noise, searched, uniform
from tests.support import candidate_of

A, B, C, D = uniform(1, 4, 4)
SIGNED = np.linspace(-8, 8, 40)


def answer(columns, **options):
    return searched(columns, **options).answer()


def of_x(x, law, **others):
    return {"x": x, **others, "y": law(x)}


@pytest.mark.parametrize(
    ("columns", "text"),
    [
        (of_x(np.arange(13.0), lambda x: 4 * x**2 - 3 * x + 2), "4*x**2 - 3*x + 2"),
        (of_x(np.arange(91.0), np.exp, u=A[:91], v=B[:91]), "exp(x)"),
        (of_x(np.geomspace(1e5, 1e9, 50), lambda x: 3e-12 * x**2), "3e-12*x**2"),
        (of_x(np.arange(9.0), lambda x: 0 * x + 7.3), "7.3"),
        (of_x(np.arange(9.0), lambda x: 0 * x), "0"),
        (of_x(np.arange(6.0), lambda x: x + 2, k=np.full(6, 5), copy=np.arange(6)), "x + 2"),
        ({"a": A, "b": B, "c": C, "y": A * B / (2 * np.pi * C)}, "a*b/(2*pi*c)"),
        (of_x(SIGNED, np.cbrt), "cbrt(x)"),
        (of_x(SIGNED, np.square), "x**2"),
        (of_x(SIGNED, lambda x: 1 / (x - 3)), "1/(x - 3)"),
        ({"a": A, "b": B, "c": C, "y": A * np.tanh(B / C)}, "a*tanh(b/c)"),
    ],
)
def test_a_small_exact_law_is_written_as_a_scientist_would(columns, text):
    found = answer(columns)
    assert found.exact and found.r2 == pytest.approx(1)
    assert found.text == text


@pytest.mark.parametrize(
    ("law", "size"),
    [
        (A * B + C * D - A**2 / D, 13),
        (A * (B**2 + C) / D, 9),
        (A / np.sqrt(B + C / D), 8),
        (A * np.exp(-B * C / D**2) / B, 13),
        (B**2 * np.cos(A - C) / (1 + D), 12),
        (np.log(A + B * C), 6),
        (A**B, 3),
    ],
)
def test_each_kind_of_structure_is_reached(law, size):
    found = answer({"a": A, "b": B, "c": C, "d": D, "y": law})
    assert found.exact and found.size <= 1.5 * size and not found.values


@pytest.mark.parametrize(
    ("law", "constants"),
    [
        (lambda t: 3.3 * np.exp(-t / 2.7) + 1.4, [3.3, -1 / 2.7, 1.4]),
        (lambda t: 2.2 * np.sin(13.7 * t + 0.9), [2.2, 13.7, 0.9]),
        (lambda t: 7.7 * np.exp(-3.4 * (t - 6.3) ** 2), [7.7, -3.4, -6.3]),
        (lambda t: 0.83 * t**1.37, [0.83, 1.37]),
    ],
)
def test_constants_inside_functions_are_found_through_noise(law, constants):
    t = np.linspace(0.1, 10, 300)
    found = answer({"t": t, "y": law(t) + 0.01 * np.std(law(t)) * noise(300)}, rounds=8)
    assert list(found.values.values()) == pytest.approx(constants, rel=0.02)
    assert found.noise.kind == "constant" and found.outliers == 0


def test_a_geometric_sum_is_not_written_with_a_false_pole():
    found = answer(of_x(A, lambda x: sum(x**power for power in range(1, 7))))
    assert found.exact and "/" not in found.text


def test_proportional_noise_over_many_decades():
    x, z = 10 ** uniform(-3, 3, 2)
    found = answer({"x": x, "z": z, "y": 4.7e-9 * x**2 / z * (1 + 0.03 * noise(200))}, rounds=3)
    assert (found.form, found.noise.kind) == ("c1*x**2/z", "proportional")
    assert abs(found.values["c1"] - 4.7e-9) < 3 * found.standard_errors["c1"] < 4e-11


def test_outliers_are_set_aside_and_bend_nothing():
    y = 2.3 * A / B + 0.02 * noise(200)
    y[[5, 60, 61, 150]] = 400, -9, 0, 31
    found = answer({"a": A, "b": B, "y": y}, rounds=4)
    assert (found.form, found.outliers) == ("c1*a/b", 4)
    assert found.values["c1"] == pytest.approx(2.3, rel=0.002)


def test_the_inputs_that_matter_are_found_among_many():
    columns = {f"v{k}": values for k, values in enumerate(uniform(-2, 2, 60, rows=600))}
    assert answer(columns | {"y": 3 * columns["v40"] * columns["v55"] + 1}).text == "3*v40*v55 + 1"


def test_a_line_in_many_inputs_is_found():
    inputs = uniform(1, 2, 18)
    y = np.linspace(1.13, 2.9, 15) @ inputs[:15] + 0.01 * noise(200)
    found = answer({f"v{k}": values for k, values in enumerate(inputs)} | {"y": y}, rounds=2)
    assert variable_names(found.skeleton) == {f"v{k}" for k in range(15)}


@pytest.mark.parametrize("rows", [8, 40, 400])
def test_on_pure_noise_the_answer_is_a_constant(rows):
    a, b = uniform(1, 5, 2, rows)
    assert answer({"a": a, "b": b, "y": 3 + noise(rows)}, rounds=6).form == "c1"


def test_only_a_well_determined_constant_is_snapped():
    x = np.linspace(1, 2, 30)
    loose = answer({"x": x, "y": 1.56 * x + 0.25 * noise(30)}, rounds=2)
    assert loose.form == "c1*x" and loose.standard_errors["c1"] > 0.02
    assert answer({"x": x, "y": 1.5 * x + 0.003 * noise(30)}, rounds=2).text == "3*x/2"


def test_it_builds_on_what_another_source_found():
    a, b, c, d, e = uniform(1, 3, 5)
    rare = "erf(a*b**2/(c*d*e))*sinh(c*d/(a*e**2))"
    from scipy.special import erf

    y = erf(a * b**2 / (c * d * e)) * np.sinh(c * d / (a * e**2)) + 0.3 * b * e
    columns = {"a": a, "b": b, "c": c, "d": d, "e": e, "y": y}

    def told(problem):
        candidate = candidate_of(problem, f"{problem.placeholder}*{rare}")
        return {"best": (candidate,), "accepted": (candidate,)}

    found = answer(columns, rounds=10, told=told)
    assert found.exact and "erf" in found.text and found.source == "search"


def test_held_out_rows_play_no_part_in_the_search():
    columns = {"a": A, "b": B, "y": A * np.sqrt(B) + 0.05 * noise(200)}
    first = searched(columns, rounds=2, loss="plain")
    held_out = first.problem.held_out
    middling = held_out[np.abs(columns["y"][held_out] - 4) < 1.5]
    columns["y"][middling] += 0.3
    second = searched(columns, rounds=2, loss="plain")
    assert {c.key for c in first} == {c.key for c in second}
    assert second.get(first.answer().key).held_out_error > 3 * first.answer().held_out_error


def test_one_typo_in_ten_rows_is_an_outlier_and_not_a_pole():
    x = np.arange(1.0, 11)
    y = 2.1 * x + 0.7 + 0.05 * noise(10)
    y[6] = 41.5
    found = answer({"x": x, "y": y}, rounds=6)
    assert (found.form, found.outliers) == ("c1*x + c2", 1)


def test_no_wave_is_fitted_to_the_rounding():
    celsius = np.linspace(-7, 43.5, 11)
    found = answer({"C": celsius, "F": np.round(1.8 * celsius + 32)}, rounds=8)
    assert (found.form, found.exact) in [("c1*C + c2", False), ("c1*C + 32", False)]


def test_a_steps_centre_is_a_constant_of_its_own():
    t = np.linspace(0, 30, 90)
    found = answer({"t": t, "y": 47 / (1 + np.exp(-0.37 * (t - 13.4))) + 0.3 * noise(90)}, rounds=8)
    assert found.form == "c1/(exp(c2*(t + c3)) + 1)"
    assert abs(found.values["c3"] + 13.4) < 3 * found.standard_errors["c3"] < 0.1


@pytest.mark.parametrize(
    ("columns", "form"),
    [
        (
            of_x(A - 1, lambda x: -7.3 * np.expm1(-0.83 * x) + 0.03 * noise(200)),
            "c1*(1 - exp(c2*x))",
        ),
        ({"a": A, "b": B, "y": 2.718 * (A - B)}, "c1*(a - b)"),
        ({"a": A, "b": B, "y": 2.718 * A - 2.731 * B + 0.001 * noise(200)}, "c1*a + c2*b"),
    ],
)
def test_terms_share_a_scale_only_if_theirs_agree(columns, form):
    assert answer(columns, rounds=4).form == form
