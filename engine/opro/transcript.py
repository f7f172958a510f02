"""What was said to the model in a round, what it answered, and what became of that."""

from dataclasses import dataclass
from typing import Literal

from srtui.engine.opro.sampler import Prompt

type Fate = Literal[
    "waiting",
    "fitted",
    "seen before",
    "undefined on the data",
    "breaks a limit",
    "not a formula",
]


@dataclass(frozen=True)
class Answer:
    text: str
    fate: Fate
    key: str | None = None  # of its skeleton


@dataclass(frozen=True)
class Transcript:
    prompt: Prompt
    seeding: bool
    temperature: float
    answers: tuple[Answer, ...]
    blends: tuple[Answer, ...] = ()  # what was put together from the terms of all rounds
