"""Notices stored scores that cannot be what the spec says, given the stored labels."""

import numpy as np

from reportgen.data.labels import Labels
from reportgen.errors import Problem
from reportgen.models.predictions import Array, Predictions
from reportgen.spec.schema import PredictionsSpec

_FEWEST_ROWS = 10


def refuse_contradiction(spec: PredictionsSpec, predictions: Predictions, labels: Labels) -> None:
    """Raise a Problem where the labels show that the scores are of other classes."""
    if spec.confidence or (compared := _labels_and_scores(predictions, labels)) is None:
        return
    predicted, scores = compared
    if labels.positive is None:
        _refuse_other_order(predicted, scores.argmax(axis=1), labels)
        return
    name, is_called = labels.names[labels.positive], predicted == labels.positive
    called, others = scores[is_called], scores[~is_called]
    if not len(others) or (len(called) and others.max() <= called.min()):
        return  # Some threshold gives these labels.
    if column := spec.probability or (None if spec.probabilities or spec.logits else spec.score):
        is_high = (scores >= 0.5) & (scores <= 1)
        # A confidence that a language model states may now and then be low.
        is_mostly_high = len(others) >= _FEWEST_ROWS and is_high[~is_called].mean() >= 0.9
        is_mostly_high &= bool(spec.probability) and (not len(called) or np.median(called) >= 0.5)
        if is_high.all() or is_mostly_high:
            raise Problem(
                f"'{column}' is 0.5 or more even where '{spec.predicted}' is not '{name}', so it "
                "does not speak for that class.",
                f"If it is the probability of the predicted label, write `confidence: {column}`.",
            )
    if len(scores) >= _FEWEST_ROWS and len(called) and called.max() < others.min():
        raise Problem(
            f"The scores are lowest just where '{spec.predicted}' is '{name}', so they are those "
            "of the other class.",
            "Say which class each is of, as in probabilities: {LABEL: COLUMN} or, for a list, "
            "labels: {0: LABEL, 1: LABEL}.",
        )


def share_contradicted(predictions: Predictions, labels: Labels) -> float:
    """Return the share of labels that go against the scores, whatever the threshold.

    It is 0 for too few rows. With a positive class, it is the mean of both labels' shares.
    """
    compared = _labels_and_scores(predictions, labels)
    if compared is None or len(compared[0]) < 2 * _FEWEST_ROWS:
        return 0.0
    predicted, scores = compared
    if labels.positive is None:
        return float(np.mean(scores[np.arange(len(scores)), predicted] < scores.max(axis=1)))
    is_called = predicted == labels.positive
    called, others = np.sort(scores[is_called]), np.sort(scores[~is_called])
    if min(len(called), len(others)) < _FEWEST_ROWS or others[-1] <= called[0]:
        return 0.0
    below = np.searchsorted(called, called) / len(called)
    above = 1 - np.searchsorted(others, called, side="right") / len(others)
    return float((below + above).min() / 2)


def _labels_and_scores(predictions: Predictions, labels: Labels) -> tuple[Array, Array] | None:
    """Return both for the rows with a valid answer; None if the model lacks either."""
    if predictions.predicted is None or predictions.scale is None:
        return None
    is_valid = predictions.predicted != labels.other
    valid = slice(None) if is_valid.all() else is_valid  # A slice copies nothing.
    return predictions.predicted[valid], predictions.on(predictions.scale)[valid]


def _refuse_other_order(predicted: Array, likeliest: Array, labels: Labels) -> None:
    """Raise a Problem if the labels follow the scores exactly, but under other classes' names."""
    pairs = np.unique(predicted.astype(np.intp) * labels.other + likeliest)
    answers, tops = np.divmod(pairs, labels.other)
    is_one_to_one = len(set(answers)) == len(set(tops)) == len(pairs)
    if is_one_to_one and np.count_nonzero(predicted != likeliest) >= _FEWEST_ROWS:
        at = int(np.argmax(answers != tops))
        raise Problem(
            f"Wherever the label is '{labels.names[answers[at]]}', the scores favour "
            f"'{labels.names[tops[at]]}', so they are in another order than the classes.",
            "Name each class's column or, for a list, give the model "
            "`labels: {0: LABEL, 1: LABEL, ...}`.",
        )
