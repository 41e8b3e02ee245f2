"""Finds which of the rows that it was given each row from the user's code is about."""

from __future__ import annotations

from typing import Any

import numpy as np

from reportgen.models.formats.base import FormatError


def in_given_order(result: Any, inputs: Any) -> Any:
    """Put a result that the code may have sorted or grouped in the order of its inputs."""
    is_a_row_each = hasattr(result, "iloc") and len(result) == len(inputs)
    if is_a_row_each and (places := places_among(inputs, result.index)) is not None:
        return result.iloc[np.argsort(places)]
    return result


def places_among(inputs: Any, index: Any) -> Any:
    """Give each returned row's place among the inputs; None if its index does not tell.

    The index tells if it names every input, by its label or by its number from 0.
    """
    import pandas as pd

    numbers, labels = pd.RangeIndex(len(inputs)), inputs.index
    if index.equals(labels) or (isinstance(index, pd.RangeIndex) and index.equals(numbers)):
        return np.arange(len(inputs))
    if index.nlevels == 1 and index.name in inputs.columns:
        _refuse_other_order(inputs, index)
        if len(index) == len(inputs):
            return None
    by_label = _places(labels, index)
    by_number = None if 1 < labels.nlevels <= index.nlevels else _places(numbers, index)
    if by_label is None and by_number is None:
        _refuse_other_order(inputs, index)
    elif any(np.array_equal(index, cells) for _, cells in inputs.select_dtypes("integer").items()):
        return None  # They were looked up by an id, which only happens to count from 0.
    elif by_label is not None and by_number is not None and (by_label != by_number).any():
        if (by_label != np.resize(numbers, len(index))).any():
            raise FormatError(
                "It changed the order of the rows, and the index of its result could hold their "
                "labels or their positions.",
                "Return them in the given order, or pass the data with `.reset_index(drop=True)`.",
            )
    return by_number if by_label is None else by_label


def _places(known: Any, index: Any) -> Any:
    # Grouping, and joining with keys, put further levels in front.
    own = index.droplevel(list(range(index.nlevels - known.nlevels)))
    if own.nlevels < known.nlevels or not known.is_unique:
        return None
    places = known.get_indexer(own)
    return places if np.array_equal(np.unique(places), np.arange(len(known))) else None


def _refuse_other_order(inputs: Any, index: Any) -> None:
    """Refuse rows that are indexed by one of the inputs' columns, and in another order than it."""
    for level, name in enumerate(index.names):
        if name in inputs.columns and len(index) == len(inputs):
            given, returned = (
                list(map(str, own)) for own in (inputs[name], index.get_level_values(level))
            )
            if given != returned and sorted(given) == sorted(returned):
                raise FormatError(
                    f"It returned the rows in another order, by '{name}'.",
                    "Return them in the given order, or with the index that they came with.",
                )
