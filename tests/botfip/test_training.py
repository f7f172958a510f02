"""Generate, train, fine-tune and evaluate at a tiny size, through the command line."""

import csv
import itertools
import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from srtui.models.botfip import training
from srtui.models.botfip.checkpoint import load_model
from srtui.models.botfip.data.reading import DataSet
from srtui.models.botfip.decoding import likeliest_trees
from srtui.models.botfip.evaluation.constants import Grid, fitted_error
from srtui.models.botfip.losses import Queue
from srtui.models.botfip.network import Botfip
from srtui.models.botfip.optimisers import StackedMuon, learning_rate
from srtui.models.botfip.pictures import grid_points
from srtui.models.botfip.settings import read_settings
from srtui.models.botfip.training import Trainer
from srtui.models.botfip.trees import input_count, sequence_of, tree_of
from tests.botfip.tiny import botfip, generate

CPU = torch.device("cpu")


@pytest.fixture(scope="module", autouse=True)
def without_a_gpu():
    """Only a CPU repeats a run exactly."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "best_device", lambda: CPU)
        yield


@pytest.fixture(scope="module", params=["paper", "shipped"])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param, numbered=False)
    generate(folder / "data", request.param)
    botfip("train", folder / "data", folder / "run", "--jobs", 1)
    return folder


def curve_of(run):
    return list(csv.DictReader((run / "curve.csv").read_text().splitlines()))


def test_the_loss_falls_and_a_resumed_run_repeats(folder, tmp_path):
    for until in (2, 45, 60):
        botfip("train", folder / "data", tmp_path, "--until", until, "--jobs", 1)
    first, *_, last = curve = curve_of(tmp_path)
    assert [int(row["step"]) for row in curve] == sorted([2, 45, *range(6, 61, 6)])
    for loss in ("sequence", "validation"):
        assert float(last[loss]) < 0.9 * float(first[loss])
    resumed, straight = (
        load_model(run / "model.safetensors") for run in (tmp_path, folder / "run")
    )
    torch.testing.assert_close(resumed.state_dict(), straight.state_dict(), rtol=0, atol=0)


def test_a_timed_run_fits_its_schedule_to_its_pace(folder, tmp_path, monkeypatch):
    clock = SimpleNamespace(monotonic=itertools.count(0, 3).__next__)
    monkeypatch.setattr(training, "time", clock)
    monkeypatch.delattr(torch.cpu, "get_capabilities", raising=False)  # as in older torches
    for pause in (["--until", 5], []):
        said = botfip("train", folder / "data", tmp_path, "--minutes", 1, *pause, "--jobs", 1)
    assert "Step 20 of 20" in said
    assert curve_of(tmp_path)[-1]["seconds"] == "60"
    assert load_model(tmp_path).settings.training.steps == 20


def test_a_run_that_diverges_saves_nothing(folder, tmp_path):
    wild = ["training.learning_rate=1.0e+30"]
    assert "diverged" in botfip(
        "train", folder / "data", tmp_path, "--jobs", 1, changes=wild, fails=True
    )
    assert not list(tmp_path.iterdir())


def test_a_batch_in_pieces_has_the_same_losses(folder, tmp_path, monkeypatch):
    for piece in (48, 10):
        monkeypatch.setattr(training, "_CPU_PIECE", piece)
        data = DataSet(folder / "data", ("training.image_noise=0",))
        Trainer(data, tmp_path / str(piece), CPU).run(until=2)
    (whole,), (pieces,) = (curve_of(tmp_path / name) for name in ("48", "10"))
    for loss in ("sequence", "contrastive", "matching", "validation"):
        assert float(pieces[loss]) == pytest.approx(float(whole[loss]), rel=0.01)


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
        (["generate", "new", "--minutes", "nan"], [], "a positive number"),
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


def test_stacked_muon_moves_matrices_as_torchs_does():
    torch.manual_seed(0)
    shapes = [(8, 24), (24, 8), (8, 24), (8, 8)]
    ours, theirs = ([torch.nn.Parameter(torch.full(s, 0.2)) for s in shapes] for _ in range(2))
    optimisers = (
        StackedMuon(ours),
        torch.optim.Muon(theirs, 0.1, 0.05, adjust_lr_fn="match_rms_adamw"),
    )
    for group in optimisers[0].param_groups:
        group["lr"] = 0.1
    for _ in range(4):
        for number, (one, other) in enumerate(zip(ours, theirs, strict=True)):
            one.grad = other.grad = 10**number * torch.randn_like(one)
        for optimiser in optimisers:
            optimiser.step()
    torch.testing.assert_close(ours, theirs, atol=0.003, rtol=0)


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
