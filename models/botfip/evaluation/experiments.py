"""The paper's figures 3 and 4 and its table 1, for any checkpoints on one data set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from tqdm import tqdm

from srtui.engine.arrays import Integers
from srtui.models.botfip.data.pairs import picture_shape, values_of
from srtui.models.botfip.data.reading import DataSet
from srtui.models.botfip.data.sampling import is_lively
from srtui.models.botfip.decoding import likeliest_trees
from srtui.models.botfip.evaluation.constants import Grid, fitted_error
from srtui.models.botfip.evaluation.rivals import RIVALS, rival_error
from srtui.models.botfip.evaluation.sequences import mean_likeness
from srtui.models.botfip.network import Botfip, Pictures
from srtui.models.botfip.pictures import grid_picture, grid_points
from srtui.models.botfip.row_pictures import row_picture
from srtui.models.botfip.trees import Tree, input_count

_NOISE_LEVELS = (0.0, 0.1, 0.2, 0.4, 0.8)
_PAPERS_ERRORS = {5: 0.112, 7: 0.307, 9: 0.471}
_SEQUENCE_PAIRS = 4000
_TREES_FITTED, _STARTS = 4, 2
_LIKENESS = ("regularity", "sequence similarity", "formula similarity")


@dataclass(frozen=True)
class Figures:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | float]]


@dataclass(frozen=True)
class _Function:
    tree: Tree
    constants: list[float]
    grid: Grid


def experiments(
    models: Mapping[str, Botfip], data: DataSet, functions: int, with_rivals: bool
) -> Iterator[Figures]:
    """All on validation pairs. `functions` is how many are fitted at each node count."""
    pairs = np.random.default_rng(0).permutation(data.pairs("validation"))
    by_nodes = {int(n): pairs[data.nodes[pairs] == n] for n in np.unique(data.nodes[pairs])}
    shape, fewest = picture_shape(data.settings.data), min(by_nodes)
    # A model of rows cannot read stored grids, but it can be given a grid's points as rows.
    readers = {name: m for name, m in models.items() if picture_shape(m.settings.data) == shape}
    each = _SEQUENCE_PAIRS // len(by_nodes)
    yield Figures(
        "Sequences by node count, with decoding unconstrained",
        ("model", "nodes", *_LIKENESS),
        [
            (name, str(nodes), *mean_likeness(model, data, chosen[:each]))
            for name, model in readers.items()
            for nodes, chosen in by_nodes.items()
        ],
    )
    yield Figures(
        f"Noise on the picture, at {fewest} nodes",
        ("model", "noise", *_LIKENESS),
        [
            (name, str(noise), *mean_likeness(model, data, by_nodes[fewest][:each], noise))
            for name, model in readers.items()
            for noise in _NOISE_LEVELS
        ],
    )
    if simplest := list(islice(_functions(data, by_nodes[fewest]), functions)):
        yield _optimisers(simplest, fewest)
    chosen = {
        nodes: found
        for nodes in _PAPERS_ERRORS
        if (found := list(islice(_functions(data, by_nodes.get(nodes, pairs[:0])), functions)))
    }
    yield _errors(models, chosen, with_rivals)


def _functions(data: DataSet, pairs: Integers) -> Iterator[_Function]:
    """Those that are neither constant nor infinite on the grid from -1 to 1."""
    for pair in pairs:
        tree, constants = data.tree(pair), data.constants(pair)
        points = grid_points(input_count(tree), data.settings.data.side, [1.0])[:, 0]
        values = values_of(tree, constants, points)
        if (defined := np.isfinite(values)).mean() > 0.2 and is_lively(values := values[defined]):
            grid = Grid(points[:, defined], (values - values.mean()) / values.std())
            yield _Function(tree, constants, grid)


def _optimisers(functions: list[_Function], nodes: int) -> Figures:
    rows = []
    for optimiser in ("L-BFGS", "AdamW"):
        chance = np.random.default_rng(0)
        errors = np.array([fitted_error(f.tree, f.grid, optimiser, chance) for f in functions])
        rows.append((optimiser, float(np.median(errors)), float(np.mean(errors < 1e-6))))
    title = f"Constants of {len(functions)} true trees of {nodes} nodes, from one random start"
    return Figures(title, ("optimiser", "median MSE", "share under 1e-6"), rows)


def _errors(
    models: Mapping[str, Botfip], functions: Mapping[int, list[_Function]], with_rivals: bool
) -> Figures:
    rows: list[Sequence[str | float]] = []
    for name in (*models, *(RIVALS if with_rivals else ())):
        means = []
        for nodes, chosen in functions.items():
            errors = [
                _model_error(models[name], function, seed)
                if name in models
                else rival_error(name, function.grid, seed)
                for seed, function in enumerate(tqdm(chosen, f"{name}, {nodes} nodes", leave=False))
            ]
            means.append(float(np.minimum(errors, 1).mean()))
        rows.append((name, *means))
    rows.append(("the paper's Botfip", *(_PAPERS_ERRORS[nodes] for nodes in functions)))
    title = "Mean squared error on the standardised grid from -1 to 1, each at most 1"
    return Figures(title, ("method", *(f"{nodes} nodes" for nodes in functions)), rows)


def _model_error(model: Botfip, function: _Function, seed: int) -> float:
    data, grid = model.settings.data, function.grid
    if data.pictures == "rows":
        picture = row_picture(grid.points, grid.values)
    else:
        points = grid_points(len(grid.points), data.side, data.scales)
        values = values_of(function.tree, function.constants, points)
        picture = grid_picture(values, len(points), data.side)
    seen = Pictures.of_one(picture, model.log_sharpness.device)
    trees = [guess.tree for guess in likeliest_trees(model, seen, _TREES_FITTED)] * _STARTS
    chance = np.random.default_rng(seed)
    return min((fitted_error(tree, grid, "L-BFGS", chance) for tree in trees), default=1.0)
