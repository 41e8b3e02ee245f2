"""Sorts a classifier's scores, from which its curves, their areas and its thresholds follow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats import blocks
from reportgen.stats.sample import Sample

_MOST_EXACT_SCORES, _MOST_FOLLOWED_POSITIVES = 300, 80
_EVEN_RANKS, _TAIL_RANKS = 48, 16
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


@dataclass(frozen=True)
class _Side:
    """Holds the scores of the positives, or of the negatives, the lowest first."""

    scores: Array
    from_top: Array | None = None
    """The weight of none of the highest scores, of one, of two and so on. By default, a count."""

    @classmethod
    def of(cls, is_own: Array, scores: Array, weights: Array | None) -> "_Side":
        own = scores[is_own]
        if weights is None:
            own.sort()  # Many times quicker than finding their order, and it needs no more memory.
            return cls(own)
        order = np.argsort(own)
        return cls(own[order], np.append(0, np.cumsum(weights[is_own][order[::-1]])))

    @property
    def weight(self) -> float:
        return float(self.weight_from(np.array(0)))

    def weight_from(self, places: Array) -> Array:
        """Total the weight from each of some places in the scores up."""
        counts = len(self.scores) - places
        return counts.astype(float) if self.from_top is None else self.from_top[counts]

    def reaching(self, totals: Array) -> Array:
        """Find the highest score at and above which the weight is each of some totals, or more."""
        counts = np.ceil(totals) if self.from_top is None else self.from_top.searchsorted(totals)
        return np.asarray(self.scores[-counts.astype(int).clip(1, len(self.scores))])


class SortedScores:
    """Totals the positives and negatives at or above any score. Lists have the highest first.

    `thresholds`, `positives` and `negatives` have an entry for each distinct score. They are made
    only if asked for, as on many rows they take several times the memory of all the rest.
    """

    def __init__(self, sample: Sample, is_positive: Array, scores: Array) -> None:
        self._sample, self._is_positive, self._scores = sample, is_positive, scores
        self._lowest, self._highest = scores.min(), scores.max()
        if self._lowest == self._highest:
            weights = blocks.bin_totals(is_positive, 2, sample.weights)[::-1]
            self._sides = [_Side(scores[:1], np.array([0, weight])) for weight in weights]
        else:
            sides = (is_positive, ~is_positive)
            self._sides = [_Side.of(is_own, scores, sample.weights) for is_own in sides]
        self._areas: dict[object, float] = {}

    @cached_property
    def thresholds(self) -> Array:
        """List the distinct scores."""
        distinct = [side.scores[_is_first(side.scores)] for side in self._sides]
        ordered = np.sort(np.concatenate(distinct))
        return np.asarray(ordered[_is_first(ordered)][::-1])

    @cached_property
    def _totals(self) -> tuple[Array, Array]:
        return self.totals_at(self.thresholds)

    @property
    def positives(self) -> Array:
        """Total the positives at or above each distinct score."""
        return self._totals[0]

    @property
    def negatives(self) -> Array:
        """Total the negatives at or above each distinct score."""
        return self._totals[1]

    @cached_property
    def rows(self) -> Array:
        """Count the rows at or above each distinct score, whatever their weights."""
        return np.cumsum(np.unique(self._scores, return_counts=True)[1][::-1])

    @property
    def by_class(self) -> list[Array]:
        """Return the scores of all the positives, and of all the negatives, the lowest first."""
        if self._lowest == self._highest:
            return [self._scores[self._is_positive], self._scores[~self._is_positive]]
        return [side.scores for side in self._sides]

    @property
    def weights(self) -> tuple[float, float]:
        """Total all the positives, and all the negatives."""
        return self._sides[0].weight, self._sides[1].weight

    @property
    def has_both_classes(self) -> bool:
        """Tell whether there are both positives and negatives."""
        return min(self.weights) > 0

    def has_at_most(self, count: int) -> bool:
        """Tell whether there are no more than so many distinct scores."""
        are_few = all(np.count_nonzero(_is_first(side.scores)) <= count for side in self._sides)
        return are_few and len(self.thresholds) <= count

    def totals_at(self, thresholds: Array) -> tuple[Array, Array]:
        """Total the positives and the negatives at or above some scores."""
        rising = thresholds[::-1]  # A search is quicker that way.
        positives, negatives = (
            side.weight_from(side.scores.searchsorted(rising))[::-1] for side in self._sides
        )
        return positives, negatives

    def reaching(
        self, of_positives: Array, of_negatives: Array, with_higher: bool = False
    ) -> Array:
        """List the scores that first take in some shares of each class, and the lowest of all.

        `with_higher` adds the next higher score to each that was chosen for the positives.
        """
        chosen = []
        for side, shares in zip(self._sides, (of_positives, of_negatives), strict=True):
            totals = shares * side.weight
            own = side.reaching(totals) if len(side.scores) else self._highest
            chosen.append(np.where(totals > 0, own, self._highest))
        if with_higher:
            chosen.append(self._next_higher(chosen[0]))
        return np.unique(np.concatenate([*chosen, [self._lowest]]))[::-1]

    def bends(self) -> Iterator[tuple[Array, Array]]:
        """Total the positives and the negatives wherever a curve bends, a stretch at a time.

        That is just above and at each positive's score. A stretch starts where the last one ended.
        """
        (positives, negatives), end = self._sides, len(self._sides[0].scores)
        last = np.zeros((2, 1))
        while True:
            lowest = positives.scores[max(end - blocks.ROWS_AT_ONCE, 0) : end][:1]
            start = int(positives.scores.searchsorted(lowest).sum())
            firsts = start + np.flatnonzero(_is_first(positives.scores[start:end]))
            of_positives = np.column_stack([firsts, np.append(firsts, end)[1:]])
            of_negatives = _runs_of(positives.scores[firsts], negatives.scores)
            totals = [
                side.weight_from(places.ravel()[::-1])
                for side, places in zip(self._sides, (of_positives, of_negatives), strict=True)
            ]
            stretch = np.column_stack([last, totals, *([] if start else [self.weights])])
            yield stretch[0], stretch[1]
            if not start:
                return
            last, end = stretch[:, -1:], start

    def area(self, formula: Callable[[Array, Array], Array]) -> float:
        """Apply a formula for the area under a curve to all the scores, computing it only once."""
        if formula not in self._areas:
            area = 0.0
            # The formula needs a whole curve, so each stretch replaces a straight line to the end.
            for number, stretch in enumerate(self.bends()):
                points = np.column_stack([stretch, self.weights])
                area += float(formula(*points) - (formula(*points[:, [0, -1]]) if number else 0))
            self._areas[formula] = area
        return self._areas[formula]

    @cached_property
    def resampled(self) -> tuple[Array, Array]:
        """Total the positives and negatives on each resample, at a few hundred of the scores."""
        return self._resampled_at(self._kept_scores())

    def resampled_at_bends(self) -> tuple[Array, Array]:
        """Total them as `resampled` does or, if the positives are few, just where a curve bends."""
        own = self._sides[0].scores
        if len(own) > _MOST_FOLLOWED_POSITIVES:
            return self.resampled
        kept = np.unique(np.concatenate([own, self._next_higher(own), [self._lowest]]))
        return self._resampled_at(kept[::-1])

    def running(self, values: Array) -> Array:
        """Total a value for each row, by weight, at or above each distinct score."""
        weights = self._sample.weights
        values = values if weights is None else values * weights
        return np.asarray(np.cumsum(values[np.argsort(self._scores)[::-1]])[self.rows - 1])

    def around(self, centre: int, steps: int) -> Array:
        """Choose scores by index: all those near one of them, fewer farther off, and the last."""
        count = len(self.thresholds)
        away = np.geomspace(1, count + 1, steps).astype(int)
        chosen = np.concatenate([centre - away, [centre], centre + away, [count]])
        return np.unique(chosen.clip(0, count - 1))

    def resampled_at(self, kept: Array, values: Array | None = None) -> tuple[Array, Array]:
        """Total them, or their values, on each resample at some scores. The last must be kept."""
        return self._resampled_at(self.thresholds[kept], values)

    def resampled_rows_at(self, kept: Array) -> Array:
        """Count the rows on each resample at some scores, whatever their weights."""
        by_unit = self._sample.unweighted_by_unit(self._steps(self.thresholds[kept]), len(kept))
        return self._sample.resample(np.cumsum(by_unit, axis=1))

    def _resampled_at(self, thresholds: Array, values: Array | None = None) -> tuple[Array, Array]:
        cells = self._steps(thresholds)
        cells *= 2
        cells += self._is_positive
        by_unit = self._sample.by_unit(cells, 2 * len(thresholds), values)
        by_side = np.cumsum(by_unit.reshape(len(by_unit), -1, 2), axis=1).transpose(0, 2, 1)
        totals = self._sample.resample(by_side.reshape(len(by_unit), -1))
        return totals[:, len(thresholds) :], totals[:, : len(thresholds)]

    def _steps(self, thresholds: Array) -> Array:
        """Count, for each row, the thresholds that are above its score."""
        rising, count = thresholds[::-1].copy(), len(thresholds)
        return blocks.mapped(
            lambda scores: count - rising.searchsorted(scores, "right"), self._scores, np.int16
        )

    def _kept_scores(self) -> Array:
        """Choose scores spread over each class, and dense at its ends, where models differ."""
        if self.has_at_most(_MOST_EXACT_SCORES):
            return self.thresholds
        tail = np.geomspace(1 / len(self._sample), 1 / _EVEN_RANKS, _TAIL_RANKS)
        shares = np.concatenate([tail, np.linspace(0, 1, _EVEN_RANKS + 1)[1:], 1 - tail])
        return self.reaching(shares, shares, with_higher=True)

    def _next_higher(self, thresholds: Array) -> Array:
        higher = np.full_like(thresholds, self._highest)
        for scores in (side.scores for side in self._sides if len(side.scores)):
            own = scores.take(scores.searchsorted(thresholds, "right"), mode="clip")
            np.minimum(higher, own, out=higher, where=own > thresholds)
        return higher


def _is_first(ordered: Array) -> Array:
    """Mark the first of each run of equal values."""
    is_first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return is_first


def _runs_of(levels: Array, ordered: Array) -> Array:
    """Find where each of some rising values starts and ends among sorted ones, a row a value."""
    if not len(levels):
        return np.zeros((0, 2), int)
    # A search of the part that they span stays within the processor's cache.
    start, end = ordered.searchsorted(levels[0]), ordered.searchsorted(levels[-1], "right")
    near = ordered[start:end]
    return np.asarray(start + np.column_stack([near.searchsorted(levels, side) for side in _SIDES]))
