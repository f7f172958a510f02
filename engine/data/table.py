"""A table of named columns, as read from a file."""

import difflib
import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.errors import SrtuiError
from srtui.engine.text import listed

Kind: TypeAlias = Literal["number", "text", "index", "empty"]


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # its header, unique in the table
    symbol: str  # what formulas call it
    unit: str | None
    kind: Kind
    values: Floats  # NaN where a row has no number
    made_from: frozenset[str] = frozenset()  # the file's columns, where the user derived this one

    @property
    def origins(self) -> frozenset[str]:
        return self.made_from or frozenset([self.name])


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()  # what the reader passed over, for the user to check

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    @property
    def numeric(self) -> list[Column]:
        return [column for column in self.columns if column.kind == "number"]

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same names and numbers, however the file spelled them."""
        digest = hashlib.sha256()
        for column in self.numeric:
            digest.update(column.name.encode() + b"\0")
            # NaN has many bit patterns, and infinity is never a value.
            values = np.where(np.isnan(column.values), np.inf, column.values)
            digest.update(values.astype("<f8").tobytes())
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
        if matches[0].kind in ("text", "empty"):
            raise SrtuiError(f"column '{name}' of {self.name} does not hold numbers")
        return matches[0]
