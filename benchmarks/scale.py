"""Time and memory against the rows, and how well a time limit holds.

python benchmarks/scale.py [--rows 10000,100000,1000000] [--seconds 10]
"""

import argparse
import subprocess
import sys
import time

import numpy as np
import psutil


def fit(rows, noise, seconds):
    from srtui import SymbolicRegressor

    random = np.random.default_rng(rows)
    x = random.uniform(1, 3, (rows, 10))
    y = 2.6 * x[:, 1] * np.exp(-x[:, 4] / x[:, 7]) + 0.4 * x[:, 8] ** 2
    y += noise * y.std() * random.normal(size=rows)
    began = time.perf_counter()
    found = SymbolicRegressor(max_time=seconds, n_jobs=2, random_state=0).fit(x, y)
    print(f"{time.perf_counter() - began:.1f} s | `{found.formula_}`")


def megabytes(process):
    """Of a process and its workers, with shared pages counted once."""
    try:
        family = [process, *process.children(recursive=True)]
        return sum(member.memory_full_info().pss for member in family) / 1e6
    except psutil.Error:
        return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="10000,100000,1000000")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--one", type=float, metavar="NOISE", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one is not None:
        fit(int(options.rows), options.one, options.seconds)
        return
    print("| Rows | Noise | Peak memory | Time | Answer |\n|---|---|---|---|---|")
    for rows in options.rows.split(","):
        for noise in (0, 0.01):
            given = ["--rows", rows, "--seconds", str(options.seconds), "--one", str(noise)]
            child = psutil.Popen([sys.executable, __file__, *given], stdout=subprocess.PIPE)
            peak = 0
            while child.poll() is None:
                peak = max(peak, megabytes(child))
                time.sleep(0.2)
            result = child.stdout.read().decode().strip()
            print(f"| {int(rows):,} | {noise:.0%} | {peak:,.0f} MB | {result} |", flush=True)


if __name__ == "__main__":
    main()
