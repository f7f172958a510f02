"""What the language model finds alone, through the command line.

python benchmarks/language.py DATA... [--models SPEC,...] [--seconds 40] [--seeds 3]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def fit(data, model, seconds, seed):
    options = ["--sources", "llm", "--model", model, "--time", str(seconds), "--seed", str(seed)]
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output(
            [sys.executable, "-m", "srtui", "fit", data, "--json", *options],
            env={**os.environ, "XDG_DATA_HOME": folder},
            stderr=subprocess.DEVNULL,
        )
    return json.loads(output)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--models", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print("| Data | Model | Candidates | Lowest R² of the answer | Answers |")
    print("|---|---|---|---|---|")
    for data in options.data:
        for model in options.models.split(","):
            reports = [fit(data, model, options.seconds, seed + 1) for seed in range(options.seeds)]
            counts = [len(report["candidates"]) for report in reports]
            lowest = min(report["best"]["r2"] for report in reports)
            answers = "; ".join(report["best"]["skeleton"] for report in reports)
            names = f"{Path(data).name} | {Path(model).name}"
            print(f"| {names} | {min(counts)} to {max(counts)} | {lowest:.6f} | {answers} |")


if __name__ == "__main__":
    main()
