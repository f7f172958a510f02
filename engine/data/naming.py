"""From a column's header to its unit, and to a symbol that formulas can use."""

import keyword
import re
import unicodedata
from collections.abc import Iterable

from srtui.engine.formula.operators import SPELLINGS
from srtui.engine.text import printable

# SymPy's parser writes the last four into the formulas that it reads.
_RESERVED = {*keyword.kwlist, *SPELLINGS, "pi", "π", "sign", "Integer", "Float", "Symbol"}
_MAX_SYMBOL, _MAX_UNIT, _MAX_HEADER = 32, 40, 200

_PREFIXED = "[afpnuµμmcdhkMGT]?(?:m|g|s|A|K|mol|Hz|N|Pa|J|W|C|V|F|Ω|[oO]hm|S|T|H|L|l|eV|bar|rad|M)"
_OTHER = (
    "%|‰|°[CF]?|[dD]eg(?: ?[CFT])?|min|h|hr|d|days?|yr|years?|sec|AU|au|a\\.u\\."
    "|[kM]?pc|mag|pp[mbt]|[kM]?Wh"
    "|dBm?|atm|psi|Å|m?Ah|rpm|m?[tT]orr|mmHg|ft|lbf?|mph|kts?|k?cal|cps|counts|lux|[mµ]?Jy"
)
_SPELLED = (
    "(?i:(?:kilo|centi|milli|micro|nano)?(?:second|minute|hour|met(?:er|re)|gram|newton|joule|watt"
    "|volt|amp(?:ere)?|ohm|kelvin|pascal|lit(?:er|re)|degree|radian|mile)s?|celsius|hertz"
    "|inches|degrees?_[a-z]+|utc|psu|percent)"
)
_POWER = rf"(?:{_PREFIXED}|{_OTHER}|{_SPELLED})(?:(?:\^|\*\*)?-?\d|[⁻¹²³]+)?"
_BARE_UNIT = re.compile(rf"(?:1/)?{_POWER}(?:[ ./*·]{_POWER})*")
_BRACKETED = re.compile(r"\[.*\]|\(.*\)")
# log(P) is a name, while P (days) and P(days) carry a unit.
_WITH_UNIT = re.compile(r"(.*\S)(?:\s*\[([^][]+)\]|\s+\((.+)\))")
_MAYBE_WITH_UNIT = re.compile(r"(.*\S)(?:\(([^()]+)\)|\s*/\s*(.+))")


def looks_like_unit(text: str) -> bool:
    return bool(_BRACKETED.fullmatch(text)) or is_bare_unit(text) or text in ("", "-")


def is_bare_unit(text: str) -> bool:
    return len(text) <= _MAX_UNIT and bool(_BARE_UNIT.fullmatch(text))


def tidy(text: str) -> str:
    """A header or a cell as one short line, which cannot drive a terminal."""
    return printable(" ".join(text[:_MAX_HEADER].split()))


def bare_unit(text: str) -> str | None:
    unit = text[1:-1].strip() if _BRACKETED.fullmatch(text) else text
    return None if unit in ("", "-") else unit


def split_unit(header: str) -> tuple[str, str | None]:
    header = header.replace("（", " (").replace("）", ")")
    if match := _WITH_UNIT.fullmatch(header):
        return match[1], match[2] or match[3]
    match = _MAYBE_WITH_UNIT.fullmatch(header)
    if match and match[1].lower() not in SPELLINGS and is_bare_unit(match[2] or match[3]):
        return match[1], match[2] or match[3]
    return header, None


def symbol_for(label: str) -> str:
    letters = unicodedata.normalize("NFKC", label)
    kept = (c if f"a{c}".isidentifier() and re.match(r"\w", c) else " " for c in letters)
    symbol = "_".join("".join(kept).split())[:_MAX_SYMBOL].strip("_")
    if not symbol.isidentifier():
        symbol = f"x{symbol}"
    return f"{symbol}_" if symbol in _RESERVED else symbol


def made_unique(names: Iterable[str]) -> list[str]:
    """Number the repeats: a, a_2, a_3."""
    names = list(names)
    taken = set(names)
    repeats: dict[str, int] = {}
    unique = []
    for name in names:
        repeats[name] = repeats.get(name, 0) + 1
        if repeats[name] > 1:
            while f"{name}_{repeats[name]}" in taken:
                repeats[name] += 1
            name = f"{name}_{repeats[name]}"
            taken.add(name)
        unique.append(name)
    return unique
