"""Choose the inputs, and the parts of formulas, from which the next bank is built."""

import math
from collections.abc import Iterator
from random import Random

import numpy as np
from cachetools import LRUCache

from srtui.engine.arrays import Floats
from srtui.engine.search.bench import Bench
from srtui.engine.search.library import Library
from srtui.engine.search.shape import (
    Call,
    Factor,
    Input,
    Shape,
    Term,
    bracket,
    product,
    remade,
    scaled,
    sums_in,
)
from srtui.engine.search.spots import spots

_MOST_INPUTS = 10  # in one bank
_MOST_IN_A_LINE = 22
_KEPT_LIBRARIES = 6
_BINS = 6


class Focus:
    def __init__(self, bench: Bench, random: Random) -> None:
        self._bench, self._random = bench, random
        self._libraries: LRUCache[tuple[str, ...], Library] = LRUCache(_KEPT_LIBRARIES)
        # Of columns that repeat one another the first will do, and a constant one says nothing.
        distinct = {
            values.tobytes(): name
            for name, values in reversed(bench.columns.items())
            if np.ptp(values)
        }
        wanted = set(distinct.values()) or {next(iter(bench.columns))}
        self._names = [name for name in bench.columns if name in wanted]
        order = np.argsort([bench.columns[name] for name in self._names], axis=1)
        self._bins = np.argsort(order, axis=1) * _BINS // len(bench.target)
        self.general = Library(bench, self._likeliest(set(), bench.target, _MOST_INPUTS))
        self.for_plain_fits = self._likeliest(
            set(), bench.target, min(_MOST_IN_A_LINE, len(bench.target) // 2)
        )

    def for_shape(self, shape: Shape, weights: Floats) -> Library:
        """Of its own inputs, those and the likeliest others, or all that a bank can hold."""
        used, draw = inputs_of(shape), self._random.random()
        if len(self._names) <= 3 or (draw < 0.5 and len(self._names) <= _MOST_INPUTS):
            return self.general
        residual = (self._bench.target - self._bench.predict(shape)) * weights
        return self._kept(
            self._likeliest(used, residual, min(len(used) + (draw < 0.7) * 2 or 3, _MOST_INPUTS))
        )

    def for_piece(self, piece: Shape) -> Library:
        """To replace it. The fewer its inputs, the deeper a bank of them goes."""
        if self._random.random() < 0.4 and (library := self.on_parts(piece, piece)):
            return library
        used = inputs_of(piece).intersection(self._names)
        if not used or len(used) > _MOST_INPUTS or self._random.random() < 0.25:
            return self.general
        return self._kept(tuple(name for name in self._names if name in used))

    def _kept(self, names: tuple[str, ...]) -> Library:
        if names == self.general.names:
            return self.general
        return self._libraries.setdefault(names, Library(self._bench, names))

    def on_parts(self, shape: Shape, donor: Shape) -> Library | None:
        """Of some of the donor's parts, and mostly of the inputs that the shape has elsewhere."""
        random = self._random
        found = {part.key: part for part in _parts_of(_with_units(donor))}
        usable = [
            part for part in found.values() if 0 < np.ptp(self._bench.predict((part,))) < math.inf
        ]
        if not usable:
            return None
        odds = [len(part.key) ** -1.0 * (3 if "+" in part.key else 1) for part in usable]
        parts = {p.key: p for p in random.choices(usable, odds, k=random.choice([1, 1, 2, 3, 5]))}
        return self._around(list(parts.values()), inputs_of(shape), random.choice([0, 0.5, 1]))

    def arguments(self, shape: Shape) -> list[Term]:
        """The products of several inputs that stand within a function or a bracket."""
        inner = (spot.term for spot in spots(_with_units(shape)) if spot.terms is not spot.shape)
        products = ([f for f in term.factors if isinstance(f.base, Input)] for term in inner)
        found = [product(1.0, fs) for fs in products if len(fs) > 1 and not any(f.free for f in fs)]
        return [term for term in found if np.isfinite(self._bench.predict((term,))).all()]

    def _around(self, parts: list[Term], inputs: set[str], share: float) -> Library:
        """With that share of the inputs that the parts hold."""
        inside = inputs_of(tuple(parts))
        wanted = self.general.names if self._random.random() < 0.3 else inputs
        names = [
            n
            for n in self._names
            if n in wanted and (n not in inside or self._random.random() < share)
        ]
        return Library(self._bench, names[:_MOST_INPUTS], parts)

    def _likeliest(self, used: set[str], residual: Floats, count: int) -> tuple[str, ...]:
        """Those used, then those along which the residual, or its size, changes most."""
        if count >= len(self._names):
            return tuple(self._names)
        scores = np.array([1e9 * (name in used) for name in self._names])
        offsets = _BINS * np.arange(len(scores))[:, None]
        for values in (residual, np.abs(residual - np.median(residual))):
            ranks = np.argsort(np.argsort(values)) - (len(values) - 1) / 2
            sums = np.bincount(
                (self._bins + offsets).ravel(), np.tile(ranks, len(scores)), offsets.size * _BINS
            )
            scores += np.square(sums / len(values)).reshape(-1, _BINS).sum(axis=1)
        return tuple(self._names[place] for place in sorted(np.argsort(-scores)[:count]))


def inputs_of(shape: Shape) -> set[str]:
    factors = (factor for spot in spots(shape) for factor in spot.term.factors)
    return {factor.base.name for factor in factors if isinstance(factor.base, Input)}


def _with_units(shape: Shape) -> Shape:
    """Scales near ±1 become that, and powers near whole become whole, as they probably are."""

    def rounded(term: Term) -> Term:
        scale = math.copysign(1, term.scale) if abs(abs(term.scale) - 1) < 0.1 else term.scale
        factors = [
            Factor(base, round(power))
            if abs(math.remainder(power, 1)) < 0.15
            else Factor(base, power, free)
            for base, power, free in term.factors
        ]
        return product(scale, factors)

    return remade(shape, rounded)


def _parts_of(shape: Shape) -> Iterator[Term]:
    for terms, _ in sums_in(shape):
        varying = [term for term in terms if term.factors]
        if len(varying) > 1 and terms is not shape:
            yield bracket([scaled(term, 1 / (varying[0].scale or 1)) for term in varying])
        for term in varying:
            inputs = [factor for factor in term.factors if isinstance(factor.base, Input)]
            if len(inputs) > 1:
                yield product(1.0, inputs)
            for base, _, _ in term.factors:
                if isinstance(base, Call):
                    yield product(1.0, [Factor(base)])
