"""Follow the columns' units through a formula, to find its constants' units or its fault."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from srtui.engine.formula.operators import OPERATORS
from srtui.engine.formula.tree import (
    Apply,
    Constant,
    Node,
    Number,
    Variable,
    constant_names,
    evaluate,
    variable_names,
    with_values,
)
from srtui.engine.units.equations import LITERAL, PURE, UNKNOWN, Equations, Powers, times
from srtui.engine.units.logarithms import LOGARITHMS, absorbed_logarithms
from srtui.engine.units.names import Meaning, identity_of
from srtui.engine.units.parse import UnitError, parse_unit

if TYPE_CHECKING:
    from srtui.engine.problem import Problem

# What is added to move between the zeros of °C, °F and their absolute scales.
_TEMPERATURE_SHIFTS = (273.15, 459.67, 32.0)
_SHIFT_TOLERANCE = 0.002  # so that 273 and 460 count
_LARGEST_EXPONENT = 1e3
_QUANTITIES = ("length", "time", "mass", "temperature", "current")


@dataclass(frozen=True)
class Dimensions:
    """The units of a problem's columns, as plain data."""

    target: Powers | None  # None where it is not known
    inputs: Mapping[str, Powers]  # by symbol, for those that are known
    meanings: Mapping[str, Meaning]  # of the names in them

    @classmethod
    def of(cls, problem: Problem) -> Dimensions:
        known: dict[str, Powers] = {}
        spellings: dict[Meaning | str, str] = {}
        meanings: dict[str, Meaning] = {}
        for column in (problem.target, *problem.inputs):
            if column.unit is None:
                continue
            with suppress(UnitError):  # such brackets may hold any remark
                unit, powers = parse_unit(column.unit), PURE
                for name, meaning in unit.meanings.items():
                    first = spellings.setdefault(identity_of(name, meaning), name)
                    meanings[first] = meaning
                    powers = times(powers, {first: unit.powers[name]})
                known[column.symbol] = powers
        return cls(known.pop(problem.target.symbol, None), known, meanings)

    @property
    def constrains(self) -> bool:
        """Whether any formula can have a fault."""
        return bool(self.meanings)

    def fault(self, skeleton: Node, values: Mapping[str, float]) -> str | None:
        """Why no units for the constants make the formula consistent, or None if some do.

        `values` are needed only for exponents. One that is missing may be anything.
        """
        return _Analysis(self, skeleton, values).fault if self.constrains else None

    def constant_units(self, skeleton: Node, values: Mapping[str, float]) -> dict[str, str | None]:
        """Blank for a pure number. None where it is left open, and for all if there is a fault."""
        analysis, names = _Analysis(self, skeleton, values), constant_names(skeleton)
        return dict.fromkeys(names) if analysis.fault else analysis.units_of(names)


class _Fault(Exception):
    """Ends an analysis, with the reason."""


class _Analysis:
    def __init__(self, known: Dimensions, skeleton: Node, values: Mapping[str, float]) -> None:
        self._known, self._skeleton, self._values = known, skeleton, values
        self._equations = Equations(known.meanings)
        self._keys = 0
        self._best_pure: list[Powers] = []  # these need not be pure, but read best so
        self.fault: str | None = None
        try:
            unit = self._unit(skeleton)
            if known.target is not None:
                self._require(unit, known.target, "gives {0}, not {1}")
        except _Fault as fault:
            self.fault = str(fault)

    def units_of(self, constants: list[str]) -> dict[str, str | None]:
        equations = self._equations
        for unit in self._best_pure:
            equations.equate(unit, PURE)
        units = {name: {UNKNOWN + name: 1.0} for name in constants}
        return {
            name: equations.text(unit) if equations.is_known(unit) else None
            for name, unit in units.items()
        }

    def _unit(self, node: Node) -> Powers:
        if not isinstance(node, Apply):
            if isinstance(node, Number):
                size = abs(node.value)
                return PURE if size == 1 else self._fresh(LITERAL if size else UNKNOWN)
            unit = self._known.inputs.get(node.name) if isinstance(node, Variable) else None
            return {UNKNOWN + node.name: 1.0} if unit is None else unit
        operator, left, right = node.operator, node.arguments[0], node.arguments[-1]
        if operator in ("*", "/"):
            return times(self._unit(left), self._unit(right), 1.0 if operator == "*" else -1.0)
        if operator in ("+", "-"):
            return self._sum(operator, left, right)
        if operator == "**":
            return self._power(left, right)
        if degree := OPERATORS[operator].degree:
            return times(PURE, self._unit(left), degree)
        argument = self._unit(left)
        if operator in LOGARITHMS and argument and id(node) in self._absorbed:
            self._best_pure.append(argument)
        else:
            self._require_pure(argument, f"{operator} of")
        return PURE

    def _sum(self, operator: str, left: Node, right: Node) -> Powers:
        if isinstance(left, Number) and self._is_shift(left):
            return self._unit(right)
        if isinstance(right, Number) and self._is_shift(right):
            return self._unit(left)
        if operator == "-" and isinstance(left, Apply) and isinstance(right, Apply):
            is_ratio = left.operator == right.operator and left.operator in LOGARITHMS
            if is_ratio and id(left) not in self._absorbed:
                ratio = Apply("/", left.arguments + right.arguments)
                self._require_pure(self._unit(ratio), f"{left.operator} of")
                return PURE
        first, second = self._unit(left), self._unit(right)
        fault = "adds {0} to {1}" if operator == "+" else "subtracts {1} from {0}"
        self._require(first, second, fault)
        return first

    def _power(self, base: Node, exponent: Node) -> Powers:
        unit = self._unit(base)
        if isinstance(exponent, Number):
            value = exponent.value
        elif isinstance(exponent, Constant) or not variable_names(exponent):
            self._require_pure(self._unit(exponent), "an exponent is")
            value = self._value(exponent)
        elif constant_names(base) and not variable_names(base):
            # b**t is exp(t·log b), so b takes up the unit of t, and has none that can be written.
            self._best_pure.append(self._unit(exponent))
            return PURE
        else:
            self._require_pure(self._unit(exponent), "an exponent is")
            self._require_pure(unit, "a varying power of")
            return PURE
        if abs(value) < _LARGEST_EXPONENT:
            return times(PURE, unit, value)
        return self._fresh(UNKNOWN) if unit else PURE

    def _value(self, exponent: Node) -> float:
        """NaN if it has not been fitted."""
        if isinstance(exponent, Constant):
            return self._values.get(exponent.name, float("nan"))
        filled = with_values(exponent, self._values)
        return float("nan") if constant_names(filled) else float(evaluate(filled, {}, 1)[0])

    def _is_shift(self, number: Number) -> bool:
        size = abs(number.value)
        return any(meaning.has_offset for meaning in self._known.meanings.values()) and any(
            abs(size - shift) < _SHIFT_TOLERANCE * shift for shift in _TEMPERATURE_SHIFTS
        )

    @cached_property
    def _absorbed(self) -> set[int]:
        # A target of unknown unit may itself be a logarithm.
        return absorbed_logarithms(self._skeleton, root_absorbs=self._known.target is None)

    def _fresh(self, kind: str) -> Powers:
        self._keys += 1
        return {f"{kind}{self._keys}": 1.0}

    def _require(self, first: Powers, second: Powers, fault: str) -> None:
        if first != second and not self._equations.equate(first, second):
            texts = (self._equations.text(unit) or "a pure number" for unit in (first, second))
            raise _Fault(fault.format(*texts))

    def _require_pure(self, unit: Powers, fault: str) -> None:
        if unit and not self._equations.equate(unit, PURE):
            bases = self._equations.dimensions(unit)
            quantity = next((name for name in _QUANTITIES if bases == {name: 1}), None)
            raise _Fault(f"{fault} a {quantity or f'value in {self._equations.text(unit)}'}")
