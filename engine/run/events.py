"""What a run tells whoever drives it, and what it can be told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from srtui.engine.aim import Aim
from srtui.engine.candidate import Candidate, Proposal, Verdict
from srtui.engine.formula.tree import variable_names
from srtui.engine.opro.transcript import Transcript
from srtui.engine.problem import Problem
from srtui.engine.proposer import SourcePlan
from srtui.engine.ranking import front
from srtui.engine.run.budget import Budget
from srtui.engine.run.work import Work
from srtui.engine.source_names import Source

# The last four are the reasons for which a run ends.
type State = Literal["running", "paused", "exact", "stalled", "spent", "exhausted"]


@dataclass(frozen=True, eq=False)
class Snapshot:
    work: Work
    problem: Problem
    shown: tuple[Candidate, ...]  # best first
    answer: Candidate | None
    state: State = "running"
    activities: Mapping[Source, str] = field(default_factory=dict)
    unavailable: frozenset[Source] = frozenset()
    can_go_on: bool = True  # whether any source has more to give
    fitting: str = ""  # why the fitter is not answering, if it has said
    transcript: Transcript | None = None  # of the model's last round
    model: str | None = None  # the last that was named and has loaded
    unloaded: frozenset[Source] = frozenset()
    unfitted: tuple[Proposal, ...] = ()  # that the user typed, and the fitter has yet to answer

    @property
    def hints(self) -> tuple[str, ...]:
        return self.work.hints.get(self.work.aim.target, ())

    @property
    def verdicts(self) -> Mapping[str, Verdict]:
        return self.work.verdicts.get(self.work.aim.target, {})

    @cached_property
    def front(self) -> list[Candidate]:
        return front(c for c in self.shown if self.verdicts.get(c.key) != "rejected")

    @property
    def has_found_nothing(self) -> bool:
        """Whether no formula in the inputs has beaten a constant, and the target is not one."""
        answer = self.answer
        if answer is None or answer.exact or answer.source == "user" or self.verdicts:
            return False
        return not variable_names(answer.skeleton)

    @property
    def has_ended(self) -> bool:
        return self.state not in ("running", "paused")


@dataclass(frozen=True)
class Judged:
    """Comes before the snapshot that shows the verdict."""

    aim: Aim
    candidate: Candidate
    verdict: Verdict | None


@dataclass(frozen=True)
class Note:
    text: str
    is_problem: bool = False


@dataclass(frozen=True)
class Question:
    """The source waits for a `Reply`."""

    source: Source
    text: str


type Event = Snapshot | Judged | Note | Question


@dataclass(frozen=True)
class Judge:
    key: str
    verdict: Verdict | None
    revision: int


@dataclass(frozen=True)
class Undo:
    pass


@dataclass(frozen=True)
class PauseOrGoOn:
    """Pause a run that is running, and carry on with one that is paused or has ended."""


@dataclass(frozen=True)
class ChangeAim:
    aim: Aim


@dataclass(frozen=True)
class Propose:
    proposal: Proposal
    revision: int


@dataclass(frozen=True)
class TakeUp:
    """Leave the work in hand for other work, and keep the workers."""

    work: Work
    budget: Budget
    seed: int
    formulas: Sequence[Proposal] = ()


@dataclass(frozen=True)
class Reply:
    source: Source
    yes: bool


@dataclass(frozen=True)
class Hint:
    """All the hints for the target in hand, in place of those that it had."""

    hints: tuple[str, ...]


@dataclass(frozen=True)
class Enlist:
    """Take on a source, in place of any of that name."""

    plan: SourcePlan


@dataclass(frozen=True)
class UnloadOrReload:
    """End a source's process, which frees its memory, or start one that has ended."""

    source: Source


type Command = (
    Judge
    | Undo
    | PauseOrGoOn
    | ChangeAim
    | Propose
    | TakeUp
    | Reply
    | Hint
    | Enlist
    | UnloadOrReload
)
