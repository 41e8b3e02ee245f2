"""Finds the weekdays and hours at which each series is open, and what a season is among those.

A tick is a step of a clock that never closes, counted from a Monday. A slot is its place in a week.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.models.predictions import Array

_SHARES = (0.1, 0.35, 0.6, 0.9)
_USUAL_SHARE = _SHARES[1]
"""A slot is closed if a series has it less often than this share of its usual slot."""
_SURE_FOR_ALL, _SURE_FOR_ONE = 3, 4
"""The standard deviations by which a slot must fall short, as values also go missing by chance."""
_EDGES = 1.5
"""A series has some slots once less than others, just by where it starts and ends."""
_FEWEST_DAYS, _FEWEST_DAYS_FOR_WEEKDAYS = 7, 18
_MOST_SLOTS_A_VALUE = 8
_SATURDAY = 5


@dataclass(frozen=True)
class Calendars:
    """Says in which slots each series is open. A value is only missing from one of those."""

    is_open: Array
    """By calendar and slot."""
    of_series: Array
    weeks: int = 0
    days: int = 0
    """The length of a season, if it is whole weeks or else whole days."""

    @classmethod
    def of(cls, series: Array, ticks: Array, per_day: int, season: int) -> "Calendars":
        """Infer them from sorted ticks. In doubt, those are taken that make the season fit."""
        rates, of_series = _rates(series, ticks, per_day)
        readings = {share: cls(rates >= share, of_series) for share in _SHARES}
        usual = readings[_USUAL_SHARE]
        if season == 1:
            return usual
        if season in (per_day, 7 * per_day):
            widest = readings[_SHARES[0]]
            return replace(widest, days=1) if season == per_day else replace(widest, weeks=1)
        for reading in (usual, *readings.values()):
            if season == reading.per_week:
                return replace(reading, weeks=1)
            if season in reading.day_lengths:
                return replace(reading, days=1)
        if season % usual.per_week == 0:
            return replace(usual, weeks=season // usual.per_week)
        days = (season // each for each in usual.day_lengths if each > 1 and season % each == 0)
        return replace(usual, days=next(days, 0))

    @property
    def per_day(self) -> int:
        """Count a day's ticks."""
        return int(self.is_open.shape[1]) // 7

    @cached_property
    def week_lengths(self) -> Array:
        """Count each series' open slots."""
        return np.asarray(self.is_open.sum(axis=1)[self.of_series])

    @cached_property
    def per_week(self) -> int:
        """Count the open slots that most series have."""
        return int(np.bincount(self.week_lengths).argmax())

    @cached_property
    def day_lengths(self) -> tuple[int, int]:
        """Count the open slots of most series' usual day, and of their longest."""
        lengths = self._by_day[1][self._usual].sum(axis=1)
        lengths = np.sort(lengths[lengths > 0])
        return int(lengths[len(lengths) // 2]), int(lengths[-1])

    def count(self, series: Array, ticks: Array) -> Array:
        """Count each series' open slots up to a tick."""
        return _count(self.is_open, self.of_series[series], ticks)

    def misfit(self, season: int) -> int | None:
        """Find a series for which a season cannot be as long as for the others."""
        if season == 1 or self.weeks or self.days:
            return None
        lengths = self.week_lengths
        own_days = self._by_day[1].sum(axis=2).max(axis=1)[self.of_series]
        is_odd = (lengths > self.per_week) | (lengths == season) | (own_days == season)
        return int(is_odd.argmax()) if is_odd.any() else None

    def seasonal_gaps(self, series: Array, ticks: Array, season: int) -> tuple[Array, int]:
        """Give the gaps between sorted ticks on a scale where all seasons have one length, and it.

        Weeks and days go by the clock, so that neither a gap nor a stray value can shift them.
        """
        if self.weeks:
            return np.diff(ticks), self.weeks * 7 * self.per_day
        if self.days:
            return np.diff(self._by_open_days(series, ticks)), self.days * 7 * self.per_day
        # A series that closes more than the others has a season as long as theirs.
        is_own = (self.week_lengths == self.per_week) | (season == 1)
        calendars = np.where(is_own, self.of_series, self._usual)[series]
        return np.diff(_count(self.is_open, calendars, ticks)).clip(1), season

    def _by_open_days(self, series: Array, ticks: Array) -> Array:
        """Give each open day a week's room, which the closed days that follow it share."""
        calendars, (starts, by_day) = self.of_series[series], self._by_day
        days, slots = np.divmod(ticks - starts[calendars], self.per_day)
        is_open = np.any(by_day, axis=2)
        since_open = np.argmax([np.roll(is_open, back, axis=1) for back in range(7)], axis=0)
        days = 7 * _count(is_open, calendars, days) + since_open[calendars, days % 7]
        return np.asarray(days * self.per_day + slots)

    @cached_property
    def _usual(self) -> int:
        return int(self.of_series[(self.week_lengths == self.per_week).argmax()])

    @cached_property
    def _by_day(self) -> tuple[Array, Array]:
        """Give the slot at which each calendar's day starts, and `is_open` by such days."""
        shape = len(self.is_open), 7, self.per_day
        starts = self.is_open.reshape(shape).any(axis=1).argmin(axis=1)  # It may close after 00:00.
        slots = (np.arange(7 * self.per_day) + starts[:, None]) % (7 * self.per_day)
        return starts, np.take_along_axis(self.is_open, slots, axis=1).reshape(shape)


def _count(is_open: Array, calendars: Array, ticks: Array) -> Array:
    if is_open.all():
        return ticks + 1
    totals = is_open.cumsum(axis=1)
    weeks, slots = np.divmod(ticks, is_open.shape[1])
    return np.asarray(weeks * totals[calendars, -1] + totals[calendars, slots])


def _rates(series: Array, ticks: Array, per_day: int) -> tuple[Array, Array]:
    """Give each calendar's `_shortfalls` by slot, and each series' calendar.

    The first is of all series together, and serves those with too few values for their own.
    """
    sizes, per_week = np.bincount(series), 7 * per_day
    if not ((np.diff(ticks) > 1) & (series[1:] == series[:-1])).any():
        return np.ones((1, per_week)), np.zeros(len(sizes), np.intp)
    has_own = sizes * _MOST_SLOTS_A_VALUE >= per_week
    of_series = np.cumsum(has_own) * has_own
    rates = _shortfalls(series, of_series, ticks, per_week)
    if per_day > 1:  # Hours show after a few days, and slots only after some weeks.
        rates = np.minimum(rates, np.tile(_shortfalls(series, of_series, ticks, per_day), 7))
    rates[:, _never_seen(ticks, per_day)] = 0
    # What a closed slot is measured against stays open.
    rates[~(rates >= _SHARES[-1]).any(axis=1)] = 1
    return rates, of_series


def _shortfalls(series: Array, of_series: Array, ticks: Array, period: int) -> Array:
    """Say how often each place in a period occurs, as a share of the usual; 1 if that is chance."""
    calendars, count = of_series[series], of_series.max() + 1
    periods, places = np.divmod(ticks, period)
    is_new = np.append(True, (np.diff(periods) != 0) | (np.diff(series) != 0))
    seen = np.bincount(calendars * period + places, minlength=count * period).reshape(count, -1)
    chances = np.bincount(calendars[is_new], minlength=count)[:, None]
    members = np.ones((count, 1))
    seen[0], chances[0], members[0] = seen.sum(axis=0), chances.sum(), len(of_series)
    usual = np.average(seen, axis=1, weights=seen, keepdims=True)
    spread = np.sqrt(usual * (1 - usual / chances).clip(0) + 0.5)
    sureness = np.where(usual - seen > _EDGES * members, (usual - seen) / spread, 0)
    rates = seen / usual
    rates[0] = np.where(sureness[0] >= _SURE_FOR_ALL, rates[0], 1)
    rates[1:] = np.where(sureness[1:] >= _SURE_FOR_ONE, rates[1:], np.maximum(rates[1:], rates[0]))
    return np.asarray(rates)


def _never_seen(ticks: Array, per_day: int) -> Array:
    """Mark the slots of the weekdays and the hours that no series has, in long enough a time."""
    is_seen = np.bincount(ticks % (7 * per_day), minlength=7 * per_day).reshape(7, -1) > 0
    days = np.ptp(ticks) / per_day
    needed = np.where(np.arange(7) < _SATURDAY, _FEWEST_DAYS_FOR_WEEKDAYS, _FEWEST_DAYS)
    weekdays = ~is_seen.any(axis=1) & (days >= needed)
    hours = ~is_seen.any(axis=0) & (days >= _FEWEST_DAYS)
    return np.asarray((weekdays[:, None] | hours).ravel())
