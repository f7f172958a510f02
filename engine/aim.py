"""A problem as the user states it, by the names of its columns."""

from dataclasses import dataclass, replace
from typing import Literal

from srtui.engine.formula.operators import FUNCTIONS
from srtui.engine.formula.tree import Apply, Node, walk

type Loss = Literal["auto", "plain", "relative", "robust", "weighted"]
OPERATOR_GROUPS = {
    "trig": ("sin", "cos", "tan", "asin", "acos", "atan"),
    "hyperbolic": ("sinh", "cosh", "tanh"),
    "functions": FUNCTIONS,
}


@dataclass(frozen=True)
class Limits:
    """What a source's formulas must keep to. The user's own are exempt."""

    banned: tuple[str, ...] = ()  # operators
    most_size: int | None = None
    required: tuple[str, ...] = ()  # symbols of inputs
    consistent_units: bool = False

    @property
    def functions(self) -> tuple[str, ...]:
        """Those that are allowed."""
        return tuple(name for name in FUNCTIONS if name not in self.banned)

    def banned_in(self, skeleton: Node) -> bool:
        return bool(self.banned) and any(
            isinstance(node, Apply) and node.operator in self.banned for node in walk(skeleton)
        )


@dataclass(frozen=True)
class Aim:
    target: str
    inputs: tuple[str, ...]
    loss: Loss = "plain"
    uncertainty: str | None = None  # the column that a weighted loss divides by
    derived: tuple[tuple[str, str], ...] = ()  # columns, each with its formula
    units: tuple[tuple[str, str], ...] = ()  # columns, each with the unit that was typed for it
    where: str | None = None  # the condition that a row must meet
    left_out: tuple[int, ...] = ()  # rows of the table, counted from 0
    template: str | None = None
    limits: Limits = Limits()

    def shares_fits_with(self, other: Aim) -> bool:
        """Whether a formula has the same constants and scores under both."""
        same = replace(self, units=other.units, template=other.template, limits=other.limits)
        has_same_columns = all(a == b for a, b in zip(self.derived, other.derived, strict=False))
        return has_same_columns and replace(same, derived=other.derived) == other
