"""The right to write a session: a folder beside it, through which every save must pass.

A save is drafted in the writer's own folder and renamed out of it. Whoever takes the lock removes
that folder, so the file system itself refuses the old writer's next save. This holds without
`flock`, which NFS may lack or keep to one host. That and the heartbeat only tell when a writer
has died.
"""

import errno
import fcntl
import os
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from srtui.engine.errors import SrtuiError
from srtui.sessions.record import Record

SECONDS_BETWEEN_BEATS = 0.5
SECONDS_OF_SILENCE = 15.0  # after which a writer that cannot be seen is taken for dead
_MOST_SECONDS_TO_HAND_OVER = 120
_WRITER, _REQUEST = "writer", "request"
_DRAFTS = {".json": "session.draft", ".npy": "data.draft"}
_NO_LINKS = os.O_NOFOLLOW | os.O_NONBLOCK


class Writer(Record):
    host: str = "another host"
    pid: int = 0
    has_flock: bool = False

    @property
    def in_words(self) -> str:
        return f"process {self.pid} on {self.host[:40]}"


class Held(SrtuiError):
    def __init__(self, session: Path, writer: Writer) -> None:
        super().__init__(f"{session} is open in another srtui ({writer.in_words})")
        self.session, self.writer = session, writer


@dataclass(frozen=True)
class Sighting:
    writer: Writer
    beat: float  # by the file server's clock
    is_alive: bool | None  # None where only the heartbeat can tell


def _lock_path(session: Path) -> Path:
    real = Path(os.path.realpath(session))
    return real.with_name(f"{real.name}.lock")


class Lock:
    def __init__(self, session: Path, by_request: bool = False) -> None:
        """Raises `Held` for a live writer, unless that is to be asked to hand over."""
        self._path = _lock_path(session)
        # It is filled first and then renamed into place, which fails while another is there.
        own = Path(tempfile.mkdtemp(dir=self._path.parent, prefix=f".{self._path.name}."))
        self._folder, self._writer = os.open(own, os.O_RDONLY | os.O_DIRECTORY), -1
        try:
            self._sign()
            deadline = time.monotonic() + _MOST_SECONDS_TO_HAND_OVER
            while not self._move_in(own):
                is_late = time.monotonic() > deadline
                if not self._make_room(session, by_request, is_late):
                    time.sleep(0.1)
        except BaseException:
            self._close(own)
            raise

    def _sign(self) -> None:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        os.close(os.open(_REQUEST, flags, 0o600, dir_fd=self._folder))
        self._writer = os.open(_WRITER, flags, 0o600, dir_fd=self._folder)
        try:
            fcntl.flock(self._writer, fcntl.LOCK_EX | fcntl.LOCK_NB)
            has_flock = True
        except OSError:
            has_flock = False
        writer = Writer(host=socket.gethostname(), pid=os.getpid(), has_flock=has_flock)
        os.write(self._writer, writer.as_json())
        os.fsync(self._writer)

    def _move_in(self, own: Path) -> bool:
        os.utime(self._writer)
        try:
            own.rename(self._path)
        except NotADirectoryError as error:
            raise FileExistsError(errno.EEXIST, f"{self._path.name} is in the way") from error
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            return False
        return True

    def _make_room(self, session: Path, by_request: bool, is_late: bool) -> bool:
        """Whether the other lock has gone."""
        now = os.fstat(self._writer).st_mtime  # the same clock as the other's heartbeat
        with suppress(FileNotFoundError), _opened(self._path) as folder:
            if (seen := _sighting(folder)) and seen.is_alive is not False:
                is_silent = now - seen.beat > SECONDS_OF_SILENCE
                if not by_request and (seen.is_alive or not is_silent):
                    raise Held(session, seen.writer)
                if not (is_silent or is_late):
                    request = os.open(_REQUEST, os.O_WRONLY | _NO_LINKS, dir_fd=folder)
                    os.ftruncate(request, 1)  # which needs no room on the disk
                    os.close(request)
                    return False
            _remove(folder, self._path)
            if os.listdir(folder):  # noqa: PTH208 (a descriptor)
                raise FileExistsError(errno.EEXIST, f"{self._path.name} is in the way")
        return True

    def beat(self) -> bool:
        """Show that this writer lives. Return whether another has asked to take over."""
        with suppress(OSError):
            os.utime(self._writer)
        return bool(self._request_size())

    @property
    def is_lost(self) -> bool:
        return self._request_size() is None

    def _request_size(self) -> int | None:
        try:
            request = os.open(_REQUEST, os.O_RDONLY, dir_fd=self._folder)
        except OSError as error:
            return None if error.errno in (errno.ENOENT, errno.ESTALE) else 0
        with os.fdopen(request, "rb") as file:
            return len(file.read(1))

    @contextmanager
    def replacing(self, name: str) -> Iterator[BinaryIO]:
        """Write a file beside the lock: all or nothing, and for the owner's eyes only."""
        draft = _DRAFTS.get(Path(name).suffix, _DRAFTS[".json"])
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        try:
            with os.fdopen(os.open(draft, flags, 0o600, dir_fd=self._folder), "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, self._path.with_name(name), src_dir_fd=self._folder)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft, dir_fd=self._folder)
            raise

    def release(self) -> None:
        self._close(self._path)

    def _close(self, place: Path) -> None:
        if self._writer >= 0:
            os.close(self._writer)
        with suppress(OSError):
            _remove(self._folder, place)
        os.close(self._folder)


def look(session: Path) -> Sighting | None:
    """The session's writer, if it has one. This changes nothing."""
    with suppress(OSError), _opened(_lock_path(session)) as folder:
        return _sighting(folder)
    return None


def sweep(folder: Path) -> None:
    """Remove the locks, with their drafts, of writers that were killed on this host."""
    for path in folder.glob("*.json.lock*"):
        with suppress(OSError), _opened(path) as lock:
            if (seen := _sighting(lock)) and seen.is_alive is False:
                _remove(lock, path)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | _NO_LINKS)
    try:
        yield folder
    finally:
        os.close(folder)


def _sighting(folder: int) -> Sighting | None:
    try:
        descriptor = os.open(_WRITER, os.O_RDONLY | _NO_LINKS, dir_fd=folder)
    except FileNotFoundError:
        return None
    with os.fdopen(descriptor, "rb") as file:
        try:
            writer = Writer.model_validate_json(os.read(descriptor, 1000))
        except ValidationError:
            writer = Writer()
        is_alive = None
        if writer.has_flock and writer.host == socket.gethostname():
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                is_alive = False
            except OSError as error:
                is_alive = isinstance(error, BlockingIOError) or None
        return Sighting(writer, os.fstat(descriptor).st_mtime, is_alive)


def _remove(folder: int, place: Path) -> None:
    """By the open folder and by our own names, so that nothing else can be hit."""
    for name in os.listdir(folder):
        # NFS renames a file that is removed while open, and a stalled writer keeps one open.
        if name in (_WRITER, _REQUEST, *_DRAFTS.values()) or name.startswith(".nfs"):
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=folder)
    with suppress(OSError):  # the next writer's may be there already, and is not empty
        place.rmdir()
