"""Turns the plain arrays that a model gives into answers."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.models.formats.base import Answers, FormatError

_ROUNDING = 0.01


def are_probabilities(scores: Any) -> bool:
    """Tell whether scores lie between 0 and 1 and, if a row has several, add up to 1."""
    if not ((scores >= -1e-6) & (scores <= 1 + 1e-6)).all():
        return False
    return bool(scores.ndim == 1 or (np.abs(scores.sum(axis=1) - 1) <= _ROUNDING).all())


def from_logits(logits: Any) -> Answers:
    """Make answers from the log odds of the second class, or from a logit for each class."""
    wide = np.asarray(logits, float)
    if wide.ndim == 1:
        return Answers(probability=np.exp(-np.logaddexp(0, -wide)), decision=wide)
    powers = np.exp(wide - wide.max(axis=1, keepdims=True))
    return Answers(probability=powers / powers.sum(axis=1, keepdims=True))


def without_lone_axes(output: Any) -> Any:
    """Drop the axes of length 1 from an array, but for that of its rows."""
    output = np.asarray(output)
    return output.reshape(output.shape[:1] + tuple(size for size in output.shape[1:] if size != 1))


def from_array(output: Any) -> Answers:
    """Make answers from an array that does not say whether it holds labels, values or scores."""
    output = without_lone_axes(output)
    if output.ndim == 2 and output.dtype.kind in "iuf":
        is_chance = are_probabilities(output)
        return Answers(probability=output) if is_chance else Answers(decision=output)
    if output.ndim != 1:
        raise FormatError(
            f"It gave an array of the shape {output.shape} and the type {output.dtype}.",
            "A row needs one label or value, or a probability for each class.",
        )
    if output.dtype.kind != "f" or (np.nan_to_num(output) % 1 == 0).all():
        return Answers(output)
    if are_probabilities(output):
        return Answers(output, probability=output)
    return Answers(output, decision=output)


def require_rows(result: Any, hint: str) -> None:
    """Check that the user's code returned rows."""
    if result is None or isinstance(result, (dict, str)):
        what = "None" if result is None else f"a {type(result).__name__}"
        raise FormatError(f"It returned {what}.", hint)


def _refuse_pairs(raw_scores: Any, hint: str) -> None:
    """Refuse labels or ids beside a score, which would pass for the scores of several classes."""
    if raw_scores is not None and raw_scores.ndim == 2:
        varies = (raw_scores != raw_scores[:1]).any(axis=0)
        if ((raw_scores % 1 == 0).all(axis=0) & varies).any():
            raise FormatError("It gave several numbers a row, and some look like labels.", hint)


def from_result(result: Any) -> Answers:
    """Make answers from what the user's code returned: a list, an array, a Series or a table."""
    hint = "Return labels, values, or a DataFrame with a column of probabilities for each class."
    require_rows(result, hint)
    columns = list(getattr(result, "columns", []))
    if len(columns) < 2:
        names_a_column = bool(columns) and isinstance(columns[0], str)
        output = np.asarray(result)
        if np.ma.is_masked(result):
            output = output.astype(float if output.dtype.kind in "iuf" else object)
            output[result.mask] = np.nan
        if isinstance(result, (list, tuple)) and output.dtype.kind == "U":
            output = np.array(result, dtype=object)  # NumPy would spell a gap as "nan".
        answers = from_array(output)
        _refuse_pairs(answers.decision, hint)
        return replace(answers, classes=columns if names_a_column else None)
    try:
        probability = np.asarray(result.to_numpy(), float)
    except (TypeError, ValueError):
        probability = None
    if probability is None or not are_probabilities(probability):
        names = ", ".join(map(str, columns[:8]))
        raise FormatError(
            f"Its columns {names} are not probabilities that add up to 1.",
            "Return one column of labels or values, or a column of probabilities for each class.",
        )
    return Answers(probability=probability, classes=columns)
