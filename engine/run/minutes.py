"""The model's last round, with what the fitter made of each line."""

from dataclasses import replace

from cachetools import FIFOCache

from srtui.engine.candidate import Proposal
from srtui.engine.opro.transcript import Answer, Fate, Transcript

_REMEMBERED = 4000  # several of the largest rounds


class Minutes:
    def __init__(self) -> None:
        self._said: Transcript | None = None
        self._fates: FIFOCache[str, Fate] = FIFOCache(_REMEMBERED)

    def note(self, proposal: Proposal, fate: Fate) -> None:
        if proposal.source == "llm":
            self._fates[proposal.key] = fate

    def record(self, transcript: Transcript) -> None:
        self._said = transcript

    @property
    def transcript(self) -> Transcript | None:
        def settled(answers: tuple[Answer, ...]) -> tuple[Answer, ...]:
            return tuple(
                replace(answer, fate=self._fates.get(answer.key or "", answer.fate))
                if answer.fate == "waiting"
                else answer
                for answer in answers
            )

        if said := self._said:
            self._said = replace(said, answers=settled(said.answers), blends=settled(said.blends))
        return self._said
