"""Turns what a model gives for several labels a row into answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from reportgen.models.formats.base import FormatError, LabelAnswers, libraries_of, real_names
from reportgen.models.formats.scores import are_probabilities, require_rows


def from_estimator(model: Any, inputs: Any, is_binary: bool = False) -> LabelAnswers:
    """Call an estimator of several labels or, for one column of each output, of one label."""
    limit = {"thread_count": 1} if "catboost" in libraries_of(model) else {}
    predicted = dense(model.predict(inputs, **limit))
    if not hasattr(model, "predict_proba"):
        has_scores = hasattr(model, "decision_function")
        return LabelAnswers(
            predicted, None, model.decision_function(inputs) if has_scores else None
        )
    probability = model.predict_proba(inputs, **limit)
    if is_binary:
        probability = probability[:, -1]
    elif isinstance(probability, list):  # A label that never varied has only one class.
        pairs = zip(probability, model.classes_)
        probability = np.column_stack([shares @ (classes == 1) for shares, classes in pairs])
    return LabelAnswers(predicted, dense(probability))


def from_matrix(output: Any, names: list[str] | None = None) -> LabelAnswers:
    """Make answers from a column for each label: of 0 and 1, of probabilities or of raw scores."""
    if ((output == 0) | (output == 1)).all():
        return LabelAnswers(output, classes=names)
    if are_probabilities(output.ravel()):
        return LabelAnswers(probability=output.clip(0, 1), classes=names)
    return LabelAnswers(decision=output, classes=names)


def _from_returned(output: Any, names: list[str] | None = None) -> LabelAnswers:
    answers = from_matrix(output, names)
    if answers.decision is not None and output.min() >= 0:  # Every row would get every label.
        raise FormatError(
            f"Its scores go up to {output.max():g}, and none is below 0.",
            "Return probabilities from 0 to 1, or raw scores that are negative without the label. "
            "Leave out any other column.",
        )
    return answers


def labels_from_result(result: Any) -> LabelAnswers:
    """Make answers from what the user's code returned: each row's labels, or a column a label."""
    hint = "Return a list of labels for each row, or a DataFrame with a column for each label."
    require_rows(result, hint)
    if len(getattr(result, "columns", [])) > 1:
        try:
            return _from_returned(np.asarray(result.to_numpy(), float), real_names(result.columns))
        except (TypeError, ValueError):
            raise FormatError("Its columns are not all numbers.", hint) from None
    if len(getattr(result, "shape", ())) == 2 and result.shape[1] > 1:
        output = dense(result)
        if output.dtype.kind in "fb" or (output.dtype.kind in "iu" and output.max() <= 1):
            return _from_returned(output)
    cells = list(np.ravel(result) if hasattr(result, "columns") else result)
    if shape := other_than_labels(cells):
        raise FormatError(f"It returned {shape} for each row.", hint)
    lists = [cell for cell in cells if isinstance(cell, (list, tuple, np.ndarray))]
    if any(isinstance(item, (float, np.floating)) and item % 1 for cell in lists for item in cell):
        if len(lists) < len(cells) or len(set(map(len, lists))) > 1:
            raise FormatError("Its lists of scores differ in length.", hint)
        return _from_returned(np.array(lists, float))
    return LabelAnswers(cells=cells)


def other_than_labels(cells: Sequence[Any]) -> str | None:
    """Name what rows hold, if going through a row would not give its labels or scores in order."""
    kinds = set(map(type, cells))
    if any(issubclass(kind, (Mapping, np.void)) or hasattr(kind, "_fields") for kind in kinds):
        return "a mapping"
    series = {kind for kind in kinds if hasattr(kind, "iloc")}
    if any(isinstance(key, str) for cell in cells if type(cell) in series for key in cell.index):
        return "a mapping"
    lists = set(filter(_is_container, kinds))
    items = chain.from_iterable(cell for cell in cells if type(cell) in lists)
    return "nested lists or mappings" if any(map(_is_container, set(map(type, items)))) else None


def _is_container(kind: type) -> bool:
    return hasattr(kind, "__len__") and not issubclass(kind, (str, bytes))


def dense(output: Any) -> Any:
    """Convert an output, which may be a sparse matrix, to an array."""
    return output.toarray() if hasattr(output, "toarray") else np.asarray(output)
