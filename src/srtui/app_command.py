"""`srtui DATA`: the app, and what keeps its work when the terminal goes away."""

import asyncio
import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

import click

from srtui.launch import Launch
from srtui.options import Options
from srtui.outcome import HANDED_OVER, finish_and_print

_SECONDS_TO_RESTORE_TERMINAL = 2
_HAND_OVER = signal.SIGUSR1  # only ever from this process, to wake a thread stuck on the terminal
_ENDINGS = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT, _HAND_OVER)


def run_app(options: Options) -> None:
    is_asked_for = threading.Event()

    def hand_over() -> None:
        is_asked_for.set()
        signal.pthread_kill(threading.main_thread().ident or 0, _HAND_OVER)

    launch = Launch(options, hand_over)
    if not sys.stdin.isatty():  # it held the data, and keys must come from the terminal
        with Path("/dev/tty").open("rb") as terminal:
            os.dup2(terminal.fileno(), 0)
    # What exists by now lives to the end, and a collection that scanned it would delay a key.
    gc.freeze()
    gc.enable()

    def leave(number: int, _: object) -> None:
        """Save first: with the terminal gone or stalled, the app may never manage to exit."""
        _ignore_signals()
        status = 0 if is_asked_for.is_set() else 128 + number
        try:
            launch.finish()
        finally:
            delay = 0 if number == signal.SIGHUP else _SECONDS_TO_RESTORE_TERMINAL
            timer = threading.Timer(delay, os._exit, [status])
            timer.daemon = True
            timer.start()
        if number != signal.SIGHUP:
            with suppress(RuntimeError):  # the app is not up yet, and the timer will do
                asyncio.get_running_loop().call_soon_threadsafe(launch.app.exit, None, status)

    for number in _ENDINGS:
        signal.signal(number, leave)
    try:
        launch.app.run()
    finally:
        _ignore_signals()
        try:
            launch.finish()
        finally:
            if launch.job:
                finish_and_print(launch.job, options.json)
    if is_asked_for.is_set():
        click.echo(HANDED_OVER, err=True)
    sys.exit(launch.app.return_code)


def _ignore_signals() -> None:
    """So that nothing cuts the last save short."""
    for number in _ENDINGS:
        signal.signal(number, signal.SIG_IGN)
