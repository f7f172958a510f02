"""What a unit's name means. This is the only place that asks pint, and only about single names."""

import math
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import platformdirs

if TYPE_CHECKING:
    from pint import UnitRegistry

# Where a header means something else than pint does, or pint has no such spelling.
_MEANT = {
    "AU": "astronomical_unit",  # not absorbance
    "Nm": "newton*meter",  # not a count of yarn
    "pH": "dimensionless",  # not picohenry
    "°": "degree",
    "%": "percent",
    "‰": "permille",
    "y": "year",
    "ppb": "ppm*permille",
}


class Meaning(NamedTuple):
    dimensions: tuple[tuple[str, float], ...]  # such as ("length", 1.0), in alphabetical order
    log_size: float  # of one step, in pint's root units
    has_offset: bool = False  # as °C has


def identity_of(name: str, meaning: Meaning) -> Meaning | str:
    """s and sec are one unit, as ° and deg are, while rad and count only look alike."""
    return meaning if meaning.dimensions or meaning.log_size else name


@cache
def _registry() -> UnitRegistry[Any]:
    from pint import UnitRegistry  # slow, and most tables have no units

    try:
        return UnitRegistry(cache_folder=platformdirs.user_cache_path("srtui") / "units")
    except Exception:  # the folder is read-only, or holds a pickle that is half written
        return UnitRegistry()


@lru_cache(maxsize=1024)
def meaning_of(name: str) -> Meaning | None:
    """None if pint does not know the name."""
    from pint import PintError

    registry = _registry()
    try:
        # pint's parser does arithmetic, and never returns from 10**10**10**10. It sees only its
        # own names.
        unit = registry.Unit(_MEANT.get(name) or registry.get_name(_respelled(name)))
        size, _ = registry.get_root_units(unit, check_nonmult=False)
        is_shifted = registry.Quantity(0.0, unit).to_root_units().magnitude != 0
    except PintError:
        return None
    powers = cast(Mapping[str, float], unit.dimensionality).items()
    dimensions = tuple(sorted((base.strip("[]"), float(power)) for base, power in powers))
    if is_shifted and dimensions != (("temperature", 1.0),):
        return Meaning((), 0.0)  # a level, such as dBm, is a pure number
    return Meaning(dimensions, math.log(abs(cast(float, size))), bool(is_shifted))


def _respelled(name: str) -> str:
    """Mend capitals, as in Celsius and RPM, where they cannot be the mega of a short symbol."""
    name = name.replace("Ohm", "ohm")
    readings = _registry().parse_unit_name(name.lower())
    is_safe = len(name) > 5 or (len(name) > 2 and any(not prefix for prefix, _, _ in readings))
    return name.lower() if is_safe and not _registry().parse_unit_name(name) else name
