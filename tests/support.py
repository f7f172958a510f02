"""Tables, problems and scripted sources for the tests."""

import os
import signal
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from queue import SimpleQueue

import numpy as np
import psutil

from srtui.engine.assess import Assessor
from srtui.engine.candidate import Proposal
from srtui.engine.data.reader import parse_table
from srtui.engine.errors import SrtuiError
from srtui.engine.formula.parse import parse
from srtui.engine.problem import pose
from srtui.engine.proposer import Briefing, SourcePlan
from srtui.engine.run.events import Note, Snapshot
from srtui.engine.wishes import Wishes, granted

PATIENCE = 90  # seconds; only a failing test waits this long


def csv_text(columns):
    rows = zip(*columns.values(), strict=True)
    lines = [",".join(columns), *(",".join(repr(float(cell)) for cell in row) for row in rows)]
    return "\n".join(lines) + "\n"


def table_of(columns):
    return parse_table(csv_text(columns).encode(), "data.csv")


def problem_of(columns, **choices):
    table = table_of(columns)
    return pose(table, granted(Wishes(**choices), table))


def noisy_power_law(rows=30):
    random = np.random.default_rng(5)
    x = np.linspace(0.5, 6, rows)
    return {"x": x, "y": 2.5 * x**1.7 + random.normal(0, 0.3, rows)}


def skeleton_of(problem, text):
    return problem.canonical(parse(text, problem.variables, problem.placeholder))


def candidate_of(problem, text, source="llm"):
    return Assessor(problem, seed=0).assess(Proposal(skeleton_of(problem, text), source))


def briefing_of(**changes):
    empty = {"best": (), "accepted": (), "rejected": (), "tried": frozenset()}
    return Briefing(**empty | {"seeding": False, "progress": 0.0, "seed": (0,)} | changes)


@dataclass
class RecordingHost:
    agrees: bool = False
    activities: list = field(default_factory=list)
    questions: list = field(default_factory=list)

    def report(self, activity):
        self.activities.append(activity)

    def confirm(self, question):
        self.questions.append(question)
        return self.agrees


class ScriptedSource:
    """Proposes the same lines in every round. Some lines are stage directions."""

    description = "scripted"
    fits = 0

    def __init__(self, lines, host):
        self._lines = lines
        if "fail to load" in lines:
            raise SrtuiError("there is no such model")
        if "ask" in lines and not host.confirm("May I?"):
            raise SrtuiError("it was not allowed")

    def propose(self, problem, briefing):
        for line in self._lines:
            if line.startswith("crash once "):
                marker = Path(line.removeprefix("crash once "))
                if not marker.exists():
                    marker.touch()
                    os.kill(os.getpid(), signal.SIGSEGV)
            elif line == "dawdle":
                time.sleep(0.02)
                yield None
            elif line != "ask":
                text = line.replace("X", problem.inputs[0].symbol)
                yield parse(text, problem.variables, "c")


def scripted_plan(*lines, iterates=True):
    return SourcePlan("llm", partial(ScriptedSource, lines), 1, iterates, 1 if iterates else np.inf)


class Watcher:
    """Collects a run's events, and waits for the one that a test needs."""

    def __init__(self):
        self._events = SimpleQueue()
        self.seen = []

    def __call__(self, event):
        self._events.put(event)

    def until(self, test, kind=Snapshot):
        deadline = time.monotonic() + PATIENCE
        while True:
            event = self._events.get(timeout=max(0, deadline - time.monotonic()))
            self.seen.append(event)
            if isinstance(event, kind) and test(event):
                return event

    def until_ended(self):
        return self.until(lambda snapshot: snapshot.has_ended)

    @property
    def notes(self):
        return [event.text for event in self.seen if isinstance(event, Note)]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for(test):
    deadline = time.monotonic() + PATIENCE
    while not (result := test()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result
