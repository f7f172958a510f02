"""Time each feature through the app, the command line and the estimator, on fresh tables.

python -m benchmarks.features --log FILE [--rows 20 2000] [--inputs 1 5] [--seed N]

Each result goes to the log as it comes, and a second run does only what the log lacks.
"""

import argparse
import compileall
import itertools
import json
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from huggingface_hub.constants import HF_HOME

import srtui.engine
import srtui.models
import srtui.sessions
import srtui.tui
from benchmarks.features import command_line, estimator, in_app
from benchmarks.features.case import Case, Stopwatch

FIRST = "The very first launch"
INTERFACES = {
    "Command line": command_line.measure,
    "App": in_app.measure,
    "Estimator": estimator.measure,
    FIRST: in_app.first_launch,
}


def _options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[20, 2_000, 2_000_000])
    parser.add_argument("--inputs", type=int, nargs="+", default=[1, 5, 50])
    parser.add_argument("--through", nargs="+", choices=list(INTERFACES), default=list(INTERFACES))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=Path, required=True)
    return parser.parse_args()


def _measured(interface, case):
    folders = {"XDG_DATA_HOME": str(case.folder), "XDG_CONFIG_HOME": str(case.folder)}
    if interface == FIRST:
        folders |= {"XDG_CACHE_HOME": str(case.folder), "HF_HOME": HF_HOME}
    watch = Stopwatch()
    with patch.dict(os.environ, folders), watch.weighing():
        INTERFACES[interface](case, watch)
    return watch


def _print_table(interface, results):
    """In seconds. A dash is a law that was not found."""
    results = [result for result in results if result["through"] == interface]
    sizes = (f"{result['rows']:,} × {result['inputs']}" for result in results)
    print(f"\n| {interface} | {' | '.join(sizes)} |\n|{'---|' * (1 + len(results))}")
    for feature in dict.fromkeys(name for result in results for name in result["figures"]):
        figures = (result["figures"].get(feature) for result in results)
        print(f"| {feature} | {' | '.join('–' if f is None else f'{f:.2f}' for f in figures)} |")


def main():
    options = _options()
    for package in (srtui, srtui.engine, srtui.models, srtui.sessions, srtui.tui):
        compileall.compile_dir(package.__path__[0], quiet=1)  # as pip does on installing
    options.log.touch()
    results = list(map(json.loads, options.log.read_text().splitlines()))
    sizes = list(itertools.product(options.rows, options.inputs))
    for rows, inputs in sizes:
        with tempfile.TemporaryDirectory() as folder:
            case = Case(rows, inputs, options.seed, Path(folder))
            for interface in options.through:
                task = {"through": interface, "rows": rows, "inputs": inputs, "seed": options.seed}
                is_logged = any(task.items() <= result.items() for result in results)
                if not is_logged and (interface != FIRST or (rows, inputs) == sizes[0]):
                    results.append(task | {"figures": _measured(interface, case)})
                    with options.log.open("a") as log:
                        print(json.dumps(results[-1]), file=log)
    for interface in options.through:
        _print_table(interface, results)


if __name__ == "__main__":
    main()
