"""A table of named columns, as read from a file."""

import difflib
import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.data.reading import GUESSED, Kind, Reading
from srtui.engine.data.timeline import Timeline
from srtui.engine.errors import SrtuiError
from srtui.engine.text import listed


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # its header, unique in the table
    symbol: str  # what formulas call it
    unit: str | None
    kind: Kind
    values: Floats  # NaN where a row has no number
    made_from: frozenset[str] = frozenset()  # the file's columns, where the user derived this one
    timeline: Timeline | None = None  # what the values of a column of dates count
    first: str | None = None  # the first row's cell, in a column of text
    blanks: int = 0  # and how many of its cells are missing
    remarks: tuple[str, ...] = ()  # on how it was read
    has_percent_signs: bool = False  # in its cells, which a spreadsheet takes for hundredths

    @property
    def has_values(self) -> bool:
        return self.kind not in ("text", "empty")

    @property
    def full_unit(self) -> str | None:
        """For dates, with the origin."""
        return str(self.timeline) if self.timeline else self.unit

    @property
    def origins(self) -> frozenset[str]:
        return self.made_from or frozenset([self.name])


@dataclass(frozen=True)
class Skipped:
    """Lines of the file that are not rows, counted from 1."""

    first: int
    last: int
    why: str
    text: str  # how they begin


@dataclass(frozen=True)
class Account:
    """How the table was found in its file."""

    facts: tuple[tuple[str, str], ...] = ()  # each under the flag that overrides it
    skipped: tuple[Skipped, ...] = ()
    more_skipped: int = 0  # lines, in stretches past those that are listed


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()  # what the reader passed over, for the user to check
    reading: Reading = GUESSED
    account: Account = Account()

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    @property
    def numeric(self) -> list[Column]:
        """Dates are numbers too, and an index is left out."""
        return [column for column in self.columns if column.kind in ("number", "date")]

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same names and numbers, however the file spelled them."""
        digest = hashlib.sha256()
        for column in self.numeric:
            digest.update(column.name.encode() + b"\0")
            if column.timeline:
                digest.update(str(column.timeline).encode())
            # NaN has many bit patterns, and infinity is never a value.
            values = column.values
            if (missing := np.isnan(values)).any():
                values = np.where(missing, np.inf, values)
            digest.update(np.ascontiguousarray(values, "<f8").data)
        return digest.hexdigest()

    def column(self, name: str) -> Column:
        """The column of numbers with this header or, failing that, this symbol."""
        matches = [column for column in self.columns if column.name == name]
        matches += [column for column in self.columns if column.symbol == name]
        if not matches:
            names = [column.name for column in self.numeric]
            close = difflib.get_close_matches(name, names, n=1)
            advice = f"did you mean '{close[0]}'?" if close else f"it has {listed(names)}"
            raise SrtuiError(f"{self.name} has no column '{name}'; {advice}")
        if not matches[0].has_values:
            why = "".join(f": {remark}" for remark in matches[0].remarks[:1])
            raise SrtuiError(f"column '{name}' of {self.name} does not hold numbers{why}")
        return matches[0]
