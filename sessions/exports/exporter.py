"""One way in to every format, for the command line, the app and the estimator."""

from pathlib import Path

from srtui.engine.candidate import Candidate
from srtui.engine.errors import SrtuiError
from srtui.engine.run.events import Snapshot
from srtui.sessions.exports import code, tables, typeset
from srtui.sessions.exports.formats import FORMATS
from srtui.sessions.exports.result import Result
from srtui.sessions.report import json_report


def export(
    snapshot: Snapshot, candidate: Candidate | None, format: str, session: Path | None = None
) -> str | bytes:
    """A file's whole content. Only the JSON report names the `session`."""
    if format not in FORMATS:
        raise SrtuiError(f"'{format}' is not one of the formats {', '.join(FORMATS)}")
    if format == "json":
        return json_report(snapshot, session) + "\n"
    if format == "candidates":
        return tables.candidates_csv(snapshot)
    if candidate is None:
        raise SrtuiError("there is no formula to export")
    writers = {
        "latex": typeset.latex_file,
        "sympy": code.sympy_script,
        "numpy": code.numpy_module,
        "c": code.c_source,
        "spreadsheet": code.spreadsheet_formula,
        "predictions": tables.predictions_csv,
        "covariance": tables.covariance_csv,
    }
    result = Result(snapshot, candidate)
    return writers[format](result) if format in writers else _drawn(result, format)


def remark_on(snapshot: Snapshot, candidate: Candidate | None, format: str) -> str:
    """What its reader must know, where the format has no room for a comment."""
    if format == "spreadsheet" and candidate:
        return code.spreadsheet_legend(Result(snapshot, candidate))
    return ""


def _drawn(result: Result, format: str) -> str | bytes:
    from srtui.sessions.exports import figure, page  # matplotlib is slow to import

    if format == "html":
        return page.html_page(result)
    picture = figure.picture(result, format)
    return picture if FORMATS[format].kind == "binary" else picture.decode()
