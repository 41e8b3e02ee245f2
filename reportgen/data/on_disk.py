"""Leaves the features of a large Parquet table in its files, where only samples are used."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reportgen.data.columns import Kind, id_like_columns, is_empty, kind_of
from reportgen.data.frames import at_index
from reportgen.data.samples import sample_of
from reportgen.data.tables.originals import Original
from reportgen.data.tables.reader import read_columns
from reportgen.data.tables.roles import folded
from reportgen.data.tables.typed_sources import parquet_names
from reportgen.threads import in_threads

T = TypeVar("T")
_CELLS_IN_A_BATCH, _MOST_BATCHES = 4_000_000, 32


@dataclass(frozen=True)
class FeaturesOnDisk:
    """Knows some features of a table, and holds their cells in the rows that samples take."""

    original: Original
    numbers: pd.Index
    """The number in the files of each of the table's rows."""
    kinds: dict[str, Kind]
    id_like: list[str]
    empty: list[str]
    sample: pd.DataFrame
    """Indexed by position in the table."""

    @classmethod
    def read(cls, original: Original, numbers: pd.Index, names: list[str]) -> "FeaturesOnDisk":
        """Go through the columns a few at a time, so that each is typed by all of its cells."""
        rows = sample_of(len(numbers))

        def look_at(table: pd.DataFrame) -> tuple[dict[str, Kind], list[str], pd.DataFrame]:
            kinds = {name: kind_of(cells) for name, cells in table.items() if not is_empty(cells)}
            return kinds, id_like_columns(table, kinds), table.take(rows)

        seen = _in_batches(look_at, original, numbers, names)
        kinds = {name: kind for own, _, _ in seen for name, kind in own.items()}
        id_like = [name for _, own, _ in seen for name in own]
        empty = [name for name in names if name not in kinds]
        sample = pd.concat([own for _, _, own in seen], axis=1)
        return cls(original, numbers, kinds, id_like, empty, sample)

    def in_file_order(self, names: Iterable[str]) -> list[str]:
        """Sort any of the table's columns as its first file has them."""
        first = self.original.sources[0][0]
        places = {folded(name): at for at, name in enumerate(parquet_names(first.path))}
        return sorted(names, key=lambda name: places.get(folded(name), len(places)))

    def cells(self, names: list[str], rows: NDArray[np.intp]) -> pd.DataFrame:
        """Give some columns in some rows. Unless the sample has those rows, the files are read."""
        if self.sample.index.equals(pd.Index(rows)):
            return self.sample[names]
        if len(rows) < len(self.sample):
            places = self.sample.index.get_indexer(rows)
            if (places >= 0).all():
                return self.sample.take(places)[names]
        batches = _in_batches(lambda table: table.take(rows), self.original, self.numbers, names)
        return pd.concat(batches, axis=1)


def _in_batches(
    use: Callable[[pd.DataFrame], T], original: Original, numbers: pd.Index, names: list[str]
) -> list[T]:
    """Hand a function a few whole columns at a time, with their rows in the table's order."""

    def read(batch: list[str]) -> T:
        return use(at_index(read_columns(original, batch), numbers).reset_index(drop=True))

    # Each batch opens the files again, which takes longer the more columns they have.
    size = max(_CELLS_IN_A_BATCH // len(numbers), 1 + len(names) // _MOST_BATCHES)
    batches = [names[start : start + size] for start in range(0, len(names), size)]
    return in_threads(read, batches, len(numbers) * len(names))
