"""A data set on disk, read as batches."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from torch import Tensor

from srtui.engine.arrays import Integers
from srtui.engine.errors import SrtuiError, first_line
from srtui.models.botfip.data import layout
from srtui.models.botfip.data.pairs import picture_shape
from srtui.models.botfip.network import Botfip, Pictures
from srtui.models.botfip.pictures import CAPTION_LENGTH
from srtui.models.botfip.settings import TreeRules, read_settings
from srtui.models.botfip.tokenizer import BOS, EOS, PAD, SPECIALS, Tokenizer
from srtui.models.botfip.trees import AFFINE, END, Tree, tree_of

_COPIERS = 8  # threads, so that reading one file overlaps sending another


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
            self._skeleton, self._file, self._place = (
                pairs[name].cast(pl.Int64).to_numpy(writable=True)
                for name in layout.PAIR_COLUMNS[:3]
            )
            self._constants = _padded(pairs["constants"], pl.element().cast(pl.Float64), np.nan)
            self._tokens = _token_rows(self.skeletons["sequence"], self.settings.data.trees)
            self._shape = picture_shape(self.settings.data)
            self._images = {
                shard: _records(layout.image_file(folder, shard), layout.record(self._shape))
                for shard in pairs["file"].unique().sort()
            }
            self._rows = self._rows_of_pairs()
            self.nodes: Integers = self.skeletons["nodes"].to_numpy()[
                self._skeleton
            ]  # of each pair
        except (OSError, ValueError, LookupError, EOFError, pl.exceptions.PolarsError) as error:
            raise SrtuiError(f"the data set in {folder} is damaged: {first_line(error)}") from error
        self._held: dict[torch.device, tuple[Tensor, Tensor, Tensor, Tensor]] = {}

    def _rows_of_pairs(self) -> Integers:
        """Where each pair's picture lies, with the files laid end to end."""
        files = np.searchsorted(list(self._images), self._file)
        lengths = np.array([len(records) for records in self._images.values()])
        if ((self._place < 0) | (self._place >= lengths[files])).any():
            raise ValueError("a pair's picture is missing")
        return np.asarray((lengths.cumsum() - lengths)[files] + self._place)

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
        padded = self._constants[pair]
        return list(padded[~np.isnan(padded)].tolist())

    @property
    def size(self) -> int:
        """The bytes of its pictures, which are nearly all of it."""
        return sum(records.nbytes for records in self._images.values())

    def hold_on(self, device: torch.device) -> None:
        """Copies it all to the device, whose batches then need only the pairs' numbers."""
        files = [torch.from_numpy(records) for records in self._images.values()]
        lengths = [len(file) for file in files]
        records = torch.empty(sum(lengths), files[0].shape[1], dtype=torch.int8, device=device)
        with ThreadPoolExecutor(_COPIERS) as pool:
            list(pool.map(Tensor.copy_, torch.split(records, lengths), files))
        rows, tokens, constants = (
            torch.as_tensor(table, device=device)
            for table in (self._rows, self._tokens[self._skeleton], self._constants)
        )
        self._held[records.device] = records, rows, tokens, constants

    def batch(self, pairs: Integers, device: torch.device) -> Batch:
        chosen = torch.from_numpy(pairs.copy()).to(device, non_blocking=True)
        if held := self._held.get(chosen.device):
            rows, tokens, constants = (table.index_select(0, chosen) for table in held[1:])
            records = held[0].index_select(0, rows)
        else:
            places = zip(self._file[pairs].tolist(), self._place[pairs].tolist(), strict=True)
            stored = np.stack([self._images[shard][place] for shard, place in places])
            records, tokens, constants = (
                torch.as_tensor(part, device=device)
                for part in (stored, self._tokens[self._skeleton[pairs]], self._constants[pairs])
            )
        end = -CAPTION_LENGTH * torch.float16.itemsize
        pixels = torch.unflatten(records[:, :end], 1, self._shape)
        captions = records[:, end:].flatten().clone().view(torch.float16).view(len(pairs), -1)
        return Batch(Pictures.of(pixels, captions), tokens.long(), constants.float())


def _records(file: Path, record: np.dtype[np.void]) -> NDArray[np.int8]:
    """[picture, byte]. Mapped as a copy on writing, since torch takes no read-only array."""
    records = np.asarray(np.load(file, mmap_mode="c"))
    if records.dtype != record:
        raise ValueError(f"{file.name} holds pictures of another kind")
    return records.view(np.int8).reshape(-1, record.itemsize)


def _token_rows(sequences: pl.Series, rules: TreeRules) -> NDArray[Any]:
    """As `Tokenizer.rows`, for a million sequences."""
    tokenizer = Tokenizer(rules)
    bodies = sequences.str.strip_prefix(AFFINE).str.replace_all(f" {END}", "")
    number = pl.element().replace_strict(tokenizer.numbers, return_dtype=pl.Int8)
    rows = _padded(SPECIALS[BOS] + bodies + f" {SPECIALS[EOS]}", number, PAD)
    return np.pad(rows, ((0, 0), (0, tokenizer.most_nodes + 1 - rows.shape[1])))


def _padded(lines: pl.Series, value_of_word: pl.Expr, padding: float) -> NDArray[Any]:
    """[line, word]."""
    query = pl.LazyFrame({"line": lines}).select(pl.first().str.split(" ").list.eval(value_of_word))
    lists = query.collect(engine="streaming").to_series()  # which uses all the cores
    lengths, values = lists.list.len().to_numpy(), lists.explode().to_numpy()
    is_filled = np.arange(lengths.max()) < lengths[:, None]
    table = np.full(is_filled.shape, padding, values.dtype)
    table[is_filled] = values
    return table
