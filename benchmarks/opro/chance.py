"""The control: the same loop, with lines drawn at random from the grammar in place of a model's."""

import numpy as np

from srtui.engine.formula.operators import FUNCTIONS
from srtui.engine.opro.grammar import example_line

_MOST_DRAWS = 20  # for each line that is wanted


class Chance:
    """It draws as the prompt's own examples are drawn, so it shows what a model adds to them."""

    description, context, sees = "chance", 10**9, False

    def __init__(self, symbols, lines, host):
        self._symbols, self._lines = symbols, lines

    def count_tokens(self, prompt):
        return 0

    def sample(self, prompt, sampling, is_wanted):
        random = np.random.default_rng(sampling.seed)
        missing = int(self._lines + random.random())  # so that the mean is the model's
        for _ in range(_MOST_DRAWS * missing):
            line = example_line(self._symbols, "c", random, FUNCTIONS)
            if missing and is_wanted(line):
                missing -= 1
                yield line
