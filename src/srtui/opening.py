"""From what the user asked for to a session: a new one, a saved one, or one that is refitted."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from srtui.engine.aim import Aim
from srtui.engine.amending import amended
from srtui.engine.data.source import STANDARD_INPUT
from srtui.engine.data.table import Table
from srtui.engine.run.refitting import refitted
from srtui.engine.run.work import Progress, Work
from srtui.engine.text import counted
from srtui.engine.wishes import granted
from srtui.options import Options
from srtui.sessions.changes import Original, checked
from srtui.sessions.loading import (
    ChangedData,
    OtherData,
    Session,
    load_session,
    original_stamp,
    reread,
)
from srtui.sessions.schema import Settings
from srtui.sessions.store import Store


@dataclass(frozen=True)
class Opened:
    session: Session  # with the problem that the options ask for, and its saved settings
    changed: Original | None = None  # its data file, if that holds other numbers now
    notes: tuple[str, ...] = ()


def read_original(options: Options) -> Original:
    path = options.file if options.file == STANDARD_INPUT else options.file.resolve()
    stamp = original_stamp(path)  # first, so that a change during the reading is noticed later
    return Original(path, stamp, reread(options.file, options.reading))


def open_session(
    options: Options, data: Original | None, store: Store, report: Callable[[str], None]
) -> Opened:
    if data and not store.path.exists():
        work = Work(data.table, _aim(options, data.table, None))
        return Opened(Session(secrets.token_hex(8), work, Settings(), data.path, data.stamp))
    path = store.path if data else options.file
    try:
        if data:
            saved = load_session(path, data.table)
            opened = Opened(replace(saved, data_path=data.path, data_stamp=data.stamp))
        else:
            opened = Opened(*checked(load_session(path)))
    except (OtherData, ChangedData) as error:
        if isinstance(error, ChangedData):
            data = Original(error.file, None, error.table)
        if not (options.refit and data):
            raise
        opened = _refit(path, data, store, report)
    if options.refit and opened.changed:
        opened = _refit(path, opened.changed, store, report)
    return replace(opened, session=_as_asked(opened.session, options))


def _refit(path: Path, data: Original, store: Store, report: Callable[[str], None]) -> Opened:
    saved = load_session(path, data.table, to_refit=True)

    def count(done: int, total: int) -> None:
        report(f"Refitting on {data.table.name}: {done:,} of {total:,}")

    work, lost = refitted(saved.work, saved.settings.seed, count)
    notes = [f"Refitted every candidate on {data.table.name}."]
    if lost:
        notes = [f"Refitted on {data.table.name}, less {counted(lost, 'candidate')} with no fit."]
    if any(aim.left_out for aim in work.studies):
        notes.append("Rows are still left out by their old numbers.")
    if store.path.exists():
        notes.append(f"The earlier fits are in {store.keep_earlier().name}.")
    # With a new id, so that the journal's old fits are never replayed into it.
    session = replace(
        saved, id=secrets.token_hex(8), work=work, data_path=data.path, data_stamp=data.stamp
    )
    return Opened(session, notes=(" ".join(notes),))


def _as_asked(saved: Session, options: Options) -> Session:
    work, before = saved.work, saved.work.aim
    for column in amended(work.table, before).numeric:
        if options.wishes.target in (column.name, column.symbol):
            before = work.last_aim_for(column.name)
    work = replace(work, aim=_aim(options, work.table, before))
    if options.botfip:  # another checkpoint has not had its look
        study = replace(work.study, progress={**work.study.progress, "botfip": Progress()})
        work = replace(work, studies={**work.studies, work.aim: study})
    is_same_target = work.aim.target == saved.work.aim.target
    return replace(saved, work=work, unfitted=saved.unfitted if is_same_target else ())


def _aim(options: Options, table: Table, saved: Aim | None) -> Aim:
    wishes = options.wishes
    if options.formula and options.time == 0 and not (saved or wishes.loss or wishes.uncertainty):
        wishes = replace(wishes, loss="plain")
    return granted(wishes, table, saved)
