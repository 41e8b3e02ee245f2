"""Predicts the target from the searched columns with a quick model, to tell what is difficult."""

from functools import cached_property

import numpy as np

from reportgen.analyses.discovery.columns import SearchColumn
from reportgen.analyses.discovery.rows import SearchRows
from reportgen.analyses.discovery.scan import strongest_columns
from reportgen.data.dataset import Rows
from reportgen.models.predictions import Array

_MOST_COLUMNS, _MOST_CROSSED, _MOST_BINS = 20, 16, 15
_FOLDS = 9
_MOST_FITTED = 10_000
_BLOCK_ROWS = 1_000
_PENALTY = 3.0
_BIN_SCALE = 0.4
"""Smaller inputs are penalised more, so that straight lines are preferred to steps."""


class Guesser:
    """Fits a ridge regression on each column's value and bins, and on some products of two."""

    def __init__(self, rows: SearchRows) -> None:
        self._rows = rows

    def __call__(self, targets: Array) -> Array:
        """Predict each row's targets, of which there may be several columns, from other rows."""
        if (key := targets.tobytes()) not in self._rows.guesses:
            self._rows.guesses[key] = self._guess(targets)
        return self._rows.guesses[key]

    def _guess(self, targets: Array) -> Array:
        wanted = targets.reshape(len(targets), -1).astype(float)
        inputs = _Inputs(self._rows, wanted[:, 0])
        centre = wanted.mean(axis=0)
        members = [np.flatnonzero(self._folds == fold) for fold in range(_FOLDS)]
        squares, products = [], []
        for own in members:
            own = own[:: 1 + len(wanted) // (2 * _MOST_FITTED)]
            laid_out = inputs.of(own)
            squares.append(laid_out @ laid_out.T)
            products.append(laid_out @ (wanted[own] - centre))
        guesses = np.empty_like(wanted)
        for fold, own in enumerate(members):
            # No two rows help to predict each other, which would tie their errors together.
            others = [(fold + step) % _FOLDS for step in range(1, _FOLDS // 2 + 1)]
            square = sum((squares[other] for other in others), _PENALTY * np.eye(len(squares[0])))
            fitted = np.linalg.solve(square, sum(products[other] for other in others))
            for block in np.array_split(own, 1 + len(own) // _BLOCK_ROWS):
                guesses[block] = centre + inputs.of(block).T @ fitted
        return guesses.reshape(targets.shape)

    @cached_property
    def _folds(self) -> Array:
        groups = [each.codes for each in self._rows.clusters if not each.follow_time]
        return np.asarray((groups[-1] if groups else np.arange(len(self._rows))) % _FOLDS)


class _Inputs:
    """Chooses the regression's inputs, with fewer of them where there are few rows to fit.

    They are laid out for some rows at a time, as all together would take hundreds of megabytes.
    """

    def __init__(self, rows: SearchRows, target: Array) -> None:
        room = len(rows) // 100
        columns = strongest_columns(rows.columns, target, rows.weights, _MOST_COLUMNS)
        crossed = strongest_columns(columns, target, rows.weights, min(_MOST_CROSSED, room))
        binned = strongest_columns(columns, target, rows.weights, room)
        self._values = np.array([*map(_standardised, columns)])
        self._crossed = [columns.index(column) for column in crossed]
        self._bins = [
            (column.codes, np.argsort(-np.bincount(column.codes), kind="stable")[:_MOST_BINS, None])
            for column in binned
        ]

    def of(self, rows: Rows) -> Array:
        """Lay out some rows' inputs, with a column for each row."""
        values = self._values.take(rows, axis=1)
        crossed = values[self._crossed]
        products = [one * crossed[place + 1 :] for place, one in enumerate(crossed)]
        bins = np.concatenate([codes[rows] == common for codes, common in self._bins])
        return np.concatenate([np.ones((1, len(rows))), values, *products, _BIN_SCALE * bins])


def _standardised(column: SearchColumn) -> Array:
    """Give a column's numbers without outliers; of categories, whether it is the commonest."""
    values = (column.codes == 0).astype(float) if column.numbers is None else column.numbers
    if not (is_known := np.isfinite(values)).any():
        return np.zeros(len(values))
    values = np.clip(values, *np.quantile(values[is_known], [0.002, 0.998]))
    known = values[is_known]
    return np.where(is_known, (values - known.mean()) / (known.std() or 1), 0)
