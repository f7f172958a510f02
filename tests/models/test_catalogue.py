import importlib.util
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from srtui.engine.errors import SrtuiError
from srtui.models.language import catalogue, download, transformers_network
from srtui.models.language.catalogue import ModelChoice
from srtui.models.language.gpus import Gpu
from tests.support import RecordingHost


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub on which every model has 15 GB of weights if its name says 7B, and else 0.7 GB."""
    fetched = []

    def model_info(name, **_):
        sizes = {"model.safetensors": 15e9 if "7B" in name else 7e8, "config.json": 1e3}
        sizes |= {"pytorch_model.bin": 1e9, "modeling.py": 1e3, "onnx/config.json": 1e3}
        return SimpleNamespace(
            siblings=[SimpleNamespace(rfilename=f, size=int(size)) for f, size in sizes.items()]
        )

    def hf_hub_download(name, file, tqdm_class):
        fetched.append((name, file))
        tqdm_class(total=7e8, initial=3.5e8).close()
        return str(tmp_path / file)

    monkeypatch.setattr(download.hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(download.hub, "model_info", model_info)
    monkeypatch.setattr(download.hub, "hf_hub_download", hf_hub_download)
    return fetched


def test_a_small_download_shows_progress_and_takes_no_code_or_pickles(hub):
    download.fetch("lab/small", host := RecordingHost())
    assert [file for _, file in hub] == ["config.json", "model.safetensors"]
    assert "downloading 50% of 700 MB" in host.activities and not host.questions


def test_a_large_download_is_asked_for_first(hub):
    with pytest.raises(SrtuiError, match="not downloaded"):
        download.fetch("lab/7B", host := RecordingHost())
    assert host.questions == ["Download the model lab/7B, 15.0 GB?"] and not hub


def test_a_model_named_by_a_session_file_is_never_fetched_unasked(hub):
    with pytest.raises(SrtuiError, match="not downloaded"):
        ModelChoice("lab/small", 1, named_by_file=True).open(RecordingHost())
    assert not hub


@pytest.mark.parametrize(
    ("room", "agrees", "model", "questions"),
    [
        (0, True, catalogue.CPU_MODEL, 0),
        (8e9, True, catalogue.SMALL_GPU_MODEL, 0),
        (40e9, False, catalogue.SMALL_GPU_MODEL, 1),
        (40e9, True, catalogue.LARGE_GPU_MODEL, 1),
    ],
)
def test_the_default_model_suits_the_machine(hub, monkeypatch, room, agrees, model, questions):
    monkeypatch.setattr(catalogue, "confine", lambda *_: [Gpu(0, "GPU-0", "A", room, room)])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: room > 0)
    monkeypatch.setattr(transformers_network, "can_see", lambda _: False)
    monkeypatch.setattr(
        transformers_network,
        "TransformersNetwork",
        lambda _, name: SimpleNamespace(description=name, context=1, sees=False, is_on_gpu=False),
    )
    sampler = ModelChoice(None, 1).open(host := RecordingHost(agrees))
    assert (sampler.description, len(host.questions)) == (f"{Path(model).name} on CPU", questions)


def test_being_offline_is_said(hub, monkeypatch):
    def unreachable(*_, **__):
        raise OSError("Network is unreachable")

    monkeypatch.setattr(download.hub, "model_info", unreachable)
    with pytest.raises(SrtuiError, match="could not be downloaded: Network is unreachable"):
        ModelChoice("lab/small", 1).open(RecordingHost())


def test_a_cached_model_needs_no_network(model_folder, monkeypatch):
    monkeypatch.setattr(download.hub, "model_info", None)
    assert download.fetch(catalogue.CPU_MODEL, RecordingHost()) == model_folder


def test_a_bad_model_says_why(tmp_path):
    (tmp_path / "bad.gguf").write_bytes(b"not a model at all")
    complaints = {
        "bad.gguf": "could not load bad.gguf: invalid magic",
        "absent.gguf": "there is no file",
        "absent/folder": "is not a .gguf file, a folder, a URL or a Hugging Face name",
        "": "did not load",
    }
    for name, complaint in complaints.items():
        with pytest.raises(SrtuiError, match=complaint):
            ModelChoice(str(tmp_path / name), 1).open(RecordingHost())


def test_without_the_extra_it_says_how_to_install_it(tmp_path, monkeypatch):
    (tmp_path / "model.gguf").touch()
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    with pytest.raises(SrtuiError, match=r"pip install llama-cpp-python.*GGML_CUDA=on"):
        ModelChoice(str(tmp_path / "model.gguf"), 1).open(RecordingHost())


def test_a_time_out_that_means_never_is_one_that_a_socket_can_wait_for(hub, monkeypatch):
    monkeypatch.setattr(download.constants, "HF_HUB_ETAG_TIMEOUT", 10**10)
    download.fetch("lab/small", RecordingHost())
    assert 3600 < download.constants.HF_HUB_ETAG_TIMEOUT < 2**31 / 1000
