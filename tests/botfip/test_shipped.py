"""The weights in the package, as a source of formulas."""

import random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from srtui.engine.assess import Assessor
from srtui.engine.errors import SrtuiError
from srtui.engine.formula.tree import Apply, evaluate, variable_names, walk
from srtui.engine.trajectory import Trajectory
from srtui.models.botfip.checkpoint import SHIPPED, load_model, save_model
from srtui.models.botfip.data.growing import Grower
from srtui.models.botfip.data.sampling import Experiment, draw_sample
from srtui.models.botfip.decoding import likeliest_trees
from srtui.models.botfip.network import Botfip, Pictures
from srtui.models.botfip.row_pictures import row_picture
from srtui.models.botfip.settings import read_settings
from srtui.models.botfip.source import BotfipSource
from srtui.models.botfip.trees import family_of
from tests.support import RecordingHost, briefing_of, candidate_of, problem_of

A, B, C, D = np.random.default_rng(0).uniform(0.05, 1, (4, 200))
NOISE = np.random.default_rng(1).normal(0, 0.01, 200)


@pytest.fixture(scope="module")
def suggested():
    threads = torch.get_num_threads()
    with np.errstate():
        source = BotfipSource(None, RecordingHost())

    def suggested(problem, **told):
        assessor, trajectory = Assessor(problem, 0), Trajectory(problem, {})
        with np.errstate(all="ignore"):
            for proposal in filter(None, source.propose(problem.for_sources, briefing_of(**told))):
                if candidate := assessor.assess(proposal):
                    trajectory.add(candidate)
        return trajectory

    yield suggested
    torch.set_num_threads(threads)


def test_the_weights_are_small_and_read_the_presets_data():
    assert SHIPPED.stat().st_size <= 20e6
    weights, preset = load_model().settings.data, read_settings("shipped").data
    assert (weights.trees, weights.pictures) == (preset.trees, preset.pictures)


def test_the_picture_more_than_doubles_what_a_blank_one_gets():
    model, chance = load_model(), np.random.default_rng(3)
    grower, hits = Grower(model.settings.data.trees, random.Random("test")), np.zeros(2)
    for draw in range(80):
        tree = grower.tree(5, 1 + draw % 2)
        if sample := draw_sample(tree, 2, Experiment(), chance):
            picture = Pictures.of_one(row_picture(sample.inputs, sample.measured))
            for place, shown in enumerate([picture, picture.blank()]):
                families = {family_of(guess.tree) for guess in likeliest_trees(model, shown, 5)}
                hits[place] += family_of(tree) in families
    assert hits[0] >= max(40, 2 * hits[1])


@pytest.mark.parametrize(
    ("columns", "law"),
    [
        ({"t": 6e-3 * A}, lambda t: 420 * np.exp(-t / 1.3e-3)),
        ({"t": 900 * A}, lambda t: 2e-5 * np.sin(0.017 * t + 0.9)),
        ({"p": 50 * A}, lambda p: 3.1 * np.log(p) + 2),
        ({"m": 80 * A, "g": 1e-4 * B}, lambda m, g: 7.3 * m * g),
    ],
)
def test_it_picks_an_everyday_law_in_any_units(suggested, columns, law):
    exact = law(**columns)
    problem = problem_of(columns | {"y": exact + np.sqrt(np.mean(exact**2)) * NOISE})
    trajectory = suggested(problem)
    answer, beyond = trajectory.answer(), {name: 1.5 * values for name, values in columns.items()}
    assert answer.source == "botfip"
    assert answer.size <= 10
    assert evaluate(answer.formula, beyond, 200) == pytest.approx(
        law(**beyond), abs=0.01 * np.ptp(exact)
    )
    assert 30 < len(trajectory.shown()) <= 64 + 3 * 16
    of_target = [c.suggestion for c in trajectory if not c.suggestion.is_of_residual]
    assert 0.05 < sum(s.confidence for s in of_target if s.inputs == tuple(columns)) <= 1


def test_among_many_inputs_it_says_which_it_saw_and_goes_on_to_the_residual(suggested):
    y = 8 * A * C + np.sin(7 * D) + NOISE
    trajectory = suggested(problem_of({"a": A, "b": B, "c": C, "d": D, "y": y}))
    looks = {(c.suggestion.inputs, c.suggestion.is_of_residual) for c in trajectory}
    assert {(("a", "c"), False), (("d",), True)} <= looks
    assert variable_names(trajectory.answer().skeleton) == {"a", "c", "d"}
    assert trajectory.answer().error < 0.015


def test_it_builds_on_another_sources_best(suggested):
    problem = problem_of({"a": A, "b": B, "c": C, "d": D, "y": 9 * A * B * C + D**2 + NOISE})
    answer = suggested(problem, best=(candidate_of(problem, "k*a*b*c"),)).answer()
    assert answer.suggestion.is_of_residual
    assert answer.error < 0.015


def test_it_keeps_to_the_users_limits(suggested):
    trajectory = suggested(problem_of({"t": 5 * A, "y": np.sin(5 * A) + NOISE}, ban="trig"))
    used = {n.operator for c in trajectory for n in walk(c.skeleton) if isinstance(n, Apply)}
    assert used
    assert not used & {"sin", "cos"}


@pytest.mark.parametrize("columns", [{"x": A, "y": 0 * A + 2}, {"x": 0 * A + 2, "y": A}])
def test_a_constant_column_gives_nothing_to_look_at(suggested, columns):
    assert not suggested(problem_of(columns)).shown()


def test_a_bad_checkpoint_is_refused_with_the_cause(tmp_path):
    def refusal(name):
        with pytest.raises(SrtuiError) as raised:
            BotfipSource(tmp_path / name, RecordingHost())
        return str(raised.value)

    weights, settings = load_file(SHIPPED), load_model().settings.model_dump_json()
    (tmp_path / "cut").write_bytes(SHIPPED.read_bytes()[:100_000])
    save_file(weights, tmp_path / "bare")
    save_file(
        weights, tmp_path / "vast", {"settings": settings.replace('"width":192', '"width":2048')}
    )
    weights["norm.weight"][0] = torch.nan
    save_file(weights, tmp_path / "nan", {"settings": settings})
    small = "model={width: 8, heads: 1, image_layers: 1, sequence_layers: 1, patch: 8}"
    save_model(Botfip(read_settings("paper", (small,))), tmp_path / "grids")
    assert "there is no Botfip checkpoint" in refusal("absent")
    assert "cannot load Botfip" in refusal("cut")
    assert "not a Botfip checkpoint" in refusal("bare")
    assert "do not match" in refusal("vast")
    assert "not numbers" in refusal("nan")
    assert "trained on grids" in refusal("grids")
