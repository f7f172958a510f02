"""A worker process, seen from outside."""

import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from weakref import WeakSet

from srtui.engine.run import channel
from srtui.engine.run.lifeline import Lifeline
from srtui.engine.run.line import Line
from srtui.engine.run.nursery import Nursery, last_line, take_nursery

type Deliver = Callable[["Process", object], None]


@dataclass(frozen=True)
class Crashed:
    cause: str


class Workers:
    """What one sends goes to `deliver`, on a thread of its own. So does its crash."""

    def __init__(self, deliver: Deliver) -> None:
        self._deliver = deliver
        self._nursery: Nursery | None = None
        self._started: WeakSet[Process] = WeakSet()

    def start(self, serve: Callable[[Line], None], niceness: int = 0, threads: int = 1) -> Process:
        if self._nursery is None or self._nursery.has_died:
            self._nursery = take_nursery()
        self._started.add(process := Process(self._nursery, self._deliver))
        process.send((serve, niceness, threads))
        return process

    def end(self) -> None:
        for process in self._started:
            process.kill()
        if self._nursery:
            self._nursery.close()


class Process:
    def __init__(self, nursery: Nursery, deliver: Deliver) -> None:
        self._connection, theirs = socket.socketpair()
        self._nursery, self._lifeline = nursery, Lifeline()
        obituary, writing_end = os.pipe()
        self._obituary = os.fdopen(obituary)
        # Libraries print, and the terminal belongs to the app.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        ends = [writing_end, theirs.detach(), self._lifeline.childs_end]
        nursery.order([*ends, self._log.fileno()])
        for end in ends:
            os.close(end)
        self._outbox: SimpleQueue[object] = SimpleQueue()
        threading.Thread(target=self._converse, args=[deliver], daemon=True).start()

    def send(self, message: object) -> None:
        """Never waits, however large the message or busy the worker."""
        self._outbox.put(message)

    def kill(self) -> None:
        self._lifeline.cut()

    def _converse(self, deliver: Deliver) -> None:
        writer = threading.Thread(target=self._write, daemon=True)
        writer.start()
        with self._log, self._connection, self._obituary:
            with suppress(EOFError, OSError):
                while True:
                    deliver(self, channel.receive(self._connection).open())
            deliver(self, Crashed(self._cause_of_death()))
            self.kill()  # whatever it had started
            self._outbox.put(None)
            writer.join()

    def _write(self) -> None:
        try:
            while (message := self._outbox.get()) is not None:
                channel.send(self._connection, message)
        except OSError:
            pass  # the reader reports the crash
        except BaseException:
            self.kill()  # or it would wait for ever for what was not sent
            raise

    def _cause_of_death(self) -> str:
        if not (told := self._obituary.read()):
            return last_line(self._log) or self._nursery.last_words or "it was killed"
        if (status := int(told)) == -signal.SIGKILL:
            return "it was killed, perhaps for lack of memory"
        if status < 0:
            return signal.strsignal(-status) or f"signal {-status}"
        return last_line(self._log) or f"exit status {status}"
