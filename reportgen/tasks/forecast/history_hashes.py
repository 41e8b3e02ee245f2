"""Hashes what some series had before some times, which tells a changed history from a longer one.

Two versions may differ in their cutoffs and their series. So there are hashes for many times, and
for all series together as well as for a few alone. A diff compares those that both versions have.
"""

from zlib import crc32

import numpy as np

from reportgen.data.labels import label_text
from reportgen.files import digest
from reportgen.models.predictions import Array
from reportgen.stats.sample import Sample
from reportgen.tasks.forecast.backtest import Backtest
from reportgen.tasks.forecast.times.timeline import Timeline

_MOST_ALONE, _MOST_CUTOFFS, _HALVINGS = 8, 8, 10
_FEWEST_ALONE = 20
"""Fewer values could be guessed from their hash."""
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def history_hashes(sample: Sample) -> dict[str, str]:
    """Map hashes of series and times to hashes of the values that those series had before then."""
    backtest = Backtest.of(sample.dataset)
    timeline, times = backtest.timeline, backtest.timeline.step.ruler(backtest.timeline.moments)
    starts = np.full(len(backtest.last_known), len(timeline.series))
    np.minimum.at(starts, backtest.windows[sample.rows], timeline.of_rows[sample.rows])
    starts = np.sort(starts[starts < len(timeline.series)])
    # What follows a series' last cutoff scales no error.
    last = starts[np.append(np.diff(timeline.series[starts]) != 0, True)]
    series, ends = timeline.series[last], times[timeline.places[last]]
    names = np.array([label_text(name) for name in timeline.names[series].tolist()], object)
    alone = np.argsort([crc32(name.encode()) for name in names], kind="stable")[:_MOST_ALONE]
    firsts, totals = np.searchsorted(timeline.series, series), _running_hashes(timeline)

    hashes = {}
    for until in [ends, *_checkpoints(times, np.unique(times[timeline.places[starts]]))]:
        until = np.broadcast_to(until, len(series))
        known = timeline.last_until(series, np.searchsorted(times, until) - 1)
        stops = np.maximum(known + 1, firsts)
        is_used = until <= ends
        is_long = is_used & (stops - firsts >= _FEWEST_ALONE)
        groups = [np.flatnonzero(is_used), *alone[is_long[alone], None]]
        for own in groups:
            is_whole = len(own) == len(series) and np.array_equal(until, ends)
            if is_whole or (stops[own] - firsts[own]).sum() >= _FEWEST_ALONE:
                key = digest("\n".join(names[own]), until[own].astype("<f8").data)
                values = (totals[stops[own]] - totals[firsts[own]]).astype("<u8")
                hashes[key[:10]] = digest(key, values.data)[:10]
    return hashes


def _checkpoints(times: Array, starts: Array) -> Array:
    """Choose the latest forecasts' first times, and round ones that any version would choose."""
    if (span := starts[-1] - times[0]) <= 0:
        return starts
    units = 2.0 ** (np.floor(np.log2(span)) - np.arange(_HALVINGS))
    rounded = starts[-1] // units * units
    return np.unique([*starts[-_MOST_CUTOFFS:], *rounded, *(rounded - units)])


def _running_hashes(timeline: Timeline) -> Array:
    """Sum the entries' values, each weighted by its place in its series, in wrapping arithmetic."""
    sizes = np.bincount(timeline.series)
    places = np.arange(len(timeline.series)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    weights = np.cumprod(np.full(sizes.max(), _MULTIPLIER))
    # In single precision, as files may round differently. Adding 0 turns -0 into 0.
    bits = (timeline.values.astype(np.float32) + 0).view(np.uint32) + np.uint64(1)
    return np.append(np.uint64(0), np.cumsum(bits * weights[places]))
