"""Dialogs: a choice from a list, and a page to read."""

from collections.abc import Sequence
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import OptionList, SelectionList, Static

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


class _Ticks(SelectionList[str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down"),
        Binding("k", "cursor_up"),
        Binding("enter", "screen.apply"),
    ]


class Checklist(ModalScreen[list[str] | None]):
    """Ends with the ticked names, or None on escape."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)")]

    def __init__(self, question: str, names: Sequence[str], ticked: Sequence[str]) -> None:
        super().__init__()
        self._question = question
        self._ticks = _Ticks(*((self._label(n, n in ticked), n, n in ticked) for n in names))

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_subtitle = "↑↓ move · space tick · enter apply · esc cancel"
            yield Static(Text(self._question, "bold"))
            yield self._ticks

    def on_selection_list_selection_toggled(
        self, event: SelectionList.SelectionToggled[str]
    ) -> None:
        name = event.selection.value
        label = self._label(name, name in self._ticks.selected)
        self._ticks.replace_option_prompt_at_index(event.selection_index, label)

    def action_apply(self) -> None:
        self.dismiss(self._ticks.selected)

    @staticmethod
    def _label(name: str, is_ticked: bool) -> Text:
        """Textual's own box shows its state by colour alone."""
        return Text(f"{'yes' if is_ticked else 'no '}  {printable(name)}")


class Page(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,enter,question_mark", "dismiss")]

    def __init__(self, content: RenderableType) -> None:
        super().__init__()
        self._content = content

    def compose(self) -> ComposeResult:
        with _Scroller(classes="dialog") as dialog:
            dialog.border_subtitle = "↑↓ scroll · esc close"
            yield Static(self._content)
