"""Keep a run's work in its session file, from a thread of its own."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from srtui.engine.errors import SrtuiError
from srtui.engine.run.events import Event, Judged, Note, Snapshot
from srtui.sessions import records, schema, shelf
from srtui.sessions.data_records import DataRecord, data_record, needs_copy
from srtui.sessions.disk import check_new
from srtui.sessions.loading import Session
from srtui.sessions.store import Store

SECONDS_BETWEEN_SAVES = 2.5


@dataclass(frozen=True)
class Standing:
    """How the work stands with its file. It is sent when that changes."""

    path: Path
    failure: str | None = None  # why it is not being saved
    watching: str | None = None  # who writes the file that is only shown here; "" once no one does


class Saver:
    def __init__(self, store: Store, session: Session, last_model: str | None) -> None:
        """`last_model` stays the session's model if the one that replaces it does not load."""
        self.store = store
        self._session, self._last_model = session, last_model
        self._tell: Callable[[Note | Standing], None] = lambda _: None
        self._latest: Snapshot | None = None
        self._saved: Snapshot | None = None
        self._failure: str | None = None
        self._saving = threading.RLock()
        self._noting = threading.Lock()
        self._is_verdict_owed = False  # one is in the journal, but not yet in a snapshot
        self._wake = threading.Event()
        self._is_closing = False
        self._thread = threading.Thread(target=self._keep_saving, daemon=True)
        self._copier: threading.Thread | None = None

    def start(self, tell: Callable[[Note | Standing], None]) -> None:
        self._tell = tell
        self._stand(self.store.failure)
        self._thread.start()

    def hear(self, event: Event) -> None:
        """Call this before the event is shown."""
        if isinstance(event, Judged):
            self._note(event)
        elif isinstance(event, Snapshot):
            with self._noting:
                self._latest, self._is_verdict_owed = event, False
            if self._saved is None and not self._failure:
                self._wake.set()

    def _note(self, judged: Judged) -> None:
        entry = schema.JournalEntry(
            session=self._session.id,
            problem=records.aim_record(judged.aim),
            candidate=records.candidate_record(judged.candidate, judged.verdict),
        )
        try:
            if self._saved is None and not self._failure:  # a journal is of no use without its file
                self._save()
            with self._noting:
                self._is_verdict_owed = True
                self.store.note(entry)
        except OSError as error:
            self._stand(error)

    def move(self, path: Path) -> None:
        """Save to a new file from now on. The old one stays as it was last saved."""
        check_new(path)
        store = Store(path)
        if self._copier:
            self._copier.join()
        with self._saving, self._noting:
            try:
                if self._is_closing:
                    raise SrtuiError("the run has ended")
                if error := store.failure:
                    raise error
                if self._latest:
                    store.write(self._content(self._latest))
            except (OSError, SrtuiError) as error:
                store.close()
                cause = error.strerror if isinstance(error, OSError) else error
                raise SrtuiError(f"cannot save to {path}: {cause}") from error
            store.on_request = self.store.on_request
            self.store.close()
            self.store, self._saved, self._copier, self._failure = store, None, None, None
        self._tell(Standing(path))
        self._wake.set()

    def close(self) -> bool:
        """Save for the last time, in the user's own folder if need be. Return whether it exists."""
        try:
            try:
                self._save(is_last=True)
            except OSError as error:
                failure = f"cannot save to {self.store.path}: {error.strerror}"
                try:
                    self.move(shelf.new_path(self._session.work.table))
                    self._save(is_last=True)
                except OSError, SrtuiError:
                    raise SrtuiError(failure) from error
        finally:
            with self._saving:
                self._is_closing = True
            self._wake.set()
            if self._copier:
                self._copier.join()
            self.store.close()
        return self.store.path.exists()

    def _stand(self, error: OSError | None) -> None:
        failure = (error.strerror or str(error)) if error else None
        if failure != self._failure:
            self._failure = failure
            self._tell(Standing(self.store.path, failure))

    def _keep_saving(self) -> None:
        while not self._is_closing:
            try:
                self._save()
            except OSError as error:
                self._stand(error)
            self._wake.wait(SECONDS_BETWEEN_SAVES)
            self._wake.clear()

    @cached_property
    def _data(self) -> DataRecord:
        return data_record(self._session.work.table, self._session.data_path)

    def _save(self, is_last: bool = False) -> None:
        with self._saving:
            snapshot = self._latest
            if snapshot is None or self._is_closing or snapshot is self._saved:
                return
            has_fits = any(study.candidates for study in snapshot.work.studies.values())
            if not (has_fits or self._saved or (is_last and snapshot.unfitted)):
                return
            self.store.write(self._content(snapshot))
            if self._saved is None:
                shelf.remember(self.store.path, snapshot.work.table)
            self._saved = snapshot
            with self._noting:
                latest = self._latest or snapshot
                if not self._is_verdict_owed and latest.work.verdicts == snapshot.work.verdicts:
                    self.store.clear_journal()
            self._stand(None)
            if self._copier is None and needs_copy(self._data):
                # On its own thread, since gigabytes must not hold up the next save.
                self._copier = threading.Thread(target=self._copy_data, daemon=True)
                self._copier.start()

    def _copy_data(self) -> None:
        try:
            self.store.write_data(self._session.work.table, self._data)
        except OSError as error:
            text = f"No copy of the data is kept beside the session: {error.strerror}."
            self._tell(Note(f"{text} It needs the original to resume.", is_problem=True))

    def _content(self, snapshot: Snapshot) -> bytes:
        work, settings = snapshot.work, self._session.settings
        if snapshot.model:  # the last that the user named and that loaded
            sources = settings.sources and tuple(dict.fromkeys((*settings.sources, "llm")))
            settings = settings.model_copy(update={"model": snapshot.model, "sources": sources})
        elif "llm" in snapshot.unavailable:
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
            hints=dict(work.hints),
            unfitted=list(map(records.formula_record, snapshot.unfitted)),
            data=self._data,
            data_stamp=self._session.data_stamp,
        )
        return record.as_json()
