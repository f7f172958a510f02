"""Measure the real app in a pseudo-terminal: each change of view, a typed formula, and the bytes.

    python -m benchmarks.views [--seed N] [--seconds S] [--repeats N]

The table is a fresh draw of 10,000 rows and three inputs. A key's time runs until the repaint that
it causes has arrived in full. Its CPU time is the app's own, which other work hardly changes.
"""

import argparse
import os
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import psutil

from benchmarks.app import write_table
from tests.terminal import Terminal

SIZES = [(80, 24), (160, 48)]
ROWS, INPUTS = 10_000, 3
QUIET, IDLE = 0.4, 5  # seconds
RIGHT = "\x1b[C"
# It ends where it began, and each key changes the screen.
TOUR = [
    *[("Next view", "v")] * 3,
    ("Next input", "h"),
    ("Pin", "c"),
    ("Another candidate", "j"),
    ("Log axis", "X"),
    ("Log axis", "Y"),
    ("Zoom", "-"),
    ("Pan", "]"),
    ("Zoom", "+"),
    ("Worst row", "W"),
    ("Next row", RIGHT),
    *[("Large plots", "z")] * 2,
    ("Full page", "\r"),
    ("Full page", "q"),
    ("Reset", "0"),
    ("Pin", "c"),
    ("Next view", "v"),
    *[("Botfip pane", "b")] * 2,
    *[("Sort", "s")] * 6,
    ("Formula dialog", "n"),
    (None, "a*exp(-x1/b) + c*x2**d*x3 + k"),
    ("Typed formula", "\r"),
    ("Undo", "u"),
    (None, "g"),
]


def traffic(terminal, seconds):
    """Bytes a second: the mean, and the most in any one second."""
    began, by_second = time.monotonic(), Counter()
    while time.monotonic() < began + seconds:
        output = terminal.receive(0.05)
        by_second[int(time.monotonic() - began)] += len(output)
        terminal.show(output)
    return by_second.total() / seconds, max(by_second.values())


def key_cost(terminal, key):
    """Seconds to the screen, seconds of CPU, and bytes."""
    process = psutil.Process(terminal.process.pid)
    cpu, began = sum(process.cpu_times()[:2]), time.perf_counter()
    terminal.press(key)
    output = terminal.receive(30)
    assert output, f"{key!r} changed nothing:\n{terminal.text}"
    while more := terminal.receive(QUIET):
        output += more
    terminal.show(output)
    return terminal.last_output - began, sum(process.cpu_times()[:2]) - cpu, len(output)


def measure(data, size, options):
    os.environ["XDG_DATA_HOME"] = tempfile.mkdtemp(dir=data.parent)  # no earlier work
    arguments = data, "--model", "none", "--time", 3600
    with Terminal(*arguments, columns=size[0], lines=size[1]) as terminal:
        terminal.wait_for("▸")
        mean, peak = traffic(terminal, options.seconds)
        assert "running" in terminal.text, "the search must last"
        terminal.press(" ")
        terminal.wait_for("paused")
        while terminal.read(3):  # fits that were under way
            pass
        idle, _ = traffic(terminal, IDLE)
        costs = defaultdict(list)
        for name, key in TOUR * options.repeats:
            costs[name].append(key_cost(terminal, key))
    figures = {
        "Idle": f"{idle:.0f} B/s",
        "Searching, mean": f"{mean / 1000:.1f} kB/s",
        "Searching, busiest second": f"{peak / 1000:.1f} kB",
    }
    del costs[None]  # these only lead up to the next
    for name, pairs in costs.items():
        waits, cpus, sizes = np.array(pairs).T
        means = f"{1000 * cpus.mean():.0f} ms, {sizes.mean() / 1000:.1f} kB"
        figures[f"{name}: slowest (mean CPU, size)"] = f"{1000 * waits.max():.0f} ms ({means})"
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=20, help="of search, from the first fit")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data.csv")
        write_table(data, ROWS, INPUTS, np.random.default_rng(options.seed))
        columns = [measure(data, size, options) for size in SIZES]
    print(f"| | {' | '.join(f'{width}×{height}' for width, height in SIZES)} |")
    print("|---" * (1 + len(SIZES)) + "|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(column[name] for column in columns)} |")


if __name__ == "__main__":
    main()
