"""The commands on a GPU, which they choose by themselves."""

import json

import pytest
import torch

from srtui.models.botfip import training
from srtui.models.botfip.checkpoint import load_model
from srtui.models.botfip.data.reading import DataSet
from srtui.models.botfip.training import Trainer
from tests.botfip.tiny import botfip, generate

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
GPU = torch.device("cuda")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")
    generate(folder / "data", "shipped")
    botfip("train", folder / "data", folder / "run")
    return folder


@pytest.mark.parametrize("held_share", [0, 0.5])
def test_it_learns_and_resumes_whether_or_not_the_gpu_holds_the_data(
    folder, tmp_path, monkeypatch, held_share
):
    monkeypatch.setattr(training, "_HELD_SHARE", held_share)
    paused = Trainer(DataSet(folder / "data"), tmp_path, GPU)
    before = paused.validation_loss()
    paused.run(until=20)
    resumed = Trainer(DataSet(folder / "data"), tmp_path, GPU)
    assert resumed.step == 20
    assert resumed.validation_loss() == pytest.approx(paused.validation_loss(), rel=0.01)
    resumed.run()
    assert resumed.validation_loss() < 0.8 * before


def test_the_gpu_gives_the_batches_of_the_files(folder):
    data = DataSet(folder / "data")
    pairs = data.pairs("training")[::-3]
    stored = data.batch(pairs, torch.device("cpu"))
    data.hold_on(GPU)
    held = data.batch(pairs, GPU)
    assert held.tokens.is_cuda
    torch.testing.assert_close(vars(held), vars(stored), check_device=False, equal_nan=True)


def test_fine_tuning_and_eval(folder, tmp_path):
    botfip("train", folder / "data", tmp_path, "--fine-tune", folder / "run", "--nodes", 5)
    before, after = load_model(folder / "run"), load_model(tmp_path)
    assert before.image_encoder.places.equal(after.image_encoder.places)
    assert not before.token_head.weight.equal(after.token_head.weight)
    tables = json.loads(botfip("eval", folder / "data", tmp_path, "--functions", 2, "--json"))
    assert all(0 < row[3] < 1 for row in tables[0]["rows"])
    assert [len(table["rows"]) for table in tables] == [2, 5, 2, 2]
