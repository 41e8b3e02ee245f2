"""Prepares the columns that a model from a file gets: each data file's, as pandas reads it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.dataset import DataTable, FileRows, Rows
from reportgen.data.frames import TEXT
from reportgen.data.labels import label_text
from reportgen.data.tables.originals import OriginalColumn
from reportgen.models.formats.base import Adapter
from reportgen.models.formats.blocks import answers_by_row
from reportgen.models.from_files.category_matching import hashed_columns, stored_categories

_ROWS_TRIED, _ROWS_COMPARED = 20, 2000
_UNSEEN = "a category that no model has seen"


@dataclass(frozen=True)
class FileInputs:
    """Holds a model's inputs from each of a dataset's files, made when first asked for."""

    model: Any
    table: DataTable
    names: list[str]
    """The dataset's names for the columns, in the order that the model takes them."""
    predict: Callable[[pd.DataFrame], Any]
    _by_start: dict[int, pd.DataFrame] = field(default_factory=dict, init=False)

    def take(self, rows: Rows) -> pd.DataFrame:
        """Return the inputs of some rows, indexed by their positions in the table."""
        starts = [part.start for part in self.table.parts]
        counts = np.bincount(np.searchsorted(starts, rows, "right") - 1, minlength=len(starts))
        parts = [part for part, count in zip(self.table.parts, counts, strict=True) if count]
        for part in parts:
            if part.start not in self._by_start:
                self._by_start[part.start] = self._inputs_of(part).set_axis(part.rows)
        first, *others = (self._by_start[part.start] for part in parts)
        inputs = pd.concat([first, *others]) if others else first
        if not inputs.index.equals(pd.Index(rows)):
            return inputs.loc[rows]
        # These may share memory with the user's own table, and some steps scale in place.
        model = self.model
        only_reads = model.only_reads if isinstance(model, Adapter) else answers_by_row(model)
        return pd.DataFrame(dict(inputs.items()), copy=not only_reads)

    def at(self, points: pd.DataFrame, rows: Rows) -> pd.DataFrame:
        """Return inputs for made-up numbers. A category takes the nearest value in `rows`."""
        real, tidied = self.take(rows), self.table.frame.take(rows)
        categories = stored_categories(
            self.model, {name: OriginalColumn(real[name], tidied[name]) for name in real}
        )
        inputs = points[self.names].copy()
        for name, cells in real.items():
            if name in categories or cells.dtype.kind not in "iuf":
                values = pd.Series(np.arange(len(rows)), tidied[name].to_numpy(float))
                values = values[values.index.notna() & ~values.index.duplicated()].sort_index()
                nearest = values.reindex(points[name], method="nearest")
                inputs[name] = cells.take(nearest).set_axis(points.index)
        return inputs

    def _inputs_of(self, part: FileRows) -> pd.DataFrame:
        own = self.table.frame.iloc[part.start : part.start + len(part.numbers)]
        tidied = own[self.names].set_axis(part.numbers).infer_objects()
        if part.original is None:
            columns = {name: OriginalColumn(cells, cells) for name, cells in tidied.items()}
        else:
            columns = part.original.columns(tidied)
        categories = stored_categories(self.model, columns)
        inputs = pd.DataFrame(
            {
                name: categories[name].convert(column) if name in categories else column.cells
                for name, column in columns.items()
            },
            copy=False,
        )
        hashed = hashed_columns(self.model, columns) if isinstance(self.model, Adapter) else []
        for name in hashed:
            if (written := columns[name].text) is not None:
                inputs[name] = self._spelling_known(inputs, name, written, hashed)
        alternatives = {
            name: column.alternative
            for name, column in columns.items()
            if column.alternative is not None and name not in {*categories, *hashed}
        }
        return self._first_accepted(inputs, alternatives) if alternatives else inputs

    def _spelling_known(
        self, inputs: pd.DataFrame, name: str, written: pd.Series, hashed: list[str]
    ) -> pd.Series:
        """Give categories as they are written, such as 01234 or NA, if the model learnt them so.

        It did if it tells them from a category that it cannot have seen.
        """
        cells = inputs[name]
        differs = (written.fillna("") != "") & (written != cells.map(label_text, "ignore"))
        tried = inputs[differs].head(_ROWS_COMPARED)
        if tried.empty:
            return cells
        tried = tried.astype(dict.fromkeys(hashed, object)).fillna(dict.fromkeys(hashed, _UNSEEN))
        for other in hashed:
            tried[other] = tried[other].map(label_text)
        with suppress(Exception):  # Predicting from the cells gives the error to report.
            forms = (tried.assign(**{name: form}) for form in (written, _UNSEEN))
            if not np.array_equal(*(self.predict(form).scores for form in forms)):
                return written.mask(written == "")
        return cells

    def _first_accepted(
        self, inputs: pd.DataFrame, alternatives: dict[str, pd.Series]
    ) -> pd.DataFrame:
        """Convert the fewest kinds of column, such as dates, that let the model predict.

        A model does not say whether it was fitted with `parse_dates` or `na_values`.
        """
        rows = _telling_rows(inputs[list(alternatives)])
        kinds = sorted({_kind(cells) for cells in alternatives.values()})
        for count in range(len(kinds) + 1):
            for chosen in combinations(kinds, count):
                candidate = inputs.copy(deep=False)
                for name, cells in alternatives.items():
                    if _kind(cells) in chosen:
                        candidate[name] = cells
                with suppress(Exception):
                    self.predict(candidate.take(rows).reset_index(drop=True))
                    return candidate
        return inputs  # Predicting from these gives the error to report.


def _kind(cells: pd.Series) -> str:
    return {"M": "date", "O": "text"}.get(cells.dtype.kind, "number")


def _telling_rows(inputs: pd.DataFrame) -> list[int]:
    """Choose the first rows, and for each column of text the first that is no plain number."""
    rows = set(range(min(len(inputs), _ROWS_TRIED)))
    for _, cells in inputs.items():
        is_word = cells.notna()
        if pd.api.types.infer_dtype(cells) == "string":
            is_word &= ~cells.astype(TEXT).str.fullmatch(r" *-?\d+(\.\d*)? *", na=False)
        rows.add(int(is_word.to_numpy().argmax()))
    return sorted(rows)
