import random

import pytest

from tests.fuzzing import TARGETS, is_taken


@pytest.mark.parametrize("target", TARGETS)
def test_mutated_input_is_refused_or_survives_being_used(target, tmp_path):
    draw, use = TARGETS[target]
    chance = random.Random(0)
    assert {is_taken(use, draw(chance), tmp_path) for _ in range(300)} == {True, False}
