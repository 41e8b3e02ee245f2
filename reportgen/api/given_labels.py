"""Makes columns of what Python gives for rows with several labels: a target, or predictions."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from reportgen.api.given_rows import GivenRows
from reportgen.data.held import Held, HeldSparse, as_series, hold, is_sequence, name_of
from reportgen.data.tables.label_lists import lists_as_text, marked_as_text
from reportgen.errors import ReportgenError
from reportgen.models.formats.base import real_names
from reportgen.models.formats.label_scores import other_than_labels
from reportgen.tasks.base import all_tasks


def has_label_sets(dataset: Mapping[str, Any]) -> bool:
    """Tell whether a dataset's keys say that its rows have several labels."""
    return any(
        dataset.get("task") == task.name or any(key in dataset for key in task.dataset_keys)
        for task in all_tasks().values()
        if task.target_holds == "sets"
    )


def add_target(rows: GivenRows, dataset: dict[str, Any]) -> None:
    """Put names in place of a target of several labels a row, and settle the dataset's task."""
    target: Any = dataset.get("target")
    if _is_sparse(target) or rows.is_column(target) or _has_lists(target):
        if not _has_several(target):
            return
        dataset["target"] = add_labels(rows, target, name_of(target) or "target", "y", dataset)
    elif isinstance(target, str):
        if (cells := rows.column(target)) is None or not _has_lists(cells):
            return
    elif not is_sequence(target) or len(target) < 2:
        return
    tasks = (task.name for task in all_tasks().values() if task.target_holds == "sets")
    dataset.setdefault("task", next(tasks))


def add_labels(
    rows: GivenRows, values: Any, name: str | list[str], what: str, dataset: dict[str, Any]
) -> str | list[str]:
    """Add a target, and return its columns. `name` is the one to use, or those of another set."""
    if not _has_several(values):
        return rows.add(values, str(name), what)
    rows.check_index(values, what)
    if (matrix := _as_matrix(values, what)) is None:
        return rows.add(lists_as_text(_cells(values)).array, str(name), what)
    names = _own_names(matrix) or (name if isinstance(name, list) else None)
    if names is not None:
        if len(names) != matrix.width:
            raise ReportgenError(f"{what} has {matrix.width:,} columns, and y has {len(names):,}.")
        pairs = zip(names, _columns(matrix), strict=True)
        added = {rows.add(cells, own, what): own for own, cells in pairs}
        # A feature may have a label's name, and then the label's column gets another.
        _add_classes(dataset, {column: own for column, own in added.items() if column != own})
        return list(added)
    marks = matrix.value if isinstance(matrix, HeldSparse) else matrix.to_pandas().to_numpy()
    if not np.isin(marks.tocsr().data if isinstance(matrix, HeldSparse) else marks, (0, 1)).all():
        raise ReportgenError(
            f"{what} has {matrix.width:,} columns, so each is a label, but they hold other values "
            "than 0 and 1. Evaluate several quantities one at a time."
        )
    # A label that no row has is still one of the model's outputs.
    absent = np.flatnonzero(np.ravel(marks.sum(axis=0)) == 0)
    _add_classes(dataset, {str(label): str(label) for label in absent})
    return rows.add(marked_as_text(marks, range(matrix.width)).array, str(name), what)


def _add_classes(dataset: dict[str, Any], classes: dict[str, str]) -> None:
    if classes:
        given = dataset.get("classes") or {}
        dataset["classes"] = classes | {str(label): shown for label, shown in given.items()}


def add_outputs(rows: GivenRows, given: Any, model: str) -> dict[str, Any]:
    """Add a model's stored output, and return its `predictions` block."""
    if not isinstance(given, Mapping):
        matrix = _as_matrix(_by_row(given), model) if _has_several(_by_row(given)) else None
        is_marks = matrix is None or all(np.isin(cells, (0, 1)).all() for cells in _columns(matrix))
        given = {"predicted" if is_marks else "probabilities": given}
    block = dict(given)
    for key, value in given.items():
        name, what = f"{model} {key}", f"`{key}` of the model '{model}'"
        if isinstance(value, Mapping) and key != "read":
            block[key] = {
                label: cells if isinstance(cells, str) else rows.add(cells, f"{name} {label}", what)
                for label, cells in value.items()
            }
        elif _is_sparse(value) or _has_lists(value) or rows.is_column(value):
            block[key] = _add_output(rows, _by_row(value), name, what)
    return block


def _add_output(rows: GivenRows, values: Any, name: str, what: str) -> Any:
    if not _has_several(values):
        return rows.add(values, name, what)
    rows.check_index(values, what)
    if (matrix := _as_matrix(values, what)) is None:
        return rows.add(lists_as_text(_cells(values)).array, name, what)
    labels = _own_names(matrix)
    added = [
        rows.add(cells, f"{name} {label}", what)
        for label, cells in zip(labels or range(matrix.width), _columns(matrix), strict=True)
    ]
    return added if labels is None else dict(zip(labels, added, strict=True))


def _by_row(values: Any) -> Any:
    """Turn scikit-learn's list of each label's probabilities into a column for each label."""
    is_list = isinstance(values, list) and values
    if is_list and np.ndim(values[0]) == 2 and np.asarray(values[0]).dtype.kind in "iuf":
        # A label that was in no training row has the one column of its absence.
        return np.column_stack([each[:, 1:].sum(axis=1) for each in map(np.asarray, values)])
    return values


def _is_sparse(values: Any) -> bool:
    return hasattr(values, "tocsr")


def _has_lists(values: Any) -> bool:
    """Tell whether a sequence of one dimension has a list, a tuple or a set in its cells."""
    if not is_sequence(values) or len(getattr(values, "shape", ())) > 1:
        return False
    return any(map(pd.api.types.is_list_like, islice(_cells(values), 1000)))


def _cells(values: Any) -> Any:
    return values if isinstance(values, list | tuple) else as_series(values)


def _has_several(values: Any) -> bool:
    shape: tuple[int, ...] = getattr(values, "shape", ())
    return _has_lists(values) or (len(shape) == 2 and shape[1] > 1)


def _as_matrix(values: Any, what: str) -> Held | None:
    """Wrap values that have a column for each label; None if they are each row's own labels."""
    if not _has_lists(values):
        return hold(values, what)
    if shape := other_than_labels(values := list(_cells(values))):
        raise ReportgenError(
            f"{what} has {shape} for each row. Give each row's list of labels, or a DataFrame with "
            "a column for each label."
        )
    first = values[0]
    if isinstance(first, set | frozenset) or not pd.api.types.is_list_like(first):
        return None
    try:
        array = np.array([list(cell) for cell in values])
    except (TypeError, ValueError):  # The lists differ in length, or one is missing.
        return None
    is_marks = array.dtype.kind in "iufb" and np.isin(array, (0, 1)).all()
    has_fractions = array.dtype.kind == "f" and (array % 1 != 0).any()
    return hold(array, what) if array.shape[1] > 1 and (is_marks or has_fractions) else None


def _own_names(matrix: Held) -> list[str] | None:
    """Return the names of a table's columns; None if they are only numbered."""
    if not hasattr(matrix.value, "columns"):
        return None
    return real_names(real_names(matrix.names), "column_") or None


def _columns(matrix: Held) -> list[Any]:
    if isinstance(matrix, HeldSparse):
        return list(matrix.value.toarray(order="F").T)
    return [cells.array for _, cells in matrix.to_pandas().items()]
