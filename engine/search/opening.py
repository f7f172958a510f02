"""What every search tries before it has anything to build on."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from srtui.engine.search import pairs
from srtui.engine.search.bench import Bench
from srtui.engine.search.calculus import log_sizes
from srtui.engine.search.enumeration import Enumeration
from srtui.engine.search.frames import COMMON_WRAPPERS, WRAPPERS, Frame, opening
from srtui.engine.search.library import MEDIUM, SMALL, Library
from srtui.engine.search.scanner import Scanner
from srtui.engine.search.scans import Products
from srtui.engine.search.shape import Shape, constant, scaled, total
from srtui.engine.search.subsets import Reach

_PLAIN = Frame("plain")
_OF_A_PRODUCT = ("plain", "log", "asin", "acos", "atan")  # the others make a product of a product


def plain_fits(bench: Bench, names: Sequence[str]) -> Iterator[Shape]:
    """A constant, power laws and a line."""
    yield (constant(float(np.median(bench.target))),)
    for weights in (bench.relative_weights(0.2), bench.problem.weights):
        if hole := opening(_PLAIN, bench, weights):
            products = Products(bench, names, hole)
            yield from products.shapes([], products.powers())
    yield total([constant(1.0), *(scaled(bench.variable(name), 1) for name in names)])


def opening_scans(scanner: Scanner, library: Library) -> list[Callable[[], Iterator[Shape]]]:
    """In order of their odds for the time that they take."""
    quick, deep = Reach(3, 2, 0.02), Reach(6, 8, 0.015)
    scans = [
        partial(scanner.polynomials, library, _PLAIN),
        partial(scanner.products, library, _PLAIN, SMALL, Reach(2, 2, 0.02)),
        partial(scanner.sums, library, _PLAIN, SMALL, quick),
        partial(scanner.ladder, library, _PLAIN),
        partial(scanner.products, library, _PLAIN, MEDIUM, Reach(3, 3, 0.02)),
    ]
    tuned = partial(scanner.tuned, library, _PLAIN, Reach(4, 3, 0.01))
    scans += [tuned] if len(library.names) <= 2 else []
    for tolerance, kind in (
        (0.5, library.monomials),
        (0.06, library.terms),
        (0.06, library.modulated),
    ):
        for name in COMMON_WRAPPERS:
            scans.append(
                partial(
                    scanner.over_power_law, library, name, tolerance, partial(kind, MEDIUM), deep
                )
            )
    scans.insert(8, partial(scanner.of_likely_indices, library))
    for leaf in library.leaves if len(library.leaves) <= 2 else ():
        scans.insert(9, partial(scanner.tuned, library, Frame("plain", leaf), quick))
    scans += [partial(scanner.modulated, library, Frame(name), deep) for name in COMMON_WRAPPERS]
    scans.append(tuned)
    for name in WRAPPERS:
        scans.append(partial(scanner.sums, library, Frame(name), MEDIUM, Reach(4, 4, 0.02)))
        if name not in COMMON_WRAPPERS and "square" not in name:
            scans.append(partial(scanner.products, library, Frame(name), SMALL, quick))
    for name in (*COMMON_WRAPPERS[1:], "exp", "log"):
        scans.append(partial(scanner.polynomials, library, Frame(name)))
    return [*scans, partial(scanner.ratios, library, _PLAIN, Reach(5, 3, 0.02))]


def exact_scans(bench: Bench, library: Library, size: int) -> Iterator[Shape | None]:
    """Every pair of about `size` expressions, which only data without noise can single out."""
    if not size:
        return
    enumeration = Enumeration(bench, library.leaves)  # its own, which is too large to keep
    yield from enumeration.grow(size)
    rows = min(pairs.ROWS + len(library.names), len(bench.target))
    columns = bench.first_rows(rows)
    values, kinds = enumeration.values(columns, len(enumeration)), enumeration.kinds()
    finite = np.abs(values).max(axis=1) < 1e100
    terms, factors = np.flatnonzero(kinds.terms & finite), np.flatnonzero(kinds.factors & finite)
    addends, entries = values[terms], np.concatenate([factors, terms])
    in_logarithms = np.concatenate([log_sizes(values[factors]), addends[: len(factors)]])
    linear = np.column_stack([np.ones(rows), *(columns[name] for name in library.names)])
    for name in WRAPPERS:
        yield None
        if not (hole := opening(Frame(name), bench, bench.relative_weights(0.2)[:rows])):
            continue
        for chosen, found, given in pairs.exact_pairs(addends, hole.target, linear, hole.weights):
            parts = [*map(enumeration.term, terms[chosen]), constant(1.0), *library.leaves]
            yield hole.frame.filled(total(map(scaled, parts, found + given, strict=False)))
        if name in _OF_A_PRODUCT:
            logs = Products(bench, library.names, hole)
            usable = np.sign(logs.weights)
            for chosen, found, given in pairs.exact_pairs(
                in_logarithms, logs.target, logs.given, usable
            ):
                described, is_power = map(enumeration.term, entries[chosen]), chosen < len(factors)
                yield from logs.shapes(
                    list(zip(described, found, is_power.tolist(), strict=True)), given[1:]
                )
