"""A worker's end of its connection to the run."""

import os
import pickle
import threading
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any


class Line:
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
