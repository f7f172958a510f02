"""Laws recovered by srtui and by Operon, on the same rows, one fit at a time.

python -m benchmarks.recovery SUITE.json[:NOISE]... --log results.jsonl

Each result goes to the log at once, and the same command carries on from there.
"""

import argparse
import json
import statistics
from itertools import chain, compress
from pathlib import Path

from benchmarks.recovery.contestants import AllSources, Operon, Srtui, WithBotfip
from benchmarks.recovery.laws import read_suite
from benchmarks.recovery.scoring import is_law, r_squared

CONTESTANTS = {
    contestant.name: contestant for contestant in (Srtui, Operon, AllSources, WithBotfip)
}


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


def summary(suite, noise, sides):
    """A row of the table. Times are medians over the laws that every side recovers."""
    by_law = zip(*sides, strict=True)
    shared = [all(result["recovered"] for result in results) for results in by_law]
    cells = [suite, f"{noise:.0%}" if noise else "none"]
    for results in sides:
        count = sum(result["recovered"] for result in results)
        times = [result["time_to_law"] for result in compress(results, shared)]
        cells.append(f"{count} of {len(results)} ({count / len(results):.0%})")
        cells.append(f"{statistics.median(times):.3f} s" if times else "")
        cells.append(f"{statistics.mean(result['r2'] for result in results):.4f}")
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", metavar="SUITE.json[:NOISE]")
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--sides", nargs="+", choices=CONTESTANTS, default=["srtui", "Operon"])
    parser.add_argument("--laws", nargs="+", metavar="NAME", help="only these")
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

    titles = [title for name in options.sides for title in (name, "Time", "R²")]
    print(f"| Suite | Noise | {' | '.join(titles)} |\n|{'---|' * (len(titles) + 2)}")
    for given in options.suites:
        path, _, level = given.partition(":")
        suite, noise = Path(path).stem, float(level or 0)
        laws = [law for law in read_suite(path) if not options.laws or law.name in options.laws]
        results = [[result(name, suite, law, noise) for name in options.sides] for law in laws]
        print(summary(suite, noise, list(zip(*results, strict=True))), flush=True)


if __name__ == "__main__":
    main()
