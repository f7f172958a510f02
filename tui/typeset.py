"""Set a formula as mathematics, over several lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len

from srtui.engine.formula.printing import to_text
from srtui.engine.formula.tree import Apply, Node, Number, walk

_RAISED = str.maketrans("−0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LONGEST_POWER_OF_E = 24  # cells; a longer exponent reads better inside exp( )


class _Box(NamedTuple):
    lines: list[str]  # of one width
    base: int  # the line that its neighbours stand on

    @property
    def width(self) -> int:
        return cell_len(self.lines[0])


def typeset(name: str, formula: Node, width: int, is_ascii: bool = False) -> list[str] | None:
    """`name = formula`, broken between terms. None if one term alone is too wide."""
    has_own_e = name == "e" or any(getattr(node, "name", "") == "e" for node in walk(formula))
    lead = f"{name} = "
    rows = [_row(lead)]
    for index, term in enumerate(_Setter(is_ascii, has_own_e).terms(formula)):
        if index and rows[-1].width + term.width > width:
            rows.append(_row(" " * (cell_len(lead) - 3)))
        rows[-1] = _row(rows[-1], term)
    if any(row.width > width for row in rows):
        return None
    gap = [""] * any(len(row.lines) > 1 for row in rows)
    lines = [line.rstrip() for row in rows for line in (*gap, *row.lines)]
    return lines[len(gap) :]


@dataclass(frozen=True)
class _Setter:
    is_ascii: bool
    has_own_e: bool  # then e cannot stand for Euler's number
    is_flat: bool = False  # in an exponent, where a fraction takes a stroke

    def terms(self, node: Node) -> Iterator[_Box]:
        """Each with the sign before it."""
        for index, (is_negative, term) in enumerate(_terms(node)):
            box = self._product(term)
            minus = "− " if box.lines[box.base].startswith("─") else "−"  # apart from a bar
            yield _row(((" + ", " − ") if index else ("", minus))[is_negative], box)

    def whole(self, node: Node) -> _Box:
        return _row(*self.terms(node))

    def _product(self, node: Node) -> _Box:
        factors = list(_factors(node))
        above = [factor for is_below, factor in factors if not is_below]
        above = [factor for factor in above if factor != Number(1)] or [Number(1)]
        below = [factor for is_below, factor in factors if is_below]
        if not below:
            return self._chain(above)
        if self.is_flat:
            divisor = self._chain(below)
            is_one = len(below) == 1 and not _has_power_of_ten(below[0])
            return _row(self._chain(above), "/", divisor if is_one else _bracketed(divisor))
        top, bottom = (self.whole(f[0]) if len(f) == 1 else self._chain(f) for f in (above, below))
        width = max(top.width, bottom.width)
        lines = [*_centred(top, width), "─" * width, *_centred(bottom, width)]
        return _Box(lines, len(top.lines))

    def _chain(self, factors: list[Node]) -> _Box:
        times = "*" if self.is_ascii else "·"
        return _row(*[part for factor in factors for part in (times, self._factor(factor))][1:])

    def _factor(self, node: Node) -> _Box:
        match node:
            case Apply("+" | "-" | "neg" | "*" | "/", _):
                return _bracketed(self.whole(node))
            case Number(value):
                return _bracketed(self.whole(node)) if value < 0 else self._number(node)
            case Apply("**", (base, exponent)):
                is_bare = not isinstance(base, Apply) and not _has_power_of_ten(base)
                inner = self._factor(base) if is_bare else _bracketed(self.whole(base))
                return self._power(inner, self._exponent(exponent))
            case Apply("exp", (argument,)) if not self.has_own_e and not self.is_flat:
                raised = self._exponent(argument)
                if len(raised.lines) == 1 and raised.width <= _LONGEST_POWER_OF_E:
                    return self._power(_row("e"), raised)
            case Apply("sqrt", (argument,)) if not self.is_flat:
                return self._root(self.whole(argument))
            case Apply("abs", (argument,)):
                inner = self.whole(argument)
                return _Box([f"│{line}│" for line in inner.lines], inner.base)
        if isinstance(node, Apply):
            return _row(node.operator, _bracketed(self.whole(node.arguments[0])))
        return _row(to_text(node))

    def _number(self, number: Number) -> _Box:
        text = to_text(number)
        if text == "pi":
            return _row(text if self.is_ascii else "π")
        digits, _, power = text.partition("e")
        if not power or self.is_ascii:
            return _row(text)
        ten = self._power(_row("10"), self._exponent(Number(int(power))))
        return _row(f"{digits}×", ten)

    def _exponent(self, node: Node) -> _Box:
        return _Setter(self.is_ascii, self.has_own_e, is_flat=True).whole(node)

    def _power(self, base: _Box, exponent: _Box) -> _Box:
        text = "".join(exponent.lines)
        if text.removeprefix("−").isdecimal() and not self.is_ascii:
            corner = _Box([text.translate(_RAISED)], 0)
            return _row(base, corner._replace(base=base.base))
        # Level with the top of tall brackets, and above anything else.
        lift = max(base.base, 1)
        lines = exponent.lines + [" " * exponent.width] * lift
        return _row(base, _Box(lines, len(lines) - 1))

    def _root(self, inner: _Box) -> _Box:
        foot, stem = ("\\/", " |") if self.is_ascii else ("√", "│")
        left = [stem] * (len(inner.lines) - 1) + [foot]
        lines = [side + line for side, line in zip(left, inner.lines, strict=True)]
        return _Box([" " * len(foot) + "_" * inner.width, *lines], inner.base + 1)


def _terms(node: Node) -> Iterator[tuple[bool, Node]]:
    """The parts of a sum, each with whether it is taken away."""
    match node:
        case Apply("+" | "-" as sign, (left, right)):
            yield from _terms(left)
            is_negative, term = _unsigned(right)
            yield is_negative != (sign == "-"), term
        case _:
            yield _unsigned(node)


def _unsigned(node: Node) -> tuple[bool, Node]:
    """Whether it begins with a minus sign, and what is left without that."""
    match node:
        case Number(value) if value < 0:
            return True, Number(-value)
        case Apply("neg", (inner,)):
            is_negative, rest = _unsigned(inner)
            return not is_negative, rest
        case Apply("*" | "/" as sign, (left, right)):
            is_negative, rest = _unsigned(left)
            return is_negative, Apply(sign, (rest, right))
    return False, node


def _factors(node: Node) -> Iterator[tuple[bool, Node]]:
    """The parts of a product, each with whether it divides."""
    match node:
        case Apply("*", (left, right)):
            yield from _factors(left)
            yield from _factors(right)
        case Apply("/", (left, right)):
            yield from _factors(left)
            parts = list(_factors(right))
            is_fraction = any(is_below for is_below, _ in parts)
            yield from [(True, right)] if is_fraction else [(True, part) for _, part in parts]
        case _:
            yield False, node


def _has_power_of_ten(node: Node) -> bool:
    return isinstance(node, Number) and "e" in to_text(node)


def _row(*parts: _Box | str) -> _Box:
    boxes = [_Box([part], 0) if isinstance(part, str) else part for part in parts]
    above = max(box.base for box in boxes)
    height = above + max(len(box.lines) - box.base for box in boxes)
    columns = []
    for box in boxes:
        lines = [" " * box.width] * (above - box.base) + box.lines
        columns.append(lines + [" " * box.width] * (height - len(lines)))
    return _Box(["".join(pieces) for pieces in zip(*columns, strict=True)], above)


def _centred(box: _Box, width: int) -> list[str]:
    spare = width - box.width
    return [" " * (spare // 2) + line + " " * (spare - spare // 2) for line in box.lines]


def _bracketed(box: _Box) -> _Box:
    sides = ["()"] if len(box.lines) == 1 else ["⎛⎞", *["⎜⎟"] * (len(box.lines) - 2), "⎝⎠"]
    lines = [side[0] + line + side[1] for side, line in zip(sides, box.lines, strict=True)]
    return _Box(lines, box.base)
