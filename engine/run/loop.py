"""The run loop. The app, the command line and any other interface drive this one.

All its state belongs to one thread, which takes commands and workers' messages from one queue.
"""

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue
from weakref import WeakSet

from srtui.engine.aim import Aim
from srtui.engine.candidate import Candidate, Proposal, Verdict
from srtui.engine.errors import SrtuiError, first_line
from srtui.engine.formula.tree import variable_names
from srtui.engine.proposer import COMPILING, SourcePlan
from srtui.engine.run import events, services
from srtui.engine.run.budget import Budget
from srtui.engine.run.crew import MOST_CRASHES, FitterHand, SourceHand, hire, with_source
from srtui.engine.run.events import Command, Event, Note, Snapshot, State
from srtui.engine.run.inquiry import Inquiry
from srtui.engine.run.process import Crashed, Process, Workers
from srtui.engine.run.stint import Stint
from srtui.engine.run.work import Work
from srtui.engine.source_names import IN_WORDS, Source

_SECONDS_BETWEEN_SNAPSHOTS = 0.25


def _label(source: Source) -> str:
    return IN_WORDS[source].capitalize()


class Run:
    def __init__(
        self,
        work: Work,
        plans: Sequence[SourcePlan],
        budget: Budget,
        *,
        seed: int = 0,
        jobs: int = 1,
        formulas: Sequence[Proposal] = (),
    ) -> None:
        self._inbox: SimpleQueue[tuple[Process | None, object]] = SimpleQueue()
        self._workers = Workers(lambda sender, message: self._inbox.put((sender, message)))
        self._fitter = FitterHand(self._workers)
        self._sources = hire(plans, self._workers, jobs)
        self._budget, self._seed, self._jobs = budget, seed, jobs
        self._model: str | None = None
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._state: State = "running"
        self._withdrawn: WeakSet[Proposal] = WeakSet()  # perhaps before they were fitted
        self._undoings: list[Callable[[], bool]] = []  # each says whether it changed anything
        self._take_up(Inquiry(work), formulas)
        self.latest = self._snapshot()

    def start(self, listener: Callable[[Event], None]) -> None:
        """`listener` is called on the run's thread."""
        self._emit = listener
        self._thread.start()

    def send(self, command: Command) -> None:
        self._inbox.put((None, command))

    def stop(self) -> Snapshot:
        """Carry out the commands already sent, then end the workers."""
        if self._thread.is_alive():
            self._inbox.put((None, None))
            self._thread.join()
        return self.latest

    def _serve(self) -> None:
        clock, published = time.monotonic(), 0.0
        try:
            while True:
                self._advance()
                is_due = clock - published >= _SECONDS_BETWEEN_SNAPSHOTS
                if is_due or self._state != "running" or self.latest.state != "running":
                    self._publish()
                    published = clock
                try:
                    sender, message = self._inbox.get(timeout=self._longest_wait())
                except Empty:
                    continue
                finally:
                    elapsed, clock = time.monotonic() - clock, time.monotonic()
                    if self._state == "running" and self._fitter.activity != COMPILING:
                        self._inquiry.seconds += elapsed
                if message is None:
                    break
                if sender is None:
                    self._obey(message)
                    published = 0.0  # a key is answered at once
                elif sender is self._fitter.process:
                    if self._fitter.waiting_from("user"):
                        published = 0.0
                    self._hear_fitter(message)
                elif hand := next((h for h in self._sources if h.process is sender), None):
                    self._hear_source(hand, message)
                    if isinstance(message, services.Said):
                        published = 0.0
        except Exception as error:
            # Whoever waits for the end of the run must hear of it, and can still save.
            self._emit(Note(f"The run failed: {first_line(error)}", is_problem=True))
            self._state = "exhausted"
            raise
        finally:
            self._workers.end()
            self._publish()

    def _longest_wait(self) -> float | None:
        if self._state != "running":
            return None
        left = self._stint.seconds_left
        return min(_SECONDS_BETWEEN_SNAPSHOTS / 2, left if left > 0 else math.inf)

    def _snapshot(self) -> Snapshot:
        return replace(
            self._inquiry.snapshot(),
            state=self._state,
            activities={
                hand.plan.name: hand.plan.lack(self._inquiry.problem) or hand.activity
                for hand in self._sources[::-1]
            },
            unavailable=frozenset(
                hand.plan.name for hand in self._sources if not self._lanes(hand)
            ),
            can_go_on=self._state in ("running", "paused") or self._stint.has_live_source,
            fitting=self._fitter.activity,
            unfitted=tuple(
                p for p in self._fitter.waiting_from("user") if p not in self._withdrawn
            ),
            model=self._model,
            unloaded=frozenset(hand.plan.name for hand in self._sources if hand.is_unloaded),
        )

    def _publish(self) -> None:
        self.latest = self._snapshot()
        self._emit(self.latest)

    # Deciding what happens next

    def _take_up(self, inquiry: Inquiry, formulas: Sequence[Proposal] = ()) -> None:
        self._inquiry = inquiry
        self._fitter.clear()
        self._go_on(stop_if_exact=True)
        for hand in self._sources if self._budget.seconds != 0 else ():
            if inquiry.problem.rows < hand.plan.fewest_rows:
                lack = f"{_label(hand.plan.name)} {hand.plan.lack(inquiry.problem)}."
                self._inbox.put((None, Note(lack)))
        for proposal in (*inquiry.to_refit, *formulas):
            if variable_names(proposal.skeleton) <= inquiry.problem.columns.keys():
                self._submit(proposal)
            else:
                text = f"{proposal.form} was not fitted: it needs a column that is no input now."
                self._inbox.put((None, Note(text, is_problem=True)))

    def _go_on(self, stop_if_exact: bool) -> None:
        """Start afresh on the budget."""
        self._state = "running"
        self._stint = Stint(self._inquiry, self._budget, self._fitter, self._sources, stop_if_exact)

    def _submit(self, proposal: Proposal) -> None:
        if self._inquiry.admit(proposal):
            self._fitter.add(proposal)

    def _advance(self) -> None:
        if self._state == "running":
            ending = self._stint.reason_to_end()
            if ending is None:
                self._fitter.feed(self._inquiry.problem, self._seed)
                for hand in filter(self._stint.has_rounds_left, self._sources):
                    if hand.process or hand.plan.has_lanes or not self._stint.is_search_opening:
                        self._prompt(hand)
            elif self._stint.can_end(ending):
                self._halt("exact" if self._stint.exact_answer else ending)
        if self._state == "exact":  # a source with one short round still shows what it has
            for hand in filter(self._stint.has_rounds_left, self._sources):
                if not hand.plan.iterates and self._budget.seconds != 0:
                    self._prompt(hand)
        if not self._fitter.is_idle:
            self._fitter.feed(self._inquiry.problem, self._seed)

    def _halt(self, state: State) -> None:
        self._state = state
        for hand in self._sources:
            if hand.plan.iterates or state != "exact":
                hand.interrupt()

    def _lanes(self, hand: SourceHand) -> list[SourceHand]:
        return [
            other for other in self._sources if other.plan is hand.plan and not other.has_failed
        ]

    def _prompt(self, hand: SourceHand) -> None:
        hand.start()
        inquiry, name, is_in_step = self._inquiry, hand.plan.name, self._stint.is_in_step(hand)
        team = self._lanes(hand) if is_in_step else [hand]
        if not all(member.is_ready and not member.round for member in team):
            return
        # For a run to repeat exactly, a round waits for the fits that could change it.
        progress, waiting = inquiry.progress(name), len(self._fitter.waiting_from(name))
        seeding = hand.is_seeding(replace(progress, fitted=progress.fitted + waiting))
        if seeding or not waiting or (hand.plan.has_lanes and not is_in_step):
            briefing = inquiry.briefing(name, seeding, self._stint.share_used(hand), self._seed)
            for member in team:
                member.begin_round(inquiry.problem, briefing)

    # Commands

    def _obey(self, command: object) -> None:
        inquiry = self._inquiry
        match command:
            case events.Judge(key, verdict, inquiry.problem.revision):
                earlier = inquiry.trajectory.verdicts.get(key)
                if verdict != earlier and self._judge(key, verdict):
                    self._undoings.append(partial(self._judge, key, earlier))
            case Note():
                self._emit(command)
            case events.Undo():
                self._undo()
            case events.PauseOrGoOn():
                self._pause_or_go_on()
            case events.ChangeAim(aim) if aim != inquiry.problem.aim:
                if self._change_aim(aim):
                    self._undoings.append(partial(self._return_to, inquiry.problem.aim))
            case events.Propose(proposal, inquiry.problem.revision):
                earlier_fit = inquiry.trajectory.get(proposal.key)
                self._undoings.append(partial(self._withdraw, proposal, earlier_fit))
                self._submit(proposal)
            case events.TakeUp(work, budget, seed, formulas):
                self._halt("paused")
                self._budget, self._seed = budget, seed
                self._take_up(Inquiry(work, inquiry.problem.revision + 1), formulas)
            case events.Reply(source, yes):
                for hand in self._sources:
                    if hand.plan.name == source and hand.process:
                        hand.process.send(yes)
            case events.Hint(hints) if hints != inquiry.hints:
                self._undoings.append(partial(self._take_back_hint, inquiry.hints))
                self._hint(hints)
            case events.Enlist(plan):
                self._sources = with_source(self._sources, plan, self._workers, self._jobs)
                self._go_on_afresh()
            case events.UnloadOrReload(source):
                for hand in (hand for hand in self._sources if hand.plan.name == source):
                    hand.is_unloaded = hand.is_available
                    hand.dismiss(for_good=False)
                    if not hand.is_unloaded:
                        self._go_on_afresh()

    def _hint(self, hints: tuple[str, ...]) -> None:
        self._inquiry.hints = hints
        if any(hand.plan.name == "llm" and hand.is_available for hand in self._sources):
            self._go_on_afresh()

    def _take_back_hint(self, hints: tuple[str, ...]) -> bool:
        self._inquiry.hints = hints
        self._emit(Note("Took back the last change to the hints."))
        return True

    def _go_on_afresh(self) -> None:
        """At the user's wish, and so past an exact fit too."""
        self._go_on(stop_if_exact=self._stint.stops_if_exact and self._state != "exact")

    def _undo(self) -> None:
        while self._undoings:
            if self._undoings.pop()():
                return
        self._emit(Note("There is nothing to undo."))

    def _judge(self, key: str, verdict: Verdict | None) -> bool:
        inquiry = self._inquiry
        if candidate := inquiry.trajectory.get(key):
            inquiry.judge(key, verdict)
            self._emit(events.Judged(inquiry.problem.aim, candidate, verdict))
            self._reconsider()
        return candidate is not None

    def _withdraw(self, typed: Proposal, earlier: Candidate | None) -> bool:
        self._withdrawn.add(typed)
        self._inquiry.withdraw(typed.key, earlier)
        self._emit(Note(f"Took back {typed.form}"))
        self._reconsider()
        return True

    def _reconsider(self) -> None:
        self._inquiry.last_gain = self._inquiry.seconds
        if self._state == "exact" and not self._stint.exact_answer:
            self._go_on(stop_if_exact=True)

    def _change_aim(self, aim: Aim) -> bool:
        work, revision = self._inquiry.snapshot().work, self._inquiry.problem.revision
        try:
            changed = Inquiry(replace(work, aim=aim), revision + 1)
        except SrtuiError as error:
            self._emit(Note(f"The problem stays as it was: {error}", is_problem=True))
            return False
        self._halt("paused")
        unfitted = self._fitter.waiting_from("user") if aim.target == work.aim.target else []
        self._take_up(changed, unfitted)
        return True

    def _return_to(self, aim: Aim) -> bool:
        self._emit(Note("Took back the last change to the problem."))
        return self._change_aim(aim)

    def _pause_or_go_on(self) -> None:
        if self._state == "running":
            self._halt("paused")
        elif self._state == "paused":
            self._state = "running"
        elif self._state == "exhausted":
            self._emit(Note("No source has anything more to propose."))
        else:
            self._go_on_afresh()

    # Workers' messages

    def _hear_fitter(self, message: object) -> None:
        match message:
            case services.Busy(activity):
                self._fitter.activity = activity
            case services.Assessed(self._inquiry.problem.revision, candidate):
                proposal = self._fitter.take_answered()
                if proposal not in self._withdrawn:
                    self._inquiry.record_fit(proposal, candidate)
                    if proposal.source == "user":
                        self._explain(proposal, candidate)
            case Crashed(cause):
                self._fitter.crashed()
                outcome = "gave up" if self._fitter.crashes >= MOST_CRASHES else "was restarted"
                self._emit(Note(f"The fitter crashed and {outcome}: {cause}", is_problem=True))

    def _explain(self, typed: Proposal, fit: Candidate | None) -> None:
        """Where the list does not show the fit that the user asked for."""
        if fit is None:
            text = f"No constants were found that make {typed.key} finite on every row."
            self._emit(Note(text, is_problem=True))
        elif (kept := self._inquiry.trajectory.get(typed.key)) and kept.error < 0.999 * fit.error:
            text = f"An earlier fit of {typed.key} is better, and stays. Bounds would keep both."
            self._emit(Note(text, is_problem=True))

    def _hear_source(self, hand: SourceHand, message: object) -> None:
        name, revision = hand.plan.name, self._inquiry.problem.revision
        label = _label(name)
        match message:
            case services.Busy(activity):
                hand.activity = activity
            case services.Asking(question):
                self._emit(events.Question(name, question))
            case services.Ready(description):
                hand.activity, hand.is_ready = description, True
                self._model = hand.plan.model or self._model
            case services.Said() if message.revision == revision:
                self._inquiry.minutes.record(message.transcript)
            case services.Proposed() if message.revision == revision:
                self._submit(message.proposal)
            case services.RoundOver() if hand.round:
                if (
                    message.completed
                    and message.revision == revision
                    and hand is self._lanes(hand)[0]
                ):
                    self._inquiry.record_round(name, hand.round.seeding)
                self._inquiry.tried += message.fits * (message.revision == revision)
                hand.round = None
            case services.Failed(cause):
                hand.dismiss(for_good=True)
                self._emit(Note(f"{label} is unavailable: {cause}", is_problem=True))
            case Crashed(cause):
                hand.crashed()
                outcome = "is unavailable" if hand.has_failed else "was restarted"
                self._emit(Note(f"{label} crashed and {outcome}: {cause}", is_problem=True))
