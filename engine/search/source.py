"""The search as a source of formulas. It loads Numba, so only its own processes import it."""

import gc
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.fit.precompile import precompile
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing, Host
from srtui.engine.search.bench import Trial, unless_out_of_range
from srtui.engine.search.explorer import Explorer
from srtui.engine.search.filling import Filler
from srtui.engine.search.poles import has_false_pole
from srtui.engine.search.tidy import tidied, with_shared_scale

_STEPS_A_ROUND = 400
_FIRST_ROWS, _ROWS_GROWTH = 1000, 4
_ADOPTED_A_ROUND, _OF_THE_FRONT_A_ROUND = 8, 4
_BETTER = 0.99  # a shape is proposed again if its error falls to this


class Search:
    description = "search"

    def __init__(self, host: Host) -> None:
        precompile(host.report)
        np.seterr(all="ignore")
        # Shapes are very many small tuples, which the collector would scan all the time.
        gc.freeze()
        gc.set_threshold(50_000, 2, 5)
        self._problem: Problem | None = None
        self.fits = 0

    def propose(self, problem: Problem, briefing: Briefing) -> Iterator[Proposal | None]:
        if problem.aim.template:
            yield from self._fill(problem, briefing)
            return
        if problem is not self._problem:
            self._problem = problem
            self._begin(problem, _FIRST_ROWS, briefing)
        elif self._explorer.has_settled and self._rows < 0.9 * problem.rows:
            self._begin(problem, self._rows * _ROWS_GROWTH, briefing)
        keeper, bench = self._explorer.keeper, self._explorer.bench
        counted = bench.fits
        with unless_out_of_range():
            self._hear(briefing)
        for is_between_tasks in islice(self._steps, _STEPS_A_ROUND):
            yield from self._news(keeper.leaders[:1] if is_between_tasks else [])
            self.fits, counted = self.fits + bench.fits - counted, bench.fits
            yield None
        yield from self._news(keeper.leaders[:4])
        with unless_out_of_range():
            yield from self._news(self._tidy_front())

    def _fill(self, problem: Problem, briefing: Briefing) -> Iterator[Proposal | None]:
        if problem is not self._problem:
            self._problem, rows = problem, problem.first_rows(_FIRST_ROWS)
            self._filler = Filler(rows, briefing.seed[0], briefing.lane, briefing.lanes)
            self._fillings = self._filler.steps()
        counted = self._filler.fits
        yield from islice(self._fillings, _STEPS_A_ROUND)
        self.fits += self._filler.fits - counted

    def _begin(self, problem: Problem, rows: int, briefing: Briefing) -> None:
        """A few rows show the main law soonest, and more rows then show what is faint."""
        self._rows = rows
        self._explorer = Explorer(
            problem.first_rows(rows), briefing.seed[0], briefing.lane, briefing.lanes
        )
        self._steps = self._explorer.steps()
        self._adopted: set[str] = set()
        self._verdicts: tuple[list[str], list[str]] = ([], [])
        self._proposed: dict[str, float] = {}
        self._fronted: set[str] = set()

    def _hear(self, briefing: Briefing) -> None:
        explorer = self._explorer
        verdicts = [c.key for c in briefing.accepted], [c.key for c in briefing.rejected]
        if verdicts[0] != self._verdicts[0]:
            explorer.favourites = self._fitted(briefing.accepted)
        if verdicts[1] != self._verdicts[1]:
            explorer.keeper.reject(self._fitted(briefing.rejected))
        self._verdicts = verdicts
        # Each source's best, or the search's own would crowd out the models' and the user's.
        ours = [c for c in briefing.best if c.source == "search"][:3]
        theirs = [c for c in briefing.best if c.source != "search"]
        new = [c for c in ours + theirs if c.key not in self._adopted][:_ADOPTED_A_ROUND]
        self._adopted.update(candidate.key for candidate in new)
        for trial in self._fitted(new):
            # Its credit stays with its source, unless the search improves on it.
            self._proposed.setdefault(trial.key, trial.error)
            explorer.keeper.seed([trial.shape])

    def _fitted(self, candidates: Iterable[Candidate]) -> list[Trial]:
        return list(filter(None, map(self._explorer.bench.adopted, candidates)))

    def _tidy_front(self) -> Iterator[Trial]:
        """A few of the best for their size, simplest first."""
        bench, best = self._explorer.bench, self._explorer.keeper.best
        front = self._explorer.keeper.archive.front(best.complexity + 15 if best else 0)
        for trial in [t for t in front if t.key not in self._fronted][:_OF_THE_FRONT_A_ROUND]:
            self._fronted.add(trial.key)
            if not has_false_pole((trial := tidied(bench, trial, thorough=False)).shape):
                yield trial

    def _news(self, trials: Iterable[Trial]) -> Iterator[Proposal]:
        for trial in trials:
            if trial.error < _BETTER * self._proposed.get(trial.key, np.inf):
                self._proposed[trial.key] = trial.error
                is_lead = trial is self._explorer.keeper.best
                for shape in filter(None, (with_shared_scale(trial), trial.shape)):
                    proposal = self._explorer.bench.proposal(replace(trial, shape=shape), "search")
                    yield replace(proposal, is_lead=is_lead)
                    is_lead = False  # or the longer spelling would be fitted first
