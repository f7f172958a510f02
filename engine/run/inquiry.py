"""The changing state of the work on the problem in hand."""

from collections import Counter, deque
from dataclasses import replace

from srtui.engine.candidate import Candidate, Proposal, Verdict
from srtui.engine.formula.canonical import key_of
from srtui.engine.problem import pose
from srtui.engine.proposer import Briefing
from srtui.engine.run.carrying import carried_over, turned_to, without
from srtui.engine.run.events import Snapshot
from srtui.engine.run.minutes import Minutes
from srtui.engine.run.work import Progress, Study, Work
from srtui.engine.source_names import Source
from srtui.engine.trajectory import CAPACITY, Trajectory

_BRIEFED_OF_A_SOURCE = 30
_HISTORY_POINTS = 200
_MOST_TRIED = 50_000


class Inquiry:
    def __init__(self, work: Work, revision: int = 0) -> None:
        self._work = work = turned_to(work, work.aim)
        self.problem, study = pose(work.table, work.aim, revision), work.study
        carried = list(carried_over(work, self.problem))
        self.to_refit = [old for old in carried if not isinstance(old, Candidate)]
        candidates = [*study.candidates, *(old for old in carried if isinstance(old, Candidate))]
        verdicts = dict(work.verdicts.get(work.aim.target, {}))
        self.trajectory = Trajectory(self.problem, verdicts, candidates)
        self.seconds = study.seconds
        self.last_gain = self.last_round = self.seconds
        self._progress = dict(study.progress)
        self.tried = study.tried
        self._history = list(study.history)
        self.hints = work.hints.get(work.aim.target, ())
        self.minutes = Minutes()
        self._tried: set[str] = set()
        # Only a model asks what was tried, and the keys take long to work out.
        self._unnoted: deque[Proposal] = deque(candidates, 2 * CAPACITY)
        if not self._history:
            self._note_answer()

    def progress(self, source: Source) -> Progress:
        return self._progress.get(source, Progress())

    def admit(self, proposal: Proposal) -> bool:
        """Whether it needs fitting. A skeleton with no starts does so only once."""
        if proposal.source != "llm" or proposal.starts:
            self._unnoted.append(proposal)
            return True
        is_new = proposal.key not in self._tried_keys()
        self._tried.add(proposal.key)
        self.minutes.note(proposal, "waiting" if is_new else "seen before")
        return is_new

    def _tried_keys(self) -> set[str]:
        self._tried.update(key_of(self.problem.canonical(p.skeleton)) for p in self._unnoted)
        self._unnoted.clear()
        if len(self._tried) > _MOST_TRIED:  # each briefing carries them all
            self._tried = {candidate.key for candidate in self.trajectory}
        return self._tried

    def record_fit(self, proposal: Proposal, candidate: Candidate | None) -> None:
        self.tried += 1
        if candidate is None or not self._allows(candidate):
            self.minutes.note(proposal, "breaks a limit" if candidate else "undefined on the data")
            return
        self.minutes.note(proposal, "fitted")
        progress = self.progress(candidate.source)
        self._progress[candidate.source] = replace(progress, fitted=progress.fitted + 1)
        before = self.trajectory.answer()
        self.trajectory.add(candidate)
        if (answer := self.trajectory.answer()) is not before:
            if not (answer and before and answer.key == before.key):
                self.last_gain = self.seconds
            self._note_answer()

    def _allows(self, candidate: Candidate) -> bool:
        is_users = candidate.source == "user" or candidate.key in self.trajectory.verdicts
        return is_users or not self.problem.breach(candidate.skeleton, candidate.values)

    def record_round(self, source: Source, seeding: bool) -> None:
        progress, self.last_round = self.progress(source), self.seconds
        if seeding:
            self._progress[source] = replace(progress, seed_rounds=progress.seed_rounds + 1)
        else:
            self._progress[source] = replace(progress, iterations=progress.iterations + 1)

    def judge(self, key: str, verdict: Verdict | None) -> None:
        self.trajectory.judge(key, verdict)
        self._note_answer()

    def withdraw(self, key: str, earlier: Candidate | None) -> None:
        """Take back a typed formula, in favour of the fit that it had before, if any."""
        verdict = self.trajectory.verdicts.get(key)
        self.trajectory.remove(key)
        if earlier:
            self.trajectory.add(earlier)
            self.trajectory.judge(key, verdict)
        else:
            self._work = without(self._work, key)
        self._note_answer()

    def briefing(self, source: Source, seeding: bool, progress: float, seed: int) -> Briefing:
        shown, verdicts = self.trajectory.shown(), self.trajectory.verdicts
        judged = [c for key in verdicts if (c := self.trajectory.get(key))]
        rounds = self.progress(source)
        room: Counter[Source] = Counter()
        best = []
        for candidate in shown:
            if (
                verdicts.get(candidate.key) != "rejected"
                and room[candidate.source] < _BRIEFED_OF_A_SOURCE
            ):
                room[candidate.source] += 1
                best.append(candidate)
        return Briefing(
            best=tuple(best),
            accepted=tuple(c for c in judged if verdicts[c.key] == "accepted"),
            rejected=tuple(c for c in judged if verdicts[c.key] == "rejected"),
            tried=frozenset(self._tried_keys() if source == "llm" else ()),
            seeding=seeding,
            progress=progress,
            seed=(seed, rounds.seed_rounds, rounds.iterations),
            hints=self.hints,
        )

    def snapshot(self) -> Snapshot:
        aim, trajectory = self.problem.aim, self.trajectory
        study = Study(
            tuple(trajectory),
            dict(self._progress),
            self.tried,
            self.seconds,
            tuple(self._history),
        )
        work = replace(
            self._work,
            studies={**self._work.studies, aim: study},
            verdicts={**self._work.verdicts, aim.target: dict(trajectory.verdicts)},
            hints={**self._work.hints, aim.target: self.hints},
        )
        shown, transcript = trajectory.shown(), self.minutes.transcript
        return Snapshot(work, self.problem, shown, trajectory.answer(), transcript=transcript)

    def _note_answer(self) -> None:
        if answer := self.trajectory.answer():
            self._history.append((self.seconds, answer.error))
        if len(self._history) > _HISTORY_POINTS:
            del self._history[1:-1:2]
