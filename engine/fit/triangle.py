"""Least squares by QR, fed a block of rows at a time.

A triangle is the R of the matrix [J | r]. Its last column is the right-hand side, and the square
of its last entry is the part of |r|² that J cannot explain. Unlike the normal equations, this does
not square the condition number.
"""

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.fit.compiling import kernel, summing_kernel

# A column, scaled to about unit length, depends on those before it if less than this is left of it.
DEPENDENT = 1e-14


@summing_kernel
def total_magnitude(column: Floats, count: int) -> float:
    total = 0.0
    for row in range(count):
        total += abs(column[row])
    return total


@summing_kernel
def dot(first: Floats, second: Floats, count: int) -> float:
    total = 0.0
    for row in range(count):
        total += first[row] * second[row]
    return total


@kernel
def fill(matrix: Floats, height: int, width: int, value: float) -> None:
    for line in range(height):
        for column in range(width):
            matrix[line, column] = value


@kernel
def copy(source: Floats, destination: Floats) -> None:
    for index in range(len(destination)):
        destination[index] = source[index]


@summing_kernel
def absorb(triangle: Floats, columns: Floats, width: int, count: int) -> None:
    """Take `count` more rows of `width` columns into the triangle, by Householder reflections."""
    for pivot in range(width):
        reflector = columns[pivot]
        fresh = dot(reflector, reflector, count)
        if pivot < width - 1 and fresh < DEPENDENT**2:
            continue
        old = triangle[pivot, pivot]
        length = np.sqrt(old * old + fresh)
        triangle[pivot, pivot] = length
        for later in range(pivot + 1, width):
            column, top = columns[later], triangle[pivot, later]
            along = (old * top + dot(reflector, column, count)) / length
            triangle[pivot, later] = along
            share = (top + along) / (old + length)
            for row in range(count):
                column[row] -= share * reflector[row]


@kernel
def back_substitute(triangle: Floats, unknowns: int, solution: Floats) -> None:
    """Solve for the first `unknowns` columns against the next. Dependent ones get zero."""
    for line in range(unknowns - 1, -1, -1):
        rest = triangle[line, unknowns]
        for column in range(line + 1, unknowns):
            rest -= triangle[line, column] * solution[column]
        solution[line] = rest / triangle[line, line] if triangle[line, line] > 0 else 0.0


@kernel
def column_length(triangle: Floats, column: int, first_line: int) -> float:
    total = 0.0
    for line in range(first_line, column + 1):
        total += triangle[line, column] ** 2
    return float(np.sqrt(total))
