"""From one picture to fitted suggestions: decode, fit, repair the best, and keep the best."""

from collections import Counter
from collections.abc import Generator

from srtui.engine.search.bench import Trial
from srtui.models.botfip.decoding import confidences, likeliest_trees
from srtui.models.botfip.network import Botfip, Pictures
from srtui.models.botfip.repairs import repairs
from srtui.models.botfip.sifting import Sieve
from srtui.models.botfip.trees import INPUTS, Tree, input_count, symbols_of

# For each suggestion. A fit takes less time than the decoder spends on a tree.
_TREES_DECODED = 6
_REPAIRED = 3


def suggestions(
    model: Botfip, picture: Pictures, sieve: Sieve, count: int
) -> Generator[None, None, list[tuple[Trial, float]]]:
    """Best first, each with its share of the decoder's probability. It yields as it works."""
    odds = dict(likeliest_trees(model, picture, _TREES_DECODED * count))
    for tree in odds:
        sieve.add(tree, in_any_units=True)
        sieve.add(tree, in_any_units=False)
        yield
    parents: list[Tree] = []
    operators, inputs = model.settings.data.trees.operators, INPUTS[: picture.inputs]
    for _ in range(_REPAIRED):
        if (parent := next((t for t in sieve.best_trees() if t not in parents), None)) is None:
            break
        parents.append(parent)
        for tree in repairs(parent, operators, inputs):
            if input_count(tree) and len(symbols_of(tree)) <= model.tokenizer.most_nodes:
                sieve.add(tree, in_any_units=False)
        yield
    kept = yield from sieve.finished(count)
    if repairs_only := [trees[0] for _, trees in kept if odds.keys().isdisjoint(trees)]:
        odds |= zip(repairs_only, confidences(model, picture, repairs_only), strict=True)
    # A tree may lead to several formulas, as it stands, loosened and tidied. They share its odds.
    origins = [(trial, dict.fromkeys(trees)) for trial, trees in kept]
    sharers = Counter(tree for _, trees in origins for tree in trees)
    return [(trial, sum(odds.get(t, 0) / sharers[t] for t in trees)) for trial, trees in origins]
