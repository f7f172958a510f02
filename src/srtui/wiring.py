"""Put a table or a saved session together with its sources, its run and its session file."""

import os
import shlex
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from srtui.configuration import Configuration, read_configuration
from srtui.engine.candidate import Proposal
from srtui.engine.errors import SrtuiError
from srtui.engine.opro.hints import hints_in
from srtui.engine.opro.tuning import Tuning
from srtui.engine.problem import pose
from srtui.engine.proposer import SourcePlan
from srtui.engine.run.budget import Budget
from srtui.engine.run.events import Event, Note, Snapshot
from srtui.engine.run.loop import Run
from srtui.engine.run.work import Work
from srtui.engine.user_formula import user_proposal
from srtui.models.language.server_address import is_url
from srtui.opening import open_session, read_original
from srtui.options import Options
from srtui.sessions import shelf
from srtui.sessions.changes import Original
from srtui.sessions.loading import Session
from srtui.sessions.saving import Saver, Standing
from srtui.sessions.schema import Settings
from srtui.sessions.store import Store
from srtui.sources import Roster, default_jobs, spelt_out, trust


class Job:
    """A run and the file that keeps it, which is locked at once and written only after `start`."""

    def __init__(
        self,
        options: Options,
        default_budget: Budget,
        data: Original | None = None,
        report: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`data` is `options.file`, if that has been read already. `report` hears of slow steps."""
        defaults = read_configuration()
        if data is None and not options.resumes:
            data = read_original(options)
        path = options.session or (shelf.new_path(data.table) if data else options.file)
        if data is None and path.exists() and path.resolve() != options.file.resolve():
            raise SrtuiError(f"{path} exists already; name a new file for the copy")
        if data is None and not os.path.isfile(options.file):  # noqa: PTH113 (it never raises)
            raise SrtuiError(f"cannot read {options.file}: there is no such file")
        store = Store(path, options.take_over)
        try:
            opened = open_session(options, data, store, report)
            session = _with_options(opened.session, options)
            self.formulas = [*session.unfitted, *_formulas(options, session.work)]
            self.roster = roster = _roster(options, session.settings, defaults)
            plans = _plans(options, session.settings, defaults, roster)
            budget = options.budget(default_budget)
            self.run = _run(session, plans, budget, roster.jobs, self.formulas)
        except BaseException:
            store.close()
            raise
        self.changed, self._notes = opened.changed, opened.notes
        self._named_model = session.settings.model if options.model else None
        self._saver = Saver(store, session, opened.session.settings.model)
        self._finishing = threading.RLock()
        self._is_finished = self.is_saved = False

    @property
    def path(self) -> Path:
        return self._saver.store.path

    def start(
        self,
        listener: Callable[[Event | Standing], None],
        hand_over: Callable[[], None] = lambda: None,
    ) -> None:
        """`hand_over` is called, on a thread of its own, when another srtui asks for the file."""

        def hear(event: Event) -> None:
            self._saver.hear(event)
            listener(event)

        if self._named_model:
            trust(self._named_model)
        for note in self._notes:
            listener(Note(note, is_problem=True))
        self._saver.store.on_request = hand_over
        self._saver.start(listener)
        self.run.start(hear)

    def save_as(self, path: Path) -> None:
        self._saver.move(path)

    def finish(self) -> Snapshot:
        """Stop the workers and save."""
        with self._finishing:
            snapshot = self.run.stop()
            if not self._is_finished:
                self._is_finished = True
                self.is_saved = self._saver.close()
        return snapshot

    @property
    def resume_command(self) -> str:
        """With the server's URL, since one that only the file names is not called."""
        model = self.run.latest.model or self._named_model
        url = model if is_url(model) else None
        return self._opening_command() + (f" --model {shlex.quote(url)}" if url else "")

    def _opening_command(self) -> str:
        path = self.path.absolute()
        if path.is_relative_to(Path.cwd()):
            return f"srtui {shlex.quote(f'./{path.relative_to(Path.cwd())}')}"
        if path.is_relative_to(Path.home()):
            return f"srtui ~/{shlex.quote(str(path.relative_to(Path.home())))}"
        return f"srtui {shlex.quote(str(path))}"


def _with_options(session: Session, options: Options) -> Session:
    model, work = options.model and spelt_out(options.model), session.work
    given = {
        "model": model,
        "botfip": options.botfip and str(options.botfip.absolute()),
        "sources": options.sources,
        "seed": options.seed,
        "tuning": session.settings.tuning.model_copy(update=options.tuning.given),
    }
    given = {name: value for name, value in given.items() if value is not None}
    if model not in (None, "none") and options.sources is None:
        given["sources"] = None  # naming a model asks for it, whatever the session had left out
    if options.hint:
        work = replace(work, hints={**work.hints, work.aim.target: hints_in(options.hint)})
    return replace(session, work=work, settings=session.settings.model_copy(update=given))


def _formulas(options: Options, work: Work) -> list[Proposal]:
    if options.formula is None:
        return []
    return [user_proposal(options.formula, options.start, work.table, pose(work.table, work.aim))]


def _roster(options: Options, settings: Settings, defaults: Configuration) -> Roster:
    """An option comes before the session, and the session before the configuration."""
    sources = settings.sources or defaults.sources
    if not settings.sources and sources and settings.model not in (None, "none"):
        sources = (*sources, "llm")
    return Roster(
        sources,
        options.jobs or defaults.jobs or default_jobs(),
        settings.botfip,
        options.device or defaults.device,
        Tuning(**defaults.given | settings.tuning.given),
        defaults.model_folders,
    )


def _plans(
    options: Options, settings: Settings, defaults: Configuration, roster: Roster
) -> list[SourcePlan]:
    if options.model:
        return roster.plans(settings.model, to_save=settings.model)
    own = defaults.model and spelt_out(defaults.model)
    return roster.plans(own, saved_model=None if settings.model == own else settings.model)


def _run(
    session: Session, plans: list[SourcePlan], budget: Budget, jobs: int, formulas: list[Proposal]
) -> Run:
    if session.work.aim.template and not any(plan.fills_templates for plan in plans):
        raise SrtuiError("only the search fills a template; add it to --sources")
    if not plans and not formulas:
        raise SrtuiError("no source is left to propose formulas; check --sources and --model")
    return Run(
        session.work, plans, budget, seed=session.settings.seed, jobs=jobs, formulas=formulas
    )
