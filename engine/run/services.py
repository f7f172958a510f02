"""What the two kinds of worker do, and the messages that they send."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.errors import SrtuiError
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing, SourcePlan

if TYPE_CHECKING:
    from srtui.engine.run.worker import Line


@dataclass(frozen=True)
class Busy:
    activity: str


@dataclass(frozen=True)
class Asking:
    question: str


@dataclass(frozen=True)
class Ready:
    description: str


@dataclass(frozen=True)
class Failed:
    cause: str


@dataclass(frozen=True)
class Proposed:
    revision: int
    proposal: Proposal


@dataclass(frozen=True)
class RoundOver:
    revision: int
    completed: bool


@dataclass(frozen=True)
class Assessed:
    revision: int
    candidate: Candidate | None


@dataclass(frozen=True)
class Interrupt:
    """Any message ends a round early. This one does nothing else."""


def serve_fits(seed: int, line: "Line") -> None:
    """Answer each proposal, in order, for the last problem received."""
    # Imported here, since Numba takes half a second that only this process need spend.
    from srtui.engine.assess import Assessor
    from srtui.engine.fit.compiling import is_compiled

    if not is_compiled():
        line.send(Busy("compiling the fitter, this once"))
    while True:
        message = line.receive()
        if isinstance(message, Problem):
            assessor, revision = Assessor(message, seed), message.revision
        else:
            line.send(Assessed(revision, assessor.assess(message)))


def serve_proposals(plan: SourcePlan, line: "Line") -> None:
    """Get ready, then answer each briefing with a round, for the last problem received."""
    try:
        proposer = plan.start(_Host(line))
        line.send(Ready(proposer.description))
        while True:
            message = line.receive()
            if isinstance(message, Problem):
                problem = message
            elif isinstance(message, Briefing):
                completed = True
                for skeleton in proposer.propose(problem, message):
                    if skeleton is not None:
                        proposal = Proposal(problem.canonical(skeleton), plan.name)
                        line.send(Proposed(problem.revision, proposal))
                    if line.has_message():
                        completed = False
                        break
                line.send(RoundOver(problem.revision, completed))
    except SrtuiError as error:
        line.send(Failed(str(error)))


@dataclass(frozen=True)
class _Host:
    line: "Line"

    def report(self, activity: str) -> None:
        self.line.send(Busy(activity))

    def confirm(self, question: str) -> bool:
        self.line.send(Asking(question))
        return self.line.receive() is True
