import json
import random

import pytest

from tests.killing import BLOWS, kill
from tests.support import PATIENCE, csv_text, noisy_power_law, wait_for
from tests.terminal import Terminal


@pytest.fixture(autouse=True)
def folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text(csv_text(noisy_power_law(rows=12)))


def tried(path):
    return json.loads(path.read_text())["studies"][0]["tried"]


def test_judge_quit_and_resume_with_a_real_model(gguf_file, tmp_path):
    with Terminal("data.csv", "--model", gguf_file, "--session", "work.json") as terminal:
        terminal.wait_for("target y from x", "●", "q quit")
        terminal.wait_for("smol.gguf on", "seed round")
        # The model may be ready before the fitter is, and two verdicts need two candidates.
        wait_for(lambda: terminal.read(0.1) and terminal.text.count(" search ") > 1)
        terminal.press(" ")
        terminal.wait_for("paused")
        terminal.press("a")
        terminal.wait_for("✓ yes")
        terminal.press("jr")
        terminal.wait_for("✗ no")
        terminal.press("q")
        terminal.wait_for(", accepted", "Resume with: srtui ./work.json")
        assert terminal.process.wait() == 0
    before = tried(tmp_path / "work.json")

    with Terminal("work.json", columns=160, lines=48) as terminal:
        terminal.wait_for("✓ yes", "✗ no", " llm ", "running")
        wait_for(lambda: not terminal.read(0.1) and tried(tmp_path / "work.json") > before)


@pytest.mark.parametrize("blow", BLOWS)
def test_a_dropped_connection_keeps_the_verdicts_and_leaves_no_worker(blow, tmp_path):
    def is_time(moment):
        return moment.verdicts >= 1

    after = kill("data.csv", tmp_path / "work.json", blow, is_time, random.Random(0))
    assert after.verdicts_shown and not after.verdicts_lost and not after.fault
    assert after.workers and after.seconds_to_end + after.seconds_outlived < PATIENCE
