"""The nursery, seen from inside: `python -m srtui.engine.run.worker SOCKET LIFELINE`.

Unlike the fork server of `multiprocessing`, this never imports the parent's main module, so it
works from a notebook or a script with no guard.
"""

import gc
import importlib
import os
import socket
import sys
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from srtui.engine.run import channel
from srtui.engine.run.lifeline import hang_by
from srtui.engine.run.line import Line


def _load() -> None:
    """What workers share. Compiling is left to them, since they can report it."""
    gc.disable()
    from srtui.engine.fit.compiling import is_compiled
    from srtui.engine.fit.precompile import precompile

    for module in ("assess", "run.services", "search.source"):
        importlib.import_module(f"srtui.engine.{module}")
    if is_compiled():
        precompile()
    gc.freeze()
    gc.enable()


def _serve(orders: socket.socket) -> None:
    """Fork a worker for each order, and tell on a pipe of its own how it ended."""
    living: dict[int, tuple[BaseProcess, int]] = {}
    while True:
        for ready in wait([orders, *living]):
            if isinstance(ready, int):
                _report_end(*living.pop(ready))
                continue
            _, ends, _, _ = socket.recv_fds(orders, 1, 4)
            if not ends:
                return  # and `multiprocessing` waits for the workers
            obituary, *own = ends
            foreign = [orders.fileno(), obituary, *(pipe for _, pipe in living.values())]
            worker = get_context("fork").Process(target=_work, args=[*own, foreign])
            worker.start()
            living[worker.sentinel] = worker, obituary
            for end in own:
                os.close(end)


def _report_end(worker: BaseProcess, obituary: int) -> None:
    worker.join()
    with suppress(BrokenPipeError), os.fdopen(obituary, "w") as pipe:
        pipe.write(str(worker.exitcode))
    worker.close()


def _work(connection: int, lifeline: int, log: int, foreign: Iterable[int]) -> None:
    """The first message says what to run, and how."""
    hang_by(lifeline)
    for end in foreign:
        os.close(end)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())
    over = socket.socket(fileno=connection)
    serve, niceness, threads = channel.receive(over).open()
    os.nice(niceness)
    os.environ.update(OMP_NUM_THREADS=str(threads), MKL_NUM_THREADS=str(threads))
    serve(Line(over))


if __name__ == "__main__":
    hang_by(int(sys.argv[2]))
    _load()
    _serve(socket.socket(fileno=int(sys.argv[1])))
