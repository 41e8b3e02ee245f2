"""Counts a classifier's outcomes, from which the metrics of its labels follow."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.sample import Sample

_ROUNDING = 1e-12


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

    def nudged(self, weight: float, is_nudged: Array, takers: Array) -> "Counts":
        """Give the counts as they are, then with one row changing sides in each of some classes.

        Each row of `is_nudged` marks the classes to change together. A row goes to the next class
        of the `takers`, which include all that have rows.
        """
        is_movable = np.where(self.hits[0] >= weight, 1, -1) * (self.actual[0] > 0)
        moved = np.vstack([np.zeros(len(is_movable)), is_nudged * is_movable * weight])
        taken = np.zeros_like(moved)
        taken[:, takers] = np.roll(moved[:, takers], 1, axis=1)
        predicted = np.maximum(self.predicted[0] - moved + taken, 0)
        actual = np.broadcast_to(self.actual[0], moved.shape)
        invalid = None if self.invalid is None else np.broadcast_to(self.invalid[0], moved.shape)
        return Counts(self.hits[0] - moved, actual, predicted, invalid)


def typical_step(values: Array) -> float:
    """Give one row's effect on a metric, from its values on counts that were nudged."""
    effects = np.abs(values[1:] - values[0])
    if not len(effects := effects[effects > _ROUNDING]):
        return 0.0
    # Of many classes, the rarest would set the step for all.
    return float(effects.max() if len(effects) <= 2 else np.median(effects))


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
