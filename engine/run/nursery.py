"""The process that a run's workers are forked from, seen from outside.

Loading Numba and the kernels takes over a second, so it is done once, and as early as can be.
"""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from srtui.engine.run.lifeline import Lifeline

_ENVIRONMENT = {
    # Threads do not survive a fork. Each worker sets the first two again, for torch and llama.cpp.
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Or glibc hands large arrays back at once, and each new one is paged in afresh.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**25),
}
# Beside one other busy process, the default of 300,000 slows a model over tenfold.
# On an idle machine, not spinning at all costs it up to half its speed.
_DEFAULTS = {"GOMP_SPINCOUNT": "8000"}


class Nursery:
    def __init__(self) -> None:
        self._orders, theirs = socket.socketpair()
        self._lifeline = Lifeline()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        ends = [theirs.fileno(), self._lifeline.childs_end]
        # With -P and our own path, it imports just what we would: no numpy.py of the user's.
        path = {"PYTHONPATH": os.pathsep.join(sys.path)}
        with theirs, os.fdopen(self._lifeline.childs_end):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "srtui.engine.run.worker", *map(str, ends)],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=ends,
                process_group=0,
                env={**_DEFAULTS, **os.environ, **path, **_ENVIRONMENT},
            )

    @property
    def has_died(self) -> bool:
        return self._process.poll() is not None

    @property
    def last_words(self) -> str:
        with suppress(ValueError):  # it is closed, and nobody listens now
            return last_line(self._log)
        return ""

    def order(self, ends: Sequence[int]) -> None:
        """A worker for these file descriptors. If none can be had, they are just closed."""
        with suppress(OSError):
            socket.send_fds(self._orders, [b"x"], ends)

    def close(self) -> None:
        """It ends after its last worker."""
        with suppress(OSError):
            self._orders.shutdown(socket.SHUT_WR)
        threading.Thread(target=self._wait, daemon=True).start()

    def _wait(self) -> None:
        with self._orders, self._log:
            self._process.wait()


def last_line(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
    return log.read().decode(errors="replace").strip().rpartition("\n")[2][:300]


_started_early: list[Nursery] = []


@contextmanager
def early_start() -> Iterator[None]:
    """Has the next nursery load while this process does."""
    _started_early.append(Nursery())
    try:
        yield
    finally:
        while _started_early:
            _started_early.pop().close()


def take_nursery() -> Nursery:
    return _started_early.pop() if _started_early else Nursery()
