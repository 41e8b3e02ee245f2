"""Makes a DataFrame of a table's typed columns, without holding them twice."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from reportgen.data.frames import from_arrow
from reportgen.data.tables.originals import Original
from reportgen.data.tables.parts import PartFile
from reportgen.data.tables.roles import Roles

_MOST_COPIED_ROWS, _MOST_COPIED_CELLS = 100_000, 20_000_000


@dataclass(frozen=True)
class TypedTable:
    """A typed frame, indexed by row number, with the file or the DataFrame that it came from."""

    frame: pd.DataFrame
    original: Original
    unread: Sequence[str] = ()
    """Its other columns, which nothing needs."""


@dataclass(frozen=True)
class TypedCells:
    """A table's typed columns, while Arrow still holds them."""

    columns: dict[str, pa.ChunkedArray]
    rows: pd.Index
    original: Original
    unread: Sequence[str]

    def as_table(self, roles: Roles) -> TypedTable:
        """Hand the columns over to pandas, which leaves none here."""
        columns, rows = self.columns, self.rows
        with_gaps = {
            name: pd.Int64Dtype().__from_arrow__(columns[name])
            for name in columns.keys() & {*roles.labels, *roles.ids}
            if pa.types.is_integer(columns[name].type) and columns[name].null_count
        }
        # Long columns stay in Arrow's memory. Short ones are copied: pandas is quicker on a block.
        is_long = len(rows) > _MOST_COPIED_ROWS or len(rows) * len(columns) > _MOST_COPIED_CELLS
        # Arrow's memory may be that of the user's own array, which they may change later.
        is_view = is_long and all(isinstance(each, PartFile) for each, _ in self.original.sources)
        table = pa.table(columns)
        columns.clear()  # So that each column's parts are freed as soon as they are joined.
        frame = pd.DataFrame(index=rows)
        if table.num_columns:
            frame = from_arrow(table, split_blocks=is_view, self_destruct=True)
        for name, cells in with_gaps.items():
            frame[name] = cells
        frame.index = rows
        return TypedTable(frame, self.original, self.unread)
