"""How a column of dates or times counts: from which origin, and in which unit."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from srtui.engine.arrays import Floats
from srtui.engine.data.reading import Clock, DateOrder, TimeUnit

EPOCH = datetime(1970, 1, 1)
SECOND = 10**6  # a moment is a count of microseconds from the epoch
DAY = 86_400 * SECOND
STEPS: dict[TimeUnit, int] = {
    "s": SECOND,
    "min": 60 * SECOND,
    "h": 3600 * SECOND,
    "day": DAY,
    "year": DAY * 1461 // 4,
}
_EARLIEST, _LATEST = -719_000 * DAY, 2_932_000 * DAY  # the years 1 and 9999
_LONGEST: dict[TimeUnit, int] = {"s": 600, "min": 360, "h": 120, "day": 3653}


@dataclass(frozen=True)
class Timeline:
    origin: int  # a moment
    unit: TimeUnit
    has_date: bool = True  # or else its moments count from 0:00
    is_utc: bool = False  # the file gave time zones
    order: DateOrder | None = None  # where the file wrote both day and month as numbers
    clock: Clock | None = None  # where it wrote times in two parts
    clock_column: str | None = None  # which gave the dates their times of day

    def __post_init__(self) -> None:
        if not _EARLIEST <= self.origin <= _LATEST:
            raise ValueError("the origin is not in the calendar")

    def values(self, moments: Floats) -> Floats:
        return (moments - self.origin) / STEPS[self.unit]

    def moments(self, values: Floats) -> Floats:
        return np.round(values * STEPS[self.unit]) + self.origin

    def written(self, value: float) -> str:
        moment = min(max(value * STEPS[self.unit] + self.origin, _EARLIEST), _LATEST)
        when = EPOCH + timedelta(microseconds=round(moment))
        if self.has_date:
            text = when.isoformat(" ")
            return f"{text} UTC" if self.is_utc else text.removesuffix(" 00:00:00")
        return f"{int(moment // STEPS['h']):02}{when.time().isoformat()[2:]}"

    def __str__(self) -> str:
        return f"{self.unit} since {self.written(0)}"


def unit_for(moments: Floats, has_date: bool) -> TimeUnit:
    """One in which they span a few to a few thousand."""
    known = moments[np.isfinite(moments)]
    are_days = has_date and not np.any(known % DAY)
    for unit, longest in _LONGEST.items():
        if np.ptp(known) <= longest * STEPS[unit] and (unit == "day" or not are_days):
            return unit
    return "year"
