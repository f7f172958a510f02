"""The user's own formula or template, with what they say of its constants.

y = a*exp(-t/b) + c; a=2, 0<b<50, fix c=0
"""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from srtui.engine.amending import amended, spellings
from srtui.engine.candidate import Bounds, Candidate, Proposal, rounded
from srtui.engine.data.table import Column, Table
from srtui.engine.errors import Mistake, SrtuiError
from srtui.engine.formula.parse import HOLE, FormulaError, Parser
from srtui.engine.formula.tree import (
    Apply,
    Constant,
    Node,
    constant_names,
    evaluate,
    variable_names,
    walk,
)
from srtui.engine.problem import Problem
from srtui.engine.text import counted, listed

_SIGNS = ("<", "<=", ">", ">=", "=")


@dataclass(frozen=True)
class Template:
    proposal: Proposal  # whose skeleton has the variable HOLE
    inputs: tuple[str, ...]  # of the hole


def user_proposal(
    text: str, starts: Mapping[str, float], table: Table, problem: Problem
) -> Proposal:
    parser = _UserParser(text, problem, amended(table, problem.aim).numeric)
    proposal = parser.proposal(starts)
    if parser.hole is not None:
        raise Mistake("a formula with a hole is a template; give it as one", text.index(HOLE))
    return proposal


def user_template(text: str, problem: Problem, table: Table | None = None) -> Template:
    """With the table, a column that is not an input is refused, and not taken for a constant."""
    parser = _UserParser(text, problem, amended(table, problem.aim).numeric if table else [])
    proposal = parser.proposal({})
    if parser.hole is None:
        example = f"?({problem.inputs[0].symbol})"
        raise Mistake(f"a template needs a hole, such as {example}, to fill", len(text))
    return Template(proposal, parser.hole or tuple(problem.columns))


def as_typed(candidate: Candidate) -> str:
    """Text for `user_proposal` that gives this fit again."""
    values = rounded(candidate.values, candidate.digits)
    starts = [f"{name}={value!r}" for name, value in values.items() if name not in candidate.fixed]
    notes = ", ".join(filter(None, [*starts, candidate.bounds_text]))
    return f"{candidate.form}; {notes}" if notes else candidate.form


def _spelled(columns: Sequence[Column]) -> dict[str, str]:
    return spellings(Table("", tuple(columns)))


class _UserParser(Parser):
    def __init__(self, text: str, problem: Problem, columns: list[Column]) -> None:
        target = problem.target
        self._problem, self._columns = problem, _spelled([target, *columns])
        left, equals, right = re.split("(=|;|$)", text, maxsplit=1)
        if equals == "=":
            if left.strip() not in (target.name, *_spelled([target]), "y"):
                wrong = f"the formula is for '{left.strip()}', but the target is {target.name}"
                raise Mistake(wrong, 0)
            text = " " * len(left + equals) + right  # so that an error's position holds
        super().__init__(text, _spelled(problem.inputs), may_have_hole=True)
        self._starts: dict[str, float] = {}
        self._bounds: dict[str, tuple[float, float]] = {}

    def proposal(self, starts: Mapping[str, float]) -> Proposal:
        skeleton = self.sum()
        self._constants = constant_names(skeleton)
        if self.take(";"):
            while self.next.kind != "end":
                self._note()
                if not self.take(",", ";"):
                    break
        self.finish()
        self._check(skeleton)
        starts = {unicodedata.normalize("NFKC", name): value for name, value in starts.items()}
        for name in starts.keys() - self._constants:
            raise SrtuiError(f"'{name}' has a starting value, but is not a constant of the formula")
        starts = self._starts | starts
        for name, (low, high) in self._bounds.items():
            if not low <= starts.get(name, low) <= high:
                raise Mistake(f"{name} starts outside its bounds", self.positions[name])
        bounds: Bounds = self._bounds
        return Proposal(skeleton, "user", starts=starts, bounds=bounds)

    def _check(self, skeleton: Node) -> None:
        problem, constants = self._problem, self._constants
        for name, symbol in self._columns.items():
            if name in constants:
                is_target = symbol == problem.target.symbol
                role = "the target" if is_target else "a column but not an input"
                wrong = f"the formula uses '{name}', which is {role}"
                raise Mistake(wrong, self.positions[name])
        if len(constants) > 1 and not variable_names(skeleton):
            inputs = listed(list(problem.columns))
            raise SrtuiError(f"the formula uses none of the inputs ({inputs})")
        for node in walk(skeleton):
            match node:
                case Apply("**", (Constant("e"), exponent)) if variable_names(exponent):
                    wrong = "e would be a free constant here; write exp(…), or rename it"
                    raise Mistake(wrong, self.positions["e"])
        free = len(constants) - sum(low == high for low, high in self._bounds.values())
        if free > problem.rows:
            rows = counted(problem.rows, "row")
            raise SrtuiError(f"the formula has {free} constants, but there are only {rows}")

    def _note(self) -> None:
        """One of a=2, 0<a<5, a>0 and fix a=2."""
        position = self.next.position
        is_fixed = "fix" not in self._constants and self.take("fix")
        sides, signs = [self._side()], []
        while sign := self.take(*_SIGNS):
            signs.append(sign[0])
            sides.append(self._side())
        names = [side for side in sides if isinstance(side, str)]
        is_plain = signs == ["="] or (signs and "=" not in signs and not is_fixed)
        if len(names) != 1 or not is_plain or abs(2 * sides.index(names[0]) - len(signs)) > 1:
            raise FormulaError("expected a=2, 0<a<5, a>0 or fix a=2", position)
        name = names[0]
        low, high = self._bounds.get(name, (-math.inf, math.inf))
        for sign, left, right in zip(signs, sides, sides[1:], strict=False):
            number = float(right if left == name else left)
            if sign == "=" and not is_fixed:
                self._starts[name] = number
                return
            is_below = (sign == "<") == (left == name)
            low = number if is_fixed or not is_below else low
            high = number if is_fixed or is_below else high
        if low > high:
            raise FormulaError(f"the bounds of {name} leave it no value", position)
        self._bounds[name] = low, high

    def _side(self) -> str | float:
        position, node = self.next.position, self.sum()
        if isinstance(node, Constant) and node.name in self._constants:
            return node.name
        for name in (*constant_names(node), *variable_names(node)):
            is_known = name in self._constants
            wrong = "must stand alone" if is_known else "is not a constant of the formula"
            raise Mistake(f"'{name}' {wrong}", position)
        if not math.isfinite(value := float(evaluate(node, {}, 1)[0])):
            raise FormulaError("this is not a finite number", position)
        return value
