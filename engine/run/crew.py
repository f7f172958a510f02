"""The run's side of each worker: what it has been given, and what to do when it dies."""

import math
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from srtui.engine.candidate import Proposal
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing, SourcePlan
from srtui.engine.run.process import Process, Workers
from srtui.engine.run.services import Interrupt, Posed, serve_fits, serve_proposals
from srtui.engine.run.work import Progress
from srtui.engine.source_names import Source

MOST_CRASHES = 3
# The screen comes first, then the fits, then new proposals. Much lower, and any other job on
# the machine would starve them.
_FITTER_NICENESS, _SOURCE_NICENESS = 2, 5
_FAIR_MOMENT = 0.3  # seconds
_FITS_IN_FLIGHT = 2  # few, so that a change of problem leaves little stale work


class FitterHand:
    """Holds each proposal until its answer is in, so that a crash loses none."""

    def __init__(self, workers: Workers) -> None:
        self.process: Process | None = None
        self.activity = ""
        self.crashes = 0  # since the last answer
        self._workers = workers
        self._problem: Problem | None = None
        self._waiting: deque[Proposal] = deque()
        self._sent = 0
        self._first_answer = math.inf

    @property
    def is_idle(self) -> bool:
        return not self._waiting

    @property
    def is_warming_up(self) -> bool:
        """Whether it has yet to be given a fair moment: the workers are slow to start."""
        return time.monotonic() < self._first_answer + _FAIR_MOMENT

    def waiting_from(self, source: Source) -> list[Proposal]:
        return [proposal for proposal in self._waiting if proposal.source == source]

    def add(self, proposal: Proposal) -> None:
        """The user's come first, then a source's new best, which outdoes its earlier ones."""
        place = self._sent
        while place < len(self._waiting) and self._waiting[place].source == "user":
            place += 1
        is_urgent = proposal.source == "user" or proposal.is_lead
        self._waiting.insert(place if is_urgent else len(self._waiting), proposal)

    def clear(self) -> None:
        self._waiting.clear()
        self._sent = 0

    def feed(self, problem: Problem, seed: int) -> None:
        if self.crashes >= MOST_CRASHES:
            return
        if self.process is None:
            self.process = self._workers.start(serve_fits, _FITTER_NICENESS)
            self._problem = None
        if problem is not self._problem:
            self.process.send(Posed(problem, seed))
            self._problem = problem
        while self._sent < min(len(self._waiting), _FITS_IN_FLIGHT):
            self.process.send(self._waiting[self._sent])
            self._sent += 1

    def take_answered(self) -> Proposal:
        self.activity, self.crashes = "", 0
        self._first_answer = min(self._first_answer, time.monotonic())
        self._sent -= 1
        return self._waiting.popleft()

    def crashed(self) -> None:
        self.process, self.activity, self._sent = None, "", 0
        self.crashes += 1
        if self.crashes > 1 and self._waiting:  # twice on one proposal is no accident
            self._waiting.popleft()


class SourceHand:
    """For one of a source's processes."""

    def __init__(self, plan: SourcePlan, workers: Workers, jobs: int, lane: int) -> None:
        self.plan = plan
        self.lane = lane
        self.process: Process | None = None
        self.activity = ""
        self.is_ready = False
        self.has_failed = False
        self.is_unloaded = False
        self.round: Briefing | None = None
        self._workers = workers
        self._jobs = jobs
        self._problem: Problem | None = None
        self._crashes = 0

    @property
    def is_available(self) -> bool:
        return not (self.has_failed or self.is_unloaded)

    def is_seeding(self, progress: Progress) -> bool:
        plan = self.plan
        lacks_seeds = progress.fitted < plan.seeds_wanted
        return progress.iterations == 0 and progress.seed_rounds < plan.seed_rounds and lacks_seeds

    def start(self) -> None:
        if self.process is None:
            serve = partial(serve_proposals, self.plan)
            threads = 1 if self.plan.has_lanes else self._jobs
            self.process = self._workers.start(serve, _SOURCE_NICENESS, threads)
            self.activity, self._problem = "starting", None

    def begin_round(self, problem: Problem, briefing: Briefing) -> None:
        assert self.process is not None
        if problem is not self._problem:
            self.process.send(problem.for_sources)
            self._problem = problem
        self.process.send(
            replace(briefing, lane=self.lane, lanes=self._jobs if self.plan.has_lanes else 1)
        )
        self.round = briefing

    def interrupt(self) -> None:
        if self.process and self.round:
            self.process.send(Interrupt())

    def crashed(self) -> None:
        """One that had been working starts again. One that died while loading would only repeat."""
        self._crashes += 1
        self.dismiss(for_good=not self.is_ready or self._crashes >= MOST_CRASHES)

    def dismiss(self, for_good: bool) -> None:
        if self.process:
            self.process.kill()
        self.process, self.round, self.is_ready, self.has_failed = None, None, False, for_good
        self.activity = ""


def model_threads(jobs: int, beside_search: bool) -> int:
    """A model's threads wait for one another, so they crawl where each shares its core."""
    return max(1, jobs // 2) if beside_search else jobs


def hire(plans: Sequence[SourcePlan], workers: Workers, jobs: int) -> list[SourceHand]:
    threads = model_threads(jobs, any(plan.has_lanes for plan in plans))
    return [
        SourceHand(plan, workers, jobs if plan.has_lanes else threads, lane)
        for plan in plans
        for lane in range(jobs if plan.has_lanes else 1)
    ]


def with_source(
    hands: Sequence[SourceHand], plan: SourcePlan, workers: Workers, jobs: int
) -> list[SourceHand]:
    """With new hands for `plan`. Those that had its name are dismissed."""
    for hand in hands:
        if hand.plan.name == plan.name:
            hand.dismiss(for_good=True)
    kept = [hand for hand in hands if hand.plan.name != plan.name]
    hired = hire([plan, *(hand.plan for hand in kept)], workers, jobs)
    return kept + [hand for hand in hired if hand.plan is plan]
