"""Cuts rows into periods that a reader knows: days, weeks, months, or round steps of a number."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import floor, log10

import numpy as np
import pandas as pd

from reportgen.data.dataset import Rows
from reportgen.models.predictions import Array

MOST_PERIODS, FEWEST_PERIODS = 24, 3
_USUAL_ROWS, _FEWEST_USUAL_ROWS = 50, 20
"""Periods are made to have the first, where that leaves enough of them."""
_CALENDAR = (
    ("minute", "min", "%d %b %H:%M"),
    ("hour", "h", "%d %b %H:00"),
    ("day", "D", "%Y-%m-%d"),
    ("week", "W", "%Y-%m-%d"),
    ("month", "M", "%Y-%m"),
    ("quarter", "Q", ""),
    ("year", "Y", ""),
)


@dataclass(frozen=True)
class Periods:
    """Holds one way to cut some times."""

    unit: str
    count: int
    """From the first period with a row to the last."""
    place: Callable[[pd.Series], Array]
    """Numbers each time's period, from 0."""
    name: Callable[[int], str]


def cut_into_periods(times: pd.Series) -> tuple[str, dict[str, Rows]]:
    """Return the unit and each period's positions; no periods if a figure would show nothing."""
    # Rows come in the order of their times, so equal ones stand together and are placed once.
    values = times.to_numpy()
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    distinct = times.take(starts)
    ways = _by_calendar(distinct) if times.dtype.kind == "M" else _by_steps(distinct)
    fitting = [
        way
        for way in ways
        if FEWEST_PERIODS <= way.count <= min(MOST_PERIODS, len(times) / _FEWEST_USUAL_ROWS)
        and np.count_nonzero(np.bincount(way.place(distinct))) >= max(FEWEST_PERIODS, way.count / 2)
    ]
    if not fitting:
        return "", {}
    way = next((way for way in fitting if way.count * _USUAL_ROWS <= len(times)), fitting[-1])
    places = np.repeat(way.place(distinct).astype(np.int8), np.diff(starts, append=len(times)))
    return way.unit, {way.name(at): np.flatnonzero(places == at) for at in range(way.count)}


def written(moment: pd.Timestamp | float) -> str:
    """Write a time for a sentence: its day, or its number."""
    return f"{moment:%Y-%m-%d}" if isinstance(moment, pd.Timestamp) else f"{moment:.12g}"


def _by_calendar(moments: pd.Series) -> Iterator[Periods]:
    """Yield the ways to cut dates, the finest first."""
    ends = moments.min(), moments.max()
    for unit, code, form in _CALENDAR:
        first, last = (end.to_period(code) for end in ends)

        def place(times: pd.Series, code: str = code, first: pd.Period = first) -> Array:
            return np.asarray(times.dt.to_period(code).array.asi8 - first.ordinal)

        def name(at: int, form: str = form, first: pd.Period = first) -> str:
            return (first + at).start_time.strftime(form) if form else str(first + at)

        yield Periods(unit, last.ordinal - first.ordinal + 1, place, name)
    yield from _by_steps(moments.dt.year, "stretch of years", lambda times: times.dt.year)


def _by_steps(
    moments: pd.Series, unit: str = "", as_number: Callable[[pd.Series], pd.Series] = pd.Series
) -> Iterator[Periods]:
    """Yield the ways to cut numbers, the finest first. A period is named by its start."""
    low, high = float(moments.min()), float(moments.max())
    if high == low:
        return
    power = 10.0 ** floor(log10((high - low) / MOST_PERIODS))
    for step in (power * multiple for multiple in (1, 2, 5, 10, 20, 50, 100)):
        first = floor(low / step + 1e-9)

        def place(times: pd.Series, step: float = step, first: int = first) -> Array:
            steps = np.floor(as_number(times).to_numpy(float) / step + 1e-9)
            return np.asarray(steps - first).astype(np.intp)

        def name(at: int, step: float = step, first: int = first) -> str:
            return written((first + at) * step)

        if step >= 1 or (moments % 1).any():
            yield Periods(unit, floor(high / step + 1e-9) - first + 1, place, name)
