"""Time `srtui predict` on a large table: python -m benchmarks.prediction [ROWS]"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl


def table(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    x, z, unused = random.uniform(1, 5, (3, rows))
    y = 2 * x * np.exp(-z / 3) + random.normal(0, 0.01, rows)
    return pl.DataFrame({"x": x, "z": z, "unused": unused, "y": y})


def srtui(folder: Path, arguments: str) -> tuple[float, float]:
    """The seconds that it took, by the clock and of CPU."""

    def now() -> tuple[float, float]:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), used.ru_utime + used.ru_stime

    wall, cpu = now()
    command = [sys.executable, "-m", "srtui", *arguments.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return now()[0] - wall, now()[1] - cpu


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table(200).write_csv(folder / "fit.csv")
        table(rows).write_csv(folder / "new.csv")
        srtui(folder, "fit fit.csv --formula a*x*exp(-z/b) --time 0 --session work.json")
        wall, cpu = srtui(folder, "predict work.json new.csv --output out.csv")
    print(f"{rows:,} rows of 4 columns: {wall:.1f} s, and {cpu:.1f} s of CPU")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
