"""Open a session file. Reading takes no lock, and writes nothing."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from srtui.engine.data.table import Table
from srtui.engine.errors import SrtuiError
from srtui.engine.run.work import Work
from srtui.sessions import records, schema
from srtui.sessions.data_records import DataRecord, embedded_table
from srtui.sessions.journal import journal_path

Part = TypeVar("Part", bound=schema.Heading)


@dataclass(frozen=True)
class Session:
    id: str
    work: Work
    settings: schema.Settings
    data_path: Path


def load_session(path: Path, table: Table | None = None) -> Session:
    """With a `table`, the session must be about that data."""
    # The journal first: a writer removes it only after a save that holds all of it.
    journal = list(_journal_entries(path))
    record = read_record(path, schema.SessionRecord)
    data = record.data
    if table and table.fingerprint != data.sha256:
        raise SrtuiError(f"{path} holds work on other data than {table.name}; name a new file")
    try:
        table = embedded_table(data) or table
    except SrtuiError as error:
        raise SrtuiError(f"{path} is damaged: {error}") from error
    table = table or _original_table(path, data)
    try:
        work = records.restored_work(record, table, journal)
    except SrtuiError as error:
        raise SrtuiError(f"{path} is damaged: {error}") from error
    return Session(record.id, work, record.settings, Path(data.path))


def read_record(path: Path, part: type[Part]) -> Part:
    try:
        raw = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SrtuiError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SrtuiError(f"{path} is not a session file: it is not UTF-8 text") from error
    try:
        if (version := schema.Heading.model_validate_json(raw).version) > schema.VERSION:
            raise SrtuiError(f"{path} has format version {version}; upgrade srtui to open it")
        return part.model_validate_json(raw)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        if place == "format" or not raw.lstrip().startswith("{"):
            raise SrtuiError(f"{path} is not a session file of srtui") from error
        raise SrtuiError(f"{path} is damaged: {place and place + ': '}{first['msg']}") from error


def _journal_entries(path: Path) -> Iterator[schema.JournalEntry]:
    with suppress(OSError):
        for line in journal_path(path).read_bytes().splitlines():
            with suppress(ValidationError):  # cut short by a crash, before the screen showed it
                yield schema.JournalEntry.model_validate_json(line)


def _original_table(path: Path, data: DataRecord) -> Table:
    """Data too large to embed is where it was or, on another machine, beside the session."""
    from srtui.engine.data.reader import read_table

    places = [Path(data.path), path.parent / Path(data.path).name]
    found = [place for place in places if place.is_file()]
    for table in map(read_table, found):
        if table.fingerprint == data.sha256:
            return table
    if found:
        raise SrtuiError(f"{found[0]} has changed since {path} was saved")
    raise SrtuiError(f"{path} needs its data at {data.path}, or a copy in its own folder")
