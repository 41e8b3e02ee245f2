"""Keeps the categories that Parquet or a DataFrame declares, which typed columns no longer have."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import union_categoricals


@dataclass(frozen=True)
class Declared:
    """Holds one column's categories, and the one that each of its typed values came from."""

    dtype: pd.CategoricalDtype
    by_value: dict[Any, Any]

    @classmethod
    def of(cls, parts: list[pa.ChunkedArray], typed: pa.ChunkedArray) -> "Declared | None":
        """Read them from a column's parts as they were stored; None if those declare none."""
        kinds = {getattr(part.type, "value_type", None) for part in parts}
        if len(kinds) > 1 or not all(pa.types.is_dictionary(part.type) for part in parts):
            return None
        cells = union_categoricals([part.to_pandas() for part in parts], ignore_order=True)
        firsts = pd.Series(cells.codes).drop_duplicates().index.to_numpy()
        pairs = zip(typed.take(firsts).to_pylist(), cells[firsts], strict=True)
        return cls(pd.CategoricalDtype(cells.categories, parts[0].type.ordered), dict(pairs))

    def restored(self, cells: pd.Series) -> pd.Categorical:
        """Convert typed cells back. A value that only another file has comes after the others."""
        codes, values = pd.factorize(cells)
        names, known = [self.by_value.get(value, value) for value in values], self.dtype.categories
        if further := {name for name in names if name not in known}:
            known = known.append(pd.Index(sorted(further)))
        places = np.append(known.get_indexer(pd.Index(names)), -1)
        return pd.Categorical.from_codes(places[codes], known, self.dtype.ordered)
