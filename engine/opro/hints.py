"""What the user tells the model in words."""

from collections.abc import Iterable

from srtui.engine.errors import SrtuiError

BETWEEN_HINTS = ";"
MOST_CHARACTERS = 600  # a small model's context must hold the data too


def hints_in(texts: Iterable[str]) -> tuple[str, ...]:
    parts = (" ".join(part.split()) for text in texts for part in text.split(BETWEEN_HINTS))
    hints = tuple(dict.fromkeys(filter(None, parts)))
    if (length := sum(map(len, hints))) > MOST_CHARACTERS:
        raise SrtuiError(f"the hints have {length:,} characters; the most is {MOST_CHARACTERS}")
    return hints
