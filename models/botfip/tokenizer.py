"""Trees as rows of token numbers.

A row begins with the token of its task, which stands for the affine root, and ends with [EOS].
It has no end marks, since the arities imply them.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from srtui.engine.arrays import Integers
from srtui.models.botfip.settings import TreeRules
from srtui.models.botfip.trees import AFFINE, ARITY, CONSTANT, END, INPUTS

SPECIALS = ("[PAD]", "[CLS]", "[ENC]", "[BOS]", "[EOS]")
PAD, CLS, ENC, BOS, EOS = range(len(SPECIALS))


class Tokenizer:
    def __init__(self, rules: TreeRules) -> None:
        # Sorted, so that a new row in the operator table does not renumber a trained model.
        self.symbols = (*SPECIALS, CONSTANT, *INPUTS, *sorted(rules.operators))
        self.numbers = {symbol: number for number, symbol in enumerate(self.symbols)}
        self.arities = [0, 1, 1, 1, 0, *(ARITY[s] for s in self.symbols[len(SPECIALS) :])]
        self.most_nodes = max(rules.nodes)

    def rows(self, sequences: Sequence[Sequence[str]]) -> Integers:
        """[sequence, most_nodes + 1], for the decoder."""
        rows = np.full((len(sequences), self.most_nodes + 1), PAD)
        for row, sequence in zip(rows, sequences, strict=True):
            body = [self.numbers[symbol] for symbol in sequence[1:] if symbol != END]
            row[: len(body) + 2] = [BOS, *body, EOS]
        return rows

    def sequence(self, row: Iterable[int]) -> list[str]:
        """Without end marks. It may be irregular."""
        tokens = [*row, EOS]
        return [AFFINE, *(self.symbols[token] for token in tokens[1 : tokens.index(EOS)])]
