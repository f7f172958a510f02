"""A data set on disk, read as batches."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import Tensor

from srtui.engine.arrays import Integers
from srtui.engine.errors import SrtuiError, first_line
from srtui.models.botfip.data import layout
from srtui.models.botfip.data.pairs import picture_shape
from srtui.models.botfip.network import Botfip, Pictures
from srtui.models.botfip.settings import read_settings
from srtui.models.botfip.tokenizer import Tokenizer
from srtui.models.botfip.trees import Tree, tree_of


@dataclass(frozen=True)
class Batch:
    pictures: Pictures
    tokens: Tensor  # [pair, token]
    constants: Tensor  # [pair, constant], padded with NaN


class DataSet:
    def __init__(self, folder: Path, changes: tuple[str, ...] = ()) -> None:
        """`changes` are to the settings of the model and its training."""
        if not (folder / layout.SETTINGS).is_file():
            raise SrtuiError(f"{folder} is not a whole data set; `srtui botfip generate` makes one")
        self.settings = read_settings(folder / layout.SETTINGS, changes)
        if self.settings.data != read_settings(folder / layout.SETTINGS).data:
            raise SrtuiError("a data set's own settings cannot change; generate a new one")
        try:
            self.skeletons = pl.read_csv(folder / layout.SKELETONS)
            pairs = pl.read_csv(folder / layout.PAIRS, schema_overrides={"constants": pl.String})
            self._skeleton, self._file, self._place = pairs.drop("constants").to_numpy().T
            self._constants = pairs["constants"].str.split(" ").cast(pl.List(pl.Float64))
            self._images = {
                shard: np.asarray(np.load(layout.image_file(folder, shard), mmap_mode="r"))
                for shard in np.unique(self._file)
            }
            sequences = self.skeletons["sequence"].str.split(" ").to_list()
            self._tokens = Tokenizer(self.settings.data.trees).rows(sequences)
        except (OSError, ValueError, KeyError, EOFError, pl.exceptions.PolarsError) as error:
            raise SrtuiError(f"the data set in {folder} is damaged: {first_line(error)}") from error
        self.nodes: Integers = self.skeletons["nodes"].to_numpy()[self._skeleton]  # of each pair

    def pairs(self, split: str, nodes: int | None = None) -> Integers:
        chosen = (self.skeletons["split"] == split).to_numpy()[self._skeleton]
        return np.flatnonzero(chosen if nodes is None else chosen & (self.nodes == nodes))

    def suits(self, model: Botfip) -> bool:
        """Whether the model can read its pictures and its rows of tokens."""
        own, other = self.settings.data, model.settings.data
        return (
            picture_shape(own) == picture_shape(other)
            and own.trees.operators.keys() == other.trees.operators.keys()
            and max(own.trees.nodes) <= max(other.trees.nodes)
        )

    def tree(self, pair: int) -> Tree:
        tree = tree_of(self.skeletons["sequence"][int(self._skeleton[pair])].split())
        if tree is None:
            raise SrtuiError(f"the data set is damaged: pair {pair} has an irregular sequence")
        return tree

    def constants(self, pair: int) -> list[float]:
        return list(self._constants[int(pair)])

    def batch(self, pairs: Integers, device: torch.device) -> Batch:
        places = zip(self._file[pairs], self._place[pairs], strict=True)
        stored = [self._images[shard][place] for shard, place in places]
        pixels, captions = (
            np.stack([one[part] for one in stored]) for part in ("pixels", "caption")
        )
        lists = self._constants[pairs].to_list()
        longest = max(map(len, lists))
        constants = [values + [np.nan] * (longest - len(values)) for values in lists]
        return Batch(
            Pictures.of(pixels, captions, device),
            torch.as_tensor(self._tokens[self._skeleton[pairs]], device=device),
            torch.tensor(constants, device=device),
        )
