"""Reads a target of several labels a row, in any of its forms, as a column for each label."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.data.assembly import require_column
from reportgen.data.dataset import Dataset
from reportgen.data.labels import Labels, displayed_names, refuse_other_spelling
from reportgen.data.several_labels import likely_separator
from reportgen.data.sources import Source
from reportgen.data.tables.label_lists import marked_as_text
from reportgen.errors import Problem, listed
from reportgen.models.predictions import Array
from reportgen.spec import limits
from reportgen.spec.schema import DatasetSpec
from reportgen.tasks.multilabel.cells import LabelCells, read_cells, tidied
from reportgen.tasks.multilabel.flags import read_flags
from reportgen.tasks.multilabel.options import LabelKeys

_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.0*)?")
_AT = ("target",)


def with_one_target(source: Source, block: DatasetSpec) -> Source:
    """Give each table one column of lists of labels, with a gap only where they are unknown."""
    target = str(source.target)
    if len(block.target_columns) > limits.CLASSES:
        raise _too_many(target, len(block.target_columns))
    tables, written = [], list[tuple[str, LabelCells]]()
    for name, frame in source.tables:
        for column in block.target_columns or [target]:
            require_column(name, frame, column)
        if block.target_columns[1:]:
            cells = _joined_flags(name, frame, block)
        else:
            found = read_cells(frame[target], LabelKeys.of(block).separator)
            cells = _as_lists(name, frame[target], found, block)
            written.append((name, found))
        tables.append(
            (name, pd.concat([frame.drop(columns=target, errors="ignore"), cells], axis=1))
        )
    files = [(name, list(dict.fromkeys(_spelt(found.names, block)))) for name, found in written]
    refuse_other_spelling(files, _spelt(list(block.classes), block))
    has_text = any(found.are_text for _, found in written)
    return replace(source, tables=tables, has_text_labels=has_text)


def _row_namer(file: str, index: pd.Index) -> Callable[[Array], str]:
    return lambda is_bad: f"{file}, row {index[is_bad.argmax()]}"


def _joined_flags(file: str, frame: pd.DataFrame, block: DatasetSpec) -> pd.Series:
    if block.target in frame.columns:
        raise Problem(f"A column is named '{block.target}', as the target is. Rename it.", at=_AT)
    hint = "A target of several columns has a 0 or a 1 for each label. If that cell means "
    hint += "unknown, list it in `read.missing`."
    marks, is_gap = read_flags(frame[block.target_columns], _row_namer(file, frame.index), hint)
    cells = marked_as_text(marks, block.target_columns)
    return cells.mask(is_gap).set_axis(frame.index).rename(block.target)


def _as_lists(file: str, column: pd.Series, cells: LabelCells, block: DatasetSpec) -> pd.Series:
    """Write each cell as a sorted list. Among separated labels a blank is the empty one."""
    separator = LabelKeys.of(block).separator
    if cells.is_malformed.any():
        raise Problem(
            f"{_row_namer(file, column.index)(cells.is_malformed)}: "
            f"'{str(column.iloc[cells.is_malformed.argmax()])[:60]}' in '{column.name}' is not a "
            "list of labels, as most of its cells are.",
            'Write it as ["a", "b"], or as [] for no label.',
            _AT,
        )
    if not cells.are_lists and cells.names:
        _check_separator(f"'{column.name}' in {file}", cells.names, separator)
    if cells.are_flags:  # Their length tells of the labels that no row has.
        return column if cells.are_lists else "[" + column.str.replace(str(separator), ",") + "]"
    texts = cells.as_text(_spelt(cells.names, block)).set_axis(column.index).rename(column.name)
    return texts if separator and not cells.are_lists else texts.mask(column.isna())


def _check_separator(column: str, texts: list[str], separator: str | None) -> None:
    if separator is None:
        mark = likely_separator(texts, "|,; ") or "|"
        raise Problem(
            f"The cells of {column}, such as '{max(texts, key=len)[:60]}', are not lists.",
            f'Say what stands between labels, as in separator: "{mark}".',
            _AT,
        )
    other = likely_separator(texts)
    if other and 3 * len(joined := [text for text in texts if other in text]) >= len(texts):
        raise Problem(
            f"The label '{joined[0][:60]}' of {column} seems to be several.",
            f'Write separator: "{other}". If it is one, write the labels as lists.',
            ("separator",),
        )


def read_target(column: pd.Series, block: DatasetSpec, is_text: bool) -> tuple[Array, Labels]:
    """Return a column of booleans for each label, and the labels."""
    cells, target = read_cells(column, None), str(column.name)
    texts = cells.names
    if block.target_columns[1:]:
        known = list(map(tidied, block.target_columns))
        for name in (name for name, count in Counter(known).items() if count > 1):
            raise Problem(
                f"Two of the target's columns are named '{name}', but for spaces.", at=_AT
            )
    else:
        known = _in_order({*texts, *_spelt(list(block.classes), block)})
        _check_labels(known, target, block)
    if len(column) * len(known) > limits.table_bytes() / np.dtype(float).itemsize:
        raise Problem(
            f"Scores for {len(column):,} rows and {len(known):,} labels would not fit in half this "
            "machine's memory.",
            "Evaluate a sample of the rows.",
            _AT,
        )
    indices = {text: index for index, text in enumerate(known)}
    is_numeric = all(map(_WHOLE_NUMBER.fullmatch, known))
    names = list(displayed_names(indices, block.classes, is_numeric).values())
    labels = Labels(np.array(known), names, None, indices, is_numeric, known, known)
    labels = replace(labels, has_two_orders=is_text and known != sorted(known))
    return cells.matrix(np.array([indices[text] for text in texts], int), len(known)), labels


def own_labels(dataset: Dataset) -> Array:
    """Mark the labels that the spec names, or that rows outside the external sets have."""
    if "own labels" not in dataset.scratch:
        block, table = dataset.spec, dataset.table
        is_own = np.isin(dataset.classes.sources, _spelt(list(block.classes), block))
        is_own |= len(block.target_columns) > 1 or not table.external
        for part in () if is_own.all() else filter(None, [table.main, table.test]):
            is_own |= dataset.y[part.start : part.start + len(part.numbers)].any(axis=0)
        dataset.scratch["own labels"] = is_own
    return np.asarray(dataset.scratch["own labels"])


def with_common_labels(dataset: Dataset, other: Dataset) -> Dataset:
    """Copy a dataset, whose own labels are then only those that another has too."""
    theirs = np.array(other.classes.sources)[own_labels(other)]
    is_common = own_labels(dataset) & np.isin(dataset.classes.sources, theirs)
    common = replace(dataset)
    common.scratch["own labels"] = is_common if is_common.any() else own_labels(dataset)
    return common


def _spelt(texts: list[str], block: DatasetSpec) -> list[str]:
    numbers = [_WHOLE_NUMBER.fullmatch(text) for text in texts]
    if all(numbers):
        return [number[1] for number in filter(None, numbers)]
    return [text.lower() for text in texts] if block.read.label_case == "lower" else texts


def _in_order(texts: set[str]) -> list[str]:
    """Sort labels as scikit-learn's MultiLabelBinarizer does, whose order models follow."""
    if all(map(_WHOLE_NUMBER.fullmatch, texts)):
        return sorted(texts, key=float)
    return sorted(texts)


def _check_labels(known: list[str], target: str, block: DatasetSpec) -> None:
    if len(known) > limits.CLASSES:
        raise _too_many(target, len(known))
    if len(known) < 2:
        held = f"only the label {listed(known)}" if known else "no label"
        raise Problem(
            f"The target '{target}' has {held}.",
            "To score such a batch, name all the labels in `classes: {LABEL: NAME, ...}`.",
            _AT,
        )
    by_case: dict[str, str] = {}
    for text in known if block.read.label_case is None else ():
        if (other := by_case.setdefault(text.lower(), text)) != text:
            raise Problem(
                f"The labels '{other}' and '{text}' of '{target}' differ only in letter case.",
                "Set `read.label_case` to lower to make them one label, or to keep for two.",
                _AT,
            )


def _too_many(target: str, count: int) -> Problem:
    message = f"The target '{target}' has {count:,} labels, and the limit is {limits.CLASSES:,}."
    return Problem(message, "Merge or remove the rarest.", _AT)
