"""When a run ends."""

from dataclasses import dataclass

from srtui.engine.candidate import Candidate
from srtui.engine.formula.tree import Apply, Variable, walk

_USUAL_ITERATIONS = 50  # of a model, where nothing limits them
_LONGEST_DOUBT = 4.0  # seconds


@dataclass(frozen=True)
class Budget:
    """Each limit counts from the start of the run, or from when the user carried it on."""

    seconds: float | None = None
    iterations: int | None = None  # of each source, after its seed rounds
    patience: float | None = None  # seconds without a better answer

    def share_used(self, seconds: float, iterations: int) -> float:
        """By iterations where they are limited, since those repeat exactly and seconds do not."""
        if self.iterations is None and self.seconds:
            return min(1.0, seconds / self.seconds)
        return min(1.0, iterations / max(1, (self.iterations or _USUAL_ITERATIONS) - 1))


def seconds_of_doubt(exact: Candidate) -> float:
    """How long to look for a shorter exact fit. A long one may be a series for the true law."""
    nodes = list(walk(exact.skeleton))
    operators = {node.operator for node in nodes if isinstance(node, Apply)}
    if not exact.values and operators <= {"+", "-", "*", "**"}:
        return 0.0  # a polynomial in whole numbers, whose shorter spellings are only tricks
    uses = [node.name for node in nodes if isinstance(node, Variable)]
    bulk = exact.size + 3 * (len(uses) - len(set(uses)))  # a roundabout spelling repeats inputs
    seconds = 0.12 * (bulk - 20) + 0.3 * max(0, len(exact.values) - 2)
    return min(max(0.0, seconds), _LONGEST_DOUBT)
