"""A tree with constants, and its picture."""

from dataclasses import dataclass

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.formula.tree import Number, evaluate
from srtui.models.botfip.data.sampling import any_experiment, draw_sample, is_lively
from srtui.models.botfip.pictures import Picture, grid_picture, grid_points
from srtui.models.botfip.row_pictures import PANELS, SIDE, row_picture
from srtui.models.botfip.settings import DataSettings
from srtui.models.botfip.trees import INPUTS, Tree, constant_count, formula_of, input_count

_ATTEMPTS = 12


@dataclass(frozen=True)
class Pair:
    constants: list[float]
    picture: Picture


def picture_shape(data: DataSettings) -> tuple[int, int, int]:
    if data.pictures == "rows":
        return 1, PANELS * SIDE, SIDE
    return 2 * len(data.scales), data.side, data.side


def draw_pair(tree: Tree, data: DataSettings, chance: np.random.Generator) -> Pair | None:
    """None if the tree was constant or infinite with all the constants that were tried."""
    limit = data.trees.constant_limit
    if data.pictures == "rows":
        sample = draw_sample(tree, limit, any_experiment(chance), chance)
        if sample is None or not (sample.inputs != sample.inputs[:, :1]).any(axis=1).all():
            return None
        return Pair(sample.constants, row_picture(sample.inputs, sample.measured))
    points = grid_points(input_count(tree), data.side, data.scales)
    for _ in range(_ATTEMPTS):
        constants = chance.uniform(-limit, limit, constant_count(tree)).tolist()
        values = values_of(tree, constants, points)
        middle = values[len(values) // 2]
        if np.isfinite(middle).mean() > 0.2 and is_lively(middle[np.isfinite(middle)]):
            return Pair(constants, grid_picture(values, len(points), data.side))
    return None


def values_of(tree: Tree, constants: list[float], points: Floats) -> Floats:
    """At points whose first axis counts the inputs."""
    columns = dict(zip(INPUTS, points.reshape(len(points), -1), strict=False))
    formula = formula_of(tree, map(Number, constants))
    return evaluate(formula, columns, points[0].size).reshape(points.shape[1:])
