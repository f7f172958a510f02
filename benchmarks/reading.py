"""Time the reader against polars alone, and on ten times the rows or columns.

    python -m benchmarks.reading [--rows 1000000]

Each figure is the best of several reads in a fresh process, after its imports.
"""

import argparse
import gzip
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from srtui.engine.data.reader import read_table

_REPEATS = 5
_COLUMNS, _MANY_COLUMNS, _ROWS_OF_WIDE = 10, 2000, 200


def _frame(rows: int, columns: int) -> pl.DataFrame:
    values = np.random.default_rng(0).normal(size=(rows, columns)).round(6)
    return pl.DataFrame(values, [f"c{place}" for place in range(columns)])


def _clean(frame: pl.DataFrame, path: Path) -> None:
    frame.write_csv(path)


def _untidy(frame: pl.DataFrame, path: Path) -> None:
    rows = frame.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    path.write_bytes(f"Messung Nr. 7\r\n\r\n{rows}\r\nGeprüft von Ada\r\n".encode("cp1252"))


def _spaced(frame: pl.DataFrame, path: Path) -> None:
    path.write_text("# " + frame.write_csv(separator=" "))


def _dated(frame: pl.DataFrame, path: Path) -> None:
    frame.with_columns(c0=pl.from_epoch(pl.int_range(frame.height) + 10**9)).write_csv(path)


def _gzipped(frame: pl.DataFrame, path: Path) -> None:
    path.write_bytes(gzip.compress(frame.write_csv().encode(), 1))


def _parquet(frame: pl.DataFrame, path: Path) -> None:
    frame.write_parquet(path)


def _cost_here(read: Callable[[Path], object], path: Path) -> tuple[float, float]:
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds, megabytes = [], 0.0
    for _ in range(_REPEATS):
        began = time.perf_counter()
        read(path)
        seconds.append(time.perf_counter() - began)
        megabytes = megabytes or (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1e3
    return min(seconds), megabytes


def _cost(read: Callable[[Path], object], path: Path) -> tuple[float, float]:
    """Seconds, and the megabytes that the first read adds to the peak."""
    # A spawned child would start with its parent's peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_cost_here, read, path).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    long = ((rows // 10, _COLUMNS), (rows, _COLUMNS))
    wide = ((_ROWS_OF_WIDE, _MANY_COLUMNS // 10), (_ROWS_OF_WIDE, _MANY_COLUMNS))
    cases = [(write, long) for write in (_clean, _untidy, _spaced, _dated, _gzipped, _parquet)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data"
        _clean(_frame(*long[1]), path)
        ours, theirs = (_cost(read, path)[0] for read in (read_table, pl.read_csv))
        print(f"{rows:,} x {_COLUMNS}: {ours:.3f} s, polars {theirs:.3f} s, {ours / theirs:.2f} x")
        for write, shapes in [*cases, (_clean, wide)]:
            costs = []
            for shape in shapes:
                write(_frame(*shape), path)
                costs.append(_cost(read_table, path))
            (few_seconds, few_mb), (seconds, mb) = costs
            print(
                f"{write.__name__[1:]:8}{shape[0]:>10,} x {shape[1]:<5} {seconds:7.3f} s"
                f" {mb:6.0f} MB; against a tenth, {seconds / few_seconds:4.1f} x"
                f" and {mb / max(few_mb, 1):4.1f} x"
            )


if __name__ == "__main__":
    main()
