"""The message lines."""

from collections import deque

from rich.console import Group
from rich.text import Text
from textual.widgets import Static

from srtui.engine.text import printable

_KEPT = 50


class Messages(Static):
    """A notice stays until the user next acts. Below it, each remark replaces the last."""

    def __init__(self) -> None:
        super().__init__()
        self.history: deque[str] = deque(maxlen=_KEPT)
        self._notice = self._remark = ""

    def notice(self, *texts: str) -> None:
        """The first is shown, and all are kept for the help page."""
        texts = tuple(map(printable, texts))
        self.history.extend(text for text in texts if text not in self.history)
        more = f" ({len(texts) - 1} more under ?)" if len(texts) > 1 else ""
        self._notice = texts[0] + more if texts else ""
        self.remark(self._remark)

    def remark(self, text: str) -> None:
        self._remark = printable(text)
        lines = [
            Text(self._notice, "bold magenta"),
            Text(self._remark, no_wrap=True, overflow="ellipsis"),
        ]
        self.update(Group(*filter(None, lines)))

    def remark_if_quiet(self, text: str) -> None:
        self.remark(self._remark or text)

    def retract(self, beginning: str) -> None:
        if self._remark.startswith(beginning):
            self.remark("")

    def dismiss_notice(self) -> None:
        if self._notice:
            self.notice()
