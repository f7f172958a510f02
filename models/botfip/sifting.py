"""From the decoder's trees to fitted formulas in the file's own units."""

import math
from collections import defaultdict
from collections.abc import Generator, Sequence

from srtui.engine.fit.race import Effort
from srtui.engine.formula.tree import constant_names
from srtui.engine.search.bench import Bench, Trial, unless_out_of_range
from srtui.engine.search.shape import Shape, key_of_shape, loosened, total
from srtui.engine.search.spelling import to_shape
from srtui.engine.search.tidy import tidied
from srtui.models.botfip.decoding import Guess
from srtui.models.botfip.trees import INPUTS, Tree, skeleton_of

TREES_DECODED = 3  # for each suggestion, since many are one formula in other spellings
_EFFORT = Effort(starts=5, heat_steps=15, final_steps=20, tolerance=1e-5)
_TIDIED, _THOROUGHLY_TIDIED = 8, 2


def sifted(
    bench: Bench, guesses: Sequence[Guess], inputs: Sequence[str], base: Shape, count: int
) -> Generator[None, None, list[tuple[Trial, float]]]:
    """The best `count` fits of `base` plus a tree, each with its confidence. It yields as it works.

    The picture has no units, so a tree is fitted both as it stands and with every scale free.
    Trees that are then the same formula make one suggestion, and pool their confidence.
    """
    weighing = bench.problem.gauge.first_guesses()[-1]
    confidences: dict[str, float] = defaultdict(float)
    families: dict[str, list[Trial]] = defaultdict(list)
    tried: set[str] = set()
    for tree, confidence in guesses:
        with unless_out_of_range():
            literal = total([*base, *_shape_of(tree, inputs, bench, False)])
            general = loosened(total([*base, *_shape_of(tree, inputs, bench, True)]))
            confidences[family := key_of_shape(general)] += confidence
            for shape in (general, literal):
                if (key := key_of_shape(shape)) not in tried:
                    tried.add(key)
                    families[family] += filter(None, [bench.fit(shape, weighing, _EFFORT)])
        yield
    best = [(min(fits, key=_length), confidences[key]) for key, fits in families.items() if fits]
    finished: dict[str, tuple[Trial, float]] = {}
    for place, (trial, confidence) in enumerate(sorted(best, key=lambda pair: pair[0].length)):
        if place < _TIDIED:
            with unless_out_of_range():
                trial = tidied(bench, bench.polished(trial), place < _THOROUGHLY_TIDIED)
            yield
        earlier, pooled = finished.get(trial.key, (trial, 0.0))
        finished[trial.key] = min(earlier, trial, key=_length), pooled + confidence
    return sorted(finished.values(), key=lambda pair: pair[0].length)[:count]


def _shape_of(tree: Tree, inputs: Sequence[str], bench: Bench, in_any_units: bool) -> Shape:
    skeleton = skeleton_of(tree, dict(zip(INPUTS, inputs, strict=False)), in_any_units)
    return to_shape(skeleton, dict.fromkeys(constant_names(skeleton), math.nan), bench.inputs)


def _length(trial: Trial) -> float:
    return trial.length
