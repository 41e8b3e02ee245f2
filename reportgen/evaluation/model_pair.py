"""Compares a model's two versions row by row."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from reportgen.data.dataset import Rows
from reportgen.diffs.records import Flips
from reportgen.evaluation.prediction_tables import naming_columns
from reportgen.evaluation.scored_rows import ScoredDataset
from reportgen.models.predictions import Array
from reportgen.stats.metric import Scoring
from reportgen.tasks.row_losses import RowLoss


@dataclass(frozen=True)
class ModelPair:
    """Holds a model's two versions, each with its rows."""

    old: ScoredDataset
    new: ScoredDataset
    old_model: str
    model: str
    is_paired: bool
    """Both sides scored the same rows, in the same order."""
    shared_rows: int | None = None
    """The number of rows, if they are just those that two different sets of rows share."""

    @property
    def rows(self) -> Rows:
        """Return the new side's scored rows."""
        return self.new.sample.rows

    @cached_property
    def scorings(self) -> tuple[Scoring, Scoring]:
        """Return the old and the new predictions for the scored rows.

        Where it can be, the same rows are judged as the new side judges them. Otherwise a changed
        scale, or a score that now improves the other way, would pass for a change in every row.
        """
        before, after = self.old.scoring(self.old_model), self.new.scoring(self.model)
        if self.is_laid_out_alike:
            before = Scoring(after.sample, before.predictions)
        return before, after

    @cached_property
    def is_laid_out_alike(self) -> bool:
        """Tell whether the old predictions fit the new side's rows, with its labels and members."""
        if not (self.is_paired and have_one_target(self.old, self.new)):
            return False
        before, after = (
            (
                side.dataset.labels and side.dataset.labels.sources,
                side.dataset.members and side.dataset.members.layout(side.sample.rows),
            )
            for side in (self.old, self.new)
        )
        return before == after

    def losses(self) -> Iterator[tuple[RowLoss, RowLoss]]:
        """Give each loss that both versions have on the same rows, the plainest first."""
        old_task, new_task = (scoring.sample.dataset.task for scoring in self.scorings)
        if not self.is_paired or old_task.name != new_task.name:
            return
        for after in new_task.row_losses(self.scorings[1]):
            olds = old_task.row_losses(self.scorings[0])
            if before := next((loss for loss in olds if loss.metric == after.metric), None):
                yield before, after

    @cached_property
    def flips(self) -> Flips | None:
        """Count the rows that were fixed and broken; None if the rows cannot be compared."""
        for before, after in self.losses():
            rises = self._once_a_row(rise_of(before, after))
            return Flips(
                dataset=self.new.dataset.name,
                model=self.model,
                fixed=int(np.count_nonzero(rises < 0)),
                broken=int(np.count_nonzero(rises > 0)),
                by=None if after.values.dtype == bool else after.metric,
                shared_rows=self.shared_rows,
            )
        return None

    def changed(self) -> Rows:
        """Return the positions of the broken rows, the worst first, and then of the fixed ones."""
        rises = [rise_of(*sides) for sides in islice(self.losses(), 2)]
        changed = np.flatnonzero(self._once_a_row(rises[0]))
        return changed[np.lexsort([-rise[changed] for rise in reversed(rises)])]

    def _once_a_row(self, rises: Array) -> Array:
        """Keep one rise for a row that counts: of many from repeated folds, one like their sum."""
        if (weights := self.new.sample.weights) is not None:
            rises = np.where(weights > 0, rises, 0)
        rises, numbers = np.nan_to_num(rises), np.cumsum(np.diff(self.rows, prepend=-1) != 0)
        if numbers[-1] == len(numbers):
            return rises
        agreeing = np.flatnonzero(rises * np.bincount(numbers, rises)[numbers] > 0)
        firsts = agreeing[np.diff(numbers[agreeing], prepend=0) != 0]
        return np.bincount(firsts, rises[firsts], len(rises))

    def answers(self, positions: Rows) -> tuple[Array, Array, Array]:
        """Give the truth, the old answer and the new answer of some rows, for people to read."""
        (_, before), (actual, after) = (
            scoring.sample.dataset.task.row_answers(scoring.subset(positions))
            for scoring in self.scorings
        )
        return np.full(len(positions), None) if actual is None else actual, before, after

    def changed_rows(self) -> pd.DataFrame:
        """Tabulate the changed rows with their cells, in the order of `changed`."""
        assert self.flips is not None
        positions = self.changed()
        dataset, rows = self.new.dataset, self.rows[positions]
        columns = {"dataset": dataset.name, "model": self.model} | naming_columns(dataset, rows)
        columns |= zip(("actual", "before", "after"), self.answers(positions), strict=True)
        columns["change"] = np.repeat(["broken", "fixed"], [self.flips.broken, self.flips.fixed])
        for name, cells in self._cells(positions).items():
            label = name
            while label in columns:
                label += "_"
            columns[label] = cells.array
        return pd.DataFrame(columns)

    def _cells(self, positions: Rows) -> dict[str, pd.Series]:
        """Gather some rows' features, with those that only the old side has."""
        cells: dict[str, pd.Series] = {}
        for side in (self.new, self.old):
            dataset, rows = side.dataset, side.sample.rows[positions]
            left = {*dataset.table.columns} - {*cells}
            names = [
                name for name, kind in dataset.kinds.items() if kind != "matrix" and name in left
            ]
            cells |= dataset.table.cells(names, rows).items()
        return cells


def have_one_target(old: ScoredDataset, new: ScoredDataset) -> bool:
    """Tell whether both sides' models predict the same thing, though its labels may differ."""
    before, after = (
        (
            dataset.task.name,
            dataset.target,
            None if dataset.positive is None else dataset.classes.sources[dataset.positive],
        )
        for dataset in (old.dataset, new.dataset)
    )
    return before == after and new.dataset.task.holds_out_rows


def rise_of(before: RowLoss, after: RowLoss) -> Array:
    """Give the rise of each row's loss. A difference in the last digits counts as none."""
    rises: Array = np.subtract(after.values, before.values, dtype=float)
    rises[np.abs(rises) <= 1e-9 * np.abs(after.values.astype(float))] = 0
    return rises
