"""The changing state of the work on the problem in hand."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from srtui.engine.candidate import Candidate, Proposal, Source, Verdict
from srtui.engine.formula.canonical import key_of
from srtui.engine.formula.tree import variable_names
from srtui.engine.problem import pose
from srtui.engine.proposer import Briefing
from srtui.engine.run.events import Snapshot
from srtui.engine.run.work import Progress, Study, Work
from srtui.engine.trajectory import Trajectory

# By target: each judged candidate's key, and the verdict that it had before.
UndoHistory = dict[str, list[tuple[str, Verdict | None]]]

_BRIEFED_OF_A_SOURCE = 30
_HISTORY_POINTS = 200


class Inquiry:
    def __init__(
        self, work: Work, revision: int = 0, undo_history: UndoHistory | None = None
    ) -> None:
        study = work.study
        self._work = work
        self.problem = pose(work.table, work.aim, revision)
        verdicts = dict(work.verdicts.get(work.aim.target, {}))
        self.trajectory = Trajectory(self.problem, verdicts, study.candidates)
        self.seconds = study.seconds
        self.last_gain = self.seconds
        self._progress = dict(study.progress)
        self.tried = study.tried
        self._history = list(study.history)
        self._tried: set[str] = set()
        self.undo_history = undo_history or {}
        self._undo = self.undo_history.setdefault(work.aim.target, [])
        for candidate in study.candidates:
            self.admit(candidate)

    def progress(self, source: Source) -> Progress:
        return self._progress.get(source, Progress())

    def admit(self, proposal: Proposal) -> bool:
        """Whether it needs fitting. A skeleton with no starts does so only once."""
        if proposal.source != "llm":
            self._tried.add(key_of(self.problem.canonical(proposal.skeleton)))
            return True
        is_new = proposal.key not in self._tried
        self._tried.add(proposal.key)
        return is_new

    def carried_over(self) -> Iterator[Proposal]:
        """What the user wrote or judged for this target under other inputs or another loss."""
        for aim, study in self._work.studies.items():
            if aim.target != self.problem.aim.target:
                continue
            for old in study.candidates:
                matters = old.source == "user" or old.key in self.trajectory.verdicts
                fits = matters and variable_names(old.skeleton) <= self.problem.columns.keys()
                if fits and not self.trajectory.get(old.key):
                    yield Proposal(old.skeleton, old.source, starts=old.values)

    def record_fit(self, candidate: Candidate | None) -> None:
        self.tried += 1
        if candidate is None:
            return
        progress = self.progress(candidate.source)
        self._progress[candidate.source] = replace(progress, fitted=progress.fitted + 1)
        before = self.trajectory.answer()
        self.trajectory.add(candidate)
        if (answer := self.trajectory.answer()) is not before:
            if not (answer and before and answer.key == before.key):
                self.last_gain = self.seconds
            self._note_answer()

    def record_round(self, source: Source, seeding: bool) -> None:
        progress = self.progress(source)
        if seeding:
            self._progress[source] = replace(progress, seed_rounds=progress.seed_rounds + 1)
        else:
            self._progress[source] = replace(progress, iterations=progress.iterations + 1)

    def judge(self, key: str, verdict: Verdict | None) -> None:
        self._undo.append((key, self.trajectory.verdicts.get(key)))
        self.trajectory.judge(key, verdict)
        self._note_answer()

    def undo(self) -> Candidate | None:
        """Take back the last verdict, and return its candidate."""
        while self._undo:
            key, earlier = self._undo.pop()
            if candidate := self.trajectory.get(key):
                self.trajectory.judge(key, earlier)
                self._note_answer()
                return candidate
        return None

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
            tried=frozenset(self._tried if source == "llm" else ()),
            seeding=seeding,
            progress=progress,
            seed=(seed, rounds.seed_rounds, rounds.iterations),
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
        )
        return Snapshot(work, self.problem, trajectory.shown(), trajectory.answer())

    def _note_answer(self) -> None:
        if answer := self.trajectory.answer():
            self._history.append((self.seconds, answer.error))
        if len(self._history) > _HISTORY_POINTS:
            del self._history[1:-1:2]
