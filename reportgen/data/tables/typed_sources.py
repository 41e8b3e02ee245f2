"""Reads sources whose columns come with types: Parquet files and DataFrames."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.data.tables.content import check_memory, read_content
from reportgen.data.tables.raw import (
    PADDING,
    RawTable,
    TableError,
    column_of,
    is_number,
    numbered_from,
)
from reportgen.data.tables.roles import Roles, folded
from reportgen.data.tables.unused_columns import unused_columns
from reportgen.spec.read_options import ReadSpec

_ROWS_MEASURED = 256
_BYTES_PER_READ = 2**20


def open_parquet(path: Path, source: str) -> pa.NativeFile:
    """Open a Parquet file, so that only the columns in use are ever in memory."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        if file.read(4) == b"PAR1":
            return pa.OSFile(str(path))
    return pa.BufferReader(read_content(path, source))  # This unpacks it, or says what is wrong.


def read_parquet(
    content: pa.NativeFile,
    source: str,
    options: ReadSpec,
    roles: Roles,
    only: Collection[str] | None = None,
) -> RawTable:
    """Read a Parquet file's columns, including a named pandas index; or `only` some of them."""
    import pyarrow.parquet

    if roles.samples_features:
        roles = replace(roles, skips=(*roles.skips, "feature"))
    try:
        # Reading ahead would hold the stored bytes of all the columns beside their cells.
        file = pyarrow.parquet.ParquetFile(content, buffer_size=_BYTES_PER_READ, pre_buffer=False)
        present = file.schema_arrow.names
        if only is None:
            unread = unused_columns(present, file.metadata.num_rows, roles)
        else:
            wanted = set(map(folded, only))
            unread = [name for name in present if folded(name.strip(PADDING)) not in wanted]
        chosen = _others(present, unread) if unread else None
        check_memory(_bytes_in_a_row(file, set(unread)) * file.metadata.num_rows, source)
        table = file.read(chosen)
        table.validate(full=True)
        names, columns = table.column_names, table.columns
        for at, field in enumerate(table.schema):
            if _is_period_or_interval(field):
                alone = pd.read_parquet(content, columns=[field.name])
                columns[at] = _column(flattened(alone)[field.name])
        # pandas stores an evenly spaced index as a description only.
        for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(index, dict) and index["name"] is not None:
                values = range(index["start"], index["stop"], index["step"])
                if len(values) == table.num_rows and str(index["name"]) not in present:
                    names.insert(0, str(index["name"]))
                    columns.insert(0, column_of(values))
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise TableError(source, f"this is not a readable Parquet file ({error}).") from None
    rows = numbered_from(1, file.metadata.num_rows)
    return RawTable(source, names, columns, rows, unread=unread, number_types=_number_types(table))


def parquet_names(path: Path) -> list[str]:
    """List the columns of a Parquet file that is known to be readable."""
    import pyarrow.parquet

    return [
        name.strip(PADDING) for name in pyarrow.parquet.read_schema(open_parquet(path, "")).names
    ]


def _number_types(table: pa.Table) -> dict[str, str]:
    """Name the type of each column of numbers that pandas would read just as Arrow has them."""
    described = (table.schema.pandas_metadata or {}).get("columns", [])
    saved_as = {column.get("field_name"): column.get("numpy_type") for column in described}
    types = {
        name: np.dtype(cells.type.to_pandas_dtype()).name
        for name, cells in zip(table.column_names, table.columns, strict=True)
        if pa.types.is_floating(cells.type) or (is_number(cells) and not cells.null_count)
    }
    return {name: kind for name, kind in types.items() if saved_as.get(name, kind) == kind}


def _bytes_in_a_row(file: Any, unread: set[str]) -> float:
    """Estimate a row's size in memory, as repeated values take almost no room in the file."""
    fields = [field for field in file.schema_arrow if field.name not in unread]
    size = sum(field.type.bit_width / 8 for field in fields if pa.types.is_primitive(field.type))
    # The first rows tell the size of the rest. Each column that is opened takes a buffer.
    if varying := [field.name for field in fields if not pa.types.is_primitive(field.type)]:
        for first in islice(file.iter_batches(_ROWS_MEASURED, columns=varying), 1):
            size += first.nbytes / len(first)
    return float(size)


def _others(names: list[str], unread: list[str]) -> list[str]:
    skipped = set(unread)
    return [name for name in dict.fromkeys(names) if name not in skipped]


def _is_period_or_interval(field: pa.Field) -> bool:
    # Arrow knows these types only once pandas has used them; until then they are metadata.
    stored = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return getattr(field.type, "extension_name", stored) in ("pandas.period", "pandas.interval")


def parquet_with_pandas(content: pa.NativeFile, source: str, options: ReadSpec) -> pd.DataFrame:
    """Read a Parquet file with pandas, indexed by row number."""
    return flattened(pd.read_parquet(content))


def flattened(frame: pd.DataFrame) -> pd.DataFrame:
    """Index a frame by row number, with its named index levels as columns and text for names."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels, allow_duplicates=True) if levels else frame
    names = [
        " ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns
    ]
    return frame.set_axis(names, axis=1).set_axis(numbered_from(1, len(frame)))


def from_frame(frame: pd.DataFrame, source: str) -> RawTable:
    """Convert a DataFrame's columns, and its named index levels, to Arrow."""
    frame = flattened(frame)
    columns = [_column(values) for _, values in frame.items()]
    return RawTable(source, list(frame.columns), columns, frame.index)


def _column(values: pd.Series) -> pa.ChunkedArray:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    inner = values.cat.categories if isinstance(values.dtype, pd.CategoricalDtype) else values
    if inner.dtype != object and not isinstance(inner.dtype, pd.IntervalDtype):
        try:
            cells = pa.array(values, from_pandas=True)
            return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
        except pa.ArrowException:
            pass
    return column_of(values.astype(object).where(values.notna(), None).tolist())
