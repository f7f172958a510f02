"""`srtui DATA`: the app, and what keeps its work when the terminal goes away."""

import asyncio
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from srtui.engine.run.budget import Budget
from srtui.engine.run.events import Event
from srtui.engine.run.loop import Run
from srtui.outcome import finish_and_print
from srtui.sessions.shelf import shelved
from srtui.tui.app import SrtuiApp
from srtui.tui.appearance import needs_ascii
from srtui.wiring import Job, Options

DEFAULT_BUDGET = Budget(patience=30)
_MOST_OFFERED = 4
_SECONDS_TO_RESTORE_TERMINAL = 2


class Launch:
    """The app with its job, which the user may swap for earlier work on the same data."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.job = Job(options, DEFAULT_BUDGET)
        opening = self.job.run.latest
        is_new = options.session is None and not options.resumes
        earlier = shelved(opening.work.table, _MOST_OFFERED) if is_new else []
        is_ascii = needs_ascii() if options.ascii is None else options.ascii
        self.app = SrtuiApp(opening, self._begin, earlier, is_ascii)

    def _begin(self, earlier: Path | None, listener: Callable[[Event], None]) -> Run:
        if earlier:
            table = self.job.run.latest.work.table
            resumed = Job(replace(self._options, session=earlier), DEFAULT_BUDGET, table)
            self.job.finish()
            self.job = resumed
        return self.job.start(listener)


def run_app(options: Options) -> None:
    launch = Launch(options)
    # What exists by now lives to the end, and a collection that scanned it would delay a key.
    gc.freeze()
    gc.enable()

    def leave(number: int, _: object) -> None:
        """Save first: with the terminal gone or stalled, the app may never manage to exit."""
        _ignore_signals()
        try:
            launch.job.finish()
            if number == signal.SIGTERM:
                loop = asyncio.get_running_loop()
                loop.call_soon_threadsafe(launch.app.exit, None, 128 + number)
        finally:
            delay = _SECONDS_TO_RESTORE_TERMINAL if number == signal.SIGTERM else 0
            timer = threading.Timer(delay, os._exit, [128 + number])
            timer.daemon = True
            timer.start()

    signal.signal(signal.SIGHUP, leave)
    signal.signal(signal.SIGTERM, leave)
    try:
        launch.app.run()
    finally:
        _ignore_signals()
        finish_and_print(launch.job, options.json)
    sys.exit(launch.app.return_code)


def _ignore_signals() -> None:
    """So that nothing cuts the last save short."""
    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
