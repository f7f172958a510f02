"""The selected candidate in full, with its constants."""

from rich.text import Text

from srtui.engine.candidate import Candidate
from srtui.engine.run.events import Snapshot
from srtui.engine.text import printable
from srtui.engine.wording import constants_in_words, loss_in_words, r2_in_words
from srtui.tui.lines import LinesWidget, fitted

_HEIGHT_FOR_ALL = 8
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
        rule = Text.assemble(("── ", "dim"), " · ".join(facts), (" " + "─" * width, "dim"))
        for roomy in (True, False) if height >= _HEIGHT_FOR_ALL else (False,):
            text = described(snapshot, candidate, roomy)
            lines = [rule, *text.wrap(self.app.console, width, overflow="fold")]
            if len(lines) <= height:
                return lines
        return [*lines[: height - 1], fitted("… press enter to see it all", width, "dim")]


def described(snapshot: Snapshot, candidate: Candidate, roomy: bool) -> Text:
    problem = snapshot.problem
    constants = constants_in_words(candidate)
    text = Text.assemble((f"{problem.target.symbol} = {candidate.text}", "bold"))
    if not roomy:
        kept_whole = (constant.replace(" ", _NO_BREAK) for constant in constants)
        return text + (f"\n{candidate.form}  with  {',  '.join(kept_whole)}" if constants else "")
    scores = f"{loss_in_words(problem)} {candidate.error:.4g} · R² {r2_in_words(candidate.r2)}"
    text += f"\n{printable(scores)} · size {candidate.size} · from {candidate.source}"
    if constants:
        text += f"\n\n{candidate.form}\n" + "".join(f"  {constant}\n" for constant in constants)
        text.append("± is one standard error, and assumes that this form is right.", "dim")
    return text
