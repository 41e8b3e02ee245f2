"""Sums over the rows to score: as they are, then on every resample at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.data.dataset import Dataset, Rows
from reportgen.models.predictions import Array
from reportgen.stats.blocks import bin_totals, blocks, product, summed_bins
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
        return self._own(self.dataset.y)

    @cached_property
    def weights(self) -> Array | None:
        """Return the rows' weights, if they have any."""
        return None if self.dataset.weights is None else self._own(self.dataset.weights)

    def _own(self, values: Array) -> Array:
        """Pick its rows' values, with no copy if those are all of the dataset's."""
        is_all = len(self) == len(values) and (self.rows[1:] > self.rows[:-1]).all()
        return values if is_all else np.asarray(values[self.rows])

    @cached_property
    def distinct_rows(self) -> int:
        """Count the rows once each, though repeated folds score a row many times in a run."""
        return 1 + int(np.count_nonzero(self.rows[1:] != self.rows[:-1]))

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
        if self.resampling is None:
            return 0
        return int(np.count_nonzero(bin_totals(self.resampling.units, self.resampling.count)))

    @cached_property
    def weight(self) -> Array:
        """Total the weight, on the rows and on each resample."""
        return self.total(np.broadcast_to(1.0, len(self)))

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
        return self.total_of(lambda block: values[block])

    def total_of(self, values_of: Callable[[slice], Array]) -> Array:
        """Do as `total` does, with values that are made for one block of the rows at a time."""

        def weighted(block: slice) -> Array:
            values = values_of(block)
            return values if self.weights is None else values * self.weights[block]

        if self.resampling is None:
            return np.array([sum(weighted(block).sum() for block in blocks(len(self)))])
        cells, count = self.resampling.cells, self.resampling.multiples.shape[1]
        sums = summed_bins(len(self), count, lambda block: (cells[block], weighted(block)))
        return self.resample(sums)

    def mean(self, values: Array) -> Array:
        """Average a value for each row by weight, on the rows and on each resample."""
        return np.asarray(self.total(values) / self.weight)

    def by_unit(self, bins: Array, count: int, values: Array | None = None) -> Array:
        """Total the weight in each bin, or some values by weight, a row a unit.

        Without draws, all rows are one unit.
        """
        return self._by_unit(bins, count, values, self.weights)

    def unweighted_by_unit(self, bins: Array, count: int) -> Array:
        """Count the rows in each bin, whatever their weights, a row a unit."""
        return self._by_unit(bins, count)

    def _by_unit(self, bins: Array, count: int, *factors: Array | None) -> Array:
        if self.resampling is None:
            return bin_totals(bins, count, *factors)[None, :]
        cells, units = self.resampling.cells, self.resampling.multiples.shape[1]

        def of_block(block: slice) -> tuple[Array, Array | None]:
            return cells[block].astype(np.intp) * count + bins[block], product(block, *factors)

        return summed_bins(len(self), units * count, of_block).reshape(-1, count)

    def resample(self, by_unit: Array) -> Array:
        """Turn totals by unit into totals on the rows and on each resample."""
        return by_unit if self.resampling is None else self.resampling.multiples @ by_unit
