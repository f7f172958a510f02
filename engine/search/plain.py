"""The fits that anyone would try first: a constant, a line, a power law, an exponential."""

from collections.abc import Iterator

from srtui.engine.formula.parse import parse
from srtui.engine.formula.tree import Node
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing, Host, SourcePlan

_MOST_INPUTS = 20
_OF_ONE_INPUT = (
    "?*{0}",
    "?*{0} + ?",
    "?*{0}**?",
    "?*exp(?*{0})",
    "?*log({0}) + ?",
    "?/{0} + ?",
    "?*{0}**2 + ?*{0} + ?",
    "?*{0}**? + ?",
    "?*exp(?*{0}) + ?",
)


class PlainFits:
    description = "plain fits"

    def __init__(self, host: Host) -> None:
        pass

    def propose(self, problem: Problem, briefing: Briefing) -> Iterator[Node]:
        symbols = list(problem.columns)[:_MOST_INPUTS]
        slopes = " + ".join(f"?*{symbol}" for symbol in symbols)
        powers = "*".join(f"{symbol}**?" for symbol in symbols)
        forms = ["?", f"{slopes} + ?", f"?*{powers}", f"?*exp({slopes})"]
        forms += [form.format(symbol) for form in _OF_ONE_INPUT for symbol in symbols]
        placeholder = problem.placeholder
        for form in forms:
            yield parse(form.replace("?", placeholder), problem.variables, placeholder)


PLAIN_FITS = SourcePlan("search", PlainFits, seed_rounds=1, seeds_wanted=1, iterates=False)
