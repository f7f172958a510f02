"""Actions that take a result away."""

import asyncio
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from srtui.engine.candidate import Candidate
from srtui.engine.errors import cause_of
from srtui.engine.run.events import Snapshot
from srtui.engine.text import printable
from srtui.sessions.exports.files import save_as_new
from srtui.sessions.exports.formats import FORMATS
from srtui.tui.desk import Action, Desk
from srtui.tui.dialogs import Choice


class Snippet(ModalScreen[bool]):
    """Copies a text, and shows it too, since a terminal may ignore that. Ends with whether to save.

    It has no side borders, which a selection by mouse would take along.
    """

    DEFAULT_CSS = """
    Snippet > VerticalScroll {
        height: auto;
        max-height: 90%;
        border-top: solid $primary;
        border-bottom: solid $primary;
        background: $surface;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,enter", "dismiss(False)"),
        Binding("s", "dismiss(True)"),
        Binding("j", "scroll(1)"),
        Binding("k", "scroll(-1)"),
    ]

    def __init__(self, title: str, text: str, remark: str) -> None:
        super().__init__()
        self._heading, self._text, self._remark = title, text.removesuffix("\n"), remark

    def compose(self) -> ComposeResult:
        advice = "Sent to the clipboard. If nothing pastes, save it, or select it with shift held."
        with VerticalScroll() as page:
            page.border_title = self._heading
            page.border_subtitle = "s save to a file · ↑↓ scroll · esc close"
            yield Static(Text(f"{advice}\n", "dim"))
            yield Static(Text(self._text))
            if self._remark:
                yield Static(Text(f"\n{printable(self._remark)}", "dim"))

    def on_mount(self) -> None:
        self.app.copy_to_clipboard(self._text)

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines)


def _choose_format(desk: Desk) -> None:
    # Taken now, since the cursor may follow a new answer while the list is open.
    snapshot, candidate = desk.snapshot, desk.selected
    if candidate is None:
        desk.messages.remark("There is no formula to export yet.")
        return

    def chosen(choice: int | None) -> None:
        if choice is not None:
            _export(desk, snapshot, candidate, list(FORMATS)[choice])

    choices = [
        [f"{form.title:38}{'copy and show' if form.kind == 'snippet' else 'save here'}"]
        for form in FORMATS.values()
    ]
    formula = f"{snapshot.problem.target.symbol} = {candidate.text}"
    desk.ask(
        Choice(f"Export {textwrap.shorten(formula, 66, placeholder=' …')}", choices, "cancel"),
        chosen,
    )


def _export(desk: Desk, snapshot: Snapshot, candidate: Candidate, format: str) -> None:
    def made() -> tuple[str | bytes, str]:
        from srtui.sessions.exports.exporter import export, remark_on

        session = desk.standing.path if desk.standing else None
        return export(snapshot, candidate, format, session), remark_on(snapshot, candidate, format)

    def save(is_wanted: bool | None = True) -> None:
        if is_wanted:
            desk.messages.dismiss_notice()
            desk.messages.remark(f"Saving: {FORMATS[format].title}…")
            name = snapshot.work.table.name
            desk.messages.run_worker(_report(desk, lambda: save_as_new(made()[0], name, format)))

    if FORMATS[format].kind == "snippet":
        text, remark = made()
        desk.ask(Snippet(FORMATS[format].title, str(text), remark), save)
    else:
        save()


async def _report(desk: Desk, write: Callable[[], Path]) -> None:
    """On a thread, so that keys still work. Quitting waits for the file."""
    try:
        path = await asyncio.to_thread(write)
        outcome = f"Saved {path.name} in {path.parent}"
    except Exception as error:  # a library's failure must not end the search
        outcome = f"Not saved: {cause_of(error)}"
    desk.messages.remark("")
    # As a notice, since a remark is cut to one line and the run's next one would replace it.
    desk.messages.notice(outcome)


EXPORTING = (
    Action(
        "x",
        "Export",
        "Export: LaTeX, code, a figure, a table or a report.",
        _choose_format,
    ),
)
