"""Sums and ratios of the model's terms. A line that fits badly may hold a good term.

Nothing here makes up a function or a power. It loads Numba, so only the model's process imports it.
"""

import math
from collections.abc import Iterator

import numpy as np

from srtui.engine.candidate import Proposal
from srtui.engine.formula.tree import Node, constant_names
from srtui.engine.opro.pool import BANK_ROWS, Pool
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing
from srtui.engine.search import scans
from srtui.engine.search.bench import Bench, unless_out_of_range
from srtui.engine.search.frames import Frame, opening
from srtui.engine.search.keeper import Keeper
from srtui.engine.search.shape import Shape, Term, loosened, product, swapped, times, total
from srtui.engine.search.spelling import to_shape
from srtui.engine.search.subsets import Reach

_ROWS = 300
_OLD_TERMS_A_ROUND = 16
_PROPOSED_A_ROUND = 3
_BETTER = 0.99  # a shape is proposed again if its error falls to this


class Blender:
    def __init__(self, problem: Problem, briefing: Briefing) -> None:
        self.problem = problem
        self.bench = bench = Bench(problem.first_rows(_ROWS), briefing.seed[0])
        self._keeper = Keeper(bench, names=())
        self._weighing = bench.problem.gauge.first_guesses()[-1]
        self._pool = Pool(bench, self._weighing)
        self._proposed: dict[str, float] = {}
        self._rejected: list[str] = []
        # After a resume, its earlier lines are all that is left of its terms.
        self._waiting = [c.skeleton for c in briefing.best if c.source == "llm"]

    def take(self, skeleton: Node) -> None:
        self._waiting.append(skeleton)

    def blend(self, briefing: Briefing, random: np.random.Generator) -> Iterator[Proposal | None]:
        with unless_out_of_range():
            self._hear(briefing)
        known = list(self._pool.written.values())
        terms = [known[place] for place in random.permutation(len(known))[:_OLD_TERMS_A_ROUND]]
        while self._waiting:
            with unless_out_of_range():
                terms += self._new_terms(self._waiting.pop())
            yield None
        with unless_out_of_range():
            self._keeper.seed(self._best_subsets(random))
        for term in terms:
            with unless_out_of_range():
                self._try_beside_the_best(term, random)
            yield None
        for trial in self._keeper.leaders[:_PROPOSED_A_ROUND]:
            if trial.error < _BETTER * self._proposed.get(trial.key, math.inf):
                self._proposed[trial.key] = trial.error
                yield self.bench.proposal(trial, "llm")

    def _hear(self, briefing: Briefing) -> None:
        if (rejected := [candidate.key for candidate in briefing.rejected]) != self._rejected:
            self._rejected = rejected
            self._keeper.reject(list(filter(None, map(self.bench.adopted, briefing.rejected))))

    def _new_terms(self, skeleton: Node) -> list[Term]:
        unknown = dict.fromkeys(constant_names(skeleton), math.nan)
        shape = loosened(to_shape(skeleton, unknown, self.bench.inputs))
        self._keeper.offer(shape, self._weighing)
        return self._pool.add(shape)

    def _best_subsets(self, random: np.random.Generator) -> Iterator[Shape]:
        bank, best = self._pool.bank(), self._keeper.best
        weighing = best.weighing if best and random.random() < 0.5 else self._weighing
        weights = weighing.weights[:BANK_ROWS]
        reach = Reach(depth=int(random.integers(3, 9)), width=3, price=0.005 * 8 ** random.random())
        if plain := opening(Frame("plain"), self.bench, weights):
            yield from scans.sums(plain, bank, reach)
            yield from filter(self._has_no_pole, scans.ratios(plain, bank, reach))

    def _has_no_pole(self, shape: Shape) -> bool:
        """A free denominator would bend the curve to one row by passing through zero beside it."""
        below = (f for term in shape for f in term.factors if f.power < 0)
        signs = (
            np.sign(self.bench.predict((product(1.0, [f._replace(power=1.0)]),))) for f in below
        )
        return not any(np.ptp(sign) for sign in signs)

    def _try_beside_the_best(self, term: Term, random: np.random.Generator) -> None:
        """Added to the best, and in a good fit in place of one term, or times it."""
        if not (leaders := self._keeper.leaders):
            return
        best, other = leaders[0], leaders[int(random.integers(len(leaders)))].shape
        place = int(random.integers(len(other)))
        changes = [(*best.shape, term), swapped(other, place, term)]
        if len(term.factors) == 1:
            changes.append(swapped(other, place, times(other[place], term)))
        for terms in changes:
            self._keeper.offer(loosened(total(terms)), best.weighing)
