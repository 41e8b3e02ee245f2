"""Carries values between two interpreters, whose NumPy and pandas may pickle differently."""

from __future__ import annotations

import pickle
import sys
from types import SimpleNamespace
from typing import IO, Any

import numpy as np

GREETING = b"reportgen is listening\n"
"""Comes before the first reply, and after whatever the interpreter printed as it started."""


def send(stream: IO[bytes], value: Any) -> None:
    """Write a value, or nothing if any part of it cannot be written."""
    pieces: list[bytes] = []  # Large arrays are not copied into one buffer.
    _Writer(SimpleNamespace(write=pieces.append), protocol=4).dump(value)
    stream.writelines(pieces)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Read a value, or raise EOFError if the other side has gone."""
    return _Reader(stream).load()


class _Writer(pickle.Pickler):
    """Takes the objects of NumPy and pandas apart into Python's own."""

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            cells = value.ravel().tolist() if value.dtype.kind == "O" else value.tobytes()
            return "array", value.dtype.str, value.shape, cells
        if isinstance(value, np.generic):
            return "scalar", np.asarray(value)
        if isinstance(value, np.dtype):
            return "dtype", value.str
        if type(value).__module__.partition(".")[0] == "pandas":
            return _parts_of_pandas(value, sys.modules["pandas"])
        return None


def _parts_of_pandas(value: Any, pd: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return "table", [(name, cells) for name, cells in value.items()]
    if isinstance(value, pd.Timestamp):
        return "moment", value.isoformat()
    if isinstance(value, pd.Period):
        return "period", str(value), value.freqstr
    if value is pd.NA or value is pd.NaT:
        return "gap", "NA" if value is pd.NA else "NaT"
    if not isinstance(value, pd.Series):
        return None
    dtype = value.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return "categories", value.cat.codes.to_numpy(), pd.Series(dtype.categories), dtype.ordered
    if isinstance(dtype, pd.DatetimeTZDtype):
        return "zoned", value.dt.tz_convert(None), dtype.tz
    if isinstance(dtype, np.dtype):
        return "column", value.to_numpy(), None
    # Text takes the type that the other pandas would give it.
    return "column", value.to_numpy(object), None if str(dtype) == "str" else str(dtype)


class _Reader(pickle.Unpickler):
    """Puts those objects together again, with this interpreter's libraries."""

    def persistent_load(self, pid: Any) -> Any:
        kind, *parts = pid
        if kind == "array":
            dtype, shape, cells = parts
            if isinstance(cells, bytes):
                return np.frombuffer(cells, dtype).reshape(shape).copy()
            objects = np.empty(len(cells), object)
            for at, cell in enumerate(cells):  # A cell may be a list.
                objects[at] = cell
            return objects.reshape(shape)
        if kind == "scalar":
            return parts[0][()]
        return np.dtype(parts[0]) if kind == "dtype" else _pandas_from(kind, parts)


def _pandas_from(kind: str, parts: list[Any]) -> Any:
    import pandas as pd

    if kind == "table":
        return pd.DataFrame(dict(parts[0]), copy=False)
    if kind == "categories":
        return pd.Series(pd.Categorical.from_codes(*parts))
    if kind == "zoned":
        return parts[0].dt.tz_localize("UTC").dt.tz_convert(parts[1])
    if kind == "column":
        cells, dtype = parts
        if cells.dtype.kind == "M" and int(pd.__version__.partition(".")[0]) < 3:
            dtype = "datetime64[ns]"  # As it would have read them.
        return pd.Series(cells, dtype=dtype, copy=False)
    if kind == "gap":
        return getattr(pd, parts[0])
    return pd.Timestamp(*parts) if kind == "moment" else pd.Period(*parts)
