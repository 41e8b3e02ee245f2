"""Summarises a classifier in the two ways from which its metrics and thresholds follow."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.sample import Sample

_MOST_EXACT_SCORES = 300
_EVEN_RANKS, _TAIL_RANKS = 48, 16


@dataclass(frozen=True)
class Counts:
    """Counts each class against the rest. A row is a resample, or a unit; a column is a class."""

    hits: Array
    actual: Array
    predicted: Array
    invalid: Array | None = None
    """The rows of each class whose answer is blank or no class, if there are any."""
    _derived: dict[object, Array] = field(default_factory=dict, init=False)

    def of(self, formula: Callable[["Counts"], Array]) -> Array:
        """Apply a formula to all classes, computing it only once."""
        if formula not in self._derived:
            self._derived[formula] = formula(self)
        return self._derived[formula]

    @classmethod
    def by_unit(cls, sample: Sample, predicted: Array) -> "Counts":
        """Count the outcomes in each unit."""
        classes = len(sample.dataset.classes.names)
        outcomes = sample.by_unit(sample.truth * 2 + (sample.truth == predicted), 2 * classes)
        hits = outcomes[:, 1::2]
        called = sample.by_unit(predicted, classes + 1)[:, :classes]
        invalid = None
        if (is_invalid := predicted == sample.dataset.classes.other).any():
            invalid = sample.by_unit(sample.truth * 2 + is_invalid, 2 * classes)[:, 1::2]
        return cls(hits, hits + outcomes[:, ::2], called, invalid)

    def resampled(self, sample: Sample) -> "Counts":
        """Turn counts by unit into counts on the rows and on each resample."""
        hits, actual, predicted = map(sample.resample, (self.hits, self.actual, self.predicted))
        invalid = None if self.invalid is None else sample.resample(self.invalid)
        return Counts(hits, actual, predicted, invalid)

    @property
    def all_invalid(self) -> Array:
        """Count the answers that are blank or no class, in a single column."""
        if self.invalid is None:
            return np.zeros((len(self.hits), 1))
        return np.asarray(self.invalid.sum(axis=1, keepdims=True))

    @property
    def actual_others(self) -> Array:
        """Count the rows of the other classes."""
        return np.asarray(self.actual.sum(axis=1, keepdims=True) - self.actual)

    @property
    def predicted_others(self) -> Array:
        """Count the rows that are called another class."""
        return np.asarray(self.predicted.sum(axis=1, keepdims=True) - self.predicted)

    @property
    def false_alarms(self) -> Array:
        """Count the rows that are wrongly called the class."""
        return np.asarray(self.predicted - self.hits)

    @property
    def rejections(self) -> Array:
        """Count the rows that are rightly not called the class. An invalid answer is not right."""
        invalid = 0 if self.invalid is None else self.all_invalid - self.invalid
        return np.asarray(np.maximum(self.actual_others - self.false_alarms - invalid, 0))

    def nudged(self, weight: float) -> "Counts":
        """Give the counts as they are, then with one row of each class changing sides."""
        classes = self.hits.shape[1]
        is_movable = np.where(self.hits[0] >= weight, 1, -1) * (self.actual[0] > 0)
        moved = np.vstack([np.zeros(classes), np.diag(is_movable * weight)])
        predicted = np.maximum(self.predicted[0] - moved + np.roll(moved, 1, axis=1), 0)
        actual = np.broadcast_to(self.actual[0], moved.shape)
        invalid = None if self.invalid is None else np.broadcast_to(self.invalid[0], moved.shape)
        return Counts(self.hits[0] - moved, actual, predicted, invalid)


class SortedScores:
    """Totals the positives and negatives at or above each distinct score, highest first."""

    def __init__(self, sample: Sample, is_positive: Array, scores: Array) -> None:
        self._sample, self._is_positive = sample, is_positive
        is_constant = scores.min() == scores.max()
        self._order = None if is_constant else np.argsort(scores)[::-1]
        if self._order is None:
            weights = np.bincount(is_positive, sample.weights, 2).astype(float)
            self.thresholds, self.negatives, self.positives = scores[:1], weights[:1], weights[1:]
            self._ends = np.array([len(scores) - 1])
            return
        ordered = scores[self._order]
        self._ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        self.thresholds = ordered[self._ends]
        del ordered
        hits = is_positive[self._order]
        if sample.weights is None:
            self.positives = np.cumsum(hits, dtype=float)[self._ends]
            self.negatives = self._ends + 1 - self.positives
        else:
            weights = sample.weights[self._order]
            self.positives = np.cumsum(weights * hits)[self._ends]
            self.negatives = np.cumsum(weights * ~hits)[self._ends]

    @property
    def has_both_classes(self) -> bool:
        """Tell whether there are both positives and negatives."""
        return bool(self.positives[-1] > 0 and self.negatives[-1] > 0)

    @cached_property
    def resampled(self) -> tuple[Array, Array]:
        """Total the positives and negatives on each resample, at a few hundred of the scores."""
        return self.resampled_at(self._kept_scores())

    @property
    def rows(self) -> Array:
        """Count the rows at or above each score, whatever their weights."""
        return np.asarray(self._ends + 1)

    def running(self, values: Array) -> Array:
        """Total a value for each row, by weight, at or above each score."""
        weights = self._sample.weights
        values = values if weights is None else values * weights
        ordered = values if self._order is None else values[self._order]
        return np.asarray(np.cumsum(ordered)[self._ends])

    def around(self, centre: int, steps: int) -> Array:
        """Choose scores by index: all those near one of them, fewer farther off, and the last."""
        count = len(self.thresholds)
        away = np.geomspace(1, count + 1, steps).astype(int)
        chosen = np.concatenate([centre - away, [centre], centre + away, [count]])
        return np.unique(chosen.clip(0, count - 1))

    def resampled_at(self, kept: Array, values: Array | None = None) -> tuple[Array, Array]:
        """Total them, or their values, on each resample at some scores. The last must be kept."""
        by_unit = self._sample.by_unit(self._cells(kept), 2 * len(kept), values)
        positives, negatives = (np.cumsum(by_unit[:, side::2], axis=1) for side in (1, 0))
        return self._sample.resample(positives), self._sample.resample(negatives)

    def resampled_rows_at(self, kept: Array) -> Array:
        """Count the rows on each resample at some scores, whatever their weights."""
        by_unit = self._sample.unweighted_by_unit(self._cells(kept) // 2, len(kept))
        return self._sample.resample(np.cumsum(by_unit, axis=1))

    def _cells(self, kept: Array) -> Array:
        cells = self._is_positive.astype(np.int16)
        if self._order is not None:
            sizes = np.diff(self._ends[kept], prepend=-1)
            cells[self._order] += np.repeat(np.arange(len(kept), dtype=np.int16) * 2, sizes)
        return cells

    def _kept_scores(self) -> Array:
        """Choose scores spread over each class, and dense at its ends, where models differ."""
        last = len(self.thresholds) - 1
        if last < _MOST_EXACT_SCORES:
            return np.arange(last + 1)
        tail = np.geomspace(1 / len(self._sample), 1 / _EVEN_RANKS, _TAIL_RANKS)
        shares = np.concatenate([tail, np.linspace(0, 1, _EVEN_RANKS + 1)[1:], 1 - tail])
        at_positives, at_negatives = (
            np.searchsorted(side, shares * side[-1]) for side in (self.positives, self.negatives)
        )
        kept = np.concatenate([at_positives - 1, at_positives, at_negatives, [last]])
        return np.unique(kept.clip(0, last))


def totals_at_bends(
    is_positive: Array, scores: Array, weights: Array | None
) -> tuple[Array, Array] | None:
    """Total the positives and the negatives from the top; None if either is lacking.

    A curve bends only at a positive's score, so it is enough to total just above and at those.
    """
    own = scores[is_positive]
    if not len(levels := np.unique(own)):
        return None
    positives = _weight_from(levels, own, None if weights is None else weights[is_positive])
    everything = _weight_from(levels, scores, weights)
    negatives = np.maximum(everything - positives, 0)
    has_both = positives[-1] > 0 and negatives[-1] > 1e-12 * everything[-1]
    is_new = np.diff(everything, prepend=0) > 0
    return (positives[is_new], negatives[is_new]) if has_both else None


def _weight_from(levels: Array, scores: Array, weights: Array | None) -> Array:
    """Total the weight above and then from each level, the highest first, and lastly all of it."""
    is_high = scores >= levels[0]
    if weights is None:  # Sorting values is many times quicker than finding their order.
        ordered, from_top = np.sort(scores[is_high]), None
    else:
        order = np.argsort(high := scores[is_high])
        ordered, from_top = high[order], np.append(0, np.cumsum(weights[is_high][order[::-1]]))
    starts = np.column_stack([np.searchsorted(ordered, levels, side) for side in ("left", "right")])
    rows = len(ordered) - starts.ravel()[::-1]
    if weights is None or from_top is None:
        return np.append(rows, scores.size).astype(float)
    return np.append(from_top[rows], from_top[-1] + weights[~is_high].sum())
