"""A law from a suite file, and rows drawn from it. docs/benchmarks.md gives the file's format."""

import json
import zlib
from functools import cached_property
from pathlib import Path

import numpy as np
import sympy

TEST_ROWS = 2000


def read_suite(path):
    """A list of laws, or a mapping from the name of a CSV file beside it to that table's law."""
    entries = json.loads(Path(path).read_text())
    if isinstance(entries, dict):
        known = {name: entry for name, entry in entries.items() if entry["formula"]}
        return [TableLaw(Path(path).with_name(f"{name}.csv"), known[name]) for name in known]
    return [Law(entry) for entry in entries]


class Law:
    """Its variables are renamed x1, x2, …, so that their names give no hint."""

    def __init__(self, entry):
        self.entry = entry
        self.name = entry["name"]
        self.symbols = sympy.symbols(f"x1:{len(entry['variables']) + 1}")
        names = dict(zip(entry["variables"], self.symbols, strict=True))
        self.expression = sympy.parse_expr(entry["formula"], names)

    @cached_property
    def _function(self):
        return sympy.lambdify(self.symbols, self.expression, "numpy")

    def training_rows(self, noise, seed):
        """The inputs, the noisy target, and the noise's root mean square."""
        random = self._random(seed, 0)
        on_grid = self.entry.get("sampling") == "grid"
        x, y = self._rows(self.entry["variables"], self.entry.get("n", 1000), on_grid, random)
        is_relative = self.entry.get("noise") == "relative"
        spread = noise * (np.abs(y) if is_relative else np.sqrt(np.mean(y**2)))
        return x, y + spread * random.normal(size=len(y)), np.sqrt(np.mean(spread**2))

    def clean_rows(self, seed):
        return self._rows(self.entry["variables"], 500, False, self._random(seed, 1))

    def test_rows(self, seed):
        ranges = self.entry.get("test_variables", self.entry["variables"])
        count = self.entry.get("n_test", TEST_ROWS)
        return self._rows(ranges, count, "n_test" in self.entry, self._random(seed, 2))

    def _random(self, seed, purpose):
        return np.random.default_rng([seed, purpose, zlib.crc32(self.name.encode())])

    def _inputs(self, ranges, count, on_grid, random):
        if not on_grid:
            return np.column_stack([_draw(random, count, *spec) for spec in ranges.values()])
        side = round(count ** (1 / len(ranges)))
        axes = [np.linspace(low, high, side) for low, high, *_ in ranges.values()]
        return np.column_stack([axis.ravel() for axis in np.meshgrid(*axes)])

    def _rows(self, *how):
        x = self._inputs(*how)
        with np.errstate(all="ignore"):
            y = np.broadcast_to(self._function(*x.T), len(x)).astype(float)
        return x[np.isfinite(y)], y[np.isfinite(y)]


class TableLaw(Law):
    """The law of a table whose last column is its target. Fresh rows lie between its own."""

    def __init__(self, path, entry):
        variables = dict.fromkeys(entry["inputs"])
        super().__init__({"name": path.stem, "formula": entry["formula"], "variables": variables})
        self._table = np.loadtxt(path, delimiter=",", skiprows=1)

    def training_rows(self, noise, seed):
        return self._table[:, :-1], self._table[:, -1], 0.0

    def _inputs(self, ranges, count, on_grid, random):
        first, second = random.choice(self._table[:, :-1], (2, count))
        return first + (second - first) * random.random((count, 1)) ** 3


def _draw(random, count, low, high, *words):
    if "log" in words:
        values = np.exp(random.uniform(np.log(low), np.log(high), count))
    else:
        values = random.uniform(low, high, count)
    if "integer" in words:
        values = np.floor(values)
    return values * random.choice([-1, 1], count) if "signed" in words else values
