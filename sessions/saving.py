"""Keep a run's work in its session file, from a thread of its own."""

import os
import tempfile
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from srtui.engine.errors import SrtuiError
from srtui.engine.run.events import Event, Judged, Note, Snapshot
from srtui.sessions import records, schema, shelf
from srtui.sessions.data_records import DataRecord, data_record
from srtui.sessions.journal import Journal
from srtui.sessions.loading import Session

SECONDS_BETWEEN_SAVES = 3.0


class Saver:
    def __init__(
        self, path: Path, session: Session, journal: Journal, last_model: str | None
    ) -> None:
        """`last_model` stays the session's model if the one that replaces it does not load."""
        self._last_model = last_model
        self._path = path
        self._session = session
        self._journal = journal
        self._latest: Snapshot | None = None
        self._saved: Snapshot | None = None
        self._wake = threading.Event()
        self._is_closing = False
        self._thread = threading.Thread(target=self._keep_saving, daemon=True)

    def start(self, warn: Callable[[Note], None]) -> None:
        self._warn = warn
        self._thread.start()

    def hear(self, event: Event) -> None:
        """Call this before the event is shown."""
        if isinstance(event, Judged):
            entry = schema.JournalEntry(
                session=self._session.id,
                problem=records.aim_record(event.aim),
                candidate=records.candidate_record(event.candidate, event.verdict),
            )
            try:
                self._journal.append(entry)
            except OSError as error:
                self._warn(Note(self._failure(error), is_problem=True))
        elif isinstance(event, Snapshot) and any(s.candidates for s in event.work.studies.values()):
            is_first, self._latest = self._latest is None, event
            if is_first:  # a journal is of no use until its file exists
                self._wake.set()

    def close(self) -> bool:
        """Save for the last time. Return whether the file exists."""
        self._is_closing = True
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join()
        try:
            self._save()
        except OSError as error:
            raise SrtuiError(self._failure(error)) from error
        finally:
            self._journal.close(is_saved=self._saved is not None and self._saved is self._latest)
        return self._path.exists()

    def _failure(self, error: OSError) -> str:
        return f"cannot save to {self._path}: {error.strerror}"

    def _keep_saving(self) -> None:
        while not self._is_closing:
            try:
                self._save()
            except OSError as error:
                self._warn(Note(self._failure(error), is_problem=True))
            self._wake.wait(SECONDS_BETWEEN_SAVES)
            self._wake.clear()

    @cached_property
    def _data(self) -> DataRecord:
        return data_record(self._session.work.table, self._session.data_path)

    def _save(self) -> None:
        snapshot = self._latest
        if snapshot is None or snapshot is self._saved:
            return
        work, settings = snapshot.work, self._session.settings
        if "llm" in snapshot.unavailable:
            settings = settings.model_copy(update={"model": self._last_model})
        record = schema.SessionRecord(
            format=schema.FORMAT,
            version=schema.VERSION,
            id=self._session.id,
            saved=datetime.now(UTC),
            summary=schema.Summary(
                data=work.table.name,
                target=snapshot.problem.target.symbol,
                answer=snapshot.answer.text if snapshot.answer else None,
                candidates=len(work.study.candidates),
                verdicts=sum(map(len, work.verdicts.values())),
            ),
            settings=settings,
            problem=records.aim_record(work.aim),
            studies=records.study_records(work),
            data=self._data,
        )
        _replace(self._path.resolve(), record.model_dump_json().encode())
        if self._saved is None:
            shelf.remember(self._path, work.table)
        self._saved = snapshot


def _replace(path: Path, content: bytes) -> None:
    """All or nothing, and for the owner's eyes only."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
