"""The file beside a session that takes each verdict at once. Holding it is the right to write."""

import fcntl
import os
from pathlib import Path

from srtui.engine.errors import SrtuiError
from srtui.sessions.schema import JournalEntry


def journal_path(session: Path) -> Path:
    real = session.resolve()
    return real.with_name(f"{real.name}.journal")


class Journal:
    def __init__(self, session: Path) -> None:
        self._path = journal_path(session)
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
        try:
            self._file = os.open(self._path, flags, 0o600)
        except OSError as error:
            raise SrtuiError(f"cannot save to {session}: {error.strerror}") from error
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Its last holder may have removed it between our opening and our locking.
            is_ours = os.path.samestat(os.fstat(self._file), self._path.stat())
        except (BlockingIOError, FileNotFoundError):
            is_ours = False
        except OSError:  # some cluster file systems have no locks, and work must still be saved
            is_ours = True
        if not is_ours:
            os.close(self._file)
            raise SrtuiError(f"{session} is open in another srtui")

    def append(self, entry: JournalEntry) -> None:
        # The line break goes first, to end any line that a crash cut short.
        os.write(self._file, b"\n" + entry.model_dump_json().encode())

    def close(self, is_saved: bool) -> None:
        if is_saved or os.fstat(self._file).st_size == 0:
            self._path.unlink(missing_ok=True)
        os.close(self._file)
