"""Defines clustering."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.tasks.base import Target, Task
from reportgen.tasks.classification.reading import read_classes
from reportgen.tasks.clustering.compute import ClusterAnalysis
from reportgen.tasks.clustering.metrics import (
    AGREEMENT_METRICS,
    INTERNAL_METRICS,
    SCORER_ALIASES,
    Clusters,
)
from reportgen.tasks.guessing import MOST_UNASKED_CLASSES, has_fractions

if TYPE_CHECKING:
    import pandas as pd

    from reportgen.data.dataset import Dataset, Rows
    from reportgen.data.labels import ModelLabels
    from reportgen.data.sources import Source
    from reportgen.models.fitted import Fitted
    from reportgen.models.predictions import Predictions
    from reportgen.models.training_rows import TrainingRows
    from reportgen.spec.schema import DatasetSpec
    from reportgen.stats.metric import Metric
    from reportgen.stats.summing import Formulas


class Clustering(Task):
    """Groups rows by their features. A target, if there is one, serves only to score the groups."""

    name = family = "clustering"
    estimator_types = ("clusterer", "density_estimator")
    target_holds = "labels"
    needs_target = False
    holds_out_rows = False
    metric_names = [metric.name for metric in (*INTERNAL_METRICS, *AGREEMENT_METRICS)]
    scorer_aliases = SCORER_ALIASES
    analyses = (ClusterAnalysis,)

    def read_target(
        self,
        frame: pd.DataFrame,
        source: Source,
        block: DatasetSpec,
        model_labels: Sequence[ModelLabels],
    ) -> Target:
        """Read any target as classes."""
        self.refuse_keys(block, "positive")
        if source.target is None:
            return Target(self, None, None)
        target = frame[source.target]
        if block.target is None and (
            has_fractions(target) or target.nunique() > MOST_UNASKED_CLASSES
        ):
            return Target(self, None, None)  # A built-in's quantity cannot be matched to clusters.
        return Target(self, source.target, *read_classes(target, source, block, [], False))

    def fit(self, training: TrainingRows) -> Fitted:
        """Cluster the rows. Most clusterers know no other rows, so the clusters are the model."""
        from scipy.sparse import issparse

        from reportgen.models.fitted import Fitted
        from reportgen.models.responses import transformed

        estimator, inputs, keywords = training.fresh()
        found = np.asarray(estimator.fit_predict(inputs, **keywords))
        last, inputs = transformed(estimator, inputs)
        space = inputs.tocsr() if issparse(inputs) else np.asarray(inputs)
        if last is estimator and training.recipe.view == "array":
            space = None
        return Fitted(self, Clusters(found, space=space), training.recipe.view)

    def predict(self, fitted: Fitted, inputs: Any) -> Clusters:
        """Return the clusters of the rows that were fitted, which are the only ones scored."""
        clusters: Clusters = fitted.model
        return clusters

    def scorer_formulas(self) -> Formulas:
        """Give the formulas of scikit-learn's metrics."""
        from reportgen.tasks.clustering.scorers import FORMULAS

        return FORMULAS

    def metrics(self, dataset: Dataset) -> Sequence[Metric]:
        """List the metrics of the clusters' shapes and, with a target, of their agreement."""
        return [*INTERNAL_METRICS, *(AGREEMENT_METRICS if dataset.target else [])]

    def default_metrics(self, dataset: Dataset) -> Sequence[str]:
        """Report every metric that applies, and rank by the silhouette."""
        return [metric.name for metric in self.metrics(dataset)]

    def export_columns(
        self, dataset: Dataset, rows: Rows, predictions: Predictions
    ) -> dict[str, Any]:
        """Give each row's class, if there is a target, and its cluster."""
        clusters = {"predicted": predictions.predicted}
        if dataset.truth is None:
            return clusters
        return {"actual": np.array(dataset.classes.names, object)[dataset.y[rows]]} | clusters
