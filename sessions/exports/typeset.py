"""A formula as a scientist would write it. One layout serves both LaTeX and MathML."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from srtui.engine.formula.operators import OPERATORS
from srtui.engine.formula.printing import Binding, number_text
from srtui.engine.formula.tree import Apply, Node, Number, Variable, apply, size, walk
from srtui.sessions.exports.result import Result

# Those that LaTeX has a command for. The others look like Latin letters.
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
    " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", strict=True))
_COMMANDS = {letter: f"\\{name}" for name, letter in GREEK.items()}
_LETTER = f"(?:{'|'.join(GREEK)}|[A-Za-z{''.join(GREEK.values())}])"
_WITH_SUBSCRIPT = re.compile(rf"(Δ|Delta_)?({_LETTER})(?:_(\w+)|([0-9]+))?")
_LARGEST_EXPONENT_OF_E = 8  # nodes
_LARGEST_DENOMINATOR = 12
_LARGE = 1e6


class Notation(NamedTuple):
    """Strings with %s are templates."""

    letter: Callable[[str], str]
    word: Callable[[str], str]
    function: Callable[[str], str]
    number: str
    signs: Mapping[str, str]  # "" stands between factors, and " " before a function's argument
    fraction: str
    power: str
    subscript: str
    brackets: str
    enclosures: Mapping[str, str]  # the operators that have a sign of their own


def _latex_word(word: str) -> str:
    def escaped(character: str) -> str:
        if character in _COMMANDS:
            return f"{_COMMANDS[character]} "
        if not character.isalnum():
            return r"\_"
        return character if character.isascii() else rf"\text{{{character}}}"

    return rf"\mathrm{{{''.join(map(escaped, word))}}}"


def _latex_function(name: str) -> str:
    is_built_in = re.fullmatch("(arc)?(sin|cos|tan)|(sin|cos|tan)h|exp|ln|log", name)
    return f"\\{name}" if is_built_in else _latex_word(name)


def _mathml_word(word: str) -> str:
    return f'<mi mathvariant="normal">{html.escape(word)}</mi>'


LATEX = Notation(
    letter=lambda letter: _COMMANDS.get(letter, letter),
    word=_latex_word,
    function=_latex_function,
    number="%s",
    signs={"+": " + ", "-": " - ", "neg": "-", "*": r" \times ", "/": "/", "=": " = "}
    | {"": r"\,", " ": ""},
    fraction=r"\frac{%s}{%s}",
    power="%s^{%s}",
    subscript="%s_{%s}",
    brackets=r"\left(%s\right)",
    enclosures={"sqrt": r"\sqrt{%s}", "cbrt": r"\sqrt[3]{%s}", "abs": r"\left|%s\right|"},
)
MATHML = Notation(
    letter="<mi>{}</mi>".format,
    word=_mathml_word,
    function=_mathml_word,
    number="<mn>%s</mn>",
    signs={key: f"<mo>{sign}</mo>" for key, sign in zip("+-*=", "+−×=", strict=True)}
    | {"neg": '<mo form="prefix">−</mo>', "/": '<mo lspace="0" rspace="0">/</mo>'}
    | {"": '<mspace width="0.17em"></mspace>', " ": "<mo>&#x2061;</mo>"},
    fraction="<mfrac><mrow>%s</mrow><mrow>%s</mrow></mfrac>",
    power="<msup><mrow>%s</mrow><mrow>%s</mrow></msup>",
    subscript="<msub><mrow>%s</mrow><mrow>%s</mrow></msub>",
    brackets="<mrow><mo>(</mo>%s<mo>)</mo></mrow>",
    enclosures={
        "sqrt": "<msqrt>%s</msqrt>",
        "cbrt": "<mroot><mrow>%s</mrow><mn>3</mn></mroot>",
        "abs": "<mrow><mo>|</mo><mrow>%s</mrow><mo>|</mo></mrow>",
    },
)


def latex_file(result: Result) -> str:
    return equation(result, result.candidate.rounded_formula, LATEX) + "\n"


def equation(result: Result, formula: Node, notation: Notation) -> str:
    target = Variable(result.problem.target.symbol)
    names = [node.name for node in (target, *walk(formula)) if not isinstance(node, Apply | Number)]
    setter = _Typesetter(notation, names)
    return setter.whole(target) + notation.signs["="] + setter.whole(formula)


def latex_symbol(name: str) -> str | None:
    """None unless it is a letter, with or without a subscript."""
    is_symbol = _WITH_SUBSCRIPT.fullmatch(name)
    return _Typesetter(LATEX, [name]).whole(Variable(name)) if is_symbol else None


class _Piece(NamedTuple):
    """Its sign is kept apart, so that a sum can show a - b and never a + -b."""

    text: str
    binding: Binding = Binding.ATOM
    is_negative: bool = False
    starts_with_digit: bool = False


class _Typesetter:
    def __init__(self, notation: Notation, names: Iterable[str]) -> None:
        self._notation, self._signs = notation, notation.signs
        pretty = {name: self._name(name) for name in names}
        # m1 and m_1 must not look alike, nor a column like the number pi.
        uses = Counter([*pretty.values(), notation.letter("π")])
        self._names = {n: t if uses[t] == 1 else notation.word(n) for n, t in pretty.items()}
        self._is_e_free = notation.letter("e") not in uses

    def whole(self, node: Node, is_raised: bool = False) -> str:
        """In an exponent, which `is_raised`, a fraction takes a slash."""
        return self._signed(self._piece(node, is_raised))

    def _name(self, name: str) -> str:
        notation, name = self._notation, unicodedata.normalize("NFKC", name).rstrip("_") or name
        if not (match := _WITH_SUBSCRIPT.fullmatch(name)):
            return notation.word(name)
        change, letter, word, digits = match.groups()
        text = notation.letter(GREEK.get(letter, letter))
        if low := word or digits:
            if re.fullmatch("[0-9]+", low):
                low = notation.number % low
            else:
                is_letter = re.fullmatch(_LETTER, low)
                low = notation.letter(GREEK.get(low, low)) if is_letter else notation.word(low)
            text = notation.subscript % (text, low)
        return f"{notation.letter('Δ')} {text}" if change else text

    def _signed(self, piece: _Piece) -> str:
        if not piece.is_negative:
            return piece.text
        return self._signs["neg"] + self._at_least(
            piece._replace(is_negative=False), Binding.PRODUCT
        )

    def _at_least(self, piece: _Piece, binding: Binding) -> str:
        if piece.binding >= binding and not piece.is_negative:
            return piece.text
        return self._notation.brackets % self._signed(piece)

    def _piece(self, node: Node, is_raised: bool) -> _Piece:
        match node:
            case Number(value):
                return self._number(value)._replace(is_negative=value < 0)
            case Apply("+" | "-" as sign, (left, right)):
                term = self._piece(right, is_raised)
                sign = "-" if term.is_negative != (sign == "-") else "+"
                text = self._at_least(term._replace(is_negative=False), Binding.PRODUCT)
                return _Piece(self.whole(left, is_raised) + self._signs[sign] + text, Binding.SUM)
            case Apply("*" | "/" | "neg"):
                return self._product(node, is_raised)
            case Apply("**", (base, exponent)):
                return self._power(base, exponent, is_raised)
            case Apply(operator, arguments):
                return self._call(operator, arguments[0], is_raised)
            case _:
                return _Piece(self._names[node.name])

    def _number(self, value: float) -> _Piece:
        notation = self._notation
        digits, _, exponent = number_text(abs(value), pi="π").partition("e")
        if digits == "π":
            return _Piece(notation.letter("π"))
        if not exponent and abs(value) >= _LARGE:
            digits, _, exponent = np.format_float_scientific(abs(value), trim="-").partition("e")
        if not exponent:
            return _Piece(notation.number % digits, starts_with_digit=True)
        raised = self.whole(Number(int(exponent)))
        text = notation.power % (notation.number % "10", raised)
        if digits != "1":
            text = notation.number % digits + self._signs["*"] + text
        return _Piece(text, Binding.PRODUCT, starts_with_digit=True)

    def _product(self, node: Node, is_raised: bool) -> _Piece:
        above: list[Node] = []
        below: list[Node] = []
        is_negative = _gather(node, above, below)
        for factors in (above, below):
            factors.sort(key=_place_in_product)
        top, bottom = ([self._piece(f, is_raised) for f in factors] for factors in (above, below))
        if not bottom and len(top) == 1:
            return top[0]._replace(is_negative=is_negative)
        top = top or [self._number(1)]
        if not bottom:
            return self._side_by_side(top)._replace(is_negative=is_negative)
        if is_raised:
            over = self._side_by_side(top)
            under = self._at_least(self._side_by_side(bottom), Binding.POWER)
            text = self._at_least(over, Binding.PRODUCT) + self._signs["/"] + under
            return _Piece(text, Binding.PRODUCT, is_negative)
        # A measured coefficient stands before the fraction, as G does in Newton's law.
        is_measured = len(top) > 1 and isinstance(above[0], Number) and top[0].starts_with_digit
        front = [top.pop(0)] if is_measured and not _is_small_whole(above[0]) else []
        over, beneath = self._side_by_side(top), self._side_by_side(bottom)
        text = self._notation.fraction % (over.text, beneath.text)
        # 2.5 beside one half would read as a mixed number.
        fraction = _Piece(text, Binding.PRODUCT, starts_with_digit=over.starts_with_digit)
        return self._side_by_side([*front, fraction])._replace(is_negative=is_negative)

    def _side_by_side(self, factors: list[_Piece]) -> _Piece:
        first, *rest = factors
        if not rest:
            return first
        text = self._at_least(first, Binding.PRODUCT)
        for factor in rest:
            text += self._signs["*" if factor.starts_with_digit else ""]
            text += self._at_least(factor, Binding.PRODUCT)
        return _Piece(text, Binding.PRODUCT, starts_with_digit=first.starts_with_digit)

    def _power(self, base: Node, exponent: Node, is_raised: bool) -> _Piece:
        raised = self.whole(_as_ratio(exponent), is_raised=True)
        is_circular = isinstance(base, Apply) and re.fullmatch("(sin|cos|tan)h?", base.operator)
        if isinstance(base, Apply) and is_circular and _is_small_whole(exponent):
            return self._call(base.operator, base.arguments[0], is_raised, raised)
        piece = self._piece(base, is_raised)
        text = self._at_least(piece, Binding.ATOM)
        starts_with_digit = piece.starts_with_digit and text == piece.text
        return _Piece(
            self._notation.power % (text, raised), Binding.POWER, False, starts_with_digit
        )

    def _call(self, operator: str, argument: Node, is_raised: bool, power: str = "") -> _Piece:
        notation = self._notation
        if enclosure := notation.enclosures.get(operator):
            binding = Binding.ATOM if operator == "abs" else Binding.POWER
            return _Piece(enclosure % self.whole(argument, is_raised), binding)
        is_small = size(argument) <= _LARGEST_EXPONENT_OF_E and not is_raised
        if operator == "exp" and is_small and self._is_e_free:
            text = notation.power % (notation.letter("e"), self.whole(argument, is_raised=True))
            return _Piece(text, Binding.POWER)
        name, _, low = (OPERATORS[operator].typeset or operator).partition("_")
        text = notation.function(name)
        text = notation.subscript % (text, notation.number % low) if low else text
        text = notation.power % (text, power) if power else text
        inside = notation.brackets % self.whole(argument, is_raised)
        return _Piece(text + self._signs[" "] + inside, Binding.POWER)


def _gather(node: Node, above: list[Node], below: list[Node]) -> bool:
    """Sort a product's factors to either side of one bar. Return whether it is negated."""
    match node:
        case Apply("*", (left, right)):
            return _gather(left, above, below) != _gather(right, above, below)
        case Apply("/", (left, right)):
            return _gather(left, above, below) != _gather(right, below, above)
        case Apply("neg", (inner,)):
            return not _gather(inner, above, below)
        case Number(value):
            if abs(value) != 1:
                above.append(Number(abs(value)))
            return value < 0
        case _:
            above.append(node)
            return False


def _place_in_product(factor: Node) -> int:
    """Numbers lead, and then pi."""
    if not isinstance(factor, Number):
        return 2
    return number_text(factor.value) == "pi"


def _is_small_whole(node: Node) -> bool:
    return isinstance(node, Number) and 0 < node.value < 100 and node.value % 1 == 0


def _as_ratio(exponent: Node) -> Node:
    """A third that was stored as a decimal. One that ends, such as 1.5, may be a measurement."""
    if isinstance(exponent, Number) and round(exponent.value, 6) != exponent.value:
        ratio = Fraction(exponent.value).limit_denominator(_LARGEST_DENOMINATOR)
        if float(ratio) == exponent.value:
            return apply("/", Number(ratio.numerator), Number(ratio.denominator))
    return exponent
