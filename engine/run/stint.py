"""One stretch of running, from a start or a "go on" until its budget or its answer ends it."""

import math
from collections.abc import Sequence

from srtui.engine.candidate import Candidate
from srtui.engine.run.budget import Budget, seconds_of_doubt
from srtui.engine.run.crew import MOST_CRASHES, FitterHand, SourceHand
from srtui.engine.run.events import State
from srtui.engine.run.inquiry import Inquiry


class Stint:
    def __init__(
        self,
        inquiry: Inquiry,
        budget: Budget,
        fitter: FitterHand,
        sources: Sequence[SourceHand],
        stops_if_exact: bool,
    ) -> None:
        self.stops_if_exact = stops_if_exact
        self._inquiry, self._budget = inquiry, budget
        self._fitter, self._sources = fitter, sources
        self._began = self._all_ready = inquiry.last_gain = inquiry.seconds
        self._iterations_before = {h: inquiry.progress(h.plan.name).iterations for h in sources}

    @property
    def seconds_left(self) -> float:
        limit = math.inf if self._budget.seconds is None else self._budget.seconds
        return self._began + limit - self._inquiry.seconds

    @property
    def exact_answer(self) -> Candidate | None:
        answer = self._inquiry.trajectory.answer()
        return answer if self.stops_if_exact and answer and answer.exact else None

    @property
    def has_live_source(self) -> bool:
        able = (hand for hand in self._sources if not hand.plan.lack(self._inquiry.problem))
        return any(hand.plan.iterates and hand.is_available for hand in able)

    @property
    def is_search_opening(self) -> bool:
        """Its first round finds most short laws, and a model loading beside it halves its pace."""
        progress = self._inquiry.progress("search")
        lanes = (hand for hand in self._sources if hand.plan.has_lanes and hand.is_available)
        return any(hand.is_seeding(progress) for hand in lanes)

    def share_used(self, hand: SourceHand) -> float:
        return self._budget.share_used(self._inquiry.seconds - self._began, self._iterations(hand))

    def has_rounds_left(self, hand: SourceHand) -> bool:
        limit = self._budget.iterations
        if not hand.is_available or hand.plan.lack(self._inquiry.problem):
            return False
        if hand.is_seeding(self._inquiry.progress(hand.plan.name)):
            return True
        return hand.plan.iterates and (limit is None or self._iterations(hand) < limit)

    def is_in_step(self, hand: SourceHand) -> bool:
        """Whether its rounds wait for every fit and lane that could change them, and so repeat."""
        return hand.plan.has_lanes and self._budget.iterations is not None

    def reason_to_end(self) -> State | None:
        budget, inquiry, exact = self._budget, self._inquiry, self.exact_answer
        is_searching = any(hand.plan.has_lanes and not hand.has_failed for hand in self._sources)
        # A limit on iterations promises a repeatable run, so the clock then has no say in this.
        waited = inquiry.seconds - inquiry.last_gain if budget.iterations is None else 0
        if exact and (waited >= seconds_of_doubt(exact) or not is_searching):
            return "exact"
        if self._fitter.crashes >= MOST_CRASHES:
            return "exhausted"
        if self.seconds_left <= 0 and not (is_searching and self._awaits_first_answer()):
            return "spent"
        if any(not hand.is_ready and self.has_rounds_left(hand) for hand in self._sources):
            self._all_ready = inquiry.seconds
        # Up to the end of a round, so that a slow model is not given up on in the middle of one.
        without_gain = inquiry.last_round - max(inquiry.last_gain, self._all_ready)
        if budget.patience is not None and without_gain >= budget.patience:
            return "stalled"
        if any(map(self.has_rounds_left, self._sources)):
            return None
        return "spent" if self.has_live_source else "exhausted"

    def can_end(self, reason: State) -> bool:
        """Proposals in hand are fitted first, unless the answer or the clock makes them moot."""
        fitter = self._fitter
        if fitter.crashes >= MOST_CRASHES:
            return True
        if self.seconds_left <= 0 or (reason == "exact" and self._budget.iterations is None):
            # With no time at all, only the user's formulas and those carried over are waiting.
            is_awaited = self._budget.seconds == 0 or (fitter.is_warming_up and reason != "exact")
            return fitter.is_idle or not (is_awaited or fitter.waiting_from("user"))
        return fitter.is_idle and not any(h.round and self.is_in_step(h) for h in self._sources)

    def _awaits_first_answer(self) -> bool:
        """Whoever gives any time at all wants an answer, though the workers are slow to start."""
        if not self._budget.seconds or self._inquiry.progress("search").iterations:
            return False
        return self._fitter.is_warming_up or not self._inquiry.trajectory.answer()

    def _iterations(self, hand: SourceHand) -> int:
        return self._inquiry.progress(hand.plan.name).iterations - self._iterations_before[hand]
