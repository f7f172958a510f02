"""Turn a proposal into a candidate: fit it, then score the very formula that will be printed."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from srtui.engine.arrays import Floats, root_mean_square
from srtui.engine.candidate import Candidate, Proposal, rounded
from srtui.engine.data.precision import rounding_error, significant_digits
from srtui.engine.fit.fitter import QUICK, THOROUGH, Fit, Fitter, Guidance
from srtui.engine.formula.tree import Node, constant_names, evaluate, variable_names, with_values
from srtui.engine.noise import Noise, Weighing
from srtui.engine.problem import ARITHMETIC_NOISE, Problem

_FEWEST_DIGITS, _ALL_DIGITS = 4, 17
_ROUNDING_MAY_COST = 1.005
# An input with fewer digits than this was probably set, not rounded.
_MEASURED_DIGITS = 5
_SPARE_ROWS_FOR_EXACT = 3
_WORST_MISS = 50  # times a row's own rounding; the constants' errors reach it too


class Weighed(NamedTuple):
    fit: Fit
    weighing: Weighing
    error: float


class Rows:
    """A problem with its fitter."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem = problem
        self._fitter = Fitter(problem.columns, problem.target.values, problem.weights, seed)

    def fit(
        self, proposal: Proposal, starts: Mapping[str, float], weighing: Weighing
    ) -> Weighed | None:
        by_user, fitter = proposal.source == "user", self._fitter
        if weighing is not self.problem.gauge.unfitted:
            fitter = fitter.reweighted(weighing.weights)
        skeleton, fixed = proposal.skeleton, proposal.fixed
        guidance = Guidance(starts, proposal.bounds, fixed)
        fit = fitter.fit(skeleton, guidance, THOROUGH if by_user else QUICK)
        if fit is None or (fit.fragile and not by_user):
            return None
        if fixed:
            names, values = constant_names(skeleton), fit.values | fixed
            errors = {name: fit.standard_errors.get(name, 0.0) for name in names}
            fit = replace(fit, values={n: values[n] for n in names}, standard_errors=errors)
        return Weighed(fit, weighing, weighing.typical(fit.error))

    def settled_fit(self, proposal: Proposal) -> Weighed | None:
        """Under the noise that its own residuals show, if the loss leaves that open."""
        gauge, skeleton, starts = self.problem.gauge, proposal.skeleton, proposal.starts

        def predict(values: Mapping[str, float]) -> Floats:
            return self.problem.predict(with_values(skeleton, values))

        def settled(weighing: Weighing) -> Weighed | None:
            first = self.fit(proposal, starts, weighing)
            if first is None or not self.problem.infers_noise:
                return first
            return gauge.settle(
                first,
                lambda last: predict(last.fit.values),
                lambda last, weighing: self.fit(proposal, last.fit.values, weighing),
            )

        is_fitted = proposal.source != "user" and starts.keys() >= set(constant_names(skeleton))
        guesses = [gauge.likeliest(predict(starts))] if is_fitted else gauge.first_guesses()
        return min(filter(None, map(settled, guesses)), key=lambda fit: fit.error, default=None)


class Assessor:
    def __init__(self, problem: Problem, seed: int) -> None:
        self._problem = problem
        target = problem.target.values
        self._all = Rows(problem, seed)
        self._seen = Rows(problem.for_sources, seed) if len(problem.held_out) else self._all
        self._deviation = root_mean_square(target - target.mean()) if np.ptp(target) else 0.0
        sample = problem.sample
        sizes = np.abs(sample.target.values)
        arithmetic = 10 * ARITHMETIC_NOISE * (sizes + (np.median(sizes) or sizes.max()))
        self._target_noise = rounding_error(sample.target.values) + arithmetic
        self._input_rounding = {
            symbol: rounding_error(values)
            for symbol, values in sample.columns.items()
            if significant_digits(values) >= _MEASURED_DIGITS
        }

    def assess(self, proposal: Proposal) -> Candidate | None:
        """None if it is undefined on the data or, from a source, too loose to mean anything."""
        with np.errstate(all="ignore"):
            return self._assess(proposal)

    def _assess(self, proposal: Proposal) -> Candidate | None:
        problem, skeleton = self._problem, proposal.skeleton
        spare_rows = problem.rows - len(constant_names(skeleton)) + len(proposal.fixed)
        if spare_rows < 1 and proposal.source != "user":
            return None
        found, held_out_error = self._seen.settled_fit(proposal), None
        if found and self._seen is not self._all:
            found, held_out_error = self._on_all_rows(proposal, found)
        if found is None:
            return None
        fit, weighing, _ = found
        formula = with_values(skeleton, fit.values)
        predicted = problem.predict(formula)
        error = weighing.typical(problem.error_of(predicted, weighing.weights))
        rms = root_mean_square(predicted - problem.target.values)
        if not math.isfinite(error + rms):
            return None
        # Data written with two digits is met to its rounding by many a wrong formula.
        exact = (
            spare_rows >= min(_SPARE_ROWS_FOR_EXACT, problem.rows - 1)
            and error * math.sqrt(problem.rows / spare_rows) <= 1e-2 * problem.spread
            and self._is_rounding(
                formula, problem.error_of(predicted) * math.sqrt(problem.rows / spare_rows)
            )
        )
        misfit = min(rms / self._deviation, 1e150) if self._deviation else float(not exact)
        return Candidate(
            skeleton,
            proposal.source,
            values=fit.values,
            standard_errors=fit.standard_errors,
            error=error,
            rms=rms,
            r2=1 - misfit**2,
            digits=self._digits_needed(skeleton, fit.values, weighing.noise),
            exact=exact,
            noise=weighing.noise,
            strain=min(fit.strain, 1e3),
            outliers=round((1 - weighing.inliers) * problem.rows),
            held_out_error=held_out_error,
            bounds=proposal.bounds,
            suggestion=proposal.suggestion,
        )

    def _on_all_rows(
        self, proposal: Proposal, seen: Weighed
    ) -> tuple[Weighed | None, float | None]:
        """The fit carried on to every row, and its error on the held-out rows before that."""
        problem, held_out = self._problem, self._problem.held_out
        predicted = problem.predict(with_values(proposal.skeleton, seen.fit.values))
        weighing = problem.gauge.likeliest(predicted, like=seen.weighing.noise)
        # No larger a share of them may be outliers than of the rows that the fit saw.
        weights = problem.gauge.weighing(replace(weighing.noise, limit=None), predicted).weights
        misses = np.sort(np.abs(predicted - problem.target.values)[held_out] * weights[held_out])
        allowed = math.ceil((1 - seen.weighing.inliers) * len(misses))
        dropped = min(allowed, int(np.sum(weighing.weights[held_out] == 0)))
        error = root_mean_square(misses[: len(misses) - dropped])
        found = self._all.fit(proposal, seen.fit.values, weighing)
        return found, error if math.isfinite(error) else None

    def _is_rounding(self, formula: Node, scatter: float) -> bool:
        sample = self._problem.sample
        noise = self._target_noise
        predicted = sample.predict(formula)
        for symbol in variable_names(formula) & self._input_rounding.keys():
            nudged = {symbol: sample.columns[symbol] + self._input_rounding[symbol]}
            shift = evaluate(formula, sample.columns | nudged, sample.rows) - predicted
            noise = np.hypot(noise, np.nan_to_num(shift, posinf=0, neginf=0))
        # The largest rows set the scatter, and must not hide a miss in the smallest.
        misses = np.abs(predicted - sample.target.values)
        return scatter <= 1.3 * root_mean_square(noise * sample.weights) and bool(
            np.all(misses <= _WORST_MISS * noise)
        )

    def _digits_needed(self, skeleton: Node, values: dict[str, float], noise: Noise) -> int:
        sample = self._problem.sample
        weights = sample.gauge.weighing(
            noise, sample.predict(with_values(skeleton, values))
        ).weights

        def error_with(digits: int) -> float:
            return sample.error_of(
                sample.predict(with_values(skeleton, rounded(values, digits))), weights
            )

        allowed = _ROUNDING_MAY_COST * error_with(_ALL_DIGITS) + sample.finest
        fewer = range(_FEWEST_DIGITS, _ALL_DIGITS)
        return next((digits for digits in fewer if error_with(digits) <= allowed), _ALL_DIGITS)
