"""One problem through the run loop, with the language model as its only source."""

import time
from functools import partial
from queue import SimpleQueue

import numpy as np
import sympy

from benchmarks.opro.chance import Chance
from benchmarks.recovery.scoring import is_law
from srtui.engine.data.reader import parse_table
from srtui.engine.formula.symbolic import to_sympy
from srtui.engine.opro.plan import opro_plan
from srtui.engine.run import events
from srtui.engine.run.budget import Budget
from srtui.engine.run.loop import Run
from srtui.engine.run.work import Work
from srtui.engine.wishes import Wishes, granted
from srtui.models.language.catalogue import ModelChoice

_DROPPED = 0.05


def trimmed_r2(predicted, observed):
    """The paper's: without the worst 5% of predictions. Undefined ones score 0."""
    with np.errstate(all="ignore"):
        misses = np.nan_to_num((predicted - observed) ** 2, nan=np.inf, posinf=np.inf)
        kept = np.argsort(misses)[: len(misses) - int(_DROPPED * len(misses))]
        score = 1 - misses[kept].mean() / observed[kept].var()
    return float(score) if np.isfinite(score) else 0.0


def work_on(law, noise, seed, headers=None, hint=None):
    """With no `headers`, the columns are x1, x2, … and y."""
    x, y, _ = law.training_rows(noise, seed)
    headers = headers or [*map(str, law.symbols), "y"]
    rows = (",".join(map(repr, row)) for row in np.column_stack([x, y]).tolist())
    table = parse_table("\n".join([",".join(headers), *rows]).encode(), f"{law.name}.csv")
    names = [column.name for column in table.columns]
    aim = granted(Wishes(target=names[-1], inputs=tuple(names[:-1])), table)
    return Work(table, aim, hints={aim.target: (hint,) if hint else ()})


class Runner:
    """It keeps its workers, and so its model, from one problem to the next."""

    def __init__(self, threads, device):
        self._threads, self._device = threads, device
        self._events, self._run, self._source = SimpleQueue(), None, None

    def with_model(self, model, tuning, work, iterations, seed):
        plan = opro_plan(ModelChoice(model, self._threads, device=self._device).open, tuning)
        return self._to_end((model, tuning), plan, work, iterations, seed)

    def by_chance(self, lines, tuning, work, iterations, seed):
        symbols = [work.table.column(name).symbol for name in work.aim.inputs]
        plan = opro_plan(partial(Chance, symbols, lines), tuning)
        return self._to_end((symbols, lines), plan, work, iterations, seed)

    def stop(self):
        if self._run:
            self._run.stop()

    def _to_end(self, source, plan, work, iterations, seed):
        """The last snapshot, the keys of each round's new lines, and the seconds, with loading."""
        budget, began = Budget(iterations=iterations), time.perf_counter()
        if source != self._source:
            self.stop()
            self._source, self._run = (
                source,
                Run(work, [plan], budget, seed=seed, jobs=self._threads),
            )
            self._run.start(self._events.put)
        else:
            self._run.send(events.TakeUp(work, budget, seed))
        written, last = [], None
        while True:
            match event := self._events.get():
                case events.Note(text, is_problem=True):
                    raise RuntimeError(text)
                case events.Question(source):
                    self._run.send(events.Reply(source, True))
                case events.Snapshot() if event.work.table is work.table:
                    if (said := event.transcript) and said.prompt is not last:
                        written.append({answer.key for answer in said.answers if answer.key})
                        last = said.prompt
                    if event.has_ended:
                        return event, written, time.perf_counter() - began


def scores(law, seed, snapshot, written, seconds):
    """Of the answer, and of the best line as it was written, with no blending of terms."""
    names = (sympy.Symbol(column.symbol) for column in snapshot.problem.inputs)
    renaming, keys = dict(zip(names, law.symbols, strict=True)), set().union(*written)
    line = next((c for c in snapshot.shown if c.key in keys), snapshot.answer)
    answer, line = (to_sympy(c.formula).xreplace(renaming) for c in (snapshot.answer, line))
    x, y = law.test_rows(seed)

    def r2(formula):
        with np.errstate(all="ignore"):
            predicted = sympy.lambdify(law.symbols, formula, ["scipy", "numpy"])(*x.T)
        return trimmed_r2(np.broadcast_to(predicted, y.shape), y)

    return {
        "r2": r2(answer),
        "line_r2": r2(line),
        "is_law": bool(is_law(answer, law, seed)),
        "line_is_law": bool(is_law(line, law, seed)),
        "rounds": len(written),
        "lines": sum(map(len, written)),
        "seconds": round(seconds, 1),
        "answer": snapshot.answer.text,
    }
