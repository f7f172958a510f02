"""The arms of the comparison. Each gives the scores of one law with one seed."""

import json
import time
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.opro.running import Runner, scores, trimmed_r2, work_on
from benchmarks.recovery.laws import Law
from srtui.engine.opro.tuning import PAPER

LAB_NOISE = 0.01
_USUAL_LINES = 16


class Arm(NamedTuple):
    suite: str
    model: str | None  # the option that names it
    iterates: bool = True
    plots: bool = True
    words: int = 0  # 1 for real column names, and 2 for a hint as well
    matches: str | None = None  # for chance, the arm whose lines a round it is given


ARMS = {
    "text": Arm("icsr", "model"),
    "text seeds": Arm("icsr", "model", iterates=False),
    "bare": Arm("lab", "model"),
    "names": Arm("lab", "model", words=1),
    "hint": Arm("lab", "model", words=2),
    "vision": Arm("icsr", "vision_model"),
    "vision seeds": Arm("icsr", "vision_model", iterates=False),
    "blind": Arm("icsr", "vision_model", plots=False),
    "chance": Arm("icsr", None, matches="text"),
    "lab chance": Arm("lab", None, matches="bare"),
    "gplearn": Arm("icsr", None),
}

_runner = cache(Runner)  # one in each process


def result_of(name, entry, seed, options, matched):
    """`matched` is the result of the arm that this one matches, if that has run."""
    scored = _scores(name, Law(entry), seed, options, matched)
    return {"arm": name, "law": entry["name"], "seed": seed, **scored}


def _scores(name, law, seed, options, matched):
    if name == "gplearn":
        return _gplearn(law, seed)
    arm, runner = ARMS[name], _runner(options.threads, options.device)
    headers = hint = None
    if arm.words:
        *headers, hint = json.loads(Path(__file__).with_name("lab_words.json").read_text())[
            law.name
        ]
    is_lab = arm.suite == "lab"
    # As in the paper, the rows of its suites are drawn once for all seeds.
    work = work_on(law, LAB_NOISE * is_lab, seed * is_lab, headers, hint if arm.words > 1 else None)
    iterations = arm.iterates * (options.lab_iterations if is_lab else options.iterations)
    how = replace(PAPER, vision=arm.plots), work, iterations, seed
    if arm.model:
        return scores(law, seed, *runner.with_model(getattr(options, arm.model), *how))
    lines = matched["lines"] / matched["rounds"] if matched and matched["rounds"] else _USUAL_LINES
    return scores(law, seed, *runner.by_chance(lines, *how))


def _gplearn(law, seed):
    """With the paper's settings."""
    from gplearn.genetic import SymbolicRegressor

    (x, y, _), (test_x, test_y) = law.training_rows(0, 0), law.test_rows(seed)
    peer = SymbolicRegressor(
        population_size=1000,
        generations=20,
        tournament_size=20,
        const_range=(-5, 5),
        random_state=seed,
    )
    began = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        r2 = trimmed_r2(peer.fit(x, y).predict(test_x), test_y)
    return {"r2": r2, "seconds": round(time.perf_counter() - began, 1)}
