"""The Botfip pane: what the model read from the picture, and how well each reading fits."""

from srtui.engine.candidate import Candidate, Suggestion
from srtui.engine.run.events import Snapshot
from srtui.engine.run.work import Progress
from srtui.tui.candidates import Candidates

_SEEN_WIDTH = 15


class Suggestions(Candidates):
    def listed(self, snapshot: Snapshot) -> tuple[Candidate, ...]:
        return tuple(candidate for candidate in snapshot.shown if candidate.suggestion)

    def followed(self, snapshot: Snapshot) -> Candidate | None:
        return next((c for c in self.rows if snapshot.verdicts.get(c.key) != "rejected"), None)

    def title(self, snapshot: Snapshot) -> str:
        return "Botfip suggests" + " (b)" * (not self.is_active)

    def facts(self, candidate: Candidate | None) -> str:
        if candidate is None or (suggestion := candidate.suggestion) is None:
            return f"{'confidence':>10} {'picture of':<{_SEEN_WIDTH}}"
        percent = 100 * suggestion.confidence
        confidence = "<0.1%" if percent < 0.1 else f"{percent:.{int(percent < 10)}f}%"
        return f"{confidence:>10} {self._seen(suggestion):<{_SEEN_WIDTH}}"

    def why_empty(self, snapshot: Snapshot) -> str:
        activity = snapshot.activities.get("botfip")
        if activity is None:
            return "Botfip is not among the sources."
        if "botfip" in snapshot.unavailable:
            return "Botfip is unavailable. Press ? for the reason."
        if snapshot.work.study.progress.get("botfip", Progress()).seed_rounds:
            return "None of its suggestions fits." if snapshot.has_ended else "Fitting…"
        if activity.startswith(("needs", "rests")):
            return f"Botfip {activity}."
        is_running = snapshot.state in ("running", "exact")
        return "Looking at the data…" if is_running else "It has not looked yet. Press space."

    def _seen(self, suggestion: Suggestion) -> str:
        """As a function of the inputs in the picture."""
        assert self.snapshot is not None
        inputs = f"({', '.join(suggestion.inputs)})"
        name = "residual" if suggestion.is_of_residual else self.snapshot.problem.target.symbol
        text = name[: max(3, _SEEN_WIDTH - len(inputs))] + inputs
        return text if len(text) <= _SEEN_WIDTH else f"{text[: _SEEN_WIDTH - 1]}…"
