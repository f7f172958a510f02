"""The operator table. The parser, printers, decoding grammar and kernels all follow from it.

Values and slopes are written so that both NumPy and Numba can run them. Nothing is protected:
outside its domain an operator gives NaN, as it does wherever the printed formula is used.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np


class Domain(IntEnum):
    """What a function's argument looks like when the function does something of interest."""

    ANY = 0
    POSITIVE = 1
    UNIT = 2  # from -1 to 1
    ANGLE = 3


@dataclass(frozen=True)
class Operator:
    name: str
    # The nats that it adds to a formula's description: the rarer in laws, the more.
    cost: float
    value: Callable[..., Any]
    # One partial derivative an argument. Each takes the arguments, then the operator's value.
    slopes: tuple[Callable[..., Any], ...]
    domain: Domain = Domain.ANY
    # The d in f(s*u) = s**d * f(u) for s > 0, or 0 where there is none.
    degree: float = 0.0
    aliases: tuple[str, ...] = ()
    # Its spelling in each language, where that is not the one noted.
    sympy: str | None = None  # name({0})
    numpy: str | None = None  # np.name({0})
    c: str | None = None  # name({0})
    spreadsheet: str | None = None  # NAME({0})
    typeset: str | None = None  # name, which may have a _subscript

    @property
    def arity(self) -> int:
        return len(self.slopes)


# The kernels swap these for versions that vectorise, which Numba allows only for our own functions.
def exp(u: Any) -> Any:
    return np.exp(u)


def log(u: Any) -> Any:
    return np.log(u)


def sin(u: Any) -> Any:
    return np.sin(u)


def cos(u: Any) -> Any:
    return np.cos(u)


def tanh(u: Any) -> Any:
    return np.tanh(u)


def power(u: Any, v: Any) -> Any:
    return np.power(u, v)


def erf(u: Any) -> Any:
    from scipy import special  # slow to import, and seldom needed

    return special.erf(u)


_LOG_10 = math.log(10)
_ERF_SLOPE_AT_ZERO = 2 / math.sqrt(math.pi)

_TABLE = (
    Operator("+", 1.5, np.add, (lambda u, v, f: 1.0, lambda u, v, f: 1.0)),
    Operator("-", 1.5, np.subtract, (lambda u, v, f: 1.0, lambda u, v, f: -1.0)),
    Operator("*", 0.7, np.multiply, (lambda u, v, f: v, lambda u, v, f: u)),
    Operator("/", 0.9, np.divide, (lambda u, v, f: 1 / v, lambda u, v, f: -f / v)),
    Operator(
        "**", 0.6, power, (lambda u, v, f: v * f / u, lambda u, v, f: f * log(u)), aliases=("^",)
    ),
    Operator("neg", 0.1, np.negative, (lambda u, f: -1.0,), degree=1),
    Operator("sqrt", 2.6, np.sqrt, (lambda u, f: 0.5 / f,), Domain.POSITIVE, degree=1 / 2),
    # SymPy's own cbrt is complex below zero.
    Operator(
        "cbrt",
        4.5,
        np.cbrt,
        (lambda u, f: f / (3 * u),),
        degree=1 / 3,
        sympy="(sign({0})*abs({0})**(1/3))",
        spreadsheet="(SIGN({0})*POWER(ABS({0}),1/3))",
    ),
    Operator("exp", 2.6, exp, (lambda u, f: f,)),
    Operator(
        "log",
        2.6,
        log,
        (lambda u, f: 1 / u,),
        Domain.POSITIVE,
        aliases=("ln",),
        spreadsheet="LN({0})",
        typeset="ln",
    ),
    Operator(
        "log10",
        3.6,
        lambda u: log(u) / _LOG_10,
        (lambda u, f: 1 / (u * _LOG_10),),
        Domain.POSITIVE,
        sympy="(log({0})/log(10))",
        typeset="log_10",
    ),
    Operator("abs", 4.5, np.abs, (lambda u, f: np.sign(u),), degree=1, c="fabs({0})"),
    Operator("sin", 3.5, sin, (lambda u, f: cos(u),), Domain.ANGLE),
    Operator("cos", 3.5, cos, (lambda u, f: -sin(u),), Domain.ANGLE),
    Operator("tan", 6.0, lambda u: sin(u) / cos(u), (lambda u, f: 1 + f * f,)),
    Operator(
        "asin",
        6.0,
        np.arcsin,
        (lambda u, f: 1 / np.sqrt(1 - u * u),),
        Domain.UNIT,
        aliases=("arcsin",),
        numpy="np.arcsin({0})",
        typeset="arcsin",
    ),
    Operator(
        "acos",
        6.5,
        np.arccos,
        (lambda u, f: -1 / np.sqrt(1 - u * u),),
        Domain.UNIT,
        aliases=("arccos",),
        numpy="np.arccos({0})",
        typeset="arccos",
    ),
    Operator(
        "atan",
        6.0,
        np.arctan,
        (lambda u, f: 1 / (1 + u * u),),
        aliases=("arctan",),
        numpy="np.arctan({0})",
        typeset="arctan",
    ),
    Operator("sinh", 6.8, np.sinh, (lambda u, f: (exp(u) + exp(-u)) / 2,)),
    Operator("cosh", 6.8, lambda u: (exp(u) + exp(-u)) / 2, (lambda u, f: f * tanh(u),)),
    Operator("tanh", 4.8, tanh, (lambda u, f: 1 - f * f,)),
    Operator(
        "erf",
        7.5,
        erf,
        (lambda u, f: _ERF_SLOPE_AT_ZERO * exp(-u * u),),
        numpy="special.erf({0})",
    ),
)

OPERATORS = {operator.name: operator for operator in _TABLE}
# What is written name(argument).
FUNCTIONS = tuple(op.name for op in _TABLE if op.arity == 1 and op.name != "neg")
SPELLINGS = {alias: op.name for op in _TABLE for alias in (op.name, *op.aliases) if alias != "neg"}
