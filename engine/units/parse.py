"""Read a unit as people write it in a header, and write one briefly."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from srtui.engine.errors import Mistake
from srtui.engine.text import printable
from srtui.engine.units.names import Meaning, identity_of, meaning_of

MAX_LENGTH = 100
_MAX_POWER = 99

_RAISED, _LEVEL = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"
_LOWER, _RAISE = str.maketrans(_RAISED, _LEVEL), str.maketrans(_LEVEL, _RAISED)
# One character for one, so that positions hold.
_TYPESET = str.maketrans("−–×·⋅•∙÷º˚[]{}", "--*****/°°()()")
_DECIMAL = r"[-+]?[0-9]+(?:\.[0-9]+)?"
_TEMPERATURE = re.compile(r"(?:°|deg(?:ree)?s?) ?(C|F|K)(?:elsius|ahrenheit|elvin)?\b")
_NAME = re.compile(rf"[%‰°℃℉]|(?:H2O|[^\W\d{_RAISED}])+")
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_EXPONENT = re.compile(
    rf"""\s*(?:\^|\*\*)\s*(?:({_DECIMAL})|\(\s*({_DECIMAL})\s*(?:/\s*([1-9][0-9]*)\s*)?\))
       | (-?[0-9]+(?:\.[0-9]+)?|⁻?[{_RAISED[1:]}]+)""",
    re.VERBOSE,
)
_OVER = re.compile(r"\s*(?:/|per\b)\s*")
_TIMES = re.compile(r"\s*(?:\*(?!\*)|[-.](?=[^\W\d]))?\s*")
_END = re.compile(r"\s*(?=\)|\Z)")
_SPACE = re.compile(r"\s*")
_ARBITRARY = re.compile(r"\s*a\. ?u\.?\s*", re.IGNORECASE)  # not years times atomic masses
_TEN = "10"


class UnitError(Mistake):
    def __init__(self, problem: str, position: int) -> None:
        super().__init__(f"{problem} at character {position + 1} of the unit", position)


@dataclass(frozen=True)
class Unit:
    powers: Mapping[str, float]  # of each name, as it was written
    meanings: Mapping[str, Meaning]

    def __str__(self) -> str:
        return unit_text(self.powers)


def parse_unit(text: str) -> Unit:
    """All that follows a slash is below the line, as in J/mol K. A pure number is 1, - or blank."""
    if len(text) > MAX_LENGTH:
        raise UnitError(f"the limit of {MAX_LENGTH} characters is passed", MAX_LENGTH)
    if _ARBITRARY.fullmatch(text):
        raise UnitError("an arbitrary unit has no dimension", 0)
    return Unit({}, {}) if text.strip() in ("", "-") else _Parser(text).unit()


def are_same(first: str, second: str) -> bool:
    """Whether they spell one unit, as m/s and meter·sec⁻¹ do. Not if either cannot be read."""

    def powers(unit: Unit) -> dict[Meaning | str, float]:
        return {identity_of(name, unit.meanings[name]): p for name, p in unit.powers.items()}

    try:
        return powers(parse_unit(first)) == powers(parse_unit(second))
    except UnitError:
        return False


def unit_text(powers: Mapping[str, float]) -> str:
    """Such as kg·m/s², or blank for a pure number."""

    def raised(name: str, power: float) -> str:
        digits = f"{power:.3g}"
        if not digits.lstrip("-").isdigit():
            return f"{name}^{digits}"
        return name if digits == "1" else name + digits.translate(_RAISE)

    above = [raised(_TEN, powers[_TEN])] if _TEN in powers else []
    named = [(name, power) for name, power in powers.items() if name != _TEN]
    above += [raised(name, power) for name, power in named if power > 0]
    below = [raised(name, -power) for name, power in named if power < 0]
    if not below:
        return "·".join(above)
    return f"{'·'.join(above) or 1}/" + (f"({'·'.join(below)})" if below[1:] else below[0])


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text.translate(_TYPESET)
        self._at = 0
        self._meanings: dict[str, Meaning] = {}

    def unit(self) -> Unit:
        powers = self._product()
        if self._at < len(self._text):
            raise self._unexpected()
        kept = {name: power for name, power in powers.items() if power}
        if kept.keys() == {_TEN}:
            raise UnitError("a number alone is not a unit", 0)
        return Unit(kept, {name: self._meanings[name] for name in kept})

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _product(self) -> dict[str, float]:
        powers: dict[str, float] = {}
        sign = 1
        self._take(_SPACE)
        while True:
            if self._take(_OVER):
                sign = -1
            start, factor, exponent = self._at, self._factor(), self._exponent()
            for name, power in factor.items():
                powers[name] = powers.get(name, 0.0) + sign * power * exponent
                if abs(powers[name]) > _MAX_POWER:
                    raise UnitError("the power is too large", start)
            if self._take(_END):
                return powers
            self._take(_TIMES)

    def _exponent(self) -> float:
        if not (match := self._take(_EXPONENT)):
            return 1.0
        return float((match[1] or match[2] or match[4]).translate(_LOWER)) / float(match[3] or 1)

    def _factor(self) -> dict[str, float]:
        start = self._at
        if self._text.startswith("(", start):
            self._at += 1
            powers = self._product()
            if self._at == len(self._text):
                raise UnitError("a bracket is never closed", start)
            self._at += 1
            return powers
        if number := self._take(_NUMBER):
            value = float(number[0])
            if not (0 < value < math.inf and math.log10(value).is_integer()):
                raise UnitError("only a power of ten can scale a unit", start)
            self._meanings[_TEN] = Meaning((), math.log(10))
            return {_TEN: math.log10(value)}
        if temperature := self._take(_TEMPERATURE):
            name = "K" if temperature[1] == "K" else f"°{temperature[1]}"
        elif word := self._take(_NAME):
            name = unicodedata.normalize("NFKC", word[0])
        else:
            raise self._unexpected()
        if (meaning := meaning_of(name)) is None:
            raise UnitError(f"'{printable(name)}' is not a known unit", start)
        if len(name) > 3 and name.endswith("s") and meaning_of(name[:-1]) == meaning:
            name = name[:-1]  # m/day, not m/days
        self._meanings[name] = meaning
        return {name: 1.0}

    def _unexpected(self) -> UnitError:
        found = self._text[self._at : self._at + 1]
        problem = f"unexpected '{printable(found)}'" if found else "a name is missing"
        return UnitError(problem, self._at)
