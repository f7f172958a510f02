"""Run to the end from Python, and keep the workers for a while: they take a second to start."""

import os
import threading
import warnings
from queue import SimpleQueue
from typing import NamedTuple

from srtui.engine.errors import SrtuiError
from srtui.engine.run.events import Event, Note, Question, Reply, Snapshot, TakeUp
from srtui.engine.run.loop import Run
from srtui.engine.run.work import Work
from srtui.sources import Roster

_IDLE_SECONDS = 20


class Team(NamedTuple):
    model: str
    botfip: bool | str  # whether it joins in, or the path of its checkpoint
    jobs: int
    device: str | None


class _Crew:
    def __init__(self, task: TakeUp, team: Team) -> None:
        self.events: SimpleQueue[Event] = SimpleQueue()
        sources = ["search", "llm", *["botfip"] * bool(team.botfip)]
        checkpoint = team.botfip if isinstance(team.botfip, str) else None
        plans = Roster(sources, team.jobs, checkpoint, team.device).plans(team.model)
        self.run = Run(
            task.work, plans, task.budget, seed=task.seed, jobs=team.jobs, formulas=task.formulas
        )
        self.run.start(self.events.put)


# By process too, since a forked child has none of its parent's threads.
_idle: dict[tuple[int, Team], tuple[_Crew, threading.Timer]] = {}
_lock = threading.Lock()


def run_to_end(task: TakeUp, team: Team) -> Snapshot:
    """The last snapshot, which has an answer. A model is not kept, since it may hold a GPU."""
    key = os.getpid(), team
    may_keep = team.model == "none" and not isinstance(team.botfip, str)  # a file may change
    if crew := _take(key) if may_keep else None:
        crew.run.send(task)
    else:
        crew = _Crew(task, team)
    try:
        end, problems = _wait(crew, task.work)
    except BaseException:
        crew.run.stop()
        raise
    if may_keep and end.answer and not problems:
        _keep(key, crew)
    else:
        crew.run.stop()
    if end.answer is None or end.unavailable:
        raise SrtuiError("; ".join(problems) or "nothing was fitted")
    for text in problems:
        warnings.warn(text, RuntimeWarning, stacklevel=3)
    return end


def _wait(crew: _Crew, work: Work) -> tuple[Snapshot, list[str]]:
    problems = []
    while True:
        match event := crew.events.get():
            case Note(text, is_problem=True):
                problems.append(text)
            case Question(source):
                crew.run.send(Reply(source, True))  # naming a model is consent to fetch it
            case Snapshot() if event.work.table is work.table and (
                event.has_ended or event.unavailable
            ):
                return event, problems
            case Snapshot(state="exhausted") if problems:  # it failed while taking the work up
                raise SrtuiError("; ".join(problems))


def _take(key: tuple[int, Team]) -> _Crew | None:
    with _lock:
        crew, timer = _idle.pop(key, (None, None))
    if timer:
        timer.cancel()
    return crew


def _dismiss(key: tuple[int, Team]) -> None:
    if crew := _take(key):
        crew.run.stop()


def _keep(key: tuple[int, Team], crew: _Crew) -> None:
    timer = threading.Timer(_IDLE_SECONDS, _dismiss, [key])
    timer.daemon = True
    with _lock:
        is_kept = _idle.setdefault(key, (crew, timer))[0] is crew
    if is_kept:
        timer.start()
    else:  # a fit on another thread has left its own
        crew.run.stop()
