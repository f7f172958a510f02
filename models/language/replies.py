"""Pick the formulas out of a chat model's reply, which may be prose, markdown or LaTeX."""

import re
from collections.abc import Collection

from srtui.engine.formula.operators import FUNCTIONS, SPELLINGS

_LONGEST_LINE = 1000  # characters

_THOUGHT = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning)[>\]]", re.IGNORECASE)
_BULLET = re.compile(r"^\s*(?:[-*•+]|\d+[.)])\s+")
_BRACED = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
_FRACTION = re.compile(rf"\\[dt]?frac\s*{_BRACED}\s*{_BRACED}")
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\\(?:text|mathrm|operatorname)\{(\w+)\}", r" \1"),
        (r"_\{(\w+)\}", r"_\1"),
        (r"\\(?:left|right)\b|\\[,;!]|\b(?:np|numpy|math)\.", ""),
        (r"\\(?:cdot|times)\b|[×·⋅]", "*"),
        (r"\\[()\[\]]|\\\\|\\q?quad\b", "`"),  # where mathematics begins or ends
        (r"\\approx\b|≈|&=", "="),
        (r"\\(?=[a-zA-Z])", " "),
        (r"[{\[]", "("),
        (r"[}\]]", ")"),
        ("−", "-"),
    )
]
_TOKEN = re.compile(
    r"""(?P<gap>\s*) (?: (?P<number>(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)
                      | (?P<name>[^\W\d]\w*) | (?P<sign>\*\*|[-+*/^()⁻]) )""",
    re.VERBOSE,
)
_NAME = re.compile(r"(?<![\d.])[^\W\d]\w*")
_GREEK = "alpha|beta|gamma|delta|epsilon|theta|kappa|lambda|mu|nu|pi|rho|sigma|tau|phi|omega"
_CONSTANT = re.compile(rf"(?:[^\W\d_]|{_GREEK})(?:\d*|max|min|_\w+)")
_ASIDE = re.compile(r"\s+\((?:[^\W\d_]{3,}|[^\W\d_]+ [^\W\d_]{2,})\b[^()*/+]*(?:\)|$)")
_CLAUSE = re.compile(r"\s*(?:where|with|for|if|and|or)\b")
_HEAD = re.compile(r"\w+(?:\([\w\s]*\)?)?")  # as f(x) in y = f(x) = c*x


class Reply:
    """Takes one reply piece by piece. `names` are the inputs, the constant and the functions."""

    def __init__(self, names: Collection[str], opening: str = "") -> None:
        self._names = names
        self._unended = opening
        self._is_thinking = False

    def add(self, text: str) -> list[str]:
        """The formulas on the lines that `text` ends."""
        *lines, rest = (self._unended + text).split("\n")
        self._unended = rest if len(rest) <= 2 * _LONGEST_LINE else _abridged(rest)
        said = [self._aloud(line) for line in lines]
        return [formula for line in said if (formula := formula_in(line, self._names))]

    def _aloud(self, line: str) -> str:
        said, *rest = _THOUGHT.split(line)
        said = "" if self._is_thinking else said
        for closes, text in zip(rest[::2], rest[1::2], strict=True):
            self._is_thinking = not closes
            said = text if closes else said
        return said


def _abridged(line: str) -> str:
    """Still too long for a formula, and still with its last mark of thinking."""
    marks = [match[0] for match in _THOUGHT.finditer(line)]
    return "".join(marks[-1:]) + line[-_LONGEST_LINE - 1 :]


def formula_in(line: str, names: Collection[str]) -> str | None:
    """The right-hand side, in the parser's spelling. It may still be wrong."""
    if len(line) > _LONGEST_LINE:
        return None
    line, count = _BULLET.sub("", line), 1
    while count:
        line, count = _FRACTION.subn(r"((\1)/(\2))", line)
    for pattern, plain in _REWRITES:
        line = pattern.sub(plain, line)
    _, *sides = line.split("=")
    for side in sides or [line.rpartition(":")[2]]:
        formula = _leading_formula(side.lstrip(" \t*`$\"'"), names)
        words = _NAME.findall(formula)
        is_known = [word in names or word in FUNCTIONS for word in words]
        has_sign = bool(re.search(r"[-+*/^(]", formula))
        if sides:
            is_head = _HEAD.fullmatch(formula) and not any(is_known[:1])
            is_formula = not is_head and (any(is_known) or (has_sign and bool(words)))
        else:  # with no equals sign to go by, nothing in it may be a word of prose
            is_formula = has_sign and any(is_known) and all(_is_operand(w, names) for w in words)
        if is_formula:
            return formula
    return None


def _is_operand(word: str, names: Collection[str]) -> bool:
    return word in names or word in SPELLINGS or bool(_CONSTANT.fullmatch(word))


def _leading_formula(text: str, names: Collection[str]) -> str:
    """Up to where prose begins, with the products that are only implied written out."""
    formula, at, depth, last = "", 0, 0, ""
    while token := _TOKEN.match(text, at):
        word = token[0].lstrip()
        word = _respelled(word, names) if token["name"] else word
        if word == ")" and not depth:
            break
        ends_operand = last[-1:].isalnum() or last.endswith((")", "_"))
        if word == "(" and depth == 0 and (aside := _ASIDE.match(text, at)):
            is_prose = not any(_is_operand(w, names) for w in _NAME.findall(aside[0])[-1:])
            if is_prose and (ends_operand or last == "**"):
                break
        gap = token["gap"]
        if ends_operand and (word == "(" or not token["sign"]):
            if token["name"] and not _is_operand(word.rpartition("*")[2], names):
                break
            is_factor = not _NAME.fullmatch(last) or (last in names and last not in SPELLINGS)
            is_factor = is_factor or bool(_CONSTANT.fullmatch(last) and last[0] not in "fg")
            if is_factor or (word != "(" and last not in SPELLINGS):
                gap = "*"
        depth += (word == "(") - (word == ")")
        formula, at = formula + gap + word, token.end()
        last = word.rpartition("*")[2] or word
    return _tidied(formula, text[at:], names)


def _respelled(word: str, names: Collection[str]) -> str:
    """x_1 for x1, and bx for b*x."""
    if word in names or word in SPELLINGS:
        return word
    if (joined := re.sub(r"_(?=\d)", "", word)) in names:
        return joined
    if _CONSTANT.fullmatch(word):
        return word
    is_product = word[1:] in names and word[0] in "abcdk" and word not in ("at", "as", "by", "an")
    return f"{word[0]}*{word[1:]}" if is_product else word


def _tidied(formula: str, rest: str, names: Collection[str]) -> str:
    remark = re.search(r"\s-\s+([^\W\d_]+)(?:-[^\W\d_]+)*$", formula)  # c*x - a straight line
    if remark and remark[1] not in names:
        goes_on = rest.lstrip()[:1].isalpha() and not _CLAUSE.match(rest)
        if goes_on or not _is_operand(remark[1], names):
            formula = formula[: remark.start()]
    return " ".join(formula.split()).removesuffix("**")
