"""The app with what stands behind it: a job of its own, or a watch on another srtui's session."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from srtui.engine.errors import SrtuiError
from srtui.engine.opro.models import Catalogue
from srtui.engine.run.budget import Budget
from srtui.engine.run.events import Command, Event, Note
from srtui.engine.wishes import Wishes
from srtui.opening import read_original
from srtui.options import Options
from srtui.sessions.changes import Original, change_in_words
from srtui.sessions.lock import Held
from srtui.sessions.saving import Standing
from srtui.sessions.shelf import shelved
from srtui.sessions.watching import Watch
from srtui.tui.app import SrtuiApp
from srtui.tui.appearance import needs_ascii
from srtui.wiring import Job

DEFAULT_BUDGET = Budget(patience=30)
_MOST_OFFERED = 4


class Launch:
    def __init__(self, options: Options, hand_over: Callable[[], None] = lambda: None) -> None:
        """`hand_over` is called when another srtui asks for the session."""
        self._options, self._hand_over = options, hand_over
        self._data = None if options.resumes else read_original(options)
        self._listener: Callable[[Event | Standing], None] = lambda _: None
        self._swapping = threading.RLock()
        self._is_busy = self._is_finished = False
        self._behind = self._open(options, self._data)
        opening = self._behind.run.latest if isinstance(self._behind, Job) else self._behind.latest
        is_new = options.session is None and not options.resumes
        earlier = shelved(opening.work.table, _MOST_OFFERED) if is_new else []
        is_ascii = needs_ascii() if options.ascii is None else options.ascii
        self.app = SrtuiApp(opening, self._begin, earlier, is_ascii, keeper=self)

    @property
    def job(self) -> Job | None:
        return self._behind if isinstance(self._behind, Job) else None

    @property
    def catalogue(self) -> Catalogue | None:
        return self.job.roster if self.job else None

    def _open(self, options: Options, data: Original | None) -> Job | Watch:
        try:
            return Job(options, DEFAULT_BUDGET, data, lambda text: self._listener(Note(text)))
        except Held as held:
            return Watch(held, data.table if data else None)

    def _begin(self, earlier: Path | None, listener: Callable[[Event | Standing], None]) -> Launch:
        self._listener = listener
        if earlier:
            options = replace(self._options, session=earlier)
            self._swap(self._open(options, self._data))
            self._options = options
        else:
            self._start()
        return self

    def _start(self) -> None:
        if isinstance(self._behind, Job):
            self._listener(Standing(self._behind.path))
            self._behind.start(self._listener, self._hand_over)
        else:
            self._behind.start(self._listener)

    def _swap(self, successor: Job | Watch) -> None:
        with self._swapping:
            self._stop()
            self._behind = successor
            if self._is_finished:
                self._stop()
            else:
                self._start()

    def _stop(self) -> None:
        if isinstance(self._behind, Job):
            self._behind.finish()
        else:
            self._behind.stop()

    def finish(self) -> None:
        with self._swapping:
            self._is_finished = True
            self._stop()

    def send(self, command: Command) -> None:
        if self._is_busy:
            self._listener(Note("Nothing was changed: wait for the step in hand.", is_problem=True))
        elif self.job:
            self.job.run.send(command)
        else:
            text = "Nothing was changed: this session is only watched. Press T to take it over."
            self._listener(Note(text, is_problem=True))

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._swapping:
            if self._is_busy:
                raise SrtuiError("wait for the step in hand")
            self._is_busy = True
        try:
            yield
        finally:
            self._is_busy = False

    def save_as(self, path: Path) -> None:
        if self.job:
            self.job.save_as(path)

    def take_over(self) -> None:
        with self._alone():
            self._swap(self._open(replace(self._options, take_over=True), self._data))

    @property
    def change(self) -> str | None:
        if self.job and self.job.changed:
            return change_in_words(self.job.run.latest.work.table, self.job.changed.table)
        return None

    def refit(self) -> None:
        with self._alone():
            self._stop()
            # The session has all that the flags asked for by now, and the user's later changes.
            path = self._behind.path
            again = replace(self._options, file=path, session=None, wishes=Wishes(), formula=None)
            try:
                self._swap(self._open(replace(again, refit=True), None))
            except SrtuiError:
                with suppress(SrtuiError):
                    self._swap(self._open(again, None))
                raise
