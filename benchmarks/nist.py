"""Fit NIST's certified nonlinear regression problems, as `srtui fit --formula F --time 0` does.

    python benchmarks/nist.py FOLDER [--seeds N] [--verbose]

FOLDER holds a CSV file for each problem, and `certified.json` with each one's model, target, two
starts, constants (`params`) and standard errors (`stderr`).

From NIST's starts, each constant must match the certified one of its own name. With no starts, a
formula cannot tell its like terms apart, nor the sign of what it squares. Then the constants may
match in any order and with any sign, each with its own standard error, provided that the fitted
curve is also the certified curve on every row.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from srtui.engine.aiming import choose_aim
from srtui.engine.assess import Assessor
from srtui.engine.data.reader import read_table
from srtui.engine.fit.precompile import precompile
from srtui.engine.formula.tree import with_values
from srtui.engine.problem import pose
from srtui.engine.user_formula import user_proposal

CONSTANT_DIGITS, ERROR_DIGITS, CURVE_DIGITS, CERTIFIED_DIGITS = 6, 3, 6, 11
# Its residuals, and so its standard errors, are the rounding of its data to 13 digits.
ERRORS_ARE_NOISE = {"Lanczos1"}


def digits(found, certified):
    """NIST's log relative error."""
    misses = np.nan_to_num(np.abs(found - certified) / np.abs(certified), nan=1.0)
    return -np.log10(np.clip(misses, 10.0**-CERTIFIED_DIGITS, 1))


def digits_reached(table, case, start, seed):
    """The fewest in any constant, and in any standard error."""
    names = [f"b{place + 1}" for place in range(len(case["params"]))]
    starts = dict(zip(names, case[start], strict=True)) if start else {}
    problem = pose(table, choose_aim(table, case["target"], loss="plain"))
    fitted = Assessor(problem, seed).assess(user_proposal(case["model"], starts, table, problem))
    if fitted is None:
        return 0.0, 0.0
    values = np.array([fitted.values[name] for name in names])
    errors = np.array([fitted.standard_errors[name] for name in names], dtype=float)
    certified = np.array(case["params"])
    if not start:
        curve = problem.predict(
            with_values(fitted.skeleton, dict(zip(names, certified, strict=True)))
        )
        gap = np.abs(problem.predict(fitted.formula) - curve).max()
        if gap <= 10.0**-CURVE_DIGITS * np.abs(curve).max():
            values, certified = np.abs(values), np.abs(certified)
            _, order = linear_sum_assignment(digits(values, certified[:, None]), maximize=True)
            values, errors = values[order], errors[order]
    return digits(values, certified).min(), digits(errors, np.array(case["stderr"])).min()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=1, help="try the seeds from 0 up to this")
    parser.add_argument("--verbose", action="store_true", help="show the digits of every fit")
    options = parser.parse_args()
    cases = json.loads((options.folder / "certified.json").read_text())
    tables = {name: read_table(options.folder / f"{name}.csv") for name in cases}
    precompile()
    for seed in range(options.seeds):
        missed = {"from both starts": [], "with no starts": []}
        began = time.process_time()
        for name, case in cases.items():
            reached = [
                digits_reached(tables[name], case, start, seed)
                for start in ("start1", "start2", None)
            ]
            passed = [
                constants >= CONSTANT_DIGITS
                and (errors >= ERROR_DIGITS or name in ERRORS_ARE_NOISE)
                for constants, errors in reached
            ]
            missed["from both starts"] += [name] * (not all(passed[:2]))
            missed["with no starts"] += [name] * (not passed[2])
            if options.verbose:
                print(f"{name:10}", *(f"  {a:4.1f} {b:4.1f}" for a, b in reached))
        scores = (
            f"{len(cases) - len(names)} of {len(cases)} {kind}"
            + (f" (not {', '.join(names)})" if names else "")
            for kind, names in missed.items()
        )
        print(f"seed {seed}: {'; '.join(scores)}; {time.process_time() - began:.1f} CPU-seconds")


if __name__ == "__main__":
    main()
