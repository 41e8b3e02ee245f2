"""Presents a dataset as estimators see it. This is what a worker is given, once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from reportgen.data.columns import column_digest
from reportgen.data.dataset import Dataset, Rows
from reportgen.data.folds import Folding
from reportgen.data.frames import unshared
from reportgen.data.labels import Labels
from reportgen.files import digest
from reportgen.models.predictions import Array
from reportgen.models.trainable.stopping_rows import RowTies
from reportgen.threads import in_threads

if TYPE_CHECKING:
    from reportgen.models.held_inputs import HeldInputs
    from reportgen.tasks.base import Task

View = Literal["array", "coded", "raw", "held", "held column"]
"""A numeric array; a table with its text as categories, which is quick to slice; the table; data in
memory as the user holds it; the one column of that."""
HELD_VIEWS = ("held", "held column")


@dataclass
class Examples:
    """Holds the features, target, weights, groups and times that fits need, and nothing else."""

    task: "Task"
    features: pd.DataFrame
    truth: Array | None
    labels: Labels | None
    weights: Array | None
    held: "HeldInputs | None" = None
    ties: RowTies = field(default_factory=RowTies)
    owners: Rows | None = None
    """Where its rows are a dataset's members: the whole row that each belongs to."""
    _views: dict[View, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset, folding: Folding, held: "HeldInputs | None" = None) -> "Examples":
        """Take them from a dataset, and the rule that it is folded by."""
        ties, owners = RowTies.of(folding), dataset.members.owners if dataset.members else None
        if owners is not None:
            dataset, ties = dataset.for_models, ties.for_members(owners)
        truth = dataset.truth if dataset.task.needs_target else None
        labels = dataset.labels if dataset.has_classes else None
        features = dataset.frame[dataset.features]
        return cls(dataset.task, features, truth, labels, dataset.weights, held, ties, owners)

    @cached_property
    def key(self) -> str:
        """Hash all that a fit could depend on."""
        owners = None if self.owners is None else self.owners.tobytes()
        return digest(self.content, self.ties.key, owners)

    @cached_property
    def content(self) -> str:
        """Hash the features, target and weights. Reports store it, so it must never change."""
        labels = self.labels and (self.labels.values.tolist(), self.labels.positive)
        return digest(
            repr((self.task.name, labels, list(self.features.columns))),
            *in_threads(
                column_digest, [cells for _, cells in self.features.items()], self.features.size
            ),
            *(None if array is None else array.tobytes() for array in (self.truth, self.weights)),
        )

    def view(self, view: View) -> Any:
        """Return all the features in one form, which is made only once."""
        if view not in self._views:
            self._views[view] = as_view(self.features, view)
        return self._views[view]

    def inputs(self, view: View, rows: Rows) -> Any:
        """Return some rows' features in one form."""
        if self.held is not None and view in HELD_VIEWS:
            return self.held.take(rows, as_column=view == "held column")
        return unshared(self.view(view).take(rows, axis=0), self.features)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_views": {}}  # They are quicker to make again than to send.


def as_view(features: pd.DataFrame, view: View) -> Any:
    """Convert features to the form that an estimator takes."""
    if view == "array":
        values = features.to_numpy()
        return np.ascontiguousarray(values, None if values.dtype.kind in "if" else float)
    if view == "coded":
        texts = [name for name, dtype in features.dtypes.items() if dtype.kind not in "iufbM"]
        return features.astype(dict.fromkeys(texts, "category"))
    return features
