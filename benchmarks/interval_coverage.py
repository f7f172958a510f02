"""How often the 95% intervals and bands hold the truth, over simulated fits of typed formulas.

    python benchmarks/interval_coverage.py [--fits 2000] [--seed N] [--verbose]

Formulas, row counts and losses take turns. Each fit has new constants, rows and noise, and no
starting values. An undetermined constant or a failed fit counts as a miss. The band is checked at
one row of each fit.

This file cannot be called coverage.py: Numba would import it in place of that package.
"""

import argparse
from collections import defaultdict
from itertools import cycle, islice, product

import numpy as np

from srtui.engine.assess import Assessor
from srtui.engine.data.table import Column, Table
from srtui.engine.formula.parse import parse
from srtui.engine.formula.tree import constant_names, evaluate, with_values
from srtui.engine.problem import Aim, pose
from srtui.engine.uncertainty import Uncertainty
from srtui.engine.user_formula import user_proposal

# Each has one best set of constants. Typical values, in order of appearance, for x from 0.5 to 8.
LAWS = {
    "a*x + b": [2, 3],
    "a*x**n": [2, 1.3],
    "a*exp(-x/b) + c": [6, 2, 1],
    "a*x/(k + x)": [5, 2],
    "a*exp(-b*(x - m)**2) + c": [4, 0.4, 4, 1],
}
ROWS = (8, 15, 40, 150, 1000)
# A loss, and the noise that the data is given.
SETTINGS = (
    ("plain", "constant"),
    ("relative", "proportional"),
    ("weighted", "stated"),
    ("auto", "constant"),
    ("auto", "proportional"),
    ("auto", "mixed"),
    ("auto", "outliers"),
)
NOISE, OUTLIER_SHARE = 0.02, 0.03


def deviations(kind, curve, random):
    typical = NOISE * np.median(curve)
    if kind == "proportional":
        return NOISE * curve
    if kind == "mixed":
        return np.hypot(NOISE * curve, typical)
    if kind == "stated":
        return typical * random.uniform(0.3, 3, len(curve))
    return np.full(len(curve), typical)


def simulate(text, rows, loss, kind, random):
    """Whether each constant's interval holds its true value, and whether the band does."""
    skeleton = parse(text, {"x": "x"})
    drawn = LAWS[text] * random.uniform(0.8, 1.2, len(LAWS[text]))
    truth = dict(zip(constant_names(skeleton), drawn, strict=True))
    x = 0.5 + 7.5 * (np.arange(rows) + random.random(rows)) / rows
    curve = evaluate(with_values(skeleton, truth), {"x": x}, rows)
    sigma = deviations(kind, curve, random)
    y = curve + random.normal(0, sigma)
    if kind == "outliers":
        wild = random.random(rows) < OUTLIER_SHARE
        y[wild] = random.uniform(curve.min(), curve.max(), wild.sum())
    columns = {"x": x, "y": y, "sigma": sigma}
    table = Table("simulated", tuple(Column(n, n, None, "number", v) for n, v in columns.items()))
    problem = pose(table, Aim("y", ("x",), loss, "sigma" if loss == "weighted" else None))
    fitted = Assessor(problem, seed=0).assess(user_proposal(text, {}, table, problem))
    if fitted is None:
        return [False] * len(truth), False
    uncertainty, row = Uncertainty(problem, fitted), random.integers(rows)
    held = [
        -np.inf < low <= truth[name] <= high for name, (low, high) in uncertainty.intervals.items()
    ]
    gap = abs(problem.predict(fitted.formula)[row] - curve[row])
    return held, gap <= uncertainty.band({"x": x[row : row + 1]}, 1)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fits", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="split each loss by rows")
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    groups = [defaultdict(list) for _ in range(4)]
    for text, rows, (loss, kind) in islice(cycle(product(LAWS, ROWS, SETTINGS)), options.fits):
        outcome = simulate(text, rows, loss, kind, random)
        setting = f"{loss}, {kind}" + f", {rows:,}" * options.verbose
        for group, label in zip(groups, (text, setting, f"{rows:,} rows", "all"), strict=True):
            group[label].append(outcome)
    print(f"{'':30}{'fits':>6}{'constants':>11}{'band':>8}")
    for group in groups:
        for label, outcomes in group.items():
            held, bands = zip(*outcomes, strict=True)
            shares = f"{np.concatenate(held).mean():11.1%}{np.mean(bands):8.1%}"
            print(f"{label:30}{len(outcomes):6}{shares}")
        print()


if __name__ == "__main__":
    main()
