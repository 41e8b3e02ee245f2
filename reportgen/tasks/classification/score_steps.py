"""Chooses thresholds and bins that follow the scores, however closely those crowd together.

Thresholds and edges are round numbers, so none gives away a row's score.
"""

import numpy as np

from reportgen.models.predictions import Array
from reportgen.results.types import ScoreScale
from reportgen.stats.blocks import blocks, mapped, summed_bins
from reportgen.stats.rounding import round_steps
from reportgen.tasks.classification.probability_metrics import EVEN_BINS, even_bins

_STEPS, _SCORE_BINS, _NARROW_BINS = 100, 25, 40
_CROWDED_SHARE, _CROWDED_ROWS = 0.05, 20
_MOST_REFINEMENTS, _FINEST = 12, 1e-5
_OUTLYING_SHARE, _NARROW = 0.02, 0.4
_MOST_IN_ONE_BIN = 2 / 3
_EVENTS_IN_A_BIN, _FEWEST_BINS = 5, 3


def sweep_thresholds(by_class: list[Array], scale: ScoreScale) -> Array:
    """Choose about 100 even thresholds, and finer ones wherever those would skip many rows.

    `by_class` has the sorted scores of each class that occurs.
    """
    even = steps = round_steps(*_whole_range(by_class, scale), _STEPS)
    for _ in range(_MOST_REFINEMENTS):
        finer = [round_steps(low, high, 10) for low, high in _crowded(steps, by_class)]
        if not finer:
            break
        steps = np.unique(np.concatenate([steps, *finer]))
    if len(steps) == len(even):
        return np.asarray(even)
    passed = np.mean([np.searchsorted(own, steps) / len(own) for own in by_class], axis=0)
    is_new_percent = np.diff(np.floor(passed * _STEPS), prepend=-1) > 0
    moves = np.diff(passed, prepend=0) > 0
    return np.asarray(steps[is_new_percent | (moves & np.isin(steps, even))])


def _crowded(steps: Array, by_class: list[Array]) -> list[tuple[float, float]]:
    """List the gaps between steps in which the classes mix, and much of one has varied scores."""
    ends = [np.append(np.searchsorted(own, steps[:-1]), len(own)) for own in by_class]
    rows = np.diff(ends)
    shares = rows / rows.sum(axis=1, keepdims=True)
    is_crowded = (shares.max(axis=0) > _CROWDED_SHARE) & (rows.sum(axis=0) >= _CROWDED_ROWS)
    gaps = []
    for gap in np.flatnonzero(is_crowded & (rows.min(axis=0) > 0)):
        inside = [own[[at[gap], at[gap + 1] - 1]] for own, at in zip(by_class, ends, strict=True)]
        low, high = float(steps[gap]), float(steps[gap + 1])
        # Pages show six digits, so finer steps would look alike.
        if np.ptp(inside) > 0 and high - low > _FINEST * max(abs(low), abs(high)) * 0.99:
            gaps.append((low, high))
    return gaps


def _whole_range(by_class: list[Array], scale: ScoreScale) -> tuple[float, float]:
    if scale == "probability":
        return 0.0, 1.0
    return min(float(own[0]) for own in by_class), max(float(own[-1]) for own in by_class)


def histogram_edges(by_class: list[Array], scale: ScoreScale) -> Array:
    """Span the whole range with bins, or only the narrow part that has nearly all the scores."""
    low, high = _whole_range(by_class, scale)
    ends = [
        _quantile(own, share)
        for own in by_class
        for share in (_OUTLYING_SHARE, 1 - _OUTLYING_SHARE)
    ]
    if 0 < np.ptp(ends) < _NARROW * (high - low):
        return np.asarray(round_steps(float(np.min(ends)), float(np.max(ends)), _NARROW_BINS))
    steps = round_steps(low, high, _STEPS)
    stride = -(-(len(steps) - 1) // _SCORE_BINS)
    starts = steps[:-1:stride]
    return np.append(starts, starts[-1] + stride * (steps[1] - steps[0]))


def _quantile(ordered: Array, share: float) -> float:
    """Give a quantile of sorted values without copying them."""
    place, part = divmod(share * (len(ordered) - 1), 1)
    return float(np.quantile(ordered[int(place) : int(place) + 2], part))


def calibration_bins(probability: Array) -> Array:
    """Number each probability's bin: a tenth of the range, unless one tenth would hide the shape.

    Then the bins follow the probabilities, and each expects about as many of the rarer outcome.
    """
    by_bin = summed_bins(
        len(probability),
        EVEN_BINS,
        lambda block: (even_bins(probability[block]), _doubt(probability[block])),
    )
    events = by_bin.sum()
    if events < _FEWEST_BINS or by_bin.max() <= _MOST_IN_ONE_BIN * events:
        return even_bins(probability)
    count = int(np.clip(events // _EVENTS_IN_A_BIN, _FEWEST_BINS, EVEN_BINS))
    edges = _reaching(np.sort(probability), events * np.arange(1, count) / count)
    return mapped(edges.searchsorted, probability, np.int8)


def _doubt(probability: Array) -> Array:
    return np.asarray(probability * (1 - probability))


def _reaching(ordered: Array, events: Array) -> Array:
    """Find the sorted probabilities at which the rows so far expect some numbers of events."""
    found, before = [], 0.0
    for block in blocks(len(ordered)):
        running = before + np.cumsum(_doubt(ordered[block]))
        here = events[(events > before) & (events <= running[-1])]
        found.append(ordered[block][running.searchsorted(here)])
        before = running[-1]
    return np.concatenate(found)
