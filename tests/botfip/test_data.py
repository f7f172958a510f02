"""Writing a data set, and reading it as batches."""

import filecmp
import itertools
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from srtui.models.botfip.data import generating
from srtui.models.botfip.data.pairs import values_of
from srtui.models.botfip.data.reading import DataSet
from srtui.models.botfip.network import Botfip
from srtui.models.botfip.pictures import grid_picture, grid_points
from srtui.models.botfip.settings import read_settings
from srtui.models.botfip.trees import constant_count, family_of, input_count, sequence_of
from tests.botfip.tiny import botfip, generate

CPU = torch.device("cpu")


@pytest.fixture(scope="module", params=["paper", "shipped"])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made") / request.param
    generate(folder / "data", request.param)
    return folder


def test_the_data_set_has_four_parts_repeats_and_holds_families_out(folder, tmp_path):
    generate(tmp_path, folder.name, jobs=2)
    parts = ["config.yaml", "skeletons.csv", "pairs.csv", "images/00000.npy"]
    assert filecmp.cmpfiles(folder / "data", tmp_path, parts, shallow=False)[0] == parts
    data = DataSet(tmp_path)
    trained, held = (
        {family_of(data.tree(p)) for p in data.pairs(s)} for s in ("training", "validation")
    )
    assert held
    assert not trained & held
    if folder.name == "paper":
        pair = data.pairs("validation")[-1]
        inputs = input_count(data.tree(pair))
        values = values_of(
            data.tree(pair), data.constants(pair), grid_points(inputs, 16, [0.1, 1, 10])
        )
        stored = data.batch(np.array([pair]), CPU).pictures.pixels[0] * 25
        assert np.array_equal(stored.round(), grid_picture(values, inputs, 16).pixels)


def test_a_data_set_cut_short_by_time_repeats_from_its_configuration(tmp_path, monkeypatch):
    monkeypatch.setattr(
        generating, "ProcessPoolExecutor", lambda jobs, *_: ThreadPoolExecutor(jobs)
    )
    monkeypatch.setattr(generating, "_PAIRS_PER_SHARD", 30)
    monkeypatch.setattr(generating, "time", SimpleNamespace(time=itertools.count(0, 25).__next__))
    timed, again = tmp_path / "timed", tmp_path / "again"
    generate(timed, "shipped", "--minutes", 1)
    assert read_settings(timed / "config.yaml").data.skeletons == 45
    botfip("generate", again, "--preset", timed / "config.yaml", "--jobs", 3)
    first, second = (
        {file.name: file.read_bytes() for file in made.rglob("*.*")} for made in (timed, again)
    )
    assert first == second


def test_batches_hold_each_pairs_own_parts_from_the_files_or_from_memory(folder):
    data = DataSet(folder / "data")
    pairs = np.concatenate([data.pairs("validation"), data.pairs("training")[::-7]])
    stored, trees = data.batch(pairs, CPU), list(map(data.tree, pairs))
    rows = Botfip(data.settings).tokenizer.rows(list(map(sequence_of, trees)))
    assert stored.tokens.tolist() == rows.tolist()
    assert (1 + stored.pictures.captions[:, 0]).tolist() == list(map(input_count, trees))
    assert stored.constants.isfinite().sum(dim=1).tolist() == list(map(constant_count, trees))
    data.hold_on(CPU)
    torch.testing.assert_close(vars(data.batch(pairs, CPU)), vars(stored), equal_nan=True)


@pytest.mark.parametrize("spoil", [lambda records: records[:5], lambda records: records["pixels"]])
def test_a_damaged_image_file_is_refused(folder, tmp_path, spoil):
    file = shutil.copytree(folder / "data", tmp_path / "data") / "images" / "00000.npy"
    np.save(file, spoil(np.load(file)))
    assert "is damaged" in botfip("train", tmp_path / "data", tmp_path / "run", fails=True)
