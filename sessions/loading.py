"""Open a session file. Reading takes no lock, and writes nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from srtui.engine.candidate import Proposal
from srtui.engine.data.reading import Reading
from srtui.engine.data.table import Table
from srtui.engine.errors import SrtuiError
from srtui.engine.problem import pose
from srtui.engine.run.work import Work
from srtui.sessions import journal, records, schema
from srtui.sessions.data_copy import copied_table
from srtui.sessions.data_records import DataRecord, embedded_table
from srtui.sessions.disk import Stamp, read_plain, stamp_of

_WAYS_ON = "name a new file, or give --refit"


@dataclass(frozen=True)
class Session:
    id: str
    work: Work
    settings: schema.Settings
    data_path: Path
    data_stamp: Stamp | None = None  # of the file at that path, when it held this data
    unfitted: tuple[Proposal, ...] = ()


class OtherData(SrtuiError):
    """The session is not about the table that came with it."""


class ChangedData(SrtuiError):
    """All that is left of the session's data is a file that has changed."""

    def __init__(self, session: Path, file: Path, table: Table) -> None:
        super().__init__(f"{file} has changed since {session} was saved; give --refit to use it")
        self.file, self.table = file, table


def load_session(path: Path, table: Table | None = None, to_refit: bool = False) -> Session:
    """With a `table`, the session must be about that data, unless it is `to_refit` on it."""
    # The journal first: a writer removes it only after a save that holds all of it.
    entries = list(journal.entries(path))
    record = read_record(path, schema.SessionRecord)
    data = record.data
    if table and not to_refit and table.fingerprint != data.sha256:
        raise OtherData(f"{path} holds work on other data than {table.name}; {_WAYS_ON}")
    with _blaming(f"{path} is damaged"):
        table = table or embedded_table(data) or copied_table(path, data)
    table = table or _original_table(path, data)
    blame = f"{path} cannot be refitted on {table.name}" if to_refit else f"{path} is damaged"
    with _blaming(blame):
        work = records.restored_work(record, table, entries)
        problem = pose(table, work.aim)
        unfitted = tuple(records.restored_formula(f, problem.variables) for f in record.unfitted)
    stamp = record.data_stamp and Stamp(*record.data_stamp)
    return Session(record.id, work, record.settings, Path(data.path), stamp, unfitted)


@contextmanager
def _blaming(blame: str) -> Iterator[None]:
    try:
        yield
    except SrtuiError as error:
        raise SrtuiError(f"{blame}: {error}") from error


def read_record[Part: schema.Heading](path: Path, part: type[Part]) -> Part:
    try:
        raw = read_plain(path, schema.MOST_BYTES).decode("utf-8-sig")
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


def original_stamp(path: Path) -> Stamp | None:
    """None too for "-", which stands for standard input."""
    return stamp_of(path) if path.is_absolute() else None


def reread(path: Path, reading: Reading) -> Table:
    from srtui.engine.data.reader import read_table  # most resumed sessions need no parser

    return read_table(path, reading)


def _original_table(path: Path, data: DataRecord) -> Table:
    """With its copy gone, large data is where it was or, on another machine, beside the session."""
    places = [Path(data.path), path.absolute().parent / Path(data.path).name]
    changed = None
    for place in filter(original_stamp, dict.fromkeys(places)):
        if (table := reread(place, data.reading)).fingerprint == data.sha256:
            return table
        changed = changed or ChangedData(path, place, table)
    raise changed or SrtuiError(
        f"{path} needs its data at {data.path}, or a copy in its own folder"
    )
