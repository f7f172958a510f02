"""Laws that Botfip is tried on: fresh random trees, and textbook forms in random units."""

import random

import numpy as np
import sympy

from benchmarks.recovery.laws import Law
from srtui.engine.formula.symbolic import to_sympy
from srtui.engine.formula.tree import Number
from srtui.models.botfip.data.growing import Grower
from srtui.models.botfip.data.sampling import Experiment, draw_sample
from srtui.models.botfip.settings import read_settings
from srtui.models.botfip.trees import formula_of

ROWS, NOISE = 200, 0.01
# Each with the range of its inputs, in units of the scales k1 and k2.
_TEXTBOOK = {
    "decay": ("a*exp(-x1/k1)", [(0, 5)]),
    "decay to a level": ("a*exp(-x1/k1) + b", [(0, 5)]),
    "Gaussian": ("a*exp(-(x1/k1)**2)", [(-3, 3)]),
    "shifted Gaussian": ("a*exp(-(x1 - 4*k1)**2/k1**2)", [(1, 7)]),
    "x sin x": ("a*x1*sin(x1/k1)", [(0, 12)]),
    "sine": ("a*sin(x1/k1 + 0.8) + b", [(0, 15)]),
    "logarithm": ("a*log(x1/k1)", [(0.3, 12)]),
    "saturation": ("a*x1/(x1 + k1)", [(0, 9)]),
    "ratio": ("a*x1/x2", [(1, 5), (1, 5)]),
    "product": ("a*x1*x2", [(1, 5), (1, 5)]),
}


def fresh_laws(nodes, count, seed):
    """Trees with one input and with two in turn, every operator as likely as its fellows."""
    rules = read_settings("paper").data.trees
    grower, chance = Grower(rules, random.Random(f"fresh {nodes} {seed}")), _chance(nodes, seed)
    while count:
        tree = grower.tree(nodes, 1 + count % 2)
        if sample := draw_sample(tree, rules.constant_limit, Experiment(ROWS, NOISE), chance):
            formula = to_sympy(formula_of(tree, map(Number, sample.constants)))
            ranges = [(column.min(), column.max()) for column in sample.inputs]
            yield tree, _law(f"{nodes} nodes, {count}", formula, ranges)
            count -= 1


def textbook_laws(each, seed):
    chance = _chance(0, seed)
    for name, (formula, ranges) in _TEXTBOOK.items():
        for draw in range(each):
            a, k1, k2 = 10 ** chance.uniform(-4, 4, 3)
            values = {"a": a, "b": a * chance.uniform(0.2, 1), "k1": k1}
            stretched = [
                np.multiply(r, k * chance.uniform(0.8, 1.2))
                for r, k in zip(ranges, (k1, k2), strict=False)
            ]
            yield name, _law(f"{name} {draw}", sympy.parse_expr(formula).subs(values), stretched)


def _chance(nodes, seed):
    return np.random.default_rng([7, nodes, seed])


def _law(name, formula, ranges):
    variables = {f"x{k + 1}": [float(low), float(high)] for k, (low, high) in enumerate(ranges)}
    law = Law({"name": name, "formula": str(formula), "variables": variables, "n": ROWS})
    # Rows where it is undefined are dropped, so more are drawn to leave enough.
    defined = len(law.test_rows(0)[1]) / 2000
    law.entry["n"] = round(ROWS / max(defined, 0.1))
    return law
