"""Keeps the offsets from UTC that times were written with, which typed columns no longer have."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.tables.raw import PADDING, is_text
from reportgen.data.tables.source_column import map_distinct

_OFFSET = re.compile(r"(?i):\d\d(?:\.\d+)?(?: [AP]M)? ?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)$")


def utc_offsets(parts: Sequence[pa.ChunkedArray], rows: pd.Index) -> pd.Series | None:
    """Give each time's offset in minutes, or NaN where it has none. None if no time has one."""
    found = list(map(_minutes, parts))
    if all(minutes is None for minutes in found):
        return None
    filled = [
        np.full(len(part), np.nan) if minutes is None else np.asarray(minutes)
        for part, minutes in zip(parts, found, strict=True)
    ]
    return pd.Series(np.concatenate(filled, dtype=np.float32), rows)


def _minutes(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    if pa.types.is_dictionary(cells.type):
        cells = pc.cast(cells, cells.type.value_type)
    if not (is_text(cells) or getattr(cells.type, "tz", None)):
        return None
    distinct = pc.unique(cells).drop_null()
    if is_text(cells):
        minutes = list(map(_written_minutes, distinct.to_pylist()))
    else:
        times = pd.DatetimeIndex(distinct.to_pandas())
        minutes = ((times.tz_localize(None) - times.tz_convert(None)).total_seconds() / 60).tolist()
    if all(each is None for each in minutes):
        return None
    return map_distinct(pa.array(minutes, pa.float32()), distinct, cells)


def _written_minutes(time: str) -> int | None:
    if (found := _OFFSET.search(time.strip(PADDING))) is None:
        return None
    sign, hours, minutes = found.groups("0")
    return (60 * int(hours) + int(minutes)) * (-1 if sign == "-" else 1)
