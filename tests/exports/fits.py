"""Fits for the tests of exports, made without a run."""

from dataclasses import replace

import numpy as np

from srtui.engine.aiming import choose_aim
from srtui.engine.assess import Assessor
from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.data.table import Column, Table
from srtui.engine.formula.parse import parse
from srtui.engine.problem import Aim, pose
from srtui.engine.run.inquiry import Inquiry
from srtui.engine.run.work import Study, Work
from tests.support import table_of

HOSTILE = (
    "=cmd()|' /C calc'!A0",
    "a */ } int broken; /* b",
    "first\nimport os; os._exit(9)\n",
    "# coding: utf-7 +AAo-1/0",
    "</title><script>alert(1)</script>",
    r"$\frac{ \input{x} 100% $ \$ & ??/",
    "\x1b[31m;@SUM(1)",
)


def snapshot_of(table, aim, candidates):
    return Inquiry(Work(table, aim, {aim: Study(tuple(candidates), tried=7)})).snapshot()


def fitted(columns, *formulas, **choices):
    """A snapshot, and its candidate for the first formula."""
    table = columns if isinstance(columns, Table) else table_of(columns)
    aim = choose_aim(table, **choices)
    problem = pose(table, aim)
    assessor = Assessor(problem, seed=0)
    found = [assessor.assess(Proposal(parse(f, problem.variables), "user")) for f in formulas]
    return snapshot_of(table, aim, found), found[0]


def stated(text, inputs, values=None, headers=None, name="data.csv", target="y"):
    """The same for a formula whose constants are given. `inputs` are by symbol."""
    rows, values = len(next(iter(inputs.values()))), values or {}
    columns = {**inputs, target: np.linspace(1, 2, rows)}
    headers = [(headers or {}).get(symbol, symbol) for symbol in columns]
    table = Table(
        name,
        tuple(
            Column(header, symbol, None, "number", np.asarray(cells, float))
            for header, (symbol, cells) in zip(headers, columns.items(), strict=True)
        ),
    )
    candidate = Candidate(
        parse(text, {symbol: symbol for symbol in inputs}),
        "user",
        values=values,
        standard_errors=dict.fromkeys(values, 0.1),
        error=1.0,
        rms=1.0,
        r2=0.5,
        digits=4,
        exact=False,
    )
    return snapshot_of(table, Aim(headers[-1], tuple(headers[:-1])), [candidate]), candidate


def named(header):
    """A fit whose input, target, units and file all bear this text."""
    snapshot, candidate = stated(
        "a*x", {"x": [1, 2, 3]}, {"a": 0.7}, {"x": header, "y": f"{header} 2"}, f"{header}.csv"
    )
    table = snapshot.work.table
    columns = table.columns[0], replace(table.columns[1], unit=header)
    table = replace(table, columns=columns, notes=(header,))
    return snapshot_of(table, snapshot.work.aim, [candidate]), candidate


def straight_line(rows=12):
    x = np.arange(1.0, rows + 1)
    return {"t (s)": x, "d (m)": 3 - 2 * x + np.random.default_rng(1).normal(0, 0.4, rows)}
