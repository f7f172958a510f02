"""The search as a scikit-learn regressor."""

import math
import os
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from srtui.engine.aim import Aim, Loss
from srtui.engine.arrays import Floats
from srtui.engine.data.naming import made_unique, split_unit, symbol_for
from srtui.engine.data.table import Column, Table
from srtui.engine.formula.symbolic import to_sympy
from srtui.engine.formula.tree import evaluate
from srtui.engine.problem import MIN_ROWS
from srtui.engine.run.budget import Budget
from srtui.engine.run.work import Work
from srtui.sources import default_jobs, usable_cpus
from srtui.standby import run_to_end

if TYPE_CHECKING:
    import sympy


class SymbolicRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Find the formula behind `y`. docs/python.md has examples.

    Parameters
    ----------
    max_time : float or None, default=10
        Seconds of wall-clock time. The fit ends sooner if it is exact.
    max_iter : int or None, default=None
        Rounds of each source. A fit that they end, with no model, repeats exactly.
    n_jobs : int or None, default=None
        CPUs. None takes all, up to eight; -1 takes all, and -2 all but one.
    model : str, path or None, default=None
        A language model that proposes formulas too: a .gguf file, or a Hugging Face name or folder.
    loss : {"auto", "plain", "relative"}, default="auto"
        "auto" infers whether the noise grows with the value, and sets outliers aside.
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
        loss: Loss = "auto",
        random_state: Any = None,
    ) -> None:
        self.max_time = max_time
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.model = model
        self.loss = loss
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        budget, jobs = self._budget(), self._jobs()
        if self.loss not in ("auto", "plain", "relative"):
            raise ValueError(f"loss must be 'auto', 'plain' or 'relative', not {self.loss!r}")
        X, y = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=MIN_ROWS
        )
        names = getattr(self, "feature_names_in_", [f"x{k + 1}" for k in range(X.shape[1])])
        table = _table(list(names), X, y)
        *inputs, target = table.columns
        aim = Aim(target.name, tuple(column.name for column in inputs), self.loss)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        model = "none" if self.model is None else os.fspath(self.model)
        end = run_to_end(Work(table, aim), budget, seed, model, jobs)
        assert end.answer is not None
        self.best_, self.candidates_, self.front_ = end.answer, list(end.shown), end.front
        self.formula_ = end.answer.text
        self.variables_ = {column.symbol: name for column, name in zip(inputs, names, strict=True)}
        self.n_iter_ = (
            max(p.seed_rounds + p.iterations for p in end.work.study.progress.values()) or 1
        )
        return self

    def predict(self, X: Any) -> Floats:
        """NaN in a row where the formula is undefined."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return evaluate(self.best_.formula, dict(zip(self.variables_, X.T, strict=True)), len(X))

    def sympy(self) -> "sympy.Expr":
        """The answer at full precision, in plain symbols named as in `variables_`."""
        check_is_fitted(self)
        return to_sympy(self.best_.formula)

    def _budget(self) -> Budget:
        seconds, rounds = self.max_time, self.max_iter
        if seconds is not None and not (
            isinstance(seconds, Real) and 0 < float(seconds) < math.inf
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


def _table(names: list[str], inputs: Floats, target: Floats) -> Table:
    names = made_unique([*names, "y"])
    labels, units = zip(*map(split_unit, names), strict=True)
    symbols = made_unique(map(symbol_for, labels))
    values = [*inputs.T, np.asarray(target, dtype=np.float64)]
    columns = zip(names, symbols, units, values, strict=True)
    return Table(
        "X", tuple(Column(name, symbol, unit, "number", v) for name, symbol, unit, v in columns)
    )
