"""A function whose argument hardly moves is a line in disguise: c·tanh(x/c) is x, for a huge c."""

from collections.abc import Iterator

import numpy as np

from srtui.engine.formula.operators import OPERATORS
from srtui.engine.search.bench import Bench
from srtui.engine.search.shape import BRACKET, Shape, bracket, constant, loosened, scaled, times
from srtui.engine.search.spots import calls_of, spots

_MOST_BEND = 0.02  # of the function's rise over the data


def straightened(bench: Bench, shape: Shape) -> Iterator[Shape]:
    """With a line in place of each function that is nearly straight over the data."""
    for spot in spots(shape):
        for call, factor, rest in calls_of(spot.term):
            if call.name == BRACKET:
                continue
            argument = bench.predict(call.argument)
            low, high = float(argument.min()), float(argument.max())
            values = OPERATORS[call.name].value(np.linspace(low, high, 5))
            rise = float(values[-1] - values[0])
            if not (high > low and np.abs(np.diff(values, 2)).sum() < _MOST_BEND * abs(rise)):
                continue
            slope = rise / (high - low)
            line = [scaled(term, slope) for term in call.argument]
            if abs(offset := float(values[0]) - slope * low) > _MOST_BEND * abs(rise):
                line.append(constant(offset))
            yield loosened(spot.holding(times(rest, bracket(line, factor.power, factor.free))))
