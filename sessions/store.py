"""One session file as its writer sees it."""

import errno
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from srtui.engine.data.table import Table
from srtui.engine.errors import SrtuiError
from srtui.sessions import journal, schema
from srtui.sessions.data_copy import copy_path, has_copy, write_copy
from srtui.sessions.data_records import DataRecord
from srtui.sessions.disk import read_plain, stamp_of
from srtui.sessions.lock import SECONDS_BETWEEN_BEATS, Held, Lock, sweep

# With these the run goes on, and the user is told. Any other means that the path is wrong.
_BEARABLE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EPERM, errno.EEXIST)


class Store:
    def __init__(self, path: Path, by_request: bool = False) -> None:
        """Open it before reading the file, or another writer's last save could be lost."""
        self.path = path
        self.failure: OSError | None = None  # to get the lock at first
        self.on_request: Callable[[], None] | None = None  # of another srtui, to take over
        self._lock: Lock | None = None
        self._lost: list[Lock] = []  # another thread may still be using one
        self._relocking = threading.Lock()
        self._closed = threading.Event()
        try:
            self._lock = Lock(path, by_request)
        except OSError as error:
            if error.errno not in _BEARABLE:
                raise SrtuiError(f"cannot save to {path}: {error.strerror}") from error
            self.failure = error
        self._stamp = stamp_of(path)
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)
        self._heart.start()
        sweep(path.resolve().parent)

    def _keep_beating(self) -> None:
        while not self._closed.wait(SECONDS_BETWEEN_BEATS):
            if (lock := self._lock) and lock.beat() and self.on_request:
                # The beat goes on meanwhile, so that a slow last save is waited for.
                threading.Thread(target=self.on_request, daemon=True).start()
                self.on_request = None

    def _held(self) -> Lock:
        """A lock that is missing is taken now, if no one has written in the meantime."""
        with self._relocking:
            if self._lock and self._lock.is_lost:
                self._lost.append(self._lock)
                self._lock = None
            if self._lock is None:
                try:
                    lock = Lock(self.path)
                except Held as held:
                    raise OSError(errno.EBUSY, "another srtui has taken it over") from held
                if stamp_of(self.path) not in (self._stamp, None):
                    lock.release()
                    raise OSError(errno.EBUSY, "another srtui has changed it")
                self._lock = lock
            return self._lock

    def write(self, content: bytes) -> None:
        if len(content) > schema.MOST_BYTES:  # or it would not open again
            raise OSError(errno.EFBIG, "it would pass the limit for a session file")
        lock = self._held()
        with lock.replacing(self.path.resolve().name) as file:
            file.write(content)
        stamp = stamp_of(self.path)
        if not lock.is_lost:  # or that may be the next writer's save
            self._stamp = stamp

    def write_data(self, table: Table, data: DataRecord) -> None:
        if not has_copy(self.path, table, data):
            with self._held().replacing(copy_path(self.path, data).name) as file:
                write_copy(file, table, data)

    def keep_earlier(self) -> Path:
        """Copy the file and its journal to a new name beside them."""
        real = self.path.resolve()
        names = (real.with_stem(f"{real.stem}-before-refit-{number}") for number in count(1))
        kept = next(name for name in names if not os.path.lexists(name))
        pairs = (real, kept), (journal.journal_path(real), journal.journal_path(kept))
        try:
            for source, copy in (pair for pair in pairs if stamp_of(pair[0])):
                with self._held().replacing(copy.name) as file:
                    file.write(read_plain(source, schema.MOST_BYTES))
        except OSError as error:
            advice = "give --session to refit into another file"
            raise SrtuiError(f"cannot save to {kept}: {error.strerror}; {advice}") from error
        return kept

    def note(self, entry: schema.JournalEntry) -> None:
        self._held()
        journal.append(self.path, entry)

    def clear_journal(self) -> None:
        with suppress(OSError):  # replaying it does no harm
            self._held()
            journal.journal_path(self.path).unlink()

    def close(self) -> None:
        self._closed.set()
        self._heart.join()
        for lock in filter(None, [*self._lost, self._lock]):
            lock.release()
        self._lost, self._lock = [], None
