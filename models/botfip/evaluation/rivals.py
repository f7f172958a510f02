"""The genetic programs that Botfip is set beside. They come with the `benchmarks` extra."""

from importlib.util import find_spec
from typing import Any

import numpy as np

from srtui.engine.errors import SrtuiError
from srtui.models.botfip.evaluation.constants import Grid

_PACKAGES = {"gplearn": "gplearn", "Operon": "pyoperon"}
RIVALS = tuple(_PACKAGES)
_POPULATION, _GENERATIONS, _MOST_POINTS = 500, 10, 256


def require_rivals() -> None:
    for package in _PACKAGES.values():
        if find_spec(package) is None:
            raise SrtuiError(f"--rivals needs {package}: in a clone, pip install '.[benchmarks]'")


def rival_error(name: str, grid: Grid, seed: int) -> float:
    chosen = np.random.default_rng(seed).permutation(len(grid.values))[:_MOST_POINTS]
    with np.errstate(all="ignore"):
        regressor = _regressor(name, seed).fit(grid.points.T[chosen], grid.values[chosen])
        return grid.error_of(np.asarray(regressor.predict(np.asfortranarray(grid.points.T)), float))


def _regressor(name: str, seed: int) -> Any:
    shared = {"population_size": _POPULATION, "generations": _GENERATIONS, "random_state": seed}
    if name == "gplearn":
        from gplearn.genetic import SymbolicRegressor as Gplearn

        functions = ("add", "sub", "mul", "div", "sqrt", "log", "sin", "cos")
        return Gplearn(function_set=functions, const_range=(-2, 2), metric="mse", **shared)
    from pyoperon.sklearn import SymbolicRegressor as Operon

    symbols = "add,sub,mul,div,square,sqrt,exp,log,sin,cos,tanh,constant,variable"
    return Operon(allowed_symbols=symbols, max_length=15, optimizer_iterations=5, **shared)
