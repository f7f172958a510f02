"""Small helpers for text that people read."""

import unicodedata
from collections.abc import Sequence


def printable(text: str) -> str:
    """Spell out control characters, so that text from outside cannot drive the terminal."""
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character).startswith("C") else character
        for character in text
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
