"""How regular a model's sequences are, and how near the truth: the paper's equations 1 to 3."""

from typing import NamedTuple

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein

from srtui.engine.arrays import Integers
from srtui.engine.formula.canonical import canonical
from srtui.engine.formula.printing import to_text
from srtui.models.botfip.data.reading import DataSet
from srtui.models.botfip.decoding import free_sequences
from srtui.models.botfip.network import Botfip
from srtui.models.botfip.trees import (
    CONSTANT,
    Tree,
    sequence_of,
    skeleton_of,
    symbols_of,
    tree_of,
)

_BATCH = 250


class Likeness(NamedTuple):
    regularity: float
    of_sequences: float
    of_formulas: float


def likeness(sequence: list[str], truth: Tree) -> Likeness:
    tree = tree_of(sequence)
    if tree is None:  # its end marks cannot be placed, so the truth goes without them too
        return Likeness(0.0, _similarity(sequence, symbols_of(truth)), 0.0)
    formulas = _formula_text(tree), _formula_text(truth)
    return Likeness(1.0, _similarity(sequence_of(tree), sequence_of(truth)), _similarity(*formulas))


def mean_likeness(model: Botfip, data: DataSet, pairs: Integers, noise: float = 0.0) -> Likeness:
    """With decoding unconstrained, and white noise of this deviation on the pictures."""
    torch.manual_seed(0)
    scores: list[Likeness] = []
    for start in range(0, len(pairs), _BATCH):
        some = pairs[start : start + _BATCH]
        pictures = data.batch(some, model.log_sharpness.device).pictures.noisy(noise)
        scores += map(likeness, free_sequences(model, pictures), map(data.tree, some), strict=False)
    return Likeness(*np.mean(scores, axis=0).tolist())


def _similarity(predicted: str | list[str], truth: str | list[str]) -> float:
    return 1 - Levenshtein.distance(predicted, truth) / len(truth)


def _formula_text(tree: Tree) -> str:
    skeleton = skeleton_of(tree)
    return to_text(canonical(skeleton), placeholder=CONSTANT)
