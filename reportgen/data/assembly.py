"""Checks a source's tables against the spec, and joins them into one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.data.dataset import DataTable, FileRows
from reportgen.data.ids import REPEATED_ID_HINT, check_ids, with_joined_id
from reportgen.data.sources import Source
from reportgen.errors import KeyPath, Problem, did_you_mean
from reportgen.spec.composing import keys_naming_columns
from reportgen.spec.problems import Problems
from reportgen.spec.schema import DatasetSpec


def columns_named(spec: DatasetSpec) -> dict[KeyPath, str]:
    """List each column that a dataset's common keys name, by its key."""
    single = ("groups", "time", "weights")
    named: dict[KeyPath, str] = {(key,): getattr(spec, key) for key in single if getattr(spec, key)}
    for key, names in (("target", spec.target_columns), ("id", spec.id_columns)):
        named |= {(key, index) if names[1:] else (key,): name for index, name in enumerate(names)}
    for key in ("features", "drop", "keep"):
        named |= {(key, index): name for index, name in enumerate(getattr(spec, key) or [])}
    return named | {(key,): column for key, column in own_columns(spec).items()}


def own_columns(spec: DatasetSpec) -> dict[str, str]:
    """List each column that a task's own keys name, by its key."""
    return {key: column for key in keys_naming_columns() if (column := getattr(spec, key, None))}


def check_columns(source: Source, named: Mapping[KeyPath, str], problems: Problems) -> bool:
    """Report the named columns that no file has, and tell whether all are there."""
    name, frame = source.tables[0]
    offered = [*frame.columns, *source.unread]
    known = {*offered, *(column for _, table in source.tables for column in table.columns)}
    absent = {at: column for at, column in named.items() if column not in known}
    for at, column in absent.items():
        problems.add(f"{name} has no column '{column}'.", did_you_mean(column, offered), at)
    return not absent


def assemble(source: Source, spec: DatasetSpec, id_hint: str = REPEATED_ID_HINT) -> DataTable:
    """Join a source's files into one table, leaving out the rows without a target."""
    frames: list[pd.DataFrame] = []
    parts, skipped_ids, skipped = [], [], 0
    for name, frame in source.tables:
        for column in (source.target, *spec.id_columns, spec.groups, spec.time, spec.weights):
            require_column(name, frame, column)
        frame = with_joined_id(frame, spec)
        left_out = []
        if source.target and (gaps := frame[source.target].isna()).any():
            left_out = frame.index[gaps].tolist()
            skipped += len(left_out)
            skipped_ids += [frame.loc[gaps, spec.id].dropna()] if spec.id else []
            frame = frame[~gaps]
        if frame.empty:
            raise Problem(f"{name} has no row with a value in '{source.target}'.", at=("target",))
        _check_cells(name, frame, spec)
        frame = _sorted(name, frame, spec, id_hint)
        original, held = source.originals.get(name), source.held.get(name)
        parts.append(FileRows(name, sum(map(len, frames)), frame.index, original, left_out, held))
        frames.append(frame)
    main, *others = parts
    test = others.pop(0) if spec.test else None
    pa.default_memory_pool().release_unused()  # Or NumPy could not use what sorting has freed.
    return DataTable(
        pd.concat(frames, ignore_index=True) if frames[1:] else frames[0].reset_index(drop=True),
        main,
        test,
        dict(zip(spec.external, others, strict=True)),
        pd.concat(skipped_ids) if skipped_ids else None,
        skipped,
        source.further,
        {
            at: FileRows(
                name, 0, frame.index, source.originals.get(name), held=source.held.get(name)
            )
            for at, (name, frame) in source.further.items()
        },
        categories=main.original.categories if main.original else {},
    )


def _sorted(name: str, frame: pd.DataFrame, spec: DatasetSpec, id_hint: str) -> pd.DataFrame:
    """Sort a file's rows by time and id, and refuse an id that is empty or repeated."""
    order, ordered = list(dict.fromkeys(filter(None, [spec.time, *spec.id_columns]))), frame
    if order[1:] or (order and not frame[order[0]].is_monotonic_increasing):
        ordered = frame.sort_values(order, kind="stable")
    if spec.id:
        # Sorted by nothing but the id, repeats are neighbours, which is far quicker to see.
        ids, is_by_id = ordered[spec.id].array, len(order) == len(spec.id_columns)
        if not is_by_id or ids.isna().any() or (ids[1:] == ids[:-1]).any():
            empty = [column for column in spec.id_columns if frame[column].hasnans]
            check_ids(name, frame[empty[0]] if empty else frame[spec.id], id_hint)
    return ordered


def require_column(name: str, frame: pd.DataFrame, column: str | None) -> None:
    """Raise a Problem if a file lacks a column."""
    if column is not None and column not in frame.columns:
        raise Problem(f"{name} has no column '{column}'.", did_you_mean(column, frame.columns))


def _check_cells(name: str, frame: pd.DataFrame, spec: DatasetSpec) -> None:
    for key in ("groups", "time", "weights"):
        if (column := getattr(spec, key)) and (gaps := frame[column].isna()).any():
            message = f"{name}, row {gaps.idxmax()}: '{column}' is empty."
            raise Problem(message, f"Every row needs a value in the `{key}` column.", (key,))
    if spec.weights:
        weights = frame[spec.weights]
        if (negative := weights < 0).any():
            message = f"{name}, row {negative.idxmax()}: the weight '{spec.weights}' is negative."
            raise Problem(message, at=("weights",))
        if not np.any(weights > 0):
            raise Problem(f"{name}: every weight in '{spec.weights}' is 0.", at=("weights",))
