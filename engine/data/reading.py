"""What the user lays down about a file, in place of the reader's guesses."""

from dataclasses import dataclass
from typing import Literal

type Kind = Literal["number", "date", "text", "index", "empty"]
type DateOrder = Literal["dmy", "mdy", "ymd"]
type Clock = Literal["h:m", "m:s"]
type TimeUnit = Literal["s", "min", "h", "day", "year"]
type Separator = Literal[",", ";", "\t", "|", ":", "&", " "]

SPACES: Separator = " "
SEPARATORS: dict[str, Separator] = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "bar": "|",
    "colon": ":",
    "ampersand": "&",
    "spaces": SPACES,
}


@dataclass(frozen=True)
class Reading:
    """Each field is the flag of that name. None leaves it to the reader. Lines count from 1."""

    sheet: str | None = None
    encoding: str | None = None
    separator: Separator | None = None
    comment: str | None = None  # empty where no line is one
    lines: tuple[int, int | None] | None = None  # the first and last to read
    header: int | None = None  # its line, or 0 for none
    unit_row: int | None = None  # likewise
    decimal: Literal["point", "comma"] | None = None
    missing: tuple[str, ...] = ()
    keep_sentinels: bool = False
    kind: tuple[tuple[str, Kind], ...] = ()  # columns, each with its kind
    dates: DateOrder | None = None
    clock: Clock | None = None
    date_unit: TimeUnit | None = None

    def __post_init__(self) -> None:
        """A session file may say anything."""
        first, last = self.lines or (1, None)
        if min(first - 1, (last or first) - first, self.header or 0, self.unit_row or 0) < 0:
            raise ValueError("its lines are out of order")


GUESSED = Reading()
