"""The lines at the top and bottom: what the problem is, and how the run is going."""

import math
from bisect import bisect_right

from rich.text import Text

from srtui.engine.run.events import Snapshot
from srtui.engine.run.work import Study
from srtui.engine.text import counted, listed, printable
from srtui.engine.wording import effort_in_words, terms_in_words
from srtui.sessions.saving import Standing
from srtui.tui.lines import LinesWidget, fitted

_BARS = "▁▂▃▄▅▆▇█"


class _SnapshotLine(LinesWidget):
    snapshot: Snapshot | None = None

    def show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.redraw()


class Heading(_SnapshotLine):
    def draw(self, width: int, height: int) -> list[Text]:
        if self.snapshot is None:
            return []
        problem = self.snapshot.problem
        rows = counted(problem.rows, "row")
        if problem.rows_left_out:
            rows += f" + {problem.rows_left_out:,} left out"
        name = printable(self.snapshot.work.table.name)
        right = Text(" ") + fitted(name, min(len(name), width // 5)) + f" · {rows} "
        inputs = listed([column.symbol for column in problem.inputs])
        weights = f", weighted by {problem.aim.uncertainty}" if problem.aim.uncertainty else ""
        left = Text.assemble(
            " target ",
            (printable(problem.target.name), "bold"),
            printable(f" from {inputs}{weights}"),
        )
        left.truncate(max(1, width - right.cell_len), overflow="ellipsis", pad=True)
        terms = " · ".join(
            [*terms_in_words(problem.aim), *(f"hint: {h}" for h in self.snapshot.hints)]
        )
        self.set_class(bool(terms), "-two-lines")
        return [left + right, fitted(printable(f" {terms}"), width)]


class Banner(LinesWidget):
    """Stands for as long as the work on the screen is not being saved from here."""

    _what = _remedy = ""

    def show(self, standing: Standing) -> None:
        self._what = self._remedy = ""
        if standing.failure:
            self._what = f"NOT SAVED: {standing.failure}, for {standing.path.name}."
            self._remedy = "S saves elsewhere"
        elif standing.watching:
            self._what = f"READ-ONLY: watching {standing.watching}."
            self._remedy = "T takes over"
        elif standing.watching is not None:
            self._what, self._remedy = "READ-ONLY: its writer has ended.", "T goes on here"
        self.display = bool(self._what)
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        remedy = Text(f" {self._remedy} ")
        return [fitted(printable(f" {self._what}"), width - remedy.cell_len) + remedy]


class Status(_SnapshotLine):
    standing: Standing | None = None

    def draw(self, width: int, height: int) -> list[Text]:
        if (snapshot := self.snapshot) is None:
            return []
        study = snapshot.work.study
        state: str = snapshot.state if study.seconds else "ready"
        is_watched = self.standing is not None and self.standing.watching is not None
        state = "watching" if is_watched else "stopped" if snapshot.has_ended else state
        minutes, seconds = divmod(int(study.seconds), 60)
        left = Text.assemble(" ", (f"{state} {minutes}:{seconds:02}", "bold"), " ")
        right = Text(f" {effort_in_words(snapshot)} ")
        if snapshot.answer:
            right += "· error " if width >= 120 else ""
            right.append(error_over_time(study, max(6, width // 8 - 4)), "cyan")
            right += f" {snapshot.answer.error:.3g} "
        room = width - left.cell_len - right.cell_len
        model = snapshot.activities.get("llm", "no model") or "model not loaded"
        model = "no model (see ?)" if "llm" in snapshot.unavailable else model
        model = "model unloaded (O)" if "llm" in snapshot.unloaded else model
        activity = printable(" · ".join(filter(None, [snapshot.fitting, model])))
        activity = "" if is_watched else activity
        # The end of a model's description is its device, so cut from the middle.
        if len(activity) > room > 10 and not snapshot.fitting:
            activity = f"{activity[: room - 8]}…{activity[-7:]}"
        return [left + fitted(activity, room) + right]


def error_over_time(study: Study, width: int) -> str:
    """The answer's error on a log scale, from the first fit until now."""
    if not study.history:
        return ""
    times = [seconds for seconds, _ in study.history]
    moments = (times[0] + (study.seconds - times[0]) * step / (width - 1) for step in range(width))
    errors = [study.history[bisect_right(times, moment + 1e-9) - 1][1] for moment in moments]
    logs = [math.log(max(error, 1e-300)) for error in (study.history[0][1], *errors[1:])]
    low, span = min(logs), max(logs) - min(logs) or 1.0
    return "".join(_BARS[round((value - low) / span * (len(_BARS) - 1))] for value in logs)
