"""The fits that anyone would try first: a constant, a line, a power law, an exponential."""

from collections.abc import Iterator

import numpy as np

from srtui.engine.formula.parse import parse
from srtui.engine.formula.tree import Node
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing, Host, SourcePlan

# Of the inputs that correlate best with the target: how many are tried together, and alone.
_MOST_INPUTS, _MOST_ALONE = 20, 5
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
        order = np.argsort(-problem.sample.relevance, kind="stable")[:_MOST_INPUTS]
        symbols = [problem.inputs[place].symbol for place in order]
        forms = ["?"]
        for count in (len(symbols), 2, 3):
            slopes = " + ".join(f"?*{symbol}" for symbol in symbols[:count])
            powers = "*".join(f"{symbol}**?" for symbol in symbols[:count])
            forms += [f"{slopes} + ?", f"?*{powers}", f"?*exp({slopes})"]
        forms += [form.format(symbol) for symbol in symbols[:_MOST_ALONE] for form in _OF_ONE_INPUT]
        placeholder = problem.placeholder
        for form in forms:
            yield parse(form.replace("?", placeholder), problem.variables, placeholder)


PLAIN_FITS = SourcePlan("search", PlainFits, seed_rounds=1, seeds_wanted=1, iterates=False)
