"""Formulas that the user has typed and the fitter has yet to answer. The session keeps them too."""

import threading

from srtui.engine.candidate import Proposal
from srtui.engine.formula.tree import variable_names
from srtui.engine.run.events import Event, Note, Snapshot


class Unfitted:
    def __init__(self) -> None:
        self._targets: dict[Proposal, str] = {}
        self._changing = threading.Lock()

    @property
    def formulas(self) -> tuple[Proposal, ...]:
        return tuple(self._targets)

    def add(self, formula: Proposal, target: str) -> None:
        with self._changing:
            self._targets = {**self._targets, formula: target}

    def hear(self, event: Event) -> None:
        with self._changing:
            awaited = self._targets.items()
            self._targets = {f: target for f, target in awaited if not _settles(event, f, target)}


def _settles(event: Event, formula: Proposal, target: str) -> bool:
    """Whether it was fitted, could not be, was taken back, or no longer belongs to the problem."""
    if isinstance(event, Note):
        return event.text == f"Took back {formula.form}" or f" {formula.key} finite" in event.text
    return isinstance(event, Snapshot) and (
        event.work.aim.target != target
        or not variable_names(formula.skeleton) <= event.problem.columns.keys()
        or any(candidate.key == formula.key for candidate in event.work.study.candidates)
    )
