"""What a picker of language models needs. `src/srtui` provides it, from `models/language`."""

from dataclasses import dataclass
from typing import Literal, Protocol

from srtui.engine.proposer import SourcePlan


@dataclass(frozen=True)
class ModelAtHand:
    spec: str  # as `--model` takes it
    name: str  # from a file's name, so not yet printable
    bytes: int  # of its weights
    kind: Literal["gguf", "transformers"]
    sees: bool


class Catalogue(Protocol):
    def at_hand(self) -> list[ModelAtHand]:
        """It reads folders, which may be slow."""

    def plan_for(self, spec: str) -> SourcePlan:
        """For a model that the user names now. Raises SrtuiError."""
