"""Calls a function of the user's that gives scores for the items."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.dataset import Dataset, Rows
from reportgen.data.frames import handed_over
from reportgen.data.tables import Roles, tidy_frame
from reportgen.errors import Problem
from reportgen.models.fitted import FittedFunction
from reportgen.models.formats.returned_rows import places_among
from reportgen.models.from_files.model_files import reporting_format_errors
from reportgen.models.predictions import Predictions
from reportgen.tasks.scores.item_scores import ItemScores, Marks, Runs
from reportgen.tasks.scores.options import Rules
from reportgen.tasks.scores.returned_scores import FORMS, as_table, holds_scores


@dataclass(frozen=True, kw_only=True)
class ScoringFunction(FittedFunction):
    """Holds a function that runs a model on the items and scores what it gives."""

    rules: Rules
    listed: Collection[str]
    """The scores that the spec names."""

    def predict_view(self, inputs: Any) -> ItemScores:
        """Call the function, and keep only the scores of all that it returns."""
        inputs = handed_over(inputs)
        table = as_table(self.model.call(inputs), self.listed)
        items = _items_of(table, inputs)
        given = inputs[[name for name in table if name in inputs]].take(items)
        names = tuple(
            name
            for name, cells in table.items()
            if len(table.columns) == 1 or name in self.listed or holds_scores(cells, given)
        )
        if not names:
            raise Problem("None of the columns that it returned holds scores.", FORMS)
        # The numbers keep a row without any score from being dropped as empty.
        table = table[list(names)].reset_index(drop=True).assign(**{"": items})
        roles = Roles(numbers=names, marks=names)
        typed = tidy_frame(table, roles, f"what {self.model.reference} returned").frame
        runs = Runs(items, len(inputs), lambda run: f"Row {run + 1:,} of what it returned")
        return runs.averaged({name: Marks.of(typed[name]) for name in names}, self.rules)

    def _answer(self, inputs: pd.DataFrame, dataset: Dataset, rows: Rows) -> Predictions:
        return self.predict_view(inputs)

    def _try(self, inputs: pd.DataFrame) -> Any:
        return self.predict_view(inputs)


def _items_of(table: pd.DataFrame, inputs: pd.DataFrame) -> Rows:
    """Find each returned row's item: by its index, which repeats for repeated runs, or in order."""
    with reporting_format_errors():
        if (places := places_among(inputs, table.index)) is not None:
            return np.asarray(places, np.intp)
    # Two runs of half the items make as many rows as one run of all. Batches each count from 0.
    repeats = table.index.value_counts()
    is_of_some = repeats.min() == repeats.max() > 1 and repeats.index.isin(inputs.index).all()
    is_of_some &= set(repeats.index) != set(range(len(repeats)))
    if is_of_some or len(table) != len(inputs):
        gave = f"runs of only {len(repeats):,} of the" if is_of_some else f"{len(table):,} rows for"
        raise Problem(
            f"It gave {gave} {len(inputs):,} items.",
            "Give None for an item without a score. For repeated runs, keep the index of the "
            "items, as pd.concat does.",
        )
    return np.arange(len(inputs))
