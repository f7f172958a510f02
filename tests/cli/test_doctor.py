import os
import sysconfig

import pytest
from click.testing import CliRunner

from srtui import checkup
from srtui.doctor_command import doctor
from srtui.engine.opro.models import ModelAtHand
from tests.models.fake_nvml import Card, install

SCRIPTS = sysconfig.get_path("scripts")
TWO = [Card("GPU-a", 3), Card("GPU-b", 40)]
BUILD = "CMAKE_ARGS=-DGGML_CUDA=on pip install --no-cache-dir llama-cpp-python"


@pytest.fixture
def examine(monkeypatch):
    """The report, with each run of blanks and each continued line made one space."""

    def examine(cards=(), visible=None, probe="print('1.0 False False')", models=(), **variables):
        install(monkeypatch, cards, visible)
        monkeypatch.setattr(checkup, "models_at_hand", lambda: models)
        if probe:
            monkeypatch.setattr(checkup, "find_spec", lambda name: probe != "missing" or None)
            monkeypatch.setattr(checkup, "_TORCH_PROBE", probe)
            monkeypatch.setattr(checkup, "_LLAMA_PROBE", probe)
        usual = {"TMUX": None, "NO_COLOR": None, "TERM": "xterm-256color", "PATH": SCRIPTS}
        variables = usual | variables
        result = CliRunner().invoke(doctor, env=variables, catch_exceptions=False)
        assert result.exit_code == 0
        assert all(len(line) < 80 and line.isprintable() for line in result.output.splitlines())
        return " ".join(result.output.replace("\\\n", "").split())

    return examine


def test_the_real_libraries_are_probed_and_no_file_of_the_users_is_run(
    examine, tmp_path, monkeypatch
):
    (tmp_path / "torch.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    libraries = examine(probe=None, visible="").partition("Libraries")[2]
    assert libraries.startswith(" torch 2.") and "does not work" not in libraries


def test_gpus_are_listed_and_the_freest_is_probed(examine):
    report = examine(TWO, probe="import os; print(os.environ['CUDA_VISIBLE_DEVICES'], True, True)")
    assert "GPU 1 NVIDIA H100 80GB HBM3, 40.0 GB free of 80.0 GB" in report
    assert "torch GPU-b, can use a GPU llama.cpp GPU-b, can use a GPU" in report


@pytest.mark.parametrize(
    ("probe", "said"),
    [
        ("print('1.0 False False')", f"1.0 is built without CUDA. Replace it: {BUILD} --force"),
        ("print('1.0 True False')", "1.0 is built for CUDA but finds no GPU. Update the driver"),
        ("missing", f"not installed, and GGUF files need it: {BUILD}"),
        ("import os; os.kill(os.getpid(), 9)", "does not work (it crashed: Killed)"),
        ("raise OSError('no libcuda\\nadvice')", "does not work (OSError: no libcuda)"),
        ("raise RuntimeError('CUDA error: out of memory')", "finds the GPUs full"),
    ],
)
def test_a_library_that_cannot_use_the_gpus_is_a_lack(examine, probe, said):
    assert f"! llama.cpp {said}" in examine(TWO, probe=probe)


def test_a_command_mends_our_own_environment_though_it_is_not_activated(examine, monkeypatch):
    monkeypatch.setattr(checkup.sysconfig, "get_path", lambda _: "/opt/srtui/bin")
    assert "need it: /opt/srtui/bin/pip install torch" in examine(probe="missing")


def test_a_library_that_hangs_is_given_up(examine, monkeypatch):
    monkeypatch.setattr(checkup, "SECONDS_TO_PROBE", 0.2)
    assert "(no answer in 0.2 s)" in examine(probe="import signal; signal.pause()")


def test_hidden_gpus_are_explained_and_a_cpu_build_is_then_no_lack(examine):
    report = examine(TWO, visible="")
    assert "hides every GPU" in report and "unset CUDA_VISIBLE_DEVICES" in report
    assert "Libraries torch 1.0, on the CPU llama.cpp 1.0, on the CPU" in report


def test_models_are_listed_with_their_sizes(examine):
    models = [
        ModelAtHand("a/b", "a/b", 513 * 10**6, "transformers", True),
        ModelAtHand(f"/{'long/' * 20}\x1b.gguf", "", 4 * 10**9, "gguf", False),
    ]
    assert "513.0 MB a/b (sees plots) 4.0 GB /long/" in examine(models=models)
    assert "hf download HuggingFaceTB/" in examine()


@pytest.mark.parametrize(("setting", "is_lack"), [("external", True), ("on", False)])
def test_the_clipboard_goes_by_what_tmux_says(examine, tmp_path, setting, is_lack):
    (tmp_path / "tmux").write_text(f"#!/bin/sh\necho {setting}")
    (tmp_path / "tmux").chmod(0o755)
    report = examine(TMUX="1", PATH=f"{tmp_path}:{SCRIPTS}")
    assert ("tmux set -s set-clipboard on" in report) == is_lack


def test_a_poor_terminal_gets_its_remedies(examine, monkeypatch):
    monkeypatch.setattr(checkup, "needs_ascii", lambda: True)
    monkeypatch.setattr(os, "isatty", lambda stream: stream == 2)
    monkeypatch.setattr(os, "get_terminal_size", lambda _: os.terminal_size((60, 30)))
    report = examine(TWO, probe="print(1, True, True)", TERM="dumb")
    assert "! size 60x30; enlarge" in report
    assert "export TERM=xterm-256color" in report and "export LANG=C.UTF-8" in report
    assert report.endswith("4 things to mend, marked with !")
