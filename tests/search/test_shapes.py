from itertools import islice
from random import Random

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from srtui.engine.formula.parse import parse
from srtui.engine.formula.printing import to_text
from srtui.engine.formula.tree import Constant, Number, Variable, apply, with_values
from srtui.engine.search.bench import FINE, Bench
from srtui.engine.search.calculus import sites
from srtui.engine.search.edits import Editor
from srtui.engine.search.freeing import freed
from srtui.engine.search.library import Library
from srtui.engine.search.poles import has_false_pole
from srtui.engine.search.rewrites import rewrites, scales_moved_inside
from srtui.engine.search.round_numbers import round_power, round_scale
from srtui.engine.search.shape import constant, loosened
from srtui.engine.search.spelling import to_shape, to_tree
from srtui.engine.search.straightening import straightened
from srtui.engine.search.tidy import tidied
from tests.support import candidate_of, problem_of

RANDOM = np.random.default_rng(0)
PROBLEM = problem_of(
    {"p": RANDOM.uniform(1, 2, 30), "s": RANDOM.normal(size=30), "y": range(1, 31)}
)
VALUES = {"a": 0.7, "b": -1.9}
LEAVES = st.sampled_from([Variable("p"), Variable("s"), Constant("a"), Constant("b"), Number(2.0)])
TREES = st.recursive(
    LEAVES,
    lambda trees: st.one_of(
        st.builds(apply, st.sampled_from(["+", "-", "*", "/"]), trees, trees),
        st.builds(
            apply, st.just("**"), trees, st.sampled_from([Number(2.0), Number(-0.5), Constant("a")])
        ),
        st.builds(
            apply,
            st.sampled_from(["neg", "sqrt", "exp", "log", "sin", "cos", "abs", "cbrt"]),
            trees,
        ),
    ),
    max_leaves=7,
)


@pytest.fixture(scope="module")
def bench():
    with np.errstate(all="ignore"):
        yield Bench(PROBLEM, seed=0)


def shape_of(bench, text):
    return to_shape(parse(text, PROBLEM.variables), VALUES, bench.inputs)


def written(bench, shape):
    return with_values(*to_tree(shape, bench.names))


@settings(max_examples=400)
@given(TREES)
def test_every_form_of_a_shape_keeps_its_curve(bench, tree):
    curve = PROBLEM.predict(with_values(tree, VALUES))
    assume(np.abs(curve).max() < 1e4)
    loose = loosened(shape := to_shape(tree, VALUES, bench.inputs))
    for form in (shape, loose, *islice(rewrites(loose), 20), *scales_moved_inside(loose)):
        np.testing.assert_allclose(bench.predict(form), curve, rtol=1e-6, atol=1e-6)
        np.testing.assert_allclose(
            PROBLEM.predict(written(bench, form)), curve, rtol=1e-6, atol=1e-6
        )


@pytest.mark.parametrize(
    ("text", "tidy"),
    [
        ("p*s/p + s", "2*s"),
        ("exp(p)*exp(s)", "exp(p + s)"),
        ("sqrt(s**2)", "sqrt(s**2)"),
        ("sqrt(p**2)", "p"),
        ("sin(-p)", "-sin(p)"),
        ("p**s", "p**s"),
        ("2 + p + p**3", "p**3 + p + 2"),
    ],
)
def test_the_normal_form(bench, text, tidy):
    assert to_text(written(bench, shape_of(bench, text))) == tidy


def test_a_sites_slope_is_the_effect_of_adding_to_it(bench):
    shape = loosened(shape_of(bench, "s*exp(b/(p + a))/sqrt(p + cos(a*s)) + p"))
    everywhere = list(sites(shape, bench.columns, np.ones(30)))
    assert len(everywhere) == 5
    for site in everywhere:
        moved = bench.predict(site.rebuild([*site.terms, constant(1e-7)])) - bench.predict(shape)
        np.testing.assert_allclose(moved / 1e-7, site.slope, rtol=1e-4, atol=1e-6)


def test_a_banks_values_are_those_of_its_terms(bench):
    library = Library(bench, ["p", "s"])
    for bank in (library.terms(600, 30), library.tuned(30), library.polynomials(30)):
        for entry in range(0, len(bank), 3):
            values = bench.predict((bank.term(entry, 1.0),))
            np.testing.assert_allclose(values, bank.values[entry], atol=1e-9)


def test_edits_leave_no_fitted_power_posing_as_a_round_one(bench):
    shape = loosened(shape_of(bench, "s*p**a/(1 + exp(b*p))**a"))
    edited = list(Editor(bench, Random(0)).edited(shape, ["p", "s"], 300))
    assert len(edited) > 200
    assert not any("**0.7" in to_text(to_tree(other, bench.names)[0]) for other in edited)


@pytest.mark.parametrize(
    ("value", "error", "snapped"),
    [
        (1.5002, 4e-4, 1.5),
        (1.56, 0.03, None),
        (0.159155, 1e-6, 1 / (2 * np.pi)),
        (3e-12, 1e-20, None),
        (1.01, 0.005, None),
        (-2.0, 0, -2),
    ],
)
def test_a_scale_snaps_only_on_strong_evidence(value, error, snapped):
    assert round_scale(value, error, is_inner=False) == pytest.approx(snapped)


def test_a_power_snaps_only_on_strong_evidence():
    assert [round_power(1.5002, 4e-4), round_power(1.56, 0.03), round_power(0.72, 1e-3)] == [
        1.5,
        None,
        None,
    ]


def test_a_pole_is_false_only_if_a_zero_cancels_it(bench):
    assert has_false_pole(shape_of(bench, "(1 - p**4)/(1/p - 1)"))
    assert not has_false_pole(shape_of(bench, "(2 - p**4)/(1/p - 1)"))


@pytest.mark.parametrize(
    ("text", "is_false"),
    [
        ("p**6/(p - 1) - 1/(1 - 1/p)", True),
        ("s*p**7/(p - 1) - s*p/(p - 1) + s", True),
        ("(p**6 - 1)/sqrt((1 - 1/p)**2)", True),
        ("(p**6 - 1)/abs(p - 1)", True),
        ("p**7/sqrt(p**2 - 2*p + 1) - 1/(1 - 1/p)", True),
        ("p**7/(p - 1) - 2*p/(p - 1)", False),
        ("p**7/(p - 1) - s/(p - 1)", False),
        ("1/(p - 1) - 1/(p + 1)", False),
    ],
)
def test_a_false_pole_is_seen_in_disguise(bench, text, is_false):
    assert has_false_pole(shape_of(bench, text)) == is_false


def test_a_snapped_formula_can_be_set_free():
    proposal = freed(candidate_of(PROBLEM, "p**1.5*s/(2*pi)"), PROBLEM)
    assert (proposal.form, proposal.source) == ("c1*p**c2*s", "user")
    assert proposal.starts == pytest.approx({"c1": 1 / (2 * np.pi), "c2": 1.5})
    assert freed(candidate_of(PROBLEM, "c*p + c"), PROBLEM) is None


@pytest.mark.parametrize(
    "disguise", ["a*sin(b*1e-7/p)", "a*log(1 + b*1e-4/p)", "a*exp(b*1e-4/p) + c"]
)
def test_a_function_that_is_straight_over_the_data_becomes_a_line(disguise):
    bench = Bench(problem_of({"p": (p := np.linspace(1, 2, 30)), "y": 2.7183 / p}), seed=0)
    scale = 1e7 if "e-7" in disguise else 1e4
    values = {"a": 2.7183 * scale, "b": 1.0, "c": -2.7183 * scale}
    shape = to_shape(parse(disguise, {"p": "p"}), values, bench.inputs)
    with np.errstate(all="ignore"):
        line = next(straightened(bench, shape))
        found = tidied(bench, bench.fit(line, bench.problem.gauge.unfitted, FINE), thorough=False)
    assert bench.proposal(found, "search").form == "c1/p"


def test_tidying_straightens_what_the_data_cannot_bend():
    bench = Bench(problem_of({"p": (p := np.linspace(1, 2, 30)), "y": 2.7183 / p}), seed=0)
    shape = to_shape(parse("a*tanh(b/p)", {"p": "p"}), {"a": 2.7183e7, "b": 1e-7}, bench.inputs)
    with np.errstate(all="ignore"):
        trial = bench.fit(shape, bench.problem.gauge.unfitted, FINE)
        assert bench.proposal(tidied(bench, trial, thorough=False), "search").form == "c1/p"
