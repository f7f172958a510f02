"""How one line is cut into cells, and what a cell looks like at a glance."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from srtui.engine.data.dates import is_moment
from srtui.engine.data.numerals import PLUS_MINUS, is_missing, is_number
from srtui.engine.data.reading import SPACES, Separator

type Look = Literal["value", "missing", "word"]
type Span = tuple[int, int]

# These patterns serve polars too, which cannot look ahead.
COMMENT = r"^[ \t]*(?:#|%(?:[ %\t]|$)|//|!)"  # %RH is a name
NO_COMMENT = r"^[ \t]*#(?:[A-Z/0]+[!?]|N/A)"  # a spreadsheet's error is a cell
TOKEN = rf'"(?:[^"]|"")*"|\S*\d {PLUS_MINUS} \d\S*|\S*:\d\d [AP]M\b|\S+'
RUN_TOGETHER = r"\.\d+-\d*\.\d"  # as when a minus fills Fortran's field: 23.4-0.4
_TOKEN = re.compile(rf"[-+]?\d*\.\d+(?=-\d*\.\d)|{TOKEN}")


@lru_cache(maxsize=4096)
def _short_look(cell: str) -> Look:
    if is_number(cell) or is_moment(cell):
        return "value"
    return "missing" if is_missing(cell) else "word"


def look(cell: str) -> Look:
    return _short_look(cell) if len(cell) < 400 else "word"


def count_values(cells: Sequence[str]) -> int:
    return sum(look(cell) == "value" for cell in cells)


@dataclass(frozen=True)
class Dialect:
    separator: Separator
    comment: str = COMMENT
    spans: tuple[Span, ...] = ()  # where the columns lie, if spaces align them

    def is_comment(self, line: str) -> bool:
        return bool(re.match(self.comment, line)) and not re.match(NO_COMMENT, line)

    @property
    def remark(self) -> str:
        """A comment after a row's last number."""
        return rf"(\d)[ \t]+# {'.' if self.separator == SPACES else f'[^{self.separator}]'}*$"

    def row(self, line: str) -> list[str]:
        if self.is_comment(line):
            return []
        if "#" in line and self.comment == COMMENT:
            line = re.sub(self.remark, r"\1", line)
        return (self.spans and _in_spans(line, self.spans)) or self.split(line)

    def split(self, line: str) -> list[str]:
        if self.separator == SPACES:
            return [_unquoted(token) for token in _TOKEN.findall(line)]
        try:
            cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        except csv.Error:  # a cell too long to be part of a table
            return ["…"]
        return [cell.strip() for cell in cells]

    def nearest(self, line: str) -> list[str]:
        """Each word of a header, over the column that it is closest to."""
        cells: list[list[str]] = [[] for _ in self.spans]
        starts, ends = np.array(self.spans).T
        for token in re.finditer(r"\([^()]{1,40}\)|\S+", line.expandtabs()):
            overlaps = np.minimum(ends, token.end()) - np.maximum(starts, token.start())
            cells[int(overlaps.argmax())].append(token[0])
        return [" ".join(words) for words in cells]


def aligned_spans(lines: Sequence[str]) -> tuple[Span, ...]:
    """The stretches between the gaps that run through all these rows, if they are its columns."""
    lines = [line.expandtabs() for line in lines]
    if not any("  " in line.rstrip() for line in lines):
        return ()
    filled = np.zeros(max(map(len, lines)) + 2, np.int8)
    for line in lines:
        for token in _TOKEN.finditer(line):
            filled[1 + token.start() : 1 + token.end()] = 1
    edges = np.flatnonzero(np.diff(filled)).tolist()
    spans = _without_tails(tuple(zip(edges[::2], edges[1::2], strict=True)), lines)
    return spans if all(_in_spans(line, spans) for line in lines) else ()


def _without_tails(spans: tuple[Span, ...], lines: list[str]) -> tuple[Span, ...]:
    """The York of New York is no column of its own, even where no other name is as long."""
    kept = list(spans[:1])
    for start, end in spans[1:]:
        cells = [line[start:end].strip() for line in lines]
        is_tail = start == kept[-1][1] + 1 and not all(cells) and not count_values(cells)
        if is_tail and not count_values([line[slice(*kept[-1])].strip() for line in lines]):
            start = kept.pop()[0]
        kept.append((start, end))
    return tuple(kept)


def _in_spans(line: str, spans: tuple[Span, ...]) -> list[str]:
    """Nothing, unless each word lies in one column and no column gets two numbers."""
    cells: list[list[str]] = [[] for _ in spans]
    place = 0
    for token in _TOKEN.finditer(line.expandtabs()):
        while place < len(spans) and spans[place][1] <= token.start():
            place += 1
        if place == len(spans) or token.end() <= spans[place][0]:
            return []
        if place + 1 < len(spans) and token.end() > spans[place + 1][0]:
            return []
        cells[place].append(_unquoted(token[0]))
    if any(len(words) > 1 and look(words[0]) != "word" for words in cells):
        return []
    return [" ".join(words) for words in cells] if any(cells) else []


def _unquoted(token: str) -> str:
    is_quoted = len(token) > 1 and token[0] == token[-1] == '"'
    return token[1:-1].replace('""', '"').strip() if is_quoted else token
