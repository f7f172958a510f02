"""What the two kinds of worker do, and the messages that they send."""

from dataclasses import dataclass

from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.errors import SrtuiError
from srtui.engine.opro.transcript import Transcript
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing, SourcePlan
from srtui.engine.run.line import Line


@dataclass(frozen=True)
class Posed:
    problem: Problem
    seed: int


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
class Said:
    revision: int
    transcript: Transcript


@dataclass(frozen=True)
class RoundOver:
    revision: int
    completed: bool
    fits: int  # that the source made for itself


@dataclass(frozen=True)
class Assessed:
    revision: int
    candidate: Candidate | None


@dataclass(frozen=True)
class Interrupt:
    """Any message ends a round early. This one does nothing else."""


def serve_fits(line: Line) -> None:
    """Answer each proposal, in order, for the last problem received."""
    # Imported here, since Numba takes half a second that the app's process need not spend.
    from srtui.engine.assess import Assessor
    from srtui.engine.fit.precompile import precompile

    precompile(_Host(line).report)
    while True:
        message = line.receive()
        if isinstance(message, Posed):
            assessor, revision = Assessor(message.problem, message.seed), message.problem.revision
        else:
            line.send(Assessed(revision, assessor.assess(message)))


def serve_proposals(plan: SourcePlan, line: Line) -> None:
    """Get ready, then answer each briefing with a round, for the last problem received."""
    try:
        proposer = plan.start(_Host(line))
        line.send(Ready(proposer.description))
        while True:
            message = line.receive()
            if isinstance(message, Problem):
                problem = message
            elif isinstance(message, Briefing):
                completed, fits = True, proposer.fits
                for found in proposer.propose(problem, message):
                    if isinstance(found, Transcript):
                        line.send(Said(problem.revision, found))
                    elif found is not None:
                        if not isinstance(found, Proposal):
                            found = Proposal(problem.canonical(found), plan.name)
                        line.send(Proposed(problem.revision, found))
                    if line.has_message():
                        completed = False
                        break
                line.send(RoundOver(problem.revision, completed, proposer.fits - fits))
    except SrtuiError as error:
        line.send(Failed(str(error)))


@dataclass(frozen=True)
class _Host:
    line: Line

    def report(self, activity: str) -> None:
        self.line.send(Busy(activity))

    def confirm(self, question: str) -> bool:
        self.line.send(Asking(question))
        return self.line.receive() is True
