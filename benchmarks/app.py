"""Time the real app in a pseudo-terminal: its launch, and keys while the model fills both cores.

    python -m benchmarks.app [--seed N] [--model SPEC]

Each table is a fresh draw. A key's time runs until the repaint that shows its effect has arrived.
"""

import argparse
import os
import re
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.terminal import Terminal

CASES = [(20, 1, (80, 24)), (2_000, 1, (160, 48)), (100_000, 5, (160, 48))]
# In the detail pane, which is drawn in one frame with the list and the plots.
FORMULA, VERDICT = r"── \d+ of", r"· accepted"
LAUNCHES, KEYS = 5, 200
WITHIN_A_REPAINT, QUIET = 0.005, 0.12  # seconds without output
LONGEST_WITHOUT_A_LOOK = 10  # seconds; a busy screen is never quiet


def write_table(path, rows, inputs, random):
    x = random.uniform(0.5, 5, (rows, inputs))
    y = np.sin(x[:, 0] * random.uniform(1, 3)) + x.prod(axis=1) ** random.uniform(0.3, 0.8)
    header = ",".join([*(f"x{index + 1}" for index in range(inputs)), "y"])
    table = np.column_stack([x, y + random.normal(0, 0.05, rows)])
    np.savetxt(path, table, "%.8g", ",", header=header, comments="")


def launch_times(open_terminal):
    began = time.perf_counter()
    with open_terminal() as terminal:
        frame, fits = arrivals(terminal, lambda text: "┤" in text, lambda text: "▸" in text)
    return frame - began, fits - began


def key_times(terminal, random):
    terminal.wait_for("seed round")
    times = {"move": [], "verdict": []}
    for press in range(KEYS):
        while terminal.read(random.uniform(0.02, 0.1)):
            pass
        assert "running" in terminal.text, "the cores must stay busy"
        key = "j" if press == 0 else "jjajjkakkk"[press % 10]
        kind, pattern = ("verdict", VERDICT) if key == "a" else ("move", FORMULA)
        times[kind].append(time_to_change(terminal, key, pattern))
    return times


def time_to_change(terminal, key, pattern):
    before = re.findall(pattern, terminal.text)
    began = time.perf_counter()
    terminal.press(key)
    (arrived,) = arrivals(terminal, lambda text: re.findall(pattern, text) != before)
    return arrived - began


def arrivals(terminal, *tests, seconds=60):
    """When the repaint that first passes each test had arrived in full."""
    times, deadline = {}, time.monotonic() + seconds
    while len(times) < len(tests):
        assert time.monotonic() < deadline, f"it never showed:\n{terminal.text}"
        # Emulating the terminal is slow, so take in the output first and replay it afterwards.
        bursts = []
        pause = time.monotonic() + LONGEST_WITHOUT_A_LOOK
        while time.monotonic() < pause and (chunk := terminal.receive(QUIET)):
            if not bursts or terminal.last_output - bursts[-1][0] > WITHIN_A_REPAINT:
                bursts.append([0, b""])
            bursts[-1] = [terminal.last_output, bursts[-1][1] + chunk]
        for arrived, output in bursts:
            terminal.show(output)
            times = {test: arrived for test in tests if test(terminal.text)} | times
    return [times[test] for test in tests]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model")
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    print("| Rows × inputs | Terminal | First frame | First fits | Move, p95 | Verdict, p95 |")
    print("|---|---|---|---|---|---|")
    for rows, inputs, (columns, lines) in CASES:
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "data.csv")
            write_table(data, rows, inputs, random)

            def open_terminal(data=data, columns=columns, lines=lines):
                os.environ["XDG_DATA_HOME"] = tempfile.mkdtemp(dir=data.parent)  # no earlier work
                model = ["--model", options.model] if options.model else []
                return Terminal(data, "--time", 600, *model, columns=columns, lines=lines)

            frames, fits = zip(*(launch_times(open_terminal) for _ in range(LAUNCHES)), strict=True)
            with open_terminal() as terminal:
                keys = key_times(terminal, random)
        cells = [f"{statistics.median(times):.2f} s" for times in (frames, fits)]
        cells += [f"{1000 * np.percentile(times, 95):.0f} ms" for times in keys.values()]
        print(f"| {rows:,} × {inputs} | {columns}×{lines} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
