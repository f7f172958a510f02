"""Conditions on rows, such as `1 < x <= 5 and not (y == 0)`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.formula.parse import FormulaError, Parser, past_limit
from srtui.engine.formula.tree import Node, evaluate, variable_names

# A value that was computed seldom equals a typed one to the last bit.
_is_close = partial(np.isclose, rtol=1e-14, atol=0)
_COMPARISONS: dict[str, Callable[[Floats, Floats], Any]] = {
    "<": lambda a, b: (a < b) & ~_is_close(a, b),
    "<=": lambda a, b: (a < b) | _is_close(a, b),
    ">": lambda a, b: (a > b) & ~_is_close(a, b),
    ">=": lambda a, b: (a > b) | _is_close(a, b),
    "==": _is_close,
    "=": _is_close,
    "!=": lambda a, b: ~_is_close(a, b),
}
_JOINS = {"or": ("or", "|"), "and": ("and", "&")}


@dataclass(frozen=True)
class Comparison:
    sign: str
    sides: tuple[Node, Node]


@dataclass(frozen=True)
class Joined:
    word: str  # and, or, not
    parts: tuple[Comparison | Joined, ...]


def parse_condition(text: str, variables: Mapping[str, str]) -> Comparison | Joined:
    parser = _ConditionParser(text, variables, is_closed=True)
    condition = parser.joined("or")
    parser.finish()
    return condition


def symbols_in(condition: Comparison | Joined) -> set[str]:
    if isinstance(condition, Comparison):
        return {name for side in condition.sides for name in variable_names(side)}
    return {name for part in condition.parts for name in symbols_in(part)}


def truth(condition: Comparison | Joined, columns: Mapping[str, Floats], rows: int) -> Floats:
    """In each row 1, 0, or a half where a missing value leaves it open, even under `not`."""
    if isinstance(condition, Comparison):
        left, right = (evaluate(side, columns, rows) for side in condition.sides)
        is_open = np.isnan(left) | np.isnan(right)
        with np.errstate(over="ignore"):
            return np.where(is_open, 0.5, _COMPARISONS[condition.sign](left, right))
    parts = [truth(part, columns, rows) for part in condition.parts]
    if condition.word == "not":
        return 1 - parts[0]
    return reduce(np.minimum if condition.word == "and" else np.maximum, parts)


class _ConditionParser(Parser):
    _depth = 0

    def joined(self, word: str) -> Comparison | Joined:
        part = partial(self.joined, "and") if word == "or" else self._single
        parts = [part()]
        while self.take(*_JOINS[word]):
            parts.append(part())
        return Joined(word, tuple(parts)) if len(parts) > 1 else parts[0]

    def _single(self) -> Comparison | Joined:
        self._depth += 1
        if self._depth > self._extent.nesting:
            raise past_limit(self._extent.nesting, "levels", self.next.position)
        found: Comparison | Joined
        if self.take("not"):
            found = Joined("not", (self._single(),))
        elif self._opens_a_condition() and (opening := self.next) and self.take("("):
            found = self.joined("or")
            self.close(opening)
        else:
            found = self._chain()
        self._depth -= 1
        return found

    def _opens_a_condition(self) -> bool:
        """And not a sum: the bracket that opens here holds a comparison."""
        depth = 0
        for token in self.rest():
            depth += (token.text == "(") - (token.text == ")")
            if depth <= 0 or token.text in _COMPARISONS:
                break
        return depth > 0

    def _chain(self) -> Joined:
        left, links = self.sum(), []
        while sign := self.take(*_COMPARISONS):
            links.append(Comparison(sign, (left, left := self.sum())))
        if not links:
            raise FormulaError("expected a comparison, such as < or ==,", self.next.position)
        return Joined("and", tuple(links))
