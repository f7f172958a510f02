"""A tree as a SymPy expression."""

from typing import TYPE_CHECKING

from srtui.engine.formula.printing import SYMPY, to_code
from srtui.engine.formula.tree import Node, constant_names, variable_names

if TYPE_CHECKING:
    import sympy


def to_sympy(formula: Node) -> sympy.Expr:
    """SymPy's parser runs Python, so it is shown only numbers, our operators and our own names."""
    import sympy  # slow to import

    names = sorted(variable_names(formula)) + constant_names(formula)
    stand_ins = {name: f"v{place}" for place, name in enumerate(names)}
    symbols = {stand_in: sympy.Symbol(name) for name, stand_in in stand_ins.items()}
    return sympy.parse_expr(to_code(formula, SYMPY, stand_ins), symbols)
