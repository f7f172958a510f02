"""The compiled interpreter on random formulas, against NumPy and finite differences."""

import numba
import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from srtui.engine.fit.interpreter import ANY_NODE, LINEAR, NONLINEAR, backward, forward
from srtui.engine.fit.program import assemble
from srtui.engine.fit.workspace import Rows, new_workspace
from srtui.engine.formula.tree import Apply, evaluate, walk, with_values
from tests.engine.test_formula import COLUMNS, skeletons

ROWS = 40


@numba.njit
def interpret(program, rows, limits, constants):
    work = new_workspace(program, rows, limits)
    root, every, fitted = len(program.code) - 1, np.int64(ANY_NODE), np.int64(LINEAR | NONLINEAR)
    nodes, block = (np.int64(0), root + 1), (np.int64(0), len(rows.target))
    forward(program, nodes, work.roles, every, constants, rows.inputs, block, work.values)
    work.adjoints[root].fill(1.0)
    work.columns.fill(0.0)
    backward(
        program, work.roles, fitted, block[1], work.values, work.adjoints, work.places, work.columns
    )
    return work.values[root], work.columns, work.places


def compiled(skeleton, values):
    program, names = assemble(skeleton, {name: place for place, name in enumerate(COLUMNS)})
    rows = Rows(np.array([*COLUMNS.values()]), np.zeros(ROWS), np.ones(ROWS), np.zeros((2, 1)))
    limits = np.repeat([[np.nan], [-np.inf], [np.inf]], len(names), axis=1)
    curve, columns, places = interpret(program, rows, limits, np.array([values[n] for n in names]))
    return curve[:ROWS], {n: columns[place, :ROWS] for n, place in zip(names, places, strict=True)}


def by_numpy(skeleton, values):
    return evaluate(with_values(skeleton, values), COLUMNS, ROWS)


def tame_rows(skeleton, values):
    """Where no step is undefined, or so large, small or steep that rounding would show."""
    nudged = {name: column * (1 + 1e-9) for name, column in COLUMNS.items()}
    tame = np.ones(ROWS, bool)
    for part in walk(with_values(skeleton, values)):
        if isinstance(part, Apply):
            curve = evaluate(part, COLUMNS, ROWS)
            tame &= (abs(curve) > 1e-3) & (abs(curve) < 1e3)
            tame &= np.isclose(evaluate(part, nudged, ROWS), curve, rtol=1e-6, atol=0)
    return tame


VALUES = st.fixed_dictionaries(dict.fromkeys("abc", st.sampled_from([-1.7, -0.4, 0.3, 0.8, 2.3])))
SKELETONS = skeletons(st.sampled_from([0.5, 1.0, 2.0, 3.0, -1.0, -2.0, -2.5, 17.0]))


@given(SKELETONS, VALUES)
@settings(max_examples=400)
def test_values_match_numpy(skeleton, values):
    assume((tame := tame_rows(skeleton, values)).any())
    curve, _ = compiled(skeleton, values)
    np.testing.assert_allclose(curve[tame], by_numpy(skeleton, values)[tame], rtol=1e-10)


@given(SKELETONS, VALUES)
@settings(max_examples=400)
def test_derivatives_match_finite_differences(skeleton, values):
    def difference(name, step):
        ends = [by_numpy(skeleton, values | {name: values[name] + s}) for s in (step, -step)]
        with np.errstate(all="ignore"):
            return (ends[0] - ends[1]) / (2 * step)

    tame = tame_rows(skeleton, values)
    for name, slope in compiled(skeleton, values)[1].items():
        fine, coarse = difference(name, 1e-6), difference(name, 1e-5)
        rows = tame & np.isfinite(fine) & np.isclose(fine, coarse, rtol=1e-6, atol=1e-7)
        np.testing.assert_allclose(slope[rows], fine[rows], rtol=1e-5, atol=1e-6)
