"""`srtui fit`: a run with progress on standard error and the result on standard output."""

import signal
import sys
from contextlib import suppress
from queue import SimpleQueue

import click

from srtui.engine import wording
from srtui.engine.errors import SrtuiError
from srtui.engine.run.budget import Budget
from srtui.engine.run.events import Event, Note, Question, Reply, Snapshot
from srtui.engine.text import printable
from srtui.outcome import finish_and_print
from srtui.wiring import Job, Options

DEFAULT_BUDGET = Budget(seconds=60)
_SECONDS_BETWEEN_REPEATS = 5


def run_fit(options: Options) -> None:
    job = Job(options, DEFAULT_BUDGET)
    inbox: SimpleQueue[Event | int] = SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, _: inbox.put(number))
    opening = job.run.latest
    _say(f"{opening.work.table.name}: {wording.problem_in_words(opening.problem)}")
    for note in opening.work.table.notes:
        _say(note)
    run, progress = job.start(inbox.put), _Progress()
    while not isinstance(event := inbox.get(), int):
        if isinstance(event, Note):
            _say(event.text)
        elif isinstance(event, Question):
            run.send(Reply(event.source, options.yes or _ask(event.text)))
        elif isinstance(event, Snapshot):
            progress.show(event)
            if event.has_ended:
                if options.time != 0:
                    ending = wording.ending_in_words(event)
                    _say(f"Stopped: {ending}; {wording.effort_in_words(event)}")
                break
    snapshot = finish_and_print(job, options.json)
    if isinstance(event, int):
        sys.exit(128 + event)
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
