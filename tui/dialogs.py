"""Dialogs: a choice from a list, and a page to read."""

from collections.abc import Sequence
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static

from srtui.engine.text import printable


class _Choices(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "cursor_down"), Binding("k", "cursor_up")]


class _Scroller(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "scroll_down"), Binding("k", "scroll_up")]


class Choice(ModalScreen[int | None]):
    """Ends with the index of the choice, or None on escape. A choice may have several lines."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(None)"),
        Binding("q", "app.quit"),
    ]

    def __init__(
        self, question: str, choices: Sequence[Sequence[str]], escape: str, first: int = 0
    ) -> None:
        super().__init__()
        self._question, self._choices, self._escape, self._first = question, choices, escape, first

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_subtitle = f"↑↓ move · enter choose · esc {self._escape}"
            yield Static(Text(printable(self._question), "bold"))
            yield _Choices(*(Text("\n  ".join(map(printable, lines))) for lines in self._choices))

    def on_mount(self) -> None:
        self.query_one(OptionList).highlighted = self._first

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_index)


class Page(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,enter,question_mark", "dismiss")]

    def __init__(self, content: RenderableType) -> None:
        super().__init__()
        self._content = content

    def compose(self) -> ComposeResult:
        with _Scroller(classes="dialog") as dialog:
            dialog.border_subtitle = "↑↓ scroll · esc close"
            yield Static(self._content)
