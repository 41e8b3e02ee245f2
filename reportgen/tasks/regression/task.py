"""Defines regression."""

from collections.abc import Iterator, Sequence

import pandas as pd

from reportgen.data.dataset import Dataset
from reportgen.data.labels import ModelLabels
from reportgen.data.sources import Source
from reportgen.errors import Problem
from reportgen.spec.schema import DatasetSpec
from reportgen.stats.metric import Metric, Scoring
from reportgen.stats.summing import Formulas
from reportgen.tasks.base import Target, Task
from reportgen.tasks.regression.compute import ResidualAnalysis
from reportgen.tasks.regression.metrics import REGRESSION_METRICS, SCORER_ALIASES
from reportgen.tasks.regression.symptoms import symptoms
from reportgen.tasks.row_losses import Guess, Symptom


class Regression(Task):
    """Predicts a quantity."""

    name = family = "regression"
    estimator_types = ("regressor",)
    baseline_label = "The mean"
    metric_names = [metric.name for metric in REGRESSION_METRICS]
    scorer_aliases = SCORER_ALIASES
    analyses = (ResidualAnalysis,)

    def read_target(
        self,
        frame: pd.DataFrame,
        source: Source,
        block: DatasetSpec,
        model_labels: Sequence[ModelLabels],
    ) -> Target:
        """Read the target as numbers."""
        self.refuse_keys(block, "positive", "classes")
        target = frame[source.target]
        if target.dtype.kind not in "iufb":
            raise Problem(
                f"Regression needs numbers, and '{target.name}' has none.", at=("target",)
            )
        return Target(self, source.target, target.to_numpy(float))

    def scorer_formulas(self) -> Formulas:
        """Give the formulas of scikit-learn's metrics."""
        from reportgen.tasks.regression.scorers import FORMULAS

        return FORMULAS

    def metrics(self, dataset: Dataset) -> Sequence[Metric]:
        """List the errors, and the shares of variance explained."""
        return REGRESSION_METRICS

    def group_metrics(self, dataset: Dataset) -> Sequence[Metric]:
        """Compare the size of the errors, and their direction."""
        return [metric for metric in REGRESSION_METRICS if metric.name in ("mae", "bias")]

    def default_metrics(self, dataset: Dataset) -> Sequence[str]:
        """Rank by RMSE."""
        return ["rmse", "mae", "r2"]

    def symptoms(self, scoring: Scoring, guess: Guess) -> Iterator[Symptom]:
        """Look for errors that could have been foreseen."""
        return symptoms(scoring, guess)
