"""Find the names and the units among the lines above the rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from srtui.engine.data.dates import is_date
from srtui.engine.data.dialect import Dialect, count_values, look
from srtui.engine.data.naming import is_bare_unit, looks_like_unit
from srtui.engine.data.reading import SPACES
from srtui.engine.errors import SrtuiError

_REACH = 5  # lines, not counting blank ones
_MARK = re.compile(r"[ \t]*(?:[#!;*]|~A\w*|%(?![A-Za-z])|//)[#%/!;*]*")
_LABEL = re.compile(
    r"(?i)\s*(?:columns?|fields|names?|variables|labels|definition|units?|data|format) ?[:=]\s*"
)
# A sentence, a setting or a command, though it may have a word for each column.
_PROSE = re.compile(
    r"^\s*@|^\W*\w[\w ]*:\s|\s=\s|\w \w{4,}\.\s*$|(?i:(?<!\S)(?:the|are|this|these|was|were|by|with"
    r"|from|please|before|created|generated|written|made|begin|follows?|(?:of|on|for) an?)(?!\S))"
)
_LISTED = re.compile(r"(?i)\W*(?:col(?:umn)?\.? ?)?([0-9]{1,4})[-.:)=\s]+([^\W\d].*)")
# Each is tried only where spaces begin, or a long run of them would take quadratic time.
_GAPS = (r"\s{2,}|\t", r"(?:(?<!\s)\s++)?[,;]\s*", r"(?<!\s)\s++(?![(\[])")
_DECORATION = re.compile(r"^[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?")
_TYPE = re.compile(r"(?i)<\w+>|\d+[sdn]|(?:float|int)\d*|double|real|string|char|avg|smp|tot")


@dataclass(frozen=True)
class Header:
    names: list[str]  # "" where a column has none
    units: list[str] = field(default_factory=list)
    lines: tuple[int, ...] = ()  # of the names, from 0
    unit_line: int | None = None


@dataclass(frozen=True)
class Above:
    """The lines above a table, and what is known of its rows."""

    lines: Sequence[str]
    dialect: Dialect
    rows: list[list[str]]
    numeric: list[int]  # places

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def header(self, first_row: int) -> Header:
        near = [index for index in self.filled(first_row) if not self._are_types(index)]
        if found := self._on_levels(near) or self._above_units(near):
            return found
        if named := [index for index in near if self.names_all(index)]:
            # The nearest line, but a comment only if it must be. Among comments, names are terse.
            plain = [index for index in named if not self.dialect.is_comment(self.lines[index])]
            between = self.lines[plain[-1] + 1 : named[-1]] if plain else []
            if not all(map(self.dialect.is_comment, between)):  # it is a setting further up
                plain, named = [], [index for index in named if index > plain[-1]]
            is_spread = re.search(r"\S(?:  |\t)|[(\[]", self.lines[named[-1]].strip("#% "))
            line = (
                (plain or named)[-1]
                if plain or is_spread
                else min(named[::-1], key=self._wordiness)
            )
            return Header(self.cells(line), lines=(line,))
        found = self._listed(first_row) or self._over_columns(near) or self._with_gaps(near)
        return found or self._none(near)

    def _above_units(self, near: list[int]) -> Header | None:
        for upper, lower in reversed(list(pairwise(near))):
            names, units = self.cells(upper), self.cells(lower)
            if not self.are_units(lower, upper) or not any(look(name) == "word" for name in names):
                continue
            if upper - 1 in near and self.are_units(upper, upper - 1) and self._are_sure(names):
                continue  # two lines of units
            # Channels may be numbered.
            if self.names_all(upper) or (lower == upper + 1 and self._are_sure(units)):
                return Header(names, units, (upper,), lower)
        return None

    def _are_sure(self, units: list[str]) -> bool:
        given = [units[place] for place in self.numeric]
        return all(map(looks_like_unit, given)) and any(len(unit) > 1 for unit in given)

    def _on_levels(self, near: list[int]) -> Header | None:
        """pandas puts levels of names above a line that names only the first column."""
        *levels, last = [self.dialect.row(self.lines[index]) for index in near] or [[]]
        if len(last) != self.width or not last[0] or any(last[1:]) or self.width < 2:
            return None
        levels = list(takewhile(lambda row: len(row) == self.width and all(row[1:]), levels[::-1]))
        if not levels or levels[0][0] or len(levels) != near[-1] - near[-1 - len(levels)]:
            return None
        names = [" ".join(parts) for parts in zip(*reversed(levels), strict=True)]
        return Header([last[0], *names[1:]], lines=tuple(near[-1 - len(levels) :]))

    def _listed(self, first_row: int) -> Header | None:
        """A line for each column, as in "Column 2: flux"."""
        names: dict[int, str] = {}
        for index in reversed(range(max(0, first_row - self.width - 20), first_row)):
            match = _LISTED.match(self.lines[index])
            if not match or int(match[1]) != self.width - len(names):
                names = {}
                continue
            name = re.split(r"\s{2,}|\t", match[2].strip())
            names[index] = " ".join([name[0], *(part for part in name[1:] if part[0] == "[")])
            if len(names) == self.width > 1:
                return Header(list(names.values())[::-1], lines=tuple(sorted(names)))
        return None

    def filled(self, end: int) -> list[int]:
        """The last few lines that hold anything, and lie below all settings."""
        found: list[int] = []
        for index in reversed(range(end)):
            row = self.dialect.row(self.lines[index])
            is_setting = len(row) == 2 and list(map(look, row)) == ["word", "value"]
            if len(found) == _REACH or (is_setting and found):
                break
            if re.search(r"\w|%|°", self.lines[index]):
                found.append(index)
                if (is_setting and not looks_like_unit(row[0])) or (
                    count_values(row) > 1 and len(found) > 1
                ):
                    break
        return found[::-1]

    def names_all(self, index: int) -> bool:
        cells = self.cells(index)
        if not cells or not all(cells[place] for place in self.numeric if place):
            return False
        named = [cells[place] for place in self.numeric]
        # Names such as 300K and 10% pass, where bare numbers do not.
        are_values = [look(cell) == "value" for cell in named]
        below = [_DECORATION.sub("", self.rows[-1][place]) for place in self.numeric]
        is_row = all(are_values) or any(
            is_value and (cell[-1].isdigit() or _DECORATION.sub("", cell) == sign)
            for cell, is_value, sign in zip(named, are_values, below, strict=True)
        )
        has_words = any(look(cell) == "word" for cell in cells)
        return has_words and not is_row and not self._are_types(index)

    def _are_types(self, index: int) -> bool:
        cells = self.cells(index)
        named = [cells[place] for place in self.numeric if cells and cells[place]]
        return len(named) > 1 and all(map(_TYPE.fullmatch, named))

    def are_units(self, index: int, names: int) -> bool:
        line, upper = self.lines[index], self.lines[names]
        cells = self.cells(index)
        if not cells or (self.dialect.is_comment(upper) and not self.dialect.is_comment(line)):
            return False
        given = [cells[place] for place in self.numeric if cells[place] not in ("", "-", "1")]
        known = sum(map(looks_like_unit, given))
        if (
            not known
            or 2 * known < len(given)
            or any(cell.lstrip("-")[:1].isdigit() and look(cell) == "value" for cell in given)
        ):
            return False
        # T,V are names if they follow a blank line, or a list such as "Operator,Ada".
        is_listed = names > 0 and self.width == 2 == len(self.dialect.row(self.lines[names - 1]))
        are_letters = all(len(cell) == 1 for cell in given)
        if is_listed and are_letters and self.names_all(names - 1):
            return False
        is_sure = known == len(given) and not are_letters
        return is_sure or (
            index == names + 1
            and (
                known > 1
                or known == len(given)
                or any(len(c) > 1 and looks_like_unit(c) for c in given)
            )
        )

    def cells(self, index: int) -> list[str]:
        """The line as a name for each column, or nothing if it cannot be."""
        line = self.lines[index]
        text = _unmarked(line, self.dialect.separator)
        labelled = _LABEL.match(text)
        rest = text[labelled.end() :] if labelled else text
        is_cut = self.dialect.separator != SPACES and self.dialect.separator in text
        if _PROSE.search(rest) and not (is_cut and text == line) and not _is_spread(rest):
            return []
        for way in (rest, text, line):
            if cells := self._fitted(way, is_comment=text != line):
                return cells
        return []

    def _fitted(self, text: str, is_comment: bool) -> list[str]:
        if self.dialect.separator == SPACES and text.startswith("|"):
            text = text.replace("|", " ")  # as in IPAC tables
        width, cells = self.width, self.dialect.split(text)
        if self.dialect.separator != SPACES:
            while len(cells) > width and not cells[-1]:
                cells.pop()
            used = max(place + 1 for row in self.rows for place, cell in enumerate(row) if cell)
            if len(cells) >= used and not (is_comment and len(cells) > width):
                return cells + [""] * (width - len(cells))
        ways = [cells]
        if self.dialect.separator == SPACES or len(cells) == 1 < width:
            text = text.strip().strip('"') if len(cells) == 1 else text.strip()
            # A name may hold single spaces, or be followed by its unit.
            ways += [re.split(gap, text) for gap in _GAPS]
            if self.dialect.separator not in (SPACES, "\t") and not (is_comment or "  " in text):
                return []  # a title
            ways[0] = [cell.rstrip(",") for cell in cells]
        for way in ways:
            if len(way) == width:
                return way
        return next(filter(None, (self._one_short(way, text, is_comment) for way in ways)), [])

    def _one_short(self, names: list[str], text: str, is_comment: bool) -> list[str]:
        if len(names) != self.width - 1 or len(names) < 2:
            return []
        row = self.rows[0]
        for place in range(len(names)):
            if is_date(row[place]) and re.match(r"\d\d?:\d\d", row[place + 1]):
                return [*names[: place + 1], "time of day", *names[place + 1 :]]
        # R and pandas leave out the name of the column of row labels.
        labels = [row[0] for row in self.rows]
        are_labels = 0 not in self.numeric or all(map(str.isdigit, labels))
        is_usual = text.startswith('"') or self.dialect.separator == SPACES or "\t" in text
        is_usual = is_usual and not is_comment
        is_labelled = are_labels and is_usual and len(set(labels)) == len(labels)
        if self.dialect.spans and not text.startswith('"'):
            return []  # their places will tell
        return ["", *names] if is_labelled else []

    def _wordiness(self, index: int) -> float:
        return len(self.lines[index].split()) + len("".join(self.lines[index].split())) / 100

    def _over_columns(self, near: list[int]) -> Header | None:
        """Names that stand over aligned columns, perhaps on several lines."""
        lines: list[int] = []
        for index in reversed(near if self.dialect.spans else []):
            text = _unmarked(self.lines[index], SPACES)
            words = text.split()
            is_spread = "  " in text.strip() or (len(words) <= self.width and text[:3].isspace())
            is_apart = lines and index != lines[0] - 1
            if not is_spread or is_apart or count_values(words) > 1 or re.search(r"[:=]\s", text):
                break
            lines.insert(0, index)
        placed = [self.dialect.nearest(_unmarked(self.lines[index], SPACES)) for index in lines]
        units, unit_line = [], None
        if len(lines) > 1 and all(is_bare_unit(cell.strip("()[]")) for cell in placed[-1] if cell):
            units, unit_line = placed.pop(), lines.pop()
        names = [" ".join(filter(None, words)) for words in zip(*placed, strict=True)]
        if 2 * sum(map(bool, names)) < self.width:
            return None
        if not all(names[1:]):  # so the first is no index, though it has no name
            names = [name or f"x{place + 1}" for place, name in enumerate(names)]
        return Header(names, units, tuple(lines), unit_line)

    def _with_gaps(self, near: list[int]) -> Header | None:
        """The line just above the rows, where some names are blank or are numbers."""
        cells = self.cells(near[-1]) if near else []
        if (
            len(cells) != self.width
            or not any(cells[1:])
            or not any(look(c) == "word" for c in cells)
        ):
            return None
        is_prose = self.dialect.is_comment(self.lines[near[-1]]) and count_values(cells)
        return None if is_prose else Header(cells, lines=(near[-1],))

    def _none(self, near: list[int]) -> Header:
        are_halves = all(re.fullmatch(r"-?\d+,\d+", ",".join(row)) for row in self.rows)
        if near and are_halves and self.dialect.separator == ",":
            line = self.lines[near[-1]]
            if re.fullmatch(r"\w+(?: ?[(\[].*)?", line) and self.lines[near[-1] + 1].strip():
                raise SrtuiError(
                    f"'{','.join(self.rows[0])}' could be one number or two;"
                    " give --decimal comma for the first, or --header 0"
                )
        for index in range(near[-1], -1, -1) if near and self.dialect.separator != SPACES else []:
            row = self.dialect.row(self.lines[index])
            if not (max(2, self.width / 2) <= len(row) < self.width):
                break
            if count_values(row) == len(row):
                continue  # 950 takes one cell, where 1,200 takes two
            if all(look(cell) == "word" for cell in row):
                raise SrtuiError(
                    f"line {index + 1} has {len(row)} names, but the rows have {self.width} cells;"
                    " if it is no header, give --header 0"
                )
            break
        return Header([""] * self.width)


def _is_spread(text: str) -> bool:
    """Over columns, where a name may be several words."""
    gaps = re.findall(r"(?<=[^\s:=.])\s{2,}(?=[^\s:=])", text)
    return len("".join(gaps)) > 3 and "@" not in text[:1]


def _unmarked(line: str, separator: str) -> str:
    """With spaces in place of a comment's mark, so that nothing moves."""
    mark = None if line.lstrip(" ").startswith(separator) else _MARK.match(line)
    return " " * mark.end() + line[mark.end() :] if mark else line
