"""What a source of skeletons must do. Each runs in a process of its own."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.formula.tree import Node
from srtui.engine.opro.transcript import Transcript
from srtui.engine.problem import Problem
from srtui.engine.source_names import Source

# While a worker reports this, the run's clock stands still.
COMPILING = "compiling the fitter, this once"

type Found = Node | Proposal | Transcript | None


@dataclass(frozen=True)
class Briefing:
    """What the trajectory tells a source before a round."""

    best: tuple[Candidate, ...]  # best first, none of them rejected
    accepted: tuple[Candidate, ...]
    rejected: tuple[Candidate, ...]
    tried: frozenset[str]  # keys of the skeletons that would not be fitted again
    seeding: bool  # a first round, which wants variety and ignores the best
    progress: float  # through the run's budget, from 0 to 1
    seed: tuple[int, ...]  # differs in each round, but for its first part
    hints: tuple[str, ...] = ()  # the user's own sentences about the law
    lane: int = 0  # which of the source's processes this is for
    lanes: int = 1

    @property
    def round(self) -> int:
        """How many the source has finished."""
        return sum(self.seed[1:])


class Host(Protocol):
    """A source's line to the user while it gets ready."""

    def report(self, activity: str) -> None: ...

    def confirm(self, question: str) -> bool: ...


class Proposer(Protocol):
    @property
    def description(self) -> str:
        """For the status line, such as the model and its device."""

    @property
    def fits(self) -> int:
        """How many skeletons it has fitted for itself, in choosing what to propose."""

    def propose(self, problem: Problem, briefing: Briefing) -> Iterator[Found]:
        """One round of skeletons, or of proposals where it knows their constants already.

        Yield None during slow work, so that it can be stopped. A transcript comes last.
        """


@dataclass(frozen=True)
class SourcePlan:
    """How to start a source, and how many rounds it has in it."""

    name: Source
    # Sent to the source's process, so it must pickle. A failure to start is a SrtuiError.
    start: Callable[[Host], Proposer]
    seed_rounds: int
    iterates: bool  # whether it has more to give after its seed rounds
    seeds_wanted: float = math.inf  # so many candidates end the seed rounds early
    has_lanes: bool = False  # whether it runs one process for each CPU, and not one with threads
    fewest_rows: int = 0
    fills_templates: bool = False
    model: str | None = None  # as the user named it

    def lack(self, problem: Problem) -> str | None:
        """Why it cannot work on this problem, to follow its name."""
        if problem.rows < self.fewest_rows:
            return f"needs {self.fewest_rows} rows, and there are {problem.rows}"
        is_resting = problem.aim.template and not self.fills_templates
        return "rests while there is a template" if is_resting else None
