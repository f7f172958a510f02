"""The JSON report that `srtui fit --json` and `srtui export --to json` print."""

import json
import math
from pathlib import Path

from srtui.engine.candidate import Candidate, Verdict
from srtui.engine.formula.printing import to_sympy_text
from srtui.engine.run.events import Snapshot


def json_report(snapshot: Snapshot, session: Path | None) -> str:
    problem, answer, verdicts = snapshot.problem, snapshot.answer, snapshot.verdicts
    report = {
        "best": answer and _entry(answer, verdicts.get(answer.key)),
        "candidates": [_entry(shown, verdicts.get(shown.key)) for shown in snapshot.shown],
        "front": [snapshot.shown.index(candidate) for candidate in snapshot.front],
        "variables": {column.symbol: column.name for column in problem.inputs},
        "dates": {c.symbol: c.full_unit for c in problem.inputs if c.timeline},
        "target": problem.target.name,
        "loss": problem.aim.loss,
        "rows": problem.rows,
        "session": session and str(session.resolve()),
    }
    return json.dumps(report, indent=2, allow_nan=False)


def _entry(candidate: Candidate, verdict: Verdict | None) -> dict[str, object]:
    mse = candidate.rms * candidate.rms
    return {
        "formula": to_sympy_text(candidate.formula),
        "skeleton": candidate.form,
        "source": candidate.source,
        "verdict": verdict,
        "error": candidate.error,
        "held_out_error": candidate.held_out_error,
        "noise": candidate.noise.kind,
        "outliers": candidate.outliers,
        "mse": mse if math.isfinite(mse) else None,
        "r2": candidate.r2,
        "size": candidate.size,
        "constants": [
            {"name": name, "value": value, "stderr": candidate.standard_errors[name]}
            for name, value in candidate.values.items()
        ],
    }
