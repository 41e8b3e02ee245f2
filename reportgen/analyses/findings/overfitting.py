"""Says when a model has learnt noise that costs it on new rows.

A gap between training and held-out scores is not enough, since a sound forest reproduces its
training rows. What tells them apart is whether the held-out predictions are too bold.
"""

from collections.abc import Iterator

import numpy as np

from reportgen.evaluation.summarising.fold_scores import pooled
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.results.types import Finding
from reportgen.stats.metric import Scoring
from reportgen.stats.sample import Sample

_LOST_TO_NEW_ROWS = 0.25
_SAVED_BY_SHRINKING = 0.11
_LEAST_SLOPE = 0.25


def overfitting(model: EvaluatedModel) -> Iterator[Finding]:
    """Report a model that loses much of its skill on new rows, and is too bold on them."""
    primary, estimate = model.study.primary, model.primary.estimate
    folds = model.cv.get(primary.name)
    train, held, rows = model.train.get(primary.name), estimate.value, "held-out rows"
    if folds is not None:
        train, held, rows = folds.train, folds.mean, "the folds' held-out rows"
    if train is None or held is None or estimate.low is None or estimate.high is None:
        return
    loss, noise = primary.merit(train) - primary.merit(held), (estimate.high - estimate.low) / 2
    if loss <= max(_LOST_TO_NEW_ROWS * model.skill(train), noise, 0.05 * abs(held)):
        return
    if _is_too_bold(model.scoring if folds is None else pooled(model.study, model.runs.folds)):
        yield model.finding(
            "overfitting",
            f"Its {model.metric_words} is {model.written(train)} in training, "
            f"but {model.written(held)} on {rows}.",
            "It has partly memorised its training rows. The other scores stand, but a simpler "
            "model may do better.",
        )


def _is_too_bold(scoring: Scoring) -> bool:
    """Say whether outcomes follow predictions so weakly that shrinking those would pay.

    Without probabilities or values there is nothing to shrink, and the gap alone decides.
    """
    dataset = scoring.sample.dataset
    sample = Sample(dataset.for_models, dataset.model_rows(scoring.sample.rows))
    scoring = Scoring(sample, scoring.predictions.of_members())
    given = scoring.predictions.probability
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    weights = weights / weights.sum()
    if given is not None and given.ndim == 2:
        outcomes = sample.truth
        if outcomes.ndim == 1:
            outcomes = outcomes[:, None] == np.arange(given.shape[1])
        shares, means = weights @ outcomes, weights @ given
        of_outcomes = shares @ (1 - shares)
        of_predictions = weights @ np.vecdot(given, given) - means @ means
        shared = weights @ given.sum(axis=1, where=outcomes) - shares @ means
    else:
        if given is not None:
            pair = sample.truth == scoring.positive, given
        elif scoring.predictions.predicted is not None and sample.dataset.labels is None:
            pair = sample.truth, scoring.predicted
        else:
            return True
        (of_outcomes, shared), (_, of_predictions) = np.cov(pair, aweights=weights, ddof=0)
    if shared <= _LEAST_SLOPE * of_predictions or of_predictions <= 0:
        return True
    # Multiplying the predictions' distance from their mean by the slope saves this squared error.
    saving = max(0, of_predictions - shared) ** 2 / of_predictions
    return bool(saving > _SAVED_BY_SHRINKING * (of_outcomes + of_predictions - 2 * shared))
