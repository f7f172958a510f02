"""Where a formula can come from. The command line reads this, so it imports nothing slow."""

from typing import Literal, TypeAlias

Automatic: TypeAlias = Literal["llm", "botfip", "search"]
Source: TypeAlias = Literal[Automatic, "user"]

IN_WORDS: dict[Source, str] = {
    "llm": "the language model",
    "botfip": "Botfip",
    "search": "the search",
    "user": "the user",
}
