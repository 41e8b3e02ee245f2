"""Brings the times of a backtest, its cutoffs and its history into one form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.dataset import Dataset, FileRows
from reportgen.data.labels import label_text
from reportgen.errors import Problem
from reportgen.models.predictions import Array
from reportgen.spec.in_memory import is_in_memory
from reportgen.tasks.forecast.times.clocks import DAY, MINUTE, microseconds


@dataclass(frozen=True)
class TimeColumn:
    """Holds a column of times, with the offsets that they were written with."""

    what: str
    key: str
    """Of the spec, for a message."""
    values: Array
    offsets: Array
    """In minutes; 0 where there is none."""
    is_zoned: Array

    @classmethod
    def of(cls, cells: pd.Series, parts: Sequence[FileRows], what: str, key: str) -> "TimeColumn":
        """Look up the offsets of a column that holds the rows of some files, end to end."""
        found = [part.original.offsets.get(cells.name) if part.original else None for part in parts]
        if all(offsets is None for offsets in found):
            none = np.broadcast_to(np.int16(0), len(cells))
            return cls(what, key, cells.to_numpy(), none, np.broadcast_to(False, len(cells)))
        offsets = np.concatenate(
            [
                np.full(len(part.numbers), np.nan) if own is None else own.loc[part.numbers]
                for part, own in zip(parts, found, strict=True)
            ]
        )
        minutes = np.nan_to_num(offsets).astype(np.int16)
        return cls(what, key, cells.to_numpy(), minutes, ~np.isnan(offsets))

    @property
    def kind(self) -> str:
        """Say whether it holds dates or numbers."""
        return "dates" if self.values.dtype.kind == "M" else "numbers"

    def text(self, row: int) -> str:
        """Write one row's time for people."""
        return time_text(self.values[row], self.offsets[row])

    def as_written(self) -> "TimeColumn":
        """Drop the offsets, and keep what the clock said."""
        values = microseconds(self.values) + self.offsets * np.int64(MINUTE)
        return replace(self, values=values.view("M8[us]"), offsets=np.zeros_like(self.offsets))


def in_one_form(columns: list[TimeColumn]) -> list[TimeColumn]:
    """Make columns comparable with the first, or raise a Problem."""
    first, filled = columns[0], [column for column in columns if len(column.values)]
    for column in filled:
        if column.kind != first.kind:
            message = f"{column.what} holds {column.kind}, but {first.what} holds {first.kind}."
            raise Problem(message, "Write both in one way.", (column.key,))
    if (zoned := next((column for column in filled if column.is_zoned.any()), None)) is None:
        return columns
    # A date is the same day in any zone.
    if not any((microseconds(column.as_written().values) % DAY).any() for column in filled):
        return [column.as_written() if len(column.values) else column for column in columns]
    if bare := next((column for column in filled if not column.is_zoned.all()), None):
        lacking = "some without" if bare is zoned else f"{bare.what} has times without one"
        raise Problem(
            f"The times cannot be matched: {zoned.what} has times with a zone or an offset, and "
            f"{lacking}. Those could be local times or UTC.",
            "Write all of them with an offset, or all without.",
            ((zoned if bare is first else bare).key,),
        )
    return columns


def time_text(time: Any, offset: int = 0) -> str:
    """Write a time for people, without a clock that says midnight or no seconds."""
    if not isinstance(time, np.datetime64 | pd.Timestamp):
        return label_text(time)
    local = pd.Timestamp(time) + pd.Timedelta(minutes=int(offset))
    return f"{local:%Y-%m-%d %H:%M:%S}".removesuffix(":00").removesuffix(" 00:00")


def history_name(dataset: Dataset) -> str:
    """Name the history for a message."""
    name = dataset.table.further["history",][0]
    return "`history`" if is_in_memory(name) else name
