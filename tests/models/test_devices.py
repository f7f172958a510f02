"""The transformers backend on a tiny random Llama. These tests need no network."""

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    AutoTokenizer,
    CLIPVisionConfig,
    LlamaConfig,
    LlamaForCausalLM,
    LlavaNextConfig,
    LlavaNextForConditionalGeneration,
    LlavaNextImageProcessorPil,
    LlavaNextProcessor,
    PreTrainedTokenizerFast,
)

from srtui.engine.opro.optimiser import Opro
from srtui.models.language import transformers_network
from srtui.models.language.catalogue import ModelChoice
from srtui.models.language.decoding import BeamSampler
from tests.models.checks import assert_branches_match_whole_lines, transcript_of
from tests.support import RecordingHost, noisy_power_law, problem_of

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
    assert network.is_on_gpu == (device == "CUDA")
    assert network._model.dtype in precisions and network._model.device.type == device.lower()
    assert_branches_match_whole_lines(network, list(range(20)), correlation=0.995)


def test_even_a_random_model_writes_valid_skeletons(tiny_llama, placement):
    sampler = ModelChoice(str(tiny_llama), threads=1).open(RecordingHost())
    problem = problem_of(noisy_power_law())
    rounds = (transcript_of(Opro(sampler), problem, seed=(seed,)) for seed in range(6))
    assert len({answer.key for said in rounds for answer in said.answers if answer.key}) >= 4


@needs_gpu
def test_with_the_gpu_nearly_full_a_round_goes_on_in_smaller_batches(tiny_llama):
    network = transformers_network.TransformersNetwork(tiny_llama, "tiny")
    sampler, problem = BeamSampler(network), problem_of(noisy_power_law())
    transcript_of(Opro(sampler), problem)  # CUDA sets its own memory aside at the first call
    forward = network._model.forward

    def greedy(input_ids, **options):
        torch.empty(input_ids.shape[1], 2**22, dtype=torch.uint8, device="cuda")
        return forward(input_ids=input_ids, **options)

    network._model.forward = greedy
    torch.cuda.empty_cache()
    room = torch.cuda.memory_reserved() + 100 * 2**22
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
    try:
        sampler = BeamSampler(network)
        assert transcript_of(Opro(sampler), problem).answers and sampler._most_lines < 8
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def test_llava_next_loads_by_its_folder_and_sees(tiny_llama, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny_llama)
    tokenizer.add_special_tokens({"additional_special_tokens": ["<image>"]})
    grids = {"image_grid_pinpoints": [[32, 64], [64, 32], [64, 64]]}
    sizes = {"size": {"shortest_edge": 32}, "crop_size": {"height": 32, "width": 32}}
    LlavaNextProcessor(
        LlavaNextImageProcessorPil(**sizes, **grids),
        tokenizer,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template="{% for p in messages[0].content %}{{ p.text or '<image>' }}{% endfor %}",
    ).save_pretrained(tmp_path)
    eye = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "patch_size": 8}
    config = LlavaNextConfig(
        vision_config=CLIPVisionConfig(image_size=32, num_hidden_layers=2, **eye),
        text_config=LlamaConfig.from_pretrained(tiny_llama),
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
        **grids,
    )
    LlavaNextForConditionalGeneration(config).save_pretrained(tmp_path)
    sampler = ModelChoice(str(tmp_path), threads=1).open(RecordingHost())
    said = transcript_of(Opro(sampler), problem_of(noisy_power_law()))
    assert said.prompt.picture and said.answers
    assert sum(token < 0 for token in sampler._network.encode(said.prompt)) == 16 + 8 * 9
