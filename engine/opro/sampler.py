"""What OPRO needs of a language model. The backends in `models/language` provide it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Prompt:
    instruction: str  # the user's turn
    reply_start: str  # the opening of the model's turn, which it continues
    picture: bytes | None = None  # a PNG, for a model that sees


@dataclass(frozen=True)
class Sampling:
    grammar: str  # in llguidance's Lark dialect
    count: int  # of lines wanted; the last step may bring a few more
    max_tokens: int
    temperature: float
    top_p: float
    top_k: int
    seed: int


class Sampler(Protocol):
    @property
    def description(self) -> str:
        """The model and its device."""

    @property
    def sees(self) -> bool:
        """Whether a prompt may carry a picture."""

    @property
    def context(self) -> int:
        """The most tokens in a prompt and one reply."""

    def count_tokens(self, prompt: Prompt) -> int: ...

    def sample(
        self, prompt: Prompt, sampling: Sampling, is_wanted: Callable[[str], bool]
    ) -> Iterator[str | None]:
        """Lines that continue the prompt, and None between the steps that make them.

        Each line is put to `is_wanted` once. Those that it refuses are not yielded or counted.
        """
