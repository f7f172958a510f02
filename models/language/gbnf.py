"""From the Lark of `engine/opro/grammar.py` to GBNF, which llama.cpp and vLLM take."""

import json
import re

START = "start"  # the rule, in both notations

_REPEAT = r"\{\d+(?:,\d*)?\}"
_LARK = re.compile(
    rf"""(?P<text>"(?:[^"\\]|\\.)*") | (?P<blank>\s+|(?://|\#).*) | /(?P<regex>(?:[^/\\]|\\.)+)/
       | (?P<name>[A-Za-z_]\w*) | (?P<sign>[()|?*+]|{_REPEAT}) | (?P<other>.)""",
    re.VERBOSE,
)
_REGEX = re.compile(
    rf"""(?P<same>\[(?:[^\]\\]|\\[nrt\\\[\]])+\]|[)|?*+]|{_REPEAT}) | (?P<group>\((?:\?:|(?!\?)))
       | (?P<digit>\\d) | (?P<letter>\\\W|[^\\.^$\[(]) | (?P<other>.)""",
    re.VERBOSE,
)
_RULE = re.compile(r"^[ \t]*([A-Za-z_]\w*)[ \t]*:", re.MULTILINE)


def to_gbnf(lark: str) -> str:
    """The same rules. The caller adds a `root` that uses `START`."""
    _, *pieces = _RULE.split(lark)
    bodies = dict(zip(pieces[::2], pieces[1::2], strict=True))
    # GBNF has no underscores in names, and a number keeps LINE apart from line.
    names = {name: f"{name.lower().replace('_', '-')}-{n}" for n, name in enumerate(bodies)}
    names[START] = START
    return "".join(f"{names[name]} ::= {_body(body, names)}\n" for name, body in bodies.items())


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def words_in(lark: str) -> frozenset[str]:
    """The names that the grammar spells out: the inputs, the constant and the functions."""
    texts = (json.loads(match["text"]) for match in _LARK.finditer(lark) if match["text"])
    return frozenset(word for text in texts for word in re.findall(r"[^\W\d]\w*", text))


def _body(body: str, names: dict[str, str]) -> str:
    parts = []
    for match in _LARK.finditer(body):
        if match["other"]:
            raise ValueError(f"no GBNF for '{match['other']}' in {body.strip()}")
        if match["regex"]:
            parts.append(f"({' '.join(map(_regex_part, _REGEX.finditer(match['regex'])))})")
        elif match["name"]:
            parts.append(names[match["name"]])
        elif not match["blank"]:
            parts.append(match[0])
    return " ".join(parts)


def _regex_part(match: re.Match[str]) -> str:
    if match["other"]:
        raise ValueError(f"no GBNF for '{match['other']}' in /{match.string}/")
    if match["letter"]:
        return literal(match["letter"][-1])
    return match["same"] or ("(" if match["group"] else "[0-9]")
