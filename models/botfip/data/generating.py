"""Writes the paper's four-part data set. The same settings give the same files."""

import csv
import random
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from srtui.engine.errors import SrtuiError
from srtui.models.botfip.data import layout
from srtui.models.botfip.data.growing import Grower
from srtui.models.botfip.data.pairs import draw_pair, picture_shape
from srtui.models.botfip.settings import DataSettings, Settings, write_settings
from srtui.models.botfip.trees import Tree, family_of, input_count, sequence_of, symbols_of

_PAIRS_PER_SHARD = 20_000
_MOST_DRAWS = 2_000  # in a row, with no use for any


def generate(settings: Settings, folder: Path, jobs: int) -> int:
    """Gives the number of pairs. The configuration is written last, and marks a whole data set."""
    if folder.exists() and any(folder.iterdir()):
        raise SrtuiError(f"{folder} is not empty; choose a new folder for the data set")
    (folder / layout.IMAGES).mkdir(parents=True)
    drawn = _draw_skeletons(settings.data)
    numbers = {tree: number for number, tree in enumerate(dict.fromkeys(t for t, _ in drawn))}
    with (folder / layout.SKELETONS).open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(layout.SKELETON_COLUMNS)
        for tree, split in dict(drawn).items():
            facts = split, len(symbols_of(tree)), input_count(tree)
            table.writerow([numbers[tree], *facts, " ".join(sequence_of(tree))])
    step = max(1, _PAIRS_PER_SHARD // settings.data.pairs_per_skeleton)
    shards = [[tree for tree, _ in drawn[at : at + step]] for at in range(0, len(drawn), step)]
    written = 0
    with (
        (folder / layout.PAIRS).open("w", newline="") as file,
        ProcessPoolExecutor(jobs, get_context("spawn")) as pool,
    ):
        table = csv.writer(file)
        table.writerow(layout.PAIR_COLUMNS)
        done = pool.map(partial(_write_shard, settings.data, folder), range(len(shards)), shards)
        for shard, pairs in enumerate(tqdm(done, "pictures", len(shards), unit="file")):
            for place, (tree, constants) in enumerate(pairs):
                table.writerow([numbers[tree], shard, place, " ".join(map(repr, constants))])
            written += len(pairs)
    write_settings(settings, folder / layout.SETTINGS)
    return written


def _draw_skeletons(data: DataSettings) -> list[tuple[Tree, str]]:
    """A family of trees lies on one side of the split, so no respelling crosses it."""
    grower, family = Grower(data.trees, random.Random(data.seed)), cache(family_of)

    def draws() -> Iterator[Tree]:
        for _ in range(_MOST_DRAWS):
            yield grower.any_tree()
        raise SrtuiError("these rules give too few skeletons to hold some out for validation")

    def may_be_held_out(tree: Tree) -> bool:
        ticket = zlib.crc32(f"{data.seed} {family(tree)}".encode()) / 2**32
        is_large = len(symbols_of(tree)) >= data.fewest_held_out_nodes
        return is_large and ticket < data.validation_share

    training = [
        next(tree for tree in draws() if not may_be_held_out(tree))
        for _ in tqdm(range(data.skeletons), "skeletons", unit="")
    ]
    trained = set(map(family, training))
    validation = [
        next(tree for tree in draws() if may_be_held_out(tree) and family(tree) not in trained)
        for _ in range(data.validation_skeletons)
    ]
    return [(tree, "training") for tree in training] + [(t, "validation") for t in validation]


def _write_shard(
    data: DataSettings, folder: Path, shard: int, trees: list[Tree]
) -> list[tuple[Tree, list[float]]]:
    chance = np.random.default_rng([data.seed, shard])
    with threadpool_limits(1):
        pairs = [
            (tree, pair)
            for tree in trees
            for _ in range(data.pairs_per_skeleton)
            if (pair := draw_pair(tree, data, chance))
        ]
    pictures = np.array([pair.picture for _, pair in pairs], layout.record(picture_shape(data)))
    np.save(layout.image_file(folder, shard), pictures)
    return [(tree, pair.constants) for tree, pair in pairs]
