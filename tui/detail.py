"""The selected candidate in full: its formula, its constants, and how far they can be trusted."""

import textwrap
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

import numpy as np
from rich.text import Text

from srtui.engine.candidate import Candidate
from srtui.engine.problem import Problem
from srtui.engine.run.events import Snapshot
from srtui.engine.text import counted, listed, printable
from srtui.engine.uncertainty import Uncertainty
from srtui.engine.wording import constants_in_words, loss_in_words, noise_in_words, r2_in_words
from srtui.tui.appearance import ASCII, spelled_out
from srtui.tui.axes import axis_for
from srtui.tui.lines import LinesWidget, fitted
from srtui.tui.poles import poles
from srtui.tui.scene import QUICK_ROWS, uncertainty_of
from srtui.tui.typeset import typeset

_NO_BREAK = "\u00a0"
_PAGE_WIDTH = 72
_MOST_IN_A_TABLE, _MOST_PAIRS = 8, 3  # of correlations
_CAVEAT = "± is one standard error, and assumes that this form is right."


class Detail(LinesWidget):
    _snapshot: Snapshot | None = None
    _candidate: Candidate | None = None
    _position = 0

    def show(self, snapshot: Snapshot, candidate: Candidate | None, position: int) -> None:
        self._snapshot, self._candidate, self._position = snapshot, candidate, position
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        snapshot, candidate = self._snapshot, self._candidate
        if snapshot is None or candidate is None:
            return [fitted("─" * width, width, "dim")]
        facts = [f"{self._position:,} of {len(snapshot.shown):,}"]
        facts += ["the answer"] * (candidate is snapshot.answer) + ["exact"] * candidate.exact
        facts += filter(None, [snapshot.verdicts.get(candidate.key)])
        facts += _chi_squared(snapshot.problem, candidate)
        if candidate.held_out_error is not None:
            facts.append(f"held-out error {candidate.held_out_error:.3g}")
        if candidate.outliers:
            facts.append(counted(candidate.outliers, "outlier"))
        rule = Text.assemble(("── ", "dim"), " · ".join(facts), (" " + "─" * width, "dim"))
        return [rule, *_body(snapshot.problem, candidate, width, height - 1, ASCII.enabled)]


@lru_cache(maxsize=1)  # a run sends several snapshots a second
def _body(
    problem: Problem, candidate: Candidate, width: int, height: int, is_ascii: bool
) -> list[Text]:
    """The fullest account that there is room for."""

    def wrapped(*paragraphs: str, style: str = "") -> list[Text]:
        lines = (line for text in paragraphs for line in textwrap.wrap(printable(text), width))
        return [Text.assemble((line, style)) for line in lines]

    flat = wrapped(_on_one_line(problem, candidate), style="bold")
    mathematics = _as_mathematics(problem, candidate, width, is_ascii)
    tall = [Text.styled(line, "bold") for line in mathematics] or flat
    constants = constants_in_words(candidate, problem)
    brief, terse, spread, caveat, pairs = [], [], [], [], []
    if constants:
        joined = ",  ".join(text.replace(" ", _NO_BREAK) for text in constants)
        brief = wrapped(f"{candidate.form}  with  {joined}")
        terse = wrapped(f"{candidate.form}  with  {joined}  (errors assume this form)")
        spread = wrapped(candidate.form, *(f"  {text}" for text in constants))
        caveat = wrapped(spelled_out(_CAVEAT), style="dim")
    if height > len(flat + brief + caveat) and problem.rows <= QUICK_ROWS:
        pairs = wrapped(_strongest_pairs(uncertainty_of(problem, candidate)))
    doubts, scores = wrapped(*_doubts(problem, candidate)), wrapped(*_scores(problem, candidate))
    gap = [Text()]
    for lines in (
        tall + gap + scores + gap + spread + doubts + pairs + caveat,
        tall + scores + spread + doubts + pairs + caveat,
        tall + scores + brief + doubts + pairs + caveat,
        tall + brief + doubts + caveat,
        tall + terse + doubts,
        flat + brief + doubts + pairs + caveat,
        flat + brief + doubts + caveat,
        flat + terse + doubts,
        flat + brief + doubts,
        flat + brief,
    ):
        if len(lines) <= height:
            return lines
    return [*lines[: max(0, height - 1)], fitted("… press enter to see it all", width, "dim")]


def described(snapshot: Snapshot, candidate: Candidate) -> Text:
    """For a page of its own."""
    problem, flat = snapshot.problem, _on_one_line(snapshot.problem, candidate)
    mathematics = _as_mathematics(problem, candidate, _PAGE_WIDTH, ASCII.enabled)
    text = Text.assemble(("\n".join(mathematics or [flat]) + "\n\n", "bold"))
    lines = [flat] * (len(mathematics) > 1) + _scores(problem, candidate)
    if chi_squared := _chi_squared(problem, candidate):
        lines.append(f"{chi_squared[0]}; it is near 1 if the form and the uncertainties are right")
    if constants := constants_in_words(candidate, problem):
        lines += ["", candidate.form, *_with_intervals(problem, candidate, constants)]
    lines += _doubts(problem, candidate)
    if correlations := _correlations(uncertainty_of(problem, candidate)):
        lines += ["", *correlations]
    text.append("\n".join(map(printable, lines)))
    return text.append(f"\n\n{spelled_out(_CAVEAT)}" if constants else "", "dim")


def _with_intervals(problem: Problem, candidate: Candidate, constants: list[str]) -> Iterator[str]:
    intervals, width = uncertainty_of(problem, candidate).intervals, max(map(len, constants))
    for text, (name, (low, high)) in zip(constants, intervals.items(), strict=True):
        if not 0 < high - low < np.inf or name in candidate.bounds:
            yield f"  {text}"
        else:  # down to the second digit of its width
            digits = 2 + round(np.log10(max(abs(low), abs(high)) / (high - low)) + 0.5)
            yield f"  {text:<{width}}   95%: {low:.{digits}g} to {high:.{digits}g}"


def _on_one_line(problem: Problem, candidate: Candidate) -> str:
    return f"{problem.target.symbol} = {candidate.text}"


def _as_mathematics(
    problem: Problem, candidate: Candidate, width: int, is_ascii: bool
) -> list[str]:
    """Empty if it is too wide."""
    return typeset(problem.target.symbol, candidate.rounded_formula, width, is_ascii) or []


def _scores(problem: Problem, candidate: Candidate) -> list[str]:
    scores = f"{loss_in_words(problem)} {candidate.error:.4g} · R² {r2_in_words(candidate.r2)}"
    scores += f" · size {candidate.size} · from {candidate.source}"
    return [scores, *filter(None, [" · ".join(noise_in_words(problem, candidate))])]


def _chi_squared(problem: Problem, candidate: Candidate) -> list[str]:
    value = uncertainty_of(problem, candidate).reduced_chi_squared
    return [] if value is None else [spelled_out(f"reduced χ² {value:.3g}")]


def _doubts(problem: Problem, candidate: Candidate) -> Iterator[str]:
    if names := uncertainty_of(problem, candidate).undetermined:
        yield f"The data cannot determine {listed(names)}: other values fit as well."
    if len(problem.inputs) == 1:
        column = problem.sample.inputs[0]
        found = poles(candidate.formula, column.symbol, {}, axis_for(column.values))
        found = found[(found >= column.values.min()) & (found <= column.values.max())]
        if len(found):
            places = listed([f"{place:.4g}" for place in found], most=4)
            count = counted(len(found), "pole")
            yield f"It has {count} amid the data, at {column.symbol} = {places}."


def _known_pairs(uncertainty: Uncertainty) -> dict[tuple[str, str], float]:
    """Correlations among the constants that the data determines."""
    known = [(i, n) for i, n in enumerate(uncertainty.names) if n not in uncertainty.undetermined]
    pairs = {
        (first, second): float(uncertainty.correlations[i, j])
        for (i, first), (j, second) in combinations(known, 2)
    }
    return {names: value for names, value in pairs.items() if np.isfinite(value)}


def _strongest_pairs(uncertainty: Uncertainty) -> str:
    pairs = sorted(_known_pairs(uncertainty).items(), key=lambda pair: -abs(pair[1]))
    words = [f"{a} with {b} {value:+.3f}" for (a, b), value in pairs[:_MOST_PAIRS]]
    lead = "strongest correlations" if len(pairs) > _MOST_PAIRS else "correlation"
    return f"{lead}: {', '.join(words)}" if words else ""


def _correlations(uncertainty: Uncertainty) -> list[str]:
    """The lower half of their table, where that fits on the page."""
    pairs = _known_pairs(uncertainty)
    names = [name for name in uncertainty.names if any(name in pair for pair in pairs)]
    cell = max([6, *map(len, names)]) + 2
    if not 2 < len(names) <= min(_MOST_IN_A_TABLE, _PAGE_WIDTH // cell):
        return [_strongest_pairs(uncertainty)] if pairs else []
    rows = [["", *names[:-1]]]
    for count, name in enumerate(names[1:], 1):
        rows.append([name, *(f"{pairs.get((to, name), np.nan):+.3f}" for to in names[:count])])
    lines = [f"  {row[0]:<{cell - 2}}" + "".join(t.rjust(cell) for t in row[1:]) for row in rows]
    return ["Correlations. Near 1 or -1, one constant can make up for the other.", *lines]
