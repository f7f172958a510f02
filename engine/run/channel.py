"""Messages over a socket. Large arrays go as they lie in memory, where a pickle would copy them."""

import pickle
import socket
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_LARGE = 2**20  # bytes
_COUNT = np.dtype(np.int64)


class Parcel(NamedTuple):
    """Opening it may import modules, which is not for the thread that listens."""

    parts: list[NDArray[np.uint8]]

    def open(self) -> Any:
        return pickle.loads(self.parts[0].data, buffers=self.parts[1:])


def send(over: socket.socket, message: object) -> None:
    large: list[memoryview] = []

    def is_small(buffer: pickle.PickleBuffer) -> bool:
        if (raw := buffer.raw()).nbytes >= _LARGE:
            large.append(raw)
        return raw.nbytes < _LARGE

    pickled = pickle.dumps(message, protocol=5, buffer_callback=is_small)
    sizes = [len(pickled), *map(len, large)]
    over.sendall(np.array([len(sizes), *sizes], _COUNT).tobytes() + pickled)
    for raw in large:
        over.sendall(raw)


def receive(over: socket.socket) -> Parcel:
    """Raises EOFError once the other end has closed."""
    count = _read(over, _COUNT.itemsize).view(_COUNT).item()
    sizes = _read(over, count * _COUNT.itemsize).view(_COUNT)
    return Parcel([_read(over, size) for size in sizes.tolist()])


def _read(over: socket.socket, size: int) -> NDArray[np.uint8]:
    content, filled = np.empty(size, np.uint8), 0
    while filled < size:
        if not (more := over.recv_into(content[filled:].data, 0, socket.MSG_WAITALL)):
            raise EOFError
        filled += more
    return content
