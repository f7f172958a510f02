"""Writes the paper's four-part data set. The same settings give the same files."""

import gc
import math
import random
import time
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache, partial
from itertools import chain, count, islice, takewhile
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from srtui.engine.errors import SrtuiError
from srtui.models.botfip.data import layout
from srtui.models.botfip.data.growing import TREES_REMEMBERED, Grower
from srtui.models.botfip.data.pairs import draw_pair, picture_shape
from srtui.models.botfip.settings import DataSettings, Settings, write_settings
from srtui.models.botfip.trees import Tree, family_of, input_count, sequence_of, symbols_of

_PAIRS_PER_SHARD = 20_000
_VALIDATION_SHARDS = 16  # they come last, so they are small enough to share out
_MOST_DRAWS = 2_000  # in a row, with no use for any
_YOUNG_OBJECTS = 100_000  # between a worker's collections of garbage, which it seldom has

_family = lru_cache(TREES_REMEMBERED)(family_of)


class _Written(NamedTuple):
    """A tree's share of a shard, as the ends of lines of the two tables."""

    skeleton: str
    pairs: list[str]


class _TrainingShard(NamedTuple):
    written: list[_Written]
    passed_over: list[Tree]  # those that may be held out
    spoilt: set[str]  # families that would be held out, but for a small tree that is trained on


def generate(settings: Settings, folder: Path, jobs: int, minutes: float | None = None) -> int:
    """Gives the number of pairs. The configuration is written last, and marks a whole data set.

    After `minutes` no more training trees are begun, and the configuration tells how many were.
    """
    if folder.exists() and any(folder.iterdir()):
        raise SrtuiError(f"{folder} is not empty; choose a new folder for the data set")
    (folder / layout.IMAGES).mkdir(parents=True)
    data, deadline = settings.data, time.time() + 60 * (minutes or math.inf)
    shards = range(math.ceil(data.skeletons / _trees_per_shard(data)))
    tables, trained, passed_over, spoilt = _Tables(folder), 0, list[Tree](), set[str]()
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), gc.set_threshold, (_YOUNG_OBJECTS,))
    try:
        results = pool.map(partial(_training_shard, data, folder, deadline), shards)
        with tqdm(desc="trees", total=data.skeletons, unit="", mininterval=1) as progress:
            for shard in filter(None, takewhile(bool, results)):
                tables.add(shard.written, "training")
                trained += len(shard.written)
                passed_over += shard.passed_over
                spoilt |= shard.spoilt
                progress.update(len(shard.written))
        list(results)  # or one that began just in time could overwrite a validation shard
        for late in shards[tables.shards :]:
            layout.image_file(folder, late).unlink(missing_ok=True)
        held = list(islice(_held_out(data, passed_over, spoilt), data.validation_skeletons))
        step = min(_trees_per_shard(data), math.ceil(len(held) / _VALIDATION_SHARDS))
        parts = (held[at : at + step] for at in range(0, len(held), step))
        for written in pool.map(partial(_write_shard, data, folder), count(tables.shards), parts):
            tables.add(written, "validation")
    finally:
        pool.shutdown(cancel_futures=True)
    reached = data.model_copy(update={"skeletons": trained})
    write_settings(settings.model_copy(update={"data": reached}), folder / layout.SETTINGS)
    return tables.pairs


class _Tables:
    """The two CSV files, which grow as shards come in. No field needs quotes."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._numbers = folder, dict[str, int]()
        self.shards = self.pairs = 0
        self._append(layout.SKELETONS, [",".join(layout.SKELETON_COLUMNS)])
        self._append(layout.PAIRS, [",".join(layout.PAIR_COLUMNS)])

    def add(self, shard: list[_Written], split: str) -> None:
        skeletons, pairs = [], []
        for tree in shard:
            if tree.skeleton not in self._numbers:
                skeletons.append(f"{len(self._numbers)},{split},{tree.skeleton}")
            number = self._numbers.setdefault(tree.skeleton, len(self._numbers))
            pairs += [f"{number},{pair}" for pair in tree.pairs]
        self._append(layout.SKELETONS, skeletons)
        self._append(layout.PAIRS, pairs)
        self.shards += 1
        self.pairs += len(pairs)

    def _append(self, name: str, lines: list[str]) -> None:
        with (self._folder / name).open("a", newline="") as file:
            file.write("\n".join([*lines, ""]))


def _trees_per_shard(data: DataSettings) -> int:
    return max(1, _PAIRS_PER_SHARD // data.pairs_per_skeleton)


def _is_drawn_to_hold_out(data: DataSettings, tree: Tree) -> bool:
    """A family of trees lies on one side of the split, so no respelling crosses it."""
    return zlib.crc32(f"{data.seed} {_family(tree)}".encode()) / 2**32 < data.validation_share


def _may_be_held_out(data: DataSettings, tree: Tree) -> bool:
    return len(symbols_of(tree)) >= data.fewest_held_out_nodes and _is_drawn_to_hold_out(data, tree)


def _draws(grower: Grower) -> Iterator[Tree]:
    for _ in range(_MOST_DRAWS):
        yield grower.any_tree()
    raise SrtuiError("these rules give too few skeletons to hold some out for validation")


def _held_out(data: DataSettings, passed_over: list[Tree], spoilt: set[str]) -> Iterator[Tree]:
    """First the trees that training passed over, and then fresh ones."""
    grower, waiting = Grower(data.trees, random.Random(f"{data.seed} held")), iter(passed_over)
    while True:
        trees = chain(waiting, _draws(grower))
        yield next(t for t in trees if _may_be_held_out(data, t) and _family(t) not in spoilt)


def _training_shard(
    data: DataSettings, folder: Path, deadline: float, shard: int
) -> _TrainingShard | None:
    """None if it is too late. Its trees depend only on the seed and its number."""
    if shard and time.time() > deadline:
        return None
    grower, step = Grower(data.trees, random.Random(f"{data.seed} {shard}")), _trees_per_shard(data)
    trees, passed_over = [], []
    for _ in range(min(step, data.skeletons - shard * step)):
        draws = _draws(grower)
        while _may_be_held_out(data, tree := next(draws)):
            passed_over.append(tree)
        trees.append(tree)
    spoilt = {_family(tree) for tree in trees if _is_drawn_to_hold_out(data, tree)}
    return _TrainingShard(_write_shard(data, folder, shard, trees), passed_over, spoilt)


def _write_shard(data: DataSettings, folder: Path, shard: int, trees: list[Tree]) -> list[_Written]:
    chance, written, place = np.random.default_rng([data.seed, shard]), [], 0
    pictures = np.empty(len(trees) * data.pairs_per_skeleton, layout.record(picture_shape(data)))
    with threadpool_limits(1):
        for tree in trees:
            pairs = []
            for _ in range(data.pairs_per_skeleton):
                if pair := draw_pair(tree, data, chance):
                    pictures[place] = pair.picture
                    pairs.append(f"{shard},{place},{' '.join(map(repr, pair.constants))}")
                    place += 1
            facts = f"{len(symbols_of(tree))},{input_count(tree)},{' '.join(sequence_of(tree))}"
            written.append(_Written(facts, pairs))
    np.save(layout.image_file(folder, shard), pictures[:place])
    return written
