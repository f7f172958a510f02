"""Turn a proposal into a candidate: fit it, then score the very formula that will be printed."""

import math

import numpy as np

from srtui.engine.arrays import root_mean_square
from srtui.engine.candidate import Candidate, Proposal, rounded
from srtui.engine.data.precision import rounding_error, significant_digits
from srtui.engine.fit.fitter import QUICK, THOROUGH, Fitter, Guidance
from srtui.engine.formula.tree import Node, constant_names, evaluate, variable_names, with_values
from srtui.engine.problem import Problem
from srtui.engine.ranking import ARITHMETIC_NOISE

_FEWEST_DIGITS, _ALL_DIGITS = 4, 17
_ROUNDING_MAY_COST = 1.005
# An input with fewer digits than this was probably set, not rounded.
_MEASURED_DIGITS = 5
_SPARE_ROWS_FOR_EXACT = 3
_WORST_MISS = 50  # times a row's own rounding; the constants' errors reach it too


class Assessor:
    def __init__(self, problem: Problem, seed: int) -> None:
        self._problem = problem
        target = problem.target.values
        self._fitter = Fitter(problem.columns, target, problem.weights, seed)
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
        problem, skeleton = self._problem, proposal.skeleton
        by_user = proposal.source == "user"
        spare_rows = problem.rows - len(constant_names(skeleton))
        if spare_rows < 1 and not by_user:
            return None
        fit = self._fitter.fit(skeleton, Guidance(proposal.starts), THOROUGH if by_user else QUICK)
        if fit is None or (fit.fragile and not by_user):
            return None
        formula = with_values(skeleton, fit.values)
        predicted = problem.predict(formula)
        error = problem.error_of(predicted)
        if not math.isfinite(error):
            return None
        rms = root_mean_square(predicted - problem.target.values)
        exact = spare_rows >= min(_SPARE_ROWS_FOR_EXACT, problem.rows - 1) and self._is_rounding(
            formula, error * math.sqrt(problem.rows / spare_rows)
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
            digits=self._digits_needed(skeleton, fit.values),
            exact=exact,
        )

    def _is_rounding(self, formula: Node, scatter: float) -> bool:
        sample = self._problem.sample
        # Data written with two digits is met to its rounding by many a wrong formula.
        if scatter > 1e-2 * sample.spread:
            return False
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

    def _digits_needed(self, skeleton: Node, values: dict[str, float]) -> int:
        sample = self._problem.sample

        def error_with(digits: int) -> float:
            return sample.error_of(sample.predict(with_values(skeleton, rounded(values, digits))))

        allowed = _ROUNDING_MAY_COST * error_with(_ALL_DIGITS) + ARITHMETIC_NOISE * sample.magnitude
        fewer = range(_FEWEST_DIGITS, _ALL_DIGITS)
        return next((digits for digits in fewer if error_with(digits) <= allowed), _ALL_DIGITS)
