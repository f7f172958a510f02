"""Read files whose names came from someone else, and tell their kind and whether they changed."""

import errno
import os
import stat
from pathlib import Path
from typing import NamedTuple

from srtui.engine.errors import SrtuiError


class Stamp(NamedTuple):
    size: int
    modified: int  # nanoseconds


def stamp_of(path: Path) -> Stamp | None:
    """None for all but a plain file with something in it, since a device or a pipe may not end."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            return None
        # Opened, since that makes NFS ask its server and not its cache.
        with open(path, "rb", opener=_without_waiting) as file:
            status = os.fstat(file.fileno())
    except OSError, ValueError:
        return None
    return Stamp(status.st_size, status.st_mtime_ns) if status.st_size else None


def check_new(path: Path) -> None:
    """These tests never raise, unlike those of `Path`."""
    if os.path.lexists(path):
        raise SrtuiError(f"{path} exists already")
    if not os.path.isdir(path.parent):  # noqa: PTH112
        raise SrtuiError(f"there is no folder {path.parent}")


def read_plain(path: Path, most_bytes: int) -> bytes:
    with open(path, "rb", opener=_without_waiting) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a plain file")
        if status.st_size > most_bytes:
            raise OSError(errno.EFBIG, f"it is past the limit of {most_bytes // 10**6} MB")
        return file.read(status.st_size)


def _without_waiting(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NONBLOCK | os.O_NOCTTY)


def is_session(path: Path) -> bool:
    """Its name alone tells a session file from a table."""
    return path.suffix.lower() == ".json"
