"""Run the real app for an hour, and see whether its memory, its file or its keys grow.

    python -m benchmarks.endurance [--minutes 60] [--every SECONDS] [OPTIONS OF THE APP]

Each row is printed as it is measured. A key's wall time runs until its repaint has arrived. Its
CPU time is that of the app's drawing thread, which other jobs on the machine hardly change.
At the end it quits, and times how long the session takes to resume.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.app import FORMULA, VERDICT, time_to_change, write_table
from tests.terminal import Terminal

KEYS = "jjajjkakkk" * 2  # they end where they began
COLUMNS = {
    "Minute": ".1f",
    "App, MB": ".0f",
    "Workers, MB": ".0f",
    "Open files": ".0f",
    "Session, kB": ".0f",
    "Beside it, kB": ".0f",
    "Key, median ms": ".0f",
    "Key, worst ms": ".0f",
    "Key, CPU ms": ".0f",
}


def drawing_seconds(app):
    (thread,) = (thread for thread in app.threads() if thread.id == app.pid)
    return thread.user_time + thread.system_time


def sample(terminal, session):
    app = psutil.Process(terminal.process.pid)
    assert "running" in terminal.text, f"the run has stopped:\n{terminal.text}"
    before = drawing_seconds(app)
    keys = [time_to_change(terminal, key, VERDICT if key == "a" else FORMULA) for key in KEYS]
    cpu = (drawing_seconds(app) - before) / len(KEYS)
    beside = [path for path in session.parent.iterdir() if path != session and path.is_file()]
    return [
        app.memory_info().rss / 1e6,
        sum(worker.memory_info().rss for worker in app.children(recursive=True)) / 1e6,
        app.num_fds(),
        session.stat().st_size / 1e3,
        sum(map(size_of, beside)) / 1e3,
        1000 * statistics.median(keys),
        1000 * max(keys),
        1000 * cpu,
    ]


def size_of(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:  # a save has taken the journal in
        return 0


def print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--every", type=float, default=60)
    options, for_the_app = parser.parse_known_args()
    rows = []
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        data, session = Path(folder, "data.csv"), Path(folder, "kept", "work.json")
        session.parent.mkdir()
        write_table(data, 500, 3, np.random.default_rng(1))
        with Terminal(data, "--time", 1e6, "--session", session, *for_the_app) as terminal:
            terminal.wait_for("▸", "running")
            began = time.monotonic()
            for moment in np.arange(options.every, 60 * options.minutes + 1, options.every):
                while time.monotonic() - began < moment:
                    terminal.read(0.5)
                rows.append([(time.monotonic() - began) / 60, *sample(terminal, session)])
                print_row(map(format, rows[-1], COLUMNS.values(), strict=False))
            terminal.press("q")
            terminal.wait_for("Resume with")
        began = time.perf_counter()
        with Terminal(session) as terminal:
            terminal.wait_for("▸")
            resumed = terminal.last_output - began
        candidates = json.loads(session.read_bytes())["summary"]["candidates"]
    # The first quarter is left out, since caches fill in it.
    _, second, _, last = (np.median(part, axis=0) for part in np.array_split(rows, 4))
    ratios = (f"{b / a:.2f}" if a else "" for a, b in zip(second[1:], last[1:], strict=True))
    print_row(["Last quarter ÷ second", *ratios])
    print(f"\nFrom launch to the list of {candidates:,} resumed candidates: {resumed:.2f} s")


if __name__ == "__main__":
    main()
