"""End the real app at random moments while verdicts are being given, and see what was lost.

    python -m benchmarks.kills [--kills 200] [--longest SECONDS] [--seed N] [--log FILE]

The blows are a hang-up, SIGTERM, Ctrl-C and kill -9 in turn. One in five falls during start-up. The
others fall up to --longest after the search has begun to report.
Each session takes three kills, so that most runs resume what a kill left.
Results are added to --log as they come, and a second run goes on from there.
"""

import argparse
import json
import os
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks.app import write_table
from tests.killing import BLOWS, kill

KILLS_A_SESSION, SECONDS_OF_START_UP = 3, 3
MOST_SECONDS_LOST, MOST_SECONDS_OUTLIVED = 5, 2
COLUMNS = {
    "Kills": len,
    "Files that do not open": lambda kills: sum(bool(k["fault"]) for k in kills),
    "Verdicts shown": lambda kills: sum(k["verdicts_shown"] for k in kills),
    "Verdicts lost": lambda kills: sum(len(k["verdicts_lost"]) for k in kills),
    "Work lost, worst": lambda kills: worst(kills, "seconds_lost"),
    "Time to end, worst": lambda kills: worst(kills, "seconds_to_end"),
    "Workers outlive it, worst": lambda kills: worst(kills, "seconds_outlived"),
}


def worst(kills, name):
    return f"{max(one[name] for one in kills):.2f} s"


def has_failed(one):
    is_late = one["seconds_outlived"] > MOST_SECONDS_OUTLIVED
    return (
        one["fault"] or one["verdicts_lost"] or one["seconds_lost"] > MOST_SECONDS_LOST or is_late
    )


def strike(number, folder, options):
    random = np.random.default_rng([options.seed, number])
    data, session = (folder / f"{number // KILLS_A_SESSION}.{end}" for end in ("csv", "json"))
    if not data.exists():
        write_table(data, 300, 2, random)
    blow, share = list(BLOWS)[number % len(BLOWS)], random.random()
    clock, seconds = "since_searching", options.longest * share
    if number % 5 == 4:
        clock, seconds = "since_launch", SECONDS_OF_START_UP * share
    aftermath = kill(data, session, blow, lambda now: getattr(now, clock) >= seconds, random)
    return {"blow": blow, clock: seconds, **asdict(aftermath)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--longest", type=float, default=4)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        with (options.log or Path(folder, "log")).open("a+") as log:
            log.seek(0)
            kills = [json.loads(line) for line in log]
            for number in range(len(kills), options.kills):
                kills.append(strike(number, Path(folder), options))
                print(json.dumps(kills[-1]), file=log, flush=True)
    print(f"| Blow | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for blow in BLOWS:
        if of_blow := [one for one in kills if one["blow"] == blow]:
            print(f"| {blow} | {' | '.join(str(cell(of_blow)) for cell in COLUMNS.values())} |")
    if failed := list(filter(has_failed, kills)):
        raise SystemExit("\n".join(map(json.dumps, failed)))


if __name__ == "__main__":
    main()
