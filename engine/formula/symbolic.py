"""A tree as a SymPy expression."""

from typing import TYPE_CHECKING

from srtui.engine.formula.printing import to_sympy_text
from srtui.engine.formula.tree import Apply, Node, Number, Variable, constant_names, variable_names

if TYPE_CHECKING:
    import sympy


def to_sympy(formula: Node) -> "sympy.Expr":
    """SymPy's parser runs Python, so it is shown only numbers, our operators and our own names."""
    import sympy  # slow to import

    names = sorted(variable_names(formula)) + constant_names(formula)
    stand_ins = {name: f"v{place}" for place, name in enumerate(names)}

    def disguised(node: Node) -> Node:
        if isinstance(node, Apply):
            return Apply(node.operator, tuple(map(disguised, node.arguments)))
        return node if isinstance(node, Number) else Variable(stand_ins[node.name])

    symbols = {stand_in: sympy.Symbol(name) for name, stand_in in stand_ins.items()}
    return sympy.parse_expr(to_sympy_text(disguised(formula)), symbols)
