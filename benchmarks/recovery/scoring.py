"""Whether a formula is the law. It uses SymPy and SciPy, and none of srtui's own code."""

import numpy as np
import sympy
from scipy.optimize import least_squares

TOLERANCE = 1e-7
_HOPELESS = 0.3  # a misfit that no refit of the right form starts from


def node_count(expression):
    return sum(1 for _ in sympy.preorder_traversal(expression))


def r_squared(expression, law, seed):
    x, y = law.test_rows(seed)
    with np.errstate(all="ignore"):
        predicted = sympy.lambdify(law.symbols, expression, ["numpy", "scipy"])(*x.T)
        score = 1 - np.mean((predicted - y) ** 2) / np.var(y)
    return max(0.0, float(score)) if np.isfinite(score) else 0.0


def is_law(expression, law, seed, drop_idle=False):
    """With `drop_idle`, constants that refit to 0 or ±1 do not count towards its size."""
    largest = 1.5 * node_count(law.expression) + 4
    if node_count(expression) > largest * (4 if drop_idle else 1):
        return False
    starts = {}
    skeleton = with_unknowns(expression, starts)
    function = sympy.lambdify([law.symbols, list(starts)], skeleton, ["numpy", "scipy"])
    scales = np.array(list(starts.values()))

    def misses(multiples, rows):
        x, y = rows
        with np.errstate(all="ignore"):
            gaps = np.real(function(x.T, multiples * scales)) - y
            gaps = gaps / (np.abs(y) + np.median(np.abs(y)))
        return np.clip(np.nan_to_num(gaps, nan=1e3), -1e3, 1e3)

    clean, fresh, multiples = law.clean_rows(seed), law.test_rows(seed), np.ones(len(starts))
    if np.median(np.abs(misses(multiples, clean))) > _HOPELESS:
        return False
    if starts:
        limits = {"xtol": 1e-15, "ftol": 1e-12, "gtol": 1e-15, "max_nfev": 60 * (len(starts) + 1)}
        multiples = least_squares(misses, multiples, args=[clean], method="lm", **limits).x

    def matches(multiples):
        return np.sqrt(np.mean(misses(multiples, fresh) ** 2)) < TOLERANCE

    if not matches(multiples):
        return False
    values = dict(zip(starts, map(sympy.Float, multiples * scales), strict=True))
    for place, unknown in enumerate(starts if drop_idle else ()):
        for idle in (0, 1, -1):
            trial = multiples.copy()
            trial[place] = idle / scales[place]
            if matches(trial):
                multiples, values[unknown] = trial, sympy.Integer(idle)
                break
    return node_count(skeleton.xreplace(values) if drop_idle else expression) <= largest


def with_unknowns(expression, starts):
    """Give each decimal constant a symbol of its own, and note its value in `starts`."""
    if expression.is_Float and expression != 0:
        starts[unknown := sympy.Dummy()] = float(expression)
        return unknown
    if not expression.args:
        return expression
    return expression.func(*(with_unknowns(part, starts) for part in expression.args))
