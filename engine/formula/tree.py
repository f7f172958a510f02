"""Formulas as immutable trees. A skeleton is a tree that still has free constants."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.formula.operators import OPERATORS


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


@dataclass(frozen=True, slots=True)
class Constant:
    """A number for the fitter to find. Constants of one name share their value."""

    name: str


@dataclass(frozen=True, slots=True)
class Number:
    value: float


@dataclass(frozen=True, slots=True)
class Apply:
    operator: str
    arguments: tuple[Node, ...]


type Node = Variable | Constant | Number | Apply


def apply(operator: str, *arguments: Node) -> Apply:
    return Apply(operator, arguments)


def walk(node: Node) -> Iterator[Node]:
    """Every node, parents first and from left to right."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, Apply):
            waiting.extend(reversed(node.arguments))


def size(node: Node) -> int:
    return sum(1 for _ in walk(node))


def depth(node: Node) -> int:
    """Of operations, one upon another."""
    level, found = [node], 0
    while level := [part for one in level if isinstance(one, Apply) for part in one.arguments]:
        found += 1
    return found


def constant_names(node: Node) -> list[str]:
    """In order of first appearance."""
    return list(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Constant)))


def variable_names(node: Node) -> set[str]:
    return {part.name for part in walk(node) if isinstance(part, Variable)}


def fresh_names(taken: Collection[str]) -> Iterator[str]:
    """Names for constants: c1, c2 and so on, less those that are taken."""
    return (name for index in count(1) if (name := f"c{index}") not in taken)


def with_values(node: Node, values: Mapping[str, float]) -> Node:
    """Put numbers in place of the constants that `values` names."""
    if isinstance(node, Constant) and node.name in values:
        return Number(values[node.name])
    if isinstance(node, Apply):
        return Apply(node.operator, tuple(with_values(part, values) for part in node.arguments))
    return node


def substituted(node: Node, formulas: Mapping[str, Node]) -> Node:
    """Put formulas in place of the variables that they are named for."""
    if isinstance(node, Apply):
        return Apply(node.operator, tuple(substituted(part, formulas) for part in node.arguments))
    return formulas.get(node.name, node) if isinstance(node, Variable) else node


def renamed(
    node: Node, values: Mapping[str, float], names: Sequence[str]
) -> tuple[Node, dict[str, float]]:
    """With its constants taking `names` from left to right."""
    new = dict(zip(constant_names(node), names, strict=False))

    def visit(node: Node) -> Node:
        if isinstance(node, Apply):
            return Apply(node.operator, tuple(map(visit, node.arguments)))
        return Constant(new[node.name]) if isinstance(node, Constant) else node

    return visit(node), {name: values[old] for old, name in new.items()}


def evaluate(node: Node, columns: Mapping[str, Floats], rows: int) -> Floats:
    """The formula's value in each row, NaN where it is undefined. It has no free constants."""

    def value(node: Node) -> Floats | float:
        if isinstance(node, Number):
            return node.value
        if isinstance(node, Apply):
            result: Floats = OPERATORS[node.operator].value(*map(value, node.arguments))
            return result
        return columns[node.name]

    with np.errstate(all="ignore"):
        return np.full(rows, value(node), dtype=np.float64)
