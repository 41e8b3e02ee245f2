"""Defines binary and multiclass classification."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.errors import Problem, listed
from reportgen.models.predictions import Array, Predictions
from reportgen.stats.blocks import bin_totals
from reportgen.tasks.base import Target, Task, training_weights
from reportgen.tasks.classification import losses, reading
from reportgen.tasks.classification.alignment import class_indices
from reportgen.tasks.classification.answers import labels_of, read_answers
from reportgen.tasks.classification.compute import ClassAnalysis
from reportgen.tasks.classification.costs import expected_cost
from reportgen.tasks.classification.cut_metrics import CUT_FAMILIES
from reportgen.tasks.classification.group_metrics import group_metrics
from reportgen.tasks.classification.metrics import SCORER_ALIASES, classification_metrics
from reportgen.tasks.classification.probability_metrics import ECE_FAMILY
from reportgen.tasks.classification.results import EXPECTED_COST
from reportgen.tasks.classification.symptoms import symptoms
from reportgen.tasks.clustering.metrics import AGREEMENT_METRICS

if TYPE_CHECKING:
    import pandas as pd

    from reportgen.data.dataset import Dataset, Rows
    from reportgen.data.labels import Labels, ModelLabels
    from reportgen.data.sources import Source
    from reportgen.models.fitted import Fitted
    from reportgen.models.formats.base import Answers
    from reportgen.models.responses import Responses
    from reportgen.models.stored.reading import StoredCells
    from reportgen.models.training_rows import TrainingRows
    from reportgen.spec.schema import DatasetSpec, Spec
    from reportgen.stats.metric import Metric, Scoring
    from reportgen.stats.summing import Formulas
    from reportgen.tasks.row_losses import Guess, RowLoss, Symptom


class _Classification(Task):
    family = "classification"
    estimator_types = ("classifier",)
    prediction_keys = ("predicted", "probability", "confidence", "score", "probabilities", "logits")
    target_holds = "labels"
    has_classes = True
    baseline_label = "Class priors"
    metric_names = [*(metric.name for metric in classification_metrics(1)), EXPECTED_COST]
    metric_families = (ECE_FAMILY, *CUT_FAMILIES)
    scorer_aliases = SCORER_ALIASES
    analyses = (ClassAnalysis,)

    def read_target(
        self,
        frame: pd.DataFrame,
        source: Source,
        block: DatasetSpec,
        model_labels: Sequence[ModelLabels],
    ) -> Target:
        if block.task == Multiclass.name and block.positive:
            raise Problem(
                "`positive` makes the task binary.", "Remove it, or `task`.", ("positive",)
            )
        is_binary = {Binary.name: True, Multiclass.name: False}.get(block.task or "")
        truth, labels = reading.read_classes(
            frame[source.target], source, block, model_labels, is_binary
        )
        task = Multiclass() if labels.positive is None else Binary()
        return Target(task, source.target, truth, labels)

    def truth_of(self, dataset: Dataset, frame: pd.DataFrame) -> Array:
        truth = dataset.classes.encode(target := frame[dataset.target])
        if (truth < 0).any():
            unknown = listed(target[truth < 0].unique().tolist())
            raise Problem(f"'{dataset.name}' has no class {unknown}.")
        return truth

    def read_stored(self, stored: StoredCells) -> Predictions:
        return reading.read_stored(stored)

    def fit(self, training: TrainingRows) -> Fitted:
        from reportgen.tasks.classification.fitting import fit_classifier

        return fit_classifier(training)

    def classes_of(
        self, model: Any, dataset: Dataset, meanings: Mapping[str, str]
    ) -> tuple[Labels, Any]:
        classes = getattr(model, "classes_", dataset.classes.values)
        labels = dataset.classes.as_known_to(classes, meanings)
        class_indices(labels, list(classes))  # It refuses a class that the target lacks.
        return labels, classes

    def methods(self, model: Any, labels: Labels | None) -> list[str]:
        from reportgen.tasks.classification.fitting import methods_of

        assert labels is not None
        return methods_of(model, labels)

    def to_predictions(self, responses: Responses, fitted: Fitted) -> Predictions:
        from reportgen.tasks.classification.fitting import to_predictions

        return to_predictions(responses, fitted)

    def read_answers(
        self, answers: Answers, dataset: Dataset, meanings: dict[str, str], rows: Rows | None
    ) -> Predictions:
        from reportgen.tasks.classification.adapter_answers import read_adapter

        return read_adapter(answers, dataset, meanings, rows)

    def baseline_predictions(self, dataset: Dataset, train: Rows, rows: Rows) -> Predictions:
        weights, count = training_weights(dataset, train), len(rows)
        totals = bin_totals(dataset.y[train], len(dataset.classes.names), weights)
        priors = totals / totals.sum()
        probability = priors if dataset.positive is None else priors[dataset.positive]
        return Predictions(
            np.broadcast_to(np.int16(priors.argmax()), count),
            np.broadcast_to(probability, (count, *probability.shape)),
        )

    def scorer_formulas(self) -> Formulas:
        from reportgen.tasks.classification.scorers import FORMULAS

        return FORMULAS

    def metrics(self, dataset: Dataset) -> Sequence[Metric]:
        priced = [expected_cost(dataset.costs)] if dataset.costs else []
        return [*classification_metrics(dataset.positive), *priced, *AGREEMENT_METRICS]

    def added_metrics(self, spec: Spec) -> Sequence[str]:
        return [EXPECTED_COST] if spec.costs else []

    def why_lacking(self, name: str, dataset: Dataset) -> str:
        if name == EXPECTED_COST and dataset.positive is not None:
            return "has no costs of errors: add `costs` to the spec"
        if name in self.metric_names:
            return "has no `positive` class"
        return super().why_lacking(name, dataset)

    def group_metrics(self, dataset: Dataset) -> Sequence[Metric]:
        return group_metrics(dataset.classes)

    def further_metrics(self, stored: StoredCells) -> Sequence[str]:
        if (column := stored.source.spec.predicted) is None:
            return []
        labels = labels_of(stored.source, stored.dataset.classes)
        return ["answered"] if labels.other in read_answers(stored, column, labels) else []

    def worst_first(self, scoring: Scoring) -> Rows:
        """Put first the wrong answers that were given with most confidence."""
        truth, predictions = scoring.sample.truth, scoring.predictions
        predicted, scores = predictions.predicted, predictions.top_scores
        wrong = np.arange(len(truth)) if predicted is None else np.flatnonzero(truth != predicted)
        confidence = np.zeros(len(truth)) if scores is None else scores
        if scores is not None and scoring.positive is not None:
            middle = 0.5 if predictions.scale == "probability" else np.median(scores)
            confidence = np.where(truth == scoring.positive, middle - scores, scores - middle)
        order = [-confidence[wrong]]
        if (decision := predictions.decision) is not None:  # It tells apart probabilities of 1.
            order.insert(0, -(abs(decision) if decision.ndim == 1 else decision.max(axis=1))[wrong])
        return wrong[np.lexsort(order)]

    def row_losses(self, scoring: Scoring) -> Iterator[RowLoss]:
        return losses.row_losses(scoring)

    def symptoms(self, scoring: Scoring, guess: Guess) -> Iterator[Symptom]:
        return symptoms(scoring, guess)

    def shown(self, dataset: Dataset, values: Array) -> Array:
        """Name the classes, and leave an invalid answer empty."""
        return np.asarray(np.array([*dataset.classes.names, None], object)[values])


class Binary(_Classification):
    """Tells one positive class from the rest."""

    name = "binary"

    def default_metrics(self, dataset: Dataset) -> Sequence[str]:
        """Rank by ROC AUC, which needs no threshold; rows of one class by the share found."""
        usual = ["roc_auc", "average_precision", "f1", "recall", "precision", "accuracy"]
        if dataset.y.min() < dataset.y.max():
            return usual
        first = "recall" if dataset.y[0] == dataset.positive else "specificity"
        return list(dict.fromkeys([first, *usual]))


class Multiclass(_Classification):
    """Chooses one of several classes, none of which is special."""

    name = "multiclass"

    def default_metrics(self, dataset: Dataset) -> Sequence[str]:
        """Rank by macro F1, in which each class counts alike."""
        return ["f1_macro", "balanced_accuracy", "accuracy"]
