"""The search as a scikit-learn regressor."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from srtui.engine.aim import Loss
from srtui.engine.amending import definitions
from srtui.engine.arrays import Floats
from srtui.engine.data.naming import made_unique, split_unit, symbol_for
from srtui.engine.data.table import Column, Table
from srtui.engine.errors import SrtuiError
from srtui.engine.formula.symbolic import to_sympy
from srtui.engine.formula.tree import Node, evaluate, substituted
from srtui.engine.opro.hints import hints_in
from srtui.engine.problem import MIN_ROWS, Problem
from srtui.engine.run.budget import Budget
from srtui.engine.run.events import Snapshot, TakeUp
from srtui.engine.run.work import Work
from srtui.engine.user_formula import user_proposal
from srtui.engine.wishes import Wishes, posed
from srtui.sessions.exports.formats import FORMATS
from srtui.sources import default_jobs, usable_cpus
from srtui.standby import Team, run_to_end

if TYPE_CHECKING:
    import sympy


class SymbolicRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Find the formula behind `y`. docs/python.md has examples.

    Parameters
    ----------
    max_time : float or None, default=10
        Seconds of wall-clock time. The fit ends sooner if it is exact. 0 fits only `formula`.
    max_iter : int or None, default=None
        Rounds of each source. A fit that they end, with no model, repeats exactly.
    n_jobs : int or None, default=None
        CPUs. None takes all, up to eight; -1 takes all, and -2 all but one.
    model : str, path or None, default=None
        A language model that proposes formulas too: a .gguf file, or a Hugging Face name or folder,
        or a server's URL.
    hint : str, list of str or None, default=None
        What the model should know, in words.
    device : str or None, default=None
        For the model: "cpu", "cuda", or GPUs as in "1" or "0,1". None takes the emptiest GPU.
    botfip : bool or path, default=False
        Whether Botfip suggests formulas too, or your own checkpoint of it.
    loss : {"auto", "plain", "relative", "robust"} or None, default=None
        None is "auto", which infers whether the noise grows with the value and sets outliers
        aside. With `sigma` it weighs by that, and with `max_time=0` it is "plain".
    formula, template, where : str or None, default=None
        Your own formula, to be fitted too; a formula with a hole; a condition on the rows.
    derive : list of str or None, default=None
        Further inputs, each as "name = formula".
    ban, allow, require : list of str or None, default=None
        Operators not to use; the only functions to use; inputs that must appear.
    max_size : int or None, default=None
    units : dict or None, default=None
        By column, with "y" for the target.
    consistent_units : bool, default=False
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    formula_ : str
        The answer, rounded as far as its fit allows.
    best_ : Candidate
        The answer, with its `values`, `standard_errors`, `error`, `held_out_error` and `r2`.
    candidates_, front_ : list of Candidate
        All of them, best first; and those that no smaller one matches, smallest first.
    variables_ : dict
        Each input's symbol in formulas, and its column's name.
    """

    def __init__(
        self,
        *,
        max_time: float | None = 10,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        model: str | os.PathLike[str] | None = None,
        hint: str | Sequence[str] | None = None,
        device: str | None = None,
        botfip: bool | str | os.PathLike[str] = False,
        loss: Loss | None = None,
        formula: str | None = None,
        template: str | None = None,
        where: str | None = None,
        derive: Sequence[str] | None = None,
        ban: Sequence[str] | None = None,
        allow: Sequence[str] | None = None,
        require: Sequence[str] | None = None,
        max_size: int | None = None,
        units: Mapping[str, str] | None = None,
        consistent_units: bool = False,
        random_state: Any = None,
    ) -> None:
        self.max_time = max_time
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.model = model
        self.hint = hint
        self.device = device
        self.botfip = botfip
        self.loss = loss
        self.formula = formula
        self.template = template
        self.where = where
        self.derive = derive
        self.ban = ban
        self.allow = allow
        self.require = require
        self.max_size = max_size
        self.units = units
        self.consistent_units = consistent_units
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sigma: Any = None) -> Self:
        """`sigma` is each row's uncertainty in `y`."""
        budget, team = self._budget(), self._team()
        X, y = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=MIN_ROWS
        )
        names = getattr(self, "feature_names_in_", [f"x{k + 1}" for k in range(X.shape[1])])
        columns = [*X.T, np.asarray(y, dtype=np.float64)]
        if sigma is not None:
            columns.append(np.broadcast_to(np.asarray(sigma, dtype=np.float64), len(y)))
            if not np.all((columns[-1] > 0) & np.isfinite(columns[-1])):
                raise ValueError("sigma must be positive and finite in every row")
        table = _table([*names, "y", "sigma"][: len(columns)], columns)
        problem = posed(self._wishes(table, len(names)), table)
        formulas = [user_proposal(self.formula, {}, table, problem)] if self.formula else []
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        work = Work(table, problem.aim, hints={problem.aim.target: hints_in(_listed(self.hint))})
        self._end = end = run_to_end(TakeUp(work, budget, seed, formulas), team)
        self._has_rows = True
        assert end.answer is not None
        self.best_, self.candidates_, self.front_ = end.answer, list(end.shown), end.front
        self.formula_ = end.answer.text
        self.variables_ = {c.symbol: name for c, name in zip(table.columns, names, strict=False)}
        self.n_iter_ = (
            max(p.seed_rounds + p.iterations for p in end.work.study.progress.values()) or 1
        )
        return self

    def predict(self, X: Any) -> Floats:
        """NaN in a row where the formula is undefined."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        values = evaluate(self._in_columns, dict(zip(self.variables_, X.T, strict=True)), len(X))
        return np.where(np.isinf(values), np.nan, values)

    def sympy(self) -> sympy.Expr:
        """The answer at full precision, in plain symbols named as in `variables_`."""
        check_is_fitted(self)
        return to_sympy(self._in_columns)

    def export(self, format: str) -> str | bytes:
        """The answer as `srtui export --to` gives it. PNG and PDF are bytes."""
        from srtui.sessions.exports.exporter import export

        check_is_fitted(self)
        if format in FORMATS and FORMATS[format].needs_rows and not self._has_rows:
            raise SrtuiError(
                f"the {format} export needs the training rows, which a pickle or a copy leaves"
                " out; export before pickling, or fit again"
            )
        return export(self._end, self.best_, format)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle is passed around, and must not take the training data with it."""
        state = dict(super().__getstate__())
        if "_end" in state:
            state |= {"_end": _without_rows(self._end), "_has_rows": False}
        return state

    @property
    def _in_columns(self) -> Node:
        work = self._end.work
        return substituted(self.best_.formula, definitions(work.table, work.aim))

    def _wishes(self, table: Table, inputs: int) -> Wishes:
        if self.loss not in (None, "auto", "plain", "relative", "robust"):
            raise ValueError(f"loss must be auto, plain, relative or robust, not {self.loss!r}")
        if not (
            self.max_size is None or (isinstance(self.max_size, Integral) and self.max_size > 0)
        ):
            raise ValueError(f"max_size must be a whole number or None, not {self.max_size!r}")
        if not isinstance(self.units or {}, Mapping):
            raise ValueError(f"units must be a dict such as {{'x1': 's'}}, not {self.units!r}")
        names = [column.name for column in table.columns]
        uncertainty = names[-1] if len(names) > inputs + 1 else None
        derive = _listed(self.derive)
        return Wishes(
            target=names[inputs],
            inputs=[*names[:inputs], *(text.partition("=")[0].strip() for text in derive)],
            loss=self.loss
            or ("weighted" if uncertainty else "auto" if self.max_time != 0 else "plain"),
            uncertainty=uncertainty,
            derive=derive,
            units=self.units or {},
            where=self.where,
            template=self.template,
            ban=" ".join(_listed(self.ban)),
            allow=" ".join(_listed(self.allow)),
            max_size=self.max_size,
            require=_listed(self.require),
            consistent_units=self.consistent_units,
        )

    def _team(self) -> Team:
        model = "none" if self.model is None else os.fspath(self.model)
        botfip = self.botfip if isinstance(self.botfip, bool) else os.fspath(self.botfip)
        return Team(model, botfip, self._jobs(), None if self.device is None else str(self.device))

    def _budget(self) -> Budget:
        seconds, rounds = self.max_time, self.max_iter
        if seconds is not None and not (
            isinstance(seconds, Real)
            and (0 < float(seconds) < math.inf or (seconds == 0 and self.formula))
        ):
            raise ValueError(
                f"max_time must be a positive number of seconds or None, not {seconds!r}"
            )
        if rounds is not None and not (isinstance(rounds, Integral) and int(rounds) >= 0):
            raise ValueError(f"max_iter must be a whole number from 0 up or None, not {rounds!r}")
        if seconds is None and rounds is None:
            raise ValueError("max_time and max_iter cannot both be None")
        return Budget(seconds, rounds)

    def _jobs(self) -> int:
        if self.n_jobs is None:
            return default_jobs()
        if not isinstance(self.n_jobs, Integral) or self.n_jobs == 0:
            raise ValueError(
                f"n_jobs must be a whole number other than 0, or None, not {self.n_jobs!r}"
            )
        return int(self.n_jobs if self.n_jobs > 0 else max(1, usable_cpus() + 1 + self.n_jobs))


def _without_rows(end: Snapshot) -> Snapshot:
    """The names, units and fits. A model's transcript goes too, since its prompt shows rows."""
    nothing = np.empty((end.problem.rows, 0))  # its length still counts the rows

    def emptied(*columns: Column) -> tuple[Column, ...]:
        return tuple(replace(column, values=nothing) for column in columns)

    target, *inputs = emptied(end.problem.target, *end.problem.inputs)
    problem = Problem(end.problem.aim, 0, target, tuple(inputs), nothing, nothing != 0)
    work = replace(end.work, table=Table(end.work.table.name, emptied(*end.work.table.columns)))
    return Snapshot(work, problem, end.shown, end.answer, end.state)


def _listed(given: Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _table(names: list[str], values: list[Floats]) -> Table:
    names = made_unique(names)
    labels, units = zip(*map(split_unit, names), strict=True)
    symbols = made_unique(map(symbol_for, labels))
    columns = zip(names, symbols, units, values, strict=True)
    return Table(
        "X", tuple(Column(name, symbol, unit, "number", v) for name, symbol, unit, v in columns)
    )
