"""Read a formula that a person or a model wrote. The text is never run as Python."""

import difflib
import math
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from srtui.engine.errors import Mistake
from srtui.engine.formula.operators import FUNCTIONS, SPELLINGS
from srtui.engine.formula.tree import Constant, Node, Number, Variable, apply, depth, fresh_names


class Extent(NamedTuple):
    characters: int
    symbols: int
    nesting: int  # of brackets, signs and powers
    depth: int  # of the tree, in which each term of a sum adds a level


TYPED = Extent(characters=10_000, symbols=500, nesting=40, depth=100)
# Printing adds brackets and digits, and the search fills templates. What is saved must open.
_SAVED = Extent(characters=100_000, symbols=4000, nesting=100, depth=150)
HOLE = "?"  # in a template

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_NAME = rf"[^\W\d][^\W{_SUPERSCRIPTS}]*"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
       | (?P<raised>⁻?[{_SUPERSCRIPTS}]+)
       | (?P<name>{_NAME})
       | (?P<sign>\*\*|[<>=!]=|\S)""",
    re.VERBOSE,
)
# Signs as they arrive when pasted from a paper.
_TYPESET = str.maketrans("−–×·⋅÷", "--***/")
_LOWERED = str.maketrans("⁻" + _SUPERSCRIPTS, "-0123456789")


class FormulaError(Mistake):
    def __init__(self, problem: str, position: int) -> None:
        super().__init__(f"{problem} at character {position + 1}", position)


def past_limit(limit: int, noun: str, position: int) -> FormulaError:
    return FormulaError(f"the limit of {limit:,} {noun} is passed", position)


class Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(text: str, variables: Mapping[str, str], placeholder: str | None = None) -> Node:
    """Build the tree of `text`.

    `variables` maps each way to write a variable to its symbol. Other names are free constants,
    and each use of `placeholder` is a new one.
    """
    return Parser(text, variables, placeholder).formula()


def parse_saved(text: str, variables: Mapping[str, str]) -> Node:
    """A formula that srtui printed."""
    return Parser(text, variables, extent=_SAVED).formula()


def parse_closed(text: str, variables: Mapping[str, str]) -> Node:
    """A formula in which every name is a variable."""
    return Parser(text, variables, is_closed=True).formula()


class Parser:
    """Recursive descent with Python's precedence: -x**2 is -(x**2), and a**b**c is a**(b**c)."""

    def __init__(
        self,
        text: str,
        variables: Mapping[str, str],
        placeholder: str | None = None,
        *,
        is_closed: bool = False,
        may_have_hole: bool = False,
        extent: Extent = TYPED,
    ) -> None:
        self._extent = extent
        if len(text) > extent.characters:
            raise past_limit(extent.characters, "characters", extent.characters)
        self._tokens: list[Token] = []
        for match in _TOKEN.finditer(text.translate(_TYPESET)):
            if len(self._tokens) == extent.symbols:
                raise past_limit(extent.symbols, "symbols", match.start())
            self._tokens.append(Token(match.lastgroup or "", match.group(), match.start()))
        self._tokens.append(Token("end", "", len(text)))
        self._at = 0
        self._nesting = 0
        self._variables = variables
        self._placeholder = placeholder
        self._is_closed, self._may_have_hole = is_closed, may_have_hole
        self.positions: dict[str, int] = {}  # where each constant first stands
        self.hole: tuple[str, ...] | None = None  # the variables that it may use; () for all
        self._fresh = fresh_names({*variables.values(), *(token.text for token in self._tokens)})

    def formula(self) -> Node:
        node = self.sum()
        self.finish()
        return node

    def finish(self) -> None:
        if self.next.kind != "end":
            raise self._unexpected()

    def close(self, opening: Token) -> None:
        if self.next.kind == "end":
            raise FormulaError("a bracket is never closed", opening.position)
        if not self.take(")"):
            raise self._unexpected()

    def rest(self) -> list[Token]:
        return self._tokens[self._at :]

    @property
    def next(self) -> Token:
        return self._tokens[self._at]

    def take(self, *signs: str) -> str | None:
        text = self._tokens[self._at].text
        if (sign := SPELLINGS.get(text, text)) not in signs:
            return None
        self._at += 1
        return sign

    def sum(self) -> Node:
        node = self._product()
        while sign := self.take("+", "-"):
            node = apply(sign, node, self._product())
        if not self._nesting and depth(node) > self._extent.depth:
            raise past_limit(self._extent.depth, "operations in a row", self.next.position)
        return node

    def _product(self) -> Node:
        node = self._signed()
        while sign := self.take("*", "/"):
            node = apply(sign, node, self._signed())
        return node

    def _signed(self) -> Node:
        self._nesting += 1
        if self._nesting > self._extent.nesting:
            raise past_limit(self._extent.nesting, "levels", self.next.position)
        sign = self.take("+", "-")
        node = self._signed() if sign else self._power()
        self._nesting -= 1
        if sign != "-":
            return node
        return Number(-node.value) if isinstance(node, Number) else apply("neg", node)

    def _power(self) -> Node:
        node = self._atom()
        if self.next.kind == "raised":
            return apply("**", node, self._number(self.next.text.translate(_LOWERED)))
        return apply("**", node, self._signed()) if self.take("**") else node

    def _atom(self) -> Node:
        token = self.next
        if token.kind == "number":
            return self._number(token.text)
        if token.kind == "name":
            self._at += 1
            return self._call(token) if self.next.text == "(" else self._named(token)
        if token.text == "(":
            return self._bracketed()
        if token.text == HOLE and self._may_have_hole:
            return self._hole()
        found = f"'{token.text}'" if token.text else "the end"
        raise FormulaError(f"expected a name, a number or '(' but found {found}", token.position)

    def _number(self, text: str) -> Number:
        if not math.isfinite(value := float(text)):
            raise FormulaError("the number is too large", self.next.position)
        self._at += 1
        return Number(value)

    def _bracketed(self) -> Node:
        opening = self.next
        self._at += 1
        node = self.sum()
        self.close(opening)
        return node

    def _hole(self) -> Node:
        if self.hole is not None:
            raise FormulaError("a template has one hole, and there is a second", self.next.position)
        self._at += 1
        opening, self.hole = self.next, ()
        if self.take("("):
            while not self.hole or self.take(","):
                if (name := unicodedata.normalize("NFKC", self.next.text)) not in self._variables:
                    raise FormulaError("a hole takes inputs only", self.next.position)
                self.hole += (self._variables[name],)
                self._at += 1
            self.close(opening)
        return Variable(HOLE)

    def _call(self, token: Token) -> Node:
        if (name := SPELLINGS.get(token.text.lower())) is None:
            known = " ".join(FUNCTIONS)
            raise FormulaError(f"'{token.text}' is not a function ({known})", token.position)
        return apply(name, self._bracketed())

    def _named(self, token: Token) -> Node:
        name = unicodedata.normalize("NFKC", token.text)
        if name in self._variables:
            return Variable(self._variables[name])
        if name in ("pi", "π"):
            return Number(math.pi)
        if not re.fullmatch(_NAME, name):  # such as ½, which would not be read again once printed
            raise FormulaError(f"'{token.text}' is not a name or a plain number", token.position)
        if name in SPELLINGS:
            raise FormulaError(f"{name} needs brackets, as in {name}(x),", token.position)
        if self._is_closed:
            close = difflib.get_close_matches(name, self._variables, n=1)
            advice = f" (did you mean {close[0]}?)" if close else ""
            raise FormulaError(f"'{name}' is not a column of numbers{advice}", token.position)
        self.positions.setdefault(name, token.position)
        return Constant(next(self._fresh) if name == self._placeholder else name)

    def _unexpected(self) -> FormulaError:
        token = self.next
        if token.kind in ("name", "number") or token.text == "(":
            return FormulaError(
                f"a sign such as * is missing before '{token.text}'", token.position
            )
        return FormulaError(f"unexpected '{token.text}'", token.position)
