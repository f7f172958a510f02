"""The real app in a pseudo-terminal. A key's time runs until its repaint has arrived."""

import time

import pexpect

from benchmarks.app import arrivals
from benchmarks.features.case import LONGEST, TYPED
from benchmarks.features.full_session import fill
from benchmarks.views import key_cost
from srtui.engine.trajectory import CAPACITY
from tests.terminal import Terminal

HOURS_CANDIDATES = 600  # as many as fill the file of the run in `benchmarks.endurance`
SIZE = {"columns": 160, "lines": 48}
VIEWS = ("error against size", "residuals", "a slice", "the fit")


def measure(case, watch):
    session, data, began = case.folder / "app.json", case.data, time.perf_counter()
    with Terminal(data, "--session", session, "--time", LONGEST, **SIZE) as terminal:
        moments = arrivals(terminal, *map(showing, ("┤", "▸", "Stopped")), seconds=10 * LONGEST)
        watch["First frame"], watch["First candidate"], end = (at - began for at in moments)
        watch["The law"] = end if "exact" in terminal.text else None
        while terminal.read(6):  # Botfip still has its look
            pass
        for view in VIEWS:
            watch[f"Plot: {view}"] = key_cost(terminal, "v")[0]
        watch["Next candidate"] = key_cost(terminal, "j")[0]
        key_cost(terminal, "n")
        key_cost(terminal, TYPED)
        began = time.perf_counter()
        terminal.press("\r")
        watch["A typed formula"] = arrivals(terminal, showing("from user"))[0] - began
        with watch.timing("Save and quit"):
            terminal.press("q")
            terminal.process.expect(pexpect.EOF, timeout=10 * LONGEST)
    for count in (HOURS_CANDIDATES, CAPACITY):
        fill(session, count)
        began = time.perf_counter()
        with Terminal(session, **SIZE) as terminal:
            watch[f"Resume {count:,} candidates"] = arrivals(terminal, showing("▸"))[0] - began


def first_launch(case, watch):
    """With no compiled kernels."""
    data, began = case.data, time.perf_counter()
    with Terminal(data, "--session", case.folder / "first.json", **SIZE) as terminal:
        moments = arrivals(terminal, *map(showing, ("┤", "compiling", "▸")), seconds=600)
    watch["First frame"], watch["Compiling is shown"], watch["First candidate"] = (
        at - began for at in moments
    )


def showing(wanted):
    return lambda text: wanted in text
