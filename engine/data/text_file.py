"""Read the table in a text file, and account for every other line."""

import logging
import re
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import polars as pl
from bs4 import UnicodeDammit

from srtui.engine.data import columns, limits, naming
from srtui.engine.data.cells import Cells, are_comments, parsed_cells, plain_cells
from srtui.engine.data.dialect import count_values, look
from srtui.engine.data.layout import Layout, find_layout, with_names_on_one_line
from srtui.engine.data.reading import GUESSED, SEPARATORS, Reading
from srtui.engine.data.rows import AnotherTable, Marks, Sorted, sort_rows
from srtui.engine.data.sentinels import stated_in
from srtui.engine.data.source import HEAD_BYTES, Source, in_memory
from srtui.engine.data.table import Account, Skipped
from srtui.engine.errors import SrtuiError
from srtui.engine.text import counted

_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_QUOTED_LINES = re.compile(r'(?=.*[^\d\n][,;\t])(?:"(?:[^"\n]|"")*+"(?:\n+|$))++')
_MOST_STRETCHES = 200
_DOMINANCE = 10  # a table with this many times another's rows is the one that is meant
_MOST_SMALL_TABLES = 5

# It logs what our own message says better, and the log would land on the terminal.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Found:
    drafts: list[columns.Draft]
    account: Account
    notes: list[str]
    sentinels: set[float]  # that the file itself names


@dataclass(frozen=True)
class Purpose:
    """For a prediction, rows without numbers keep their places and no column is the target."""

    is_prediction: bool = False
    usual: Reading = GUESSED  # how dates and times are meant, where the file leaves that open


def read_text(source: Source, reading: Reading, purpose: Purpose) -> Found:
    head, encoding = source.head, reading.encoding
    if b"\0" in head[:1000] and not (encoding or head.startswith(_WIDE_MARKS)):
        raise SrtuiError(
            "this is not a text table, xlsx or Parquet; save it as CSV, or give its --encoding"
        )
    if encoding or head.startswith(_WIDE_MARKS) or head.count(b"\r") > head.count(b"\r\n") + 1:
        text, encoding = _decoded(source.content(), encoding)
        source = in_memory(text.encode(errors="replace"))
    is_cut = len(source.head) == HEAD_BYTES
    text, guessed = _decoded(source.head.rpartition(b"\n")[0] if is_cut else source.head)
    if not text.strip():
        limits.check_shape(1, max(map(source.head.count, (b",", b";", b"\t"))))
        raise SrtuiError("no table begins in its first 2 MB" if is_cut else "the file is empty")
    if _QUOTED_LINES.fullmatch(text):  # a spreadsheet saved each line as one cell
        text, whole = map(_without_outer_quotes, (text, _decoded(source.content())[0]))
        source = in_memory(whole.encode())
    file = _File(source, text.split("\n"), encoding or guessed, purpose)
    return file.only_table(reading)


def _without_outer_quotes(text: str) -> str:
    return re.sub(r'(?m)^"(.*)"$', r"\1", text).replace('""', '"')


def _decoded(raw: bytes, encoding: str | None = None) -> tuple[str, str]:
    """With every line ending as a newline; and the encoding."""
    if encoding:
        try:
            text = raw.decode(encoding).removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            raise SrtuiError(f"it cannot be read as {encoding}: {error}") from error
    else:
        dammit = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"])
        text, encoding = dammit.unicode_markup or "", dammit.original_encoding or "utf-8"
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\x1a\0"), encoding


@dataclass
class _File:
    source: Source
    head: list[str]  # its first lines
    encoding: str
    purpose: Purpose
    _lines: pl.Series | None = None

    @property
    def lines(self) -> pl.Series:
        if self._lines is None:
            text, encoding = _decoded(self.source.content())
            self.encoding = encoding if self.encoding == "utf-8" else self.encoding
            limits.check_lines(text.count("\n"))
            self._lines = pl.read_lines(text.encode(), name="line")["line"]
        return self._lines

    def only_table(self, reading: Reading) -> Found:
        """Small tables of settings may lie around it. Two that are alike in size are refused."""
        first, last = reading.lines or (1, None)
        for _ in range(_MOST_SMALL_TABLES):
            try:
                return self._table(reading, first - 1, last)
            except AnotherTable as other:
                line, before, after = other.line + 1, other.rows_before, other.rows_after
            if before >= _DOMINANCE * after:
                last = line - 1
            elif after >= _DOMINANCE * before and not reading.header:
                first = line
            else:
                break
        raise SrtuiError(
            f"line {line} starts a second table; choose one with --lines {first}-{line - 1}"
            f" or --lines {line}-{last or ''}"
        )

    def _table(self, reading: Reading, start: int, end: int | None) -> Found:
        is_whole, keep_gaps = not start and end is None, self.purpose.is_prediction
        head = self.head if is_whole else self._head_of(start, end, reading)
        head = with_names_on_one_line(head)
        layout = find_layout(head, reading, keep_gaps)
        layout = replace(
            layout, first_line=max(layout.first_line, start)
        )  # the header may be above
        limits.check_lines(min(self.source.lines, end or self.source.lines) - start, layout.width)
        headers = [naming.tidy(name) for name in layout.header.names]
        cells = None
        if is_whole and not reading.missing and reading.decimal != "comma" and not reading.kind:
            cells = plain_cells(self.source.path or self.source.content(), layout)
        cells = cells or parsed_cells(self.lines[:end], layout, keep_gaps)
        while len(headers) > 1 and not (headers[-1] or cells.columns[len(headers) - 1].count()):
            headers.pop()  # separators trail the lines
        names = columns.named(headers, not keep_gaps)
        kinds = columns.stated_kinds(names, reading)
        drafts = [
            columns.Draft(
                header if any(headers) else None,
                names[place],
                cells.columns[place],
                kinds.get(place),
                naming.bare_unit(naming.tidy(layout.header.units[place])),
            )
            for place, header in enumerate(headers)
        ]
        is_comma_likely = layout.dialect.separator == ";"
        mark = columns.interpret(drafts, reading, is_comma_likely, self.purpose.usual)
        rows = _sorted(
            replace(cells, columns=cells.columns[: len(drafts)]), drafts, layout, keep_gaps
        )
        if not rows.kept.all():
            for draft in drafts:
                draft.keep(rows.kept)
        while len(drafts) > 1 and not (drafts[-1].header or drafts[-1].cells.count()):
            drafts.pop()  # only the footer was so wide
        above = head[: layout.first_line]
        _check_no_table_above(above, layout, len(drafts[0].values))
        account, skipped = self._account(layout, cells, rows, mark)
        notes = [f"Skipped {counted(skipped, 'line')} of text around the rows."] if skipped else []
        return Found(drafts, account, notes, stated_in(above))

    def _head_of(self, start: int, end: int | None, reading: Reading) -> list[str]:
        """Earlier lines are blanked and not cut, so that all keep their numbers."""
        if start >= len(self.lines):
            raise SrtuiError(
                f"--lines begins at {start + 1:,}, but it has {counted(len(self.lines), 'line')}"
            )
        part = self.lines[start:end]
        head = [""] * start + part.filter(part.str.len_bytes().cum_sum() < HEAD_BYTES).to_list()
        for number in filter(None, (reading.header, reading.unit_row)):
            if number <= start:
                head[number - 1] = self.lines[number - 1]
        return head

    def _account(
        self, layout: Layout, cells: Cells, rows: Sorted, mark: str | None
    ) -> tuple[Account, int]:
        """And how many of the skipped lines are more than comments."""
        header, used = layout.header, cells.lines if rows.kept.all() else cells.lines[rows.kept]
        separator = next(n for n, s in SEPARATORS.items() if s == layout.dialect.separator)
        facts = {
            "encoding": self.encoding,
            "separator": separator + ", aligned" * bool(layout.dialect.spans),
            "header": f"line {' and '.join(str(n + 1) for n in header.lines)}"
            if header.lines
            else "none",
            "unit-row": header.unit_line is not None and f"line {header.unit_line + 1}",
            "lines": f"rows on {used[0] + 1:,} to {used[-1] + 1:,}",
            "decimal": mark,
        }
        is_plain = self._lines is None and rows.kept.all()
        lines = (
            pl.Series(self.head[: layout.first_line], dtype=pl.String) if is_plain else self.lines
        )
        reasons = ["", "preamble", "text", "footer", *rows.why, "comment"]
        why = np.full(len(lines), reasons.index("text"), np.int8)
        why[: layout.first_line] = reasons.index("preamble")
        if not is_plain:
            why[used[-1] :] = reasons.index("footer")
            for reason, where in rows.why.items():
                why[cells.lines[where]] = reasons.index(reason)
            why[used] = 0
        why[[line for line in (*header.lines, header.unit_line) if line is not None]] = 0
        others = np.flatnonzero(why)
        others = others[lines[others].str.contains(r'[^\s,;"]').to_numpy()]
        why[others[are_comments(lines[others], layout.dialect).to_numpy()]] = len(reasons) - 1
        # Blank lines do not end a stretch, and rows do.
        rows_before = np.searchsorted(used, others) + np.searchsorted(header.lines, others)
        is_new = (np.diff(why[others], prepend=0) != 0) | (np.diff(rows_before, prepend=0) != 0)
        starts = np.flatnonzero(is_new)
        ends = np.append(starts[1:], len(others))[:_MOST_STRETCHES]
        skipped = (
            tuple(
                Skipped(first + 1, last + 1, reasons[why[first]], naming.tidy(lines[first])[:80])
                for first, last in zip(
                    others[starts].tolist(), others[ends - 1].tolist(), strict=False
                )
            )
            if len(others)
            else ()
        )
        told = tuple((flag, fact) for flag, fact in facts.items() if fact)
        account = Account(told, skipped, len(others) - int(ends[-1]))
        return account, int(np.sum(why[others] != len(reasons) - 1))


def _sorted(cells: Cells, drafts: list[columns.Draft], layout: Layout, keep_gaps: bool) -> Sorted:
    if all(draft.cells.dtype != pl.String for draft in drafts):  # each line held numbers only
        return Sorted(np.ones(len(cells.lines), np.bool_), {})
    marks = [Marks(np.isfinite(draft.values), draft.words) for draft in drafts]
    return sort_rows(cells, marks, layout, keep_gaps)


def _check_no_table_above(lines: list[str], layout: Layout, rows: int) -> None:
    """One of another width, under names of its own."""

    def width_if_numbers(pair: tuple[int, list[str]]) -> int:
        values = count_values(pair[1])
        return len(pair[1]) if values > 1 and 2 * values > len(pair[1]) else 0

    cut = [(n, layout.dialect.row(line)) for n, line in enumerate(lines) if line]
    cut = [(number, row) for number, row in cut if any(row)]
    seen = 0
    for width, run in groupby(cut, width_if_numbers):
        count = len(list(run))
        names = cut[seen - 1][1] if seen else []
        seen += count
        is_named = len(names) == width and all(look(name) != "value" for name in names)
        if width and is_named and count > 2:
            after = cut[seen][0] if seen < len(cut) else len(lines)
            if rows < _DOMINANCE * count:
                raise AnotherTable(after, count, rows)
