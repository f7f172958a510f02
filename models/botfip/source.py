"""Botfip as a source of formulas: it looks at the target, then at what the best fit leaves."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from srtui.engine.arrays import Floats
from srtui.engine.candidate import Proposal, Suggestion
from srtui.engine.errors import SrtuiError
from srtui.engine.fit.precompile import precompile
from srtui.engine.problem import Problem
from srtui.engine.proposer import Briefing, Host
from srtui.engine.search.bench import Bench, Trial
from srtui.engine.search.shape import Shape
from srtui.models.botfip.checkpoint import SHIPPED, load_model
from srtui.models.botfip.network import Pictures
from srtui.models.botfip.row_pictures import row_picture
from srtui.models.botfip.sifting import Sieve
from srtui.models.botfip.suggesting import suggestions
from srtui.models.botfip.telling import most_telling

SUGGESTIONS = 64
_FOR_A_SECOND_LOOK = 16
_PICTURED_ROWS, _FITTED_ROWS = 500, 1000
_MOST_RESIDUAL_LOOKS = 2


class BotfipSource:
    description = "ready"

    def __init__(self, checkpoint: Path | None, host: Host) -> None:
        self._model = load_model(checkpoint or SHIPPED)
        if self._model.settings.data.pictures != "rows":
            raise SrtuiError(f"{checkpoint} was trained on grids, and cannot read a table's rows")
        # One picture is too small a job for a GPU, or for threads that share their cores.
        torch.set_num_threads(1)
        precompile(host.report)
        np.seterr(all="ignore")
        self.fits = 0

    def propose(self, problem: Problem, briefing: Briefing) -> Iterator[Proposal | None]:
        bench = Bench(problem.first_rows(_FITTED_ROWS), briefing.seed[0])
        if not np.ptp(bench.target):
            return
        fits = [bench.adopted(candidate) for candidate in briefing.best[:1]]
        looks = [choice.inputs for choice in most_telling(bench.columns, bench.target)]
        # A weak second input may escape the test, so where there are only two, both are shown.
        shows_both = len(bench.columns) == 2 and list(map(len, looks)) == [1, 2]
        counts = [_FOR_A_SECOND_LOOK, SUGGESTIONS] if shows_both else [SUGGESTIONS]
        for inputs, count in zip(looks, counts, strict=False):
            fits.append((yield from self._look(bench, inputs, (), bench.target, count)))
        explained = None
        for _ in range(_MOST_RESIDUAL_LOOKS):
            best = min(filter(None, fits), key=lambda trial: trial.length, default=None)
            if best is None or best is explained or best.error <= problem.finest:
                break
            explained, residuals = best, bench.target - bench.predict(best.shape)
            for choice in most_telling(bench.columns, residuals)[:1]:
                if choice.is_clear:
                    look = self._look(
                        bench, choice.inputs, best.shape, residuals, _FOR_A_SECOND_LOOK
                    )
                    fits.append((yield from look))
        self.fits += bench.fits

    def _look(
        self, bench: Bench, inputs: tuple[str, ...], base: Shape, values: Floats, count: int
    ) -> Generator[Proposal | None, None, Trial | None]:
        """Suggest what to add to `base` so as to explain `values`. It returns the best fit."""
        rows = np.random.default_rng(0).permutation(len(values))[:_PICTURED_ROWS]
        columns = np.array([bench.columns[name][rows] for name in inputs])
        if not np.ptp([*columns, values[rows]], axis=1).all():
            return None
        picture = Pictures.of_one(row_picture(columns, values[rows]))
        kept = yield from suggestions(self._model, picture, Sieve(bench, inputs, base), count)
        for place, (trial, confidence) in enumerate(kept):
            suggestion = Suggestion(confidence, inputs, is_of_residual=bool(base))
            yield replace(bench.proposal(trial, "botfip"), is_lead=not place, suggestion=suggestion)
        return kept[0][0] if kept else None
