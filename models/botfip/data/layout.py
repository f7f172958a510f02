"""The files of a data set."""

from pathlib import Path

import numpy as np

from srtui.models.botfip.pictures import CAPTION_LENGTH

SETTINGS, SKELETONS, PAIRS, IMAGES = "config.yaml", "skeletons.csv", "pairs.csv", "images"
SKELETON_COLUMNS = ("skeleton", "split", "nodes", "inputs", "sequence")
PAIR_COLUMNS = ("skeleton", "file", "place", "constants")


def image_file(folder: Path, shard: int) -> Path:
    return folder / IMAGES / f"{shard:05}.npy"


def record(shape: tuple[int, int, int]) -> np.dtype[np.void]:
    """An image file is an array of these."""
    return np.dtype([("pixels", np.int8, shape), ("caption", np.float16, (CAPTION_LENGTH,))])
