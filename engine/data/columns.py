"""From cells to columns: their kinds, values, names and units, and what the user should check."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from srtui.engine.arrays import Floats, Mask
from srtui.engine.data import dates, naming, numerals
from srtui.engine.data.reading import Kind, Reading
from srtui.engine.data.sentinels import sentinels_in
from srtui.engine.data.table import Column
from srtui.engine.data.timeline import Timeline, unit_for
from srtui.engine.errors import SrtuiError
from srtui.engine.text import counted, listed

_INDEX_HEADER = re.compile(
    r"(?i)|unnamed:? ?\d*|index|idx|id|row(?: ?names?)?|n[or]\.|#|\.\.\.1|__index_level_0__"
)
_TIME_OF_DAY = re.compile(
    r"(?i)(?:local |utc |gmt )?(?:time|zeit|uhrzeit|heure|hora|hour)"
    r"|x\d+|utc|gmt|[a-z]{1,2}[sd]t|hh:mm"
)
_MOST_NOTES_OF_A_KIND = 3


@dataclass
class Draft:
    """A column while it is being read."""

    header: str | None  # None in a table that has no header
    name: str
    cells: pl.Series
    stated: Kind | None
    unit: str | None = None
    values: Floats = field(default_factory=lambda: np.empty(0))  # moments, where it holds dates
    words: Mask = field(default_factory=lambda: np.empty(0, np.bool_))
    errors: Floats | None = None
    moments: dates.Moments | None = None
    remarks: list[str] = field(default_factory=list)
    doubt: str | None = None  # why its dates cannot be read
    is_time_of_day: bool = False  # of the dates before it
    has_percent_signs: bool = False

    def keep(self, rows: Mask) -> None:
        self.cells, self.values = self.cells.filter(rows), self.values[rows]
        self.words = self.words[rows]
        self.errors = None if self.errors is None else self.errors[rows]


def named(headers: Sequence[str], has_target: bool) -> list[str]:
    names = [naming.tidy(header) or f"x{place + 1}" for place, header in enumerate(headers)]
    return naming.made_unique(names if any(headers) or not has_target else [*names[:-1], "y"])


def stated_kinds(names: list[str], reading: Reading) -> dict[int, Kind]:
    places = {str(place + 1): place for place in range(len(names))} if reading.kind else {}
    for spell in (
        (lambda name: naming.symbol_for(naming.split_unit(name)[0]), str) if places else ()
    ):
        places |= {spell(name): place for place, name in enumerate(names)}
    for name, _ in reading.kind:
        if name not in places:
            raise SrtuiError(f"--kind names '{name}', but the columns are {listed(names)}")
    return {places[name]: kind for name, kind in reading.kind}


def interpret(
    drafts: list[Draft], reading: Reading, is_comma_likely: bool, usual: Reading
) -> str | None:
    """Give each draft its values and mark its words. Returns the decimal mark, if one is used."""
    numeric = []
    for draft in drafts:
        if reading.missing and draft.cells.dtype == pl.String:
            draft.cells = draft.cells.replace(list(set(reading.missing)), None)
        is_dated = not draft.stated and dates.may_be_moments(draft.cells, draft.name)
        if is_dated or draft.stated == "date":
            _read_moments(draft, reading, usual)
        else:
            numeric.append(draft)
    written = [numerals.Numerals.of(draft.cells) for draft in numeric]
    if reading.decimal:
        marks = [reading.decimal] * len(numeric)
    else:
        digits = [
            own.digits if d.stated != "text" else own.digits.clear()
            for own, d in zip(written, numeric, strict=True)
        ]
        marks = numerals.decimal_marks(digits, [d.name for d in numeric], is_comma_likely)
    values = _side_by_side(
        _floats, list(map(numerals.Numerals.numbers, written, marks, strict=True))
    )
    for draft, own, mark, numbers in zip(numeric, written, marks, values, strict=True):
        draft.values, draft.unit = numbers, draft.unit or own.unit
        draft.has_percent_signs = own.unit == "%"
        if (errors := own.uncertainties(mark)) is not None:
            draft.errors = _floats(errors)
        if own.digits is not draft.cells and draft.cells.str.contains(numerals.STARRED).any():
            draft.remarks.append("numbers marked * are used like the others")
        if numerals.has_thousands(own.digits, mark):
            sign = "comma" if mark == "point" else "point"
            draft.remarks.append(f"a {sign} separates thousands (--decimal)")
    for draft in drafts:
        draft.words = _words(draft)
    return " and ".join(sorted(set(marks), reverse=True)) or None


def _read_moments(draft: Draft, reading: Reading, usual: Reading) -> None:
    try:
        draft.moments = dates.moments_of(draft.cells, draft.name, reading, usual)
        draft.values = draft.moments.moments
        draft.remarks += draft.moments.remarks
    except dates.UnclearOrder as error:
        draft.doubt = str(error)
        draft.values = dates.moments_of(
            draft.cells, draft.name, reading, Reading(dates="dmy")
        ).moments


def _side_by_side[Given, Made](work: Callable[[Given], Made], columns: list[Given]) -> list[Made]:
    """On as many threads as the parser has, or this would take longer than the parsing."""
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, columns))


def _floats(numbers: pl.Series) -> Floats:
    values: Floats = numbers.to_numpy(writable=True)
    values[np.isinf(values)] = np.nan
    return values


def _words(draft: Draft) -> Mask:
    """Where a cell is neither a value nor a usual way to say that there is none."""
    if draft.cells.dtype != pl.String:
        return np.zeros(len(draft.values), np.bool_)
    words = np.isnan(draft.values)
    if np.count_nonzero(words) > draft.cells.null_count():
        words &= ~draft.cells.str.contains(f"^{numerals.MISSING}$").fill_null(True).to_numpy()
        return words
    return np.zeros_like(words)


def finished(
    drafts: list[Draft], reading: Reading, sentinels: Collection[float], tells_origins: bool
) -> tuple[list[Column], list[str]]:
    """With notes on whatever does not plainly follow from the file."""
    notes: dict[str, list[str]] = defaultdict(list)
    kinds = _side_by_side(_kind, drafts)
    unreal = _side_by_side(lambda draft: _sentinels(draft, reading, sentinels), drafts)
    for draft in drafts:
        if draft.doubt and (draft.stated or kinds.count("number") < 2):
            raise SrtuiError(f"in column '{draft.name}', {draft.doubt}")
    for draft, kind in zip(drafts, kinds, strict=True):
        if draft.stated not in (None, "text", kind):
            raise SrtuiError(f"no cell of '{draft.name}' can be read as its --kind, {draft.stated}")
    blank = np.full(len(drafts[0].values) * ("text" in kinds or "empty" in kinds), np.nan)
    columns, errors = [], []
    for place, (draft, kind) in enumerate(zip(drafts, kinds, strict=True)):
        label, unit = naming.split_unit(draft.header or draft.name)
        column = Column(draft.name, label, draft.unit or unit, kind, draft.values)
        if kind in ("number", "date"):
            _note_strays(draft, notes)
        if kind == "number":
            _blank(draft, unreal[place], notes)
            if (unreal[place] or reading.missing) and np.isnan(draft.values).all():
                column = replace(column, kind="empty")
            if draft.errors is not None:
                errors.append((place, draft.errors))
        elif kind == "date":
            column = _dated(column, draft, drafts[place + 1 : place + 2], reading)
            if tells_origins:
                notes["date"].append(f"Column '{draft.name}' counts in {column.timeline}.")
        elif kind == "index":
            column = column if draft.header else replace(column, name="index", symbol="index")
        else:
            first = None if (cell := draft.cells[0]) is None else naming.tidy(str(cell))
            column = replace(
                column,
                unit=None,
                values=blank,
                first=first if kind == "text" else None,
                blanks=_count_blanks(draft),
            )
            draft.remarks = [draft.doubt] if draft.doubt else []
            if draft.doubt:
                notes["doubt"].append(f"Column '{draft.name}' is not used: {draft.doubt}.")
        remarks, has_signs = tuple(draft.remarks), draft.has_percent_signs
        columns.append(replace(column, remarks=remarks, has_percent_signs=has_signs))
    texts = [
        f"'{d.name}'" for d, k in zip(drafts, kinds, strict=True) if k == "text" and not d.doubt
    ]
    if texts:
        notes["text"].append(f"Not used, as text: {listed(texts)}.")
    columns = _with_symbols(columns)
    for place, values in errors:
        owner, remark = columns[place], f"what follows ± in '{columns[place].name}'"
        name = f"{owner.symbol}_err"
        columns.append(Column(name, name, owner.unit, "number", values, remarks=(remark,)))
    return _with_symbols(columns) if errors else columns, _few(notes)


def _with_symbols(columns: list[Column]) -> list[Column]:
    names = naming.made_unique(column.name for column in columns)
    symbols = naming.made_unique(naming.symbol_for(column.symbol) for column in columns)
    return [replace(c, name=n, symbol=s) for c, n, s in zip(columns, names, symbols, strict=True)]


def _few(notes: dict[str, list[str]]) -> list[str]:
    """What may change a result comes first, since the app shows one at a time."""
    few = []
    for subject in ("doubt", "sentinel", "stray", "date", "text"):
        few += notes[subject][:_MOST_NOTES_OF_A_KIND]
        if (more := len(notes[subject]) - _MOST_NOTES_OF_A_KIND) > 0:
            few[-1] += f" Likewise in {counted(more, 'more column')}."
    return few


def _kind(draft: Draft) -> Kind:
    values, header = draft.values, draft.header
    known, words = np.count_nonzero(values == values), np.count_nonzero(draft.words)
    if draft.doubt or draft.stated == "text" or not known:
        return "text" if words or known else "empty"
    if draft.stated:
        return draft.stated
    if known <= words:
        # One word for "too low to measure" may fill most rows.
        is_one_word = draft.cells.filter(draft.words).n_unique() == 1
        if not (is_one_word and len(np.unique(values[values == values])) > 2):
            return "text"
    if draft.moments:
        return "date"
    if header == "" and 2 * known < len(values):
        return "text"  # sums and remarks jotted beside the table
    if header is None or not _INDEX_HEADER.fullmatch(header) or np.any(values % 1 != 0):
        return "number"
    # Rows that were filtered or sorted keep their labels, but Id may be a drain current.
    is_unnamed = re.match("(?i)$|unnamed|_*index", header)
    counts = np.all(np.diff(values) == 1)
    restarts = np.all((np.diff(values) == 1) | (values[1:] == values[0]))  # frames were joined
    are_labels = is_unnamed and (restarts or len(np.unique(values)) == len(values))
    return "index" if counts or are_labels else "number"


def _count_blanks(draft: Draft) -> int:
    return int(np.count_nonzero(np.isnan(draft.values) & ~draft.words))


def _note_strays(draft: Draft, notes: dict[str, list[str]]) -> None:
    if count := int(np.count_nonzero(draft.words)):
        cells, example = counted(count, "cell"), naming.tidy(draft.cells[int(draft.words.argmax())])
        draft.remarks.append(f"{cells} such as '{example[:20]}' read as missing")
        notes["stray"].append(
            f"Read {cells} of '{draft.name}' as missing, such as '{example[:20]}'."
        )


def _sentinels(draft: Draft, reading: Reading, stated: Collection[float]) -> list[float]:
    """Of those that are left once the user's own are blanked."""
    if draft.moments or draft.doubt:
        return []
    if reading.missing:
        given = pl.Series(reading.missing).cast(pl.Float64, strict=False).drop_nulls()
        draft.values[np.isin(draft.values, given.to_numpy())] = np.nan
    return [] if reading.keep_sentinels else sentinels_in(draft.values, stated)


def _blank(draft: Draft, found: list[float], notes: dict[str, list[str]]) -> None:
    if found:
        draft.values[np.isin(draft.values, found)] = np.nan
        which = " and ".join(f"{value:.12g}" for value in found)
        draft.remarks.append(f"{which} read as missing (--keep-sentinels)")
        notes["sentinel"].append(f"Read {which} in '{draft.name}' as missing.")


def _dated(column: Column, draft: Draft, following: list[Draft], reading: Reading) -> Column:
    assert draft.moments is not None
    own, moments, clock_column = draft.moments, draft.values, None
    for clock in following if own.has_date and not own.has_clock else []:
        is_clock = clock.moments and not clock.moments.has_date and np.isfinite(clock.values).any()
        if (
            is_clock
            and _TIME_OF_DAY.match(clock.name)
            and np.isfinite(moments + clock.values).any()
        ):
            moments, clock_column = moments + clock.values, clock.name
            clock.is_time_of_day = True
            draft.remarks.append(f"with the time of day from '{clock.name}'")
    stands_alone = not (own.has_date or draft.is_time_of_day)
    if stands_alone and (counted_on := dates.past_midnight(moments)) is not None:
        moments = counted_on
        draft.remarks.append("counted on past midnight")
    unit = reading.date_unit or unit_for(moments, own.has_date)
    origin = int(np.nanmin(moments))
    timeline = Timeline(origin, unit, own.has_date, own.is_utc, own.order, own.clock, clock_column)
    return replace(column, unit=unit, values=timeline.values(moments), timeline=timeline)
