"""Read a formula that a person or a model wrote. The text is never run as Python."""

import math
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from srtui.engine.errors import SrtuiError
from srtui.engine.formula.operators import FUNCTIONS, SPELLINGS
from srtui.engine.formula.tree import Constant, Node, Number, Variable, apply, fresh_names

MAX_TOKENS = 500
MAX_NESTING = 40

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
       | (?P<raised>⁻?[{_SUPERSCRIPTS}]+)
       | (?P<name>[^\W\d][^\W{_SUPERSCRIPTS}]*)
       | (?P<sign>\*\*|\S)""",
    re.VERBOSE,
)
# Signs as they arrive when pasted from a paper.
_TYPESET = str.maketrans("−–×·⋅÷", "--***/")
_LOWERED = str.maketrans("⁻" + _SUPERSCRIPTS, "-0123456789")


class FormulaError(SrtuiError):
    def __init__(self, problem: str, position: int) -> None:
        super().__init__(f"{problem} at character {position + 1} of the formula")
        self.position = position


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(text: str, variables: Mapping[str, str], placeholder: str | None = None) -> Node:
    """Build the tree of `text`.

    `variables` maps each way to write a variable to its symbol. Other names are free constants,
    and each use of `placeholder` is a new one.
    """
    return _Parser(text, variables, placeholder).formula()


class _Parser:
    """Recursive descent with Python's precedence: -x**2 is -(x**2), and a**b**c is a**(b**c)."""

    def __init__(self, text: str, variables: Mapping[str, str], placeholder: str | None) -> None:
        self._tokens: list[_Token] = []
        for match in _TOKEN.finditer(text.translate(_TYPESET)):
            if len(self._tokens) == MAX_TOKENS:
                raise FormulaError(f"the limit of {MAX_TOKENS} symbols is passed", match.start())
            self._tokens.append(_Token(match.lastgroup or "", match.group(), match.start()))
        self._tokens.append(_Token("end", "", len(text)))
        self._at = 0
        self._nesting = 0
        self._variables = variables
        self._placeholder = placeholder
        self._fresh = fresh_names({*variables.values(), *(token.text for token in self._tokens)})

    def formula(self) -> Node:
        node = self._sum()
        if self._next.kind != "end":
            raise self._unexpected()
        return node

    @property
    def _next(self) -> _Token:
        return self._tokens[self._at]

    def _take(self, *signs: str) -> str | None:
        sign = SPELLINGS.get(self._next.text, self._next.text)
        if sign not in signs:
            return None
        self._at += 1
        return sign

    def _sum(self) -> Node:
        node = self._product()
        while sign := self._take("+", "-"):
            node = apply(sign, node, self._product())
        return node

    def _product(self) -> Node:
        node = self._signed()
        while sign := self._take("*", "/"):
            node = apply(sign, node, self._signed())
        return node

    def _signed(self) -> Node:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise FormulaError(f"the limit of {MAX_NESTING} levels is passed", self._next.position)
        sign = self._take("+", "-")
        node = self._signed() if sign else self._power()
        self._nesting -= 1
        if sign != "-":
            return node
        return Number(-node.value) if isinstance(node, Number) else apply("neg", node)

    def _power(self) -> Node:
        node = self._atom()
        if self._next.kind == "raised":
            return apply("**", node, self._number(self._next.text.translate(_LOWERED)))
        return apply("**", node, self._signed()) if self._take("**") else node

    def _atom(self) -> Node:
        token = self._next
        if token.kind == "number":
            return self._number(token.text)
        if token.kind == "name":
            self._at += 1
            return self._call(token) if self._next.text == "(" else self._named(token)
        if token.text == "(":
            return self._bracketed()
        found = f"'{token.text}'" if token.text else "the end"
        raise FormulaError(f"expected a name, a number or '(' but found {found}", token.position)

    def _number(self, text: str) -> Number:
        if not math.isfinite(value := float(text)):
            raise FormulaError("the number is too large", self._next.position)
        self._at += 1
        return Number(value)

    def _bracketed(self) -> Node:
        opening = self._next
        self._at += 1
        node = self._sum()
        if self._next.kind == "end":
            raise FormulaError("a bracket is never closed", opening.position)
        if not self._take(")"):
            raise self._unexpected()
        return node

    def _call(self, token: _Token) -> Node:
        if (name := SPELLINGS.get(token.text.lower())) is None:
            known = " ".join(FUNCTIONS)
            raise FormulaError(f"'{token.text}' is not a function ({known})", token.position)
        return apply(name, self._bracketed())

    def _named(self, token: _Token) -> Node:
        name = unicodedata.normalize("NFKC", token.text)
        if name in self._variables:
            return Variable(self._variables[name])
        if name in ("pi", "π"):
            return Number(math.pi)
        if name in SPELLINGS:
            raise FormulaError(f"{name} needs brackets, as in {name}(x),", token.position)
        return Constant(next(self._fresh) if name == self._placeholder else name)

    def _unexpected(self) -> FormulaError:
        token = self._next
        if token.kind in ("name", "number") or token.text == "(":
            return FormulaError(
                f"a sign such as * is missing before '{token.text}'", token.position
            )
        return FormulaError(f"unexpected '{token.text}'", token.position)
