"""From one picture to fitted suggestions: decode, fit, repair the best, and keep the best."""

from collections.abc import Generator

from srtui.engine.search.bench import Trial
from srtui.models.botfip.decoding import confidences, likeliest_trees
from srtui.models.botfip.network import Botfip, Pictures
from srtui.models.botfip.repairs import repairs
from srtui.models.botfip.sifting import Sieve
from srtui.models.botfip.trees import INPUTS, Tree, input_count, symbols_of

# For each suggestion. A fit takes less time than the decoder spends on a tree.
_TREES_DECODED = 6
REPAIRED = 3


def suggestions(
    model: Botfip, picture: Pictures, sieve: Sieve, count: int, repaired: int = REPAIRED
) -> Generator[None, None, list[tuple[Trial, float]]]:
    """Best first, each with the decoder's probability for its trees. It yields as it works."""
    odds = dict(likeliest_trees(model, picture, _TREES_DECODED * count))
    for tree in odds:
        sieve.add(tree, in_any_units=True)
        sieve.add(tree, in_any_units=False)
        yield
    parents: list[Tree] = []
    operators, inputs = model.settings.data.trees.operators, INPUTS[: picture.inputs]
    for _ in range(repaired):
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
    return [
        (trial, sum(odds.get(tree, 0) for tree in dict.fromkeys(trees))) for trial, trees in kept
    ]
