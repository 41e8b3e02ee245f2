"""Gives a table's columns as pandas reads them, which is how a fitted model learnt them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from reportgen.data.frames import at_index, from_arrow
from reportgen.data.tables.cleanup import with_settled_names
from reportgen.data.tables.declared import Declared
from reportgen.data.tables.formats import format_of, read_raw, read_with_pandas
from reportgen.data.tables.nested import with_named_fields
from reportgen.data.tables.parts import PartFile, folder_columns
from reportgen.data.tables.raw import PADDING, RawTable, is_text, numbered_from
from reportgen.data.tables.roles import Roles, folded
from reportgen.data.tables.typed_sources import flattened, from_frame
from reportgen.files import stamp_of
from reportgen.spec.read_options import ReadSpec

_WITH_AN_OFFSET = r":\d\d(?:\.\d+)? ?(?:Z|[-+]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class OriginalColumn:
    """One column of one file, in the forms that a model may have been fitted on."""

    cells: pd.Series
    """As pandas reads them, given what the `read` block says."""
    tidied: pd.Series
    """As the dataset has them."""
    alternative: pd.Series | None = None
    """In another type, if there is one: pandas leaves dates and `$1,200` as text."""
    text: pd.Series | None = None
    """As they are written, in a CSV or a sheet."""

    @cached_property
    def distinct(self) -> tuple[Any, list[tuple[Any, Any, Any]]]:
        """Number the distinct cells, and list each as pandas reads it, as written and as tidied."""
        cells, text = self.cells, self.tidied if self.text is None else self.text
        pairs = pd.factorize(cells)[0] * (len(cells) + 1) + pd.factorize(text)[0]
        _, first, codes = np.unique(pairs, return_index=True, return_inverse=True)
        forms = [form.iloc[first].tolist() for form in (cells, text, self.tidied)]
        return codes, list(zip(*forms, strict=True))

    def head(self, count: int) -> "OriginalColumn":
        """Return the first rows."""
        forms = (self.cells, self.tidied, self.alternative, self.text)
        return OriginalColumn(*(None if form is None else form.head(count) for form in forms))


@dataclass(frozen=True)
class Original:
    """A table's files, or a loader's DataFrame. Files are read again only on demand."""

    sources: Sequence[tuple[PartFile | pd.DataFrame, pd.Index]]
    """Each with the numbers of its rows. The rows of several are numbered end to end."""
    options: ReadSpec
    roles: Roles
    has_decimal_comma: bool = False
    plain_numbers: dict[str, str] = field(default_factory=dict)
    """The type of each column that holds nothing else, and so needs no second reading."""
    decimal_marks: list[set[str]] = field(default_factory=list)
    """For each source, those that its first reading proved."""
    offsets: dict[str, pd.Series | None] = field(default_factory=dict)
    """The `utc_offsets` of each column that the roles call a local time."""
    categories: dict[str, Declared] = field(default_factory=dict)
    """For each feature that its source declares to be categories."""

    @property
    def changed_files(self) -> list[PartFile]:
        """List the files that are no longer as they were read."""
        files = (source for source, _ in self.sources if isinstance(source, PartFile))
        return [file for file in files if stamp_of(file.path) != file.stamp]

    def columns(self, tidied: pd.DataFrame) -> dict[str, OriginalColumn]:
        """Return the original of each column of a frame that is indexed by row number."""
        plain = {
            name: cells.astype(self.plain_numbers[name])
            for name, cells in tidied.items()
            if name in self.plain_numbers and _can_restore(cells, self.plain_numbers[name])
        }
        others = [name for name in tidied if name not in plain]
        as_read, texts = self._read(others) if others else ({}, {})
        found = {}
        for name, cells in tidied.items():
            if name not in as_read:
                found[name] = OriginalColumn(plain.get(name, cells), cells)
                continue
            first, alternative = self._forms(name, at_index(as_read[name], tidied.index), cells)
            text = at_index(texts[name], tidied.index) if name in texts else None
            found[name] = OriginalColumn(first, cells, alternative, text)
        return found

    def _read(self, names: list[str]) -> tuple[dict[str, pd.Series], dict[str, pd.Series]]:
        """Return the columns as pandas reads them, and the text of those that were text."""
        as_read, texts = zip(
            *(self._read_one(source, names) for source, _ in self.sources), strict=True
        )
        rows = [numbers for _, numbers in self.sources]
        columns = _end_to_end(as_read, rows)
        parts = [source for source, _ in self.sources if isinstance(source, PartFile)]
        if parts and format_of(parts[0].path, self.options).read_with_pandas:
            index = numbered_from(1, sum(map(len, rows))) if rows[1:] else rows[0]
            for name, cells in _chosen(folder_columns(parts, list(map(len, rows))), names).items():
                columns.setdefault(name, cells.set_axis(index))
        return columns, _end_to_end(texts, rows)

    def _read_one(
        self, source: PartFile | pd.DataFrame, names: list[str]
    ) -> tuple[dict[str, pd.Series], dict[str, pd.Series]]:
        if not isinstance(source, PartFile):
            frame = flattened(source)
        elif (frame := read_with_pandas(source.path, self.options)) is None:
            table = read_raw(source, self.options, replace(self.roles, verbatim=tuple(names)))
            return _inferred(with_settled_names(table, self.roles, known=names), names)
        columns = _chosen(frame, names)
        return columns | _nested(frame, [name for name in names if name not in columns]), {}

    def _forms(
        self, name: str, as_read: pd.Series, tidied: pd.Series
    ) -> tuple[pd.Series, pd.Series | None]:
        """Choose the form to offer a model first, and another in case it cannot take that."""
        options = self.options
        has_text = pd.api.types.infer_dtype(as_read) == "string"
        missing = options.missing
        if missing and (isinstance(missing, list) or _is_listed(name, missing)):
            if (gaps := tidied.isna() & as_read.notna()).any():
                if _is_numeric(tidied):
                    return tidied, as_read if has_text else None
                as_read = as_read.mask(gaps)
        if _is_numeric(tidied) and self.has_decimal_comma and (has_text or as_read.dtype == float):
            return tidied, as_read if has_text else None
        if _is_listed(name, options.text or ()) and _is_numeric(as_read):
            return tidied, as_read
        if pd.api.types.infer_dtype(as_read) == "boolean" and as_read.dtype == object:
            return as_read, as_read.astype(float)
        if tidied.dtype.kind == "M" and as_read.dtype.kind != "M":
            has_offsets = has_text and as_read.str.contains(_WITH_AN_OFFSET).any()
            return as_read, _in_own_zone(as_read) if has_offsets else tidied
        return as_read, None if _is_numeric(as_read) == _is_numeric(tidied) else tidied


def _is_numeric(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iufb"


def _can_restore(cells: pd.Series, dtype: str) -> bool:
    """Tell whether a cast gives the file's numbers back. Long integers lose digits as floats."""
    if cells.dtype.kind == "f" and not dtype.startswith("float"):
        return bool(cells.abs().max() < 2**53)
    return _is_numeric(cells)


def _is_listed(name: str, names: Sequence[str] | dict[str, list[str]]) -> bool:
    return folded(name) in map(folded, names)


def _in_own_zone(text: pd.Series) -> pd.Series | None:
    try:
        return pd.to_datetime(text)
    except ValueError:  # Several offsets do not say in which zone the model learnt its hours.
        return None


def _end_to_end(
    parts: Sequence[dict[str, pd.Series]], rows: list[pd.Index]
) -> dict[str, pd.Series]:
    """Join the columns of several parts, as `pd.concat` does, but keeping categories."""
    if len(parts) == 1:
        return parts[0]
    frames = [pd.DataFrame(part, numbers) for part, numbers in zip(parts, rows, strict=True)]
    frame = pd.concat(frames, ignore_index=True).infer_objects()
    for name in frame:
        pieces = [part[name] for part in parts if name in part]
        if frame[name].dtype != "category" and all(each.dtype == "category" for each in pieces):
            categories = pd.concat([each.cat.categories.to_series() for each in pieces]).unique()
            frame[name] = frame[name].astype(pd.CategoricalDtype(categories))
    return dict(frame.set_axis(numbered_from(1, len(frame))).items())


def _nested(frame: pd.DataFrame, names: list[str]) -> dict[str, pd.Series]:
    """Find the named fields of a frame's objects, with the types that they have there."""
    starts = {folded(name.partition(".")[0]) for name in names if "." in name}
    holders = frame.loc[:, [folded(str(name).partition(".")[0]) in starts for name in frame]]
    table = with_named_fields(from_frame(holders, ""), Roles(named=tuple(names)))
    return {
        name: cells.to_pandas().set_axis(frame.index)
        for name, cells in zip(table.names, table.columns, strict=True)
        if name in names
    }


def _chosen(frame: pd.DataFrame | dict[str, pd.Series], names: list[str]) -> dict[str, pd.Series]:
    """Find columns by the dataset's names for them."""
    exact = {name.strip(PADDING): cells for name, cells in frame.items()}
    loose = {folded(name): cells for name, cells in exact.items()}
    found = {name: exact.get(name, loose.get(folded(name))) for name in names}
    return {name: cells for name, cells in found.items() if cells is not None}


def _inferred(
    table: RawTable, names: list[str]
) -> tuple[dict[str, pd.Series], dict[str, pd.Series]]:
    """Let pandas type the cells that the reader found, whatever titles and notes surround them."""
    columns = pa.table(table.columns, table.names).select(
        [name for name in table.names if name in names]
    )
    written = columns.select([name for name in columns.column_names if is_text(columns[name])])
    as_read = dict(
        from_arrow(columns.drop_columns(written.column_names), date_as_object=False).items()
    )
    for name, cells in as_read.items():
        if pa.types.is_boolean(columns[name].type) and cells.hasnans:
            as_read[name] = cells.astype(np.float64)  # As pandas reads a sheet.
    if written.num_columns:
        buffer = io.BytesIO()
        pyarrow.csv.write_csv(written, buffer, pyarrow.csv.WriteOptions(include_header=False))
        buffer.seek(0)
        frame = pd.read_csv(
            buffer, names=written.column_names, skip_blank_lines=False, low_memory=False
        )
        as_read |= dict(frame.items())
    return (
        {name: cells.set_axis(table.rows) for name, cells in as_read.items()},
        {name: cells.set_axis(table.rows) for name, cells in from_arrow(written).items()},
    )
