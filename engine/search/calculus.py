"""A shape's values on some rows, and how much its whole depends on each sum within it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.formula.operators import OPERATORS
from srtui.engine.search.shape import BRACKET, Call, Input, Rebuild, Shape, Term, rebuilder, total

type Columns = Mapping[str, Floats]


class Site(NamedTuple):
    """One sum within a shape."""

    terms: Shape
    rebuild: Rebuild
    slope: Floats  # of the whole shape, by this sum
    values: list[Any]  # of each term
    bases: list[list[Any]]  # of each term's factors, before their powers


def sum_values(shape: Shape, columns: Columns) -> Any:
    """A plain number where no input appears."""
    return sum([term_values(term, columns) for term in shape], np.float64(0))


def term_values(term: Term, columns: Columns) -> Any:
    return _product(term, [base_values(factor.base, columns) for factor in term.factors])


def base_values(base: Input | Call, columns: Columns) -> Any:
    if isinstance(base, Input):
        return columns[base.name]
    inside = sum_values(base.argument, columns)
    return inside if base.name == BRACKET else OPERATORS[base.name].value(inside)


def sites(
    shape: Shape, columns: Columns, slope: Floats, rebuild: Rebuild = total
) -> Iterator[Site]:
    """Outermost first. `slope` is the outermost sum's own: the rows' weights."""
    bases = [[base_values(factor.base, columns) for factor in term.factors] for term in shape]
    values = [_product(term, own) for term, own in zip(shape, bases, strict=True)]
    yield Site(shape, rebuild, slope, values, bases)
    for place, term in enumerate(shape):
        for slot, (base, power, _) in enumerate(term.factors):
            if isinstance(base, Input):
                continue
            here = bases[place][slot]
            inner = slope * cofactor(term, bases[place], slot) * power * here ** (power - 1)
            if base.name != BRACKET:
                inner *= OPERATORS[base.name].slopes[0](sum_values(base.argument, columns), here)
            inner[~np.isfinite(inner)] = 0.0
            yield from sites(base.argument, columns, inner, rebuilder(shape, place, slot, rebuild))


def cofactor(term: Term, bases: list[Any], slot: int) -> Any:
    """The term's values without one of its factors."""
    return _product(term, [1.0 if place == slot else base for place, base in enumerate(bases)])


def log_sizes(values: Floats) -> Floats:
    """The slope of a power by its exponent, for each unit of the power. Zero at a zero."""
    return np.log(np.abs(values), where=values != 0, out=np.zeros(values.shape))


def _product(term: Term, bases: list[Any]) -> Any:
    result = term.scale
    for base, (_, power, _) in zip(bases, term.factors, strict=True):
        result = result * (base if power == 1 else base**power)
    return result
