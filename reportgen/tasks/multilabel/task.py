"""Defines multilabel classification."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.data.tables.label_lists import marked_as_text
from reportgen.errors import Problem, listed
from reportgen.models.formats.base import LabelAnswers
from reportgen.models.predictions import Array, Predictions
from reportgen.tasks.base import Target, Task, training_weights
from reportgen.tasks.multilabel import target, thresholds
from reportgen.tasks.multilabel.cells import read_cells
from reportgen.tasks.multilabel.compute import LabelAnalysis
from reportgen.tasks.multilabel.metrics import METRICS, label_count, wrong_shares
from reportgen.tasks.multilabel.outputs import LabelSets
from reportgen.tasks.multilabel.stored import read_stored
from reportgen.tasks.multilabel.tallies import Tally, counted_columns
from reportgen.tasks.row_losses import MOST_GUESSED_LABELS, Guess, RowLoss, Symptom, symptoms_of

if TYPE_CHECKING:
    import pandas as pd

    from reportgen.data.dataset import Dataset, Rows
    from reportgen.data.labels import ModelLabels
    from reportgen.data.sources import Source
    from reportgen.models.fitted import Fitted
    from reportgen.models.formats.base import Answers
    from reportgen.models.stored.reading import StoredCells
    from reportgen.models.thresholds import ThresholdRule
    from reportgen.models.training_rows import TrainingRows
    from reportgen.results.types import Threshold, TunedOn
    from reportgen.spec.schema import DatasetSpec
    from reportgen.stats.metric import Metric, Scoring
    from reportgen.stats.sample import Sample
    from reportgen.stats.summing import Formulas

_UNKNOWN = "(unknown)"


class Multilabel(Task):
    """Gives each row any number of labels, which may be none."""

    name = family = "multilabel"
    estimator_types = ("classifier",)
    dataset_keys = ("separator",)
    prediction_keys = ("predicted", "probabilities", "logits")
    target_holds = "sets"
    class_word = "label"
    baseline_label = "The commonest labels"
    metric_names = [metric.name for metric in METRICS]
    analyses = (LabelAnalysis,)

    def with_one_target(self, source: Source, block: DatasetSpec) -> Source:
        """Check each file's labels, and write them in one column."""
        self.refuse_keys(block, "positive")
        return target.with_one_target(source, block)

    def labels_in(self, frame: pd.DataFrame, source: Source, block: DatasetSpec) -> list[Any]:
        """List the labels that the target's cells or columns name."""
        if block.target_columns[1:]:
            return block.target_columns
        return read_cells(frame[source.target], None).names

    def read_target(
        self,
        frame: pd.DataFrame,
        source: Source,
        block: DatasetSpec,
        model_labels: Sequence[ModelLabels],
    ) -> Target:
        """Read the labels. No model adds to them, so no model changes another's figures."""
        found = target.read_target(frame[source.target], block, source.has_text_labels)
        return Target(self, source.target, *found)

    def truth_of(self, dataset: Dataset, frame: pd.DataFrame) -> Array:
        """Mark the labels of another version's rows."""
        cells = read_cells(frame[dataset.target], None)
        texts, indices = cells.names, dataset.classes.indices
        if unknown := [text for text in texts if text not in indices]:
            raise Problem(f"'{dataset.name}' has no label {listed(unknown)}.")
        return cells.matrix(np.array([indices[text] for text in texts], int), len(indices))

    def in_common_terms(self, dataset: Dataset, other: Dataset) -> Dataset:
        """Average over the labels that both versions have."""
        return target.with_common_labels(dataset, other)

    def for_functions(self, sample: Sample, values: Array) -> Array:
        """Leave out the labels that only other sets have."""
        return counted_columns(sample, values)

    def read_stored(self, stored: StoredCells) -> Predictions:
        """Read stored labels, probabilities or logits."""
        return read_stored(stored)

    def fit(self, training: TrainingRows) -> Fitted:
        """Fit the estimator to all labels, or a copy of it to each."""
        from reportgen.tasks.multilabel.fitting import fit_labels

        return fit_labels(training)

    def classes_of(
        self, model: Any, dataset: Dataset, meanings: Mapping[str, str]
    ) -> tuple[None, Any]:
        """Return what will match a fitted model's outputs to the labels."""
        from reportgen.tasks.multilabel.responses import OutputMatcher

        return None, OutputMatcher.of(dataset, meanings)

    def predict(self, fitted: Fitted, inputs: Any) -> Predictions:
        """Ask an estimator, and give each label its column."""
        from reportgen.tasks.multilabel.responses import ask

        predictions: Predictions = fitted.classes.read(ask(fitted.model, inputs))
        return predictions

    def read_answers(
        self, answers: Answers, dataset: Dataset, meanings: dict[str, str], rows: Rows | None
    ) -> Predictions:
        """Read what a function, or a model in a file of its own format, says."""
        from reportgen.tasks.multilabel.responses import OutputMatcher

        assert isinstance(answers, LabelAnswers)
        return OutputMatcher.of(dataset, meanings).read(answers)

    def baseline_predictions(self, dataset: Dataset, train: Rows, rows: Rows) -> Predictions:
        """Give every row the commonest labels: as many as have the best micro F1 in training."""
        weights, truth = training_weights(dataset, train), dataset.y[train]
        shares = np.average(truth, axis=0, weights=weights)
        order = np.argsort(-shares, kind="stable")
        scores = np.cumsum(shares[order]) / (shares.sum() + np.arange(1, len(order) + 1))
        is_given = np.isin(np.arange(len(order)), order[: scores.argmax() + 1])
        shape = len(rows), len(order)
        return LabelSets(np.broadcast_to(is_given, shape), np.broadcast_to(shares, shape))

    def threshold_rule(self, rule: ThresholdRule, dataset: Dataset) -> ThresholdRule:
        """Spell a fixed threshold out for each label."""
        return thresholds.fixed_rule(rule, dataset.classes)

    def tune(self, rule: ThresholdRule, scoring: Scoring, tuned_on: TunedOn) -> Threshold:
        """Tune a threshold for each label."""
        return thresholds.tune(rule, scoring, tuned_on)

    def retune(self, rule: ThresholdRule, scoring: Scoring, tuned: Threshold) -> list[Threshold]:
        """Tune them again on resamples of the rows."""
        return thresholds.retune(rule, scoring, tuned)

    def scorer_formulas(self) -> Formulas:
        """Give the formulas of scikit-learn's metrics."""
        from reportgen.tasks.multilabel.scorers import FORMULAS

        return FORMULAS

    def metrics(self, dataset: Dataset) -> Sequence[Metric]:
        """List the averages over labels and over rows, and the metrics of whole sets."""
        return METRICS

    def default_metrics(self, dataset: Dataset) -> Sequence[str]:
        """Rank by micro F1, which rare labels do not unsettle."""
        return ["f1_micro", "f1_macro", "subset_accuracy"]

    def group_metrics(self, dataset: Dataset) -> Sequence[Metric]:
        """Compare how many labels are missed, and how many are added."""
        return [metric for metric in METRICS if metric.name in ("recall_micro", "precision_micro")]

    def worst_first(self, scoring: Scoring) -> Rows:
        """Put first the rows with the most labels missed or added."""
        mistakes = Tally.of(scoring).mistakes
        return np.argsort(-mistakes, kind="stable")[: np.count_nonzero(mistakes)]

    def row_losses(self, scoring: Scoring) -> Iterator[RowLoss]:
        """Call a row right only if all its labels are, and then count the wrong ones."""
        tally = Tally.of(scoring)
        yield RowLoss("subset_accuracy", tally.mistakes > 0)
        yield RowLoss("hamming_loss", wrong_shares(scoring))

    def symptoms(self, scoring: Scoring, guess: Guess) -> Iterator[Symptom]:
        """Look for more wrong labels than a simple model of the commonest labels explains."""
        truth = scoring.sample.truth
        common = truth[:, np.argsort(-truth.sum(axis=0), kind="stable")[:MOST_GUESSED_LABELS]]
        missed = truth.sum(axis=1) - common.sum(axis=1)
        wrong = missed + ((guess(common) > 0.5) != common).sum(axis=1)
        labels = label_count(scoring)
        return symptoms_of(RowLoss("hamming_loss", wrong_shares(scoring), wrong / labels))

    def row_answers(self, scoring: Scoring) -> tuple[Array | None, Array]:
        """Write each row's labels, and those that it was given."""
        dataset = scoring.sample.dataset
        return self.shown(dataset, scoring.sample.truth), _given(dataset, scoring.predictions)

    def shown(self, dataset: Dataset, values: Array) -> Array:
        """Write each row's labels as a JSON list."""
        return np.asarray(marked_as_text(values, dataset.classes.names), object)

    def export_columns(
        self, dataset: Dataset, rows: Rows, predictions: Predictions
    ) -> dict[str, Any]:
        """Give the labels as lists, and each label's scores in a column."""
        known = Predictions(predictions.predicted, predictions.probability, predictions.decision)
        columns = super().export_columns(dataset, rows, known)
        return columns | {"predicted": _given(dataset, predictions)}


def _given(dataset: Dataset, predictions: Predictions) -> Array:
    """Write the predicted labels as lists, with one mark for any that the dataset lacks."""
    marks, unknown = predictions.predicted, getattr(predictions, "unknown", None)
    if marks is not None and unknown is not None:
        marks = np.column_stack([marks, unknown > 0])
    return np.asarray(marked_as_text(marks, [*dataset.classes.names, _UNKNOWN]), object)
