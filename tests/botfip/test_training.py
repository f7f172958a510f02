"""Generate, train, fine-tune and evaluate at a tiny size, through the command line."""

import csv
import filecmp
import json

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from srtui.cli import main
from srtui.models.botfip.checkpoint import load_model
from srtui.models.botfip.data.pairs import values_of
from srtui.models.botfip.data.reading import DataSet
from srtui.models.botfip.decoding import likeliest_trees
from srtui.models.botfip.evaluation.constants import Grid, fitted_error
from srtui.models.botfip.losses import Queue
from srtui.models.botfip.network import Botfip
from srtui.models.botfip.optimisers import learning_rate
from srtui.models.botfip.pictures import grid_picture, grid_points
from srtui.models.botfip.settings import read_settings
from srtui.models.botfip.training import Trainer
from srtui.models.botfip.trees import family_of, input_count, sequence_of, tree_of

CPU = torch.device("cpu")
TINY = (
    "data.trees.nodes={5: 1, 7: 1}",
    "data.skeletons=120",
    "data.pairs_per_skeleton=2",
    "data.validation_skeletons=12",
    "data.validation_share=0.2",
    "data.fewest_held_out_nodes=2",
    "model={width: 32, heads: 2, image_layers: 1, sequence_layers: 1, patch: 16}",
    "training={steps: 60, batch: 48, optimiser: muon, learning_rate: 0.01, warm_up_steps: 3,"
    " paired_share: 0.5, queue: 48, image_noise: 0.1, fine_tuning_steps: 4}",
)


def botfip(*arguments, changes=(), fails=False):
    flags = [part for change in changes for part in ("--set", change)]
    result = CliRunner().invoke(
        main, ["botfip", *map(str, arguments), *flags], catch_exceptions=False
    )
    assert bool(result.exit_code) == fails, result.output
    return result.stderr if fails else result.stdout


def generate(folder, preset, jobs=1):
    botfip("generate", folder, "--preset", preset, "--jobs", jobs, changes=(*TINY, "data.side=16"))


@pytest.fixture(scope="module", params=["paper", "shipped"])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param, numbered=False)
    generate(folder / "data", request.param)
    botfip("train", folder / "data", folder / "run", "--jobs", 1)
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


def test_the_loss_falls_and_a_resumed_run_repeats(folder, tmp_path):
    for until in (2, 45, 60):
        botfip("train", folder / "data", tmp_path, "--until", until, "--jobs", 1)
    first, _, last = csv.DictReader((tmp_path / "curve.csv").read_text().splitlines())
    for loss in ("sequence", "validation"):
        assert float(last[loss]) < 0.9 * float(first[loss])
    resumed, straight = (
        load_model(run / "model.safetensors") for run in (tmp_path, folder / "run")
    )
    torch.testing.assert_close(resumed.state_dict(), straight.state_dict(), rtol=0, atol=0)


def test_the_paired_losses_teach_it_which_tree_drew_which_picture(folder):
    torch.manual_seed(0)
    data = DataSet(folder / "data")
    pairs = {data.tree(pair): pair for pair in data.pairs("training")}
    batch, model = data.batch(np.array([*pairs.values()][:8]), CPU), Botfip(data.settings)
    queue, optimiser = Queue(16, batch.tokens.shape[1]), torch.optim.AdamW(model.parameters(), 3e-3)
    for _ in range(120):
        image = model.image_encoder(batch.pictures)
        sum(queue.losses(model, image, batch.tokens, batch.constants)).backward()
        optimiser.step()
        optimiser.zero_grad()
    assert queue.tokens.equal(batch.tokens.repeat(2, 1))
    likeness = model.image_features(image) @ model.tree_features(batch.tokens, batch.constants).T
    assert likeness.argmax(dim=1).tolist() == list(range(8))
    right, wrong = (model.match(batch.tokens.roll(shift, 0), image) for shift in (0, 1))
    assert (right > wrong).sum() >= 7


def test_fine_tuning_leaves_the_image_encoder_alone(folder, tmp_path):
    start = folder / "run" / "model.safetensors"
    botfip("train", folder / "data", tmp_path, "--fine-tune", start, "--nodes", 5)
    before, after = (
        load_model(path).state_dict() for path in (start, tmp_path / "model.safetensors")
    )
    moved = {name.partition(".")[0] for name in before if not before[name].equal(after[name])}
    assert moved == {"embedder", "layers", "norm", "token_head"}


def test_eval_gives_the_papers_four_tables(folder):
    checkpoint = folder / "run" / "model.safetensors"
    tables = json.loads(botfip("eval", folder / "data", checkpoint, "--functions", 2, "--json"))
    by_nodes, by_noise, optimisers, errors = (table["rows"] for table in tables)
    assert [row[1] for row in by_nodes] == ["5", "7"]
    assert all(row[2] > 0.3 and 0 < row[3] < 1 for row in by_nodes + by_noise[:1])
    assert [row[0] for row in optimisers] == ["L-BFGS", "AdamW"]
    assert all(0 <= error <= 1 for error in errors[0][1:])
    assert "regularity" in botfip("eval", folder / "data", checkpoint, "--functions", 1)


def test_the_beam_gives_valid_trees_with_the_decoders_own_odds(folder):
    model, data = load_model(folder / "run" / "model.safetensors"), DataSet(folder / "data")
    for pair in data.pairs("validation")[::6]:
        pictures = data.batch(np.array([pair]), CPU).pictures
        guesses = likeliest_trees(model, pictures, 40)
        assert len({guess.tree for guess in guesses}) == len(guesses) > 10
        assert {input_count(guess.tree) for guess in guesses} == {input_count(data.tree(pair))}
        assert 0 < sum(guess.confidence for guess in guesses) <= 1
        # Step by step with its cache, the decoder says what it says of a whole row at once.
        tokens = torch.tensor(model.tokenizer.rows([sequence_of(g.tree) for g in guesses[:3]]))
        with torch.no_grad():
            image, pasts = model.image_encoder(pictures), None
            whole = model.next_tokens(tokens[:, :4], image.expand(3, -1, -1))
            for length in range(1, 5):
                logits, pasts = model.step(tokens[:, :length], image, pasts)
                torch.testing.assert_close(logits, whole[:, length - 1], atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("arguments", "changes", "complaint"),
    [
        (["generate", "data"], [], "is not empty"),
        (["generate", "new"], ["data.sides=3"], "data.sides: Extra inputs"),
        (["generate", "new"], ["modle.width=3"], "no setting"),
        (["generate", "new"], ["model.heads=5"], "must divide"),
        (["generate", "new", "--preset", "absent.yaml"], [], "cannot read the settings"),
        (["train", "run", "new"], [], "not a whole data set"),
        (["train", "data", "run"], ["training.batch=7"], "other settings"),
        (["train", "data", "new"], ["data.seed=7"], "cannot change"),
        (["train", "data", "new", "--nodes", 5], [], "go together"),
        (
            ["train", "data", "new", "--fine-tune", "run/model.safetensors", "--nodes", 6],
            [],
            "6 nodes",
        ),
        (["eval", "data", "data/pairs.csv"], [], "cannot load Botfip"),
    ],
)
def test_mistakes_are_named(folder, monkeypatch, arguments, changes, complaint):
    monkeypatch.chdir(folder)
    assert complaint in botfip(*arguments, changes=changes, fails=True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_training_on_a_gpu(folder, tmp_path):
    trainer = Trainer(DataSet(folder / "data"), tmp_path, torch.device("cuda"))
    before = trainer.validation_loss()
    trainer.run()
    assert trainer.validation_loss() < 0.9 * before


def test_the_papers_schedule():
    rules = read_settings("paper").training
    rates = [learning_rate(rules, step, rules.steps) for step in (0, 2154, 10770, 2 * 10770)]
    assert rates == pytest.approx([1e-6, 1e-4, 9e-5, 8.1e-5])


def test_lbfgs_finds_constants_on_the_grid():
    points = grid_points(2, 16, [1])[:, 0]
    values = np.exp(0.8 * points[0]) + points[1]
    grid = Grid(points, (values - values.mean()) / values.std())
    right, wrong = (tree_of(f"affine + {name} x2 * x1 C".split()) for name in ("exp", "sin"))
    assert (
        min(fitted_error(right, grid, "L-BFGS", np.random.default_rng(s)) for s in range(3)) < 1e-8
    )
    assert fitted_error(wrong, grid, "L-BFGS", np.random.default_rng(0)) > 1e-3
