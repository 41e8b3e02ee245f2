"""Samples a set of rows, and works out how many independent rows it is worth.

Rows of one group, or of one stretch of time, may be alike. How alike is measured for each column on
the reference rows, so that a fault in the other set cannot pass for noise of its own.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reportgen.analyses.shifts.cells import CATEGORICAL, Cells, coded
from reportgen.analyses.shifts.results import ColumnKind, Worth
from reportgen.analyses.shifts.ties import Ties
from reportgen.data.columns import numbers_in
from reportgen.data.dataset import Rows
from reportgen.data.samples import sample_of
from reportgen.models.predictions import Array

FEWEST_ROWS, MOST_CELLS = 2_000, 2_000_000
_FEWEST_PERIODS = 4
_MOST_CATEGORIES = 4


def sampled_positions(count: int, columns: int) -> Rows:
    """Pick the positions of the rows to compare: all of them, or a fixed random sample."""
    return sample_of(count, max(MOST_CELLS // max(1, columns), FEWEST_ROWS))


@dataclass(frozen=True)
class RowSample:
    """Holds the sampled rows of one set, with what ties them together."""

    frame: pd.DataFrame
    weights: Array | None = None
    units: Array | None = None
    """Numbers each row's group, from 0."""
    times: Array | None = None
    """As floats."""
    period_length: float = 0.0
    """How long a stretch of time is. It is the same for all sets of a dataset."""

    @cached_property
    def row_weights(self) -> Array:
        """Return each row's weight. They are equal if none are given, or all are 0."""
        if self.weights is None or not self.weights.any():
            return np.ones(len(self.frame))
        return np.asarray(self.weights / self.weights.max())

    @cached_property
    def even_rows(self) -> float:
        """Count the rows of equal weight that would tell as much."""
        return float(self.row_weights.sum() ** 2 / (self.row_weights @ self.row_weights))

    @cached_property
    def numbers(self) -> dict[str, Array]:
        """Return the columns that hold numbers."""
        return numbers_in(self.frame)

    def cells(self, column: pd.Series, kind: ColumnKind) -> Cells:
        """Hold one value for each of its rows."""
        return self.weighed(kind, *coded(column, kind))

    def columns(self, kinds: Mapping[str, ColumnKind]) -> dict[str, Cells]:
        """Hold some of its own columns."""
        return {
            name: self.weighed(kind, self.numbers[name])
            if kind == "numbers" and name in self.numbers
            else self.cells(self.frame[name], kind)
            for name, kind in kinds.items()
        }

    def weighed(self, kind: ColumnKind, values: Array, categories: Any = None) -> Cells:
        """Give a column's values the weights and the groups of its rows."""
        return Cells(kind, values, categories, self.row_weights, self.units, self._even_shares)

    @cached_property
    def _even_shares(self) -> Array | None:
        return np.linspace(0, 1, len(self.frame) + 1) if (self.row_weights == 1).all() else None

    @cached_property
    def by_group(self) -> "Ties | None":
        """Tie the rows of each group together."""
        return None if self.units is None else Ties(self.row_weights, self.units)

    @cached_property
    def by_period(self) -> "Ties | None":
        """Tie the rows of each stretch of time together."""
        if self.times is None or not self.period_length:
            return None
        # The last moment belongs to the last stretch, and does not start another.
        stretches = (self.times - self.times.min()) // (self.period_length * 1.000001)
        return Ties(self.row_weights, pd.factorize(stretches)[0], self.times)


@dataclass(frozen=True)
class Likeness:
    """Says how alike one column's cells are within a group, and within a stretch of time."""

    reference: RowSample
    in_groups: float
    in_periods: float
    gaps_in_periods: float
    """A column's values may wander over time while it is always filled."""

    @classmethod
    def of(cls, reference: RowSample, cells: Cells) -> "Likeness":
        """Measure the correlation within groups, and within periods apart from a steady trend."""
        groups, periods = reference.by_group, reference.by_period
        by_group = by_period = [0.0]
        if groups is not None:
            by_group = list(map(groups.correlation, _marks(cells)))
        if periods is not None and periods.count >= _FEWEST_PERIODS:
            by_period = list(map(periods.correlation, _marks(cells)))
        return cls(reference, max(by_group), max(by_period), by_period[0])

    @classmethod
    def usual(cls, columns: Sequence["Likeness"]) -> "Likeness":
        """Take the median likeness of some columns."""
        in_groups = float(np.median([column.in_groups for column in columns]))
        in_periods = float(np.median([column.in_periods for column in columns]))
        return cls(columns[0].reference, in_groups, in_periods, 0.0)

    def at_least(self, usual: "Likeness | None") -> "Likeness":
        """Raise it to that of the other columns, as few groups may hide one column's by luck."""
        if usual is None:
            return self
        in_groups = max(self.in_groups, usual.in_groups)
        in_periods = max(self.in_periods, usual.in_periods)
        return Likeness(self.reference, in_groups, in_periods, self.gaps_in_periods)

    def worth(self, sample: RowSample) -> Worth:
        """Say how many equal, independent rows would tell as much of this column as a sample."""
        # Rows that lack the groups or the times are taken to be tied as the reference's are.
        groups = sample.by_group or self.reference.by_group
        periods = sample.by_period or self.reference.by_period
        of_group = 1 + self.in_groups * (groups.companions if groups else 0.0)
        in_period = periods.companions if periods else 0.0
        return Worth(
            sample.even_rows / (of_group + self.in_periods * in_period),
            sample.even_rows / (of_group + self.gaps_in_periods * in_period),
        )


def _marks(cells: Cells) -> Iterator[Array]:
    """Yield a few ways to mark each row as in or out, which stand for the column. Gaps first."""
    yield cells.is_filled
    values = cells.ordered[0]
    if cells.kind in CATEGORICAL:
        sizes = np.bincount(values.astype(np.intp))
        commonest = np.argsort(-sizes, kind="stable")
        yield from (cells.values == code for code in commonest[:_MOST_CATEGORIES])
        if len(sizes) > _MOST_CATEGORIES:  # Rare categories may come and go together.
            ends = np.searchsorted(np.cumsum(sizes[commonest]), np.arange(1, 4) * len(values) / 4)
            yield from (np.isin(cells.values, commonest[: end + 1]) for end in ends)
    elif len(values):
        for cut in {values[quarter * len(values) // 4] for quarter in (1, 2, 3)}:
            yield cells.values < cut if cut == values[-1] else cells.values <= cut
