"""Places each row of a backtest in its series, and finds what was known when it was forecast."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.data.dataset import Dataset
from reportgen.models.predictions import Array
from reportgen.tasks.forecast.options import ForecastKeys
from reportgen.tasks.forecast.times.clocks import Times
from reportgen.tasks.forecast.times.timeline import Timeline, read_timeline

_MOST_SEASONS_BACK = 10


@dataclass(frozen=True)
class Backtest:
    """Knows the forecast that each row belongs to: one series, seen from one cutoff."""

    timeline: Timeline
    season: int
    windows: Array
    """Each row's forecast."""
    horizons: Array
    """Each row's steps past its cutoff, from 1."""
    last_known: Array
    """Each forecast's last entry of the timeline up to its cutoff, or -1."""

    @classmethod
    def of(cls, dataset: Dataset) -> "Backtest":
        """Return a dataset's backtest, or raise a Problem. It is worked out once."""
        if "backtest" not in dataset.scratch:
            dataset.scratch["backtest"] = _backtest(dataset)
        found: Backtest = dataset.scratch["backtest"]
        return found

    @cached_property
    def series(self) -> Array:
        """Number each row's series."""
        return np.asarray(self.timeline.series[self.timeline.of_rows])

    @cached_property
    def places(self) -> Array:
        """Give each row's time as a position among the timeline's moments."""
        return np.asarray(self.timeline.places[self.timeline.of_rows])

    @cached_property
    def scales(self) -> tuple[Array, Array]:
        """Average each forecast's known changes over a season: their sizes, and their squares.

        Both are NaN where no two known values lie a season apart.
        """
        timeline = self.timeline
        before = timeline.at_steps(timeline.steps - timeline.lag)
        changes = np.where(before >= 0, timeline.values - timeline.values[before], 0.0)
        parts = pd.DataFrame(
            {"size": np.abs(changes), "square": changes**2, "count": before >= 0}, copy=False
        )
        # By series, or a large one's total would swamp the digits of those that follow it.
        by_series = parts.groupby(timeline.series, sort=False)
        sizes, squares, counts = (
            by_series[name].cumsum().to_numpy()[self.last_known] for name in parts
        )
        counts = np.where((self.last_known >= 0) & (counts > 0), counts, np.nan)
        return sizes / counts, squares / counts

    @cached_property
    def seasonal_naive(self) -> Array:
        """Repeat the latest known value at each row's place in the season, or else the last one."""
        timeline, last = self.timeline, self.last_known[self.windows]
        steps = timeline.steps[timeline.of_rows]
        wanted = steps + (timeline.steps[last] - steps) // timeline.lag * timeline.lag
        sources, missing = last.copy(), np.arange(len(last))
        for back in range(_MOST_SEASONS_BACK):
            found = timeline.at_steps(wanted[missing] - back * timeline.lag)
            is_found = (found >= 0) & (timeline.series[found] == timeline.series[last[missing]])
            sources[missing[is_found]] = found[is_found]
            missing = missing[~is_found]
        return np.asarray(timeline.values[sources])


def _backtest(dataset: Dataset) -> Backtest:
    keys = ForecastKeys.of(dataset.spec)
    timeline, cutoffs = read_timeline(dataset)
    entries = timeline.of_rows
    if cutoffs:
        cutoff_codes = pd.factorize(cutoffs.values)[0]
    else:  # Each file holds one forecast of each series.
        starts = [part.start for part in dataset.table.parts]
        cutoff_codes = np.searchsorted(starts, np.arange(len(entries)), "right")
    windows, distinct = pd.factorize(timeline.series[entries] * len(entries) * 2 + cutoff_codes)
    first = np.full(len(distinct), len(timeline.steps))
    np.minimum.at(first, windows, entries)
    origins, lead = timeline.places[first] - 1, np.ones(len(first), np.int64)
    if cutoffs:
        rows = np.empty_like(first)
        rows[windows] = np.arange(len(windows))
        times = Times(timeline.series[first], cutoffs.values[rows], cutoffs.offsets[rows])
        origins = np.searchsorted(timeline.moments, times.values, "right") - 1
        lead = timeline.step.ahead(times, timeline.times_of(first))
    horizons = timeline.open_steps[entries] + (lead - timeline.open_steps[first])[windows]
    last_known = timeline.last_until(timeline.series[first], origins)
    return Backtest(timeline, keys.season or 1, windows, horizons, last_known)
