"""Find a combination of inputs on which the target depends, by any function at all.

Sorted by such an index, neighbouring rows have nearly the same value of that function, so it drops
out of their differences, and what is left is linear in the given columns (Yatchew, 1997).
"""

import numpy as np

from srtui.engine.arrays import Floats

_AT_ONCE = 256


def roughness(indices: Floats, target: Floats, given: Floats, weights: Floats) -> Floats:
    """For each index [k, row], the error of target = given·a + any smooth function of it."""
    table = np.column_stack([given, target])
    variances = 1 / np.maximum(np.abs(weights) / np.abs(weights).max(), 1e-6) ** 2
    errors = []
    for first in range(0, len(indices), _AT_ONCE):
        order = np.argsort(indices[first : first + _AT_ONCE], axis=1)
        pair_weights = (variances[order[:, 1:]] + variances[order[:, :-1]]) ** -0.5
        steps = np.diff(table[order], axis=1) * pair_weights[:, :, None]
        products = steps.transpose(0, 2, 1) @ steps
        products += 1e-9 * products * np.eye(table.shape[1]) + 1e-30 * np.eye(table.shape[1])
        left = 1 / np.linalg.inv(products)[:, -1, -1]
        errors.append(np.sqrt(np.abs(left) / np.square(pair_weights).sum(axis=1)))
    return np.concatenate(errors)
