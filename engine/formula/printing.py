"""Write a tree as text that computes the same values in the same order."""

import math
from enum import IntEnum

from srtui.engine.formula.operators import OPERATORS
from srtui.engine.formula.tree import Apply, Constant, Node, Number


class _Binding(IntEnum):
    SUM = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


def to_text(node: Node, *, placeholder: str | None = None) -> str:
    """The text that our parser reads. With a `placeholder`, every constant is written as that."""
    return _write(node, placeholder, for_sympy=False)[0]


def to_sympy_text(node: Node) -> str:
    return _write(node, None, for_sympy=True)[0]


def _number(value: float) -> str:
    if abs(value) == math.pi:
        return "pi" if value > 0 else "-pi"
    text = repr(float(value)).removesuffix(".0")
    if abs(value) < 1e6 or "e" in text:
        return text
    # The same digits, with an exponent instead of trailing zeros or many digits.
    digits = len(text.lstrip("-").replace(".", "").rstrip("0"))
    scientific = f"{value:.{digits - 1}e}"
    is_clearer = len(scientific) < len(text) or abs(value) >= 1e9
    return scientific if is_clearer and float(scientific) == value else text


def _write(node: Node, placeholder: str | None, for_sympy: bool) -> tuple[str, _Binding]:
    if isinstance(node, Number):
        text = _number(node.value)
        return text, _Binding.PRODUCT if text.startswith("-") else _Binding.ATOM
    if not isinstance(node, Apply):
        return placeholder if placeholder and isinstance(
            node, Constant
        ) else node.name, _Binding.ATOM

    parts = [_write(part, placeholder, for_sympy) for part in node.arguments]

    def operand(index: int, at_least: _Binding) -> str:
        text, binding = parts[index]
        return text if binding >= at_least else f"({text})"

    match node.operator:
        case "+" | "-" as sign:
            right = operand(1, _Binding.PRODUCT)
            if right.startswith("-"):
                sign, right = "-" if sign == "+" else "+", right[1:]
            return f"{parts[0][0]} {sign} {right}", _Binding.SUM
        case "*" | "/" as sign:
            text = operand(0, _Binding.PRODUCT) + sign + operand(1, _Binding.POWER)
            return text, _Binding.PRODUCT
        case "**":
            return f"{operand(0, _Binding.ATOM)}**{operand(1, _Binding.ATOM)}", _Binding.POWER
        case "neg":
            text = operand(0, _Binding.PRODUCT)
            return text[1:] if text.startswith("-") else f"-{text}", _Binding.PRODUCT
        case name:
            template = (for_sympy and OPERATORS[name].sympy) or name + "({0})"
            return template.format(parts[0][0]), _Binding.ATOM
