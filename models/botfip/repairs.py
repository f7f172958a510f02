"""Trees one node away from a tree. The paper notes that one wrong node spoils a whole formula."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain

from srtui.models.botfip.trees import AFFINE, ARITY, CONSTANT, Tree


def repairs(tree: Tree, operators: Collection[str], inputs: Collection[str]) -> Iterator[Tree]:
    """With one node changed, dropped or put in, anywhere below the root."""
    unary = [name for name in operators if ARITY[name] == 1 and name != AFFINE]
    binary = [name for name in operators if ARITY[name] == 2 and name != "**"]
    leaves = [Tree(name) for name in (*inputs, CONSTANT)]

    def changed(node: Tree) -> Iterator[Tree]:
        fellows = ([leaf.symbol for leaf in leaves], unary, binary)[len(node.children)]
        yield from (Tree(name, node.children) for name in fellows if name != node.symbol)
        yield from node.children
        if len(node.children) == 2:
            yield from (Tree(name, node.children[::-1]) for name in binary if name in "-/")

    def wrapped(node: Tree) -> Iterator[Tree]:
        if node.symbol != CONSTANT:
            yield from (Tree(name, (node,)) for name in unary)

    def joined(node: Tree) -> Iterator[Tree]:
        if node.symbol != CONSTANT:
            for leaf in leaves:
                yield from (Tree(name, (node, leaf)) for name in binary)
                yield Tree("/", (leaf, node))

    for edit in (changed, wrapped, joined):
        yield from _below(tree, edit)


def _below(tree: Tree, edit: Callable[[Tree], Iterator[Tree]]) -> Iterator[Tree]:
    for place, child in enumerate(tree.children):
        for other in chain(edit(child), _below(child, edit)):
            yield Tree(tree.symbol, (*tree.children[:place], other, *tree.children[place + 1 :]))
