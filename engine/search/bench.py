"""Fit shapes on one set of rows, and score them as the trajectory would."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from srtui.engine.aim import Limits
from srtui.engine.arrays import Floats, typical_size
from srtui.engine.candidate import Candidate, Proposal
from srtui.engine.complexity import complexity
from srtui.engine.fit.fitter import Fitter, Guidance
from srtui.engine.fit.race import Effort
from srtui.engine.formula.tree import renamed, size, variable_names
from srtui.engine.noise import Weighing, telling_sizes
from srtui.engine.problem import Problem
from srtui.engine.ranking import DIGIT_SHARE, length_of
from srtui.engine.search.calculus import sum_values, term_values
from srtui.engine.search.centres import centred
from srtui.engine.search.shape import (
    Factor,
    Shape,
    Term,
    inputs_for,
    key_of_shape,
    loosened,
    product,
    scaled,
    total,
)
from srtui.engine.search.spelling import refilled, to_shape, to_tree
from srtui.engine.source_names import Source

# Enough to tell whether a shape is worth keeping, and enough to tell it from its closest rivals.
ROUGH = Effort(starts=3, heat_steps=20, final_steps=2, tolerance=1e-4)
FINE = Effort(starts=3, heat_steps=5, final_steps=80, tolerance=1e-9)
_MOST_CONSTANTS = 24
_PROBE_ROWS = 15
_TIDIED_AWAY = 8  # nodes, by which a shape on its way to a smaller one may pass the user's limit


@dataclass(frozen=True, eq=False)
class Trial:
    """A fitted shape."""

    shape: Shape
    standard_errors: list[float]  # in the order of `refilled`; inf where the rows cannot say
    weighing: Weighing
    error: float
    complexity: float
    length: float  # of its description
    round_constants: int  # those that are close to 1, 2 or a half

    @cached_property
    def key(self) -> str:
        return key_of_shape(self.shape)


def unless_out_of_range() -> AbstractContextManager[None]:
    """Python's floats raise where NumPy's turn infinite. Such a shape is of no use."""
    return suppress(ArithmeticError, np.linalg.LinAlgError)


class Bench:
    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem = problem
        self.columns = problem.columns
        self.target = problem.target.values
        self.inputs = inputs_for(self.columns)
        self.sizes = {name: typical_size(values) for name, values in self.columns.items()}
        self.names = list(islice(problem.constant_names(), 1000))
        self.fits = 0
        self._probe_rows = self.first_rows(_PROBE_ROWS)
        self._weighing = problem.gauge.unfitted
        self._fitter = Fitter(self.columns, self.target, problem.weights, seed)

    def variable(self, name: str, power: float = 1.0) -> Term:
        return product(1.0, [Factor(self.inputs[name], power)], False)

    def first_rows(self, count: int) -> dict[str, Floats]:
        return {name: values[:count] for name, values in self.columns.items()}

    def predict(self, shape: Shape) -> Floats:
        return np.broadcast_to(sum_values(shape, self.columns), self.target.shape)

    def probe(self, term: Term) -> Floats:
        """Its values on a few rows."""
        values: Floats = np.atleast_1d(term_values(term, self._probe_rows))
        return values

    def matched(self, term: Term, other: Term) -> Term:
        """`term`, scaled to be about as large as `other`."""
        ratios = np.sort(self.probe(other) / self.probe(term))
        ratio = float(ratios[len(ratios) // 2])
        return scaled(term, ratio if 0 < abs(ratio) < math.inf else 1.0)

    def fit(
        self,
        shape: Shape,
        weighing: Weighing,
        effort: Effort = ROUGH,
        hopeless: Callable[[float], float] | None = None,
    ) -> Trial | None:
        """From the shape's own values. None if it is undefined, or says nothing for certain.

        Also None if its error is above `hopeless` for its complexity.
        """
        skeleton, starts = to_tree(shape, self.names)
        limits = self.problem.aim.limits
        if limits.consistent_units and self.problem.dimensions.fault(skeleton, starts):
            loose = loosened(shape)  # a free scale can carry the unit that is missing
            is_same = key_of_shape(loose) == key_of_shape(shape)
            return None if is_same else self.fit(loose, weighing, effort, hopeless)
        if limits.banned_in(skeleton) or (
            limits.most_size and size(skeleton) > limits.most_size + _TIDIED_AWAY
        ):
            return None
        if not shape or len(starts) > min(
            _MOST_CONSTANTS, max(2, self.problem.rows * weighing.inliers - 2)
        ):
            return None
        if weighing is not self._weighing:
            self._weighing, self._fitter = weighing, self._fitter.reweighted(weighing.weights)
        self.fits += 1
        form = complexity(skeleton, starts, self.problem.spans)
        worst = weighing.weighted(hopeless(form)) if hopeless else math.inf
        if not worst > 0:
            return None
        fit = self._fitter.fit(skeleton, Guidance(starts), effort, worst)
        if fit is None or fit.fragile:
            return None
        error = max(weighing.typical(fit.error), self.problem.finest / 2)
        errors = (fit.standard_errors[name] for name in starts)
        form = complexity(skeleton, fit.values, self.problem.spans) + DIGIT_SHARE * fit.strain
        values = [fit.values[name] for name in starts]
        return Trial(
            refilled(shape, iter(values)),
            [math.inf if spread is None else spread for spread in errors],
            weighing,
            error,
            form,
            length_of(error, len(starts), form, self.problem),
            sum(map(_looks_round, values)),
        )

    def adopted(self, candidate: Candidate) -> Trial | None:
        shape = to_shape(candidate.skeleton, candidate.values, self.inputs)
        return self.fit(shape, self.problem.gauge.likeliest(self.predict(shape)), FINE)

    def within_limits(self, trial: Trial) -> Trial | None:
        """With a term for each required input that it lacks. None if it breaks another limit."""
        if self.problem.aim.limits == Limits():
            return trial
        used = variable_names(to_tree(trial.shape, self.names)[0])
        if missing := [name for name in self.problem.aim.limits.required if name not in used]:
            terms = [scaled(self.variable(name), 0.0) for name in missing]
            if (fuller := self.fit(total([*trial.shape, *terms]), trial.weighing, FINE)) is None:
                return None
            trial = fuller
        return None if self.problem.breach(*to_tree(trial.shape, self.names)) else trial

    def proposal(self, trial: Trial, source: Source) -> Proposal:
        skeleton, starts = to_tree(trial.shape, self.names)
        skeleton, starts = renamed(centred(skeleton, starts), starts, self.names)
        return Proposal(skeleton, source, starts=starts)

    def polished(self, trial: Trial) -> Trial:
        """Fitted to the end, under the noise that its own residuals show."""

        def refit(last: Trial, weighing: Weighing) -> Trial | None:
            return self.fit(last.shape, weighing, FINE)

        return self.problem.gauge.settle(trial, lambda fit: self.predict(fit.shape), refit) or trial

    def relative_weights(self, floor: float) -> Floats:
        """By the target's own size, but the same for that share of the smallest rows."""
        sizes = np.sort(telling_sizes(self.target))
        return 1 / np.maximum(
            np.abs(self.target), sizes[int(floor * len(sizes))] if len(sizes) else 1
        )


def _looks_round(value: float) -> bool:
    size = abs(value)
    return abs(size - 1) < 0.04 or abs(size - 2) < 0.02 or abs(size - 0.5) < 0.005
