"""Where a formula can come from. The command line reads this, so it imports nothing slow."""

from typing import Literal

type Automatic = Literal["llm", "botfip", "search"]
type Source = Literal[Automatic, "user"]

IN_WORDS: dict[Source, str] = {
    "llm": "the language model",
    "botfip": "Botfip",
    "search": "the search",
    "user": "the user",
}
