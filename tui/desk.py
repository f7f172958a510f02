"""An action, and what it may do with the app. Keys, the help page and the palette list actions."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from textual.screen import Screen

from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.opro.models import Catalogue
from srtui.engine.run.events import Command, Snapshot
from srtui.sessions.saving import Standing
from srtui.tui.candidates import Candidates
from srtui.tui.listing import Listing
from srtui.tui.messages import Messages

if TYPE_CHECKING:
    from srtui.tui.plots import Plots


class Keeper(Protocol):
    """What stands behind the app. Each step may be slow, or raise SrtuiError."""

    @property
    def catalogue(self) -> Catalogue | None:
        """None while the session is only watched."""

    def save_as(self, path: Path) -> None: ...

    def take_over(self) -> None: ...

    def refit(self) -> None: ...

    @property
    def change(self) -> str | None:
        """How the data file has changed since the session was saved, if it has."""


class Desk(Protocol):
    snapshot: Snapshot
    candidates: Candidates
    plots: Plots
    messages: Messages
    last_formula: str  # that the user typed
    keeper: Keeper | None
    standing: Standing | None

    @property
    def selected(self) -> Candidate | None: ...

    def send(self, command: Command) -> None: ...

    def propose(self, proposal: Proposal) -> None:
        """Have it fitted, and move the cursor to it."""

    def list_as(self, listing: Listing) -> None: ...

    def swap_lists(self) -> None: ...

    def ask(self, dialog: Screen[Any], answered: Callable[[Any], None] | None = None) -> None:
        """Show a dialog. `answered` gets what it ends with."""


@dataclass(frozen=True)
class Action:
    key: str | None  # one character, or Textual's name for a key; None for the palette only
    title: str  # a few words, for the palette
    meaning: str  # one sentence, for the help page
    run: Callable[[Desk], None]
