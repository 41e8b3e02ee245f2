"""Reads a target of classes, and a classifier's stored predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.data.frames import TEXT
from reportgen.data.labels import Labels, ModelLabels, make_labels
from reportgen.data.several_labels import several_labels_hint
from reportgen.data.sources import Source
from reportgen.errors import Problem
from reportgen.models.predictions import Array, Predictions
from reportgen.models.stored.reading import StoredCells
from reportgen.spec.schema import DatasetSpec
from reportgen.tasks.classification.answers import labels_of, read_answers
from reportgen.tasks.classification.class_scores import read_scores
from reportgen.tasks.classification.contradictions import refuse_contradiction
from reportgen.tasks.classification.further_classes import further_classes
from reportgen.tasks.classification.written_labels import check_other_files, is_text_in_source
from reportgen.tasks.guessing import MOST_UNASKED_CLASSES, has_fractions


def read_classes(
    target: pd.Series,
    source: Source,
    block: DatasetSpec,
    model_labels: Sequence[ModelLabels],
    is_binary: bool | None,
) -> tuple[Array, Labels]:
    """Return each row's class index, and the classes. `is_binary` is as in `make_labels`."""
    if has_fractions(target) or target.dtype.kind == "M":
        if target.nunique() > MOST_UNASKED_CLASSES or target.dtype.kind == "M":
            message = f"The {target.nunique():,} distinct values of '{target.name}' are no classes."
            raise Problem(message, "For a quantity, use regression models.", ("target",))
        target = target.astype(TEXT)  # scikit-learn takes a label such as 0.5 only as text.
    display_names = source.display_names | block.classes
    positive = block.positive or source.positive
    check_other_files(source, block, is_binary is None and positive is None)
    further = further_classes(target, model_labels, block.classes, positive, is_binary)
    try:
        labels = make_labels(target, further, display_names, positive, is_binary)
    except Problem as problem:
        hint = several_labels_hint(list(map(str, target.unique()[:10_000])))
        raise Problem(problem.message, f"{hint} {problem.hint}".strip(), problem.at) from None
    if labels.is_numeric and labels.in_order != sorted(labels.in_order):
        labels = replace(labels, has_two_orders=is_text_in_source(source))
    return labels.encode(target), labels


def read_stored(stored: StoredCells) -> Predictions:
    """Read whichever of labels, probabilities and scores are stored, and derive the labels."""
    spec, labels = stored.source.spec, labels_of(stored.source, stored.dataset.classes)
    if spec.predicted:
        predicted = read_answers(stored, spec.predicted, labels)
        predictions = replace(_scores_beside(stored, labels, predicted), predicted=predicted)
        refuse_contradiction(spec, predictions, labels)
        return predictions
    scores = read_scores(stored, labels, None)
    if scores.probability is None:
        return scores
    if labels.positive is None:
        return replace(scores, predicted=scores.probability.argmax(axis=1))
    return scores.cut("probability", 0.5, labels.positive)


def _scores_beside(stored: StoredCells, labels: Labels, predicted: Array) -> Predictions:
    """Read the scores. Beside an invalid answer they may be empty, and then favour no class."""
    is_invalid = predicted == labels.other
    if not is_invalid.any():
        return read_scores(stored, labels, predicted)
    is_read, invalid = np.ones(len(predicted), bool), stored.subset(is_invalid)
    columns = set(stored.source.columns) - {stored.source.spec.predicted}
    is_read[is_invalid] = np.all([invalid.cells(column).notna() for column in columns], axis=0)
    scores = read_scores(stored.subset(is_read), labels, predicted[is_read])
    if is_read.all():
        return scores
    whole = {}
    for name, values in scores.arrays().items():
        even = np.median(values) if name == "decision" else 1 / len(labels.names)
        whole[name] = np.full((len(predicted), *values.shape[1:]), even)
        whole[name][is_read] = values
    return Predictions(**whole)
