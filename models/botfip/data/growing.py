"""Random operation trees with a given number of nodes."""

import random
from collections import Counter
from functools import lru_cache
from itertools import accumulate

from srtui.engine.errors import SrtuiError
from srtui.engine.formula.canonical import canonical
from srtui.engine.formula.tree import variable_names
from srtui.models.botfip.settings import TreeRules
from srtui.models.botfip.trees import (
    AFFINE,
    ARITY,
    CONSTANT,
    INPUTS,
    Tree,
    input_count,
    skeleton_of,
    symbols_of,
)

TREES_REMEMBERED = 100_000  # by a process, since small trees are drawn again and again
_UNARY_SHARE = 0.4
_CONSTANT_SHARE = 0.3  # of the leaves that may be one
_ATTEMPTS = 20_000
_SYMMETRIC = ("+", "*")


class Grower:
    def __init__(self, rules: TreeRules, chance: random.Random) -> None:
        self._rules, self._chance = rules, chance
        self._banned = set(rules.banned_neighbours)
        self._operators = {
            arity: [name for name in rules.operators if ARITY[name] == arity] for arity in (1, 2)
        }
        self._odds_so_far = {
            arity: list(accumulate(rules.operators[name] for name in names))
            for arity, names in self._operators.items()
        }

    def any_tree(self) -> Tree:
        """One input or two in equal shares, wherever the node count has room for two."""
        (nodes,) = self._chance.choices(*zip(*self._rules.nodes.items(), strict=True))
        return self.tree(nodes, self._chance.choice((1, 2)) if nodes > 3 else 1)

    def tree(self, nodes: int, inputs: int) -> Tree:
        for _ in range(_ATTEMPTS):
            body = self._grown(nodes - 1, INPUTS[:inputs], AFFINE, 0)
            if body and self._passes(tree := Tree(AFFINE, (body,)), INPUTS[:inputs]):
                return tree
        raise SrtuiError(f"these rules give no tree of {nodes} nodes with {inputs} inputs")

    def _grown(self, nodes: int, inputs: tuple[str, ...], parent: str, chain: int) -> Tree | None:
        """None where a choice broke a rule."""
        chance = self._chance
        if nodes == 1:
            may_be_constant = ARITY[parent] == 2 and chance.random() < _CONSTANT_SHARE
            return Tree(CONSTANT if may_be_constant else chance.choice(inputs))
        arity = 1 if nodes == 2 or chance.random() < _UNARY_SHARE else 2
        (symbol,) = chance.choices(self._operators[arity], cum_weights=self._odds_so_far[arity])
        if (parent, symbol) in self._banned or (arity == 1 and chain == self._rules.longest_chain):
            return None
        if arity == 1:
            child = self._grown(nodes - 1, inputs, symbol, chain + 1)
            return _unless_idle(Tree(symbol, (child,)), parent) if child else None
        left_nodes = nodes - 2 if symbol == "**" else chance.randint(1, nodes - 2)
        left = self._grown(left_nodes, inputs, symbol, 0)
        right = Tree(CONSTANT) if symbol == "**" else None
        right = right or self._grown(nodes - 1 - left_nodes, inputs, symbol, 0)
        if left is None or right is None:
            return None
        children = [left, right]
        # One spelling for one function, so that the model need not guess among several.
        if symbol in _SYMMETRIC or (symbol, parent) == ("-", AFFINE):
            children.sort(key=lambda child: (-len(symbols_of(child)), child[0] == CONSTANT, child))
        return _unless_idle(Tree(symbol, tuple(children)), parent)

    def _passes(self, tree: Tree, inputs: tuple[str, ...]) -> bool:
        uses = Counter(symbols_of(tree)[1:])
        if not all(uses[name] for name in inputs) or any(
            ARITY[symbol] == 1 and times > self._rules.most_repeats
            for symbol, times in uses.items()
        ):
            return False
        if all(uses[name] == 1 for name in inputs):
            return True  # an input that comes once has nothing to cancel it
        return _keeps_its_inputs(tree)


@lru_cache(TREES_REMEMBERED)
def _keeps_its_inputs(tree: Tree) -> bool:
    """An input can cancel, as in x1 + x2 - x1, and leave a constant or a smaller formula."""
    return len(variable_names(canonical(skeleton_of(tree)))) == input_count(tree)


def _unless_idle(tree: Tree, parent: str) -> Tree | None:
    """None if the node only repeats what a constant beside it can do, or spells a shorter tree."""
    below = [child.symbol for child in tree.children]
    if tree.symbol == AFFINE:
        return None if parent == AFFINE else tree
    if len(below) == 1:
        return tree
    left, right = tree.children
    if left == right and not left.children:
        return None
    if CONSTANT not in below or tree.symbol == "**":
        return tree
    if right.symbol == CONSTANT and tree.symbol in ("-", "/"):
        return None
    is_affine = tree.symbol != "/"
    return None if is_affine and (parent == AFFINE or AFFINE in below) else tree
