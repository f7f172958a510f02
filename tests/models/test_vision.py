"""SmolVLM-256M-Instruct, on real weights."""

import numpy as np
import pytest

from srtui.engine.opro.optimiser import Opro
from srtui.engine.opro.pictures import picture_of
from srtui.engine.opro.sampler import Prompt
from srtui.engine.opro.tuning import PAPER
from srtui.models.language.catalogue import ModelChoice
from tests.models.checks import assert_branches_match_whole_lines, transcript_of
from tests.support import RecordingHost, candidate_of, problem_of

X = np.linspace(0, 9, 30)
WAVE, LINE = (problem_of({"x": X, "y": y}) for y in (np.sin(X), 2 * X + 1))


@pytest.fixture(scope="module")
def sampler():
    return ModelChoice("HuggingFaceTB/SmolVLM-256M-Instruct", threads=1).open(RecordingHost())


def logits_for(sampler, picture):
    """Through the cache, which must not take one picture for another."""
    prompt = Prompt("Which colours are in the plot?", "The plot has blue dots and a", picture)
    reading = sampler._read(sampler._network.encode(prompt))
    with pytest.raises(StopIteration) as end:
        while True:
            next(reading)
    return end.value.value[0]


def test_the_picture_changes_what_the_model_sees(sampler):
    bare, fitted = (picture_of(LINE, best)[0] for best in (None, candidate_of(LINE, "c*x")))
    without, with_line, again = (logits_for(sampler, p) for p in (bare, fitted, fitted))
    [green] = sampler._network.vocabulary.tokenize_str(" green")
    assert with_line[green] - with_line.max() > without[green] - without.max() + 1
    assert np.corrcoef(with_line, again)[0, 1] > 0.999


def test_a_round_with_a_picture_gives_skeletons(sampler):
    said = transcript_of(Opro(sampler), WAVE, best=(candidate_of(WAVE, "c*x + c"),))
    assert said.prompt.picture and sum(bool(a.key) for a in said.answers) >= PAPER.samples
    assert_branches_match_whole_lines(sampler._network, list(range(100, 120)), correlation=0.995)
