"""Laws recovered by srtui and by Operon, on the same rows, one fit at a time.

python -m benchmarks.recovery SUITE.json[:NOISE]... --log results.jsonl

Each result goes to the log at once, and the same command carries on from there.
"""

import argparse
import json
import statistics
from itertools import chain
from pathlib import Path

from benchmarks.recovery.contestants import Operon, Srtui
from benchmarks.recovery.laws import read_suite
from benchmarks.recovery.scoring import is_law, r_squared

CONTESTANTS = {contestant.name: contestant for contestant in (Srtui, Operon)}


def compete(contestant, law, noise, options):
    rows = law.training_rows(noise, options.seed)

    def attempt(**budget):
        spent, formulas = contestant.fit(*rows, options.jobs, options.seed, **budget)
        formulas = iter(formulas)
        pick = next(formulas)
        tests = (
            is_law(formula, law, options.seed, contestant.drops_idle_constants)
            for formula in chain([pick], formulas)
        )
        return spent, pick, any(tests)

    spent, pick, recovered = attempt(seconds=options.seconds)
    result = {"recovered": recovered, "seconds": spent, "pick": str(pick), "time_to_law": spent}
    for budget in contestant.small_budgets(options.seconds) if recovered else ():
        sooner, _, found = attempt(**budget)
        if found or sooner > 0.8 * options.seconds:
            result["time_to_law"] = min(sooner, spent) if found else spent
            break
    return result | {"r2": r_squared(pick, law, options.seed)}


def summary(suite, noise, ours, theirs):
    """A row of the table. Times are medians over the laws that both recover."""
    shared = [pair for pair in zip(ours, theirs, strict=True) if all(r["recovered"] for r in pair)]
    cells = [suite, f"{noise:.0%}" if noise else "none"]
    for results in (ours, theirs):
        count = sum(result["recovered"] for result in results)
        cells.append(f"{count} of {len(results)} ({count / len(results):.0%})")
    for results in zip(*shared, strict=True):
        cells.append(f"{statistics.median(r['time_to_law'] for r in results):.3f} s")
    cells += [f"{statistics.mean(r['r2'] for r in results):.4f}" for results in (ours, theirs)]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", metavar="SUITE.json[:NOISE]")
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--only", choices=CONTESTANTS, help="run one side, and print no table")
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.log.touch()
    logged = dict(map(json.loads, options.log.read_text().splitlines()))

    def result(contestant, suite, law, noise):
        key = f"{contestant} {suite} {law.name} {noise} {options.seconds} {options.jobs}"
        key += f" {options.seed}"
        if key not in logged:
            logged[key] = compete(CONTESTANTS[contestant], law, noise, options)
            with options.log.open("a") as log:
                print(json.dumps([key, logged[key]]), file=log)
        return logged[key]

    print("| Suite | Noise | srtui | Operon | Our time | Its time | Our R² | Its R² |")
    print("|---|---|---|---|---|---|---|---|")
    for given in options.suites:
        path, _, level = given.partition(":")
        suite, noise = Path(path).stem, float(level or 0)
        names = [options.only] if options.only else CONTESTANTS
        results = [[result(name, suite, law, noise) for name in names] for law in read_suite(path)]
        if not options.only:
            print(summary(suite, noise, *zip(*results, strict=True)), flush=True)


if __name__ == "__main__":
    main()
