"""The list of formats. `srtui --help` reads it, so it imports nothing slow."""

from pathlib import Path
from typing import Literal, NamedTuple

from srtui.engine.errors import SrtuiError


class Format(NamedTuple):
    title: str
    ending: str  # of a file's name, after the data's own
    kind: Literal["snippet", "text", "binary"]  # a snippet is short enough to show and to paste
    needs_candidate: bool = True
    needs_rows: bool = False


FORMATS = {
    "latex": Format("LaTeX", "_fit.tex", "snippet"),
    "png": Format("Figure, as PNG", "_fit.png", "binary", needs_rows=True),
    "pdf": Format("Figure, as PDF", "_fit.pdf", "binary", needs_rows=True),
    "svg": Format("Figure, as SVG", "_fit.svg", "text", needs_rows=True),
    "html": Format("Report, as one HTML file", "_report.html", "text", needs_rows=True),
    "numpy": Format("NumPy function", "_numpy.py", "snippet"),
    "sympy": Format("SymPy expression", "_sympy.py", "snippet"),
    "c": Format("C function", "_fit.c", "snippet"),
    "spreadsheet": Format("Spreadsheet formula", "_spreadsheet.txt", "snippet"),
    "predictions": Format(
        "Predictions and residuals, as CSV", "_predictions.csv", "text", needs_rows=True
    ),
    "covariance": Format(
        "Covariance of the constants, as CSV", "_covariance.csv", "text", needs_rows=True
    ),
    "candidates": Format("All candidates, as CSV", "_candidates.csv", "text", False),
    "json": Format("All candidates, as JSON", "_report.json", "text", False),
}


def format_of(path: Path) -> str:
    suffix = path.suffix.lower()
    found = [name for name, form in FORMATS.items() if Path(form.ending).suffix == suffix]
    if len(found) == 1 and suffix != ".txt":
        return found[0]
    choices = ", ".join(found if len(found) > 1 else FORMATS)
    raise SrtuiError(f"the name {path.name} does not tell the format; give --to, one of {choices}")
