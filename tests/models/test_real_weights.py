"""Both backends on SmolLM2-135M-Instruct."""

import numpy as np
import pytest

from srtui.engine.opro.optimiser import Opro
from srtui.engine.opro.sampler import Prompt
from srtui.engine.opro.tuning import PAPER
from srtui.models.language.decoding import BeamSampler
from srtui.models.language.llama_network import LlamaNetwork
from srtui.models.language.transformers_network import TransformersNetwork
from tests.models.checks import assert_branches_match_whole_lines, transcript_of
from tests.support import noisy_power_law, problem_of

PROMPT = Prompt("What is the capital of France?", "The capital of France is")


@pytest.fixture(scope="module")
def networks(model_folder, gguf_file):
    # Any part names a split file.
    second_part = gguf_file.with_name(gguf_file.name.replace("-00001-", "-00002-"))
    return {
        "transformers": TransformersNetwork(model_folder, "smol"),
        "llama.cpp": LlamaNetwork(second_part, threads=2),
    }


@pytest.fixture(params=["transformers", "llama.cpp"])
def network(request, networks):
    return networks[request.param]


def test_the_backends_apply_the_same_chat_template(networks):
    one, other = (network.encode(PROMPT) for network in networks.values())
    assert one == other
    assert "<|im_start|>assistant" in networks["transformers"].vocabulary.decode_str(one)


def test_the_model_makes_sense(network):
    logits = network.prefill(0, network.encode(PROMPT))
    assert network.vocabulary.decode_str([int(np.argmax(logits))]) == " Paris"


def test_lines_on_one_cache_do_not_see_each_other(network):
    assert_branches_match_whole_lines(network, network.encode(PROMPT), correlation=0.995)


def test_rounds_give_new_skeletons_and_repeat_with_their_seed(network):
    problem = problem_of(noisy_power_law(rows=10))

    def keys(opro, **briefing):
        answers = transcript_of(opro, problem, seeding=True, **briefing).answers
        return [answer.key for answer in answers if answer.key]

    opro = Opro(BeamSampler(network))
    first = keys(opro)
    second = keys(opro, tried=frozenset(first))
    assert len(set(first + second)) == len(first + second) >= 2 * PAPER.samples
    assert keys(Opro(BeamSampler(network))) == first


def test_the_grammar_takes_any_column_names(network):
    random = np.random.default_rng(0)
    problem = problem_of({name: random.uniform(1, 2, 8) for name in ("c", "Δt", "co", "温度", "y")})
    keys = [a.key for a in transcript_of(Opro(BeamSampler(network)), problem).answers if a.key]
    assert (
        len(keys) >= PAPER.samples and sum(name in " ".join(keys) for name in problem.columns) > 1
    )


def test_it_recalls_laws_under_the_textbook_grammar(network):
    problem = problem_of({"time (s)": [1, 2, 3, 4], "distance fallen (m)": [5, 20, 44, 79]})
    said = transcript_of(Opro(BeamSampler(network)), problem)
    assert "well-known" in said.prompt.reply_start
    assert sum("time" in (answer.key or "") for answer in said.answers) >= PAPER.samples - 1
