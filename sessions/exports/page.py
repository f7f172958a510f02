"""The report as one HTML file, with no scripts and nothing fetched from elsewhere."""

import base64
import math

import jinja2

from srtui.engine import wording
from srtui.engine.candidate import Candidate
from srtui.engine.data.naming import split_unit
from srtui.engine.data.table import Column
from srtui.engine.source_names import IN_WORDS
from srtui.engine.text import counted, printable
from srtui.sessions.exports import figure, typeset
from srtui.sessions.exports.result import Result, label_of

# Only our own MathML is marked safe. A figure is an image, in which a browser runs nothing.
_PAGE = """\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title }}</title>
<style>
body { max-width: 46rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.5 sans-serif;
       color: #222; background: #fff; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; }
h2 { font-size: 1.15rem; margin-top: 2rem; }
img { width: 100%; }
math { padding: 0.3rem 0; }
math[display] { font-size: 1.3rem; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; overflow-wrap: normal; }
th, td { padding: 0.25rem 0.75rem; border-bottom: 1px solid #ddd; text-align: left; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.chosen { background: #fdf0e6; }
</style>
</head>
<body>
<h1>{{ title }}</h1>
<div class="wide"><math display="block">{{ formula | safe }}</math></div>
<img alt="The data, the fit and its residuals" src="data:image/svg+xml;base64,{{ fit_image }}">
<h2>Constants</h2>
{% if constants %}
<div class="wide"><math display="block">{{ skeleton | safe }}</math></div>
<div class="wide"><table>
<tr><th>Value ± standard error</th>
{% for name in correlated %}<th class="number">{{ name }}</th>{% endfor %}</tr>
{% for words, correlations in constants %}
<tr><td>{{ words }}</td>
{% for cell in correlations %}<td class="number">{{ cell }}</td>{% endfor %}</tr>
{% endfor %}
</table></div>
<p>{% if correlated %}The columns on the right give the correlations. {% endif %}
Standard errors and bands are of first order, and assume that this form is right.</p>
{% else %}
<p>The formula has no free constants, and so no standard errors and no band.</p>
{% endif %}
<h2>How it was fitted</h2>
<table>
{% for name, fact in facts.items() if fact %}
<tr><th>{{ name }}</th><td>{{ fact }}</td></tr>
{% endfor %}
</table>
{% if front %}
<h2>The front</h2>
<p>These are the formulas that no smaller one matches in error.</p>
<img alt="Error against size" src="data:image/svg+xml;base64,{{ front_image }}">
<div class="wide"><table>
<tr><th class="number">Size</th><th class="number">Error</th><th class="number">R²</th>
<th>Formula</th></tr>
{% for size, error, r2, mathml, is_chosen in front %}
<tr{% if is_chosen %} class="chosen"{% endif %}><td class="number">{{ size }}</td>
<td class="number">{{ error }}</td><td class="number">{{ r2 }}</td>
<td><math displaystyle="true">{{ mathml | safe }}</math>
{% if is_chosen %} (this one){% endif %}</td></tr>
{% endfor %}
</table></div>
{% endif %}
</body>
</html>
"""


def html_page(result: Result) -> str:
    snapshot, candidate = result.snapshot, result.candidate
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    fitted = result.uncertainty.names
    return environment.from_string(_PAGE).render(
        title=printable(
            f"A formula for {result.problem.target.name} in {snapshot.work.table.name}"
        ),
        formula=typeset.equation(result, candidate.rounded_formula, typeset.MATHML),
        skeleton=typeset.equation(result, candidate.skeleton, typeset.MATHML),
        fit_image=base64.b64encode(figure.picture(result, "svg", with_formula=False)).decode(),
        constants=_constants(result),
        correlated=fitted if len(fitted) > 1 else [],
        facts={name: printable(fact) for name, fact in _facts(result).items()},
        front=[_on_front(result, other) for other in snapshot.front],
        front_image=base64.b64encode(figure.front_picture(result, "svg")).decode(),
    )


def _constants(result: Result) -> list[tuple[str, list[str]]]:
    words = wording.constants_in_words(result.candidate, result.problem)
    return [
        (printable(text), [f"{r:.3f}" if math.isfinite(r) else "–" for r in row if len(words) > 1])
        for text, row in zip(words, result.uncertainty.correlations, strict=True)
    ]


def _facts(result: Result) -> dict[str, str]:
    snapshot, problem, candidate = result.snapshot, result.problem, result.candidate
    table, chi_squared = snapshot.work.table, result.uncertainty.reduced_chi_squared
    ranges = (
        f"{_introduced(column)}, from {column.values.min():.4g} to {column.values.max():.4g}"
        for column in (problem.target, *result.inputs)
    )
    return {
        "Data": f"{table.name}: {wording.problem_in_words(problem)}",
        "On reading it": " ".join(table.notes),
        "Variables": "; ".join(ranges),
        "Loss": f"{wording.loss_in_words(problem)} {candidate.error:.4g}",
        "Residuals": ", ".join(wording.noise_in_words(problem, candidate)),
        "R²": wording.r2_in_words(candidate.r2),
        "Reduced χ²": "" if chi_squared is None else f"{chi_squared:.3g}",
        "Form": f"of size {candidate.size}, proposed by {IN_WORDS[candidate.source]}",
        "Verdict": snapshot.verdicts.get(candidate.key, ""),
        "Effort": f"{counted(snapshot.work.study.tried, 'formula')} tried by srtui",
    }


def _introduced(column: Column) -> str:
    is_own_symbol = split_unit(column.name)[0] == column.symbol
    return label_of(column) if is_own_symbol else f"{column.symbol} is {label_of(column)}"


def _on_front(result: Result, other: Candidate) -> tuple[int, str, str, str, bool]:
    mathml = typeset.equation(result, other.rounded_formula, typeset.MATHML)
    r2 = wording.r2_in_words(other.r2)
    return other.size, f"{other.error:.4g}", r2, mathml, other is result.candidate
