"""Chooses the feature columns, tells their kinds, and compares and hashes their cells."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.data.frames import TEXT
from reportgen.data.labels import label_text
from reportgen.files import digest
from reportgen.results.types import NOT_READ
from reportgen.spec.schema import DatasetSpec

Kind = Literal["number", "category", "date", "text", "matrix"]
"""A matrix is data in memory that no table can hold; its column has a hash of each row."""
MOST_CATEGORIES = 50
PREDICTIONS = "stored predictions"
"""Why a column is not a feature."""
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key|index)$)|[a-z](Id|ID)$")
_KIND_SAMPLE = 5_000
_ID_SAMPLE, _FEWEST_IDS, _DISTINCT_SHARE = 1_000, 30, 0.95


def choose_features(
    table: pd.DataFrame,
    spec: DatasetSpec,
    target: str | None,
    reserved: dict[str, str],
    unread: Sequence[str] = (),
) -> tuple[list[str], dict[str, str]]:
    """Return the features, and why each other column is left out.

    `reserved` says what the spec already uses some columns for.
    """
    wanted = dict.fromkeys([*(spec.features or []), *spec.keep])
    left_out, targets = {}, {target, *spec.target_columns}
    starts_filled = set(table.columns[table.head(1).notna().any()].tolist())
    for column in (*table.columns, *unread):
        if column in targets or column in wanted:
            continue
        if column in reserved:
            left_out[column] = reserved[column]
        elif column in spec.drop:
            left_out[column] = "listed in drop"
        elif spec.features is not None:
            left_out[column] = "not listed in features"
        elif column not in table:
            left_out[column] = NOT_READ
        elif column not in starts_filled and is_empty(table[column]):
            left_out[column] = "empty"
    ordered = table.columns if spec.features is None else wanted
    return [name for name in ordered if name not in targets and name not in left_out], left_out


def is_empty(column: pd.Series) -> bool:
    """Tell whether a column has nothing but gaps."""
    return bool(column.head(1).isna().all() and column.isna().all())


def kind_of(column: pd.Series) -> Kind:
    """Tell whether a column holds numbers, dates, categories or free text."""
    if column.dtype.kind in "iufb":
        return "number"
    if column.dtype.kind == "M":
        return "date"
    sample = column.iloc[:: max(1, len(column) // _KIND_SAMPLE)].dropna()
    distinct = sample.unique()
    if len(distinct) <= min(MOST_CATEGORIES, len(sample) / 2):
        return "category"
    return "text" if pd.Series(distinct, dtype=TEXT).str.count(r"\S+").mean() >= 2.5 else "category"


def count_distinct(cells: pd.Series, most: int) -> int:
    """Count a column's distinct values, up to `most`. Where it has more, a sample shows that."""
    sample = cells.iloc[:: max(1, len(cells) // (10 * most))]
    return most if sample.nunique() >= most else min(most, int(cells.nunique()))


def columns_of(table: pd.DataFrame, dtype_kinds: str) -> list[str]:
    """List the columns whose NumPy kind is among some letters, such as "iu" for whole numbers."""
    dtypes = zip(table.columns.tolist(), table.dtypes, strict=True)
    return [name for name, dtype in dtypes if dtype.kind in dtype_kinds]


def numbers_in(table: pd.DataFrame) -> dict[str, NDArray[np.float64]]:
    """Give each column of numbers as floats, with NaN for a gap.

    One conversion serves them all. On a wide table, a pandas call for each would cost far more.
    """
    names = columns_of(table, "iufb")
    matrix = table[names].to_numpy(float)
    return dict(zip(names, np.ascontiguousarray(matrix.T), strict=True))


def sort_keys(table: pd.DataFrame) -> dict[str, NDArray[np.float64]]:
    """Give each column as floats that are equal, and in order, where its cells are."""
    numbers = numbers_in(table)
    return {
        name: numbers[name] if name in numbers else sorted_codes(table[name])[0]
        for name in table.columns.tolist()
    }


def sorted_codes(column: pd.Series) -> tuple[NDArray[np.float64], pd.Index]:
    """Number a column's distinct values in sorted order, with NaN for a gap, and list them."""
    codes, distinct = pd.factorize(column, sort=True)
    return np.where(codes < 0, np.nan, codes), distinct


def id_like_columns(table: pd.DataFrame, kinds: dict[str, Kind]) -> list[str]:
    """List the categories, counters and columns named as ids that differ in nearly every row."""

    def is_distinct(cells: pd.Series) -> bool:
        return bool(cells.nunique() > _DISTINCT_SHARE * len(cells))

    def could_be_id(name: str) -> bool:
        if kinds[name] == "category" or ID_NAME.search(name):
            return True
        return int(table[name].max()) - int(table[name].min()) < 1.5 * len(table)

    if len(table) < _FEWEST_IDS:
        return []
    first, whole_numbers = table.head(_ID_SAMPLE), set(columns_of(table, "iu"))
    return [
        name
        for name, kind in kinds.items()
        if (kind == "category" or name in whole_numbers)
        and is_distinct(first[name])
        and could_be_id(name)
        and is_distinct(table[name])
    ]


def positions_in(known: pd.Series, ids: pd.Series) -> NDArray[np.intp]:
    """Find each id's position among the distinct known ones, or -1 if it is not there."""
    if (known.dtype.kind in "iuf") != (ids.dtype.kind in "iuf"):  # Numbers in one file only.
        known, ids = known.map(label_text), ids.map(label_text)
    codes = pd.factorize(pd.concat([known, ids]))[0]  # On text, far quicker than an index.
    found = codes[len(known) :]
    return np.where(found <= codes[: len(known)].max(initial=-1), found, -1)


def hash_rows(table: pd.DataFrame, columns: Collection[str]) -> pd.Series:
    """Hash each row, so that equal cells match whether a number is stored as 1 or 1.0."""
    cells = {name: comparable(table[name]) for name in columns}
    return pd.util.hash_pandas_object(pd.DataFrame(cells, copy=False), index=False)


def comparable(column: pd.Series) -> pd.Series:
    """Convert a column to the one type in which equal values have equal bytes."""
    if column.dtype.kind == "M":
        return column.astype("datetime64[us]")
    is_huge = column.dtype.kind in "iu" and len(column) and column.abs().max() > 2**53
    return column.astype("float64") + 0.0 if column.dtype.kind in "iufb" and not is_huge else column


def column_digest(column: pd.Series) -> str:
    """Hash a column's values and gaps, for use in a cache key."""
    if column.dtype.kind in "iufbM":
        is_gap = np.asarray(column.array.isna())
        needs_filling = column.dtype.kind != "M" and is_gap.any()
        values = column.to_numpy(na_value=0) if needs_filling else column.to_numpy()
        return digest(
            str(values.dtype), np.ascontiguousarray(values).view(np.uint8).data, is_gap.tobytes()
        )
    codes, distinct = pd.factorize(column)
    texts = pa.table({"texts": distinct.astype(TEXT).array})["texts"].combine_chunks()
    one_list = pa.LargeListArray.from_arrays([0, len(texts)], texts)
    joined = pc.binary_join(one_list, pa.scalar("\0", texts.type))[0]
    return digest(codes.tobytes(), memoryview(joined.as_buffer()))
