"""The ranked trajectory. It draws only the rows in view, so its length costs nothing."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType

from srtui.engine.candidate import Candidate
from srtui.engine.run.events import Snapshot
from srtui.engine.text import printable
from srtui.engine.wording import r2_in_words
from srtui.tui.lines import LinesWidget, fitted
from srtui.tui.listing import Listing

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
        self.snapshot: Snapshot | None = None
        self._is_following = True
        self._awaited: str | None = None
        self._cursor = 0
        self._top = 0
        self.rows: tuple[Candidate, ...] = ()
        self.listing = Listing()
        self.is_active = True

    @property
    def selected(self) -> Candidate | None:
        return self.rows[self._cursor] if self.rows else None

    def listed(self, snapshot: Snapshot) -> tuple[Candidate, ...]:
        return self.listing.of(snapshot)

    def followed(self, snapshot: Snapshot) -> Candidate | None:
        """Where the cursor stays until the user moves it."""
        return snapshot.answer

    def title(self, snapshot: Snapshot) -> str:
        listing = self.listing.description
        return f"{snapshot.problem.target.symbol} =" + f"  [{listing}]" * bool(listing)

    def facts(self, candidate: Candidate | None) -> str:
        """The columns after the error or, for None, their headings."""
        if candidate is None:
            return f"{'R²':>8} size source"
        return f"{r2_in_words(candidate.r2):>8} {candidate.size:>4} {candidate.source:<6}"

    def why_empty(self, snapshot: Snapshot) -> str:
        if snapshot.shown:
            return "No candidate passes the filter. Press / to change it."
        return "No candidates." if snapshot.has_ended else "Waiting for the first fit…"

    def show(self, snapshot: Snapshot) -> None:
        if self.snapshot and snapshot.problem is not self.snapshot.problem:
            self._is_following = True
        selected, self.rows, self.snapshot = self.selected, self.listed(snapshot), snapshot
        wanted = self.followed(snapshot) if self._is_following else selected
        if awaited := next((c for c in self.rows if c.key == self._awaited), None):
            wanted, self._is_following, self._awaited = awaited, False, None
        places = (i for i, row in enumerate(self.rows) if wanted and row.key == wanted.key)
        self._cursor = next(places, max(0, min(self._cursor, len(self.rows) - 1)))
        self.redraw()

    def go_to(self, key: str) -> None:
        """As soon as that candidate is in the list."""
        self._awaited = key

    def action_move(self, rows: int) -> None:
        if self.rows:
            self._is_following = False
            self._cursor = max(0, min(self._cursor + rows, len(self.rows) - 1))
            self.redraw()
            self._moved()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * (self.size.height - 1))

    def action_follow(self) -> None:
        if self.snapshot:
            self._is_following, self._top = True, 0
            self.show(self.snapshot)
            self._moved()

    def on_focus(self) -> None:
        self._moved()

    def on_click(self, event: events.Click) -> None:
        if event.y > 0:
            self.action_move(self._top + event.y - 1 - self._cursor)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    def draw(self, width: int, height: int) -> list[Text]:
        if (snapshot := self.snapshot) is None:
            return []
        room = max(1, height - 1)
        self._top = max(min(self._top, self._cursor), self._cursor - room + 1)
        self._top = max(0, min(self._top, len(self.rows) - room))
        loss = snapshot.problem.loss_name

        def row(lead: str, formula: str, error: str, facts: str) -> Text:
            scores = f" {error:>{len(loss)}} {facts} "
            return Text(lead) + fitted(formula, width - len(lead) - len(scores) - 7) + scores

        lines = [row("   ", printable(self.title(snapshot)), loss, self.facts(None)) + "verdict"]
        lines[0].stylize("bold underline")
        for index, shown in enumerate(self.rows[self._top : self._top + room], self._top):
            verdict = snapshot.verdicts.get(shown.key)
            has_cursor = index == self._cursor and self.is_active
            fault = snapshot.problem.dimensions.fault(shown.skeleton, shown.values)
            lead = f"{'▸' if has_cursor else ' '}{'★' if shown is snapshot.answer else ' '}"
            lead += "!" if fault else " "
            line = row(lead, shown.text, f"{shown.error:.4g}", self.facts(shown))
            if verdict == "rejected":
                line.stylize("strike", len(lead), len(lead) + len(shown.text))
            mark, colour = _VERDICTS[verdict]
            line += fitted(mark, 7, colour)
            line.stylize("reverse" if has_cursor else "")
            lines.append(line)
        if not self.rows:
            lines.append(fitted(f"   {self.why_empty(snapshot)}", width, "dim"))
        return lines
