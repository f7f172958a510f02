"""Put a table or a saved session together with its sources, its run and its session file."""

import secrets
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from srtui.engine.aim import Aim
from srtui.engine.amending import amended
from srtui.engine.candidate import Proposal
from srtui.engine.data.reading import GUESSED, Reading
from srtui.engine.data.table import Table
from srtui.engine.errors import SrtuiError
from srtui.engine.problem import pose
from srtui.engine.run.budget import Budget
from srtui.engine.run.events import Event, Snapshot
from srtui.engine.run.loop import Run
from srtui.engine.run.work import Progress, Work
from srtui.engine.user_formula import user_proposal
from srtui.engine.wishes import Wishes, granted
from srtui.sessions import shelf
from srtui.sessions.journal import Journal
from srtui.sessions.loading import Session, load_session
from srtui.sessions.saving import Saver
from srtui.sessions.schema import Settings, Sources
from srtui.sources import default_jobs, source_plans


@dataclass(frozen=True)
class Options:
    """What the user asked for. None leaves a choice to the session, or to the default."""

    file: Path
    wishes: Wishes = field(default_factory=Wishes)
    reading: Reading = GUESSED
    model: str | None = None
    botfip: Path | None = None
    sources: Sources | None = None
    formula: str | None = None
    start: Mapping[str, float] = field(default_factory=dict)
    time: float | None = None
    iterations: int | None = None
    jobs: int | None = None
    seed: int | None = None
    session: Path | None = None
    json: bool = False
    yes: bool = False
    ascii: bool | None = None

    @property
    def resumes(self) -> bool:
        return self.file.suffix.lower() == ".json"

    def budget(self, default: Budget) -> Budget:
        if self.time is None and self.iterations is None:
            return default
        return Budget(self.time, self.iterations)


class Job:
    """A run and the file that keeps it, which is locked at once and written only after `start`."""

    def __init__(
        self, options: Options, default_budget: Budget, table: Table | None = None
    ) -> None:
        """`table` is the content of `options.file`, if that has been read already."""
        if table is None and not options.resumes:
            from srtui.engine.data.reader import read_table  # a resumed session needs no parser

            table = read_table(options.file, options.reading)
        self.path = options.session or (shelf.new_path(table) if table else options.file)
        if table is None and self.path.exists() and self.path.resolve() != options.file.resolve():
            raise SrtuiError(f"{self.path} exists already; name a new file for the copy")
        if table is None and not options.file.is_file():
            raise SrtuiError(f"cannot read {options.file}: there is no such file")
        # The lock comes before the reading, or another writer's last save could be lost.
        journal = Journal(self.path)
        try:
            saved = _session(options, table, self.path)
            session = _with_options(saved, options)
            self.formulas = _formulas(options, session.work)
            self.run = _run(options, session, options.budget(default_budget), self.formulas)
        except BaseException:
            journal.close(is_saved=False)
            raise
        self._saver = Saver(self.path, session, journal, saved.settings.model)
        self._is_finished = self.is_saved = False

    def start(self, listener: Callable[[Event], None]) -> Run:
        def hear(event: Event) -> None:
            self._saver.hear(event)
            listener(event)

        self._saver.start(listener)
        self.run.start(hear)
        return self.run

    def finish(self) -> Snapshot:
        """Stop the workers and save."""
        snapshot = self.run.stop()
        if not self._is_finished:
            self._is_finished = True
            self.is_saved = self._saver.close()
        return snapshot

    @property
    def resume_command(self) -> str:
        path = self.path.absolute()
        if path.is_relative_to(Path.cwd()):
            return f"srtui {shlex.quote(f'./{path.relative_to(Path.cwd())}')}"
        if path.is_relative_to(Path.home()):
            return f"srtui ~/{shlex.quote(str(path.relative_to(Path.home())))}"
        return f"srtui {shlex.quote(str(path))}"


def _session(options: Options, table: Table | None, path: Path) -> Session:
    """With the problem that the options ask for, and the settings that it was saved with."""
    if table and not path.exists():
        work = Work(table, _aim(options, table, None))
        return Session(secrets.token_hex(8), work, Settings(), options.file.resolve())
    saved = load_session(path if table else options.file, table)
    work, before = saved.work, saved.work.aim
    for column in amended(work.table, before).numeric:
        if options.wishes.target in (column.name, column.symbol):
            before = work.last_aim_for(column.name)
    work = replace(work, aim=_aim(options, work.table, before))
    if options.botfip:  # another checkpoint has not had its look
        study = replace(work.study, progress={**work.study.progress, "botfip": Progress()})
        work = replace(work, studies={**work.studies, work.aim: study})
    return replace(saved, work=work, data_path=options.file.resolve() if table else saved.data_path)


def _with_options(session: Session, options: Options) -> Session:
    model = options.model
    if model and Path(model).expanduser().exists() and model != "none":
        model = str(Path(model).expanduser().absolute())  # so that it resumes from any folder
    checkpoint = options.botfip and str(options.botfip.absolute())
    given = {"model": model, "botfip": checkpoint, "sources": options.sources, "seed": options.seed}
    given = {name: value for name, value in given.items() if value is not None}
    if model not in (None, "none") and options.sources is None:
        given["sources"] = None  # naming a model asks for it, whatever the session had left out
    return replace(session, settings=session.settings.model_copy(update=given))


def _aim(options: Options, table: Table, saved: Aim | None) -> Aim:
    wishes = options.wishes
    if options.formula and options.time == 0 and not (saved or wishes.loss or wishes.uncertainty):
        wishes = replace(wishes, loss="plain")
    return granted(wishes, table, saved)


def _formulas(options: Options, work: Work) -> list[Proposal]:
    if options.formula is None:
        return []
    return [user_proposal(options.formula, options.start, work.table, pose(work.table, work.aim))]


def _run(options: Options, session: Session, budget: Budget, formulas: list[Proposal]) -> Run:
    work, settings = session.work, session.settings
    jobs = options.jobs or default_jobs()
    plans = source_plans(
        settings.sources, settings.model, jobs, options.model is None, settings.botfip
    )
    if work.aim.template and not any(plan.fills_templates for plan in plans):
        raise SrtuiError("only the search fills a template; add it to --sources")
    if not plans and not formulas:
        raise SrtuiError("no source is left to propose formulas; check --sources and --model")
    return Run(work, plans, budget, seed=settings.seed, jobs=jobs, formulas=formulas)
