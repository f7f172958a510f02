"""The selected candidate in full, with its constants."""

import textwrap

from rich.text import Text

from srtui.engine.candidate import Candidate
from srtui.engine.run.events import Snapshot
from srtui.engine.text import counted, printable
from srtui.engine.wording import constants_in_words, loss_in_words, noise_in_words, r2_in_words
from srtui.tui.lines import LinesWidget, fitted

_NO_BREAK = "\u00a0"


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
        if candidate.held_out_error is not None:
            facts.append(f"held-out error {candidate.held_out_error:.3g}")
        if candidate.outliers:
            facts.append(counted(candidate.outliers, "outlier"))
        rule = Text.assemble(("── ", "dim"), " · ".join(facts), (" " + "─" * width, "dim"))
        lines = [rule, *described(snapshot, candidate).wrap(self.app.console, width)]
        if len(lines) > height:
            lines = [rule, *_briefly(snapshot, candidate, width)]
        if len(lines) <= height:
            return lines
        return [*lines[: height - 1], fitted("… press enter to see it all", width, "dim")]


def _briefly(snapshot: Snapshot, candidate: Candidate, width: int) -> list[Text]:
    formula = textwrap.wrap(f"{snapshot.problem.target.symbol} = {candidate.text}", width)
    constants = ",  ".join(
        text.replace(" ", _NO_BREAK) for text in constants_in_words(candidate, snapshot.problem)
    )
    rest = textwrap.wrap(f"{candidate.form}  with  {constants}", width) if constants else []
    return [*(Text.styled(line, "bold") for line in formula), *map(Text, rest)]


def described(snapshot: Snapshot, candidate: Candidate) -> Text:
    problem = snapshot.problem
    constants = constants_in_words(candidate, snapshot.problem)
    text = Text.assemble((f"{problem.target.symbol} = {candidate.text}", "bold"))
    scores = f"{loss_in_words(problem)} {candidate.error:.4g} · R² {r2_in_words(candidate.r2)}"
    text += f"\n{printable(scores)} · size {candidate.size} · from {candidate.source}"
    if facts := noise_in_words(problem, candidate):
        text += f"\n{' · '.join(facts)}"
    if constants:
        text += f"\n\n{candidate.form}\n" + "".join(f"  {constant}\n" for constant in constants)
        text.append("± is one standard error, and assumes that this form is right.", "dim")
    return text
