"""A worker process, seen from outside."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from srtui.engine.run.worker import Line


@dataclass(frozen=True)
class Crashed:
    cause: str


class Process:
    """Whatever the worker sends goes to `deliver`, on a thread of its own. So does its crash."""

    def __init__(
        self,
        serve: Callable[["Line"], None],
        deliver: Callable[["Process", object], None],
        niceness: int,
        environment: Mapping[str, str],
    ) -> None:
        ours, theirs = socket.socketpair()
        lifeline, self._lifeline = os.pipe()  # never written to: it only closes when we end
        # Libraries print, and the terminal belongs to the app.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs, os.fdopen(lifeline):
            # With -P and our own path, it imports just what we would: no numpy.py of the user's.
            command = [sys.executable, "-P", "-m", "srtui.engine.run.worker"]
            self._process = subprocess.Popen(
                [*command, str(theirs.fileno()), str(lifeline), str(niceness)],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno(), lifeline],
                process_group=0,  # Ctrl-C is for the parent to act on
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment},
            )
        self._connection = Connection(ours.detach())
        self._outbox: SimpleQueue[object] = SimpleQueue()
        self.send(serve)
        threading.Thread(target=self._converse, args=[deliver], daemon=True).start()

    def send(self, message: object) -> None:
        """Never waits, however large the message or busy the worker."""
        self._outbox.put(message)

    def kill(self) -> None:
        self._process.kill()

    def _converse(self, deliver: Callable[["Process", object], None]) -> None:
        writer = threading.Thread(target=self._write, daemon=True)
        writer.start()
        with self._log, self._connection, os.fdopen(self._lifeline, "w"):
            with suppress(EOFError, OSError):
                while True:
                    deliver(self, self._connection.recv())
            deliver(self, Crashed(self._cause_of_death()))
            self._outbox.put(None)
            writer.join()

    def _write(self) -> None:
        try:
            while (message := self._outbox.get()) is not None:
                self._connection.send(message)
        except OSError:
            pass  # the reader reports the crash
        except BaseException:
            self.kill()  # or it would wait for ever for what was not sent
            raise

    def _cause_of_death(self) -> str:
        status = self._process.wait()
        if status == -signal.SIGKILL:
            return "it was killed, perhaps for lack of memory"
        if status < 0:
            return signal.strsignal(-status) or f"signal {-status}"
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 2000))
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return lines[-1][:300] if lines else f"exit status {status}"
