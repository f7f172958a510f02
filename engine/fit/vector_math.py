"""exp, log, sin, cos, tanh and powers without branches or library calls.

The C library's versions take one value at a time. LLVM turns loops over these into SIMD code.
Each reduces its argument to a short interval and sums a Taylor series there, to within a few
units in the last place.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from srtui.engine.fit.compiling import INNER, inlined
from srtui.engine.formula import operators

# Adding this leaves a whole number in the low bits of a float.
_SHIFTER = 1.5 * 2.0**52
# Each constant, and the part of it that a float cannot hold.
_LOG_2, _LOG_2_REST = math.log(2), 2.3190468138462996e-17
_PI, _PI_REST = math.pi, math.sin(math.pi)
# Neighbouring floats beyond this are a good part of a turn apart, so a sine means nothing.
_MAX_ANGLE = 1e15
_SMALLEST_NORMAL = float(np.finfo(np.float64).smallest_normal)
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ONE_BITS = 1023 << 52
_FRACTION_BITS = (1 << 52) - 1
_SHIFTER_BITS = int(np.float64(_SHIFTER).view(np.int64))

# Coefficients, highest power first.
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, 0, -1))
_ATANH_SERIES = tuple(1 / n for n in range(21, 0, -2))
_SIN_SERIES = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(21, 0, -2))

_intrinsic: Callable[[Callable[..., Any]], Any] = intrinsic


@_intrinsic
def _bits(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.int64))

    return types.int64(types.float64), generate


@_intrinsic
def _from_bits(typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(types.float64))

    return types.float64(types.int64), generate


@_intrinsic
def _polynomial(typing: Any, point: Any, coefficients: Any) -> Any:
    """Horner's rule, unrolled, with one rounding a step."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = builder.extract_value(arguments[1], 0)
        for index in range(1, len(coefficients)):
            total = builder.fma(total, arguments[0], builder.extract_value(arguments[1], index))
        return total

    return types.float64(types.float64, coefficients), generate


@inlined
def _remainder(u: float, times: float, period: float, period_rest: float) -> float:
    """u - times*period, with neither product rounded."""
    rough = _polynomial(-times, (period, u))
    return float(_polynomial(-times, (period_rest, rough)))


@inlined
def _two_to(whole: float) -> float:
    return float(_from_bits(_bits(whole + (_SHIFTER + 1023)) << 52))


@inlined
def _split_exp(u: float) -> tuple[float, float]:
    """The k and p in exp(u) = 2**k * (1 + p)."""
    whole = np.rint(u * (1 / _LOG_2))
    rest = _remainder(u, whole, _LOG_2, _LOG_2_REST)
    return whole, rest * _polynomial(rest, _EXP_SERIES)


@inlined
def _clamp(u: float, limit: float) -> float:
    """Unlike min and max, this keeps a NaN."""
    u = limit if u > limit else u
    return -limit if u < -limit else u


def _exp(u: Any) -> Any:
    whole, excess = _split_exp(_clamp(u, 750.0))
    # In two halves, so that overflow and underflow happen in the multiplication.
    half = np.rint(whole / 2)
    return (1 + excess) * _two_to(half) * _two_to(whole - half)


def _tanh(u: Any) -> Any:
    whole, excess = _split_exp(2 * _clamp(u, 20.0))
    scale = _two_to(whole)
    exp_less_one = scale * excess + (scale - 1)
    return exp_less_one / (exp_less_one + 2)


def _log(u: Any) -> Any:
    # u = 2**exponent * mantissa with the mantissa near 1, where log is 2*atanh((m - 1)/(m + 1)).
    tiny = u < _SMALLEST_NORMAL
    bits = _bits(u * 2.0**54 if tiny else u) + (_ONE_BITS - _ROOT_HALF_BITS)
    exponent = _from_bits(((bits >> 52) & 2047) | _SHIFTER_BITS) - (_SHIFTER + 1023)
    exponent = exponent - 54 if tiny else exponent
    mantissa = _from_bits((bits & _FRACTION_BITS) + _ROOT_HALF_BITS)
    ratio = (mantissa - 1) / (mantissa + 1)
    result = exponent * _LOG_2 + 2 * ratio * _polynomial(ratio * ratio, _ATANH_SERIES)
    result = result if u < np.inf else u
    result = -np.inf if u == 0 else result
    return np.nan if u < 0 else result


@inlined
def _wave(u: float, half_turns: float, lag: float) -> float:
    """(-1)**half_turns * sin(u - (half_turns - lag)*pi), for a remainder within a quarter turn."""
    rest = _remainder(u, half_turns - lag, _PI, _PI_REST)
    value = rest * _polynomial(rest * rest, _SIN_SERIES)
    signed = _from_bits(_bits(value) ^ (_bits(half_turns + _SHIFTER) << 63))
    return signed if abs(u) < _MAX_ANGLE else np.nan


def _sin(u: Any) -> Any:
    return _wave(u, np.rint(u * (1 / _PI)), 0.0)


def _cos(u: Any) -> Any:
    return _wave(u, np.rint(u * (1 / _PI) + 0.5), 0.5)


def _power(u: Any, v: Any) -> Any:
    magnitude = operators.exp(v * operators.log(abs(u)))
    below_zero = magnitude if np.rint(v / 2) == v / 2 else -magnitude
    below_zero = below_zero if np.rint(v) == v else np.nan
    result = below_zero if u < 0 else magnitude
    return 1.0 if (v == 0) | (u == 1) else result


def install() -> None:
    """Have Numba compile the operator table's functions as the ones above."""
    register = {"jit_options": {"forceinline": True, **INNER}, "strict": False}
    overload(operators.exp, **register)(lambda u: _exp)
    overload(operators.log, **register)(lambda u: _log)
    overload(operators.sin, **register)(lambda u: _sin)
    overload(operators.cos, **register)(lambda u: _cos)
    overload(operators.tanh, **register)(lambda u: _tanh)
    overload(operators.power, **register)(lambda u, v: _power)
    overload(operators.erf, **register)(lambda u: lambda u: math.erf(u))
