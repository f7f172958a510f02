"""Formulas with one hole, such as m/sqrt(?), and the values that the hole must take."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.search.bench import Bench
from srtui.engine.search.shape import Shape, Term, bracket, called, constant, scaled, times, total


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
_LARGEST = {"log": 100.0, "asin": 1.65, "acos": 3.2, "atan": 1.6, "sin": 1.05, "tanh": 1.05}
_ONE = constant(1.0)


class Frame(NamedTuple):
    """`outside` + `cofactor`·wrapper(?)"""

    wrapper: str
    cofactor: Term = _ONE
    outside: Shape = ()

    def filled(self, hole: Shape) -> Shape:
        inner = WRAPPERS[self.wrapper].wrap(hole)
        return total([*self.outside, times(self.cofactor, inner)])


class Opening(NamedTuple):
    """A frame on some rows."""

    frame: Frame
    target: Floats
    weights: Floats  # such that the hole's weighted errors are about the formula's


def opening(frame: Frame, bench: Bench, weights: Floats) -> Opening | None:
    """On as many of the first rows as have `weights`. None if the frame cannot give the target."""
    rows, wrapper = len(weights), WRAPPERS[frame.wrapper]
    cofactor = bench.predict((frame.cofactor,))[:rows]
    wrapped = (bench.target[:rows] - bench.predict(frame.outside)[:rows]) / cofactor
    if frame.wrapper in _LARGEST:
        if not _LARGEST[frame.wrapper] / 100 < np.abs(wrapped).max() < _LARGEST[frame.wrapper]:
            return None
    elif frame.wrapper not in ("plain", "inverse"):
        positive = np.mean(wrapped > 0)
        if 0.25 < positive < 0.75:
            return None
        if positive < 0.5:
            frame = frame._replace(cofactor=scaled(frame.cofactor, -1))
    target, weights = wrapper.undo(wrapped), weights * np.abs(cofactor * wrapper.slope(wrapped))
    usable = np.isfinite(target) & np.isfinite(weights)
    if usable.mean() < 0.8 or not (largest := weights[usable].max()):
        return None
    return Opening(frame, np.where(usable, target, 0.0), np.where(usable, weights / largest, 0.0))
