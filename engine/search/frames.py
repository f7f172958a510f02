"""Formulas with one hole, such as m/sqrt(?), and the values that the hole must take."""

from collections.abc import Callable
from itertools import compress
from operator import not_
from random import Random
from typing import Any, NamedTuple

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.search.bench import Bench
from srtui.engine.search.calculus import sites
from srtui.engine.search.shape import (
    Rebuild,
    Shape,
    Term,
    bracket,
    called,
    constant,
    key_of_shape,
    product,
    scaled,
    times,
    total,
)


class Wrapper(NamedTuple):
    wrap: Callable[[Shape], Term]
    undo: Callable[[Any], Any]
    slope: Callable[[Any], Any]  # by the hole, from the wrapper's own value


def _power(power: float) -> Wrapper:
    return Wrapper(
        lambda hole: bracket(hole, power),
        lambda v: v ** (1 / power) if abs(power) == 1 else np.abs(v) ** (1 / power),
        lambda v: np.abs(v) ** (1 - 1 / power),
    )


WRAPPERS = {
    "plain": _power(1),
    "inverse": _power(-1),
    "root": _power(0.5),
    "inverse root": _power(-0.5),
    "square": _power(2),
    "inverse square": _power(-2),
    "exp": Wrapper(lambda hole: called("exp", hole), lambda v: np.log(np.abs(v)), np.abs),
    "log": Wrapper(lambda hole: called("log", hole), np.exp, lambda v: np.exp(-v)),
    "asin": Wrapper(lambda hole: called("asin", hole), np.sin, lambda v: 1 / np.cos(v)),
    "acos": Wrapper(lambda hole: called("acos", hole), np.cos, lambda v: 1 / np.sin(v)),
    "atan": Wrapper(lambda hole: called("atan", hole), np.tan, lambda v: np.cos(v) ** 2),
    "sin": Wrapper(lambda hole: called("sin", hole), np.arcsin, lambda v: np.sqrt(1 - v * v)),
    "tanh": Wrapper(lambda hole: called("tanh", hole), np.arctanh, lambda v: 1 - v * v),
}
COMMON_WRAPPERS = ("plain", "inverse", "root", "inverse root")
_LARGEST = {"log": 100.0, "asin": 1.65, "acos": 3.2, "atan": 1.6, "sin": 1.05, "tanh": 1.05}
_ONE = constant(1.0)


class Gap(NamedTuple):
    """Where some terms were cut out of a formula. Its arrays cover the first rows."""

    rebuild: Rebuild
    beside: Shape  # the terms left in the same sum
    wanted: Floats  # in place of those cut, to first order
    slope: Floats  # of the whole formula, by that sum
    others: Floats  # [row, k]: how other terms' scales would move the whole formula


class Frame(NamedTuple):
    """`cofactor`·wrapper(?), as the whole formula or in a gap."""

    wrapper: str
    cofactor: Term = _ONE
    gap: Gap | None = None

    def filled(self, hole: Shape) -> Shape:
        term = times(self.cofactor, WRAPPERS[self.wrapper].wrap(hole))
        return self.gap.rebuild([*self.gap.beside, term]) if self.gap else total([term])


class Opening(NamedTuple):
    """A frame on some rows."""

    frame: Frame
    target: Floats
    weights: Floats  # signed, and such that the hole's weighted errors are about the formula's
    others: Floats  # [row, k]: weighted errors that the rest of the formula can take up


def opening(frame: Frame, bench: Bench, weights: Floats) -> Opening | None:
    """On as many of the first rows as have `weights`. None if the frame cannot give the target."""
    rows, wrapper, gap = len(weights), WRAPPERS[frame.wrapper], frame.gap
    cofactor = bench.predict((frame.cofactor,))[:rows]
    wrapped = (gap.wanted if gap else bench.target[:rows]) / cofactor
    others = gap.others * weights[:, None] if gap else np.empty((rows, 0))
    if frame.wrapper in _LARGEST:
        if not _LARGEST[frame.wrapper] / 100 < np.abs(wrapped).max() < _LARGEST[frame.wrapper]:
            return None
    elif frame.wrapper not in ("plain", "inverse"):
        positive = np.mean(wrapped > 0)
        if 0.25 < positive < 0.75:
            return None
        if positive < 0.5:
            frame = frame._replace(cofactor=scaled(frame.cofactor, -1))
    target = wrapper.undo(wrapped)
    weights = weights * cofactor * wrapper.slope(wrapped) * (gap.slope if gap else 1)
    usable = np.isfinite(target) & np.isfinite(weights)
    if usable.mean() < 0.8 or not (largest := np.abs(weights[usable]).max()):
        return None
    target, weights = np.where(usable, target, 0.0), np.where(usable, weights / largest, 0.0)
    return Opening(frame, target, weights, others * usable[:, None])


def cut_frame(bench: Bench, shape: Shape, rows: int, random: Random) -> tuple[Frame, Shape]:
    """Cut a piece out of a formula, most often a long one. Returns the frame and the piece."""
    everywhere = list(sites(shape, bench.first_rows(rows), np.ones(rows)))
    root = everywhere[0]
    site = random.choices(everywhere, [len(key_of_shape(site.terms)) for site in everywhere])[0]
    main = random.choices(site.terms, [len(term.key) for term in site.terms])[0]
    # A long part is the likeliest to be standing in for something else.
    longest, share = 12 * 12 ** random.random(), random.choice([0, 0.5, 1, 1])
    is_kept = [
        t is not main and len(t.key) < longest and random.random() < share for t in site.terms
    ]
    cut = list(compress(site.terms, map(not_, is_kept)))
    share = random.choice([0, 0.6, 0.8, 1, 1])
    factors = [
        f
        for f in main.factors
        if len(f.base.key) < longest and not f.free and random.random() < share
    ]
    cofactor = product(1.0, factors)
    frame = Frame("plain", cofactor)
    if site is not root or any(is_kept):
        residual = bench.target[:rows] - sum(root.values)
        wanted = sum(compress(site.values, map(not_, is_kept))) + residual / site.slope
        others = [site.slope * values for values in compress(site.values, is_kept)]
        inside = key_of_shape(site.terms)
        if site is not root:
            others += [
                v * root.slope
                for t, v in zip(shape, root.values, strict=True)
                if inside not in t.key
            ]
        beside = tuple(compress(site.terms, is_kept))
        gap = Gap(site.rebuild, beside, wanted, site.slope, np.reshape(others, (-1, rows)).T)
        frame = Frame("plain", cofactor, gap)
    return frame, tuple(times(term, bracket([cofactor], -1)) for term in cut)
