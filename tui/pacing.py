"""Keep a running search from flooding a slow connection."""

import time
from collections.abc import Callable

from textual.timer import Timer

from srtui.engine.run.events import Snapshot
from srtui.tui.lines import LinesWidget

_BYTES_A_SECOND = 10_000
_SECONDS_OF_HURRY = 1.0


class Pacer:
    """After a snapshot that changed much of the screen, the next one waits, or is overtaken.

    Whole snapshots wait, and never parts of the screen, so a key acts on what the user sees.
    """

    def __init__(
        self,
        show: Callable[[Snapshot], None],
        set_timer: Callable[[float, Callable[[], None]], Timer],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._show, self._set_timer, self._clock = show, set_timer, clock
        self._latest: Snapshot | None = None
        self._timer: Timer | None = None
        self._due = self._hurried_until = -float("inf")

    def hurry(self) -> None:
        """The user has sent a command, and waits for its effect."""
        self._hurried_until = self._clock() + _SECONDS_OF_HURRY

    def offer(self, snapshot: Snapshot) -> None:
        before, self._latest, now = self._latest, snapshot, self._clock()
        is_routine = before and (before.state, before.problem) == (snapshot.state, snapshot.problem)
        if not is_routine or now < self._hurried_until or now >= self._due:
            self._release()
        elif self._timer is None:
            self._timer = self._set_timer(self._due - now, self._release)

    def _release(self) -> None:
        timer, self._timer = self._timer, None
        if self._latest:
            sent = LinesWidget.bytes_sent
            self._show(self._latest)
            self._due = self._clock() + (LinesWidget.bytes_sent - sent) / _BYTES_A_SECOND
        if timer:
            timer.stop()
