"""Which scans to run: a fixed opening, cheapest first, and then scans drawn at random."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.search import pairs, scans
from srtui.engine.search.bench import Bench, Trial
from srtui.engine.search.calculus import log_sizes
from srtui.engine.search.frames import WRAPPERS, Frame, Opening, opening
from srtui.engine.search.library import Library
from srtui.engine.search.shape import Input, Shape, constant, product, scaled, total
from srtui.engine.search.subsets import Reach

FEW_ROWS = 128
SMALL, MEDIUM, LARGE = 600, 4000, 25_000
Scan = Callable[[], Iterator[Shape | None]]
_WRAPPER_ODDS = {"plain": 8, "inverse": 5, "root": 3, "inverse root": 2.5, "exp": 2}
_COMMON = ("plain", "inverse", "root", "inverse root")


class Scanner:
    def __init__(self, bench: Bench, random: Random) -> None:
        self._bench, self._random = bench, random
        self.best: Trial | None = None

    def opening_scans(self, library: Library) -> list[Scan]:
        """In order of their odds for the time that they take."""
        plain, quick, deep = Frame("plain"), Reach(3, 2, 0.02), Reach(8, 3, 0.01)
        scans: list[Scan] = [
            partial(self._polynomials, library, plain),
            partial(self._products, library, plain, SMALL, Reach(2, 2, 0.02)),
            partial(self._sums, library, plain, SMALL, quick),
            partial(self._ladder, library, plain),
            partial(self._products, library, plain, MEDIUM, Reach(3, 3, 0.02)),
        ]
        for name in _COMMON:
            scans.append(partial(self._over_power_law, library, name, deep))
        scans.append(partial(self._tuned, library, plain, Reach(4, 3, 0.01)))
        for name in WRAPPERS:
            scans.append(partial(self._sums, library, Frame(name), MEDIUM, Reach(4, 2, 0.02)))
            if name not in _COMMON and "square" not in name:
                scans.append(partial(self._products, library, Frame(name), SMALL, quick))
        scans += [partial(self._polynomials, library, Frame(name)) for name in (*_COMMON[1:], "exp", "log")]
        scans.append(partial(self._ratios, library, plain, SMALL, Reach(5, 3, 0.02)))
        return scans

    def random_scan(self, library: Library, parent: Shape) -> Iterator[Shape | None]:
        random = self._random
        name = random.choices(list(WRAPPERS), [_WRAPPER_ODDS.get(n, 0.5) for n in WRAPPERS])[0]
        price = 0.004 * 12 ** random.random()
        size = random.choices([SMALL, MEDIUM, LARGE], [3, 5, 1])[0]
        frame, draw = self._frame_from(parent, name), random.random()
        if draw < 0.2:
            return self._over_power_law(library, name, Reach(8, 3, price))
        if draw < 0.45:
            frame = frame._replace(wrapper="plain") if name in _COMMON else frame
            return self._products(library, frame, size, Reach(3, random.choice([2, 5]), price))
        if draw < 0.52:
            return self._polynomials(library, frame)
        if draw < 0.6:
            return self._ratios(library, frame, SMALL, Reach(5, 3, price))
        if draw < 0.65:
            return self._tuned(library, frame, Reach(3, 2, price))
        return self._sums(library, frame, size, Reach(4, 3, price))

    def exact_scans(self, library: Library, size: int) -> Iterator[Shape | None]:
        """Every pair of `size` expressions, which only data without noise can single out."""
        bench, enumeration = self._bench, library.enumeration
        yield from enumeration.grow(size)
        rows = min(pairs.ROWS + len(library.names), len(bench.target))
        values = enumeration.values(bench.first_rows(rows), len(enumeration))
        _, is_term, is_factor = enumeration.kinds()
        finite = np.abs(values).max(axis=1) < 1e100
        terms, factors = np.flatnonzero(is_term & finite), np.flatnonzero(is_factor & finite)
        addends, logarithms = values[terms], log_sizes(values[factors])
        yield None
        inputs = [bench.variable(name) for name in library.names]
        linear = np.column_stack([np.ones(rows), *(bench.columns[n][:rows] for n in library.names)])
        for name in WRAPPERS:
            if not (hole := opening(Frame(name), bench, self._relative_weights(rows))):
                continue
            for chosen, found, given in pairs.exact_pairs(addends, hole.target, linear, hole.weights):
                parts = [*map(enumeration.term, terms[chosen]), constant(1.0), *inputs]
                yield hole.frame.filled(total(map(scaled, parts, [*found.tolist(), *given.tolist()])))
            yield None
            if name == "plain" or name in ("log", "asin", "acos", "atan"):
                logs = scans.Products(bench, library.names, hole)
                both = np.concatenate([logarithms, addends[: len(logarithms)]])
                entries = np.concatenate([factors, terms])
                for chosen, found, given in pairs.exact_pairs(both, logs.target, logs.given, np.sign(logs.weights)):
                    described = map(enumeration.term, entries[chosen])
                    is_power = (chosen < len(factors)).tolist()
                    yield from logs.shapes(list(zip(described, found.tolist(), is_power, strict=True)), given[1:].tolist())
                yield None

    def power_laws(self, library: Library) -> Iterator[Shape]:
        for weights in (self._relative_weights(None), self._bench.problem.weights):
            if hole := opening(Frame("plain"), self._bench, weights):
                logs = scans.Products(self._bench, library.names, hole)
                yield from logs.shapes([], logs.powers())

    def _frame_from(self, parent: Shape, name: str) -> Frame:
        """Keep some terms of a formula, and some factors of another of its terms."""
        random = self._random
        term = random.choice(parent)
        outside = tuple(t for t in parent if t is not term and random.random() < 0.4)
        share, only_inputs = random.choice([0, 0.5, 0.8, 1]), random.random() < 0.5
        factors = (f for f in term.factors if isinstance(f.base, Input) or not only_inputs)
        kept = [f for f in factors if random.random() < share and not f.free]
        return Frame(name, product(1.0, kept), outside)

    def _relative_weights(self, rows: int | None, floor: float = 0.2) -> Floats:
        sizes = np.abs(self._bench.target)
        weights: Floats = 1 / np.maximum(sizes, np.quantile(sizes[sizes > 0], floor))
        return weights[:rows]

    def _opening(self, frame: Frame) -> Opening | None:
        weights = self._bench.problem.weights[:FEW_ROWS]
        if self.best and self._random.random() < 0.6:
            weights = self.best.weighing.weights[:FEW_ROWS]
        elif self._random.random() < 0.7:
            weights = self._relative_weights(FEW_ROWS, self._random.choice([0, 0.2, 0.5]))
        return opening(frame, self._bench, weights)

    def _sums(self, library: Library, frame: Frame, size: int, reach: Reach) -> Iterator[Shape]:
        if hole := self._opening(frame):
            yield from scans.sums(hole, library.terms(size, FEW_ROWS), reach)

    def _tuned(self, library: Library, frame: Frame, reach: Reach) -> Iterator[Shape]:
        if hole := self._opening(frame):
            yield from scans.sums(hole, library.with_tuned(SMALL, FEW_ROWS), reach)

    def _polynomials(self, library: Library, frame: Frame) -> Iterator[Shape]:
        if hole := self._opening(frame):
            yield from scans.sums(hole, library.polynomials(FEW_ROWS), Reach(12, 1, 0.005))

    def _ladder(self, library: Library, frame: Frame) -> Iterator[Shape]:
        if len(library.names) <= 2 and (hole := self._opening(frame)):
            yield from scans.ladder(hole, library.polynomials(FEW_ROWS))

    def _ratios(self, library: Library, frame: Frame, size: int, reach: Reach) -> Iterator[Shape]:
        if hole := self._opening(frame):
            yield from scans.ratios(hole, library.monomials(size, FEW_ROWS), reach)

    def _products(self, library: Library, frame: Frame, size: int, reach: Reach) -> Iterator[Shape]:
        if hole := self._opening(frame):
            banks = library.logarithms(size, FEW_ROWS), library.terms(min(size, MEDIUM), FEW_ROWS)
            yield from scans.Products(self._bench, library.names, hole).scan(*banks, reach)

    def _over_power_law(self, library: Library, name: str, reach: Reach) -> Iterator[Shape]:
        """Divide out the powers that look round, or all of them rounded, and scan what is left."""
        random = self._random
        if not (hole := opening(Frame("plain"), self._bench, self._relative_weights(None, random.choice([0, 0.3, 0.7])))):
            return
        powers = scans.Products(self._bench, library.names, hole).powers()
        tolerance = random.choice([0.03, 0.1, 0.25, 0.5])
        step = random.choice([1, 0.5]) if "root" in name else 1
        kept = [p if abs(p - round(p / step) * step) <= tolerance else 0 for p in powers]
        frame = Frame(name, scans.monomial(self._bench, library.names, kept, step))
        if hole := self._opening(frame):
            kind = random.choice([library.monomials, library.monomials, library.terms])
            yield from scans.sums(hole, kind(random.choice([MEDIUM, MEDIUM, LARGE]), FEW_ROWS), reach)
