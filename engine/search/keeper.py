"""Take in shapes: fit those that are new, follow up the promising ones, and rank the best."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from srtui.engine.arrays import Floats, root_mean_square
from srtui.engine.likeness import curve_margins
from srtui.engine.noise import Weighing
from srtui.engine.ranking import length_of
from srtui.engine.search.archive import Archive, cost_of
from srtui.engine.search.bench import Bench, Trial
from srtui.engine.search.poles import has_false_pole
from srtui.engine.search.shape import (
    CONSTANT_KEY,
    Call,
    Shape,
    has_call,
    has_free_power,
    key_of_shape,
    loosened,
)
from srtui.engine.search.spots import spots, with_free_powers
from srtui.engine.search.tidy import simplifications, snappable, tidied

_MOST_TRIES = 5  # of one shape, from different starts
_MOST_REMEMBERED = 500_000
_RUNNERS_UP, _SEEDS_FOLLOWED_UP = 12, 2
# In the logarithm of the error, how far from the archive's front a shape is followed up.
_SIMPLIFIED_WITHIN, _ROUNDED_WITHIN, _RELAXED_AHEAD = 0.02, 1.0, 0.05


class Keeper:
    def __init__(self, bench: Bench, names: Sequence[str]) -> None:
        """`names` are the inputs that a term is tried with when its powers are set free."""
        self.archive = Archive(bench.problem.rows)
        self.leaders: list[Trial] = []  # tidied, best first
        self._bench, self._names = bench, names
        self._tries: Counter[str] = Counter()
        self._starts: set[int] = set()
        self._tidied: set[str] = set()
        self._rejected: list[tuple[Trial, Floats]] = []

    @property
    def best(self) -> Trial | None:
        return self.leaders[0] if self.leaders else None

    def seed(self, shapes: Iterable[Shape], in_haste: bool = False) -> None:
        """Shapes with no parent, which are kept however they fit. Only the best are followed up."""
        bench, trials = self._bench, []
        for shape in filter(self._is_new, shapes):
            trials.append(bench.fit(shape, bench.problem.gauge.likeliest(bench.predict(shape))))
        for rank, trial in enumerate(sorted(filter(None, trials), key=lambda trial: trial.length)):
            if rank < _SEEDS_FOLLOWED_UP and not in_haste:
                self._follow_up(trial, 0)
            elif not self._is_rejected(trial) or not self.archive.trials:
                self.archive.add(trial)
                if rank == 0 and self._may_lead(trial):
                    self.crown(trial)

    def offer(self, shape: Shape, weighing: Weighing, depth: int = 0) -> None:
        bench, hopeless = self._bench, self.archive.hopeless
        if self._is_new(shape) and (trial := bench.fit(shape, weighing, hopeless=hopeless)):
            self._follow_up(trial, depth)

    def reject(self, rejected: Sequence[Trial]) -> None:
        """From now on these, in any clothes, neither lead nor are built on."""
        if len(rejected) < len(self._rejected):  # what was passed over deserves another try
            self._tries.clear()
            self._starts.clear()
        self._rejected = [(trial, self._bench.predict(trial.shape)) for trial in rejected]
        # The constant stays, so that there is always something to build on.
        self.archive.keep(lambda trial: not self._is_rejected(trial) or trial.key == CONSTANT_KEY)
        self.leaders = [trial for trial in self.leaders if not self._is_rejected(trial)]
        self._tidied.clear()
        for trial in sorted(self.archive.trials, key=lambda trial: trial.length)[:3]:
            self.crown(trial)

    def crown(self, trial: Trial, thorough: bool = False) -> None:
        """Finish it, and give it its place among the leaders."""
        bench, problem = self._bench, self._bench.problem
        self._tidied.add(trial.key)
        trial = bench.polished(trial)
        longest = self.archive.widest + 15
        is_plain = not has_call(trial.key)  # as a line in many inputs is
        if cost_of(trial) < longest or is_plain or trial.error <= problem.finest:
            trial = tidied(bench, trial, thorough=False)
        # So close a fit may well end the run, and must be fit to show.
        is_close = trial.error < 1e-4 * problem.spread and len(trial.standard_errors) <= 5
        if (thorough or is_close or trial.error <= problem.finest) and cost_of(trial) < longest:
            trial = tidied(bench, trial, thorough=True)
        if self._is_rejected(trial):
            return
        self.archive.add(trial)
        if not has_false_pole(trial.shape) and (allowed := bench.within_limits(trial)):
            trial = allowed
            by_key = {leader.key: leader for leader in self.leaders}
            if trial.key not in by_key or trial.length < by_key[trial.key].length - 0.1:
                by_key[trial.key] = trial
            self.leaders = sorted(by_key.values(), key=lambda t: round(t.length, 3))[:_RUNNERS_UP]

    def _is_new(self, shape: Shape) -> bool:
        key = key_of_shape(shape)
        start = hash((key, *_inner_magnitudes(shape)))
        if not shape or start in self._starts or self._tries[key] >= _MOST_TRIES:
            return False
        if len(self._starts) > _MOST_REMEMBERED:
            for memory in (self._starts, self._tries, self._tidied):
                memory.clear()
        self._starts.add(start)
        self._tries[key] += 1
        return True

    def _follow_up(self, trial: Trial, depth: int) -> None:
        bench, archive = self._bench, self.archive
        if self._is_rejected(trial) and archive.trials:
            return
        lag, is_relaxed = archive.lag(trial), has_free_power(trial.key)
        archive.add(trial)
        if self._may_lead(trial):
            self.crown(trial)
        if cost_of(trial) > archive.widest + 15 and lag > -1:
            return
        is_near = lag < (_ROUNDED_WITHIN if is_relaxed and depth < 2 else _SIMPLIFIED_WITHIN)
        if is_near and depth < 6:
            for simpler in islice(simplifications(bench, trial, doubt=15), 3):
                self.offer(simpler, trial.weighing, depth + 1)
        if lag < -_RELAXED_AHEAD and depth < 3 and not is_relaxed and len(self._names) > 1:
            everywhere = spots(loosened(trial.shape))
            for spot in everywhere if len(everywhere) <= 5 else ():
                relaxed = spot.holding(with_free_powers(bench, spot.term, self._names))
                self.offer(relaxed, trial.weighing, depth + 1)

    def _may_lead(self, trial: Trial) -> bool:
        """Whether it would be the best, or nearly, with its constants snapped."""
        best, problem = self.best, self._bench.problem
        if best is None:
            return True
        gap, constants = trial.length - best.length, len(trial.standard_errors)
        if gap > 5 + 20 * constants or (trial.key in self._tidied and gap > -0.1):
            return False
        if best.error <= problem.finest and cost_of(trial) > 2 * cost_of(best):
            return False
        spared = snappable(trial)
        hope = length_of(trial.error, constants - spared, trial.complexity - spared, problem)
        return hope < best.length + 4

    def _is_rejected(self, trial: Trial) -> bool:
        bench, problem = self._bench, self._bench.problem
        for rejected, curve in self._rejected:
            extra = len(trial.standard_errors) - len(rejected.standard_errors)
            equal, idle = curve_margins(max(rejected.error, problem.finest), extra, problem)
            if abs(trial.error - rejected.error) <= idle:
                gaps = (bench.predict(trial.shape) - curve) * rejected.weighing.weights
                is_padded = cost_of(trial) >= cost_of(rejected)
                if root_mean_square(gaps) <= (idle if is_padded else equal):
                    return True
        return False


def _inner_magnitudes(shape: Shape) -> Iterator[int]:
    """Roughly, the constants that a fit could get wrong by starting elsewhere."""
    for term in shape:
        for base, _, _ in term.factors:
            if isinstance(base, Call):
                grain = 4 if base.name in ("sin", "cos") else 0.5
                for inner in base.argument:
                    if 0 < abs(inner.scale) < math.inf:
                        yield 2 * round(math.log(abs(inner.scale)) * grain) + (inner.scale > 0)
                yield from _inner_magnitudes(base.argument)
