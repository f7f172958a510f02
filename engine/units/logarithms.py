"""Which logarithms may take a value that has a unit.

A change of unit adds a number to log(x). In a·log(x) + b the constant b takes that up, so the
formula holds in any units.
"""

from collections import Counter
from typing import NamedTuple

from srtui.engine.formula.tree import Apply, Constant, Node, Number, Variable, walk

LOGARITHMS = ("log", "log10")
_MOST_TERMS = 64  # a product of sums that would give more is left unexpanded


class _Term(NamedTuple):
    constants: frozenset[str] = frozenset()
    factors: tuple[tuple[Node, int], ...] = ()  # those that hold an input, each to the power ±1


def absorbed_logarithms(skeleton: Node, root_absorbs: bool) -> set[int]:
    """The `id` of each. With `root_absorbs`, the formula as a whole may shift by any number."""
    absorbed: dict[int, bool] = {}
    seen: set[tuple[int, int]] = set()

    def examine(terms: list[_Term]) -> None:
        for term in terms:
            for place, (factor, power) in enumerate(term.factors):
                if not isinstance(factor, Apply):
                    continue
                if factor.operator in LOGARITHMS and power == 1:
                    rest = term.factors[:place] + term.factors[place + 1 :]
                    is_taken_up = any(
                        other.constants - term.constants and _are_alike(other.factors, rest)
                        for other in terms
                    )
                    absorbed[id(factor)] = absorbed.get(id(factor), True) and is_taken_up
                if (id(factor), power) not in seen:
                    seen.add((id(factor), power))
                    # A divisor is a sum of its own, as is the argument of a function.
                    for inner in factor.arguments if power == 1 else (factor,):
                        examine(_terms(inner))

    examine(_terms(skeleton) + [_Term(frozenset({""}))] * root_absorbs)
    return {key for key, is_absorbed in absorbed.items() if is_absorbed}


def _are_alike(first: tuple[tuple[Node, int], ...], second: tuple[tuple[Node, int], ...]) -> bool:
    return len(first) == len(second) and (first == second or Counter(first) == Counter(second))


def _terms(node: Node) -> list[_Term]:
    """Multiplied out into a sum of products."""
    match node:
        case Number():
            return [_Term()]
        case Constant(name):
            return [_Term(frozenset({name}))]
        case Apply("+" | "-" | "neg", arguments):
            return [term for argument in arguments for term in _terms(argument)]
        case Apply("*", (left, right)):
            lefts, rights = _terms(left), _terms(right)
            if len(lefts) * len(rights) <= _MOST_TERMS:
                return [_product(one, other) for one in lefts for other in rights]
        case Apply("/", (left, right)):
            below = _whole(right, -1)
            return [_product(term, below) for term in _terms(left)]
        case Apply("**", (Apply("log" | "log10") as base, Number(2 | 3 | 4 as times))):
            return [_Term(_whole(base).constants, _whole(base).factors * int(times))]
    return [_whole(node)]


def _product(one: _Term, other: _Term) -> _Term:
    return _Term(one.constants | other.constants, one.factors + other.factors)


def _whole(node: Node, power: int = 1) -> _Term:
    constants = set()
    for part in walk(node):
        if isinstance(part, Variable):
            return _Term(factors=((node, power),))
        if isinstance(part, Constant):
            constants.add(part.name)
    return _Term(frozenset(constants))
