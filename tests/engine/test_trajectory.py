from dataclasses import replace

import numpy as np
import pytest

from srtui.engine import trajectory as limits
from srtui.engine.complexity import complexity
from srtui.engine.formula.parse import parse
from srtui.engine.ranking import description_length
from srtui.engine.trajectory import Trajectory
from tests.support import candidate_of, noisy_power_law, problem_of, skeleton_of

PROBLEM = problem_of(noisy_power_law())


def trajectory_of(*texts, problem=PROBLEM):
    candidates = [candidate_of(problem, text) for text in texts]
    return Trajectory(problem, {}, candidates), *candidates


def test_a_curve_through_the_noise_does_not_lead():
    wiggly = "c*x**c + c*sin(c*x + c) + c*sin(c*x + c) + c*x + c"
    trajectory, law, long, constant = trajectory_of("c*x**c", wiggly, "c")
    assert long.error < law.error
    assert trajectory.shown() == (law, long, constant)


def test_on_pure_noise_the_constant_leads():
    noise = problem_of({"x": np.arange(1, 51), "y": np.random.default_rng(0).normal(size=50)})
    trajectory, constant, *_ = trajectory_of("c", "c*x + c", "c*sin(c*x + c)", problem=noise)
    assert trajectory.answer() is constant


def test_among_exact_fits_the_smallest_leads():
    x = np.linspace(1, 2, 12)
    exact = problem_of({"x": x, "y": 3 * x**2})
    trajectory, _, law = trajectory_of("c*x**2 + c*x + c", "c*x**2", problem=exact)
    assert trajectory.answer() is law and law.exact and law.text == "3*x**2"


def test_the_answer_follows_the_verdicts():
    trajectory, law, line, constant = trajectory_of("c*x**c", "c*x + c", "c")
    trajectory.judge(law.key, "rejected")
    assert trajectory.answer() is line
    trajectory.judge(constant.key, "accepted")
    assert trajectory.answer() is constant
    trajectory.judge(law.key, "accepted")
    assert trajectory.answer() is law


def test_rejection_hides_equals_and_idle_additions_until_undone():
    texts = "c*x**c", "c*exp(c*log(x))", "c*x**c + c*x**2 + c*x + c", "c*x**2 + c*x + c"
    trajectory, law, equal, padded, other_form = trajectory_of(*texts)
    trajectory.judge(law.key, "rejected")
    trajectory.add(latecomer := candidate_of(PROBLEM, "c*x**c + c"))
    assert trajectory.shown() == (law, other_form)
    trajectory.judge(law.key, None)
    assert set(trajectory.shown()) == {law, equal, padded, other_form, latecomer}


def test_rejection_spares_an_addition_that_matters():
    trajectory, line, parabola = trajectory_of("c*x + c", "c*x**2 + c*x + c")
    trajectory.judge(line.key, "rejected")
    assert trajectory.answer() is parabola


def test_it_stays_bounded_and_keeps_what_matters(monkeypatch):
    monkeypatch.setattr(limits, "CAPACITY", 20)
    monkeypatch.setattr(limits, "ROOM_PER_SOURCE", 2)
    trajectory, law, judged, front = trajectory_of("c*x**c", "c*sin(x) + c", "c")
    trajectory.judge(judged.key, "accepted")
    trajectory.add(rare := candidate_of(PROBLEM, "c*cos(x) + c", source="search"))
    for power in range(2, 200):
        trajectory.add(replace(law, skeleton=skeleton_of(PROBLEM, f"c*x**c + 1/x**{power}")))
    assert len(trajectory.shown()) <= 25
    assert {law, judged, front, rare} <= set(trajectory.shown())


@pytest.mark.parametrize(
    ("written", "exact"),
    [
        (lambda y: y, True),
        (lambda y: np.round(y, 3), True),
        (lambda y: [float(f"{value:.6g}") for value in y], True),
        (lambda y: y + np.random.default_rng(0).normal(0, 1e-7, len(y)), False),
        (lambda y: np.round(y + np.random.default_rng(0).normal(0, 2e-3, len(y)), 3), False),
    ],
)
def test_exact_means_the_datas_own_rounding(written, exact):
    x = np.linspace(0.5, 6, 30)
    candidate = candidate_of(problem_of({"x": x, "y": written(2.5 * x**1.7)}), "c*x**c")
    assert candidate.r2 > 0.999999
    assert candidate.exact is exact


def test_a_constant_target_is_fitted_exactly():
    for value in (0.0, 0.1):
        flat = problem_of({"x": range(6), "y": [value] * 6})
        trajectory, constant, _ = trajectory_of("c", "c*x + c", problem=flat)
        assert trajectory.answer() is constant
        assert (constant.text, constant.exact, constant.r2) == (f"{value:g}", True, 1)


def test_the_screen_keeps_the_digits_that_the_fit_needs():
    year = np.arange(1990.0, 2020)
    wobble = np.random.default_rng(0).normal(0, 0.01, 30)
    problem = problem_of({"x": year, "y": 0.3 * (year - 2001.37) ** 2 + wobble})
    candidate = candidate_of(problem, "c*x**2 + c*x + c")
    as_shown = problem.error_of(problem.predict(parse(candidate.text, problem.variables)))
    assert 6 < candidate.digits < 14
    assert as_shown == pytest.approx(candidate.error, rel=0.01)


def test_a_formula_with_a_constant_for_every_row_is_no_candidate():
    few = problem_of({"x": [1, 2, 3], "y": [2, 7, 1]})
    assert candidate_of(few, "c*x**2 + c*x + c") is None


@pytest.mark.parametrize(
    ("y", "law"), [([1, 16, 21.5, 17, 2.4], "c*x**2 + c*x + c"), ([12.1, 13.9, 16.2], "c*x + c")]
)
def test_a_few_rows_are_enough_for_a_clear_law(y, law):
    few = problem_of({"x": range(len(y)), "y": y})
    trajectory, expected, *_ = trajectory_of(law, "c", "c*x", problem=few)
    assert trajectory.answer() is expected


def test_large_rows_do_not_make_a_fit_exact_that_misses_the_small_ones():
    x = np.geomspace(1, 1000, 25).round()
    y = [float(f"{value:.4g}") for value in 2.137 * x**3 + 50]
    assert not candidate_of(problem_of({"x": x, "y": y}, loss="plain"), "c*x**c").exact
    assert candidate_of(problem_of({"x": x, "y": y}), "c*x**3 + c").exact


def test_a_saturating_exponential_beats_a_ratio_that_fits_as_well():
    x = np.linspace(0.1, 6, 100)
    problem = problem_of({"x": x, "y": 2 * (1 - np.exp(-0.3 * x))})
    own, other = (candidate_of(problem, text) for text in ("c*(1 - exp(c*x))", "c*x/(x + c)**2"))
    lengths = [description_length(replace(c, error=0.01), problem) for c in (own, other)]
    assert lengths[0] < lengths[1]


def test_a_phase_is_cheap_only_in_a_wave_that_turns():
    skeleton = skeleton_of(problem_of({"x": [1, 2, 3], "y": [1, 3, 2]}), "sin(c*x + c)")
    bend, wave = (complexity(skeleton, {"c1": 1, "c2": 1}, {"x": span}) for span in (1, 10))
    assert wave < bend
