"""Tables 1 to 3 of the OPRO paper for any model, with chance as a control.

python -m benchmarks.opro icsr.json --lab lab.json --model SPEC --vision-model SPEC --log FILE

Each result goes to the log as it comes, and a second run does only what the log lacks.
"""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

from benchmarks.opro.arms import ARMS, result_of
from benchmarks.opro.tables import print_tables
from benchmarks.recovery.laws import read_suite
from srtui.models.language.catalogue import SMALL_GPU_MODEL


def _options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("icsr", type=Path, help="the paper's 35 problems")
    parser.add_argument("--lab", type=Path, help="the laboratory laws, for names and hints")
    parser.add_argument("--model", default=SMALL_GPU_MODEL)
    parser.add_argument("--vision-model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--arms", nargs="*", choices=list(ARMS), default=list(ARMS))
    parser.add_argument("--laws", nargs="+", help="only these, by name")
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(5)))
    parser.add_argument("--iterations", type=int, default=50)
    parser.add_argument("--lab-iterations", type=int, default=10)
    parser.add_argument(
        "--workers", type=int, default=1, help="problems at once, each with a model"
    )
    parser.add_argument("--threads", type=int, default=1, help="for each model")
    parser.add_argument("--device")
    parser.add_argument("--log", type=Path, required=True)
    return parser.parse_args()


def _settings(name, options):
    """What a logged result must share with this run, to count in it."""
    arm = ARMS[name]
    model = ARMS[arm.matches or name].model
    iterations = options.lab_iterations if arm.suite == "lab" else options.iterations
    return [getattr(options, model), iterations] if model else []


def main():
    options = _options()
    suites = {
        name: [law for law in read_suite(path) if law.name in (options.laws or [law.name])]
        for name in ("icsr", "lab")
        if (path := getattr(options, name))
    }
    logged = map(json.loads, options.log.read_text().splitlines() if options.log.exists() else [])
    results = {
        (result["arm"], result["law"], result["seed"]): result
        for result in logged
        if result["settings"] == _settings(result["arm"], options)
    }
    with ProcessPoolExecutor(options.workers, get_context("spawn")) as pool:
        # Chance comes last, since it takes its budget from the model's results.
        for is_chance in (False, True):
            tasks = [
                pool.submit(result_of, name, law.entry, seed, options, matched)
                for seed in options.seeds
                for name in options.arms
                if bool(ARMS[name].matches) == is_chance
                for law in suites.get(ARMS[name].suite, [])[::-1]
                if (name, law.name, seed) not in results
                for matched in [results.get((ARMS[name].matches, law.name, seed))]
            ]
            for task in as_completed(tasks):
                if error := task.exception():
                    print(f"A run failed, and is left for the next: {error!r}", file=sys.stderr)
                    continue
                result = task.result()
                result["settings"] = _settings(result["arm"], options)
                results[result["arm"], result["law"], result["seed"]] = result
                with options.log.open("a") as log:
                    print(json.dumps(result), file=log)
    print_tables(results, suites)


if __name__ == "__main__":
    main()
