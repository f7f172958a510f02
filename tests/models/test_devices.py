"""The transformers backend on a tiny random Llama. These tests need no network."""

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from srtui.engine.opro.optimiser import Opro
from srtui.models.language import transformers_network
from srtui.models.language.catalogue import ModelChoice
from tests.models.checks import assert_branches_match_whole_lines
from tests.support import RecordingHost, briefing_of, noisy_power_law, problem_of

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.fixture(scope="module")
def tiny_llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: i for i, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>").save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4}
    config = LlamaConfig(vocab_size=264, num_hidden_layers=2, initializer_range=0.05, **sizes)
    LlamaForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(
    params=[
        ("CPU", {torch.float32}),
        ("CPU", {torch.bfloat16}),
        pytest.param(("CUDA", {torch.bfloat16, torch.float16}), marks=needs_gpu),
    ],
    ids=["cpu", "cpu-half", "cuda"],
)
def placement(request, monkeypatch):
    device, precisions = request.param
    if device == "CPU":
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    if torch.float32 not in precisions:
        monkeypatch.setattr(transformers_network, "_LARGEST_FOR_FLOAT32", 0)
    return device, precisions


def test_the_model_takes_its_device_and_precision(tiny_llama, placement):
    device, precisions = placement
    network = transformers_network.TransformersNetwork(tiny_llama, "tiny")
    assert network.description == f"tiny on {device}"
    assert network._model.dtype in precisions and network._model.device.type == device.lower()
    assert_branches_match_whole_lines(network, list(range(20)), correlation=0.995)


def test_even_a_random_model_writes_valid_skeletons(tiny_llama, placement):
    sampler = ModelChoice(str(tiny_llama), threads=1).open(RecordingHost())
    problem = problem_of(noisy_power_law())
    rounds = (Opro(sampler).propose(problem, briefing_of(seed=(seed,))) for seed in range(6))
    assert len({skeleton for skeletons in rounds for skeleton in skeletons if skeleton}) >= 4
