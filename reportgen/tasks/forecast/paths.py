"""Lays forecasts and actual values out over time, without showing a row unless that is allowed."""

from math import ceil

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Scoring
from reportgen.stats.rounding import optional
from reportgen.tasks.forecast.backtest import Backtest
from reportgen.tasks.forecast.ranges import interval_of, levels_of
from reportgen.tasks.forecast.results import Path
from reportgen.tasks.forecast.times.time_columns import time_text

_MOST_POINTS = 250
_LONG_GAP = 6
"""A line breaks at a gap of this many times the usual one."""


def pooled_starts(counts: Array, fewest: int, most: int) -> Array:
    """Join neighbours into at most `most` runs with at least `fewest` rows, and find their starts.

    There is no run if all the rows together are too few.
    """
    before, width = np.concatenate([[0], np.cumsum(counts)]), ceil(len(counts) / most)
    starts, start = [], 0
    while start < len(counts) and before[-1] - before[start] >= fewest:
        starts.append(start)
        start = max(start + width, int(np.searchsorted(before, before[start] + fewest)))
    return np.array(starts, np.intp)


class PathLayout:
    """Knows which of some rows are drawn, and at which point each is."""

    def __init__(self, backtest: Backtest, rows: Array, fewest: int) -> None:
        """Take the latest forecast of each value, and give each point `fewest` values or more."""
        entries, horizons = backtest.timeline.of_rows[rows], backtest.horizons[rows]
        shortest = np.full(len(backtest.timeline.steps), horizons.max())
        np.minimum.at(shortest, entries, horizons)
        chosen = np.full(len(shortest), -1)
        is_latest = horizons == shortest[entries]
        chosen[entries[is_latest]] = np.flatnonzero(is_latest)
        self._drawn = chosen[chosen >= 0]
        self._overlaps = len(self._drawn) < len(rows)
        series = backtest.series[rows]
        self._is_one_series = series.min() == series.max()
        places = backtest.places[rows[self._drawn]]
        counts = np.bincount(places)
        used = np.flatnonzero(counts)
        self._is_ragged = bool(np.ptp(counts[used]))
        starts = pooled_starts(counts[used], fewest, _MOST_POINTS)
        self._points = np.searchsorted(used[starts], places, "right") - 1
        self._widths = np.diff(starts, append=len(used))
        moments = backtest.timeline.moments[used]
        gaps = backtest.timeline.gaps_before(entries[self._drawn])[used[1:]]
        is_long = gaps[starts[1:] - 1] > _LONG_GAP * np.median(gaps) if len(gaps) else []
        self._breaks = np.flatnonzero(is_long) + 1
        times = np.array([time_text(moment) for moment in moments[starts]], object)
        self._times = np.insert(times, self._breaks, "").tolist()

    def path(self, scoring: Scoring, level: float | None) -> Path | None:
        """Sum one model's forecasts at each point; None if there are too few for a line."""
        if len(self._widths) < 2:
            return None
        # The ends of intervals do not add up to an interval, over series or over times.
        is_pooled = bool((self._widths > 1).any())
        if is_pooled or not self._is_one_series:
            level = None
        if level is not None and level not in (own := levels_of(scoring.predictions, "low")):
            level = max(own, default=None)
        ends = (
            ([], []) if level is None else map(self._line, interval_of(scoring.predictions, level))
        )
        low, high = ends
        return Path(
            times=self._times,
            actual=self._line(scoring.sample.truth),
            forecast=self._line(scoring.predicted),
            means=(self._mean(scoring.sample.truth), self._mean(scoring.predicted)),
            low=low,
            high=high,
            level=level and level / 100,
            is_pooled=is_pooled,
            is_ragged=self._is_ragged,
            overlaps=self._overlaps,
        )

    def _mean(self, values: Array) -> float | None:
        return optional(float(values[self._drawn].sum(dtype=float) / self._widths.sum()))

    def _line(self, values: Array) -> list[float | None]:
        means = np.bincount(self._points, values[self._drawn]) / self._widths
        return [optional(value) for value in np.insert(means, self._breaks, np.nan).tolist()]
