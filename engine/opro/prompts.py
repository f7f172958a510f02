"""The seed prompt and the meta-prompt.

What stays the same from round to round comes first, so that a backend can keep its cache of it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from srtui.engine.candidate import Candidate
from srtui.engine.data.table import Column
from srtui.engine.formula.printing import to_text
from srtui.engine.opro.sampler import Prompt
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing

MOST_POINTS = 40
TRAJECTORY_LENGTH = 5
_FEWEST_POINTS = 8
_MOST_INPUTS = 12
_LONGEST_FORMULA = 200  # characters


@dataclass(frozen=True)
class Extent:
    """How much of the problem a prompt shows."""

    inputs: tuple[Column, ...]
    points: int
    formulas: int  # in each list


def extents(problem: Problem, random: np.random.Generator) -> Iterator[Extent]:
    """From the fullest prompt to the barest: fewer points first, then fewer inputs."""
    points = min(MOST_POINTS, problem.rows)
    count = min(len(problem.inputs), _MOST_INPUTS)
    # The most telling first, shaken so that each input gets its turn.
    order = np.argsort(-(problem.relevance + 0.05) * random.exponential(size=len(problem.inputs)))
    formulas = TRAJECTORY_LENGTH
    while formulas:
        yield Extent(tuple(problem.inputs[i] for i in sorted(order[:count])), points, formulas)
        if points > _FEWEST_POINTS:
            points = max(_FEWEST_POINTS, points * 3 // 4)
        elif count > 1:
            count = count * 3 // 4
        else:
            formulas -= 1


def write_prompt(
    problem: Problem, briefing: Briefing, extent: Extent, examples: Sequence[str]
) -> Prompt:
    target, constant = problem.target.symbol, problem.placeholder

    def lines(candidates: Sequence[Candidate], with_errors: bool = False) -> list[str]:
        written = []
        for candidate in candidates:
            text = to_text(candidate.skeleton, placeholder=constant)
            error = f"error {candidate.error:.3g}: " if with_errors else ""
            if len(text) <= _LONGEST_FORMULA:
                written.append(f"{error}{target} = {text}")
        return written[-extent.formulas :]

    parts = [
        f"Find the law that gives {_described(problem.target)} from"
        f" {', '.join(map(_described, extent.inputs))}.",
        "Measurements:",
        *_points(problem, extent),
        f"Write each formula on one line, with {constant} for every unknown constant."
        f" Use + - * / ** and {' '.join(problem.aim.limits.functions) or 'no function'}.",
    ]
    if accepted := lines(briefing.accepted):
        parts += ["The scientist likes these. Build on them:", *accepted]
    if rejected := lines(briefing.rejected):
        parts += ["The scientist has ruled these out. Avoid their like:", *rejected]
    if briefing.seeding or not briefing.best:
        parts.append("List short formulas that could fit, each unlike the others.")
    else:
        best = sorted(briefing.best[: extent.formulas], key=lambda c: c.error, reverse=True)
        parts += ["The best formulas so far, from worst to best:", *lines(best, with_errors=True)]
        parts.append("List new short formulas with a lower error than these.")
    shown = "".join(f"{target} = {example}\n" for example in examples)
    return Prompt("\n".join(parts), f"{shown}{target} =")


def _described(column: Column) -> str:
    # With no brackets or bars, a header cannot pass for one of the chat template's markers.
    about = column.name if column.unit in (None, "") or column.unit in column.name else None
    about = about or f"{column.name} in {column.unit}"
    about = " ".join(re.sub(r"[^\w/^*%°.+-]", " ", about).split())[:60]
    return column.symbol if about == column.symbol else f"{column.symbol} ({about})"


def _points(problem: Problem, extent: Extent) -> list[str]:
    """Spread evenly over the first input, with digits that hold at any magnitude."""
    columns = (*extent.inputs, problem.target)
    order = np.argsort(extent.inputs[0].values, kind="stable")
    rows = order[np.linspace(0, problem.rows - 1, extent.points).round().astype(int)]
    header = ", ".join(column.symbol for column in columns)
    return [header, *(", ".join(f"{c.values[row]:.4g}" for c in columns) for row in rows)]
