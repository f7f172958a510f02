"""Where the model's settings come from: an option, the session, the configuration, the default."""

import json
import re

import pytest
from click.testing import CliRunner

from srtui import sources
from srtui.cli import main
from srtui.configuration import configuration_path
from srtui.engine.opro.tuning import PAPER
from tests.support import csv_text, noisy_power_law, scripted_plan


@pytest.fixture
def fit(tmp_path, monkeypatch):
    """Runs `fit` with a scripted model. Gives the result, and what the model was planned with."""
    data, session, planned = tmp_path / "data.csv", tmp_path / "work.json", {}
    data.write_text(csv_text(noisy_power_law()))

    def plan(open_sampler, tuning, model):
        planned.update(choice=open_sampler.__self__, tuning=tuning)
        return scripted_plan("c*X")

    def fit(*flags):
        planned.clear()
        flags = ["fit", str(data), "--session", str(session), "--iterations", "0", *flags]
        result = CliRunner().invoke(main, [*flags, "--sources", "llm"])
        return result, planned.get("choice"), planned.get("tuning")

    monkeypatch.setattr(sources, "opro_plan", plan)
    fit.session = session
    return fit


def configure(text, encoding="utf-8"):
    configuration_path().parent.mkdir(parents=True, exist_ok=True)
    configuration_path().write_text(text, encoding)


def test_an_option_beats_the_session_which_beats_the_configuration(fit):
    assert fit()[2] == PAPER
    configure("points = 10\ntop-k = 7\ntemperature = 0.7\ndevice = 1\n", "utf-8-sig")
    _, choice, tuning = fit("--points", "20", "--score", "r2", "--no-vision")
    assert (tuning.points, tuning.top_k, tuning.temperature) == (20, 7, (0.7, 0.7))
    assert choice.device == "1"
    configure("points = 11\ntop-k = 8\n")
    _, choice, tuning = fit("--temperature", "1.2,0.3", "--score", "mse", "--device", "cpu")
    assert (tuning.points, tuning.top_k, tuning.temperature) == (20, 8, (1.2, 0.3))
    assert (tuning.score, tuning.vision, choice.device) == ("mse", False, "cpu")


def test_hints_are_saved_until_others_are_given(fit):
    def saved_after(*flags):
        fit(*flags)
        return json.loads(fit.session.read_text())["hints"]["y"]

    assert saved_after("--hint", "it grows;  slowly", "--hint", "no offset") == saved_after()
    assert saved_after() == ["it grows", "slowly", "no offset"]
    assert saved_after("--hint", "") == []


def test_a_server_that_only_the_session_names_is_not_the_users_word(fit):
    url = "http://127.0.0.1:9/v1"
    assert not fit("--model", url)[1].named_by_file
    assert fit()[1].named_by_file
    configure(f'model = "{url}"')
    assert not fit()[1].named_by_file


def test_the_configured_model_is_used_and_not_saved(fit):
    configure('model = "lab/model"')
    assert fit()[1].spec == "lab/model"
    assert json.loads(fit.session.read_text())["settings"]["model"] is None


@pytest.mark.parametrize(
    ("flags", "toml", "complaint"),
    [
        (["--top-p", "2"], "", "'--top-p'.*less than or equal to 1"),
        (["--temperature", "1,2,3"], "", "'--temperature'"),
        (["--temperature", "nan"], "", "'--temperature'"),
        (["--device", "tpu"], "", "'tpu' is not a device"),
        (["--hint", "long " * 200], "", "the most is 600"),
        (["--model", "http://me:secret@127.0.0.1:9"], "", "no user, password or query"),
        ([], "top_p = 0.5", "config.toml: top_p: it is not one of .*top-p"),
        ([], "points = 0", "config.toml: points: "),
        ([], "model = unquoted", "config.toml is not TOML"),
    ],
)
def test_a_bad_setting_is_named_and_nothing_is_saved(fit, flags, toml, complaint):
    configure(toml)
    result, _, _ = fit(*flags)
    assert result.exit_code and re.search(complaint, result.stderr)
    assert "secret" not in result.stderr and not fit.session.exists()
