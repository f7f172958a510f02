"""Time the fitter against `lambdify` with `curve_fit`: same skeletons, same rows, five starts.

    python benchmarks/fitter.py [--seed N] [--rows 100,1000,100000] [--verbose]

Skeletons and data are fresh draws for each seed. Half of the skeletons are the law behind their
data, and half are wrong for it, as most proposals are. Both sides start from a parsed formula.
"""

import argparse
import statistics
import time
import warnings

import numpy as np
import sympy
from scipy.optimize import curve_fit

from srtui.engine.fit.fitter import Fitter
from srtui.engine.formula.canonical import canonical
from srtui.engine.formula.parse import parse
from srtui.engine.formula.printing import to_sympy_text
from srtui.engine.formula.tree import constant_names, evaluate, with_values

TERMS = [
    "c", "c*{u}", "c*{u}**2", "c*{u}*{v}", "c/{u}", "c*sqrt({u})", "c*log({u})", "c*{u}**c",
    "c*exp(c*{u})", "c*{v}*exp(c*{u})", "c*sin(c*{u})", "c*sin(c*{u} + c)", "c*{v}*cos(c*{u})",
    "c*{u}/({u} + c)", "c/({u}**2 + c)", "c*log({u} + c)", "c*tanh(c*{u})",
    "c*exp(c*({u} + c)**2)", "c*sqrt({u}**2 + c*{v})",
]  # fmt: skip
VARIABLES = {"x": "x", "z": "z"}
SAME_WITHIN = 1.01


def draw_skeleton(random):
    while True:
        terms = [
            random.choice(TERMS).format(u=random.choice(["x", "z"]), v=random.choice(["x", "z"]))
            for _ in range(random.integers(1, 4))
        ]
        skeleton = canonical(parse(" + ".join(terms), VARIABLES, "c"))
        if 2 <= len(constant_names(skeleton)) <= 6:
            return skeleton


def draw_case(random, rows, is_true_law):
    inputs = {name: random.uniform(0.3, 4, rows) for name in VARIABLES}
    while True:
        law = draw_skeleton(random)
        values = {
            name: random.uniform(0.3, 2.5) * random.choice([-1, 1]) for name in constant_names(law)
        }
        target = evaluate(with_values(law, values), inputs, rows)
        if np.isfinite(target).all() and np.abs(target).max() < 100:
            target += 0.02 * target.std() * random.normal(size=rows)
            return law if is_true_law else draw_skeleton(random), inputs, target


def scipy_error(expression, names, inputs, target, random):
    function = sympy.lambdify(sympy.symbols([*inputs, *names]), expression, "numpy")
    columns = np.array(list(inputs.values()))

    def model(columns, *constants):
        return function(*columns, *constants)

    best = np.inf
    for _ in range(5):
        try:
            constants, _ = curve_fit(model, columns, target, random.normal(size=len(names)))
        except RuntimeError:  # it did not converge
            continue
        error = np.sqrt(np.mean((model(columns, *constants) - target) ** 2))
        best = min(best, error) if np.isfinite(error) else best
    return best


def timed(function, *arguments):
    began = time.perf_counter()
    return function(*arguments), time.perf_counter() - began


def compare(rows, cases, seed, verbose):
    random = np.random.default_rng([seed, rows])
    our_times, their_times, better, worse = [], [], 0, 0
    for case in range(cases):
        skeleton, inputs, target = draw_case(random, rows, is_true_law=case % 2 == 0)
        text, names = to_sympy_text(skeleton), constant_names(skeleton)
        # A run prepares its rows and their spectrum once, for thousands of skeletons.
        fitter = Fitter(inputs, target, np.ones(rows))
        fitter.fit(parse("c*sin(x)", VARIABLES))
        fit, our_time = timed(fitter.fit, skeleton)
        theirs, their_time = timed(scipy_error, sympy.sympify(text), names, inputs, target, random)
        ours = fit.error if fit else np.inf
        our_times.append(our_time)
        their_times.append(their_time)
        better += theirs > SAME_WITHIN * ours
        worse += ours > SAME_WITHIN * theirs
        if verbose and ours > SAME_WITHIN * theirs:
            print(f"  worse: {text}  {ours:.4g} against {theirs:.4g}, true law {case % 2 == 0}")
    ratios = [theirs / ours for ours, theirs in zip(our_times, their_times, strict=True)]
    print(
        f"| {rows:,} | {cases} | {1000 * statistics.mean(our_times):.2f} ms"
        f" | {1000 * statistics.mean(their_times):.1f} ms"
        f" | {sum(their_times) / sum(our_times):.0f}× | {statistics.median(ratios):.0f}×"
        f" | {better} | {worse} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", default="100,1000,100000")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Rows | Skeletons | srtui | SciPy | In total | Median | Better fits | Worse fits |")
    print("|---|---|---|---|---|---|---|---|")
    for rows in map(int, options.rows.split(",")):
        compare(rows, 300 if rows <= 10_000 else 40, options.seed, options.verbose)


if __name__ == "__main__":
    main()
