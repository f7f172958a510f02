"""`srtui fit`: a run with progress on standard error and the result on standard output."""

import gc
import signal
import sys
import time
from contextlib import suppress
from queue import SimpleQueue

import click

from srtui.engine import wording
from srtui.engine.errors import SrtuiError
from srtui.engine.run.budget import Budget
from srtui.engine.run.events import Event, Note, Question, Reply, Snapshot
from srtui.engine.text import printable
from srtui.options import Options
from srtui.outcome import HANDED_OVER, finish_and_print
from srtui.sessions.changes import change_in_words
from srtui.sessions.lock import Held
from srtui.sessions.saving import Standing
from srtui.wiring import Job

DEFAULT_BUDGET = Budget(seconds=60)
_SECONDS_BETWEEN_REPEATS = 5
_HANDED_OVER = 0  # in place of a signal's number


def run_fit(options: Options) -> None:
    try:
        job = Job(options, DEFAULT_BUDGET, report=_Milestones())
    except Held as held:
        raise SrtuiError(f"{held}; watch it in the app, or give --take-over") from held
    gc.enable()
    inbox: SimpleQueue[Event | Standing | int] = SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, _: inbox.put(number))
    opening = job.run.latest
    _say(f"{opening.work.table.name}: {wording.problem_in_words(opening.problem)}")
    for note in opening.work.table.notes:
        _say(note)
    if job.changed:
        change = change_in_words(opening.work.table, job.changed.table)
        _say(f"{change} Going on with the saved data; give --refit to use the new.")
    job.start(inbox.put, hand_over=lambda: inbox.put(_HANDED_OVER))
    progress = _Progress()
    while not isinstance(event := inbox.get(), int):
        if isinstance(event, Note):
            _say(event.text)
        elif isinstance(event, Question):
            job.run.send(Reply(event.source, options.yes or _ask(event.text)))
        elif isinstance(event, Standing):
            failure = f"Cannot save to {event.path}: {event.failure}. The run goes on."
            _say(failure if event.failure else f"Saving to {event.path}.")
        elif isinstance(event, Snapshot):
            progress.show(event)
            if event.has_ended:
                if options.time != 0:
                    ending = wording.ending_in_words(event)
                    _say(f"Stopped: {ending}; {wording.effort_in_words(event)}")
                break
    if event == _HANDED_OVER:
        _say(HANDED_OVER)
    snapshot = finish_and_print(job, options.json)
    if isinstance(event, int):
        sys.exit(0 if event == _HANDED_OVER else 128 + event)
    if snapshot.answer is None:
        raise SrtuiError("every candidate is rejected" if snapshot.shown else "nothing was fitted")


def _say(text: str) -> None:
    with suppress(OSError):  # the terminal may have gone, and the work must still be saved
        click.echo(printable(text), err=True)


def _ask(question: str) -> bool:
    if not sys.stdin.isatty():
        _say(f"{question} Give --yes to agree.")
        return False
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return click.confirm(printable(question), err=True)
    except click.Abort:
        return False
    finally:
        signal.signal(signal.SIGINT, handler)


class _Milestones:
    """Says how a slow step is going, every few seconds."""

    _due = 0.0

    def __call__(self, text: str) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_REPEATS
            _say(text)


class _Progress:
    """A line for each new answer and each new activity, as suits a log file."""

    def __init__(self) -> None:
        self._answer: str | None = None
        self._activities: dict[str, tuple[str, float]] = {}

    def show(self, snapshot: Snapshot) -> None:
        seconds, answer = snapshot.work.study.seconds, snapshot.answer
        activities = {"fitter": snapshot.fitting, "llm": snapshot.activities.get("llm", "")}
        for name, activity in activities.items():
            last, when = self._activities.get(name, ("", 0.0))
            is_repeat = activity.partition(" ")[0] == last.partition(" ")[0] == "downloading"
            is_early = is_repeat and seconds - when < _SECONDS_BETWEEN_REPEATS
            if activity not in (last, "", "starting") and not is_early:
                self._activities[name] = activity, seconds
                _say(f"{seconds:6.1f} s  {activity}")
        if answer and answer.key != self._answer:
            self._answer = answer.key
            scores = f"{snapshot.problem.loss_name} {answer.error:<9.3g}"
            _say(f"{seconds:6.1f} s  {scores} {answer.source:6}  {answer.text}")
