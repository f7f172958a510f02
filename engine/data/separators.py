"""Guess how a file's lines are cut, from a sample of them."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from statistics import median_low

from srtui.engine.data import limits
from srtui.engine.data.dates import is_moment
from srtui.engine.data.dialect import COMMENT, Dialect, aligned_spans, count_values, look
from srtui.engine.data.reading import SPACES, Reading, Separator
from srtui.engine.errors import SrtuiError

NO_TABLE = "no column holds numbers"
_GUESSED: tuple[Separator, ...] = ("\t", ";", "|", ",", "&", SPACES)  # the first wins a tie
_SAMPLE_CHARACTERS, _FEWEST_SAMPLED, _MOST_SAMPLED = 6000, 12, 150
_WORDS_IN_A_CELL = 3
_NEVER = r"^\b\B"
# A word that another separator would have cut into numbers.
_BADLY_CUT = re.compile(r"\d[;|\t,]|[;|\t,]-?\d|^[-+\d.,eE]+ +[-+\d.,eE ]+$")


def guess_dialect(lines: list[str], reading: Reading) -> tuple[Dialect, list[list[str]]]:
    """And some rows, all of one width."""
    comment = _comment(lines, reading.comment)
    sample = _sample(lines, Dialect(",", comment))
    separators = [reading.separator] if reading.separator else list(_GUESSED)
    if reading.decimal == "comma" and len(separators) > 1 and not any('"' in s for s in sample):
        separators.remove(",")
    # Spaces would pass over a blank cell, or part a date from its time.
    if len(separators) > 1 and (_has_steady_tabs(sample) or all(map(is_moment, sample))):
        separators.remove(SPACES)
    trials = [_trial(Dialect(separator, comment), sample) for separator in separators]
    most = max(weight for weight, _, _, _ in trials)
    if not most:
        limits.check_shape(1, max(lines[0].count(sign) for sign in _GUESSED if sign != SPACES))
        raise SrtuiError(NO_TABLE)
    _, _, dialect, rows = max((t for t in trials if t[0] >= 0.6 * most), key=lambda t: t[1])
    if dialect.separator == SPACES and (spans := aligned_spans(_block(dialect, sample, rows))):
        dialect = replace(dialect, spans=spans)
        rows = [row for row in map(dialect.row, sample) if len(row) == len(spans)]
    return dialect, _without_settings([row for row in rows if count_values(row)])


def _has_steady_tabs(sample: list[str]) -> bool:
    """Where tabs only align the columns, their count varies or spaces share the work."""
    rows = [line.split("\t") for line in sample[len(sample) // 2 :] if "\t" in line.strip(" ")]
    is_badly_cut = any(
        _BADLY_CUT.search(cell.strip()[:100]) and look(cell.strip()) == "word"
        for row in rows
        for cell in row
    )
    return 4 * len(rows) > len(sample) and len(set(map(len, rows))) == 1 and not is_badly_cut


def _comment(lines: list[str], stated: str | None) -> str:
    if stated is not None:
        return rf"^[ \t]*{re.escape(stated)}" if stated else _NEVER
    last = [line for line in lines[-20:] if line.strip()][1:]
    are_labels = len(last) > 2 and all(re.match(r"#\w+[,;\t]", line) for line in last)
    return _NEVER if are_labels else COMMENT  # rows that begin #1, #2


def _sample(lines: list[str], dialect: Dialect) -> list[str]:
    """Evenly spread, so that a long preamble does not outvote the rows."""
    count = _SAMPLE_CHARACTERS * len(lines) // (1 + sum(map(len, lines)))
    count = min(max(count, _FEWEST_SAMPLED), _MOST_SAMPLED)
    step = max(1, len(lines) // count) | 1  # odd, since every other line may be blank
    for spread in (lines[::step], lines):
        kept = [line for line in spread if re.search(r"\d", line) and not dialect.is_comment(line)]
        if 2 * len(kept) >= count:
            break
    return kept[:: max(1, len(kept) // count)]


def _trial(dialect: Dialect, sample: list[str]) -> tuple[float, float, Dialect, list[list[str]]]:
    """How many lines it cuts to one width, how many numbers each then holds, and those rows."""
    weights: dict[int, float] = defaultdict(float)
    scored: dict[int, list[tuple[float, list[str]]]] = defaultdict(list)
    for row in map(dialect.row, reversed(sample)):
        limits.check_shape(
            1, len(row) - 1 if dialect.separator != SPACES or count_values(row) > 1 else 1
        )
        if (values := count_values(row)) and not (len(row) == 1 and row[0].endswith(",")):
            # A line with one number is as likely to be a setting above the table.
            weights[len(row)] += 1 if values > 1 else 0.3 if len(row) == 1 else 0.15
            words = [cell for cell in row if look(cell) == "word"]
            bad = sum(bool(_BADLY_CUT.search(word[:100])) for word in words)
            scored[len(row)].append((values - 2 * bad, row))
    if not weights:
        return 0, 0, dialect, []
    width = max(weights, key=weights.__getitem__)
    scores, rows = zip(*reversed(scored[width]), strict=True)
    return weights[width], sum(scores) / len(scores), dialect, list(rows)


def _block(dialect: Dialect, sample: list[str], rows: list[list[str]]) -> list[str]:
    """The longest run of lines that look like rows, whatever their count of cells."""

    def count_words(cells: list[str]) -> int:
        return sum(look(cell) == "word" for cell in cells)

    usual_words = median_low(map(count_words, rows))
    usual_others = len(rows[0]) - usual_words

    def is_row(line: str) -> bool:
        cells = dialect.row(line)
        words = count_words(cells)
        is_prose = words > usual_words + (_WORDS_IN_A_CELL if usual_words else 1)
        is_prose = is_prose or (words > usual_words and cells[0].endswith(":"))
        is_filled = len(cells) - words >= min(usual_others, len(cells) / 2 + 0.5)
        return is_filled and not is_prose and count_values(cells) > 0

    runs = (list(run) for found, run in groupby(sample, is_row) if found)
    return max(runs, key=len, default=[])


def _without_settings(rows: list[list[str]]) -> list[list[str]]:
    """Lines such as "Gain,5" can be as wide as the rows, and outnumber them."""
    rich = [place for place, row in enumerate(rows) if count_values(row) > 1]
    is_one_block = len(rich) > 2 and len(rich) > 0.8 * (rich[-1] - rich[0] + 1)
    return [rows[place] for place in rich] if is_one_block else rows
