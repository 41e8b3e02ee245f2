"""Chooses the rows and the columns to search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from reportgen.analyses.discovery.columns import SearchColumn, search_columns
from reportgen.data.columns import ID_NAME, sort_keys
from reportgen.data.dataset import Dataset, Rows
from reportgen.data.splits import Rule
from reportgen.models.predictions import Array
from reportgen.results.types import FEWEST_NAMED_ROWS

FEWEST_ROWS, MOST_ROWS = 100, 50_000
MOST_COLUMNS = 1_000
_MOST_CELLS = 10_000_000
_BLOCK_ROWS = 100_000
_CLASS_ROWS, _RESTATING_SHARE = 500, 0.95


@dataclass(frozen=True)
class Clusters:
    """Numbers the sets of rows whose errors may be alike, such as a customer's or a month's."""

    codes: Rows
    follow_time: bool

    def among(self, kept: Array) -> "Clusters":
        """Number the clusters of some of the rows."""
        return Clusters(pd.factorize(self.codes[kept])[0], self.follow_time)


@dataclass(frozen=True)
class SearchRows:
    """Holds the rows to search, with their columns in bins."""

    positions: Rows
    """Among the scored rows."""
    columns: list[SearchColumn]
    weights: Array
    clusters: list[Clusters]
    is_sample: bool = False
    guesses: dict[bytes, Array] = field(default_factory=dict)
    """What a quick model predicts, by its targets. They are the same for every model."""

    def __len__(self) -> int:
        return len(self.positions)


@dataclass(frozen=True)
class SearchTable:
    """Names the columns to search, and says where their cells are."""

    names: list[str]
    sides: Sequence[tuple[pd.DataFrame, Rows]]
    """Tables, each with the places of the scored rows. A column is from the first that has it."""

    def column(self, name: str) -> pd.Series:
        """Return a column's cells in all the scored rows."""
        return next(frame[name].take(rows) for frame, rows in self.sides if name in frame)

    def binned(self, names: list[str], positions: Rows) -> list[SearchColumn]:
        """Bin some columns of some of the scored rows, leaving out those with nothing to tell."""
        found: dict[str, SearchColumn] = {}
        left = pd.Index(names)
        for frame, rows in self.sides:
            if len(own := left.intersection(frame.columns)):
                found |= search_columns(frame.take(rows[positions])[own])
            left = left.difference(own)
        return [found[name] for name in names if found[name].conditions]


def search_rows(dataset: Dataset, rows: Rows, rule: Rule, table: SearchTable) -> SearchRows | None:
    """Prepare the scored rows, or a sample of many; None if there is too little to search."""
    if not (names := table.names[:MOST_COLUMNS]):
        return None
    counts = np.append(True, rows[1:] != rows[:-1])  # Repeated folds score a row many times.
    if dataset.weights is not None:
        counts &= (dataset.weights > 0)[rows]
    count, most = int(np.count_nonzero(counts)), min(MOST_ROWS, _MOST_CELLS // len(names))
    if count < FEWEST_ROWS:
        return None
    if is_sample := count > most:
        positions = np.sort(np.random.default_rng(0).choice(count, most, replace=False))
    else:
        positions = np.arange(count)
    if count < len(rows):
        positions = np.flatnonzero(counts)[positions]
    if not (columns := table.binned(names, positions)):
        return None
    rows = rows[positions]
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    clusters = list(_clusters(dataset, rows, rule))
    return SearchRows(positions, columns, weights / weights.mean(), clusters, is_sample)


def searchable_columns(dataset: Dataset, rows: Rows) -> list[str]:
    """List the features that a rule may name, and the time."""
    names = [
        name
        for name in dataset.task.public_columns(dataset)
        if dataset.kinds[name] not in ("text", "matrix") and not _is_id(dataset, name)
    ]
    if names and dataset.has_classes and len(dataset.classes.names) == 2:
        restating = _restating_class(dataset, rows, names)
        names = [name for name in names if name not in restating]
    private = {dataset.spec.groups, *dataset.spec.id_columns} - {dataset.spec.time}
    with_time = dict.fromkeys([*names, *filter(None, [dataset.spec.time])])
    return [name for name in with_time if name not in private]


def _restating_class(dataset: Dataset, rows: Rows, names: list[str]) -> set[str]:
    """Find the columns where one value, or a gap, marks a class, as no loss marks an honest row."""
    first, second = (_first_of_class(dataset, rows, code) for code in (0, 1))
    if min(len(first), len(second)) < FEWEST_NAMED_ROWS:
        return set()
    keys = np.array([*sort_keys(dataset.frame.take(np.append(first, second))[names]).values()])
    keys[np.isnan(keys)] = np.inf
    sides = np.split(keys, [len(first)], axis=1)
    differences = []
    for side in sides:  # A value that most of a class has is that class's middle one.
        middle = np.sort(side)[:, [side.shape[1] // 2]]
        shares = [np.count_nonzero(own == middle, axis=1) / own.shape[1] for own in sides]
        differences.append(np.abs(shares[0] - shares[1]))
    return {names[at] for at in np.flatnonzero(np.maximum(*differences) > _RESTATING_SHARE)}


def _first_of_class(dataset: Dataset, rows: Rows, code: int) -> Rows:
    found = rows[:0]
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS]
        if len(found := np.append(found, block[dataset.y[block] == code])) >= _CLASS_ROWS:
            break
    return found[:_CLASS_ROWS]


def _is_id(dataset: Dataset, column: str) -> bool:
    """Tell whether a column identifies rows, or what they belong to, though the spec is silent."""
    if ID_NAME.search(column):
        cells = dataset.frame[column].head(MOST_ROWS)
        return cells.dtype.kind != "f" or not (cells % 1).any()  # A price index has fractions.
    return dataset.kinds[column] == "number" and column in dataset.id_like


def _clusters(dataset: Dataset, rows: Rows, rule: Rule) -> Iterator[Clusters]:
    units = pd.factorize(dataset.task.resampling_units(dataset, rows, rule)[0])[0]
    if units.max() + 1 < len(rows):
        yield Clusters(units, rule == "time" and bool((np.diff(units) >= 0).all()))
    if dataset.groups is not None:
        groups = pd.factorize(dataset.groups[rows])[0]
        if groups.max() + 1 < len(rows) and (groups != units).any():
            yield Clusters(groups, False)
