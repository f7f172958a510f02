"""Notice that a session's data file has changed, and keep the earlier work through a refit."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from srtui.engine.data.table import Table
from srtui.engine.errors import SrtuiError
from srtui.sessions.disk import Stamp
from srtui.sessions.loading import Session, original_stamp, reread


@dataclass(frozen=True)
class Original:
    """A data file, and what it held when it was read."""

    path: Path
    stamp: Stamp | None
    table: Table


def checked(session: Session) -> tuple[Session, Original | None]:
    """The session, and its data file if that now holds other numbers. A moved file is no change."""
    table, stamp = session.work.table, original_stamp(session.data_path)
    if stamp not in (None, session.data_stamp):
        with suppress(SrtuiError):  # it is no table any more, and the session has its own data
            now = reread(session.data_path, table.reading)
            if now.fingerprint != table.fingerprint:
                return session, Original(session.data_path, stamp, now)
            return replace(session, data_stamp=stamp), None
    return session, None


def change_in_words(before: Table, now: Table) -> str:
    rows = f", from {before.rows:,} rows to {now.rows:,}" if before.rows != now.rows else ""
    return f"{now.name} has changed since this session was saved{rows}."
