"""A dialog to type one line in, with completion, that stays open until the line is right."""

import re
from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.highlighter import Highlighter
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.suggester import Suggester
from textual.widgets import Input, Static

from srtui.engine.errors import Mistake, SrtuiError
from srtui.engine.formula.operators import FUNCTIONS
from srtui.engine.text import printable

CALLS = [f"{name}(" for name in FUNCTIONS]  # for completion in a formula

_WORD = re.compile(r"[^\W\d]\w*$")
_FAULT = re.compile(r"\w+|.?")
_LONGEST = 4000
_NO_CONTROLS = r"[^\x00-\x1f\x7f-\x9f]*"


class _Completer(Suggester):
    def __init__(self, words: Sequence[str]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._words = words

    def matches(self, value: str) -> list[str]:
        """For the name that the text ends with."""
        begun = _WORD.search(value)
        return [word for word in self._words if begun and word.startswith(begun[0])]

    def completed(self, value: str) -> str:
        matches = self.matches(value)
        return _WORD.sub(lambda _: matches[0], value) if matches else value

    async def get_suggestion(self, value: str) -> str | None:
        return self.completed(value)


class _Marker(Highlighter):
    position: int | None = None

    def highlight(self, text: Text) -> None:
        if self.position is not None and (fault := _FAULT.match(text.plain, self.position)):
            text.stylize("bold underline red", *fault.span())


class Entry(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("tab", "complete", priority=True),
        Binding("ctrl+u", "clear", priority=True),
    ]

    def __init__(
        self,
        question: str,
        accept: Callable[[str], None],
        *,
        text: str = "",
        hints: Sequence[str] = (),
        words: Sequence[str] = (),
        is_replaced: bool = False,
    ) -> None:
        """`accept` acts on the line or raises SrtuiError. Typing wipes text that `is_replaced`."""
        super().__init__()
        self._question, self._accept, self._hints = question, accept, hints
        self._completer, self._marker = _Completer(words), _Marker()
        self._line = Input(
            printable(text),
            highlighter=self._marker,
            suggester=self._completer,
            restrict=_NO_CONTROLS,
            max_length=_LONGEST,
            select_on_focus=is_replaced,
            compact=True,
        )
        self._line.cursor_blink = False  # an idle screen sends nothing
        self._below = Static(id="below")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_subtitle = "tab complete · enter apply · ctrl+u clear · esc cancel"
            yield Static(Text(printable(self._question), "bold"))
            yield self._line
            yield self._below
            yield Static(Text("\n".join(map(printable, self._hints)), "dim"))

    def action_complete(self) -> None:
        line = self._line
        before = line.value[: line.cursor_position]
        line.insert_text_at_cursor(self._completer.completed(before)[len(before) :])

    def action_clear(self) -> None:
        self._line.clear()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._marker.position = None
        matches = "  ".join(self._completer.matches(event.value))
        self._below.update(Text(matches, "cyan", no_wrap=True, overflow="ellipsis"))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self._accept(event.value)
        except SrtuiError as error:
            self._show(error)
        else:
            self.dismiss()

    def _show(self, error: SrtuiError) -> None:
        line, caret = self._line, ""
        if isinstance(error, Mistake):
            self._marker.position = line.cursor_position = min(error.position, len(line.value))
            line.refresh()
            if Text(line.value).cell_len < line.size.width:  # or it has scrolled
                caret = " " * Text(line.value[: line.cursor_position]).cell_len + "^\n"
        self._below.update(Text(caret + printable(str(error)), "bold red"))
