"""Defines the metrics of how well scores rank the classes: areas under curves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Metric, Scoring, smaller_class
from reportgen.stats.rare_classes import ClassMean
from reportgen.stats.sample import Sample
from reportgen.stats.sorted_scores import SortedScores

ONE_CLASS = "the rows hold only one class"


def roc_auc(positives: Array, negatives: Array) -> Array:
    """Compute the area under the ROC curve from running totals, highest score first."""
    heights = positives[..., 1:] + positives[..., :-1]
    area = np.vecdot(np.diff(negatives), heights) + negatives[..., 0] * positives[..., 0]
    return np.asarray(area / (2 * positives[..., -1] * negatives[..., -1]))


def average_precision(positives: Array, negatives: Array) -> Array:
    """Compute the average precision from running totals, highest score first."""
    precision = positives / np.maximum(positives + negatives, np.finfo(float).tiny)
    area = np.vecdot(np.diff(positives), precision[..., 1:]) + positives[..., 0] * precision[..., 0]
    return np.where(negatives[..., -1] > 0, area / positives[..., -1], np.nan)


@dataclass(frozen=True)
class RankingArea:
    """Defines a metric of how well scores rank one class above the rest."""

    name: str
    label: str
    formula: Callable[[Array, Array], Array]
    acts_as_share: bool = False
    """One row of a rare class can move it by that row's whole share."""

    def of_class(self, index: int) -> Metric:
        """Make the metric for one class."""
        return self._metric(
            self.name,
            self.label,
            lambda scoring: self.of_scores(scoring.sorted_scores(index), scoring.sample),
        )

    def averaged(self, average: str) -> Metric:
        """Make the metric's macro, micro or weighted average over the classes."""
        compute = self._micro if average == "micro" else partial(self._mean, average == "weighted")
        metric = self._metric(f"{self.name}_{average}", f"{self.label} ({average})", compute)
        if average != "macro":
            return metric
        return replace(metric, class_mean=lambda scoring: scoring.shared[self])

    def _metric(self, name: str, label: str, compute: Callable[[Scoring], Array]) -> Metric:
        return Metric(
            name, label, compute, True, "score", (0.0, 1.0), ONE_CLASS, trials=smaller_class
        )

    def of_scores(self, scores: SortedScores, sample: Sample) -> Array:
        """Compute the area on the rows and on each resample."""
        exact = np.array([scores.area(self.formula)])
        if sample.resampling is None:
            return exact
        is_one_of_many = sample.dataset.positive is None
        binned = self.formula(
            *(scores.resampled_at_bends() if is_one_of_many else scores.resampled)
        )
        return np.asarray(binned - binned[0] + exact)

    def _mean(self, by_support: bool, scoring: Scoring) -> Array:
        sample = scoring.sample
        present = np.unique(sample.truth)
        areas = np.column_stack(
            [self.of_scores(scoring.sorted_scores(index), sample) for index in present]
        )
        weights = np.isfinite(areas).astype(float)
        if sample.resampling is not None:
            scoring.shared[self] = self._class_mean(sample, present, areas[0])
        if by_support:
            weights *= sample.resample(sample.weight_by_class)[:, present]
        return np.asarray(np.nansum(areas * weights, axis=1) / weights.sum(axis=1))

    def _class_mean(self, sample: Sample, present: Array, areas: Array) -> ClassMean:
        rows = np.bincount(sample.truth, sample.weights)[present] * sample.rows_per_weight
        is_defined = np.isfinite(areas)
        rows = np.minimum(rows, rows.sum() - rows)[is_defined]
        return ClassMean(rows, areas[is_defined], True) if self.acts_as_share else ClassMean(rows)

    def _micro(self, scoring: Scoring) -> Array:
        sample, scores = scoring.sample, scoring.scores
        if scores.ndim == 1:
            scores = _both_columns(scoring)
        cells = sample.subset(np.repeat(np.arange(len(sample)), scores.shape[1]))
        is_true = sample.truth[:, None] == np.arange(scores.shape[1])
        return self.of_scores(SortedScores(cells, is_true.ravel(), scores.ravel()), cells)


AREAS = {
    "roc_auc": RankingArea("roc_auc", "ROC AUC", roc_auc),
    "average_precision": RankingArea(
        "average_precision", "Average precision", average_precision, acts_as_share=True
    ),
}


def _both_columns(scoring: Scoring) -> Array:
    probability = scoring.predictions.probability
    own, other = (
        (scoring.scores, -scoring.scores) if probability is None else (probability, 1 - probability)
    )
    return np.column_stack([other, own] if scoring.positive else [own, other])
