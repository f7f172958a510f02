"""The bytes of a file or of standard input, unpacked and measured against the limits."""

import gzip
import io
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from srtui.engine.data import limits
from srtui.engine.errors import SrtuiError

STANDARD_INPUT = Path("-")
HEAD_BYTES = 2_000_000
_CHUNK = 2**18  # small enough to stay in the processor's cache
_MOST_SPOOLED_IN_MEMORY = 2**26
_GZIP = b"\x1f\x8b"
_NOT_TEXT = (b"PK\x03\x04", b"PAR1")


@dataclass(frozen=True)
class Source:
    stream: IO[bytes] | gzip.GzipFile
    head: bytes
    lines: int
    path: Path | None = None  # where a library can read these same bytes for itself

    @property
    def is_packed(self) -> bool:
        return isinstance(self.stream, gzip.GzipFile)

    def content(self) -> bytes:
        self.stream.seek(0)
        return self.stream.read()


@contextmanager
def opened(path: Path) -> Iterator[Source]:
    if path != STANDARD_INPUT and path.is_file():
        limits.check_bytes(path.stat().st_size)
        with path.open("rb") as stream:
            # polars reads file:x as a URL, and takes no name with bytes that are not UTF-8.
            whole = path.absolute()
            yield measured(stream, whole if str(whole).isprintable() else None)
    elif path == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise SrtuiError("nothing is piped in")
        with _spooled(sys.stdin.buffer) as copy:
            yield measured(copy)
    else:
        with path.open("rb") as pipe, _spooled(pipe) as copy:
            yield measured(copy)


def in_memory(content: bytes) -> Source:
    return measured(io.BytesIO(content))


def measured(stream: IO[bytes], path: Path | None = None) -> Source:
    is_packed = stream.read(len(_GZIP)) == _GZIP
    stream.seek(0)
    if not is_packed:
        return Source(stream, *_head_and_lines(stream), path)
    unpacked = gzip.GzipFile(fileobj=stream, mode="rb")
    try:
        return Source(unpacked, *_head_and_lines(unpacked))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SrtuiError(f"its gzip data is damaged or cut short ({error})") from error


def _head_and_lines(stream: IO[bytes] | gzip.GzipFile) -> tuple[bytes, int]:
    """One pass that keeps nothing, so that what is too large is refused in little memory."""
    head = chunk = stream.read(HEAD_BYTES)
    ending = ord("\n" if head.count(b"\n", -_CHUNK) or b"\r" not in head else "\r")
    size = lines = 0
    while chunk:
        size += len(chunk)
        limits.check_bytes(size, isinstance(stream, gzip.GzipFile))
        if not head.startswith(_NOT_TEXT):
            lines += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ending))
            limits.check_lines(lines)
        chunk = stream.read(_CHUNK)
    return head, lines


@contextmanager
def _spooled(pipe: IO[bytes]) -> Iterator[IO[bytes]]:
    """A pipe can be read only once, and its length is not known."""
    with tempfile.SpooledTemporaryFile(_MOST_SPOOLED_IN_MEMORY) as copy:
        while chunk := pipe.read(_CHUNK):
            limits.check_bytes(copy.tell() + len(chunk))
            copy.write(chunk)
        copy.seek(0)
        yield copy
