"""Counts time in the steps at which series are recorded, so that a gap in one stays a gap."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.models.predictions import Array
from reportgen.tasks.forecast.times.calendars import Calendars
from reportgen.tasks.forecast.times.clocks import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    WEEK,
    Clocks,
    Times,
    microseconds,
)

_MONTH = 365.25 / 12 * DAY
_UNITS = {
    "year": 12 * _MONTH,
    "quarter": 3 * _MONTH,
    "month": _MONTH,
    "week": WEEK,
    "day": DAY,
    "hour": HOUR,
    "minute": MINUTE,
    "second": SECOND,
}
_FIRST_MONDAY = 4 * DAY
_SLACK = 0.1
"""The share of a step by which months' lengths, or a change of the clocks, may be off."""
_CUTOFF_SLACK = 0.25
"""A cutoff this close before a step is taken to be at it, as half a month has 13 to 17 days."""
_MOST_SAMPLED = 100_000
_MONTHS_EDGE = 4
"""The days within which a month's first or last working day lies."""
_Ruler = Callable[[Array], Array]


@dataclass(frozen=True)
class Steps:
    """Measures how many steps lie between times."""

    ruler: _Ruler
    """Puts times on an even scale."""
    length: float | None
    """Of a step on that scale. None if times are irregular, so that each is one step."""
    words: str
    """What a step is: 'day', '15 minutes', or nothing for plain numbers."""
    clocks: Clocks | None = None
    """For dates that lie at most a week apart."""
    calendars: Calendars | None = None
    """Where a day has a whole number of steps."""
    phases: Array | None = None
    """With calendars: the share of a step by which each series' times follow the ticks."""

    @classmethod
    def of(cls, moments: Array, times: Times, is_pair: Array, season: int = 1) -> "Steps":
        """Infer the step from times that are sorted within series, and their distinct values.

        `is_pair` says of each time but the last whether its gap to the next tells of the step.
        """
        earlier = np.flatnonzero(is_pair)
        earlier = earlier[:: 1 + len(earlier) // _MOST_SAMPLED]
        ruler: _Ruler = _numbers
        words, are_dates = "", moments.dtype.kind == "M" or _are_dates_in_digits(moments)
        if are_dates:
            ruler = _microseconds
        elif coded := _periods_of_years(moments):
            ruler, words = coded
        gaps = ruler(times.values[earlier + 1]) - ruler(times.values[earlier])
        length = _usual_gap(gaps) or (DAY if are_dates else None)
        found = cls(ruler, length, _span_words(length) if are_dates and length else words)
        if length and not _are_whole(gaps / length):
            return cls(ruler, None, "")
        if are_dates and length and length < WEEK * (1 + _SLACK):
            found = replace(found, clocks=Clocks.of(_as_dates(times)))
        return found._with_calendars(times, season)

    def _with_calendars(self, times: Times, season: int) -> "Steps":
        if not (self.clocks and self.length) or self.length < SECOND:
            return self
        per_day = round(DAY / self.length)
        if not per_day or abs(DAY / self.length / per_day - 1) > _SLACK / per_day:
            return self
        found = replace(self, length=DAY / per_day)
        places = found.place(times)
        phases = _phases(times.series, places)
        places -= phases[times.series]
        if not _are_whole(places[:: 1 + len(places) // _MOST_SAMPLED]):
            return self
        calendars = Calendars.of(times.series, _rounded(places), per_day, season)
        return replace(found, calendars=calendars, phases=phases)

    def place(self, times: Times) -> Array:
        """Measure times in steps, among which those at which a series is closed still count."""
        if self.clocks is None:
            return self.ruler(times.values) / (self.length or 1)
        places: Array = (self.clocks.read(_as_dates(times)) - _FIRST_MONDAY) / (self.length or 1)
        return places if self.phases is None else places - self.phases[times.series]

    def gaps(self, times: Times, season: int) -> "Gaps":
        """Measure the gaps between neighbours, of which only those within a series make sense."""
        if self.length is None:
            ones = np.ones(len(times.values) - 1, np.int64)
            return Gaps(ones, ones, season, ones == 0)
        places = self.place(times)
        if self.calendars is None:
            distances = np.diff(places)
            steps = _rounded(distances.clip(0, 2**32))
            return Gaps(steps, steps.clip(1), season, distances < 0.5 + _SLACK / 2)
        ticks = _rounded(places)
        steps = np.diff(self.calendars.count(times.series, ticks))
        seasonal, lag = self.calendars.seasonal_gaps(times.series, ticks, season)
        return Gaps(steps, seasonal, lag, ticks[1:] <= ticks[:-1])

    def ahead(self, cutoffs: Times, times: Times) -> Array:
        """Count the steps from cutoffs, which may lie between two steps, to later times."""
        if self.length is None:
            return np.ones(len(times.values), np.int64)
        start, end = self.place(cutoffs) + _CUTOFF_SLACK, self.place(times)
        if self.calendars is None:
            return _rounded(np.ceil(end - start).clip(1, 2**32))
        known = self.calendars.count(times.series, _rounded(np.floor(start)))
        between = self.calendars.count(times.series, _rounded(end) - 1) - known
        return np.asarray(between.clip(0) + 1)

    def stamps(self, times: Times) -> Array | None:
        """Say at which point of its step each date stands, such as a month's start or its end."""
        if self.length is None or self.ruler is not _microseconds:
            return None
        if not self.words.rstrip("s").endswith(("month", "quarter", "year")):
            dates = _as_dates(times)
            local = self.clocks.read(dates) if self.clocks else microseconds(dates.values)
            # The mean gap is a little off where the clocks change.
            unit = DAY if self.length > DAY * (1 - _SLACK) else SECOND
            return np.asarray(local % max(1, round(self.length / unit) * unit))
        codes, distinct = pd.factorize(_as_dates(times).values)
        days = pd.DatetimeIndex(distinct)
        day = np.where(days.days_in_month - days.day < _MONTHS_EDGE, 31, days.day)
        day = np.where(day <= _MONTHS_EDGE, 1, day)
        month = (12 * days.year + days.month).to_numpy(np.int64) % round(self.length / _MONTH)
        return np.asarray(((32 * month + day) * DAY + microseconds(distinct) % DAY)[codes])


@dataclass(frozen=True)
class Gaps:
    """Holds what lies between each time and the next."""

    steps: Array
    """Those at which the series is open."""
    seasonal: Array
    """On a scale where every season has the length `lag`."""
    lag: int
    is_crowded: Array
    """Both times are of one step."""


def _rounded(places: Array) -> Array:
    return np.asarray(np.rint(places), np.int64)


def _are_whole(steps: Array) -> bool:
    """Tell whether most of some numbers of steps are about whole."""
    return bool(np.count_nonzero(np.abs(steps - np.rint(steps)) < 2 * _SLACK) >= 0.8 * len(steps))


def _phases(series: Array, places: Array) -> Array:
    """Find how far past a whole step each series' times usually lie, from -1/4 to 3/4."""
    angles = (places - np.floor(places)) * 2 * np.pi
    if not angles.any():
        return np.zeros(series[-1] + 1)
    means = np.arctan2(np.bincount(series, np.sin(angles)), np.bincount(series, np.cos(angles)))
    return np.asarray((np.round(means / (2 * np.pi), 4) + 0.25) % 1 - 0.25)


def _numbers(times: Array) -> Array:
    return times.astype(float)


def _usual_gap(gaps: Array) -> float | None:
    """Find the shortest gap that is common, as the longer ones have values missing."""
    if not len(gaps := gaps[gaps > 0]):
        return None
    short = np.quantile(gaps, 0.1, method="lower")
    return float(gaps[np.abs(gaps / short - 1) < 2.5 * _SLACK].mean())


def _are_dates_in_digits(times: Array) -> bool:
    """Tell whether sorted numbers are all dates such as 20240131."""
    is_in_range = times[0] >= 19000101 and times[-1] <= 21001231 and not (times % 1).any()
    return bool(is_in_range and _dates_of_digits(times).notna().all())


def _dates_of_digits(times: Array) -> pd.DatetimeIndex:
    codes, distinct = pd.factorize(times.astype(np.int64))
    return pd.to_datetime(distinct.astype(str), format="%Y%m%d", errors="coerce")[codes]


def _dates(times: Array) -> Array:
    return times if times.dtype.kind == "M" else _dates_of_digits(times).to_numpy()


def _as_dates(times: Times) -> Times:
    return replace(times, values=_dates(times.values))


def _microseconds(times: Array) -> Array:
    return microseconds(_dates(times)).astype(float)


def _periods_of_years(moments: Array) -> tuple[_Ruler, str] | None:
    """Make a scale for numbers such as 202401 or 20241: a year and its month, week or quarter."""
    base = 100 if moments[0] > 100_000 else 10
    years, periods = np.divmod(moments, base)
    if years[0] < 1900 or years[-1] > 2100 or years[0] == years[-1] or (periods % 1).any():
        return None
    kinds = {4: "quarter", 12: "month", 53: "week"} if base == 100 else {4: "quarter"}
    most = next((count for count in kinds if periods.max() <= count), None)
    if most is None or periods.min() < 1:
        return None
    long_years = np.unique(years[periods == 53])

    def place(times: Array) -> Array:
        year, period = np.divmod(times, base)
        return np.asarray(year * min(most, 52) + period + np.searchsorted(long_years, year), float)

    return place, kinds[most]


def _span_words(step: float) -> str:
    for name, length in _UNITS.items():
        count = round(step / length)
        if count and abs(step / length - count) < (_SLACK / 2):
            return name if count == 1 else f"{count} {name}s"
    return ""
