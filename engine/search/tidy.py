"""Write a fitted shape as a scientist would: no idle parts, and round numbers where sure."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count, islice
from typing import NamedTuple

from srtui.engine.search.bench import FINE, Bench, Trial
from srtui.engine.search.poles import has_false_pole
from srtui.engine.search.rewrites import rewrites, scales_moved_inside
from srtui.engine.search.round_numbers import round_power, round_scale
from srtui.engine.search.shape import (
    BRACKET,
    Call,
    Factor,
    Shape,
    Term,
    called,
    key_of_shape,
    loosened,
    renormalised,
    scaled,
    times,
)
from srtui.engine.search.spots import Spot, calls_of, spots
from srtui.engine.search.straightening import straightened

_IDLE = 3.0  # standard errors from zero
_DOUBTFUL = 12.0
_FORMS_REWRITTEN, _MOST_FITS = 3, 120


class _Unknown(NamedTuple):
    value: float
    error: float
    term: Term
    is_power: bool
    is_inner: bool

    @property
    def round_value(self) -> float | None:
        if self.is_power:
            return round_power(self.value, self.error)
        return round_scale(self.value, self.error, self.is_inner)


def tidied(bench: Bench, trial: Trial, thorough: bool) -> Trial:
    """Each step is kept only if it shortens the description."""
    if (loose := loosened(trial.shape)) != trial.shape:  # no number stays fixed without evidence
        trial = bench.fit(loose, trial.weighing, FINE) or trial
    trial = _lightly_tidied(bench, trial)
    if not thorough:
        return trial
    # A longer form may be the way to a shorter one, so the best few are all rewritten.
    forms, tried, last_fit = [trial], {key_of_shape(loosened(trial.shape))}, bench.fits + _MOST_FITS
    rewritten: list[Trial] = []
    while bench.fits < last_fit:
        waiting = [form for form in forms[:_FORMS_REWRITTEN] if form not in rewritten]
        if not waiting:
            break
        rewritten.append(waiting[0])
        loose = loosened(waiting[0].shape)
        moved = list(scales_moved_inside(loose))
        for shape in chain(rewrites(loose), moved):
            if (key := key_of_shape(shape)) not in tried and bench.fits < last_fit:
                tried.add(key)
                fitted = bench.fit(shape, trial.weighing, FINE)
                if fitted and fitted.error < 1.05 * trial.error + bench.problem.finest:
                    form = _lightly_tidied(bench, fitted)
                    # A scale reads best outside, unless moving it let a constant snap.
                    spared = len(waiting[0].standard_errors) - len(form.standard_errors)
                    if shape not in moved or spared > 0:
                        forms.append(form)
        forms.sort(key=lambda form: (has_false_pole(form.shape), round(form.length, 3)))
    return forms[0]


def _lightly_tidied(bench: Bench, trial: Trial) -> Trial:
    trial = _descend(
        trial, lambda t: _fits(bench, t, map(loosened, simplifications(bench, t, _DOUBTFUL)))
    )
    trial = _descend(trial, lambda t: _fits(bench, t, straightened(bench, t.shape)))
    if (shape := renormalised(trial.shape)) != trial.shape:
        trial = bench.fit(shape, trial.weighing, FINE) or trial
    return _descend(trial, lambda t: _fits(bench, t, _snaps(t)))


def simplifications(bench: Bench, trial: Trial, doubt: float) -> Iterator[Shape]:
    """Without the terms within `doubt` standard errors of zero, weakest first, and the like."""
    unknowns = _unknowns(trial)
    strengths = {id(u.term): abs(u.value) / (u.error or 1e-300) for u in unknowns if not u.is_power}
    idle = {term for term, strength in strengths.items() if strength < _IDLE}
    if len(idle) > 1 and all(math.isfinite(u.error) for u in unknowns):
        yield _without_terms(trial.shape, idle)
    if any(unknown.is_power for unknown in unknowns):
        yield from _rounded_powers(bench, trial, unknowns)

    def strength(spot: Spot) -> float:
        # A term that is fixed at 1 is weak when the free ones beside it are all in doubt.
        beside = [strengths[id(term)] for term in spot.terms if id(term) in strengths]
        return strengths.get(id(spot.term), 1.5 * max(beside, default=math.inf))

    everywhere = spots(trial.shape)
    for spot in everywhere:
        yield from _without_phase(spot)
    for spot in sorted(everywhere, key=strength):
        if strength(spot) < doubt and (len(spot.terms) > 1 or spot.terms is not trial.shape):
            yield spot.holding()


def _descend(trial: Trial, neighbours: Callable[[Trial], Iterable[Trial]]) -> Trial:
    while better := next((n for n in neighbours(trial) if n.length < trial.length - 1e-6), None):
        trial = better
    return trial


def _fits(bench: Bench, trial: Trial, shapes: Iterable[Shape]) -> Iterator[Trial]:
    return filter(None, (bench.fit(shape, trial.weighing, FINE) for shape in islice(shapes, 10)))


def _unknowns(trial: Trial) -> list[_Unknown]:
    errors, found = iter(trial.standard_errors), []

    def visit(shape: Shape) -> None:
        for term in shape:
            if term.free:
                found.append(
                    _Unknown(term.scale, next(errors), term, False, shape is not trial.shape)
                )
            for base, power, free in term.factors:
                if isinstance(base, Call):
                    visit(base.argument)
                if free:
                    found.append(_Unknown(power, next(errors), term, True, True))

    visit(trial.shape)
    return found


def _without_terms(shape: Shape, identities: set[int]) -> Shape:
    def kept(shape: Shape) -> Shape:
        return tuple(
            term._replace(factors=tuple(map(inside, term.factors)))
            for term in shape
            if id(term) not in identities
        )

    def inside(factor: Factor) -> Factor:
        if isinstance(factor.base, Call):
            return factor._replace(base=factor.base._replace(argument=kept(factor.base.argument)))
        return factor

    return loosened(kept(shape))


def _fixed(shape: Shape, values: Mapping[int, float], bench: Bench | None = None) -> Shape:
    """Fix the unknowns that `values` numbers. With a bench, terms keep their size."""
    places = count()

    def visit(shape: Shape) -> Shape:
        terms = []
        for term in shape:
            scale = values.get(next(places)) if term.free else None
            factors, is_moved = [], False
            for base, power, free in term.factors:
                if isinstance(base, Call):
                    base = base._replace(argument=visit(base.argument))
                new = values.get(next(places)) if free else None
                factors.append(Factor(base, power, free) if new is None else Factor(base, new))
                is_moved |= new is not None
            changed = term._replace(factors=tuple(factors))
            if scale is not None:
                changed = changed._replace(scale=scale, free=False)
            terms.append(bench.matched(changed, term) if bench and is_moved else changed)
        return tuple(terms)

    return renormalised(visit(shape))


def _rounded_powers(bench: Bench, trial: Trial, unknowns: list[_Unknown]) -> Iterator[Shape]:
    powers = {k: u.value for k, u in enumerate(unknowns) if u.is_power and abs(u.value) < 100}
    choices = [{k: round(p / step) * step for k, p in powers.items()} for step in (1.0, 0.5)]
    gaps = {k: abs(p - choices[0][k]) for k, p in powers.items()}
    choices.append({k: near for k, near in choices[0].items() if gaps[k] < 0.15})
    choices += [{k: choices[1][k]} for k in sorted(gaps, key=gaps.__getitem__)[:2]]
    for place, choice in enumerate(choices):
        if choice and choice not in choices[:place]:
            yield _fixed(trial.shape, choice, bench)


def _without_phase(spot: Spot) -> Iterator[Shape]:
    for base, (_, power, free), rest in calls_of(spot.term):
        *angle, phase = base.argument
        if base.name in ("sin", "cos") and not phase.factors and not free and power % 1 == 0:
            quarters = round(phase.scale / (math.pi / 2)) + (base.name == "cos")
            wave = called("cos" if quarters % 2 else "sin", angle, power)
            yield spot.holding(times(rest, scaled(wave, math.pow(-1, quarters % 4 // 2 * power))))


def with_shared_scale(trial: Trial) -> Shape | None:
    """With one scale for terms whose scales agree, as in c*(1 - exp(u)).

    This is only for spelling out: any change to a shape multiplies such a bracket out again.
    """
    scales = [u for u in _unknowns(trial) if u.value and not u.is_inner]

    def agree(one: _Unknown, other: _Unknown) -> bool:
        error = math.hypot(one.error / one.value, other.error / other.value)
        return one is other or round_scale(abs(one.value / other.value), error, True) == 1

    for lead in reversed(scales):  # the constant term comes last, and should become the 1
        if len(group := [scale.term for scale in scales if agree(scale, lead)]) > 1:
            common = abs(lead.value) if lead.term.factors else lead.value
            units = tuple(
                term._replace(scale=math.copysign(1, term.scale / common), free=False)
                for term in group
            )
            shared = Term(common, True, (Factor(Call(BRACKET, units, "")),), "")
            return (shared, *(term for term in trial.shape if term not in group))
    return None


def snappable(trial: Trial) -> int:
    return len(_round_values(_unknowns(trial)))


def _round_values(unknowns: list[_Unknown]) -> dict[int, float]:
    nearest = (unknown.round_value for unknown in unknowns)
    return {place: near for place, near in enumerate(nearest) if near is not None}


def _snaps(trial: Trial) -> Iterator[Shape]:
    unknowns = _unknowns(trial)
    found = _round_values(unknowns)
    singles = [{place: near} for place, near in found.items()] if len(found) > 1 else []
    undetermined = [
        {place: math.copysign(1, unknown.value)}
        for place, unknown in enumerate(unknowns)
        if unknown.error == math.inf and not unknown.is_power
    ]
    for values in filter(None, [found, *singles, *undetermined]):
        yield _fixed(trial.shape, values)
