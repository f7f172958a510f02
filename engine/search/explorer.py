"""One lane of the search: open with scans, then keep reworking the most promising shapes."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from random import Random

from srtui.engine.noise import Weighing
from srtui.engine.problem import Problem
from srtui.engine.search.archive import cost_of
from srtui.engine.search.bench import Bench, Trial, unless_out_of_range
from srtui.engine.search.edits import Editor
from srtui.engine.search.focus import Focus
from srtui.engine.search.frames import cut_frame
from srtui.engine.search.growth import Growth
from srtui.engine.search.keeper import Keeper
from srtui.engine.search.library import FEW_ROWS, MEDIUM, SMALL, Library
from srtui.engine.search.opening import exact_scans, opening_scans, plain_fits
from srtui.engine.search.rewrites import rewrites
from srtui.engine.search.scanner import Scanner
from srtui.engine.search.shape import Shape, loosened
from srtui.engine.search.tidy import simplifications

_EDITS_A_TURN, _ADDITIONS_A_TURN, _SCANS_A_TURN = 25, 5, 3
# The highest cost of a shape that is built on, at first and in the end, and the turns for a nat.
_FIRST_WIDTH, _LAST_WIDTH, _TURNS_A_NAT = 65, 120, 25
_HASTY_SCANS = 6  # most laws fall to these, and should not wait on lesser shapes
_TURNS_TO_SETTLE = 60


class Explorer:
    def __init__(self, problem: Problem, seed: int, lane: int = 0, lanes: int = 1) -> None:
        self.bench = Bench(problem, seed)
        self.favourites: list[Trial] = []  # what the user has accepted
        self._lane, self._lanes = lane, lanes
        self._random = Random(f"{seed} {lane}")
        self._focus = Focus(self.bench, self._random)
        self.keeper = Keeper(self.bench, self._focus.general.names)
        self._scanner = Scanner(self.bench, self._focus.general.names, self._random)
        self._editor = Editor(self.bench, self._random)
        self._scanned: set[str] = set()
        self._turns_without_gain = 0

    @property
    def has_settled(self) -> bool:
        """Whether these rows seem to hold nothing more than noise."""
        return self._turns_without_gain > _TURNS_TO_SETTLE and self._looks_noisy()

    def steps(self) -> Iterator[bool]:
        """Never ends. Gives True after each piece of work, and False within one."""
        for turn in self._turns():
            with unless_out_of_range():
                for _ in turn:
                    yield False
            self._scanner.best = self.keeper.best
            yield True

    def _turns(self) -> Iterator[Iterator[None]]:
        library, scanner = self._focus.general, self._scanner
        yield self._seed(plain_fits(self.bench, self._focus.for_plain_fits), in_haste=True)
        for turn, scan in enumerate(opening_scans(scanner, library)[self._lane :: self._lanes]):
            yield self._seed(scan(), in_haste=turn * self._lanes < _HASTY_SCANS)
            if turn * self._lanes > 8 and turn % 3 == 0:
                yield self._improve()
        settled = None
        for turn in count():
            self.keeper.archive.widest = min(_FIRST_WIDTH + turn / _TURNS_A_NAT, _LAST_WIDTH)
            yield self._seed(exact_scans(self.bench, library, self._exact_size(turn)))
            self._turns_without_gain += 1
            if (best := self.keeper.best) and best is not settled and turn % 5 == 0:
                yield self._settle(best)
                settled, self._turns_without_gain = self.keeper.best, 0
            yield self._seed(self._rescans()) if self._random.random() < 0.3 else self._improve()

    def _exact_size(self, turn: int) -> int:
        """Of the bank to scan for exact pairs now, or 0. The lanes share these between them."""
        large = 300_000 if len(self._focus.general.names) <= 3 else 100_000
        if turn == 3 and self._lane == 0:
            return 30_000
        is_due = turn == 80 // self._lanes and self._lane == self._lanes - 1
        return large if is_due and not self._looks_noisy() else 0

    def _looks_noisy(self) -> bool:
        """Without noise, a longer formula can always get much closer."""
        best, closest = self.keeper.best, self.keeper.archive.lowest_error
        return best is not None and 0.8 * best.error < closest < 0.2 * self.bench.problem.spread

    def _settle(self, best: Trial) -> Iterator[None]:
        """Tidy a new best to the full, and try other functions of what stands within it."""
        self.keeper.crown(best, thorough=True)
        for index in self._focus.arguments(best.shape):
            if index.key not in self._scanned and len(best.shape) == 1:
                self._scanned.add(index.key)
                yield from self._seed(self._scanner.of_index(index))
                break

    def _parent(self, best_odds: float) -> tuple[Trial, int]:
        """And how often it has been chosen before."""
        random, best = self._random, self.keeper.best
        if self.favourites and random.random() < 0.4:
            return random.choice(self.favourites), 1
        if best and random.random() < best_odds:
            return random.choice([best, *self.keeper.leaders[:3]]), 1
        return self.keeper.archive.choose(random)

    def _rescans(self) -> Iterator[Shape | None]:
        """Cut a piece out of a good formula, and scan for something to fill the gap."""
        shape, rows = loosened(self._parent(0.4)[0].shape), min(FEW_ROWS, self.bench.problem.rows)
        if shape:
            frame, piece = cut_frame(self.bench, shape, rows, self._random)
            library = self._focus.for_piece(piece)
            for _ in range(_SCANS_A_TURN):
                yield from self._scanner.random_scan(library, frame)
                yield None

    def _improve(self) -> Iterator[None]:
        bench, random, best = self.bench, self._random, self.keeper.best
        is_short = best is not None and cost_of(best) < self.keeper.archive.widest + 20
        parent, visits = self._parent(is_short * (0.25 if self._looks_noisy() else 0.1))
        shape = loosened(parent.shape)
        # A narrow peak looks like outliers until it is in the formula.
        weighing = bench.problem.gauge.likeliest(bench.predict(shape), random.random() < 0.6)
        if visits == 0:
            yield from self._offer(islice(simplifications(bench, parent, math.inf), 6), weighing)
            options = list(rewrites(shape))
            yield from self._offer(random.sample(options, min(3, len(options))), weighing)
        library = self._focus.for_shape(shape, weighing.weights)
        if random.random() < (0.6 if visits == 0 else 0.35):
            is_near = best is not None and parent.error < 1.3 * best.error
            yield from self._offer(self._grown(shape, weighing, library, is_near), weighing)
        else:
            yield from self._offer(
                self._editor.edited(shape, library.names, _EDITS_A_TURN), weighing
            )

    def _grown(
        self, shape: Shape, weighing: Weighing, library: Library, is_near: bool
    ) -> Iterator[Shape]:
        """What is left in a fit that `is_near` the best may take every row to see."""
        random, names = self._random, library.names
        rows, size = FEW_ROWS, random.choice([SMALL, MEDIUM, MEDIUM])
        if random.random() < 0.3:
            donors = [shape, shape, self._parent(1)[0].shape, self._parent(0)[0].shape]
            library, size = self._focus.on_parts(shape, random.choice(donors)) or library, SMALL
        if is_near and random.random() < 0.3:
            rows, size = 4000, SMALL
        if random.random() < (0.35 if len(library.leaves) <= 2 else 0.1):
            rows = FEW_ROWS if len(library.leaves) > 2 or library.parts else 400
            terms, logarithms = library.tuned(rows), library.tuned_logarithms(rows)
        else:
            kind = library.modulated if size == MEDIUM and random.random() < 0.3 else library.terms
            terms, logarithms = kind(size, rows), library.logarithms(size, rows)
        growth = Growth(self.bench, shape, weighing.weights[:rows], names, random)
        return growth.shapes(terms, logarithms, _ADDITIONS_A_TURN, 0.003 * 15 ** random.random())

    def _seed(self, shapes: Iterable[Shape | None], in_haste: bool = False) -> Iterator[None]:
        """None marks the end of one scan's results."""
        batch: list[Shape] = []
        for shape in chain(shapes, [None]):
            if shape is None:
                self.keeper.seed(batch, in_haste)
                batch = []
            else:
                batch.append(shape)
            yield

    def _offer(self, shapes: Iterable[Shape], weighing: Weighing) -> Iterator[None]:
        for shape in shapes:
            self.keeper.offer(shape, weighing)
            yield
