"""Measures how alike the rows are that share a group, or a stretch of time."""

from math import expm1

import numpy as np

from reportgen.models.predictions import Array

_RARITY = 0.6
"""Fits how a mark's correlation falls with its share, where normal values lie behind it."""
_FAR_TAIL = 16
"""The square of the z at which a column is called, among a few dozen."""


class Ties:
    """Holds the units that rows belong to, with the sums that are the same for every column.

    Where the rows' `times` are given, a steady trend does not count as likeness.
    """

    def __init__(self, weights: Array, units: Array, times: Array | None = None) -> None:
        self._weights, self._units = weights, units
        self._total, self._squares = float(weights.sum()), float(weights @ weights)
        totals = np.bincount(units, weights)
        # The sum of the products of the weights of each two rows that share a unit.
        self._pairs = float(totals @ totals) - self._squares
        self._trend = None
        if times is not None:
            centred = times - weights @ times / self._total
            if spread := weights @ centred**2:
                self._trend = weights * centred / np.sqrt(spread)
                self._trend_totals = np.bincount(units, self._trend)
        self._totals = totals
        self.count = len(totals)
        self.companions = self._pairs / self._squares
        """The number of other rows in a typical row's unit."""

    def correlation(self, marks: Array) -> float:
        """Estimate the correlation of two rows of a unit, from the spread of the units' totals."""
        total, squares, pairs = self._total, self._squares, self._pairs
        marks = marks.astype(float)
        share = float(self._weights @ marks) / total
        # Each fitted term takes up some of the spread, and more of it where one unit is heavy.
        left = 1 - (1 if self._trend is None else 2) * (pairs + squares) / total**2
        if pairs <= 1e-9 * squares or not 1e-9 < share < 1 - 1e-9 or left < 1e-6:
            return 0.0
        residuals = np.bincount(self._units, self._weights * marks) - share * self._totals
        if self._trend is not None:
            residuals -= self._trend_totals * (self._trend @ marks)
        variance = float(residuals @ residuals) / left / (share * (1 - share))
        if variance <= squares:
            return 0.0
        # Few units show their spread only roughly. Widen it as Student's t widens a far tail, with
        # Satterthwaite's degrees of freedom for the part of the spread that the units add.
        freedom = left * total**2 / (pairs + squares) / (1 - squares / variance) ** 2
        doubt = min(_FAR_TAIL / freedom, 20.0)
        correlation = (variance * expm1(doubt) / doubt - squares) / pairs
        # What is rare shows less of the likeness behind it than it would once it had become common.
        return float(min(1.0, correlation / (4 * share * (1 - share)) ** _RARITY))
