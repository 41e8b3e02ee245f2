"""Writes scikit-learn's metrics of classes over weighted sums, which resample all at once."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Scoring, Undefined
from reportgen.stats.summing import Formulas
from reportgen.tasks.classification.cut_metrics import is_in_top
from reportgen.tasks.classification.metrics import (
    JACCARD,
    RATIOS,
    Ratio,
    brier_losses,
    classification_metrics,
    log_losses,
)
from reportgen.tasks.clustering import scorers as agreement

Averaging = Callable[[Ratio, Scoring, str, float], Array]
"""Gives a ratio under one of scikit-learn's `average`s, with a value that stands for 0/0."""
_BUILT_IN = {metric.name: metric.compute for metric in classification_metrics(None)}


def ratio_formulas(averaging: Averaging) -> Formulas:
    """Write precision, recall, F-beta and Jaccard for one way to average them."""

    def of(
        ratio: Ratio,
        scoring: Scoring,
        average: str = "binary",
        zero_division: Any = 0,
        pos_label: Any = None,
    ) -> Array:
        classes = scoring.sample.dataset.classes
        if average == "binary" and pos_label is not None:
            if classes.find(pos_label) != classes.positive:
                raise Undefined("it is about the other class")
        return averaging(ratio, scoring, average, 0 if zero_division == "warn" else zero_division)

    def f_beta(
        scoring: Scoring,
        beta: float,
        average: str = "binary",
        zero_division: Any = 0,
        pos_label: Any = None,
    ) -> Array:
        share = 1 / (1 + beta**2)
        ratio = replace(
            RATIOS["f1"],
            below=lambda counts: share * counts.predicted + (1 - share) * counts.actual,
        )
        return of(ratio, scoring, average, zero_division, pos_label)

    ratios = [RATIOS["precision"], RATIOS["recall"], RATIOS["f1"], JACCARD]
    return {f"{ratio.name}_score": partial(of, ratio) for ratio in ratios} | {"fbeta_score": f_beta}


def total_or_mean(scoring: Scoring, values: Array, normalize: bool) -> Array:
    """Sum a value for each row, as scikit-learn's `normalize` says."""
    return scoring.sample.mean(values) if normalize else scoring.sample.total(values)


def _averaged(ratio: Ratio, scoring: Scoring, average: str, if_undefined: float) -> Array:
    counted = None
    if average == "binary":
        counted = np.arange(scoring.counts.hits.shape[1]) == scoring.positive
    return ratio.over_classes(average, scoring.counts, if_undefined, counted)


def _accuracy(scoring: Scoring, normalize: bool = True) -> Array:
    return total_or_mean(scoring, scoring.predicted == scoring.sample.truth, normalize)


def _errors(scoring: Scoring, normalize: bool = True) -> Array:
    return total_or_mean(scoring, scoring.predicted != scoring.sample.truth, normalize)


def _balanced_accuracy(scoring: Scoring, adjusted: bool = False) -> Array:
    chance = 1 / np.count_nonzero(scoring.counts.actual, axis=1) if adjusted else 0
    return np.asarray((_BUILT_IN["balanced_accuracy"](scoring) - chance) / (1 - chance))


def _with_classes_only(scoring: Scoring) -> Scoring:
    """Turn invalid answers into wrong classes, as a function that knows only classes gets them."""
    predictions = replace(scoring.predictions, predicted=scoring.predicted_classes)
    return Scoring(scoring.sample, predictions)


def _kappa(scoring: Scoring, weights: str | None = None) -> Array:
    scoring = _with_classes_only(scoring)
    if weights is None:
        return _BUILT_IN["kappa"](scoring)
    sample, counts = scoring.sample, scoring.counts
    ranks = np.cumsum(counts.actual[0] + counts.predicted[0] > 0)
    costs = np.abs(ranks[:, None] - ranks) ** (1 if weights == "linear" else 2)
    by_chance = np.vecdot(counts.actual @ costs, counts.predicted) / sample.weight
    return np.asarray(1 - sample.total(costs[sample.truth, scoring.predicted]) / by_chance)


def _likelihood_ratio(of_positives: str, of_negatives: str, scoring: Scoring) -> Array:
    scoring = _with_classes_only(scoring)
    above, below = (
        RATIOS[name].of_class(scoring.positive or 0).compute(scoring)
        for name in (of_positives, of_negatives)
    )
    return np.asarray(above / below)


def _log_loss(scoring: Scoring, normalize: bool = True, labels: Any = None) -> Array:
    return total_or_mean(scoring, log_losses(scoring), normalize)


def _brier(
    scoring: Scoring, scale_by_half: Any = "auto", pos_label: Any = None, labels: Any = None
) -> Array:
    is_binary = scoring.probability.ndim == 1
    whole = scoring.sample.mean(brier_losses(scoring)) * (2 if is_binary else 1)
    return whole / 2 if (is_binary if scale_by_half == "auto" else scale_by_half) else whole


def _priors(scoring: Scoring) -> Array:
    sample = scoring.sample
    return np.asarray(sample.resample(sample.weight_by_class) / sample.weight[:, None])


def _d2_log_loss(scoring: Scoring, labels: Any = None) -> Array:
    from scipy.special import entr

    return np.asarray(1 - _log_loss(scoring) / entr(_priors(scoring)).sum(axis=1))


def _d2_brier(scoring: Scoring, pos_label: Any = None, labels: Any = None) -> Array:
    of_priors = 1 - (_priors(scoring) ** 2).sum(axis=1)
    return np.asarray(1 - _brier(scoring, scale_by_half=False) / of_priors)


def _top_k(scoring: Scoring, k: int = 2, normalize: bool = True, labels: Any = None) -> Array:
    return total_or_mean(scoring, is_in_top(scoring, k), normalize)


def _hinge(scoring: Scoring, labels: Any = None) -> Array:
    truth, scores = (
        scoring.sample.truth,
        scoring.predictions.on(scoring.predictions.scale or "decision"),
    )
    if scores.ndim == 1:
        margins = np.where(truth == scoring.positive, scores, -scores)
    else:
        is_own = truth[:, None] == np.arange(scores.shape[1])
        margins = scores[is_own] - scores.max(axis=1, where=~is_own, initial=-np.inf)
    return scoring.sample.mean(np.maximum(1 - margins, 0))


FORMULAS: Formulas = {
    **agreement.FORMULAS,
    **ratio_formulas(_averaged),
    "accuracy_score": _accuracy,
    "zero_one_loss": _errors,
    "hamming_loss": _errors,
    "balanced_accuracy_score": _balanced_accuracy,
    "matthews_corrcoef": lambda scoring: _BUILT_IN["mcc"](_with_classes_only(scoring)),
    "cohen_kappa_score": _kappa,
    "positive_likelihood_ratio": partial(_likelihood_ratio, "recall", "fpr"),
    "negative_likelihood_ratio": partial(_likelihood_ratio, "fnr", "specificity"),
    "log_loss": _log_loss,
    "brier_score_loss": _brier,
    "d2_log_loss_score": _d2_log_loss,
    "d2_brier_score": _d2_brier,
    "top_k_accuracy_score": _top_k,
    "hinge_loss": _hinge,
}
