"""Holds one column of one set of rows, in the form in which it is compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reportgen.analyses.shifts.results import ColumnKind
from reportgen.data.columns import sorted_codes
from reportgen.data.frames import TEXT
from reportgen.data.labels import label_text
from reportgen.models.predictions import Array

CATEGORICAL = ("categories", "classes")


class Tally(NamedTuple):
    """Lists the categories that a column has, in sorted order."""

    names: list[str]
    shares: Array
    rows: Array
    units: Array
    """The number of groups that each is in."""


@dataclass(frozen=True)
class Cells:
    """Holds a column's cells with their weights."""

    kind: ColumnKind
    values: Array
    """Each row's number, or the code of its category; NaN for a gap."""
    categories: Any
    """What the codes stand for."""
    weights: Array
    units: Array | None
    """Numbers the groups of rows that belong together, if there are any."""
    even_shares: Array | None
    """Where all rows weigh the same: the share of them before each place, and at the end."""

    @cached_property
    def is_filled(self) -> Array:
        """Tell which rows have a value, and a weight that makes it count."""
        is_finite: Array = np.isfinite(self.values)
        return is_finite & (self.weights > 0) if self.even_shares is None else is_finite

    @cached_property
    def count(self) -> int:
        """Count the rows that have a value."""
        return int(np.count_nonzero(self.is_filled))

    @cached_property
    def gaps(self) -> float:
        """Return the share of the rows that have no value."""
        if self.count == len(self.values):
            return 0.0
        return float(self.weights[~self.is_filled].sum() / self.weights.sum())

    @cached_property
    def ordered(self) -> tuple[Array, Array]:
        """Sort the values, and give the share of the weight before each place and at the end."""
        if self.even_shares is not None and self.count == len(self.values):
            return np.sort(self.values), self.even_shares
        values, weights = self.values[self.is_filled], self.weights[self.is_filled]
        if not len(weights) or weights.min() == weights.max():
            return np.sort(values), np.linspace(0, 1, len(values) + 1)
        order = np.argsort(values, kind="stable")
        totals = np.append(0, np.cumsum(weights[order]))
        return values[order], totals / totals[-1]

    def share_under(self, cuts: Array, inclusive: bool = False) -> Array:
        """Return the share of the values that lie under each cut."""
        values, shares = self.ordered
        return np.asarray(shares[values.searchsorted(cuts, "right" if inclusive else "left")])

    @cached_property
    def tally(self) -> Tally:
        """Count the rows of each category."""
        codes, distinct = self.values[self.is_filled].astype(np.intp), self.categories
        weights, count = self.weights[self.is_filled], len(distinct)
        rows = units = np.bincount(codes, minlength=count)
        if self.units is not None and count:
            pairs = np.unique(self.units[self.is_filled].astype(np.int64) * count + codes)
            units = np.bincount(pairs % count, minlength=count)
        shares = np.bincount(codes, weights, count) / (weights.sum() or 1)
        held = np.flatnonzero(rows)
        return Tally(as_names(distinct[held]), shares[held], rows[held], units[held])


def coded(column: pd.Series, kind: ColumnKind) -> tuple[Array, Any]:
    """Give the numbers by which a column is compared, and any categories that they stand for."""
    if kind in CATEGORICAL:
        return sorted_codes(column)
    if kind == "gaps":
        return np.where(column.isna(), np.nan, 0.0), None
    if kind == "lengths":
        column = column.astype(TEXT).str.len()
    if column.dtype.kind not in "iufb":  # A table in memory is typed apart from the files.
        column = pd.to_numeric(column, errors="coerce")
    return column.to_numpy(float, na_value=np.nan), None


def as_names(distinct: Any) -> list[str]:
    """Write distinct values as text, in which 1 and 1.0 are one name."""
    return [value if isinstance(value, str) else label_text(value) for value in distinct.tolist()]
