import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srtui.engine.formula.operators import OPERATORS
from srtui.engine.formula.printing import to_text
from srtui.engine.formula.tree import Number
from srtui.models.botfip.data.growing import Grower
from srtui.models.botfip.data.pairs import values_of
from srtui.models.botfip.data.sampling import any_experiment, draw_sample
from srtui.models.botfip.evaluation.sequences import likeness
from srtui.models.botfip.settings import read_settings
from srtui.models.botfip.tokenizer import Tokenizer
from srtui.models.botfip.trees import (
    ARITY,
    END,
    Tree,
    breadth_first,
    family_of,
    formula_of,
    input_count,
    sequence_of,
    symbols_of,
    tree_of,
)

RULES = {preset: read_settings(preset).data.trees for preset in ("shipped", "paper")}


def tree(text):
    return tree_of(text.split())


def test_the_sequence_is_breadth_first_with_its_constants_apart():
    ratio = tree("affine / x1 x2")
    assert " ".join(sequence_of(ratio)) == "affine end / end x1 x2 end end end"
    deep = tree("affine - sin * x1 C affine x2")
    formula = formula_of(deep, map(Number, [2, 3, 5, 7, 11]))
    assert to_text(formula) == "2*(sin(x1) - 5*(7*x2 + 11)) + 3"


@pytest.mark.parametrize("preset", RULES)
def test_grown_trees_keep_the_rules_and_survive_their_sequences(preset):
    rules, tokenizer = RULES[preset], Tokenizer(RULES[preset])
    grower = Grower(rules, random.Random(0))
    for nodes in sorted(rules.nodes)[2:]:
        for inputs in (1, 2) * 15:
            grown = grower.tree(nodes, inputs)
            assert (len(symbols_of(grown)), input_count(grown)) == (nodes, inputs)
            assert grown.symbol == "affine"
            assert tree_of(sequence_of(grown)) == grown
            assert tree_of(tokenizer.sequence(tokenizer.rows([sequence_of(grown)])[0])) == grown
            uses = Counter(s for s in symbols_of(grown)[1:] if ARITY[s] == 1)
            assert max(uses.values(), default=0) <= rules.most_repeats
            for node in breadth_first(grown)[1:]:
                chain = [node]
                while len(chain[-1].children) == 1:
                    chain.append(chain[-1].children[0])
                assert len(chain) - 1 <= rules.longest_chain
                assert not {(a.symbol, b.symbol) for a, b in pairwise(chain)} & {
                    *rules.banned_neighbours
                }


@given(st.lists(st.sampled_from(["affine", "+", "sin", "x1", "C", END, "[EOS]"]), max_size=9))
def test_a_sequence_is_irregular_or_comes_back_whole(sequence):
    if found := tree_of(sequence):
        assert sequence in (sequence_of(found), symbols_of(found))


@pytest.mark.parametrize("text", ["", "affine", "affine x1 x1", "x1 + x1 x1", "affine end x1 end"])
def test_irregular_sequences(text):
    assert tree(text) is None


def test_a_tree_too_deep_to_work_with_is_irregular():
    assert family_of(tree("affine " * 30 + "x1")) and tree("affine " * 31 + "x1") is None


def test_any_operator_of_the_table_may_be_in_the_vocabulary():
    changed = read_settings("paper", ("data.trees.operators={erf: 1, '**': 1}",)).data.trees
    assert {"erf", "**"} <= set(Tokenizer(changed).symbols)
    assert OPERATORS.keys() <= ARITY.keys()


def test_a_samples_constants_give_its_values_and_flat_or_undefined_trees_give_none():
    grower, chance = Grower(RULES["shipped"], random.Random(1)), np.random.default_rng(1)
    trees = [grower.any_tree() for _ in range(150)]
    samples = [(t, draw_sample(t, 3, any_experiment(chance), chance)) for t in trees]
    assert sum(sample is not None for _, sample in samples) > 140
    for grown, sample in samples:
        if sample:
            assert values_of(grown, sample.constants, sample.inputs) == pytest.approx(sample.exact)
    for text in ("affine - x1 x1", "affine sqrt neg exp x1"):
        assert draw_sample(tree(text), 3, any_experiment(chance), chance) is None


def test_a_family_is_a_formula_in_any_units():
    assert family_of(tree("affine sin x1")) == family_of(tree("affine sin * x1 C"))
    assert family_of(tree("affine sin x1")) != family_of(tree("affine sin square x1"))


def test_the_papers_similarities():
    truth = Tree("affine", (tree("/ x1 x2"),))
    assert likeness(["affine", "/", "x1", "x2"], truth) == (1, 1, 1)
    # One symbol of nine, and one character of C*x1/x2 + C.
    assert likeness(["affine", "*", "x1", "x2"], truth) == pytest.approx((1, 8 / 9, 10 / 11))
    assert likeness(["affine", "/", "x1"], truth) == (0, 3 / 4, 0)
