"""Finds what each model says of each set, and which held-out rows to compare that with.

A model is too sure of the rows that it trained on, so those are never the reference.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from reportgen.analyses.shifts.cells import Cells
from reportgen.analyses.shifts.results import ColumnKind, output_columns
from reportgen.analyses.shifts.row_sets import RowSet
from reportgen.analyses.shifts.sampling import RowSample
from reportgen.analyses.shifts.unlabelled import predict_unlabelled
from reportgen.data.dataset import Dataset
from reportgen.evaluation.predicting.runs import ModelRuns
from reportgen.evaluation.study import Study, StudyModel
from reportgen.models.predictions import Predictions, joined
from reportgen.results.remarks import Remark

_MOST_FOLDS = 10


@dataclass(frozen=True)
class Outputs:
    """Holds what one model says of the sample of one set."""

    rows: RowSet
    predictions: Predictions
    folds: list[Predictions] = field(default_factory=list)
    """Where several fits made the predictions, each one's own."""

    def columns(self, model: str) -> dict[str, Cells]:
        """Name each output that can be compared, as if it were a column."""
        return {
            output_columns(model)[noun]: self.rows.sample.cells(values, kind)
            for noun, values, kind in _comparable(self.rows.dataset, self.predictions)
        }

    def columns_by_fold(self, model: str) -> Iterator[dict[str, Cells]]:
        """Name the outputs of each of the first folds."""
        for own in self.folds[:_MOST_FOLDS]:
            yield {
                output_columns(model)[noun]: RowSample(values.to_frame()).cells(values, kind)
                for noun, values, kind in _comparable(self.rows.dataset, own)
            }


def outputs_of(
    study: Study, model: StudyModel, runs: ModelRuns, rows: RowSet, failures: dict[str, str]
) -> Outputs | None:
    """Find a model's predictions for a set. If it cannot make any, `failures` gets the reason."""
    predictions = None
    if rows.kind == "unlabelled":
        try:
            predictions = predict_unlabelled(model, runs, rows.dataset, rows.rows[rows.positions])
        except Exception as error:  # Rows that break a model are just what is being looked for.
            remark = Remark.of_error(error)
            remark.tell(f"{model.name} cannot predict the {rows.label}", study.dataset.scratch)
            failures[model.name] = remark.public
        return None if predictions is None else Outputs(rows, predictions)
    if rows.kind != "train":
        predictions = runs.scored if rows.kind == "test" else runs.external.get(rows.name)
    return (
        None if predictions is None else Outputs(rows, _in_brief(predictions).take(rows.positions))
    )


def held_out_outputs(study: Study, runs: ModelRuns, train: RowSet) -> Outputs | None:
    """Find predictions for rows like the training rows: the validation rows', or the folds'."""
    layout = study.layout
    if layout.validation is not None and runs.validation is not None:
        rows = replace(train, rows=study.dataset.model_rows(layout.validation))
        return Outputs(rows, _in_brief(runs.validation).take(rows.positions))
    if not runs.folds or layout.pools_folds:
        return None
    folds = [_in_brief(run.held_out[0].predictions) for run in runs.folds]
    rows = replace(train, rows=study.dataset.model_rows(layout.folded))
    return Outputs(rows, joined(folds).take(rows.positions), folds)


def _in_brief(predictions: Predictions) -> Predictions:
    """Keep only what is compared, so that the scores of many classes are not copied."""
    members = predictions.of_members()
    return Predictions(members.predicted, confidence=members.top_scores)


def _comparable(
    dataset: Dataset, predictions: Predictions
) -> Iterator[tuple[str, pd.Series, ColumnKind]]:
    scores, predicted = predictions.top_scores, predictions.predicted
    if scores is not None and scores.dtype.kind == "f":
        yield "scores", pd.Series(scores), "numbers"
    if predicted is None or predicted.ndim != 1:
        return
    if not dataset.has_classes:
        if predicted.dtype.kind == "f":
            yield "predictions", pd.Series(predicted), "numbers"
    elif scores is None or dataset.positive is None:
        labels = np.array([*dataset.classes.sources, None], object)  # An invalid answer is a gap.
        yield "predictions", pd.Series(labels[predicted]), "classes"
