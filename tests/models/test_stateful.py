"""Tiny random models whose layers are recurrent, or see only a window."""

import json

import gguf
import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from srtui.engine.opro.optimiser import Opro
from srtui.models.language.decoding import BeamSampler
from srtui.models.language.llama_network import LlamaNetwork
from srtui.models.language.transformers_network import TransformersNetwork
from tests.gguf_conversion import add_tokenizer, written
from tests.models.checks import assert_branches_match_whole_lines, transcript_of
from tests.support import noisy_power_law, problem_of

WIDTH, VOCABULARY = 32, 49152
LINEAR_HEADS = {"linear_num_key_heads": 2, "linear_num_value_heads": 2, "linear_key_head_dim": 8}
KINDS = {
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "qwen3_5_text": {"layer_types": ["linear_attention", "full_attention"], **LINEAR_HEADS},
    "gemma3_text": {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 6},
}


def assert_it_works(network):
    assert not network.can_rewind
    assert_branches_match_whole_lines(network, list(range(20)), correlation=0.9999)
    opro, problem = Opro(BeamSampler(network)), problem_of(noisy_power_law(rows=10))
    assert all(transcript_of(opro, problem, seed=(seed,)).answers for seed in range(2))


@pytest.mark.parametrize("kind", KINDS)
def test_through_transformers(kind, model_folder, tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": WIDTH, "intermediate_size": 64, "vocab_size": VOCABULARY}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 16}
    config = AutoConfig.for_model(
        kind, num_hidden_layers=2, initializer_range=0.2, **sizes, **heads, **KINDS[kind]
    )
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(model_folder).save_pretrained(tmp_path)
    assert_it_works(TransformersNetwork(tmp_path, kind))


def test_through_llama_cpp(model_folder, tmp_path):
    writer = gguf.GGUFWriter(path := tmp_path / "hybrid.gguf", "lfm2")
    writer.add_block_count(2)
    writer.add_context_length(2048)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_head_count(1)
    writer.add_head_count_kv([0, 1])  # a layer with none is a convolution
    writer.add_shortconv_l_cache(3)
    writer.add_layer_norm_rms_eps(1e-5)
    add_tokenizer(writer, model_folder, json.loads((model_folder / "config.json").read_text()))
    feeding = [f"blk.{n}.ffn_{part}" for n in (0, 1) for part in ("gate", "up", "down")]
    attending = [f"blk.1.attn_{part}" for part in ("q", "k", "v", "output")]
    shapes = dict.fromkeys([*feeding, *attending, "blk.0.shortconv.out_proj"], (WIDTH, WIDTH))
    shapes["blk.0.shortconv.in_proj"] = 3 * WIDTH, WIDTH
    shapes |= {"blk.0.shortconv.conv": (WIDTH, 3), "token_embd": (VOCABULARY, WIDTH)}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", random.normal(0, 0.2, shape).astype(np.float32))
    norms = [f"blk.{n}.{part}" for n in (0, 1) for part in ("attn", "ffn")]
    for name in (*norms, "blk.1.attn_q", "blk.1.attn_k", "token_embd"):
        writer.add_tensor(f"{name}_norm.weight", np.ones(WIDTH, np.float32))
    assert_it_works(LlamaNetwork(written(writer, path), threads=1))
