"""Reads what a booster, an ONNX graph or a function answers, which may not name its classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.dataset import Dataset, Rows
from reportgen.data.labels import NEGATIVE_AND_POSITIVE, Labels, label_text
from reportgen.errors import Problem, listed
from reportgen.models.formats.base import Answers
from reportgen.models.predictions import Array, Predictions
from reportgen.models.stored.reading import Stored
from reportgen.spec.schema import PredictionsSpec
from reportgen.tasks.classification.alignment import (
    aligned_decision,
    aligned_probability,
    class_indices,
)

_MOST_HINTED = 12


def read_adapter(
    answers: Answers, dataset: Dataset, meanings: dict[str, str], rows: Rows | None
) -> Predictions:
    """Express answers in the dataset's classes. `rows` is None for rows that were made up."""
    if (scores := answers.scores) is None:
        return _from_labels(answers.predicted, dataset, meanings, rows)
    scores = scores.reshape(len(scores), -1)
    if scores.shape[1] == len(answers.classes or ()) == 1 and answers.predicted.dtype.kind == "f":
        (name,) = answers.classes or ()
        if dataset.classes.find_named(name) is not None or name in meanings:
            hint = "Return a column of probabilities for each class."
            raise Problem(f"It gives scores for '{name}' alone.", hint)
        answers = replace(answers, classes=None)  # A name such as `probability` tells nothing.
    count = max(2, scores.shape[1])
    # A lone number for a row is offered both as a value and as a score.
    is_value = answers.classes is None and np.array_equal(answers.predicted, scores[:, 0])
    own_labels = None if is_value else answers.predicted
    classes = answers.classes
    if classes is None and own_labels is not None:
        classes = _sorted_classes(own_labels, scores, dataset.classes, meanings)
    if classes is None:
        classes, labels = range(count), numbered_labels(count, dataset.classes, meanings)
    else:
        labels = dataset.classes.as_known_to(classes, meanings)
    indices = class_indices(labels, list(classes))
    probability = decision = predicted = None
    if answers.probability is not None:
        scores = np.hstack([1 - scores, scores]) if scores.shape[1] == 1 < len(indices) else scores
        probability = aligned_probability(scores[:, : len(indices)], indices, labels)
    if answers.decision is not None:
        decision = aligned_decision(answers.decision, indices, labels)
    if own_labels is not None:
        class_indices(labels, pd.unique(own_labels).tolist())  # It refuses what is no class.
        predicted = labels.encode(own_labels)
    elif scores.shape[1] > 1:  # A lone score of unknown scale has no natural cut.
        predicted = indices[scores.argmax(axis=1)]
    return Predictions(predicted, probability, decision)


def numbered_labels(count: int, classes: Labels, meanings: Mapping[str, str]) -> Labels:
    """Index the classes by a model's 0, 1, 2…, or ask for `labels` if that is ambiguous."""
    codes = [str(code) for code in range(count)]
    if meanings:
        return classes.as_known_to(codes, meanings)
    if count == 2 and len(classes.in_order) > 2 and classes.positive is not None:
        return classes.as_known_to(codes, {})  # One class against the rest.
    if count == len(classes.in_order):
        if all(classes.find(code) is not None for code in codes):
            classes.require_one_order()
            return classes
        # Sorting the labels, testing for the positive one and custom all make the same one 1.
        is_customary = tuple(label.lower() for label in classes.in_order) in NEGATIVE_AND_POSITIVE
        if is_customary and classes.positive == 1:
            return classes.as_known_to(codes, dict(zip(codes, classes.in_order, strict=True)))
        pairs = [f"{code}: {label}" for code, label in enumerate(classes.in_order)]
        shown = ", ".join(pairs[:_MOST_HINTED]) + (", ..." if count > _MOST_HINTED else "")
        hint = f"If they were numbered in sorted order, give the model `labels: {{{shown}}}`."
    else:
        hint = "Give the model `labels: {0: LABEL, 1: LABEL, ...}`."
    raise Problem(
        f"The model numbers its {count} classes from 0, and does not say which is which. "
        f"The target has {listed(classes.in_order)}.",
        hint,
    )


def _sorted_classes(
    own_labels: Array, scores: Array, classes: Labels, meanings: Mapping[str, str]
) -> Sequence[Any]:
    """Name the columns of scores that come beside labels, and check that against those labels."""
    count, is_numeric = max(2, scores.shape[1]), own_labels.dtype.kind in "iufb"
    known = list(meanings) or classes.in_order
    if is_numeric and (len(known) != count or not (meanings or classes.is_numeric)):
        known = [str(code) for code in range(count)]
    known = sorted(known, key=float if is_numeric else str)
    if len(known) != count:
        raise Problem(
            f"The model has {count} classes, and the target has {listed(known)}.",
            "List all of the model's under the dataset's `classes`.",
        )
    pairs = pd.DataFrame({"label": own_labels, "top": scores.argmax(axis=1)}).drop_duplicates()
    if scores.shape[1] > 1 and pairs["label"].is_unique and pairs["top"].is_unique:
        for label, top in pairs.itertuples(index=False):
            if len(pairs) > 1 and label_text(label) in known and known[top] != label_text(label):
                raise Problem(
                    "The model's scores are not in the sorted order of its labels.",
                    "Call it from a `function` that names their columns.",
                )
    return known


def _from_labels(
    answers: Array, dataset: Dataset, meanings: dict[str, str], rows: Rows | None
) -> Predictions:
    """Read labels as stored ones are read, so that an answer that is no class is wrong."""
    if rows is None:
        given = [label for label in pd.unique(answers) if not pd.isna(label)]
        labels = dataset.classes.as_known_to(given, meanings)
        indices = labels.encode(answers)
        return Predictions(np.where(indices < 0, labels.other, indices).astype(np.int16))
    cells = np.full(len(dataset.frame), None, object)
    cells[rows] = answers
    spec = PredictionsSpec.model_construct(predicted="the model's answers")
    frame = pd.DataFrame({spec.predicted: cells})
    return Stored(spec, "its output", frame, None, {}, meanings).predict(dataset, rows)
