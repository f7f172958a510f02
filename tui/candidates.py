"""The ranked trajectory. It draws only the rows in view, so its length costs nothing."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType

from srtui.engine.candidate import Candidate
from srtui.engine.run.events import Snapshot
from srtui.engine.wording import r2_in_words
from srtui.tui.lines import LinesWidget, fitted

_VERDICTS = {"accepted": ("✓ yes", "green"), "rejected": ("✗ no", "red"), None: ("", "")}


class Candidates(LinesWidget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("end,G", "move(1000000)", show=False),
        Binding("home,g", "follow", show=False),
    ]

    def __init__(self, moved: Callable[[], None]) -> None:
        """`moved` is called at once, so that a key and all its effects share one frame."""
        super().__init__()
        self._moved = moved
        self._snapshot: Snapshot | None = None
        self._is_following = True
        self._awaited: str | None = None
        self._cursor = 0
        self._top = 0

    @property
    def selected(self) -> Candidate | None:
        shown = self._snapshot.shown if self._snapshot else ()
        return shown[self._cursor] if shown else None

    @property
    def position(self) -> int:
        return self._cursor + 1

    def show(self, snapshot: Snapshot) -> None:
        if self._snapshot and snapshot.problem is not self._snapshot.problem:
            self._is_following = True
        wanted = snapshot.answer if self._is_following else self.selected
        if awaited := next((c for c in snapshot.shown if c.key == self._awaited), None):
            wanted, self._is_following, self._awaited = awaited, False, None
        self._snapshot = snapshot
        places = (i for i, shown in enumerate(snapshot.shown) if wanted and shown.key == wanted.key)
        self._cursor = next(places, max(0, min(self._cursor, len(snapshot.shown) - 1)))
        self.redraw()

    def go_to(self, key: str) -> None:
        """As soon as that candidate is in the list."""
        self._awaited = key

    def action_move(self, rows: int) -> None:
        if self._snapshot and self._snapshot.shown:
            self._is_following = False
            self._cursor = max(0, min(self._cursor + rows, len(self._snapshot.shown) - 1))
            self.redraw()
            self._moved()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * (self.size.height - 1))

    def action_follow(self) -> None:
        if self._snapshot:
            self._is_following, self._top = True, 0
            self.show(self._snapshot)
            self._moved()

    def on_click(self, event: events.Click) -> None:
        if event.y > 0:
            self.action_move(self._top + event.y - 1 - self._cursor)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    def draw(self, width: int, height: int) -> list[Text]:
        if (snapshot := self._snapshot) is None:
            return []
        room = max(1, height - 1)
        self._top = max(min(self._top, self._cursor), self._cursor - room + 1)
        self._top = max(0, min(self._top, len(snapshot.shown) - room))
        loss = snapshot.problem.loss_name

        def row(lead: str, formula: str, error: str, r2: str, size: str, source: str) -> Text:
            scores = f" {error:>{len(loss)}} {r2:>8} {size:>4} {source:<6} "
            return Text(lead) + fitted(formula, width - len(lead) - len(scores) - 7) + scores

        heading = row("   ", f"{snapshot.problem.target.symbol} =", loss, "R²", "size", "source")
        lines = [heading + "verdict"]
        lines[0].stylize("bold underline")
        for index, shown in enumerate(snapshot.shown[self._top : self._top + room], self._top):
            verdict = snapshot.verdicts.get(shown.key)
            cursor = "▸" if index == self._cursor else " "
            lead = f"{cursor}{'★' if shown is snapshot.answer else ' '} "
            scores = f"{shown.error:.4g}", r2_in_words(shown.r2), str(shown.size), shown.source
            line = row(lead, shown.text, *scores)
            if verdict == "rejected":
                line.stylize("strike", len(lead), len(lead) + len(shown.text))
            mark, colour = _VERDICTS[verdict]
            line += fitted(mark, 7, colour)
            line.stylize("reverse" if index == self._cursor else "")
            lines.append(line)
        if not snapshot.shown:
            waiting = "No candidates." if snapshot.has_ended else "Waiting for the first fit…"
            lines.append(fitted(f"   {waiting}", width, "dim"))
        return lines
