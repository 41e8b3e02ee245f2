"""Wraps each kind of data that a user may hold in memory, to pick its rows and columns as it is."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.data.tables.typed_sources import flattened
from reportgen.errors import ReportgenError

Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False, repr=False)
class Held:
    """Holds a user's data, untouched. This base is for one value a row, such as a list of texts."""

    value: Any
    names: list[str]
    """The dataset's name for each column. Sparse columns share one."""
    kind: ClassVar[str] = "a sequence"

    def __len__(self) -> int:
        return int(self.value.shape[0]) if hasattr(self.value, "shape") else len(self.value)

    @property
    def width(self) -> int:
        """Count the columns as a model does."""
        shape: Sequence[int] = getattr(self.value, "shape", ())
        return int(shape[1]) if len(shape) > 1 else 1

    def to_pandas(self) -> pd.DataFrame:
        """Convert the data to a DataFrame under `names`, with rows numbered from 0."""
        return self._as_frame().set_axis(self.names, axis=1).reset_index(drop=True)

    def take(self, rows: Positions) -> Any:
        """Take some rows, in the type that the user holds."""
        if isinstance(self.value, list | tuple):
            return [self.value[row] for row in rows]
        if isinstance(self.value, pd.Series | pd.DataFrame) or _is_from(self.value, "pyarrow"):
            return self.value.take(rows)
        return self.value[rows]

    def select(self, columns: Sequence[int]) -> Self:
        """Keep some columns, in the given order."""
        if list(columns) == list(range(len(self.names))):
            return self
        names = [self.names[column] for column in columns]
        return replace(self, value=self._select(list(columns)), names=names)

    def join(self, columns: list[Any]) -> Any:
        """Put single columns, as `select` and `take` give them, side by side."""
        return columns[0]

    def like(self, points: pd.DataFrame) -> Any:
        """Convert a table of numbers to the type that the user holds."""
        return points.to_numpy()

    def _as_frame(self) -> pd.DataFrame:
        return as_series(self.value).to_frame()

    def _select(self, columns: list[int]) -> Any:
        return self.value


class HeldSparse(Held):
    """Holds a sparse matrix, which counts as one column and is never made dense."""

    kind = "a sparse matrix"

    def take(self, rows: Positions) -> Any:
        """Copy some rows, in the matrix's own format."""
        return self.value.tocsr()[rows].asformat(self.value.format)


class _HeldArray(Held):
    kind = "an array"

    def join(self, columns: list[Any]) -> Any:
        return np.hstack(columns)

    def _as_frame(self) -> pd.DataFrame:
        values = self.value if np.ma.isMaskedArray(self.value) else np.asarray(self.value)
        return pd.DataFrame(values, copy=False).infer_objects()

    def _select(self, columns: list[int]) -> Any:
        return self.value[:, columns]


class _HeldPandas(Held):
    kind = "a pandas DataFrame"

    def join(self, columns: list[Any]) -> Any:
        joined = pd.concat([column.reset_index(drop=True) for column in columns], axis=1)
        return joined.set_axis(columns[0].index)

    def like(self, points: pd.DataFrame) -> Any:
        return points.set_axis(self.value.columns, axis=1)

    def _as_frame(self) -> pd.DataFrame:
        return self.value

    def _select(self, columns: list[int]) -> Any:
        return self.value.iloc[:, columns]


class _HeldPolars(Held):
    kind = "a Polars DataFrame"

    def join(self, columns: list[Any]) -> Any:
        return type(self.value)([column.to_series() for column in columns])

    def like(self, points: pd.DataFrame) -> Any:
        return type(self.value)(points.to_numpy(), self.value.columns, orient="row")

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({column.name: as_series(column) for column in self.value})

    def _select(self, columns: list[int]) -> Any:
        return self.value[:, columns]


class _HeldArrow(Held):
    kind = "an Arrow table"

    def join(self, columns: list[Any]) -> Any:
        return type(self.value).from_arrays([one[0] for one in columns], schema=self.value.schema)

    def like(self, points: pd.DataFrame) -> Any:
        return type(self.value).from_arrays(list(points.to_numpy().T), self.value.column_names)

    def _as_frame(self) -> pd.DataFrame:
        return pd.concat(map(as_series, self.value.columns), axis=1)

    def _select(self, columns: list[int]) -> Any:
        return self.value.select(columns)


def hold(value: Any, what: str) -> Held:
    """Wrap a table, a matrix or a sequence. `what` is its name in a message."""
    if _is_from(value, "polars") and hasattr(value, "collect"):
        value = value.collect()
    if (
        isinstance(value, list | tuple)
        and value
        and isinstance(value[0], list | tuple | np.ndarray)
    ):
        is_table = len(set(map(len, value))) == 1 and np.asarray(value[0]).dtype.kind in "iufb"
        value = np.asarray(value) if is_table else value
    if isinstance(value, np.ndarray) and value.dtype.names and value.ndim == 1:
        value = pd.DataFrame(value)
    if isinstance(value, pd.DataFrame):
        return _HeldPandas(value, list(flattened(value.head(0).reset_index(drop=True)).columns))
    if isinstance(value, pa.Table | pa.RecordBatch):
        return _HeldArrow(value, value.column_names)
    if _is_from(value, "polars") and hasattr(value, "columns"):
        return _HeldPolars(value, value.columns)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value):
        return HeldSparse(value, ["X"])
    if not is_sequence(value):
        raise ReportgenError(
            f"{what} is a {type(value).__name__}, and must hold the rows: a pandas or Polars "
            "DataFrame, an Arrow table, an array, a sparse matrix or a list."
        )
    if len(getattr(value, "shape", ())) == 2:
        return _HeldArray(value, [f"x{column}" for column in range(value.shape[1])])
    return Held(value, [name_of(value) or "X"])


def is_sequence(value: Any) -> bool:
    """Tell whether a value is a list, or an array or a table of any library."""
    is_array = hasattr(value, "__array__") and not isinstance(value, type | np.generic)
    return isinstance(value, list | tuple) or (is_array and getattr(value, "ndim", 1) > 0)


def name_of(column: Any) -> str | None:
    """Return a series' name, if it has one."""
    name = getattr(column, "name", None)
    return None if name is None else str(name) or None


def as_series(values: Any) -> pd.Series:
    """Convert any library's column to pandas. Rows that are arrays become single cells."""
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values).reset_index(drop=True)
    if _is_from(values, "polars"):
        values = values.to_list() if str(values.dtype) == "Object" else values.to_arrow()
    if isinstance(values, pa.Array | pa.ChunkedArray):
        if pa.types.is_dictionary(values.type):
            values = values.cast(values.type.value_type)
        return values.to_pandas(integer_object_nulls=True)
    if isinstance(values, list | tuple):
        return pd.Series(list(values))
    if isinstance(values, np.ma.MaskedArray) and values.ndim == 1:
        return pd.Series(values)  # With gaps where it is masked.
    array = np.asarray(values)
    return pd.Series(array if array.ndim == 1 else list(array), copy=False).infer_objects()


def _is_from(value: Any, library: str) -> bool:
    return type(value).__module__.partition(".")[0] == library
