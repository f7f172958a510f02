"""The user's folder of sessions. One that is saved elsewhere has a link in it."""

import hashlib
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import platformdirs

from srtui.engine.data.table import Table
from srtui.engine.errors import SrtuiError
from srtui.engine.text import counted
from srtui.sessions import schema
from srtui.sessions.loading import read_record


@dataclass(frozen=True)
class Shelved:
    path: Path
    saved: datetime
    summary: schema.Summary

    @property
    def description(self) -> tuple[str, str]:
        summary = self.summary
        counts = (
            f"{counted(summary.candidates, 'candidate')}, {counted(summary.verdicts, 'verdict')}"
        )
        answer = f"{summary.target} = {summary.answer}" if summary.answer else "no answer yet"
        return f"{self.saved:%Y-%m-%d %H:%M}  {summary.data}: {counts}", answer


def _folder() -> Path:
    return platformdirs.user_data_path("srtui") / "sessions"


def _mark(table: Table) -> str:
    """In each file's name, so that the work on a table is found without opening other files."""
    return table.fingerprint[:8]


def new_path(table: Table) -> Path:
    try:
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SrtuiError(f"cannot make {_folder()}: {error.strerror}; give --session") from error
    stem = re.sub(r"\W+", "_", Path(table.name).stem)[:30]
    return _folder() / f"{stem}-{_mark(table)}-{secrets.token_hex(3)}.json"


def remember(path: Path, table: Table) -> None:
    path = path.resolve()
    if path.parent != _folder().resolve():
        name = hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
        with suppress(OSError):  # it is only a listing
            _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            (_folder() / f"link-{_mark(table)}-{name}.json").symlink_to(path)


def _trust_mark(model: str) -> Path:
    return _folder().parent / "named-models" / hashlib.sha256(os.fsencode(model)).hexdigest()


def trust(model: str) -> None:
    """Note that the user named this path, so that their sessions load it without asking."""
    with suppress(OSError):
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        _trust_mark(model).parent.mkdir(mode=0o700, exist_ok=True)
        _trust_mark(model).touch()


def is_trusted(model: str) -> bool:
    return os.path.lexists(_trust_mark(model))


def shelved(table: Table | None = None, most: int | None = None) -> list[Shelved]:
    """The sessions that open, newest first: all, or those on `table`."""
    files = _folder().glob(f"*-{_mark(table)}-*.json" if table else "*.json")
    paths = {file.resolve() for file in files if file.is_file()}
    found = []
    for path in sorted(paths, key=lambda path: path.stat().st_mtime, reverse=True)[:most]:
        with suppress(SrtuiError):
            overview = read_record(path, schema.Overview)
            found.append(Shelved(path, overview.saved.astimezone(), overview.summary))
    return found
