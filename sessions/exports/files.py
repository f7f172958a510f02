"""Write an export to a file, and never over one by accident."""

import re
from itertools import count
from pathlib import Path

from srtui.engine.errors import SrtuiError
from srtui.sessions.exports.formats import FORMATS

_LONGEST_STEM = 40  # characters, of up to four bytes each


class AlreadyThere(SrtuiError):
    pass


def as_bytes(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode()


def save(content: str | bytes, path: Path, replace: bool = False) -> None:
    is_created = False
    try:
        with path.open("wb" if replace else "xb") as file:
            is_created = not replace
            if isinstance(content, bytes) and file.isatty():
                raise SrtuiError(f"{path} is a terminal, and this format is not text")
            file.write(as_bytes(content))
    except FileExistsError as error:
        raise AlreadyThere(f"{path} exists already") from error
    except OSError as error:
        if is_created:  # half a file would pass for a whole one
            path.unlink(missing_ok=True)
        raise SrtuiError(f"cannot write {path}: {error.strerror}") from error


def save_as_new(content: str | bytes, data_name: str, format: str) -> Path:
    """In the current folder, under the first free name of the kind cooling_fit_2.png."""
    try:
        folder = Path.cwd()
    except OSError as error:
        raise SrtuiError(f"cannot write to the current folder: {error.strerror}") from error
    stem = re.sub(r"\W+", "_", Path(data_name).stem)[:_LONGEST_STEM].strip("_") or "data"
    path = first = folder / (stem + FORMATS[format].ending)
    numbers = count(2)
    while True:
        try:
            save(content, path)
        except AlreadyThere:
            path = first.with_stem(f"{first.stem}_{next(numbers)}")
        else:
            return path
