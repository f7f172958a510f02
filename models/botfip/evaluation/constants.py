"""The paper's way to constants: a random start, then L-BFGS on the picture's grid."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch

from srtui.engine.arrays import Floats
from srtui.engine.formula.tree import constant_names, evaluate, with_values
from srtui.engine.uncertainty import slopes
from srtui.models.botfip.trees import INPUTS, Tree, skeleton_of

_LEARNING_RATE, _LEAST_CHANGE = 1.0, 1e-5  # the paper's
_MOST_EPOCHS = {"L-BFGS": 10, "AdamW": 200}  # an epoch of L-BFGS is 20 steps
_WILD = 1e6  # standard deviations


@dataclass(frozen=True)
class Grid:
    points: Floats  # [input, point], only where the function is defined
    values: Floats  # standardised, so that the best constant has a mean squared error of 1

    def error_of(self, predicted: Floats) -> float:
        return float(np.mean(np.square(self.misses(predicted))))

    def misses(self, predicted: Floats) -> Floats:
        """Where a formula is undefined it counts as giving the mean."""
        return np.asarray(np.nan_to_num(predicted).clip(-_WILD, _WILD) - self.values)


def fitted_error(
    tree: Tree, grid: Grid, optimiser: Literal["L-BFGS", "AdamW"], chance: np.random.Generator
) -> float:
    """The lowest mean squared error on the way from one start."""
    skeleton = skeleton_of(tree)
    names, rows = constant_names(skeleton), len(grid.values)
    columns = dict(zip(INPUTS, grid.points, strict=False))
    constants = torch.tensor(chance.uniform(-2, 2, len(names)), requires_grad=True)
    errors = []

    def error_and_slope() -> float:
        values = dict(zip(names, constants.tolist(), strict=True))
        misses = grid.misses(evaluate(with_values(skeleton, values), columns, rows))
        design = np.nan_to_num(slopes(skeleton, values, columns, rows)).clip(-_WILD, _WILD)
        constants.grad = torch.from_numpy(2 * design @ misses / rows)
        errors.append(float(misses @ misses / rows))
        return errors[-1]

    solver = (
        torch.optim.LBFGS([constants], _LEARNING_RATE, line_search_fn="strong_wolfe")
        if optimiser == "L-BFGS"
        else torch.optim.AdamW([constants], _LEARNING_RATE)
    )
    before = np.inf
    for _ in range(_MOST_EPOCHS[optimiser]):
        solver.step(error_and_slope)  # type: ignore[no-untyped-call]
        if not abs(before - errors[-1]) >= _LEAST_CHANGE:
            break
        before = errors[-1]
    return min(errors)
