"""Writes lists of labels as JSON text, the one form in which a table's cell holds several."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.frames import TEXT, from_arrow
from reportgen.data.tables.raw import cell_text, is_number
from reportgen.data.tables.source_column import SourceColumn


def label_lists(column: SourceColumn) -> pa.ChunkedArray:
    """Write one file's lists as text. Anything but lists is left to be read as text itself."""
    cells = column.cells
    if not pa.types.is_nested(cells.type):
        return cells
    if pa.types.is_nested(getattr(cells.type, "value_type", cells.type)):
        raise column.error(pc.is_valid(cells), 'is not a list of labels, such as ["a", "b"].')
    lists = cells.combine_chunks()
    items = pc.list_flatten(lists)
    codes = pc.dictionary_encode(pc.cast(items, pa.string()))
    is_bare = is_number(items) or pa.types.is_boolean(items.type)
    written = [text if is_bare else _quoted(text) for text in codes.dictionary.to_pylist()]
    texts = pc.fill_null(pa.array(written, pa.string()).take(codes.indices), "null")
    lengths = pc.fill_null(pc.list_value_length(lists), 0).to_numpy()
    return pa.chunked_array([pc.if_else(lists.is_valid(), _joined(texts, lengths), None)])


def marked_as_text(marks: Any, names: Sequence[str | int]) -> pd.Series:
    """Write a matrix with a column for each label, dense or sparse, as a list for each row."""
    if isinstance(marks, np.ndarray):
        rows, columns = np.divmod(np.flatnonzero(marks), marks.shape[1])
    else:
        rows, columns = marks.tocsr().sorted_indices().nonzero()
    return numbered_as_text(columns, np.bincount(rows, minlength=marks.shape[0]), names)


def numbered_as_text(numbers: Any, lengths: Any, names: Sequence[str | int]) -> pd.Series:
    """Write lists of the given lengths, whose labels stand end to end as positions in `names`."""
    texts = pa.array(list(map(_quoted, names)), pa.string()).take(numbers)
    return from_arrow(_joined(texts, lengths))


def lists_as_text(cells: Iterable[Any]) -> pd.Series:
    """Write Python's lists, tuples, sets or arrays as text. A lone value is a list of one."""

    def item_text(item: Any) -> str:
        item = item.item() if isinstance(item, np.generic) else item
        return cell_text(item) if isinstance(item, int | float | None) else _quoted(str(item))

    def written(cell: Any) -> str | None:
        if not pd.api.types.is_list_like(cell):
            return None if pd.isna(cell) else f"[{item_text(cell)}]"
        texts = list(map(item_text, cell))
        return f"[{', '.join(sorted(texts) if isinstance(cell, set | frozenset) else texts)}]"

    return pd.Series(list(map(written, cells)), dtype=TEXT)


def _quoted(label: str | int) -> str:
    return json.dumps(label, ensure_ascii=False)


def _joined(texts: pa.Array, lengths: Any) -> pa.Array:
    lists = pa.ListArray.from_arrays(pa.array(np.append(0, np.cumsum(lengths)), pa.int32()), texts)
    return pc.binary_join_element_wise("[", pc.binary_join(lists, ", "), "]", "")
