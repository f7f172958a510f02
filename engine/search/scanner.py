"""Put a frame, a weighting of the rows and a bank together, and scan."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.search import scans
from srtui.engine.search.bank import Bank, joined
from srtui.engine.search.bench import Bench, Trial
from srtui.engine.search.frames import COMMON_WRAPPERS, WRAPPERS, Frame, Opening, opening
from srtui.engine.search.indices import roughness
from srtui.engine.search.library import FEW_ROWS, LARGE, MEDIUM, SMALL, Library, logarithms_of
from srtui.engine.search.shape import Shape, Term, times
from srtui.engine.search.subsets import Reach
from srtui.engine.search.tunings import tuned_banks

_INDEX_ROWS = 256
_PLAIN = Frame("plain")
_WRAPPER_ODDS = {"plain": 8, "inverse": 5, "root": 3, "inverse root": 2.5, "exp": 2}


class Scanner:
    def __init__(self, bench: Bench, names: Sequence[str], random: Random) -> None:
        self._bench, self._names, self._random = bench, names, random
        self.best: Trial | None = None

    def random_scan(self, library: Library, frame: Frame) -> Iterator[Shape]:
        random = self._random
        name = random.choices(list(WRAPPERS), [_WRAPPER_ODDS.get(n, 0.5) for n in WRAPPERS])[0]
        price, width = 0.004 * 12 ** random.random(), random.choice([4, 4, 10])
        size = random.choices([SMALL, MEDIUM, LARGE], [3, 5, 0 if library.parts else 1])[0]
        frame, draw = frame._replace(wrapper=name), random.random()
        if random.random() < (0.25 if len(library.leaves) <= 2 else 0.03):
            return self.tuned(library, frame, Reach(4, 3, price))
        if draw < 0.15 and frame.gap is None:
            tolerance = random.choice([0.03, 0.1, 0.25, 0.5])
            bank = partial(
                random.choice([library.monomials, library.terms, library.modulated]),
                max(size, MEDIUM),
            )
            return self.over_power_law(library, name, tolerance, bank, Reach(7, width, price))
        if draw < 0.45:
            frame = frame._replace(wrapper="plain") if name in COMMON_WRAPPERS else frame
            return self.products(library, frame, size, Reach(2, random.choice([2, 5]), price))
        if draw < 0.5:
            return self.polynomials(library, frame)
        if draw < 0.56:
            return self.ratios(library, frame, Reach(5, 3, price))
        if draw < 0.68:
            return self.modulated(library, frame, Reach(5, width, price))
        return self.sums(library, frame, size, Reach(4, width // 2, price))

    def sums(self, library: Library, frame: Frame, size: int, reach: Reach) -> Iterator[Shape]:
        if hole := self._opening(frame):
            yield from scans.sums(hole, library.terms(size, FEW_ROWS), reach)

    def modulated(self, library: Library, frame: Frame, reach: Reach) -> Iterator[Shape]:
        if hole := self._opening(frame):
            yield from scans.sums(hole, library.modulated(MEDIUM, FEW_ROWS), reach)

    def tuned(self, library: Library, frame: Frame, reach: Reach) -> Iterator[Shape]:
        if hole := self._opening(frame):
            yield from scans.sums(hole, library.with_tuned(SMALL, FEW_ROWS), reach)

    def polynomials(self, library: Library, frame: Frame) -> Iterator[Shape]:
        if hole := self._opening(frame):
            yield from scans.sums(hole, library.polynomials(FEW_ROWS), Reach(12, 1, 0.005))

    def ladder(self, library: Library, frame: Frame) -> Iterator[Shape]:
        if len(library.leaves) <= 2 and (hole := self._opening(frame)):
            yield from scans.ladder(hole, library.polynomials(FEW_ROWS))

    def ratios(self, library: Library, frame: Frame, reach: Reach) -> Iterator[Shape]:
        if hole := self._opening(frame):
            yield from scans.ratios(hole, library.monomials(SMALL, FEW_ROWS), reach)

    def products(self, library: Library, frame: Frame, size: int, reach: Reach) -> Iterator[Shape]:
        if hole := self._opening(frame):
            products = scans.Products(self._bench, self._inputs(library), hole)
            yield from products.scan(
                library.in_products(size, FEW_ROWS), len(library.logarithms(size, FEW_ROWS)), reach
            )

    def over_power_law(
        self,
        library: Library,
        name: str,
        tolerance: float,
        bank: Callable[[int], Bank],
        reach: Reach,
    ) -> Iterator[Shape]:
        """Divide out the powers that are within `tolerance` of round, and scan what is left."""
        bench, random, names = self._bench, self._random, self._inputs(library)
        if hole := opening(_PLAIN, bench, bench.relative_weights(random.choice([0, 0.3, 0.7]))):
            powers = scans.Products(bench, names, hole).powers()
            step = random.choice([1, 0.5]) if "root" in name else 1
            kept = [p if abs((p / step + 0.5) % 1 - 0.5) * step <= tolerance else 0 for p in powers]
            if hole := self._opening(Frame(name, scans.monomial(bench, names, kept, step))):
                yield from scans.sums(hole, bank(FEW_ROWS), reach)

    def of_likely_indices(self, library: Library) -> Iterator[Shape]:
        for index in self._indices(library):
            yield from self.of_index(index)

    def of_index(self, index: Term) -> Iterator[Shape]:
        """Functions of one combination of the inputs, alone or times a power law."""
        bench, own = self._bench, Library(self._bench, (), [index])
        yield from self.products(own, _PLAIN, SMALL, Reach(2, 3, 0.01))
        yield from self.tuned(own, _PLAIN, Reach(3, 3, 0.01))
        if not (hole := self._opening(_PLAIN)):
            return
        # A grid is too coarse to choose between families, so the best of each is fitted.
        products, one = scans.Products(bench, self._names, hole), Reach(1, 1, 0.0)
        for family in tuned_banks(index, bench.first_rows(FEW_ROWS), 0, fine=True):
            logarithms = logarithms_of(family)
            yield from products.scan(logarithms, len(logarithms), one, steps=(1,))
            if len(self._names) == 1:
                yield from scans.sums(hole, family, one, with_constant=True)

    def _indices(self, library: Library) -> Iterator[Term]:
        bench = self._bench
        hole = opening(_PLAIN, bench, bench.relative_weights(0.1)[:_INDEX_ROWS])
        if len(library.names) < 2 or not hole:
            yield from library.leaves[:1]
            return
        bank = joined([library.monomials(MEDIUM, _INDEX_ROWS), library.sums(SMALL, _INDEX_ROWS)])
        logs = scans.Products(bench, library.names, hole)
        ranks = np.argsort(np.argsort(hole.target)).astype(float)
        for target, given, weights in (
            (logs.target, logs.given[:, 1:], logs.weights),
            (ranks, logs.given[:, :0], np.ones(len(ranks))),
        ):
            score = partial(roughness, target=target, given=given, weights=weights)
            errors = score(bank.values[1:])  # entry 0 is the constant
            best = int(np.argmin(np.log(errors + 1e-300) + 0.005 * bank.costs[1:]))
            if errors[best] < 0.7 * np.median(errors):
                yield self._climbed(bank.describe(best + 1), errors[best], library, score)

    def _climbed(
        self, index: Term, error: float, library: Library, score: Callable[[Floats], Floats]
    ) -> Term:
        """Times one input after another, for as long as that makes the target smoother."""
        bench = self._bench
        steps = [bench.variable(name, power) for name in library.names for power in (1, -1)]
        while True:
            others = [other for step in steps if (other := times(index, step)).factors]
            errors = score(np.array([bench.predict((other,))[:_INDEX_ROWS] for other in others]))
            if not errors.min() < 0.9 * error:
                return index
            index, error = others[int(np.argmin(errors))], errors.min()

    def _inputs(self, library: Library) -> Sequence[str]:
        """For a power law. A library of parts leaves out some that it may need."""
        return self._names if library.parts else library.names

    def _opening(self, frame: Frame) -> Opening | None:
        """Exact data suits any weighting, and each brings other formulas to the top."""
        weights = self._bench.problem.weights
        if self.best and self._random.random() < 0.6:
            weights = self.best.weighing.weights
        elif self._random.random() < 0.7:
            weights = self._bench.relative_weights(self._random.choice([0, 0.2, 0.5]))
        return opening(frame, self._bench, weights[:FEW_ROWS])
