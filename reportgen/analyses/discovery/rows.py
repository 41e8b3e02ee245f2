"""Chooses the rows and the columns to search."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from reportgen.analyses.discovery.columns import SearchColumn, search_columns
from reportgen.analyses.slices.conditions import Condition
from reportgen.analyses.slices.rules import cells_meeting
from reportgen.data.columns import ID_NAME, sort_keys
from reportgen.data.dataset import Dataset, DataTable, Rows
from reportgen.data.samples import sample_of
from reportgen.data.splits import Rule
from reportgen.models.predictions import Array
from reportgen.results.types import FEWEST_NAMED_ROWS

FEWEST_ROWS = 100
MOST_COLUMNS = 1_000
_MOST_CELLS = 10_000_000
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
    sides: Sequence[tuple[DataTable, Rows]]
    """Tables, each with the places of the scored rows. A column is from the first that has it."""

    def meeting(self, rule: Sequence[Condition]) -> Array:
        """Tell of each scored row whether it meets every condition."""
        cells = self._cells(list(dict.fromkeys(each.column for each in rule)), slice(None))
        columns = {name: column for table in cells for name, column in table.items()}
        met = [cells_meeting(condition, columns[condition.column]) for condition in rule]
        return np.asarray(np.logical_and.reduce(met))

    def binned(self, names: list[str], positions: Rows) -> list[SearchColumn]:
        """Bin some columns of some of the scored rows, leaving out those with nothing to tell."""
        found: dict[str, SearchColumn] = {}
        for table in self._cells(names, positions):
            found |= search_columns(table)
        return [found[name] for name in names if found[name].conditions]

    def _cells(self, names: list[str], positions: Rows | slice) -> Iterator[pd.DataFrame]:
        *others, last = self.sides
        for table, rows in others:
            there = set(table.columns)
            if own := [name for name in names if name in there]:
                yield table.cells(own, rows[positions])
            names = [name for name in names if name not in there]
        if names:
            yield last[0].cells(names, last[1][positions])


def search_rows(dataset: Dataset, rows: Rows, rule: Rule, table: SearchTable) -> SearchRows | None:
    """Prepare the scored rows, or a sample of many; None if there is too little to search."""
    if not (names := table.names[:MOST_COLUMNS]):
        return None
    counts = np.append(True, rows[1:] != rows[:-1])  # Repeated folds score a row many times.
    if dataset.weights is not None:
        counts &= (dataset.weights > 0)[rows]
    if (count := int(np.count_nonzero(counts))) < FEWEST_ROWS:
        return None
    positions = sample_of(count, _MOST_CELLS // len(names))
    if count < len(rows):
        positions = np.flatnonzero(counts)[positions]
    if not (columns := table.binned(names, positions)):
        return None
    rows = rows[positions]
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    clusters = list(_clusters(dataset, rows, rule))
    return SearchRows(positions, columns, weights / weights.mean(), clusters, len(rows) < count)


def searchable_columns(dataset: Dataset, rows: Rows, gone: Collection[str] = ()) -> list[str]:
    """List the features that a rule may name, and the time. Those that are `gone` are not read."""
    rows = rows[sample_of(len(rows))]
    names = [
        name
        for name in dataset.task.public_columns(dataset)
        if name not in gone
        and dataset.kinds[name] not in ("text", "matrix")
        and not _is_id(dataset, name, rows)
    ]
    if names and dataset.has_classes and len(dataset.classes.names) == 2:
        restating = _restating_class(dataset, rows, names)
        names = [name for name in names if name not in restating]
    private = {dataset.spec.groups, *dataset.spec.id_columns} - {dataset.spec.time}
    with_time = dict.fromkeys([*names, *filter(None, [dataset.spec.time])])
    return [name for name in with_time if name not in private]


def _restating_class(dataset: Dataset, rows: Rows, names: list[str]) -> set[str]:
    """Find the columns where one value, or a gap, marks a class, as no loss marks an honest row."""
    first, second = (rows[dataset.y[rows] == code][:_CLASS_ROWS] for code in (0, 1))
    if min(len(first), len(second)) < FEWEST_NAMED_ROWS:
        return set()
    keys = np.array([*sort_keys(dataset.table.cells(names, np.append(first, second))).values()])
    keys[np.isnan(keys)] = np.inf
    sides = np.split(keys, [len(first)], axis=1)
    differences = []
    for side in sides:  # A value that most of a class has is that class's middle one.
        middle = np.sort(side)[:, [side.shape[1] // 2]]
        shares = [np.count_nonzero(own == middle, axis=1) / own.shape[1] for own in sides]
        differences.append(np.abs(shares[0] - shares[1]))
    return {names[at] for at in np.flatnonzero(np.maximum(*differences) > _RESTATING_SHARE)}


def _is_id(dataset: Dataset, column: str, rows: Rows) -> bool:
    """Tell whether a column identifies rows, or what they belong to, though the spec is silent."""
    if ID_NAME.search(column):
        cells = dataset.table.cells([column], rows)[column]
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
