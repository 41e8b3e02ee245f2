"""Sums over the rows to score: as they are, then on every resample at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.data.dataset import Dataset, Rows
from reportgen.models.predictions import Array
from reportgen.stats.resampling import Resampling


@dataclass(frozen=True)
class Sample:
    """Holds some rows of a dataset and, if they are to get intervals, their draws."""

    dataset: Dataset
    rows: Rows
    resampling: Resampling | None = None
    stands_for: int | None = None
    """For rows that stand in for the scored ones, as a fold's do: how many those are."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def truth(self) -> Array:
        """Return the rows' class indices or values."""
        return np.asarray(self.dataset.y[self.rows])

    @cached_property
    def weights(self) -> Array | None:
        """Return the rows' weights, if they have any."""
        return None if self.dataset.weights is None else self.dataset.weights[self.rows]

    @cached_property
    def distinct_rows(self) -> int:
        """Count the rows once each, though repeated folds score a row many times in a run."""
        return 1 + int(np.count_nonzero(np.diff(self.rows)))

    @cached_property
    def rows_per_weight(self) -> float:
        """Say how many equal rows a weight of 1 is worth, by Kish's formula."""
        weights = self.weights
        return 1.0 if weights is None else float(weights.sum() / np.vecdot(weights, weights))

    @property
    def is_plain(self) -> bool:
        """Say whether the rows are independent and count alike."""
        return self.weights is None and not (self.resampling and self.resampling.is_clustered)

    @cached_property
    def unit_count(self) -> int:
        """Count the units that these rows touch."""
        return int(np.count_nonzero(np.bincount(self.resampling.units))) if self.resampling else 0

    @cached_property
    def weight(self) -> Array:
        """Total the weight, on the rows and on each resample."""
        return self.total(np.ones(len(self)))

    @cached_property
    def weight_by_unit(self) -> Array:
        """Total the weight in each unit."""
        return self.by_unit(np.zeros(len(self), np.int8), 1)[:, 0]

    @cached_property
    def weight_by_class(self) -> Array:
        """Total the weight of each class, a row a unit."""
        return self.by_unit(self.truth, len(self.dataset.classes.names))

    def subset(self, which: Any) -> "Sample":
        """Pick some rows with the same draws, so that a slice is paired wherever the whole is."""
        return Sample(
            self.dataset, self.rows[which], self.resampling and self.resampling.subset(which)
        )

    def total(self, values: Array) -> Array:
        """Sum a value for each row by weight, on the rows and on each resample."""
        weighted = values if self.weights is None else values * self.weights
        if self.resampling is None:
            return np.array([weighted.sum()])
        cells, count = self.resampling.cells, self.resampling.multiples.shape[1]
        return self.resample(np.bincount(cells, weighted, count))

    def mean(self, values: Array) -> Array:
        """Average a value for each row by weight, on the rows and on each resample."""
        return np.asarray(self.total(values) / self.weight)

    def by_unit(self, bins: Array, count: int, values: Array | None = None) -> Array:
        """Total the weight in each bin, or some values by weight, a row a unit.

        Without draws, all rows are one unit.
        """
        weights = self.weights
        if values is not None:
            weights = values if weights is None else values * weights
        return self._by_unit(bins, count, weights)

    def unweighted_by_unit(self, bins: Array, count: int) -> Array:
        """Count the rows in each bin, whatever their weights, a row a unit."""
        return self._by_unit(bins, count, None)

    def _by_unit(self, bins: Array, count: int, weights: Array | None) -> Array:
        if self.resampling is None:
            return np.bincount(bins, weights, count)[None, :].astype(float)
        cells = self.resampling.cells.astype(np.intp)
        cells *= count
        cells += bins
        sums = np.bincount(cells, weights, self.resampling.multiples.shape[1] * count)
        return sums.reshape(-1, count).astype(float)

    def resample(self, by_unit: Array) -> Array:
        """Turn totals by unit into totals on the rows and on each resample."""
        return by_unit if self.resampling is None else self.resampling.multiples @ by_unit
