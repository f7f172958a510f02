"""Linear equations among the exponents of units, solved one at a time as they are met.

A unit is a product of powers, so it is held as each key's exponent. A key is a unit's name, an
unknown unit, or the conversion factor that a literal number may hide: the 3.6 in km/h = 3.6·m/s
has no dimension, and yet it has a size.
"""

from collections.abc import Mapping

from srtui.engine.units.names import Meaning
from srtui.engine.units.parse import unit_text

type Powers = Mapping[str, float]

PURE: Powers = {}
# The first characters of keys that are not names.
UNKNOWN, LITERAL = "?", "#"
_CANCELLED = 1e-9
# Exponents agree to two decimals, so that 0.333 is a cube root, and sizes to a per cent.
_SAME_POWER, _SAME_SIZE = 0.005, 0.01


def times(first: Powers, second: Powers, exponent: float = 1.0) -> Powers:
    """first · second ** exponent."""
    if not second:
        return first
    product = dict(first)
    for key, power in second.items():
        if abs(total := product.get(key, 0.0) + power * exponent) > _CANCELLED:
            product[key] = total
        else:
            product.pop(key, None)
    return product


class Equations:
    def __init__(self, meanings: Mapping[str, Meaning]) -> None:
        self._meanings = meanings
        self._solved: dict[str, Powers] = {}  # none of them holds a key that is solved

    def equate(self, first: Powers, second: Powers) -> bool:
        """Make two units the same, if that can be done."""
        ratio = self._resolved(times(first, second, -1.0))
        pivot = None
        for key in ratio:
            if key[0] == UNKNOWN:
                pivot = key
                break
        else:
            dimensions, log_size = self._measure(ratio)
            pivot = next((key for key in ratio if key[0] == LITERAL), None)
            if dimensions or pivot is None:
                return not dimensions and abs(log_size) < _SAME_SIZE
        scale = -1 / ratio[pivot]
        for key, powers in self._solved.items():
            if pivot in powers:
                self._solved[key] = times(powers, ratio, powers[pivot] * scale)
        self._solved[pivot] = {key: power * scale for key, power in ratio.items() if key != pivot}
        return True

    def is_known(self, powers: Powers) -> bool:
        return all(key[0] != UNKNOWN for key in self._resolved(powers))

    def text(self, powers: Powers) -> str:
        """Of the part that is known. Names that cancel in meaning, as in Hz·s, leave nothing."""
        names = self._names(self._resolved(powers))
        dimensions, log_size = self._measure(names)
        cancels = not dimensions and abs(log_size) < _SAME_SIZE
        if cancels and all(self._meanings[name].dimensions for name in names):
            return ""
        return unit_text({name: names[name] for name in self._meanings if name in names})

    def dimensions(self, powers: Powers) -> Powers:
        return self._measure(self._resolved(powers))[0]

    def _resolved(self, powers: Powers) -> Powers:
        if self._solved.keys().isdisjoint(powers):
            return powers
        resolved: Powers = {key: power for key, power in powers.items() if key not in self._solved}
        for key, power in powers.items():
            if key in self._solved:
                resolved = times(resolved, self._solved[key], power)
        return resolved

    def _names(self, powers: Powers) -> Powers:
        return {
            name: power
            for name, power in powers.items()
            if name in self._meanings and abs(power) > _SAME_POWER
        }

    def _measure(self, powers: Powers) -> tuple[Powers, float]:
        """The base dimensions, and the logarithm of the size."""
        if not powers:
            return PURE, 0.0
        bases: dict[str, float] = {}
        log_size = 0.0
        for name, power in self._names(powers).items():
            meaning = self._meanings[name]
            log_size += power * meaning.log_size
            for base, exponent in meaning.dimensions:
                bases[base] = bases.get(base, 0.0) + power * exponent
        return {base: power for base, power in bases.items() if abs(power) > _SAME_POWER}, log_size
