"""A worker's end of its connection to the run."""

import os
import socket
import threading
from queue import SimpleQueue
from typing import Any

from srtui.engine.run import channel


class Line:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._inbox: SimpleQueue[channel.Parcel] = SimpleQueue()
        self._sending = threading.Lock()  # downloads report from their own threads
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        with self._sending:
            channel.send(self._connection, message)

    def receive(self) -> Any:
        return self._inbox.get().open()

    def has_message(self) -> bool:
        return not self._inbox.empty()

    def _listen(self) -> None:
        try:
            while True:
                self._inbox.put(channel.receive(self._connection))
        except EOFError, OSError:
            os._exit(0)  # the parent has gone, and a model must not keep holding a GPU
