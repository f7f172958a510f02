"""Write a tree as text that computes the same values in the same order."""

import math
from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import NamedTuple

from srtui.engine.formula.operators import FUNCTIONS, OPERATORS, Operator
from srtui.engine.formula.tree import Apply, Constant, Node, Number


class Binding(IntEnum):
    """How tightly a piece of text holds together, which tells where it needs brackets."""

    SUM = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


class Language(NamedTuple):
    number: Callable[[float], str]
    calls: Mapping[str, str]  # a template for each operator that is written as a call


def to_text(node: Node, *, placeholder: str | None = None) -> str:
    """The text that our parser reads. With a `placeholder`, every constant is written as that."""
    return _write(node, _OURS, {}, placeholder)[0]


def to_sympy_text(node: Node) -> str:
    return to_code(node, SYMPY, {})


def to_code(node: Node, language: Language, names: Mapping[str, str]) -> str:
    """`names` respells variables and constants."""
    return _write(node, language, names, None)[0]


def number_text(value: float, pi: str = "pi") -> str:
    """The fewest digits that give the value back."""
    if abs(value) == math.pi:
        return pi if value > 0 else f"-{pi}"
    text = repr(float(value)).removesuffix(".0")
    if abs(value) < 1e6 or "e" in text:
        return text
    # The same digits, with an exponent instead of trailing zeros or many digits.
    digits = len(text.lstrip("-").replace(".", "").rstrip("0"))
    scientific = f"{value:.{digits - 1}e}"
    is_clearer = len(scientific) < len(text) or abs(value) >= 1e9
    return scientific if is_clearer and float(scientific) == value else text


def _calls(
    spelling: Callable[[Operator], str | None], usual: Callable[[str], str]
) -> dict[str, str]:
    return {name: spelling(OPERATORS[name]) or usual(name) + "({0})" for name in FUNCTIONS}


_OURS = Language(number_text, _calls(lambda _: None, str))
SYMPY = Language(number_text, _calls(lambda op: op.sympy, str))
NUMPY = Language(
    lambda value: number_text(value, "np.pi"), _calls(lambda op: op.numpy, "np.{}".format)
)
# Every number has a point or an exponent, since 1/2 is 0 in C.
C = Language(
    lambda value: repr(float(value)), _calls(lambda op: op.c, str) | {"**": "pow({0}, {1})"}
)
# Not with ^, since a spreadsheet reads -x^2 as (-x)^2.
SPREADSHEET = Language(
    lambda value: number_text(value, "PI()").upper(),
    _calls(lambda op: op.spreadsheet, str.upper) | {"**": "POWER({0},{1})"},
)


def _write(
    node: Node, language: Language, names: Mapping[str, str], placeholder: str | None
) -> tuple[str, Binding]:
    if isinstance(node, Apply) and node.operator == "neg":
        match node.arguments[0]:  # so that two signs leave no brackets, and the text reads back
            case Apply("neg", (inner,)):
                return _write(inner, language, names, placeholder)
            case Number(value):
                node = Number(-value)
    if isinstance(node, Number):
        text = language.number(node.value)
        return text, Binding.PRODUCT if text.startswith("-") else Binding.ATOM
    if placeholder and isinstance(node, Constant):
        return placeholder, Binding.ATOM
    if not isinstance(node, Apply):
        return names.get(node.name, node.name), Binding.ATOM

    parts = [_write(part, language, names, placeholder) for part in node.arguments]
    if call := language.calls.get(node.operator):
        return call.format(*(text for text, _ in parts)), Binding.ATOM

    def operand(index: int, at_least: Binding) -> str:
        text, binding = parts[index]
        return text if binding >= at_least else f"({text})"

    match node.operator:
        case "+" | "-" as sign:
            right = operand(1, Binding.PRODUCT)
            if right.startswith("-"):
                sign, right = "-" if sign == "+" else "+", right[1:]
            return f"{parts[0][0]} {sign} {right}", Binding.SUM
        case "*" | "/" as sign:
            text = operand(0, Binding.PRODUCT) + sign + operand(1, Binding.POWER)
            return text, Binding.PRODUCT
        case "**":
            return f"{operand(0, Binding.ATOM)}**{operand(1, Binding.ATOM)}", Binding.POWER
        case _:  # neg
            text = operand(0, Binding.PRODUCT)
            return text[1:] if text.startswith("-") else f"-{text}", Binding.PRODUCT
