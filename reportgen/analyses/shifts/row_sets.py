"""Lists a dataset's sets of rows, and chooses the one that the others are compared with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.analyses.shifts.sampling import RowSample, sampled_positions
from reportgen.analyses.shifts.unlabelled import unlabelled_datasets
from reportgen.data.columns import count_distinct
from reportgen.data.dataset import Dataset, Rows
from reportgen.evaluation.study import Study
from reportgen.models.predictions import Array
from reportgen.results.types import TEST_SET

_PERIODS = (10, 30)
"""The fewest and the most stretches that the reference is cut into, to see a column wander."""
_MOST_MOMENTS = 10_000
"""Enough distinct times for the most stretches."""


@dataclass(frozen=True)
class RowSet:
    """Holds one set of rows, and the sample of it that is compared."""

    name: str
    label: str
    """What a sentence calls the rows."""
    kind: Literal["train", "test", "external", "unlabelled"]
    dataset: Dataset
    rows: Rows
    period_length: float
    is_random: bool = False
    """They were drawn at random from the same rows as the reference."""

    @cached_property
    def positions(self) -> Rows:
        """Return the sample's positions among the rows, in the order of the table."""
        chosen = sampled_positions(len(self.rows), len(self.dataset.features))
        return chosen[np.argsort(self.rows[chosen], kind="stable")]

    @cached_property
    def sample(self) -> RowSample:
        """Take the sample, with the weights, groups and times that its rows have."""
        rows, spec = self.rows[self.positions], self.dataset.spec
        table = self.dataset.table
        frame = table.cells([*table.frame, *(table.on_disk.sample if table.on_disk else ())], rows)

        def whole(column: str | None) -> pd.Series | None:
            return frame[column] if column in frame and frame[column].notna().all() else None

        weights, groups, times = map(whole, (spec.weights, spec.groups, spec.time))
        units = None if groups is None else pd.factorize(groups)[0]
        if units is None and self.kind != "unlabelled":
            units = self.dataset.task.resampling_units(self.dataset, rows, "rows")[0]
        return RowSample(
            frame,
            None if weights is None else weights.to_numpy(float).clip(min=0),
            units if units is None or spec.groups or units.max() + 1 < len(rows) else None,
            None if times is None else _as_floats(times),
            self.period_length,
        )

    def whole_column(self, column: str) -> pd.Series:
        """Return a column's cells in all its rows."""
        return self.dataset.frame[column].take(self.rows)


def row_sets(study: Study) -> list[RowSet]:
    """List the sets, the reference first: the training rows or, without any, the test rows."""
    dataset, layout, seen = study.dataset.for_models, study.layout, study.dataset.model_rows
    length = _period_length(dataset, seen(layout.train if len(layout.train) else layout.scored))
    others = [
        RowSet(name, f"rows of {name}", "external", dataset, seen(rows), length)
        for name, rows in layout.external.items()
    ] + [
        RowSet(name, f"rows of {name}", "unlabelled", own, own.table.main.rows, length)
        for name, own in unlabelled_datasets(dataset).items()
    ]
    sets = []
    if len(layout.train):
        name = "train" if layout.test is not None else "all"
        name = f"({name})" if name in [other.name for other in others] else name
        label = "training rows" if study.trains else f"rows of {dataset.source}"
        if not (study.trains or dataset.table.test or layout.test is None):
            label = "rows that are not tested"
        sets.append(RowSet(name, label, "train", dataset, seen(layout.train), length))
    if layout.test is not None:
        is_random = dataset.table.test is None and layout.folding.rule != "time"
        sets.append(
            RowSet(TEST_SET, "test rows", "test", dataset, seen(layout.test), length, is_random)
        )
    return sets + others


def _period_length(dataset: Dataset, reference: Rows) -> float:
    times = None if dataset.times is None else _as_floats(pd.Series(dataset.times[reference]))
    if times is None:
        return 0.0
    # A longer history has both longer stretches and more of them.
    moments = count_distinct(pd.Series(times, copy=False), _MOST_MOMENTS)
    periods = np.clip(int(1.5 * np.cbrt(moments)), *_PERIODS)
    return float(np.ptp(times) / periods)


def _as_floats(times: pd.Series) -> Array | None:
    if times.dtype.kind == "M":
        return np.asarray(times.to_numpy("datetime64[us]").astype(np.int64) / 1e6)
    return times.to_numpy(float) if times.dtype.kind in "iuf" else None
