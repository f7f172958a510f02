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
from srtui.engine.ranking import length_of
from srtui.engine.search.archive import Archive, cost_of
from srtui.engine.search.bank import Bank
from srtui.engine.search.bench import Bench, Trial
from srtui.engine.search.edits import Editor, spots, with_free_powers
from srtui.engine.search.focus import Focus
from srtui.engine.search.frames import cut_frame
from srtui.engine.search.growth import Growth
from srtui.engine.search.library import Library
from srtui.engine.search.rewrites import rewrites
from srtui.engine.search.scanner import FEW_ROWS, MEDIUM, SMALL, Scanner
from srtui.engine.search.shape import Call, Shape, constant, key_of_shape, loosened, product, scaled, total
from srtui.engine.search.tidy import simplifications, snappable, tidied

_MOST_TRIES = 5  # of one shape, from different starts


class Explorer:
    def __init__(self, problem: Problem, seed: int, lane: int, lanes: int) -> None:
        self.bench = Bench(problem, seed)
        self.best: Trial | None = None
        self._lane, self._lanes = lane, lanes
        self._random = Random(f"{seed} {lane}")
        self._generator = np.random.default_rng([seed, lane])
        self._archive = Archive(problem.rows)
        self._focus = Focus(self.bench, self._random)
        self._scanner = Scanner(self.bench, self._focus.general.names, self._random)
        self._settled = None
        self._editor = Editor(self.bench, self._random)
        self._tries: Counter[str] = Counter()
        self._started: set[int] = set()
        self._tidied: set[str] = set()
        self.origin = ""

    def steps(self) -> Iterator[None]:
        """Never ends."""
        bench, random, scanner, library = self.bench, self._random, self._scanner, self._focus.general
        yield from self._seed([(constant(float(np.median(bench.target))),)])
        yield from self._seed(scanner.power_laws(library))
        yield from self._seed([total([constant(1.0), *(scaled(leaf, 1) for leaf in library.leaves)])])
        opening = scanner.opening_scans(library)
        opening.insert(7, self._index_scans)
        for turn, scan in enumerate(opening[self._lane :: self._lanes]):
            self.origin = "opening"
            yield from self._seed(scan())
            if turn * self._lanes > 8 and turn % 3 == 0:
                yield from self._improve()
        exact_at = {3: 30_000, 80: 300_000 if len(library.names) <= 3 else 100_000}
        for turn in range(10**9):
            self._archive.widest = 65 + min(turn / 25, 55)
            if turn in exact_at and (turn < 10 or not self._looks_noisy()):
                self.origin = "exact"
                yield from self._seed(scanner.exact_scans(library, exact_at[turn]))
            if self.best is not self._settled and turn % 10 == 9:
                self.origin = "settle"
                self._crown(self.best, thorough=True)
                self._settled = self.best
            if random.random() < 0.3:
                self.origin = "scan"
                yield from self._seed(self._rescans())
            else:
                yield from self._improve()

    def _rescans(self) -> Iterator[Shape | None]:
        """Cut a piece out of a good formula, and scan for something to fill the gap."""
        random, rows = self._random, min(FEW_ROWS, self.bench.problem.rows)
        parent = self.best if random.random() < 0.4 else self._archive.choose(random)[0]
        frame, piece = cut_frame(self.bench, loosened(parent.shape), rows, random)
        library = self._focus.for_piece(piece)
        for _ in range(3):
            yield from self._scanner.random_scan(library, frame)

    def _index_scans(self) -> Iterator[Shape]:
        for index in self._scanner.indices(self._focus.general):
            yield from self._scanner.of_one_index(Library(self.bench, (), [index]))

    def _improve(self) -> Iterator[None]:
        bench, random = self.bench, self._random
        parent, visits = self._archive.choose(random)
        if random.random() < 0.1 and cost_of(self.best) < self._archive.widest + 20:
            parent, visits = self.best, 1
        shape = loosened(parent.shape)
        weighing = bench.problem.gauge.likeliest(bench.predict(shape), random.random() < 0.6)
        if visits == 0:
            self.origin = "simplify"
            yield from self._try(islice(simplifications(bench, parent, math.inf), 6), weighing)
            self.origin = "rewrite"
            options = list(_until_overflow(rewrites(shape)))
            yield from self._try(random.sample(options, min(3, len(options))), weighing)
        if random.random() < (0.6 if visits == 0 else 0.35):
            self.origin = "grow"
            yield from self._try(self._grown(shape, parent, weighing), weighing)
        else:
            self.origin = "edit"
            names = self._library_for(parent).names
            yield from self._try(self._editor.edited(shape, names, 25), weighing)

    def _grown(self, shape: Shape, parent: Trial, weighing: Weighing) -> Iterator[Shape]:
        random, draw = self._random, self._random.random()
        assert self.best is not None
        library = general = self._library_for(parent)
        rows, size = FEW_ROWS, random.choice([SMALL, MEDIUM, MEDIUM])
        if random.random() < 0.3:
            donor = random.choice([shape, shape, self.best.shape, random.choice(self._archive.trials).shape])
            library, size = self._focus.on_parts(shape, donor) or library, SMALL
        if parent.error < 1.3 * self.best.error and random.random() < 0.3:
            rows, size = 1000, SMALL
        if draw < (0.35 if len(library.leaves) <= 2 else 0.1):
            rows = FEW_ROWS if len(library.leaves) > 2 or library.parts else 400
            terms, logs = library.tuned(rows), library.tuned_logarithms(rows)
        else:
            terms, logs = library.terms(size, rows), library.logarithms(size, rows)
        growth = Growth(self.bench, shape, weighing.weights[:rows], general.names, self._generator)
        yield from growth.shapes(terms, logs, 5, 0.003 * 15 ** random.random())

    def _looks_noisy(self) -> bool:
        """Without noise, a longer formula can always get much closer."""
        closest = min(trial.error for trial in self._archive.trials)
        return 0.8 * self.best.error < closest < 0.2 * self.bench.problem.spread

    def _library_for(self, trial: Trial) -> Library:
        return self._focus.for_shape(trial.shape, trial.weighing.weights)

    def _seed(self, shapes: Iterable[Shape | None]) -> Iterator[None]:
        for shape in _until_overflow(shapes):
            if shape and self._is_new(shape):
                self._consider(shape, self.bench.problem.gauge.likeliest(self.bench.predict(shape)), is_seed=True)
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

    def _consider(self, shape: Shape, weighing: Weighing, depth: int = 0, is_seed: bool = False) -> None:
        bench = self.bench
        if not (trial := bench.fit(shape, weighing, hopeless=None if is_seed else self._archive.hopeless)):
            return
        lag = self._archive.lag(trial)
        if self.best is None or self._may_lead(trial):
            self._crown(trial)
        self._archive.add(trial)
        has_free_power = "?" in trial.key
        if cost_of(trial) > self._archive.widest + 15 and lag > -1:
            return
        if depth < 6 and (lag < 0.02 or (has_free_power and lag < 1 and depth < 2)):
            for simpler in islice(simplifications(bench, trial, 15), 3):
                if self._is_new(simpler):
                    self._consider(simpler, weighing, depth + 1)
        if depth < 3 and lag < -0.05 and not has_free_power and len(spots(trial.shape)) <= 5:
            for spot in spots(loosened(trial.shape)):
                relaxed = spot.holding(with_free_powers(bench, spot.term, self._focus.general.names))
                if len(bench.inputs) > 1 and self._is_new(relaxed):
                    self._consider(relaxed, weighing, depth + 1)

    def _may_lead(self, trial: Trial) -> bool:
        """Whether it would be the best, or nearly, with its constants snapped."""
        gap = trial.length - self.best.length
        if gap > 5 + 35 * len(trial.standard_errors):
            return False
        left = len(trial.standard_errors) - snappable(trial)
        saving = len(trial.standard_errors) - left
        hope = length_of(trial.error, left, trial.complexity - saving, self.bench.problem)
        return hope < self.best.length + 4 and (trial.key not in self._tidied or gap < -0.1)

    def _crown(self, trial: Trial, thorough: bool = False) -> None:
        self._tidied.add(trial.key)
        trial = self.bench.polished(trial)
        if cost_of(trial) < self._archive.widest + 15 or self.bench.is_exact(trial):
            trial = tidied(self.bench, trial, False)
        if (thorough or self.bench.is_exact(trial)) and cost_of(trial) < self._archive.widest + 15:
            trial = tidied(self.bench, trial, True)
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
