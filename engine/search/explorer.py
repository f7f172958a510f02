"""One lane of the search: scan, then keep growing and editing the most promising shapes."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from random import Random

import numpy as np

from srtui.engine.noise import Weighing
from srtui.engine.problem import Problem
from srtui.engine.search.archive import Archive, cost_of
from srtui.engine.search.bank import Bank
from srtui.engine.search.bench import Bench, Trial
from srtui.engine.search.edits import Editor, spots, with_free_powers
from srtui.engine.search.growth import Growth
from srtui.engine.search.library import Library
from srtui.engine.search.rewrites import rewrites
from srtui.engine.search.scanner import FEW_ROWS, MEDIUM, SMALL, Scanner
from srtui.engine.search.shape import Call, Shape, constant, key_of_shape, loosened, product, remade, total
from srtui.engine.search.tidy import simplifications, tidied

_MOST_TRIES = 5  # of one shape, from different starts


class Explorer:
    def __init__(self, problem: Problem, seed: int, lane: int, lanes: int) -> None:
        self.bench = Bench(problem, seed)
        self.best: Trial | None = None
        self._lane, self._lanes = lane, lanes
        self._random = Random(f"{seed} {lane}")
        self._generator = np.random.default_rng([seed, lane])
        self._archive = Archive(problem.rows)
        self._scanner = Scanner(self.bench, self._random)
        self._editor = Editor(self.bench, self._random)
        self._libraries: dict[tuple[str, ...], Library] = {}
        self._tries: Counter[str] = Counter()
        self._started: set[int] = set()
        self._tidied: set[str] = set()
        self.origin = ""

    def steps(self) -> Iterator[None]:
        """Never ends."""
        bench, random = self.bench, self._random
        names = tuple(bench.inputs)
        library = self._library(names)
        yield from self._seed([(constant(float(np.median(bench.target))),)])
        yield from self._seed(self._scanner.power_laws(library))
        yield from self._seed([total([constant(1.0), *(product(1.0, bench.variable(n).factors) for n in names)])])
        for turn, scan in enumerate(self._scanner.opening_scans(library)[self._lane :: self._lanes]):
            self.origin = "opening"
            yield from self._seed(scan())
            if turn > 3:
                yield from self._improve()
        exact_at = {10: 30_000, 60: 300_000}
        for turn in range(10**9):
            if turn in exact_at and (turn == 10) == (self._lane == 0) or turn in exact_at and self._lanes == 1:
                self.origin = "exact"
                yield from self._seed(self._scanner.exact_scans(self._library_for(self.best.shape), exact_at[turn]))
            if random.random() < 0.25:
                self.origin = "scan"
                parent = self._archive.choose(random)[0].shape
                yield from self._seed(self._scanner.random_scan(self._library_for(parent), parent))
            else:
                yield from self._improve()

    def _improve(self) -> Iterator[None]:
        bench, random = self.bench, self._random
        parent, visits = self._archive.choose(random)
        shape, library = loosened(parent.shape), self._library_for(parent.shape)
        weighing = bench.problem.gauge.likeliest(bench.predict(shape), random.random() < 0.6)
        if visits == 0:
            self.origin = "simplify"
            yield from self._try(islice(simplifications(bench, parent, math.inf), 6), weighing)
            self.origin = "rewrite"
            options = list(rewrites(shape))
            yield from self._try(random.sample(options, min(4, len(options))), weighing)
        if random.random() < (0.7 if visits == 0 else 0.4):
            self.origin = "grow"
            yield from self._try(self._grown(shape, parent, weighing, library), weighing)
        else:
            self.origin = "edit"
            yield from self._try(self._editor.edited(shape, library.names, 30), weighing)

    def _grown(self, shape: Shape, parent: Trial, weighing: Weighing, library: Library) -> Iterator[Shape]:
        random, draw = self._random, self._random.random()
        assert self.best is not None
        rows, size = FEW_ROWS, random.choice([SMALL, MEDIUM, MEDIUM])
        if parent.error < 1.3 * self.best.error and random.random() < 0.3:
            rows, size = 1000, SMALL
        logs: Bank | None = None
        if draw < (0.3 if len(library.names) <= 2 else 0.08):
            terms = library.tuned(FEW_ROWS if len(library.names) > 2 else 400)
        elif draw < 0.42:
            terms = self._parts(library, rows)
        else:
            terms, logs = library.terms(size, rows), library.logarithms(size, rows)
        weights = weighing.weights[: terms.values.shape[1]]
        growth = Growth(self.bench, shape, weights, list(library.names), self._generator)
        return growth.shapes(terms, logs, 6, 0.003 * 15 ** random.random())

    def _parts(self, library: Library, rows: int) -> Bank:
        """The terms and calls of other good shapes, alone and times an input."""
        parts = {"~": constant(1.0)}
        donors = self._random.sample(self._archive.trials, min(200, len(self._archive.trials)))
        for trial in [self.best, *sorted(donors, key=self._archive.lag)[:15]]:
            for spot in spots(trial.shape):
                parts[spot.term.key] = product(1.0, spot.term.factors)
                for factor in spot.term.factors:
                    if isinstance(factor.base, Call):
                        part = product(1.0, [factor])
                        parts[part.key] = part
        costs = [3 + len(key) / 4 for key in parts]
        return library.of_terms(list(parts.values()), costs, rows)

    def _library(self, names: tuple[str, ...]) -> Library:
        if names not in self._libraries:
            self._libraries[names] = Library(self.bench, names)
        return self._libraries[names]

    def _library_for(self, shape: Shape) -> Library:
        return self._library(tuple(self.bench.inputs))

    def _seed(self, shapes: Iterable[Shape | None]) -> Iterator[None]:
        for shape in _until_overflow(shapes):
            if shape and self._is_new(shape):
                self._consider(shape, self.bench.problem.gauge.likeliest(self.bench.predict(shape)))
            yield

    def _try(self, shapes: Iterable[Shape], weighing: Weighing) -> Iterator[None]:
        for shape in _until_overflow(shapes):
            if self._is_new(shape):
                self._consider(shape, weighing)
                yield
        yield

    def _is_new(self, shape: Shape) -> bool:
        key = key_of_shape(shape)
        start = hash((key, *_inner_magnitudes(shape)))
        if not shape or start in self._started or self._tries[key] >= _MOST_TRIES:
            return False
        self._started.add(start)
        self._tries[key] += 1
        return True

    def _consider(self, shape: Shape, weighing: Weighing, depth: int = 0) -> None:
        bench = self.bench
        if not (trial := bench.fit(shape, weighing)):
            return
        lag = self._archive.lag(trial)
        if self.best is None or trial.length < self.best.length + 10:
            self._crown(trial)
        self._archive.add(trial)
        has_free_power = "?" in trial.key
        if depth < 6 and (lag < 0.02 or (has_free_power and lag < 1 and depth < 2)):
            for simpler in islice(simplifications(bench, trial, 15), 3):
                if self._is_new(simpler):
                    self._consider(simpler, weighing, depth + 1)
        if depth < 3 and lag < -0.05 and not has_free_power and len(spots(trial.shape)) <= 5:
            for spot in spots(loosened(trial.shape)):
                relaxed = spot.holding(with_free_powers(bench, spot.term, list(bench.inputs)))
                if len(bench.inputs) > 1 and self._is_new(relaxed):
                    self._consider(relaxed, weighing, depth + 1)

    def _crown(self, trial: Trial) -> None:
        if trial.key in self._tidied and self.best and trial.length > self.best.length - 0.1:
            return
        self._tidied.add(trial.key)
        trial = self.bench.polished(trial)
        trial = tidied(self.bench, trial, thorough=self.bench.is_exact(trial))
        self._archive.add(trial)
        if self.best is None or trial.length < self.best.length - 1e-3:
            self.best = self._scanner.best = trial
            self.best_origin = self.origin


def _inner_magnitudes(shape: Shape) -> Iterator[float]:
    """Roughly, the constants that a fit could get wrong by starting elsewhere."""
    for term in shape:
        for base, _, _ in term.factors:
            if isinstance(base, Call):
                grain = 4 if base.name in ("sin", "cos") else 0.5
                for inner in base.argument:
                    size = abs(inner.scale)
                    yield 2 * round(math.log(size) * grain) + (inner.scale > 0) if 0 < size < math.inf else math.nan
                yield from _inner_magnitudes(base.argument)


def _until_overflow(shapes: Iterable[Shape | None]) -> Iterator[Shape | None]:
    """Python's floats raise where NumPy's turn infinite. Either way the shape is of no use."""
    with suppress(ArithmeticError):
        yield from shapes
