"""Counts the labels that are right, due and given: by row, by unit and on each resample."""

from functools import cached_property

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Scoring
from reportgen.stats.sample import Sample
from reportgen.stats.tallies import Counts
from reportgen.tasks.multilabel.target import own_labels


class Tally:
    """Holds one model's counts on one sample. Most cells are 0, so only the others are visited."""

    def __init__(self, sample: Sample, predicted: Array, unknown: Array | None) -> None:
        self._sample, self._unknown = sample, unknown
        self._labels = predicted.shape[1]
        actual, given = (_marked(marks) for marks in (sample.truth, predicted))
        is_hit = sample.truth[given]
        self._marks = (given[0][is_hit], given[1][is_hit]), actual, given

    @classmethod
    def of(cls, scoring: Scoring) -> "Tally":
        """Count a model's outcomes, only once for all its metrics."""
        if cls not in scoring.shared:
            unknown = getattr(scoring.predictions, "unknown", None)
            scoring.shared[cls] = cls(scoring.sample, scoring.predicted, unknown)
        tally: Tally = scoring.shared[cls]
        return tally

    @cached_property
    def by_row(self) -> Counts:
        """Count each row's labels. Those that the dataset lacks count as given."""
        hits, actual, given = (
            np.bincount(rows, None, len(self._sample)) for rows, _ in self._marks
        )
        return Counts(hits, actual, given if self._unknown is None else given + self._unknown)

    @cached_property
    def mistakes(self) -> Array:
        """Count the labels that each row lacks, or has too many."""
        return np.asarray(self.by_row.actual + self.by_row.predicted - 2 * self.by_row.hits)

    @cached_property
    def pooled(self) -> Counts:
        """Count all labels together, in one column: on the rows, and on each resample."""
        counts = (self.by_row.hits, self.by_row.actual, self.by_row.predicted)
        return Counts(*(self._sample.total(by_row)[:, None] for by_row in counts))

    @cached_property
    def by_unit(self) -> Counts:
        """Count each label in each unit."""
        return Counts(*(self._in_units(rows, labels) for rows, labels in self._marks))

    @cached_property
    def by_label(self) -> Counts:
        """Count each label on the rows, and on each resample."""
        return self.by_unit.resampled(self._sample)

    @cached_property
    def is_averaged(self) -> Array:
        """Mark the labels that averages go over."""
        return counted_labels(self._sample)

    def _in_units(self, rows: Array, labels: Array) -> Array:
        resampling, weights = self._sample.resampling, self._sample.weights
        units, cells = 1, labels
        if resampling is not None:
            units = resampling.multiples.shape[1]
            cells = resampling.cells[rows].astype(np.intp) * self._labels + labels
        sums = np.bincount(cells, None if weights is None else weights[rows], units * self._labels)
        return sums.reshape(units, self._labels).astype(float)


def counted_labels(sample: Sample) -> Array:
    """Mark the labels that count on some rows. An external set's own count only in that set."""
    is_own = own_labels(sample.dataset)
    return is_own if is_own.all() else is_own | sample.truth.any(axis=0)


def counted_columns(sample: Sample, values: Array) -> Array:
    """Keep the columns of those labels."""
    is_counted = counted_labels(sample)
    return values if is_counted.all() else values[:, is_counted]


def _marked(marks: Array) -> tuple[Array, Array]:
    """Return the row and the column of each true cell."""
    rows, columns = np.divmod(np.flatnonzero(marks), marks.shape[1])
    return rows, columns
