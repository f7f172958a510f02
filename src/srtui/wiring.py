"""Put a table or a saved session together with its sources, its run and its session file."""

import os
import shlex
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from srtui.engine.candidate import Proposal
from srtui.engine.errors import SrtuiError
from srtui.engine.problem import pose
from srtui.engine.proposer import SourcePlan
from srtui.engine.run.budget import Budget
from srtui.engine.run.consent import asking_first
from srtui.engine.run.events import Event, Note, Snapshot
from srtui.engine.run.loop import Run
from srtui.engine.run.work import Work
from srtui.engine.user_formula import user_proposal
from srtui.opening import open_session, read_original
from srtui.options import Options
from srtui.sessions import shelf
from srtui.sessions.changes import Original
from srtui.sessions.loading import Session
from srtui.sessions.saving import Saver, Standing
from srtui.sessions.store import Store
from srtui.sources import default_jobs, source_plans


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
            self.run = _run(options, session, options.budget(default_budget), self.formulas)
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

        if _is_local(self._named_model):
            shelf.trust(str(self._named_model))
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
        path = self.path.absolute()
        if path.is_relative_to(Path.cwd()):
            return f"srtui {shlex.quote(f'./{path.relative_to(Path.cwd())}')}"
        if path.is_relative_to(Path.home()):
            return f"srtui ~/{shlex.quote(str(path.relative_to(Path.home())))}"
        return f"srtui {shlex.quote(str(path))}"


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
    if options.model is None:
        plans = [_guarded(plan, settings.model) for plan in plans]
    if work.aim.template and not any(plan.fills_templates for plan in plans):
        raise SrtuiError("only the search fills a template; add it to --sources")
    if not plans and not formulas:
        raise SrtuiError("no source is left to propose formulas; check --sources and --model")
    return Run(work, plans, budget, seed=settings.seed, jobs=jobs, formulas=formulas)


def _is_local(model: str | None) -> bool:
    return model not in (None, "none") and os.path.lexists(os.path.expanduser(str(model)))  # noqa: PTH111


def _guarded(plan: SourcePlan, model: str | None) -> SourcePlan:
    """A model's own files can name others to fetch, so one that only a session names must ask."""
    if plan.name != "llm" or not _is_local(model) or shelf.is_trusted(str(model)):
        return plan
    return asking_first(plan, f"The session names the model at {model}. Load it?")
