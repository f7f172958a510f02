"""From trees to fitted formulas in the file's own units."""

import math
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence

from srtui.engine.fit.race import Effort
from srtui.engine.formula.tree import constant_names
from srtui.engine.search.bench import Bench, Trial, unless_out_of_range
from srtui.engine.search.shape import Shape, key_of_shape, loosened, total
from srtui.engine.search.spelling import to_shape
from srtui.engine.search.tidy import tidied
from srtui.models.botfip.trees import Tree, skeleton_of

_EFFORT = Effort(starts=5, heat_steps=15, final_steps=20, tolerance=1e-5)
_TIDIED, _THOROUGHLY_TIDIED = 8, 2


class Sieve:
    """Fits `base` plus one tree after another, and remembers which trees gave which formula."""

    def __init__(self, bench: Bench, inputs: Sequence[str], base: Shape = ()) -> None:
        self._bench, self._inputs, self._base = bench, inputs, base
        self._weighing = bench.problem.gauge.first_guesses()[-1]
        self._trees: dict[str, list[Tree]] = defaultdict(list)
        self._trials: dict[str, Trial] = {}

    def add(self, tree: Tree, in_any_units: bool) -> None:
        """A picture has no units, so a tree may hold as it stands, or with every scale free."""
        skeleton = skeleton_of(tree, in_any_units, self._inputs)
        unknown = dict.fromkeys(constant_names(skeleton), math.nan)
        with unless_out_of_range():
            shape = total([*self._base, *to_shape(skeleton, unknown, self._bench.inputs)])
            shape = loosened(shape) if in_any_units else shape
            trees = self._trees[key := key_of_shape(shape)]
            trees.append(tree)
            if len(trees) == 1 and (trial := self._bench.fit(shape, self._weighing, _EFFORT)):
                self._trials[key] = trial

    def best_trees(self) -> Iterator[Tree]:
        return (self._trees[key][0] for key in self._ranked())

    def finished(self, count: int) -> Generator[None, None, list[tuple[Trial, list[Tree]]]]:
        """The best fits, each with its trees. It yields as it works.

        The very best come both tidied and as they are, since tidying drops what the noise hides.
        """
        bench = self._bench
        for place, key in enumerate(self._ranked()[:_TIDIED]):
            with unless_out_of_range():
                self._trials[key] = polished = bench.polished(self._trials[key])
                tidy = tidied(bench, polished, thorough=place < _THOROUGHLY_TIDIED)
                self._trials[tidy.key] = min(tidy, self._trials.get(tidy.key, tidy), key=_length)
                self._trees[tidy.key] = self._trees[tidy.key] + self._trees[key]
            yield
        return [(self._trials[key], self._trees[key]) for key in self._ranked()[:count]]

    def _ranked(self) -> list[str]:
        return sorted(self._trials, key=lambda key: self._trials[key].length)


def _length(trial: Trial) -> float:
    return trial.length
