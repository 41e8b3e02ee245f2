"""Makes tables behave alike on pandas 2 and 3, without touching pandas' global options.

pandas 2 holds text as objects, writes a gap as "None" or "nan" when asked for the type `str`, and
lets a change to one table reach another. So reportgen's own text always has the type `TEXT`, and
other people's code gets its tables through `handed_over`. In pandas 2.2 a test on text, such as
`str.match`, also needs `na=False`, brackets around a pattern that has a `|`, and no lookaround.
"""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))

TEXT = pd.StringDtype("pyarrow", np.nan) if _VERSION >= (2, 3) else pd.StringDtype("pyarrow_numpy")
"""Text in Arrow's memory with NaN for a gap, which is what pandas 3 calls `str`."""

_TEXT_TYPES = dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], TEXT)


def from_arrow(values: pa.Table | pa.ChunkedArray | pa.Array, **options: Any) -> Any:
    """Convert an Arrow table or column to a DataFrame or Series, with its text as `TEXT`."""
    return values.to_pandas(types_mapper=_TEXT_TYPES.get, **options)


def handed_over(data: Any) -> Any:
    """Return a table or column that its receiver may change, with text as their pandas reads it."""
    if not isinstance(data, pd.DataFrame | pd.Series):
        return data
    if _VERSION >= (3, 0):
        return data.copy(deep=False)
    if isinstance(data, pd.Series):
        return data.astype(object if data.dtype == TEXT else data.dtype)
    return data.astype({name: object for name, kind in data.dtypes.items() if kind == TEXT})


def at_index(data: Any, index: pd.Index) -> Any:
    """Select the rows of a table or column by their index. If those are all, nothing is copied."""
    return data if data.index.equals(index) else data.loc[index]


def unshared(taken: Any, whole: Any) -> Any:
    """Make sure that rows taken from a table are a copy, for a model that may write to them.

    Asked for all rows in order, pandas shares their memory, and some steps scale that in place.
    """
    may_share = isinstance(taken, pd.DataFrame | pd.Series) and len(taken) == len(whole)
    return taken.copy() if may_share else taken
