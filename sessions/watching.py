"""Follow a session that another srtui writes. Nothing here writes or runs."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from srtui.engine.data.table import Table
from srtui.engine.errors import SrtuiError
from srtui.engine.run.events import Snapshot
from srtui.engine.run.inquiry import Inquiry
from srtui.sessions import lock
from srtui.sessions.disk import stamp_of
from srtui.sessions.journal import journal_path
from srtui.sessions.loading import load_session
from srtui.sessions.saving import Standing

_SECONDS_BETWEEN_LOOKS = 0.5
_REST_FOR_WORK = 3  # a large session takes a second to load, and the watcher should stay light


class Watch:
    def __init__(self, held: lock.Held, table: Table | None = None) -> None:
        self.path = held.session
        if not self.path.exists():
            raise SrtuiError(f"{held}, which has saved nothing yet")
        self.standing = Standing(self.path, watching=held.writer.in_words)
        self._stamps = self._stamps_now()
        self.latest = Inquiry(load_session(self.path, table).work).snapshot()
        self._last_beat = 0.0, time.monotonic()
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, listener: Callable[[Snapshot | Standing], None]) -> None:
        listener(self.standing)
        self._stopped.clear()
        self._thread = threading.Thread(target=self._follow, args=[listener], daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._thread:
            self._thread.join()

    def _stamps_now(self) -> tuple[object, ...]:
        return stamp_of(self.path), stamp_of(journal_path(self.path))

    def _follow(self, listener: Callable[[Snapshot | Standing], None]) -> None:
        worked = 0.0
        while not self._stopped.wait(_SECONDS_BETWEEN_LOOKS + _REST_FOR_WORK * worked):
            began = time.thread_time()
            standing = Standing(self.path, watching=self._writer())
            if (stamps := self._stamps_now()) != self._stamps:
                self._stamps = stamps
                with suppress(SrtuiError):  # what was last read stays on the screen
                    self.latest = _reloaded(self.path, self.latest)
                    listener(self.latest)
            if standing != self.standing:
                self.standing = standing
                listener(standing)
            worked = time.thread_time() - began

    def _writer(self) -> str:
        seen = lock.look(self.path)
        if seen is None or seen.is_alive is False:
            return ""
        if seen.beat != self._last_beat[0]:  # timed here, since the two clocks may differ
            self._last_beat = seen.beat, time.monotonic()
        is_silent = time.monotonic() - self._last_beat[1] > lock.SECONDS_OF_SILENCE
        return "" if is_silent else seen.writer.in_words


def _reloaded(path: Path, before: Snapshot) -> Snapshot:
    work = load_session(path, before.work.table).work
    snapshot = Inquiry(work, before.problem.revision + 1).snapshot()
    # With the same problem, the cursor and the plots stay as they are.
    return replace(snapshot, problem=before.problem) if work.aim == before.work.aim else snapshot
