"""Operation trees, and their operation tree sequences (OTS).

Beside the engine's operators a tree has `affine`, a*u + b, which is always its root, and `square`.
Its constants stay apart from it, in a list in breadth-first order.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from srtui.engine.formula.canonical import canonical, key_of
from srtui.engine.formula.operators import OPERATORS
from srtui.engine.formula.tree import Constant, Node, Number, Variable, apply, fresh_names

AFFINE, SQUARE, CONSTANT, END = "affine", "square", "C", "end"
INPUTS = ("x1", "x2")
ARITY = {
    AFFINE: 1,
    SQUARE: 1,
    **{name: operator.arity for name, operator in OPERATORS.items()},
    **dict.fromkeys((CONSTANT, *INPUTS), 0),
}
CONSTANTS_OF = {AFFINE: 2, CONSTANT: 1}
MOST_NODES = 31  # a far deeper tree would pass Python's limit on recursion


class Tree(NamedTuple):
    symbol: str
    children: tuple[Tree, ...] = ()


def breadth_first(tree: Tree) -> list[Tree]:
    nodes = [tree]
    for node in nodes:
        nodes.extend(node.children)
    return nodes


def symbols_of(tree: Tree) -> list[str]:
    """The sequence without its end marks, which the arities imply."""
    return [node.symbol for node in breadth_first(tree)]


def sequence_of(tree: Tree) -> list[str]:
    """The OTS: the root, then each node's children in turn, with an end mark after each group."""
    sequence = [tree.symbol, END]
    for node in breadth_first(tree):
        sequence += [*(child.symbol for child in node.children), END]
    return sequence


def tree_of(sequence: Sequence[str]) -> Tree | None:
    """The tree of a sequence with or without its end marks, or None if it is not regular."""
    symbols = [symbol for symbol in sequence if symbol != END]
    if len(symbols) > MOST_NODES or not set(symbols) <= ARITY.keys():
        return None
    # Read backwards, a node's children are the earliest built of those that still have no parent.
    orphans: deque[Tree] = deque()
    for symbol in reversed(symbols):
        if len(orphans) < ARITY[symbol]:
            return None
        children = [orphans.popleft() for _ in range(ARITY[symbol])]
        orphans.append(Tree(symbol, tuple(reversed(children))))
    if len(orphans) != 1 or (END in sequence and sequence_of(orphans[0]) != list(sequence)):
        return None
    return orphans[0]


def input_count(tree: Tree) -> int:
    return len(set(symbols_of(tree)) & set(INPUTS))


def constant_count(tree: Tree) -> int:
    return sum(CONSTANTS_OF.get(symbol, 0) for symbol in symbols_of(tree))


def formula_of(
    tree: Tree, constants: Iterator[Node], variable: Callable[[str], Node] = Variable
) -> Node:
    """The engine's formula, which takes `constants` in the order of the tree's list."""
    nodes = breadth_first(tree)
    own = [[next(constants) for _ in range(CONSTANTS_OF.get(node.symbol, 0))] for node in nodes]
    built: deque[Node] = deque()
    for node, numbers in zip(reversed(nodes), reversed(own), strict=True):
        arguments = [built.popleft() for _ in node.children][::-1]
        if node.symbol == AFFINE:
            built.append(apply("+", apply("*", numbers[0], *arguments), numbers[1]))
        elif node.symbol == SQUARE:
            built.append(apply("**", *arguments, Number(2.0)))
        elif node.symbol == CONSTANT:
            built.append(numbers[0])
        else:
            built.append(apply(node.symbol, *arguments) if arguments else variable(node.symbol))
    return built[0]


def skeleton_of(tree: Tree, in_any_units: bool = False, names: Sequence[str] = INPUTS) -> Node:
    """With free constants and the inputs renamed; in any units, each use of one has a factor."""
    constants = map(Constant, fresh_names(names))

    def variable(symbol: str) -> Node:
        named = Variable(names[INPUTS.index(symbol)])
        return apply("*", next(constants), named) if in_any_units else named

    return formula_of(tree, constants, variable)


def family_of(tree: Tree) -> str:
    """Text that trees share when they give the same curves in suitable units."""
    return key_of(canonical(skeleton_of(tree, in_any_units=True), (), INPUTS))
