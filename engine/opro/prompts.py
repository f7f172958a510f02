"""The seed prompt and the meta-prompt.

What stays the same from round to round comes first, so that a backend can keep its cache of it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from srtui.engine.candidate import Candidate
from srtui.engine.data.naming import split_unit
from srtui.engine.data.table import Column
from srtui.engine.formula.printing import to_text
from srtui.engine.opro.tuning import Tuning
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing

_FEWEST_POINTS = 8
_MOST_INPUTS = 12
_LONGEST_FORMULA = 200  # characters


@dataclass(frozen=True)
class Extent:
    """How much of the problem a prompt shows."""

    inputs: tuple[Column, ...]
    points: int
    formulas: int  # in each list


def extents(problem: Problem, tuning: Tuning, random: np.random.Generator) -> Iterator[Extent]:
    """From the fullest prompt to the barest: fewer points first, then fewer inputs."""
    points = min(tuning.points, problem.rows)
    count = min(len(problem.inputs), _MOST_INPUTS)
    # The most telling first, shaken so that each input gets its turn.
    order = np.argsort(-(problem.relevance + 0.05) * random.exponential(size=len(problem.inputs)))
    formulas = tuning.trajectory
    while formulas:
        yield Extent(tuple(problem.inputs[i] for i in sorted(order[:count])), points, formulas)
        if points > _FEWEST_POINTS:
            points = max(_FEWEST_POINTS, points * 3 // 4)
        elif count > 1:
            count = count * 3 // 4
        else:
            formulas -= 1


def instruction(
    problem: Problem, briefing: Briefing, extent: Extent, tuning: Tuning, caption: str | None
) -> str:
    """The user's turn. `caption` describes the picture, if there is one."""
    target, constant = problem.target.symbol, problem.placeholder

    def lines(candidates: Sequence[Candidate], is_scored: bool = False) -> list[str]:
        return [
            f"{_score(candidate, tuning) if is_scored else ''}{target} = {text}"
            for candidate in candidates
            if (text := line_of(candidate, problem))
        ][-extent.formulas :]

    parts = [
        f"Find the law that gives {_described(problem.target)} from"
        f" {', '.join(map(_described, extent.inputs))}.",
        *(["Measurements:", *_points(problem, extent)] if extent.points else []),
        *([caption] if caption else []),
        f"Write each formula on one line, with {constant} for every unknown constant."
        f" Use + - * / ** and {' '.join(problem.aim.limits.functions) or 'no function'}.",
    ]
    for heading, listed in (
        ("The scientist knows this about the law:", [f"- {_plain(h)}" for h in briefing.hints]),
        ("The scientist suggests starting from these:", lines(suggested(briefing)[::-1])),
        ("The scientist likes these. Build on them:", lines(briefing.accepted)),
        ("The scientist has ruled these out. Avoid their like:", lines(briefing.rejected)),
    ):
        parts += [heading, *listed] if listed else []
    if briefing.seeding or not briefing.best:
        parts.append("List short formulas that could fit, each unlike the others.")
    else:
        best = sorted(briefing.best[: extent.formulas], key=lambda c: c.rms, reverse=True)
        parts += ["The best formulas so far, from worst to best:", *lines(best, is_scored=True)]
        better = "lower MSE" if tuning.score == "mse" else "higher R2"
        parts.append(f"List new short formulas with a {better} than these.")
    return "\n".join(parts)


def list_opening(problem: Problem, examples: Sequence[str]) -> str:
    """The start of a reply that lists formulas."""
    target = problem.target.symbol
    return "".join(f"{target} = {example}\n" for example in examples) + f"{target} ="


def textbook_opening(problem: Problem, extent: Extent, hints: Sequence[str]) -> str:
    """The start of a reply that recalls a known law. A small model heeds what it read last."""
    letters = letters_for(problem, extent)
    target = letters[problem.target.symbol]
    inputs = " and ".join(_described(column, letters[column.symbol]) for column in extent.inputs)
    known = "".join(f" We know: {_plain(hint).rstrip('.')}." for hint in hints)
    return (
        f"We need {_described(problem.target, target)} as a function of {inputs}.{known}"
        f" The well-known equation for this is:\n\n{target} ="
    )


def letters_for(problem: Problem, extent: Extent) -> dict[str, str]:
    """By symbol, the short name that a book would use: t for time, and V for gas_volume_V."""
    letters, taken = {}, {problem.target.symbol, problem.placeholder, "e", *problem.columns}
    for symbol in (column.symbol for column in (*extent.inputs, problem.target)):
        words = symbol.split("_")
        choices = [word for word in words if len(word) == 1] + [word[:1] for word in words[::-1]]
        free = (letter for letter in choices if letter.isalpha() and letter not in taken)
        letters[symbol] = next(free, symbol) if len(symbol) > 3 else symbol
        taken.add(letters[symbol])
    return letters


def has_words(problem: Problem, hints: Sequence[str]) -> bool:
    """Whether anything says what the numbers are."""
    columns = (problem.target, *problem.inputs)
    return bool(hints) or any(c.unit or re.search(r"[^\W\d_]{3}", c.name) for c in columns)


def suggested(briefing: Briefing) -> list[Candidate]:
    """The user's own formulas, best first."""
    return [candidate for candidate in briefing.best if candidate.source == "user"]


def line_of(candidate: Candidate, problem: Problem) -> str | None:
    """As the model should write it. None if it is too long to show."""
    text = to_text(candidate.skeleton, placeholder=problem.placeholder)
    return text if len(text) <= _LONGEST_FORMULA else None


def _score(candidate: Candidate, tuning: Tuning) -> str:
    if tuning.score == "mse":
        return f"MSE {candidate.rms * candidate.rms:.3g}: "
    return f"R2 {candidate.r2:.8g}: "


def _plain(text: str) -> str:
    """With no brackets or bars, it cannot pass for one of the chat template's markers."""
    for sign, words in (("<=", " at most "), (">=", " at least "), ("<", " < "), (">", " > ")):
        text = text.replace(sign, words)
    return " ".join(re.sub(r"[^\w/^*%°.,;:'=()<>+-]", " ", text).split())


def _described(column: Column, symbol: str | None = None) -> str:
    symbol, label = symbol or column.symbol, split_unit(column.name)[0]
    about = [label] * (label != symbol) + [f"in {column.full_unit}"] * bool(column.unit)
    return f"{symbol} ({_plain(re.sub(r'[()<>]', ' ', ' '.join(about)))[:60]})" if about else symbol


def _points(problem: Problem, extent: Extent) -> list[str]:
    """Spread evenly over the first input, with digits that hold at any magnitude."""
    columns = (*extent.inputs, problem.target)
    order = np.argsort(extent.inputs[0].values, kind="stable")
    rows = order[np.linspace(0, problem.rows - 1, extent.points).round().astype(int)]
    header = ", ".join(column.symbol for column in columns)
    return [header, *(", ".join(f"{c.values[row]:.4g}" for c in columns) for row in rows)]
