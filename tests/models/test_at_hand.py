import json
import os

import gguf
import numpy as np
import pytest
from huggingface_hub import constants

from srtui.engine.opro.models import ModelAtHand
from srtui.models.language import at_hand
from srtui.models.language.at_hand import models_at_hand


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CACHE_HOME", "LLAMA_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path


def write_gguf(path, architecture="llama", tensors=1, per_part=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(path, architecture, split_max_tensors=per_part)
    for number in range(tensors):
        writer.add_tensor(f"t{number}", np.zeros(8, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def cache(home, name, architecture, weights="model.safetensors", **config):
    repository = home / "hub" / f"models--{name.replace('/', '--')}"
    folder = repository / "snapshots" / "abc"
    folder.mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("abc")
    (folder / "config.json").write_text(json.dumps({"architectures": [architecture], **config}))
    (folder / "tokenizer.json").write_text("{}")
    (folder / weights).write_bytes(bytes(100))
    return folder


def names(*folders):
    return [model.name for model in models_at_hand(folders)]


def test_gguf_files_are_found_once_in_each_usual_place(home):
    write_gguf(home / "given/a.gguf")
    here = write_gguf(home / "work/models/B.GGUF")
    write_gguf(home / ".cache/llama.cpp/c.gguf")
    write_gguf(home / ".lmstudio/models/maker/model/d.gguf")
    link = home / "hub/models--x--y/snapshots/abc/e.gguf"
    link.parent.mkdir(parents=True)
    link.symlink_to(write_gguf(home / "hub/models--x--y/blobs/123"))
    found = models_at_hand([home / "given", home / "work", home / "missing"])
    assert [model.name for model in found] == ["a.gguf", "B.GGUF", "c.gguf", "d.gguf", "e.gguf"]
    assert found[1] == ModelAtHand(str(here), "B.GGUF", here.stat().st_size, "gguf", False)
    assert found[4].spec == str(link)


def test_a_split_file_is_one_model_if_it_is_whole(home):
    write_gguf(home / "work/big.gguf", tensors=3, per_part=1)
    parts = sorted((home / "work").iterdir())
    size = sum(part.stat().st_size for part in parts)
    assert models_at_hand() == [ModelAtHand(str(parts[0]), "big.gguf", size, "gguf", False)]
    parts[2].unlink()
    assert names() == []


def test_what_cannot_write_is_left_out(home):
    work = home / "work"
    write_gguf(work / "mmproj-f16.gguf")
    write_gguf(work / "projector.gguf", "clip")
    write_gguf(work / "encoder.gguf", "nomic-bert")
    write_gguf(work / "vocabulary.gguf", tensors=0)
    (work / "empty.gguf").touch()
    (work / "page.gguf").write_text("<html>" * 100)
    (work / "broken.gguf").symlink_to("nowhere")
    (work / "loop").symlink_to("loop")
    os.mkfifo(work / "pipe.gguf")
    assert names() == []


def test_the_walk_is_bounded_and_takes_the_nearest_first(home, monkeypatch):
    write_gguf(home / "work/z.gguf")
    write_gguf(home / "work/a/b/near.gguf")
    write_gguf(home / "work/a/b/c/far.gguf")
    (home / "work/a/up").symlink_to(home / "work")
    assert names() == ["near.gguf", "z.gguf"]
    monkeypatch.setattr(at_hand, "_MOST_ENTRIES", 3)
    assert names() == ["z.gguf"]


def test_only_whole_cached_models_that_write_are_listed(home):
    cache(home, "a/text", "LlamaForCausalLM")
    cache(home, "b/vision", "Idefics3ForConditionalGeneration", vision_config={"size": 1})
    cache(home, "gpt2", "GPT2LMHeadModel")
    cache(home, "no/encoder", "BertForMaskedLM")
    cache(home, "no/clip", "CLIPModel", vision_config={"size": 1})
    cache(home, "no/speech", "WhisperForConditionalGeneration", is_encoder_decoder=True)
    cache(home, "no/pickle", "LlamaForCausalLM", weights="pytorch_model.bin")
    (cache(home, "no/json", "LlamaForCausalLM") / "config.json").write_text("[")
    half = cache(home, "no/half", "LlamaForCausalLM", weights="model-1.safetensors")
    index = {"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}
    (half / "model.safetensors.index.json").write_text(json.dumps(index))
    assert models_at_hand() == [
        ModelAtHand(name, name, 100, "transformers", sees)
        for name, sees in [("a/text", False), ("b/vision", True), ("gpt2", False)]
    ]
