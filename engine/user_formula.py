"""The user's own formula, as a proposal."""

import unicodedata
from collections.abc import Mapping

from srtui.engine.candidate import Proposal
from srtui.engine.data.table import Table
from srtui.engine.errors import SrtuiError
from srtui.engine.formula.parse import parse
from srtui.engine.formula.tree import Apply, Constant, constant_names, variable_names, walk
from srtui.engine.problem import Problem
from srtui.engine.text import counted, listed


def user_proposal(
    text: str, starts: Mapping[str, float], table: Table, problem: Problem
) -> Proposal:
    """`text` may begin with the target and an equals sign."""
    target = problem.target
    left, equals, right = text.partition("=")
    if equals:
        if left.strip() not in (target.name, target.symbol, "y"):
            raise SrtuiError(
                f"the formula is for '{left.strip()}', but the target is {target.name}"
            )
        text = " " * len(left + equals) + right  # so that an error's position holds
    # A column called lambda has the symbol lambda_, and may be written either way.
    spellings = {symbol.rstrip("_"): symbol for symbol in problem.columns if symbol != "pi_"}
    skeleton = parse(text, spellings | problem.variables)

    constants = constant_names(skeleton)
    for column in table.numeric:
        if column.symbol in constants:
            role = "the target" if column.name == target.name else "a column but not an input"
            raise SrtuiError(f"the formula uses '{column.symbol}', which is {role}")
    if len(constants) > 1 and not variable_names(skeleton):
        raise SrtuiError(f"the formula uses none of the inputs ({listed(list(problem.columns))})")
    for node in walk(skeleton):
        match node:
            case Apply("**", (Constant("e"), exponent)) if variable_names(exponent):
                raise SrtuiError("e would be a free constant here; write exp(…), or rename it")
    if len(constants) > problem.rows:
        rows = counted(problem.rows, "row")
        raise SrtuiError(f"the formula has {len(constants)} constants, but there are only {rows}")
    starts = {unicodedata.normalize("NFKC", name): value for name, value in starts.items()}
    for name in starts.keys() - constants:
        raise SrtuiError(f"'{name}' has a starting value, but is not a constant of the formula")
    return Proposal(skeleton, "user", starts=starts)
