"""Chooses the columns to compare, and what to compare of each."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reportgen.analyses.shifts.results import ColumnKind
from reportgen.data.columns import columns_of, sort_keys
from reportgen.data.dataset import Dataset
from reportgen.models.predictions import Array

_KINDS: dict[str, ColumnKind] = {
    "number": "numbers",
    "category": "categories",
    "text": "lengths",
    "date": "gaps",
}
_IN_STEP = 0.99
"""A number whose rank follows the time's this closely is a counter."""
_CALENDAR = ("year", "quarter", "month", "day_of_year")


def compared_columns(dataset: Dataset) -> list[str]:
    """List the features and the target, without the columns that say which row is which."""
    spec = dataset.spec
    roles = {*spec.id_columns, spec.groups, spec.time}
    public = dataset.task.public_columns(dataset)
    features = [name for name in public if name not in roles and dataset.kinds[name] in _KINDS]
    # A column that has lost all its values is no feature, and is the very thing to notice.
    empty = [name for name, why in dataset.left_out.items() if why == "empty"]
    return [*features, *empty, *filter(None, [dataset.target])]


def kinds_to_compare(dataset: Dataset, reference: pd.DataFrame) -> dict[str, ColumnKind]:
    """Say what to compare of each column. `reference` has rows in the order of any time."""
    kinds = {
        name: _KINDS[dataset.kinds[name]] if name in dataset.kinds else "gaps"
        for name in compared_columns(dataset)
    }
    # Later rows have other ids and other times, however sound they are.
    always_new = set(dataset.id_like)
    if dataset.spec.time:
        valued = [name for name, kind in kinds.items() if kind in ("numbers", "categories")]
        always_new.update(_telling_time(reference[valued], reference[dataset.spec.time]))
    kinds = {name: "gaps" if name in always_new else kind for name, kind in kinds.items()}
    if dataset.target:
        is_number = dataset.labels is None and reference[dataset.target].dtype.kind in "iufb"
        kinds[dataset.target] = "numbers" if is_number else "categories"
        if dataset.labels is not None and dataset.has_classes:
            kinds[dataset.target] = "classes"
    return kinds


def _telling_time(table: pd.DataFrame, times: pd.Series) -> Iterator[str]:
    """List the columns that are the time in another form: a counter, a month, a batch's name."""
    numeric, moments = set(columns_of(table, "iuf")), pd.factorize(times, sort=True)[0] + 1
    parts = _CALENDAR if times.dtype.kind == "M" else ()
    calendar = [getattr(times.dt, part).to_numpy() for part in parts]
    for name, keys in sort_keys(table).items():
        rows = np.flatnonzero(~np.isnan(keys))
        some = rows[:: len(rows) // 200 + 1]
        is_number = name in numeric
        is_part = is_number and any((keys[some] == part[some]).all() for part in calendar)
        if len(rows) and (is_part or _is_in_step(keys[rows], moments[rows], is_number)):
            yield name


def _is_in_step(keys: Array, moments: Array, is_number: bool) -> bool:
    """Tell whether values follow the time, whose moments are numbered in their order."""
    distinct, codes = np.unique(keys, return_inverse=True)
    if len(distinct) < 2 or moments[0] == moments[-1]:
        return False
    steps = np.diff(codes)
    if np.count_nonzero(steps) == len(distinct) - 1 and (not is_number or steps.min() >= 0):
        return True  # Each value has one stretch of time to itself.
    if not is_number:
        return False
    ranks, time_ranks = _centred_ranks(codes), _centred_ranks(moments)
    return bool(ranks @ time_ranks > _IN_STEP * np.linalg.norm(ranks) * np.linalg.norm(time_ranks))


def _centred_ranks(codes: Array) -> Array:
    counts = np.bincount(codes)
    return np.asarray((counts.cumsum() - (counts + len(codes)) / 2)[codes])
