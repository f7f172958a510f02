"""Judge candidates in the real app, end it at a given moment, and see what its file has kept."""

import math
import os
import re
import signal
import time
from contextlib import suppress
from dataclasses import dataclass

import pexpect
import psutil

from srtui.engine.errors import SrtuiError
from srtui.sessions.loading import load_session
from tests.support import PATIENCE, is_alive
from tests.terminal import Terminal


def _hang_up(terminal):
    with open(os.devnull) as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), terminal.process.child_fd)  # which closes the terminal


BLOWS = {
    "hang-up": _hang_up,
    "SIGTERM": lambda terminal: terminal.process.kill(signal.SIGTERM),
    "Ctrl-C": lambda terminal: terminal.press("\x03"),
    "kill -9": lambda terminal: terminal.process.kill(signal.SIGKILL),
}
_VERDICT = re.compile(r"^ ?(Accepted|Rejected|Cleared the verdict on) (.*?) *$", re.MULTILINE)
_CURSOR = re.compile(r"▸..(.*?)  .*?(✓ yes|✗ no)? *$", re.MULTILINE)
_TRIED = re.compile(r"([\d,]+) tried")


@dataclass(frozen=True)
class Aftermath:
    fault: str  # why the file does not open, if it should
    verdicts_shown: int
    verdicts_lost: list[str]
    seconds_lost: float  # since the screen first counted a formula that the file does not
    seconds_to_end: float
    workers: int
    seconds_outlived: float  # by the last worker


def shape_of(text):
    """A later fit may change a candidate's constants."""
    return re.sub(r"[\d.]+(e[-+]\d+)?", "#", text).replace(" - ", " + ").replace("-", "")


class _Onlooker:
    """Moves and judges in turn, as fast as the screen answers, and notes what it has said."""

    def __init__(self, terminal, random):
        self._terminal, self._random = terminal, random
        self.verdicts, self.counts = {}, {}
        self.listed_at = None
        self.unanswered = None  # the verdict of a key whose effect has yet to show
        self._said = self._row = self._moved_from = None
        self._moved_at = None

    def look(self, seconds):
        if not self._terminal.read(seconds):
            return
        text, now = self._terminal.settled_text, time.monotonic()
        if (said := _VERDICT.search(text)) and said[0] != self._said:
            self.verdicts[shape_of(said[2])] = said[1].lower()
            self._said, self.unanswered = said[0], None
        if tried := _TRIED.search(text):
            self.counts.setdefault(int(tried[1].replace(",", "")), now)
        if row := _CURSOR.search(text):
            self._row, self.listed_at = (shape_of(row[1]), row[2]), self.listed_at or now

    def act(self):
        if self._row is None or self.unanswered:
            return
        (shape, mark), now = self._row, time.monotonic()
        if self._moved_at is None:
            self._moved_from, self._moved_at = shape, now
            self._terminal.press(self._random.choice(["j", "j", "k"]))
        elif shape != self._moved_from or now > self._moved_at + 0.3:  # at an end of the list
            other = {"✓ yes": ["rejected"], "✗ no": ["accepted"], None: ["accepted", "rejected"]}
            self.unanswered, self._moved_at = str(self._random.choice(other[mark])), None
            self._terminal.press(self.unanswered[0])


@dataclass(frozen=True)
class Moment:
    since_launch: float
    since_listed: float  # negative until the list has a row
    since_searching: float  # negative until the count of formulas tried has moved
    verdicts: int


def kill(data, session, blow, is_time, random):
    """`is_time` is asked again and again, with the `Moment`."""
    options = "--sources", "search", "--jobs", 1, "--time", 1e6, "--session", session
    with Terminal(data, *options, columns=120, lines=30) as terminal:
        began, onlooker = time.monotonic(), _Onlooker(terminal, random)
        app = psutil.Process(terminal.process.pid)
        while True:
            onlooker.look(0.01)
            now = time.monotonic()
            listed_at = onlooker.listed_at or math.inf
            moved_at = [*onlooker.counts.values(), math.inf, math.inf][1]
            if is_time(
                Moment(now - began, now - listed_at, now - moved_at, len(onlooker.verdicts))
            ):
                break
            assert now < began + PATIENCE, terminal.text
            onlooker.act()
        workers = app.children(recursive=True)
        BLOWS[blow](terminal)
        struck = time.monotonic()
        with suppress(pexpect.EOF):  # what was already on its way counts as shown
            while blow != "hang-up" and time.monotonic() < struck + PATIENCE:
                onlooker.look(0.01)
        ended = _when_gone([app])
        outlived = _when_gone(workers) - ended
    shown = {line: said for line, said in onlooker.verdicts.items() if " " not in said}
    fault, kept, tried = _kept(session, must_exist=bool(shown))
    unsaved = [when for count, when in onlooker.counts.items() if count > tried]
    saved = {line: [v for shape, v in kept if _is_shown_as(shape, line)] for line in shown}
    differing = [line for line in shown if shown[line] not in saved[line]]
    for line in differing if onlooker.unanswered else ():
        # A last key, too late for the screen, may have turned one over, or cleared its like.
        if (None if shown[line] == onlooker.unanswered else onlooker.unanswered) in saved[line]:
            differing.remove(line)
            break
    lost = [f"{line}: shown {shown[line]}, saved {saved[line]}" for line in differing]
    seconds_lost = struck - min([struck, *unsaved])
    return Aftermath(fault, len(shown), lost, seconds_lost, ended - struck, len(workers), outlived)


def _is_shown_as(shape, line):
    """A long line is cut, perhaps inside a number."""
    return shape.startswith(line[:-5]) if line.endswith("…") else shape == line


def _when_gone(processes):
    deadline = time.monotonic() + PATIENCE
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.005)
    return time.monotonic()


def _kept(session, must_exist):
    if not (must_exist or session.exists()):
        return "", [], 0
    try:
        work = load_session(session).work
    except SrtuiError as error:
        return str(error), [], 0
    verdicts = work.verdicts[work.aim.target]
    kept = [(shape_of(c.text), verdicts.get(c.key)) for c in work.study.candidates]
    return "", kept, work.study.tried
