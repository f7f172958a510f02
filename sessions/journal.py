"""The file beside a session that takes each verdict at once, until a save has taken it in."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from srtui.sessions.disk import read_plain
from srtui.sessions.schema import MOST_BYTES, JournalEntry


def journal_path(session: Path) -> Path:
    real = Path(os.path.realpath(session))
    return real.with_name(f"{real.name}.journal")


def append(session: Path, entry: JournalEntry) -> None:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    # Closed each time, since that is when NFS sends it to the server.
    with os.fdopen(os.open(journal_path(session), flags, 0o600), "wb") as file:
        # The line break goes first, to end any line that a crash cut short.
        file.write(b"\n" + entry.as_json())


def entries(session: Path) -> Iterator[JournalEntry]:
    with suppress(OSError):
        for line in filter(None, read_plain(journal_path(session), MOST_BYTES).splitlines()):
            with suppress(ValidationError):  # cut short by a crash, before the screen showed it
                yield JournalEntry.model_validate_json(line)
