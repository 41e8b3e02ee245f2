"""Defines the classification metrics, each written once over weighted counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Losses, Metric, Scoring, all_rows, mean_of
from reportgen.stats.rare_classes import ClassMean, stray_effects
from reportgen.stats.tallies import Counts, typical_step
from reportgen.tasks.classification.areas import AREAS, ONE_CLASS, RankingArea
from reportgen.tasks.classification.cut_metrics import GINI, KS
from reportgen.tasks.classification.probability_metrics import CALIBRATION_SLOPE, ECE

AVERAGES = ("macro", "micro", "weighted")
SCORER_ALIASES = {
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
    "matthews_corrcoef": "mcc",
    "cohen_kappa": "kappa",
    "roc_auc_ovr": "roc_auc_macro",
    "roc_auc_ovr_weighted": "roc_auc_weighted",
}
_UNIT = (0.0, 1.0)
_ROUNDING = 1e-12
_NO_POSITIVES, _NO_NEGATIVES = "no row is of this class", "every row is of this class"


def _of_counts(name: str, label: str, formula: Callable[[Counts], Array], **options: Any) -> Metric:
    defaults: dict[str, Any] = {"bounds": _UNIT, "trials": all_rows, "of_counts": formula}
    return Metric(name, label, lambda scoring: formula(scoring.counts), **defaults | options)


def _occurs(counts: Counts) -> Array:
    return np.asarray(counts.actual + counts.predicted > 0, float)


@dataclass(frozen=True)
class Ratio:
    """Defines a metric of one class against the rest, as one count over another."""

    name: str
    label: str
    above: Callable[[Counts], Array]
    below: Callable[[Counts], Array]
    undefined: str
    is_proportion: bool = True
    greater_is_better: bool | None = True

    def of_class(self, index: int) -> Metric:
        """Make the metric for one class."""

        def formula(counts: Counts) -> Array:
            return np.asarray(counts.of(self.above)[:, index] / counts.of(self.below)[:, index])

        return _of_counts(
            self.name,
            self.label,
            formula,
            greater_is_better=self.greater_is_better,
            undefined=self.undefined,
            trials=lambda scoring: scoring.unit_counts.of(self.below)[:, index],
            is_proportion=self.is_proportion,
            step=lambda scoring: scoring.nudged_apart.of(self._steps)[index],
        )

    def _steps(self, nudged: Counts) -> Array:
        """Give, for each class, the most that one row moves its value."""
        values = nudged.of(self.above) / nudged.of(self.below)
        effects = np.abs(values[1:] - values[0])
        return np.asarray(np.where(effects > _ROUNDING, effects, 0).max(axis=0))

    def averaged(self, average: str) -> Metric:
        """Make the metric's macro, micro or weighted average over the classes."""

        label = f"{self.label} ({average})"
        return _of_counts(
            f"{self.name}_{average}",
            label,
            partial(self.over_classes, average),
            greater_is_better=self.greater_is_better,
            step=partial(self._step_of_average, average),
            class_mean=self._class_mean if average == "macro" else None,
            remark=None if average == "micro" else partial(self._zeros, average == "weighted"),
        )

    def _step_of_average(self, average: str, scoring: Scoring) -> float:
        """Give one row's effect, but not that of taking a class from 0/0 to 1/1."""
        nudged = scoring.nudged_counts
        is_leap = (nudged.of(self.above) > 0) & (nudged.of(self.below)[0] == 0)
        return typical_step(self.over_classes(average, nudged)[~is_leap.any(axis=1)])

    def over_classes(
        self, average: str, counts: Counts, if_undefined: float = 0.0, counted: Array | None = None
    ) -> Array:
        """Average as scikit-learn does: over `counted`, or the classes that occur or are predicted.

        `if_undefined` stands for 0/0. If it is NaN, such a class is left out.
        """
        counted = counts.of(_occurs) if counted is None else counted
        if average == "micro":
            above, below = (
                np.vecdot(counts.of(part), counted) for part in (self.above, self.below)
            )
            return np.asarray(above / below)
        weights = counts.actual if average == "weighted" else counted
        total, weight = np.vecdot(counts.of(self.shares), weights), weights.sum(axis=-1)
        if if_undefined == 0:
            return np.asarray(total / weight)
        undefined = np.vecdot(counts.of(self.below) == 0, weights)
        if np.isnan(if_undefined):
            return np.asarray(total / (weight - undefined))
        return np.asarray((total + if_undefined * undefined) / weight)

    def shares(self, counts: Counts) -> Array:
        """Divide for each class, with 0/0 as 0."""
        below = counts.of(self.below)
        return np.asarray(counts.of(self.above) / np.where(below > 0, below, 1))

    def _zeros(self, by_support: bool, scoring: Scoring) -> str | None:
        """Say how many classes of an average count as 0 because they have no value."""
        counts = scoring.counts
        is_counted = counts.actual[0] + (0 if by_support else counts.predicted[0]) > 0
        if not (zeros := np.count_nonzero(is_counted & (counts.of(self.below)[0] == 0))):
            return None
        return (
            f"{self.label} counts as 0 for {zeros:,} of the {is_counted.sum():,} classes, "
            f"where it is undefined: {self.undefined}"
        )

    def _class_mean(self, scoring: Scoring) -> ClassMean:
        counts = scoring.counts
        occurs = counts.of(_occurs)[0] > 0
        below, shares = (counts.of(part)[0, occurs] for part in (self.below, self.shares))
        rows = scoring.sample.rows_per_weight
        has_rows, answers = counts.actual[0, occurs] > 0, counts.predicted[0, occurs] * rows
        strays = stray_effects(shares, has_rows, answers)
        return ClassMean(below * rows, shares, not self.is_proportion, strays)


RATIOS = {
    kind.name: kind
    for kind in [
        Ratio(
            "precision",
            "Precision",
            lambda counts: counts.hits,
            lambda counts: counts.predicted,
            "the class is never predicted",
        ),
        Ratio(
            "recall",
            "Recall",
            lambda counts: counts.hits,
            lambda counts: counts.actual,
            _NO_POSITIVES,
        ),
        Ratio(
            "f1",
            "F1",
            lambda counts: counts.hits,
            lambda counts: (counts.actual + counts.predicted) / 2,
            "the class neither occurs nor is predicted",
            is_proportion=False,
        ),
        Ratio(
            "specificity",
            "Specificity",
            lambda counts: counts.rejections,
            lambda counts: counts.actual_others,
            _NO_NEGATIVES,
        ),
        Ratio(
            "fpr",
            "False positive rate",
            lambda counts: counts.false_alarms,
            lambda counts: counts.actual_others,
            _NO_NEGATIVES,
            greater_is_better=False,
        ),
        Ratio(
            "fnr",
            "False negative rate",
            lambda counts: counts.actual - counts.hits,
            lambda counts: counts.actual,
            _NO_POSITIVES,
            greater_is_better=False,
        ),
        Ratio(
            "npv",
            "NPV",
            lambda counts: counts.rejections,
            lambda counts: counts.predicted_others,
            "no row is called negative",
        ),
    ]
}


JACCARD = Ratio(
    "jaccard",
    "Jaccard",
    lambda counts: counts.hits,
    lambda counts: counts.actual + counts.predicted - counts.hits,
    "the class neither occurs nor is predicted",
    is_proportion=False,
)
SELECTION_RATE = Ratio(
    "selection_rate",
    "Selection rate",
    lambda counts: counts.predicted,
    lambda counts: counts.actual + counts.actual_others,
    "there are no rows",
    greater_is_better=None,
)


def _accuracy(counts: Counts) -> Array:
    return np.asarray(counts.hits.sum(axis=1) / counts.actual.sum(axis=1))


def _balanced_accuracy(counts: Counts) -> Array:
    return np.asarray(
        np.nansum(counts.hits / counts.actual, axis=1) / (counts.actual > 0).sum(axis=1)
    )


def _recalls(scoring: Scoring) -> ClassMean:
    hits, actual = scoring.counts.hits[0], scoring.counts.actual[0]
    hits, actual = hits[actual > 0], actual[actual > 0]
    return ClassMean(actual * scoring.sample.rows_per_weight, hits / actual)


def _beyond_chance(counts: Counts) -> Array:
    by_chance = (counts.actual * counts.predicted).sum(axis=1)
    return np.asarray(counts.hits.sum(axis=1) * counts.actual.sum(axis=1) - by_chance)


def _mcc(counts: Counts) -> Array:
    spread = (counts.actual * counts.actual_others).sum(axis=1)
    # Invalid answers are one more column of the matrix.
    of_answers = counts.predicted * (counts.predicted_others + 2 * counts.all_invalid)
    spread = spread * of_answers.sum(axis=1)
    return np.where(spread > 0, _beyond_chance(counts) / np.sqrt(spread), 0.0)


def _kappa(counts: Counts) -> Array:
    not_called = counts.predicted_others + counts.all_invalid
    return np.asarray(_beyond_chance(counts) / (counts.actual * not_called).sum(axis=1))


def _answered(counts: Counts) -> Array:
    return np.asarray(1 - counts.all_invalid[:, 0] / counts.actual.sum(axis=1))


def _probability_of_truth(scoring: Scoring) -> Array:
    probability, truth = scoring.probability, scoring.sample.truth
    if probability.ndim == 2:
        return np.asarray(probability[np.arange(len(truth)), truth])
    return np.where(truth == scoring.positive, probability, 1 - probability)


def log_losses(scoring: Scoring) -> Array:
    """Give the log loss of each row."""
    tiny = np.finfo(float).eps
    return np.asarray(-np.log(_probability_of_truth(scoring).clip(tiny, 1 - tiny)))


def brier_losses(scoring: Scoring) -> Array:
    """Give the squared error of each row's probabilities."""
    right = _probability_of_truth(scoring)
    errors = (1 - right) ** 2
    if scoring.probability.ndim == 2:
        errors += np.vecdot(scoring.probability, scoring.probability) - right**2
    return np.asarray(errors)


def _mean_loss(name: str, label: str, losses: Losses, *steadier: Metric) -> Metric:
    return Metric(
        name,
        label,
        mean_of(losses),
        False,
        "probability",
        (0, inf),
        losses=losses,
        steadier=steadier,
    )


ACCURACY = _of_counts("accuracy", "Accuracy", _accuracy, is_proportion=True)
_BRIER = _mean_loss("brier", "Brier score", brier_losses)


def classification_metrics(positive: int | None) -> list[Metric]:
    """List every metric. Without a positive class, a bare name such as `f1` is the macro form."""
    metrics = [
        ACCURACY,
        _of_counts(
            "balanced_accuracy", "Balanced accuracy", _balanced_accuracy, class_mean=_recalls
        ),
        _of_counts("answered", "Answered", _answered, is_proportion=True),
        _of_counts("mcc", "MCC", _mcc, bounds=(-1, 1)),
        _of_counts("kappa", "Cohen's kappa", _kappa, bounds=(-1, 1), undefined=ONE_CLASS),
        _mean_loss("log_loss", "Log loss", log_losses, _BRIER),
        _BRIER,
        ECE,
        CALIBRATION_SLOPE,
    ]
    if positive is not None:
        metrics += [SELECTION_RATE.of_class(positive), KS, GINI]
    kinds: dict[str, Ratio | RankingArea] = {**RATIOS, **AREAS}
    for name, kind in kinds.items():
        metrics += map(kind.averaged, AVERAGES)
        metrics.append(
            kind.averaged("macro").renamed(name) if positive is None else kind.of_class(positive)
        )
    return metrics
