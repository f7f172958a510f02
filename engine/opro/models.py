"""A language model that is on this machine already, as a picker lists it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ModelAtHand:
    spec: str  # as `--model` takes it
    name: str  # from a file's name, so not yet printable
    bytes: int  # of its weights
    kind: Literal["gguf", "transformers"]
    sees: bool
