"""A worker process, seen from inside: `python -m srtui.engine.run.worker SOCKET PIPE NICENESS`.

Its first message is the function that it runs. Unlike `multiprocessing`, this never imports the
parent's main module, so it works from a notebook or a script with no guard.
"""

import fcntl
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any


class Line:
    """The worker's end of its connection."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._inbox: SimpleQueue[bytes] = SimpleQueue()
        self._sending = threading.Lock()  # downloads report from their own threads
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        with self._sending:
            self._connection.send(message)

    def receive(self) -> Any:
        return pickle.loads(self._inbox.get())

    def has_message(self) -> bool:
        return not self._inbox.empty()

    def _listen(self) -> None:
        try:
            while True:
                self._inbox.put(self._connection.recv_bytes())
        except (EOFError, OSError):
            os._exit(0)  # the parent has gone, and a model must not keep holding a GPU


def _die_with_parent(lifeline: int) -> None:
    """Have Linux kill this process group as the pipe closes: native code may hold the GIL."""
    if sys.platform == "linux":
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
        with suppress(BlockingIOError):
            os.read(lifeline, 1)
            os._exit(0)  # it had closed already


if __name__ == "__main__":
    _die_with_parent(int(sys.argv[2]))
    os.nice(int(sys.argv[3]))
    line = Line(Connection(int(sys.argv[1])))
    line.receive()(line)
