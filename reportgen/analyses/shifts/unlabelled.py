"""Makes datasets of the rows that have no target, and lets the models predict them.

They stay out of the dataset's own table, so that they change no fit and no score.
"""

from dataclasses import replace

import numpy as np

from reportgen.data.dataset import UNLABELLED, Dataset, DataTable, Rows
from reportgen.data.ids import with_joined_id
from reportgen.errors import Problem, did_you_mean
from reportgen.evaluation.predicting.runs import ModelRuns, fitted_model
from reportgen.evaluation.study import Study, StudyModel
from reportgen.models.predictions import Predictions
from reportgen.models.stored.reading import Stored
from reportgen.results.types import TEST_SET


def unlabelled_datasets(dataset: Dataset) -> dict[str, Dataset]:
    """Make a dataset of each `unlabelled` table, with the same features and classes."""
    found = {}
    for name, (part, frame) in dataset.table.unlabelled.items():
        frame = with_joined_id(frame, dataset.spec).reset_index(drop=True)
        table = DataTable(frame, part, None, {}, None, 0, categories=dataset.table.categories)
        # Readers of predictions look at the truth for hints. No figure is computed from this one.
        truth = dataset.truth
        if truth is not None:
            truth = truth[np.zeros(len(frame), np.intp)]
        found[name] = replace(dataset, table=table, truth=truth)
    return found


def check_unlabelled(study: Study) -> None:
    """Report a name that is taken, and a table that lacks a feature which a model needs."""
    dataset = study.dataset.for_models
    for name, (part, frame) in dataset.table.unlabelled.items():
        with study.problems.catching("datasets", dataset.name, UNLABELLED, name):
            if name in (TEST_SET, *dataset.spec.external):
                raise Problem(f"'{name}' is the name of another set of rows.", "Rename it.")
            if frame.empty:
                raise Problem(f"{part.name} has no rows.")
            absent = [column for column in dataset.features if column not in frame]
            if absent and study.uses_features:
                hint = did_you_mean(absent[0], frame.columns) or "Give every file the same columns."
                raise Problem(f"{part.name} lacks the feature '{absent[0]}'.", hint)
            if not {*dataset.frame.columns} & {*frame.columns}:
                raise Problem(f"{part.name} has none of the columns of {dataset.source}.")


def predict_unlabelled(
    model: StudyModel, runs: ModelRuns, dataset: Dataset, rows: Rows
) -> Predictions | None:
    """Predict some rows of an unlabelled dataset; None if the model has nothing to say of them."""
    if isinstance(stored := model.finished, Stored):
        if stored.join is None:
            if not set(stored.columns) <= set(dataset.frame.columns):
                return None
            stored = replace(stored, frame=dataset.frame)
        elif stored.spec.match != "id" or dataset.spec.id not in dataset.frame:
            return None
        return stored.predict(dataset, rows) if stored.covers(dataset, rows) else None
    if (fitted := fitted_model(model, runs.final)) is None:
        return None
    from reportgen.engine.quiet import quietly
    from reportgen.engine.threads import one_thread

    with one_thread(), quietly():
        return fitted.for_table_of(dataset).predict_rows(dataset, rows)
