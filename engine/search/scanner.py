"""Which scans to run: a fixed opening, cheapest first, and then scans drawn at random."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.search import pairs, scans
from srtui.engine.search.bank import Bank, joined
from srtui.engine.search.indices import roughness
from srtui.engine.search.bench import Bench, Trial
from srtui.engine.search.calculus import log_sizes
from srtui.engine.search.frames import WRAPPERS, Frame, Opening, opening
from srtui.engine.search.library import Library
from srtui.engine.search.shape import Input, Shape, Term, constant, product, scaled, total
from srtui.engine.search.subsets import Reach

FEW_ROWS, _INDEX_ROWS = 128, 256
SMALL, MEDIUM, LARGE = 600, 4000, 25_000
Scan = Callable[[], Iterator[Shape | None]]
_WRAPPER_ODDS = {"plain": 8, "inverse": 5, "root": 3, "inverse root": 2.5, "exp": 2}
_COMMON = ("plain", "inverse", "root", "inverse root")


class Scanner:
    def __init__(self, bench: Bench, names: Sequence[str], random: Random) -> None:
        self._names = names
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
        for tolerance, kind in ((0.5, library.monomials), (0.06, library.terms)):
            for name in _COMMON:
                scans.append(partial(self._over_power_law, library, name, tolerance, kind, MEDIUM, deep))
        scans.append(partial(self._tuned, library, plain, Reach(4, 3, 0.01)))
        for name in WRAPPERS:
            scans.append(partial(self._sums, library, Frame(name), MEDIUM, Reach(4, 2, 0.02)))
            if name not in _COMMON and "square" not in name:
                scans.append(partial(self._products, library, Frame(name), SMALL, quick))
        scans += [partial(self._polynomials, library, Frame(name)) for name in (*_COMMON[1:], "exp", "log")]
        scans.append(partial(self._ratios, library, plain, SMALL, Reach(5, 3, 0.02)))
        return scans

    def random_scan(self, library: Library, frame: Frame) -> Iterator[Shape | None]:
        random = self._random
        name = random.choices(list(WRAPPERS), [_WRAPPER_ODDS.get(n, 0.5) for n in WRAPPERS])[0]
        price = 0.004 * 12 ** random.random()
        size = random.choices([SMALL, MEDIUM, LARGE], [3, 5, 0 if library.parts else 1])[0]
        frame, draw = frame._replace(wrapper=name), random.random()
        if random.random() < (0.25 if len(library.leaves) <= 2 else 0.03):
            return self._tuned(library, frame, Reach(4, 3, price))
        if draw < 0.15 and frame.gap is None:
            tolerance = random.choice([0.03, 0.1, 0.25, 0.5])
            kind = random.choice([library.monomials, library.terms])
            return self._over_power_law(library, name, tolerance, kind, max(size, MEDIUM), Reach(8, 3, price))
        if draw < 0.45:
            frame = frame._replace(wrapper="plain") if name in _COMMON else frame
            return self._products(library, frame, size, Reach(2, random.choice([2, 5]), price))
        if draw < 0.5:
            return self._polynomials(library, frame)
        if draw < 0.56:
            return self._ratios(library, frame, SMALL, Reach(5, 3, price))
        return self._sums(library, frame, size, Reach(4, 2, price))

    def exact_scans(self, library: Library, size: int) -> Iterator[Shape | None]:
        """Every pair of `size` expressions, which only data without noise can single out."""
        bench, enumeration = self._bench, library.enumeration
        yield from enumeration.grow(size)
        rows = min(pairs.ROWS + len(library.names), len(bench.target))
        values = enumeration.values(bench.first_rows(rows), len(enumeration))
        _, is_term, is_factor, _ = enumeration.kinds()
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

    def indices(self, library: Library) -> list[Term]:
        """Combinations of inputs of which the target may be a function, times a power law."""
        bench, found = self._bench, []
        if len(library.names) < 2 or not (hole := opening(Frame("plain"), bench, self._relative_weights(_INDEX_ROWS, 0.1))):
            return []
        bank = joined([library.monomials(MEDIUM, _INDEX_ROWS), library.sums(SMALL, _INDEX_ROWS)])
        logs = scans.Products(bench, library.names, hole)
        for target, given, weights in (
            (logs.target, logs.given[:, 1:], logs.weights),
            (np.argsort(np.argsort(hole.target)).astype(float), logs.given[:, :0], np.ones(len(hole.target))),
        ):
            errors = roughness(bank.values[1:], target, given, weights)
            best = int(np.argmin(np.log(errors + 1e-300) + 0.005 * bank.costs[1:]))
            if errors[best] < 0.7 * np.median(errors):
                found.append(bank.describe(best + 1))
        return found

    def of_one_index(self, library: Library) -> Iterator[Shape]:
        """The library's one part is the index."""
        plain, reach = Frame("plain"), Reach(2, 3, 0.01)
        yield from self._products(library, plain, SMALL, reach)
        yield from self._tuned(library, plain, Reach(3, 3, 0.01))
        if hole := self._opening(plain):
            tuned = library.tuned(FEW_ROWS)
            banks = library.tuned_logarithms(FEW_ROWS), tuned
            yield from scans.Products(self._bench, self._names, hole).scan(*banks, reach)

    def power_laws(self, library: Library) -> Iterator[Shape]:
        for weights in (self._relative_weights(None), self._bench.problem.weights):
            if hole := opening(Frame("plain"), self._bench, weights):
                logs = scans.Products(self._bench, library.names, hole)
                yield from logs.shapes([], logs.powers())

    def _with_all(self, library: Library) -> Sequence[str]:
        """The inputs of a power law. A library of parts leaves out some that it may need."""
        return self._names if library.parts else library.names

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
        if len(library.leaves) <= 2 and (hole := self._opening(frame)):
            yield from scans.ladder(hole, library.polynomials(FEW_ROWS))

    def _ratios(self, library: Library, frame: Frame, size: int, reach: Reach) -> Iterator[Shape]:
        if hole := self._opening(frame):
            yield from scans.ratios(hole, library.monomials(size, FEW_ROWS), reach)

    def _products(self, library: Library, frame: Frame, size: int, reach: Reach) -> Iterator[Shape]:
        if hole := self._opening(frame):
            banks = library.logarithms(size, FEW_ROWS), library.terms(min(size, MEDIUM), FEW_ROWS)
            yield from scans.Products(self._bench, self._with_all(library), hole).scan(*banks, reach)

    def _over_power_law(self, library: Library, name: str, tolerance: float, kind: Callable[[int, int], Bank], size: int, reach: Reach) -> Iterator[Shape]:
        """Divide out the powers that look round, or all of them rounded, and scan what is left."""
        random = self._random
        if not (hole := opening(Frame("plain"), self._bench, self._relative_weights(None, random.choice([0, 0.3, 0.7])))):
            return
        names = self._with_all(library)
        powers = scans.Products(self._bench, names, hole).powers()
        step = random.choice([1, 0.5]) if "root" in name else 1
        kept = [p if abs(p - round(p / step) * step) <= tolerance else 0 for p in powers]
        frame = Frame(name, scans.monomial(self._bench, names, kept, step))
        if hole := self._opening(frame):
            yield from scans.sums(hole, kind(size, FEW_ROWS), reach)
