"""How often a typed formula reaches its best fit with no starts, and what that costs.

    python benchmarks/typed_formulas.py [--draws N] [--rows 100,10000] [--seed N]

Each draw has new constants, rows and 1% noise. A fit succeeds when its error is no more than that
of a fit started at the true constants. With bounds, each constant is held to its true sign.
"""

import argparse
import time

import numpy as np

from srtui.engine.fit.fitter import THOROUGH, Fitter, Guidance
from srtui.engine.fit.precompile import precompile
from srtui.engine.formula.parse import parse
from srtui.engine.formula.tree import constant_names, evaluate, with_values

# A formula, its typical constants in order of appearance, and the range of x.
LAWS = [
    ("a*exp(-x/b) + c", [80, 300, 20], (0, 1500)),
    ("a*x**n/(k**n + x**n) + c", [3, 2.5, 4e-6, 0.4], (1e-7, 2e-5)),
    ("a*exp(-x/b)*cos(w*x + p) + c", [2, 6, 4, 1, 0.5], (0, 20)),
    ("a*tanh((x - m)/w) + b*x + c", [5, 2005, 4, 0.05, 3], (1500, 3000)),
    ("a/(1 + ((x - m)/w)**2) + b*x + c", [40, 620, 9, 0.01, 3], (400, 900)),
    ("a/sqrt((w**2 - x**2)**2 + (g*x)**2)", [900, 50, 6], (5, 120)),
    ("a/(x**5*(exp(b/x) - 1))", [3e-16, 2.5e-6], (2e-7, 3e-6)),
    ("a*log(x - b) + c*sqrt(x)", [4, 60, -0.5], (100, 900)),
    ("a*sin(w*x + p) + b*sin(v*x + q)", [3, 1.1, 1, 1, 4.3, 2], (0, 30)),
    ("a*sin(w*x + p) + b*sin(v*x + q) + c*x**2", [1, 2, 1, 0.4, 0.7, 2, 0.02], (0, 40)),
    ("a*sin(w*x**2 + v*x + p)", [2, 0.15, 1.5, 1], (0, 10)),
    ("a/(1 + ((x - m)/w)**2) + b/(1 + ((x - n)/v)**2) + c", [9, 30, 2, 4, 62, 3, 1], (0, 100)),
    (
        "a*exp(-((x - m)/w)**2) + b*exp(-((x - n)/v)**2) + c*exp(-((x - k)/u)**2)",
        [5, 2, 0.4, 3, 4.5, 0.6, 2, 8, 0.5],
        (0, 11),
    ),
    ("a/(1 + exp(-(x - m)/w)) + b/(1 + exp(-(x - n)/v))", [10, 20, 2, 4, 70, 3], (0, 100)),
]


def attempt(law, rows, is_bounded, random):
    """Whether it succeeded, and its CPU-seconds."""
    text, typical, span = law
    skeleton = parse(text, {"x": "x"})
    drawn = typical * random.uniform(0.75, 1.25, len(typical))
    truth = dict(zip(constant_names(skeleton), drawn, strict=True))
    columns = {"x": random.uniform(*span, rows)}
    target = evaluate(with_values(skeleton, truth), columns, rows)
    target += random.normal(0, 0.01 * target.std(), rows)
    signs = {name: (0, np.inf) if value > 0 else (-np.inf, 0) for name, value in truth.items()}
    bounds = signs if is_bounded else {}
    fitter = Fitter(columns, target, np.ones(rows))
    began = time.process_time()
    found = fitter.fit(skeleton, Guidance(bounds=bounds), THOROUGH)
    seconds = time.process_time() - began
    best = fitter.fit(skeleton, Guidance(truth, bounds), THOROUGH)
    return found is not None and found.error <= best.error * 1.001, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--rows", default="100,10000")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    precompile()
    random = np.random.default_rng(options.seed)
    settings = [(int(rows), bounded) for rows in options.rows.split(",") for bounded in (0, 1)]
    print("Successes, and the median and longest CPU time in ms")
    print(*(f"{rows:,} rows{', bounds' * bounded}".rjust(20) for rows, bounded in settings))
    totals = np.zeros(len(settings), int)
    for law in LAWS:
        for place, setting in enumerate(settings):
            wins, seconds = np.transpose(
                [attempt(law, *setting, random) for _ in range(options.draws)]
            )
            totals[place] += wins.sum()
            times = f"{1e3 * np.median(seconds):6.0f}{1e3 * seconds.max():6.0f}"
            print(f"{wins.sum():8.0f}{times}", end=" ")
        print("", law[0])
    print(*(f"{total} of {len(LAWS) * options.draws}".rjust(20) for total in totals))


if __name__ == "__main__":
    main()
