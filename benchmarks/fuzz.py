"""Feed srtui's own parsers mutated input, and print each new way in which one fails.

    python -m benchmarks.fuzz formula|ots|session [--seconds 180] [--seed N]

Input may be refused with an error that names its cause. What is taken must survive being used.
"""

import argparse
import json
import random
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from tests.fuzzing import TARGETS, is_taken

SLOW = 2.0  # CPU seconds for one input


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=180, help="of CPU time")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, outcomes, faults = random.Random(options.seed), Counter(), set()
    draw, use = TARGETS[options.target]
    with tempfile.TemporaryDirectory() as folder:
        while (began := time.process_time()) < options.seconds:
            given = draw(chance)
            try:
                outcomes["taken" if is_taken(use, given, Path(folder)) else "refused"] += 1
                assert time.process_time() - began < SLOW, "slow"
            except Exception as error:
                outcomes["failed"] += 1
                frame = traceback.extract_tb(error.__traceback__)[-1]
                place = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
                if place not in faults:
                    faults.add(place)
                    print(f"{place}: {error!s:.200}\n  {json.dumps(given):.600}", flush=True)
    print(", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items()))
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
