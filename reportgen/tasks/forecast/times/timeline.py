"""Joins a backtest's actual values with those of its history, by series and time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.data.columns import positions_in
from reportgen.data.dataset import Dataset
from reportgen.errors import Problem, did_you_mean
from reportgen.models.predictions import Array
from reportgen.tasks.forecast.options import ForecastKeys
from reportgen.tasks.forecast.times.clocks import Times
from reportgen.tasks.forecast.times.grid_checks import GridChecks
from reportgen.tasks.forecast.times.steps import Steps
from reportgen.tasks.forecast.times.time_columns import TimeColumn, history_name, in_one_form

_ROUNDING = 1e-6
_DENSE = 2


@dataclass(frozen=True)
class Timeline:
    """Holds an entry for each series and time with a value, sorted by series and then by time."""

    names: pd.Index
    """Of the series, by their numbers."""
    moments: Array
    """The distinct times of all series, in order."""
    step: Steps
    series: Array
    places: Array
    """Each entry's time, as a position among the moments."""
    offsets: Array
    """The minutes by which it was written ahead of UTC."""
    steps: Array
    """Each entry's time on the seasons' scale. They rise, by more than `lag` between series."""
    lag: int
    """The length of a season on that scale."""
    open_steps: Array
    """For the entries of the backtest, their times in the steps that horizons count."""
    values: Array
    """The history's value where it has one, and else the backtest's."""
    of_rows: Array
    """The entry of each row of the dataset."""
    in_history: Array
    """For each series, whether the history has it."""

    def times_of(self, entries: Array) -> Times:
        """Give the times of some entries."""
        return Times(
            self.series[entries], self.moments[self.places[entries]], self.offsets[entries]
        )

    def at_steps(self, steps: Array) -> Array:
        """Find the entries at some steps, with -1 where there is none."""
        found = np.searchsorted(self.steps, steps).clip(max=len(self.steps) - 1)
        return np.where(self.steps[found] == steps, found, -1)

    def last_until(self, series: Array, places: Array) -> Array:
        """Find each of some series' last entry up to a moment, with -1 where there is none."""
        found = np.searchsorted(self._keys, series * len(self.moments) + places, "right") - 1
        return np.where((found >= 0) & (self.series[found] == series), found, -1)

    @cached_property
    def _keys(self) -> Array:
        return np.asarray(self.series * len(self.moments) + self.places)

    def gaps_before(self, entries: Array) -> Array:
        """Measure, by moment, the steps since the last of some sorted entries of the backtest."""
        series, places = self.series[entries], self.places[entries]
        used, gaps = np.flatnonzero(np.bincount(places)), np.zeros(len(self.moments))
        gaps[used[1:]] = np.diff(self.step.ruler(self.moments[used])) / (self.step.length or 1)
        if self.step.calendars:  # Nights and weekends at which a series is closed are no gaps.
            follows = series[1:] == series[:-1]
            steps = np.diff(self.open_steps[entries]).astype(float)
            np.minimum.at(gaps, places[1:][follows], steps[follows])
        return gaps


def read_timeline(dataset: Dataset) -> tuple[Timeline, TimeColumn | None]:
    """Sort all values by series and time, or raise a Problem. Also give each row's cutoff."""
    keys = ForecastKeys.of(dataset.spec)
    codes, names = np.zeros(len(dataset.frame), np.int64), pd.Index([str(dataset.target)])
    if keys.series:
        codes, names = pd.factorize(dataset.frame[keys.series], sort=True)
    history = _history(dataset, names)
    own, past, cutoffs = _time_columns(dataset, history)
    moments, distinct, first, entries = _entries(own, past, codes, history)
    _refuse_two_values(dataset, history, past, first[entries[: len(history)]])
    values = np.concatenate([history["value"].to_numpy(float), dataset.y])[first]
    offsets = np.concatenate([past.offsets, own.offsets])[first]
    of_rows, is_past = entries[len(history) :].copy(), first < len(history)
    del history, own, past, first, entries
    series, places = np.divmod(distinct, len(moments))
    is_scored = np.bincount(of_rows, minlength=len(series)) > 0
    checks = GridChecks(dataset, names, Times(series, moments[places], offsets), is_past)
    step, steps, lag, open_steps = _steps(moments, checks, is_scored, keys.season or 1)
    in_history = np.bincount(series[is_past], minlength=len(names)) > 0
    timeline = Timeline(
        names=names,
        moments=moments,
        step=step,
        series=series,
        places=places,
        offsets=offsets,
        steps=steps,
        lag=lag,
        open_steps=open_steps,
        values=values,
        of_rows=of_rows,
        in_history=in_history,
    )
    return timeline, cutoffs


def _time_columns(
    dataset: Dataset, history: pd.DataFrame
) -> tuple[TimeColumn, TimeColumn, TimeColumn | None]:
    """Read the backtest's times, the history's, and the cutoffs."""
    keys, time, table = ForecastKeys.of(dataset.spec), dataset.spec.time, dataset.table
    own = TimeColumn.of(table.frame[time], table.parts, f"the backtest's '{time}'", "time")
    parts, what = [], ""
    if keys.history:
        parts = [replace(table.further_rows["history",], numbers=history.index)]
        what = f"'{time}' of {history_name(dataset)}"
    columns = [own, TimeColumn.of(history["time"].rename(time), parts, what, "history")]
    if keys.cutoff:
        cells = table.frame[keys.cutoff]
        columns.append(TimeColumn.of(cells, table.parts, f"'{keys.cutoff}'", "cutoff"))
    own, past, *cutoffs = in_one_form(columns)
    if cutoffs:
        _refuse_early_times(dataset, own, cutoffs[0])
    return own, past, next(iter(cutoffs), None)


def _refuse_early_times(dataset: Dataset, times: TimeColumn, cutoffs: TimeColumn) -> None:
    if (is_early := times.values <= cutoffs.values).any():
        row = int(is_early.argmax())
        raise Problem(
            f"{dataset.table.where(row)}: the time {times.text(row)} is not after its cutoff, "
            f"{cutoffs.text(row)}.",
            "A cutoff is the last time whose value the forecast knew. Leave out fitted values; "
            "or, if the column holds the first time that was forecast, move it back a step.",
            ("cutoff",),
        )


def _entries(
    own: TimeColumn, past: TimeColumn, codes: Array, history: pd.DataFrame
) -> tuple[Array, Array, Array, Array]:
    """Give the moments, and `_distinct` for the keys of the history's rows and the backtest's.

    A key is a series' number times the number of moments, plus the place of a moment.
    """
    times = np.concatenate([past.values, own.values]) if len(history) else own.values
    keys, moments = pd.factorize(times, sort=True)
    keys[: len(history)] += history["series"].to_numpy(np.int64) * len(moments)
    keys[len(history) :] += codes * len(moments)
    return moments, *_distinct(keys)


def _steps(
    moments: Array, checks: GridChecks, is_scored: Array, season: int
) -> tuple[Steps, Array, int, Array]:
    """Infer the step, and give the timeline's `steps`, `lag` and `open_steps`."""
    times, is_past = checks.times, checks.is_past
    follows = times.series[1:] == times.series[:-1]
    # The history may be out of step with the backtest, so gaps between the two say less.
    is_pair = follows & (is_past[1:] == is_past[:-1])
    step = Steps.of(moments, times, is_pair if is_pair.any() else follows, season)
    gaps = step.gaps(times, season)
    checks.refuse_other_stamps(step, is_scored)
    checks.refuse_crowded(step, gaps.is_crowded & follows, season)
    checks.refuse_misfit(step, season)
    steps = np.append(0, np.where(follows, gaps.seasonal, gaps.lag + 1).cumsum())
    open_steps = np.append(0, (gaps.steps * follows).cumsum())
    # A value at a time when its series is usually closed is a step only if it was forecast.
    open_steps[is_scored] = np.diff(open_steps[is_scored], prepend=0).clip(1).cumsum()
    return step, steps, gaps.lag, open_steps


def _distinct(keys: Array) -> tuple[Array, Array, Array]:
    """Give the sorted distinct keys, where each first stands, and each key's place among them."""
    if keys.max() > _DENSE * len(keys):
        return np.unique(keys, return_index=True, return_inverse=True)
    first = np.full(keys.max() + 1, len(keys))  # Series that share their times need no sort.
    np.minimum.at(first, keys, np.arange(len(keys)))
    is_used = first < len(keys)
    return np.flatnonzero(is_used), first[is_used], (np.cumsum(is_used) - 1)[keys]


def _history(dataset: Dataset, names: pd.Index) -> pd.DataFrame:
    """Return the history's values of the backtest's series, indexed by their rows in the file."""
    keys, time = ForecastKeys.of(dataset.spec), dataset.spec.time
    if keys.history is None:
        return pd.DataFrame(columns=["series", "time", "value"])
    name, frame = history_name(dataset), dataset.table.further["history",][1]
    for column in filter(None, [keys.series, time, dataset.target]):
        if column not in frame:
            hint = f"It needs the backtest's names. {did_you_mean(column, frame.columns)}"
            raise Problem(f"{name} has no column '{column}'.", hint, ("history",))
    if (has_no_value := frame[dataset.target].isna()).any():
        frame = frame[~has_no_value]
    for column in filter(None, [keys.series, time]):
        if (is_empty := frame[column].isna()).any():
            raise Problem(f"{name}, row {is_empty.idxmax()}: '{column}' is empty.", at=("history",))
    series = np.zeros(len(frame), np.int64)
    if keys.series:
        codes, distinct = pd.factorize(frame[keys.series])
        series = positions_in(pd.Series(names), pd.Series(distinct))[codes]
    history = pd.DataFrame(
        {"series": series, "time": frame[time], "value": frame[dataset.target]}, copy=False
    )
    return history if (series >= 0).all() else history[series >= 0]


def _refuse_two_values(
    dataset: Dataset, history: pd.DataFrame, times: TimeColumn, first: Array
) -> None:
    """Refuse a history that gives one series two values for one time."""
    values, has_repeats = history["value"].to_numpy(float), (np.diff(first) != 1).any()
    if has_repeats and (differs := differ(values, values[first])).any():
        row = int(differs.argmax())
        has_series = ForecastKeys.of(dataset.spec).series is not None
        raise Problem(
            f"{history_name(dataset)}, rows {history.index[first[row]]} and {history.index[row]}: "
            f"one series has two values for {times.text(row)}.",
            "Keep one." if has_series else "If they are of two series, add `series`.",
            ("history",),
        )


def differ(values: Array, others: Array) -> Array:
    """Tell which values differ from others by more than single precision explains."""
    return np.asarray(np.abs(values - others) > _ROUNDING * np.abs(values))
