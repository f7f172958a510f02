"""A fresh table with an exact law, in a folder of its own."""

import os
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import cached_property

import numpy as np
import polars as pl
import psutil

SRTUI = [sys.executable, "-P", "-m", "srtui"]
LONGEST = 30  # seconds, for a law to be found
TYPED = "a*exp(-x1/b) + c"


class Case:
    def __init__(self, rows, inputs, seed, folder):
        self.rows, self.inputs, self.seed, self.folder = rows, inputs, seed, folder

    def arrays(self):
        random = np.random.default_rng([self.seed, self.rows, self.inputs])
        x = random.uniform(0.5, 5, (self.inputs, self.rows)).round(4)
        (u, v, w), (a, b) = random.integers(self.inputs, size=3), random.uniform(1, 4, 2)
        return x.T, a * x[u] * np.sqrt(x[v]) + b / x[w]

    @cached_property
    def data(self):
        x, y = self.arrays()
        columns = {f"x{index + 1}": values for index, values in enumerate(x.T)}
        pl.DataFrame(columns | {"y": y}).write_csv(path := self.folder / "data.csv")
        return path


class Stopwatch(dict):
    """Seconds by feature."""

    @contextmanager
    def timing(self, feature):
        began = time.perf_counter()
        yield
        self[feature] = time.perf_counter() - began

    @contextmanager
    def weighing(self):
        """All that this process has started, with shared pages counted once."""
        done = threading.Event()

        def weigh():
            while not done.wait(0.5):
                with suppress(psutil.Error):
                    family = psutil.Process(os.getpid()).children(recursive=True)
                    total = sum(member.memory_full_info().pss for member in family) / 1e9
                    self["Peak memory, GB"] = max(total, self.get("Peak memory, GB", 0))

        threading.Thread(target=weigh, daemon=True).start()
        try:
            yield
        finally:
            done.set()
