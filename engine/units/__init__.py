"""Units: reading them, and following them through a formula."""

from srtui.engine.units.dimensions import Dimensions
from srtui.engine.units.parse import Unit, UnitError, are_same, parse_unit

__all__ = ["Dimensions", "Unit", "UnitError", "are_same", "parse_unit"]
