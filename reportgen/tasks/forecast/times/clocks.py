"""Finds the clock that each series keeps, so that 09:00 stays 09:00 when summer time starts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.models.predictions import Array

SECOND = 10**6
"""Dates are counted in microseconds."""
MINUTE, HOUR, DAY = 60 * SECOND, 3_600 * SECOND, 86_400 * SECOND
WEEK = 7 * DAY
_SUMMERS = [
    (("03-25", 1), ("10-25", 1)),  # Europe
    (("03-08", 7), ("11-01", 6)),  # North America
    (("10-01", -8), ("04-01", -8)),  # Australia
    (("09-24", -10), ("04-01", -10)),  # New Zealand
]
"""Summer time starts and ends on the first Sunday from such a day, at such an hour of UTC."""
_AS_WRITTEN, _UTC, _FIRST_SUMMER = range(3)
_FEWEST_REPEATS = 3


@dataclass(frozen=True)
class Times:
    """Holds some times, each of a series."""

    series: Array
    values: Array
    """Dates in UTC, or numbers."""
    offsets: Array
    """The minutes by which each was written ahead of UTC."""

    def take(self, which: Any) -> "Times":
        """Pick some of them."""
        return Times(self.series[which], self.values[which], self.offsets[which])


@dataclass(frozen=True)
class Clocks:
    """Reads each series' times as they are written, in UTC, or in UTC with a summer time."""

    kinds: Array
    """By series."""

    @classmethod
    def of(cls, times: Times) -> "Clocks":
        """Choose the clock by which each series best repeats its week. The times are sorted."""
        kinds = np.full(times.series[-1] + 1, _AS_WRITTEN)
        if not np.ptp(_read(times, _AS_WRITTEN) % DAY):
            return cls(kinds)
        is_close = np.diff(microseconds(times.values)) <= HOUR
        is_close &= times.series[1:] == times.series[:-1]
        openings, best = times.take(np.append(True, ~is_close)), np.full(len(kinds), -1)
        for kind in range(_FIRST_SUMMER + len(_SUMMERS)):
            repeats = _weekly_repeats(openings.series, _read(openings, kind))
            # For a series that runs through the night of a change, no hour is lost or repeated.
            shifts = _shifts(times, kind)
            repeats[times.series[1:][is_close & (shifts[1:] != shifts[:-1])]] = -1
            kinds[repeats > best] = kind
            best = np.maximum(best, repeats)
        return cls(kinds)

    def read(self, times: Times) -> Array:
        """Give times on their series' clocks, in microseconds."""
        first, *others = np.unique(self.kinds).tolist()
        local = _read(times, first)
        for kind in others:
            is_own = self.kinds[times.series] == kind
            local[is_own] = _read(times.take(is_own), kind)
        return local


def microseconds(dates: Array) -> Array:
    """Count dates from 1970."""
    return dates.astype("datetime64[us]", copy=False).view(np.int64)


def _read(times: Times, kind: int) -> Array:
    return np.asarray(microseconds(times.values) + _shifts(times, kind))


def _shifts(times: Times, kind: int) -> Array:
    """Say how far a clock is ahead of UTC at some times."""
    if kind < _FIRST_SUMMER:
        return times.offsets * np.int64(MINUTE if kind == _AS_WRITTEN else 0)
    years = np.arange(1970, 2100).astype(str)

    def changes_passed(day: str, hour: int) -> Array:
        sundays = np.busday_offset((years + f"-{day}").astype("M8[D]"), 0, "forward", "Sun")
        changes = microseconds(sundays) + hour * HOUR
        return np.searchsorted(changes, microseconds(times.values), "right")

    start, end = _SUMMERS[kind - _FIRST_SUMMER]
    return np.asarray((changes_passed(*start) - changes_passed(*end)) * HOUR)


def _weekly_repeats(series: Array, local: Array) -> Array:
    """Count each series' times that it also has a week earlier; 0 if those may be chance."""
    seconds, week = (local - local.min()) // SECOND, WEEK // SECOND
    keys = series * (seconds.max() + 2 * week) + seconds
    earlier = np.searchsorted(keys, keys - week)
    repeats = np.bincount(series, keys[earlier] == keys - week).astype(np.int64)
    starts = seconds[np.searchsorted(series, np.arange(len(repeats)))]
    chances = np.bincount(series, seconds - week >= starts[series])
    return np.where((repeats >= _FEWEST_REPEATS) & (2 * repeats >= chances), repeats, 0)
