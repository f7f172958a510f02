from collections import Counter

import numpy as np
import pytest
from llguidance import LLTokenizer, TokenizerWrapper

from srtui.engine.errors import SrtuiError
from srtui.engine.opro.sampler import Prompt, Sampling
from srtui.models.language.decoding import BeamSampler


class Letters:
    tokens = (b"a", b"b", b"\n", b"<end>")
    eos_token_id, bos_token_id, special_token_ids = 3, None, (3,)

    def __call__(self, text):
        return [self.tokens.index(bytes([letter])) for letter in text if letter in b"ab\n"]


class Coin:
    """Writes a three times as often as b."""

    description, context, sees, is_on_gpu = "coin", 100, False, False
    can_rewind = True
    vocabulary = LLTokenizer(TokenizerWrapper(Letters()), slices=[])
    logits = np.log([[3, 1, 1, 1]], dtype=np.float32)

    def __init__(self):
        self.prefills = []

    def encode(self, prompt):
        return list(prompt.instruction.encode())

    def prefill(self, kept, tokens):
        self.prefills.append((kept, bytes(tokens)))
        return self.logits

    def extend(self, parents, tokens):
        return self.logits.repeat(len(tokens), axis=0)


def draw(sampler, text="p", count=1, seed=0, temperature=1.0, top_p=1.0, wanted=lambda _: True):
    sampling = Sampling("start: /[ab]{2}\\n/", count, 5, temperature, top_p, 60, seed)
    return list(filter(None, sampler.sample(Prompt(text, ""), sampling, wanted)))


@pytest.mark.parametrize(("temperature", "share"), [(1.0, 0.75), (0.5, 0.9)])
def test_the_first_line_is_a_fair_sample(temperature, share):
    sampler = BeamSampler(Coin())
    firsts = Counter(draw(sampler, "p", 2, seed, temperature)[0] for seed in range(1500))
    assert firsts["aa"] / 1500 == pytest.approx(share**2, abs=0.04)
    assert firsts["ba"] / 1500 == pytest.approx(share * (1 - share), abs=0.03)


def test_lines_are_distinct_and_wanted():
    lines = draw(BeamSampler(Coin()), count=4, wanted=lambda line: line != "aa")
    assert sorted(lines) == ["ab", "ba", "bb"]


def test_the_tail_beyond_top_p_is_a_last_resort():
    sampler = BeamSampler(Coin())
    assert {draw(sampler, count=2, seed=seed, top_p=0.7)[0] for seed in range(50)} == {"aa"}
    assert len(draw(sampler, count=4, top_p=0.7)) == 4


def test_only_the_changed_end_of_a_prompt_is_run_again():
    sampler = BeamSampler(coin := Coin())
    for text in ("data, one", "data, two", "data, two"):
        draw(sampler, text)
    assert coin.prefills == [(0, b"data, one"), (6, b"two"), (8, b"o")]


class Cramped(Coin):
    def __init__(self, room):
        super().__init__()
        self.room = room

    def extend(self, parents, tokens):
        if len(tokens) > self.room:
            raise MemoryError
        return super().extend(parents, tokens)


def test_out_of_memory_the_batch_shrinks_and_the_prompt_is_read_again():
    lines = draw(BeamSampler(coin := Cramped(room=3)), "data", count=4)
    assert len(lines) == 2 and {kept for kept, _ in coin.prefills} == {0}
    with pytest.raises(SrtuiError, match="no memory left"):
        draw(BeamSampler(Cramped(room=0)))


def test_a_model_that_cannot_rewind_reads_each_prompt_from_its_start():
    sampler = BeamSampler(coin := Coin())
    coin.can_rewind = False
    for text in ("one two", "one three"):
        draw(sampler, text)
    assert coin.prefills == [(0, b"one two"), (0, b"one three")]
