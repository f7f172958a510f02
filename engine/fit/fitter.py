"""Find a skeleton's constants. Every source of formulas goes through this one fitter."""

import math
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np

from srtui.engine.arrays import Floats, Integers, root_mean_square
from srtui.engine.fit.program import OPCODES, assemble
from srtui.engine.fit.race import Effort, race
from srtui.engine.fit.restarts import improve_by_parts, parts_of
from srtui.engine.fit.spectrum import PEAKS, strongest_turns
from srtui.engine.fit.starts import GUIDE_ROWS
from srtui.engine.fit.workspace import LOWER, START, UPPER
from srtui.engine.formula.operators import OPERATORS, Domain
from srtui.engine.formula.tree import (
    Apply,
    Node,
    constant_names,
    evaluate,
    variable_names,
    walk,
    with_values,
)

QUICK = Effort(starts=5, heat_steps=15, final_steps=60, tolerance=1e-9)
# For a formula that the user gave, where the last digits matter and a millisecond does not.
THOROUGH = Effort(starts=40, heat_steps=100, final_steps=2000, tolerance=1e-18, restarts=80)
_SURVEY_STEPS, _SURVEY_TOLERANCE = 30, 1e-6  # enough to tell one valley from another
_RESTART = Effort(starts=5, heat_steps=15, final_steps=15, tolerance=1e-5)
_RESTART_ROWS = 512
_ORDERED_AT_ONCE = 20_000  # rows, which is more than a spectrum or a source takes

_EASY_LEVERAGE = 10  # times the target
_EPSILON = float(np.finfo(np.float64).eps)
_ANGLES = frozenset(name for name, operator in OPERATORS.items() if operator.domain is Domain.ANGLE)
_ANGLE_OPCODES = frozenset(OPCODES[name] for name in _ANGLES)


@dataclass(frozen=True)
class Guidance:
    """What is known about the constants, by name."""

    starts: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    fixed: Mapping[str, float] = field(default_factory=dict)

    def allows(self, values: Mapping[str, float]) -> bool:
        bounded = self.bounds.keys() & values.keys()
        return all(self.bounds[name][0] <= values[name] <= self.bounds[name][1] for name in bounded)


@dataclass(frozen=True)
class Fit:
    values: dict[str, float]  # of the constants that were free
    # From the curvature at the fit and the scatter about it. None where the data cannot say.
    standard_errors: dict[str, float | None]
    error: float  # the root mean square of the weighted residuals
    # Huge terms cancel, so that the values would change with the order of the arithmetic.
    fragile: bool
    # Nats for the extra digits of constants that move the curve by far more than their own share.
    strain: float


class Fitter:
    """Weighted least squares on one set of rows. The same call always gives the same fit."""

    def __init__(
        self, inputs: Mapping[str, Floats], target: Floats, weights: Floats, seed: int = 0
    ) -> None:
        order = _sample_first([target, *inputs.values()], seed)
        self._seed = seed
        self._places = {name: place for place, name in enumerate(inputs)}
        self._inputs = np.empty((len(inputs), len(target)))
        self._target = target[order].astype(np.float64)
        self._order = order
        # Of a large table, a column is put in order only if some formula uses it.
        self._unordered = dict(inputs)
        self._put_in_order(list(inputs), _ORDERED_AT_ONCE)
        self._weigh(weights)
        self._turns = np.zeros((len(inputs), PEAKS))

    def _put_in_order(self, names: Iterable[str], rows: int) -> None:
        for name in filter(self._unordered.__contains__, names):
            self._inputs[self._places[name], :rows] = self._unordered[name][self._order[:rows]]
            if rows >= len(self._order):
                del self._unordered[name]

    def reweighted(self, weights: Floats) -> Fitter:
        """A fitter that shares these rows. A weight of zero leaves a row out."""
        other = copy(self)
        other._weigh(weights)
        return other

    def _weigh(self, weights: Floats) -> None:
        weights = weights[self._order]
        self._unit = root_mean_square(self._target * weights) or 1.0
        self._weights = weights / self._unit
        self._rows_in_use = int(np.count_nonzero(weights))

    def fit(
        self,
        skeleton: Node,
        guidance: Guidance | None = None,
        effort: Effort = QUICK,
        hopeless: float = math.inf,
    ) -> Fit | None:
        """The best constants found, or None if the skeleton is undefined on some row.

        Without restarts, also None if a first fit on a sample leaves an error above `hopeless`.
        """
        if self._unordered:
            self._put_in_order(variable_names(skeleton), len(self._order))
        if guidance and guidance.fixed:
            skeleton = with_values(skeleton, guidance.fixed)
        if effort.restarts:
            return self._fit_with_restarts(skeleton, guidance or Guidance(), effort)
        return self._race(skeleton, guidance, effort, hopeless)

    def _fit_with_restarts(self, skeleton: Node, guidance: Guidance, effort: Effort) -> Fit | None:
        if guidance.starts.keys() >= set(constant_names(skeleton)):
            if started := self._descend(skeleton, guidance, guidance.starts, effort):
                return started
            guidance = replace(guidance, starts={})  # the formula is undefined there
        survey = effort._replace(final_steps=_SURVEY_STEPS, tolerance=_SURVEY_TOLERANCE)
        # A bounded constant is not solved directly, so the valley is easier to find without bounds.
        best = self._survey(skeleton, Guidance(guidance.starts), survey)
        if guidance.bounds and not (best and guidance.allows(best.values)):
            best = self._survey(skeleton, guidance, survey, hint=best)
        return best and self._descend(skeleton, guidance, best.values, effort)

    def _survey(
        self, skeleton: Node, guidance: Guidance, effort: Effort, hint: Fit | None = None
    ) -> Fit | None:
        """Race on all rows, then restart parts of the winner on a sample."""

        def refit(last: Fit, starts: Mapping[str, float], turn: int) -> Fit | None:
            fitter = sample._after(with_values(skeleton, last.values), turn)
            return fitter._race(skeleton, replace(guidance, starts=starts), _RESTART)

        best = self._race(skeleton, guidance, effort)
        sample, leads = self._first_rows(_RESTART_ROWS), filter(None, (best, hint))
        first = _best(sample._descend(skeleton, guidance, lead.values, effort) for lead in leads)
        if first is None:
            return best
        found = improve_by_parts(first, parts_of(skeleton, guidance.starts), refit, effort.restarts)
        if found is first and hint is None:
            return best
        # A sample can miss what a few rows show, so all rows decide.
        return _best([best, self._descend(skeleton, guidance, found.values, effort)])

    def _descend(
        self, skeleton: Node, guidance: Guidance, starts: Mapping[str, float], effort: Effort
    ) -> Fit | None:
        """With no heat on a few rows, whose own valleys could lead a good start astray."""
        return self._race(skeleton, replace(guidance, starts=starts), effort._replace(heat_steps=0))

    def _first_rows(self, count: int) -> Fitter:
        other = copy(self)
        other._inputs = np.ascontiguousarray(self._inputs[:, :count])
        other._target, other._weights = self._target[:count], self._weights[:count]
        other._rows_in_use = int(np.count_nonzero(other._weights))
        return other

    def _after(self, formula: Node, turn: int) -> Fitter:
        """One that draws other starts, with frequencies from what `formula` leaves unexplained."""
        other = copy(self)
        other._seed += turn
        if any(isinstance(node, Apply) and node.operator in _ANGLES for node in walk(formula)):
            columns = dict(zip(self._places, self._inputs, strict=True))
            misses = self._target - evaluate(formula, columns, len(self._target))
            other._turns = self._turns.copy()
            other._find_spectrum(misses * self._weights, variable_names(formula))
        return other

    def _race(
        self, skeleton: Node, guidance: Guidance | None, effort: Effort, hopeless: float = math.inf
    ) -> Fit | None:
        program, names = assemble(skeleton, self._places)
        has_angle = not _ANGLE_OPCODES.isdisjoint(program.code[:, 0].tolist())
        if has_angle and not self._turns.any():
            self._find_spectrum(self._target, self._places)
        result = np.empty((3, len(names)))
        squares = race(
            *program,
            self._inputs,
            self._target,
            self._weights,
            self._turns,
            _limits(names, guidance),
            (effort.starts, effort.heat_steps, effort.final_steps, effort.tolerance),
            self._seed,
            (hopeless / self._unit) * (hopeless / self._unit),
            result,
        )
        values, spreads, leverages = result.tolist()
        if squares == math.inf or not all(map(math.isfinite, values)):
            return None
        rows, spare = len(self._target), self._rows_in_use - len(names)
        scatter = math.sqrt(squares / spare) if spare > 0 else math.nan
        errors = (spread * scatter for spread in spreads)
        easy = _EASY_LEVERAGE * math.sqrt(rows)
        rounding = _EPSILON * math.hypot(*leverages)
        return Fit(
            values=dict(zip(names, values, strict=True)),
            standard_errors={
                name: error if math.isfinite(error) else None
                for name, error in zip(names, errors, strict=True)
            },
            error=math.sqrt(squares / rows) * self._unit,
            fragile=not rounding <= max(1e-7 * math.sqrt(squares), 1e-12 * math.sqrt(rows)),
            strain=sum(math.log(size / easy) for size in leverages if size > easy),
        )

    def _find_spectrum(self, wave: Floats, inputs: Iterable[str]) -> None:
        for place in map(self._places.__getitem__, inputs):
            column = self._inputs[place]
            self._turns[place] = strongest_turns(column, wave, np.ptp(column[:GUIDE_ROWS]))


def _best(fits: Iterable[Fit | None]) -> Fit | None:
    return min(filter(None, fits), key=lambda fit: fit.error, default=None)


def _limits(names: list[str], guidance: Guidance | None) -> Floats:
    limits = np.empty((3, len(names)))
    limits[START], limits[LOWER], limits[UPPER] = np.nan, -np.inf, np.inf
    if guidance:
        limits[START] = [guidance.starts.get(name, math.nan) for name in names]
        for index, name in enumerate(names if guidance.bounds else ()):
            limits[LOWER:, index] = guidance.bounds.get(name, (-np.inf, np.inf))
    return limits


def _sample_first(columns: list[Floats], seed: int) -> Integers:
    """A random order of rows that begins with the extremes, where formulas turn undefined."""
    ends = (int(find(column)) for column in columns for find in (np.argmax, np.argmin))
    extremes = list(dict.fromkeys(ends))[: GUIDE_ROWS - 8]
    others = np.delete(np.arange(len(columns[0])), extremes)
    return np.concatenate([extremes, np.random.default_rng(seed).permutation(others)])
