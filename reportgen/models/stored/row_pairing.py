"""Pairs a dataset's rows with the rows of a file of predictions: by id, or by position."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd

from reportgen.data.columns import positions_in
from reportgen.data.dataset import Dataset, DataTable, Rows
from reportgen.data.ids import check_ids, with_joined_id
from reportgen.errors import Problem, did_you_mean, listed
from reportgen.spec.schema import DatasetSpec

ORDER_HINT = "If its rows are in the order of the dataset's, add `match: order`."


class Join(ABC):
    """Pairs a file of predictions with a dataset's rows. A task may have a way of its own."""

    goes_by_ids: ClassVar[bool] = False
    """It can also pair the rows of another version of the dataset."""

    def check(self, dataset: Dataset) -> None:  # noqa: B027
        """Refuse a file that does not suit the dataset, before any work is done."""

    def check_distinct(self, dataset: Dataset, rows: Rows) -> None:  # noqa: B027
        """Refuse rows of several files that the file of predictions cannot tell apart."""

    @abstractmethod
    def positions(self, dataset: Dataset, rows: Rows) -> Rows:
        """Find each row's position in the file (the first, of several), or -1 if it has none."""

    def lacking(self, dataset: Dataset, rows: Rows) -> Problem | None:
        """Describe the mistake that these rows are not in the file; None if the task allows it."""
        return None


@dataclass(frozen=True)
class ById(Join):
    """Joins a file of predictions on the dataset's id."""

    goes_by_ids: ClassVar[bool] = True

    file: str
    ids: pd.Series
    _found: dict[int, tuple[pd.DataFrame, Rows]] = field(default_factory=dict, compare=False)
    """For each table that was asked about, the positions of all its rows."""

    @classmethod
    def of(cls, file: str, frame: pd.DataFrame, spec: DatasetSpec) -> "ById":
        """Take the ids from a file's table."""
        if spec.id is None:
            hint = f"Add `id:` to the dataset. {ORDER_HINT}"
            raise Problem("A file of predictions is joined on an id.", hint, ("path",))
        for id_column in (name for name in spec.id_columns if name not in frame.columns):
            hint = f"{did_you_mean(id_column, frame.columns)} {ORDER_HINT}"
            raise Problem(f"{file} lacks the id column '{id_column}'.", hint, ("path",))
        return cls(file, with_joined_id(frame, spec)[spec.id])

    def check(self, dataset: Dataset) -> None:
        """Refuse ids that are empty, repeated or not the dataset's."""
        is_met = np.zeros(len(self.ids) + 1, bool)
        is_met[self._positions_of_all(dataset)] = True
        if is_met[:-1].all():  # Then each is the id of another of the dataset's rows.
            return
        check_ids(self.file, self.ids, dataset.task.repeated_id_hint)
        spec, table = dataset.spec, dataset.table
        others = (
            with_joined_id(frame, spec).get(spec.id) for _, frame in table.unlabelled.values()
        )
        known = pd.concat([dataset.frame[spec.id], table.ids_without_target, *others])
        if len(surplus := self.ids[positions_in(known, self.ids) < 0]):
            raise Problem(
                f"{self.file} has {len(surplus):,} surplus ids, which '{dataset.name}' lacks: "
                f"{listed(surplus.tolist(), 3)} (row {surplus.index[0]})."
            )

    def check_distinct(self, dataset: Dataset, rows: Rows) -> None:
        """Refuse rows that share an id, as when the dataset's files each number theirs from 1."""
        ids = dataset.frame[dataset.spec.id].iloc[np.unique(rows)]
        if len(shared := ids[ids.duplicated()]):
            raise Problem(
                f"The id '{shared.iloc[0]}' is in two of the dataset's files, so {self.file} "
                "cannot say which row it predicts.",
                "Make the ids distinct, or put the predictions in each file's own column.",
            )

    def positions(self, dataset: Dataset, rows: Rows) -> Rows:
        """Find each row's position in the file, or -1 if it is not there."""
        return self._positions_of_all(dataset)[rows]

    def _positions_of_all(self, dataset: Dataset) -> Rows:
        frame = dataset.frame
        if self._found.get(id(frame), [None])[0] is not frame:
            self._found[id(frame)] = frame, positions_in(self.ids, frame[dataset.spec.id])
        return self._found[id(frame)][1]

    def lacking(self, dataset: Dataset, rows: Rows) -> Problem:
        """Describe the mistake that these rows are not in the file."""
        ids = dataset.frame[dataset.spec.id].iloc[rows].tolist()
        if dataset.spec.id_columns[1:]:  # Such ids have commas of their own.
            ids[:3] = [f"({parts})" for parts in ids[:3]]
        return Problem(
            f"{self.file} is missing {len(ids):,} of the ids to score: {listed(ids, 3)}."
        )


@dataclass(frozen=True)
class ByOrder(Join):
    """Pairs a file of predictions, row for row, with the test file or else the main one."""

    file: str
    partner: str
    by_row: Rows
    """For each row of the dataset's table, its position in the file, or -1."""

    @classmethod
    def of(cls, file: str, frame: pd.DataFrame, table: DataTable) -> tuple[pd.DataFrame, "ByOrder"]:
        """Pair the rows. The file's table is returned with any empty rows that count."""
        partner = table.test or table.main
        # The dataset's table is sorted, and lacks the rows without a target.
        numbers = np.sort(np.append(partner.numbers, partner.numbers_without_target))
        first, last = frame.index[0], frame.index[-1]
        if last - first + 1 == len(numbers):  # A blank answer in a single column is an empty row.
            frame = frame.reindex(pd.RangeIndex(first, last + 1))
        if len(frame) != len(numbers):
            hint = "With `match: order` they must have as many. Otherwise, join them on an id."
            if len(frame) == len(numbers) - 1:
                hint += " For a file without a header, set `read.header` and `read.names`."
            message = f"{file} has {len(frame):,} rows, and {partner.name} has {len(numbers):,}."
            raise Problem(message, hint, ("path",))
        by_row = np.full(len(table.frame), -1)
        by_row[partner.rows] = np.searchsorted(numbers, partner.numbers)
        return frame, cls(file, partner.name, by_row)

    def positions(self, dataset: Dataset, rows: Rows) -> Rows:
        """Find each row's position in the file, or -1 for a row of another of the files."""
        return self.by_row[rows]

    def lacking(self, dataset: Dataset, rows: Rows) -> Problem:
        """Describe the mistake that these rows are not in the file."""
        return Problem(
            f"{self.file} follows the order of {self.partner}, so it has no prediction for "
            f"{dataset.table.where(int(rows[0]))}.",
            "Join it on an id, and add those rows.",
        )
