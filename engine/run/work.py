"""Everything that has been found for a table. It is immutable, so any thread may hold it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from srtui.engine.aim import Aim
from srtui.engine.candidate import Candidate, Verdict
from srtui.engine.data.table import Table
from srtui.engine.source_names import Source


@dataclass(frozen=True)
class Progress:
    """How far one source has come."""

    seed_rounds: int = 0
    iterations: int = 0
    fitted: int = 0


@dataclass(frozen=True)
class Study:
    """The work on one problem."""

    candidates: tuple[Candidate, ...] = ()
    progress: Mapping[Source, Progress] = field(default_factory=dict)
    tried: int = 0
    seconds: float = 0.0
    history: tuple[tuple[float, float], ...] = ()  # seconds, and the answer's error from then on


@dataclass(frozen=True, eq=False)
class Work:
    table: Table
    aim: Aim  # the problem in hand
    studies: Mapping[Aim, Study] = field(default_factory=dict)
    verdicts: Mapping[str, Mapping[str, Verdict]] = field(default_factory=dict)  # by target, by key
    hints: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by target

    @property
    def study(self) -> Study:
        return self.studies.get(self.aim, Study())

    def last_aim_for(self, target: str) -> Aim:
        """What was laid down for it, with today's columns. For a new target, the aim in hand."""
        now = self.aim
        for aim in reversed([*self.studies, now]):
            if aim.target == target and aim.derived == now.derived[: len(aim.derived)]:
                return replace(aim, derived=now.derived, units=now.units)
        return now
