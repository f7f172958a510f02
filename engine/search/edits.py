"""Small changes to a formula, drawn at random, each starting close to the curve that it had."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random

import numpy as np

from srtui.engine.formula.operators import FUNCTIONS, OPERATORS, Domain
from srtui.engine.search.bench import Bench
from srtui.engine.search.look_alikes import beginning_as, first_change
from srtui.engine.search.shape import (
    BRACKET,
    Call,
    Factor,
    Input,
    Shape,
    Term,
    bracket,
    called,
    constant,
    product,
    remade,
    scaled,
    swapped,
    times,
)
from srtui.engine.search.spots import Spot, calls_of, spots, with_free_powers

_ONE = constant(1.0)
_POWERS = (-1, -1, 1, 1, -0.5, 0.5, -2, 2, -1.5, 1.5, 3, -3, 4, -4)
_FUNCTIONS = [name for name in FUNCTIONS if name not in ("sqrt", "cbrt", "log10")]
_FUNCTION_ODDS = [math.exp(-0.8 * OPERATORS[name].cost) for name in _FUNCTIONS]
# Whole shapes, or terms to be scaled like the one whose place they take.
type Edited = Iterator[Term | Shape]


class Editor:
    def __init__(self, bench: Bench, random: Random) -> None:
        self._bench, self._random = bench, random
        self._names: Sequence[str] = ()
        self._edits: dict[Callable[[Spot], Edited], float] = {
            self._change_power: 3,
            self._step_power: 2,
            self._swap_input: 1,
            self._drop_factor: 2,
            self._swap_function: 3,
            self._look_alike: 4,
            self._wrap_inputs: 2,
            self._wrap_sum: 1,
            self._shift_input: 2,
            self._add_constant: 1,
            self._times_function: 2,
            self._add_relative: 1.5,
            self._free_powers: 2,
            self._move_factor: 2,
        }

    def edited(self, shape: Shape, names: Sequence[str], count: int) -> Iterator[Shape]:
        """From `count` draws. An edit that does not suit its spot gives nothing."""
        self._names, everywhere = names, spots(shape)
        for edit in self._random.choices(list(self._edits), list(self._edits.values()), k=count):
            spot = self._random.choice(everywhere)
            for result in edit(spot):
                if isinstance(result, Term):
                    yield spot.holding(self._bench.matched(result, spot.term))
                else:
                    yield result

    def _factor(self, term: Term, kind: type = tuple) -> Iterator[tuple[Factor, Term]]:
        """One factor whose base is of that kind, if there is one, and the term without it."""
        slots = [slot for slot, f in enumerate(term.factors) if isinstance(f.base, kind)]
        for slot in self._random.sample(slots, min(1, len(slots))):
            yield term.factors[slot], product(term.scale, swapped(term.factors, slot))

    def _input(self, power: float = 1.0) -> Term:
        return self._bench.variable(self._random.choice(self._names), power)

    def _function_of(self, argument: Term, name: str | None = None) -> Term:
        """With a scale that puts the argument where the function bends."""
        name = name or self._random.choices(_FUNCTIONS, _FUNCTION_ODDS)[0]
        argument, draw = product(1.0, argument.factors), self._random.random()
        sizes = np.sort(np.abs(self._bench.probe(argument)))
        middle = float(sizes[len(sizes) // 2]) or 1.0
        if OPERATORS[name].domain is Domain.UNIT:
            scale = 0.4 / (float(sizes[-1]) or 1.0)
        elif draw < 0.4 and 0.05 < middle < 20:
            scale = self._random.choice([1, 1, 1, 0.5, 2])
        elif draw < 0.55:
            scale = math.nan
        else:
            scale = math.exp(self._random.uniform(-1.5, 1.2)) / middle
        if name == "log":
            return called(name, [_ONE, scaled(argument, scale)])
        sign = self._random.choice([-1, -1, 1]) if name == "exp" else 1
        return called(name, [scaled(argument, sign * scale)])

    def _piece(self, shape: Shape) -> Term:
        """Something to apply a function to: part of the shape, or some inputs."""
        draw = self._random.random()
        term = self._random.choice(spots(shape)).term
        if draw < 0.5 and term.factors:
            kept = [f for f in term.factors if draw < 0.3 or self._random.random() < 0.6]
            return product(1.0, kept or term.factors)
        if draw < 0.8:
            return self._input(self._random.choice([1, 1, 1, 2, -1]))
        if draw < 0.93:
            return times(self._input(), self._input(self._random.choice([1, -1])))
        return bracket([self._input(), scaled(self._input(), -1)])

    def _change_power(self, spot: Spot) -> Edited:
        kind = Call if self._random.random() < 0.7 else tuple
        for (base, power, _), rest in self._factor(spot.term, kind):
            yield times(rest, product(1.0, [Factor(base, power, free=True)]))
            new = self._random.choice(_POWERS)
            if isinstance(base, Call) and base.name == BRACKET and not base.argument[-1].factors:
                # (1 + u)**p is close to (1 + u*p/q)**q.
                *others, last = base.argument
                yield times(rest, bracket([*(scaled(t, power / new) for t in others), last], new))
            else:
                yield times(rest, product(1.0, [Factor(base, new)]))

    def _step_power(self, spot: Spot) -> Edited:
        yield times(spot.term, self._input(self._random.choice([1, -1, 1, -1, 2, -2, 0.5, -0.5])))

    def _swap_input(self, spot: Spot) -> Edited:
        for factor, rest in self._factor(spot.term, Input):
            yield times(rest, self._input(factor.power))

    def _drop_factor(self, spot: Spot) -> Edited:
        for factor, rest in self._factor(spot.term):
            yield rest
            if isinstance(factor.base, Call):
                yield with_free_powers(self._bench, rest, self._names)
                yield times(rest, bracket(factor.base.argument, factor.power))

    def _swap_function(self, spot: Spot) -> Edited:
        for (base, power, _), rest in self._factor(spot.term, Call):
            assert isinstance(base, Call)
            name = self._random.choices(_FUNCTIONS, _FUNCTION_ODDS)[0]
            power = self._random.choice([1, power, 2 if name in ("sin", "cos") else 1])
            varying = [term for term in base.argument if term.factors]
            yield times(rest, called(name, base.argument, power))
            function = self._function_of(bracket(varying), name)
            yield times(rest, bracket([function], power))
            offset, side = self._random.choice([1, -1]), self._random.choice([1, -1])
            yield times(rest, bracket([function, constant(offset)], side))

    def _look_alike(self, spot: Spot) -> Edited:
        for (base, power, _), rest in self._factor(spot.term, Call):
            if isinstance(base, Call) and (change := first_change(base, power)):
                options = list(beginning_as(change, self._random.choice(_POWERS)))
                yield from (times(rest, other) for other in self._random.sample(options, 3))

    def _wrap_inputs(self, spot: Spot) -> Edited:
        """Some factors u become f(u), where f may begin as u does."""
        inside = [f for f in spot.term.factors if self._random.random() < 0.6]
        if not inside:
            return
        rest = product(1.0, [f for f in spot.term.factors if f not in inside])
        power = inside[0].power if self._random.random() < 0.7 else 1
        argument = product(1.0, [Factor(f.base, f.power / (power or 1), f.free) for f in inside])
        function = self._function_of(argument)
        yield times(rest, bracket([function], power))
        if any(call.name in ("exp", "cos") for call, _, _ in calls_of(function)):
            yield times(rest, bracket([function, constant(-1.0)], power))

    def _wrap_sum(self, spot: Spot) -> Edited:
        whole = bracket(spot.terms)
        if len(spot.terms) > 1:
            power = self._random.choice([0.5, -1, 2, -0.5])
            for term in (bracket(spot.terms, 1.0, free=True), self._function_of(whole)):
                yield spot.rebuild([self._bench.matched(term, whole)])
        else:
            power = self._random.choice([0.5, -1, -0.5])
        inner = bracket([whole], 1 / power)
        offset = constant(0.1 * float(np.median(self._bench.probe(inner))))
        yield spot.rebuild([scaled(bracket([inner, offset], power), 1.0)])

    def _shift_input(self, spot: Spot) -> Edited:
        """An input x becomes x + c or x + c·z, here or everywhere."""
        for (base, power, free), rest in self._factor(spot.term, Input):
            own = product(1.0, [Factor(base)], False)
            other = _ONE if self._random.random() < 0.5 else self._piece(spot.shape)
            share = self._random.choice([0.1, -0.05, 1.0, -1.0, math.nan])
            shifted = [own, scaled(self._bench.matched(other, own), share)]
            if math.isnan(share):
                yield spot.holding(times(scaled(rest, math.nan), bracket(shifted, power, free)))
                continue
            yield times(rest, bracket(shifted, power, free))
            yield remade(spot.shape, partial(_substituted, base, shifted))

    def _add_constant(self, spot: Spot) -> Edited:
        if spot.terms[-1].factors:
            size = float(np.median(np.abs(self._bench.probe(bracket(spot.terms)))))
            start = self._random.choice([0.01 * size, math.nan])
            yield spot.rebuild([*spot.terms, constant(start)])
        for (base, power, free), rest in self._factor(spot.term, Call):
            own = product(1.0, [Factor(base, abs(power), free)])
            offset = scaled(self._bench.matched(_ONE, own), self._random.choice([-0.2, 0.2, 1]))
            yield times(rest, bracket([own, offset], math.copysign(1, power)))
            if isinstance(base, Call) and base.name == "exp":
                own = bracket([own], -1)
                offset = scaled(self._bench.matched(_ONE, own), self._random.choice([-0.05, 0.3]))
                yield times(rest, bracket([own, offset], -1))

    def _times_function(self, spot: Spot) -> Edited:
        function = self._function_of(self._piece(spot.shape))
        if math.isfinite(float(self._bench.probe(function)[0])):
            grown = times(spot.term, bracket([function], self._random.choice([1, 1, 1, -1, 2])))
            yield grown
            yield with_free_powers(self._bench, self._bench.matched(grown, spot.term), self._names)
        else:
            yield spot.holding(times(scaled(spot.term, math.nan), function))

    def _add_relative(self, spot: Spot) -> Edited:
        """Add a term that is much like one already there."""
        for (base, power, _), rest in self._factor(spot.term):
            if isinstance(base, Call) and base.name != BRACKET:
                rate = self._random.choice([0.2, 0.5, 2, 3, 5])
                changed = called(base.name, [scaled(t, rate) for t in base.argument], power)
            else:
                multiple, is_free = self._random.choice([0.5, 2]), self._random.random() < 0.5
                changed = product(1.0, [Factor(base, power * multiple, is_free)])
            other = scaled(self._bench.matched(times(rest, changed), spot.term), 0.1)
            yield spot.holding(spot.term, other)
            yield spot.holding(spot.term, with_free_powers(self._bench, other, self._names))

    def _free_powers(self, spot: Spot) -> Edited:
        yield spot.holding(with_free_powers(self._bench, spot.term, self._names))

    def _move_factor(self, spot: Spot) -> Edited:
        """Share a factor with the other terms, or leave it to some of the terms in a bracket."""
        matched = self._bench.matched
        for factor, rest in self._factor(spot.term):
            own = product(1.0, [factor])
            if len(spot.terms) > 1:
                others = swapped(spot.terms, spot.place)
                yield spot.rebuild([spot.term, *(matched(times(t, own), t) for t in others)])
            for (base, power, free), outside in self._factor(rest, Call):
                assert isinstance(base, Call)
                place = self._random.randrange(len(base.argument))
                inner = base.argument[place]
                moved = bracket([own], self._random.choice([1 / (power or 1), 1, -1]))
                terms = swapped(base.argument, place, matched(times(inner, moved), inner))
                yield times(outside, called(base.name, terms, power, free))


def _substituted(base: Input | Call, new: list[Term], term: Term) -> Term:
    others = product(term.scale, [factor for factor in term.factors if factor.base != base])
    return times(others, *(bracket(new, f.power, f.free) for f in term.factors if f.base == base))
