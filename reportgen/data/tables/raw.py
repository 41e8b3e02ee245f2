"""Holds a table as its file has it, before any column is typed, with helpers for its cells."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError

TIMESTAMP = pa.timestamp("us")
# Web pages and fixed-width exports pad with more than spaces.
PADDING = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"
UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")

# What a spreadsheet writes for a formula that failed, in its commonest languages.
SHEET_ERRORS = (
    *("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!"),
    *("#FIELD!", "#BLOCKED!", "#BUSY!", "#CONNECT!", "#UNKNOWN!", "#GETTING_DATA", "#ERROR!"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#NOM?", "#NOMBRE!", "#NUL!", "#N/D"),
    *("#¡DIV/0!", "#¡VALOR!", "#¡REF!", "#¡NUM!", "#¡NULO!", "#¿NOMBRE?", "#VALOR!", "#NÚM!"),
    *("#VALORE!", "#RIF!", "#NOME?", "#DEEL/0!", "#N/B", "#WAARDE!", "#VERW!", "#GETAL!", "#NAAM?"),
    *(f"Err:{number}" for number in range(501, 541)),
)


class TableError(ReportgenError):
    """A fault of a whole file."""

    def __init__(self, source: str, message: str) -> None:
        super().__init__(f"{source}: {message}")

    def __reduce__(self) -> tuple[type[ReportgenError], tuple[str]]:
        return ReportgenError, (str(self),)


class NoRows(TableError):
    """A file without data, which is no fault in one part of many."""


@dataclass(frozen=True)
class RawTable:
    """One file's column names and cells."""

    source: str
    names: list[str]
    columns: list[pa.ChunkedArray]
    rows: pd.Index
    """The number under which a person finds each row in the file."""
    sep: str | None = None
    """Set for delimited text only."""
    unread: Sequence[str] = ()
    """The names of the file's other columns, which nothing needs."""
    number_types: Mapping[str, str] = field(default_factory=dict)
    """Of a Parquet file: the NumPy type that pandas gives each column of plain numbers."""

    def without(self, names: Collection[str]) -> "RawTable":
        """Count some columns among the unread ones."""
        kept = [at for at, name in enumerate(self.names) if name not in names]
        return replace(
            self,
            names=[self.names[at] for at in kept],
            columns=[self.columns[at] for at in kept],
            unread=[*(name for name in self.names if name in names), *self.unread],
        )

    def keeping(self, rows: Any) -> "RawTable":
        """Keep the rows where a boolean array is true."""
        mask = pa.array(rows)
        columns = [column.filter(mask) for column in self.columns]
        return replace(self, columns=columns, rows=self.rows[rows])


def numbered_from(first: int, count: int) -> pd.Index:
    """Return `count` consecutive row numbers."""
    return pd.RangeIndex(first, first + count)


def is_text(cells: pa.ChunkedArray) -> bool:
    """Tell whether cells have a text type."""
    return bool(cells.type in (pa.string(), pa.large_string()))


def is_number(cells: pa.ChunkedArray) -> bool:
    """Tell whether cells have an integer or floating-point type."""
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def any_true(mask: pa.ChunkedArray) -> bool:
    """Tell whether any cell of a mask is true."""
    return bool(pc.any(mask).as_py())


def all_true(mask: pa.ChunkedArray) -> bool:
    """Tell whether every cell of a mask is true, ignoring gaps."""
    return bool(pc.all(mask, min_count=0).as_py())


def blanked(cells: pa.ChunkedArray, where: pa.ChunkedArray) -> pa.ChunkedArray:
    """Turn cells into gaps where a mask is true."""
    return pc.if_else(where, pa.scalar(None, cells.type), cells) if any_true(where) else cells


def trimmed(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Remove padding from text. An empty cell, or a spreadsheet's error, becomes a gap."""
    text = pc.utf8_trim(text, PADDING)
    return blanked(text, pc.is_in(text, pa.array(["", *SHEET_ERRORS], text.type)))


def as_text(cells: pa.ChunkedArray, decimal: str | None = None) -> pa.ChunkedArray:
    """Write cells as a CSV would have them."""
    text = pc.cast(cells, pa.string())
    if cells.type == TIMESTAMP:
        return pc.replace_substring_regex(text, r"( 00:00:00)?\.0+$", "")
    return pc.replace_substring(text, ".", decimal) if decimal and is_number(cells) else text


def is_blank(cells: pa.ChunkedArray) -> Any:
    """Mark, in a NumPy array, the cells that are gaps or only padding."""
    return np.asarray(pc.is_null(trimmed(cells) if is_text(cells) else cells))


def cast_or_none(cells: pa.ChunkedArray, to: pa.DataType) -> pa.ChunkedArray | None:
    """Cast cells to a type. Return None if one does not fit."""
    try:
        # Arrow is slow to fail, so a few cells go first.
        pc.cast(cells[:32], to)
        return pc.cast(cells, to)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def column_of(values: Sequence[object], decimal: str | None = None) -> pa.ChunkedArray:
    """Build a column from Python values. Mixed types become text, to be typed as in a CSV."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds & {list, dict, tuple, set, np.ndarray}:
        return _nested(values, decimal)
    if len(kinds) <= 1 or kinds == {int, float}:
        try:
            return pa.chunked_array([pa.array(values, from_pandas=True)])
        except (pa.ArrowException, OverflowError, UnicodeError, TypeError, ValueError):
            pass
    texts = [None if value is None else cell_text(value, decimal) for value in values]
    return pa.chunked_array(
        [pa.array([text and text.encode(errors="replace") for text in texts], pa.string())]
    )


def _nested(values: Sequence[Any], decimal: str | None) -> pa.ChunkedArray:
    """Build a column of objects or lists. Where their shapes differ, each field is on its own."""
    with suppress(pa.ArrowException, OverflowError, UnicodeError, TypeError, ValueError):
        return pa.chunked_array([pa.array(values)])
    is_gap = pa.array([value is None for value in values])
    with suppress(RecursionError, pa.ArrowException, UnicodeError):
        if any(isinstance(value, dict) and value for value in values):
            objects = [value if isinstance(value, dict) else {} for value in values]
            keys = list(dict.fromkeys(chain.from_iterable(objects)))
            fields = [column_of([each.get(key) for each in objects], decimal) for key in keys]
            arrays = [field.combine_chunks() for field in fields]
            names = list(map(str, keys))
            return pa.chunked_array([pa.StructArray.from_arrays(arrays, names, mask=is_gap)])
        if all(value is None or isinstance(value, list) for value in values):
            lists = [value or [] for value in values]
            items = column_of(list(chain.from_iterable(lists)), decimal).combine_chunks()
            offsets = pa.array(np.cumsum([0, *map(len, lists)]), pa.int32())
            return pa.chunked_array([pa.ListArray.from_arrays(offsets, items, mask=is_gap)])
    # Other cells are either ignored or refused, so only the type matters: one that no role takes.
    return pa.chunked_array([[None if value is None else [[""]] for value in values]])


def cell_text(value: object, decimal: str | None = None) -> str:
    """Write one Python value as a CSV would have it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float | Decimal):
        return str(value).removesuffix(".0").replace(".", decimal or ".")
    return str(value)
