"""Takes a folder or a glob of part files as one table, as Spark, Dask and Arrow write them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from reportgen.data.tables.content import shown
from reportgen.data.tables.raw import RawTable, TableError
from reportgen.data.tables.roles import Roles, folded
from reportgen.errors import listed
from reportgen.files import Stamp, stamp_of, table_parts

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


@dataclass(frozen=True)
class PartFile:
    """One file of a table, with the values that its `col=value` folders give."""

    path: Path
    values: dict[str, str | None] = field(default_factory=dict)
    stamp: Stamp | None = None
    """From before it was read."""

    def with_values(self, table: RawTable) -> RawTable:
        """Add a column for each value, unless the file has that column itself."""
        present = set(map(folded, table.names)) if self.values else set()
        added = {
            name: pa.chunked_array([pa.repeat(pa.scalar(value, pa.string()), len(table.rows))])
            for name, value in self.values.items()
            if folded(name) not in present
        }
        names, columns = [*table.names, *added], [*table.columns, *added.values()]
        return replace(table, names=names, columns=columns)


def parts_of(path: Path) -> list[PartFile]:
    """List the parts of a folder or a glob in order. Any other path is its own only part."""
    try:
        files = table_parts(path)
    except (OSError, ValueError):  # Reading it gives the reason.
        return [PartFile(path)]
    if not files:
        if path.is_dir():
            raise TableError(shown(path), "this folder holds no data file.")
        return [PartFile(path)]
    _refuse_logged_table(files)
    parts = [PartFile(file, _folder_values(name), stamp_of(file)) for name, file in files.items()]
    for part in parts:
        if part.values.keys() != parts[0].values.keys():
            theirs, ours = (listed(list(each.values)) or "none" for each in (parts[0], part))
            raise TableError(
                shown(part.path),
                f"its folders give other columns ({ours}) than those of {shown(parts[0].path)} "
                f"({theirs}). Move it, or choose the parts with a glob.",
            )
    return parts


def _folder_values(name: str) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in PurePosixPath(name).parts[:-1])
    return {
        unquote(column): None if value == _NO_VALUE else unquote(value)
        for column, equals, value in pairs
        if column and equals
    }


def _refuse_logged_table(files: dict[str, Path]) -> None:
    name, file = next(iter(files.items()))
    for folder in file.parents[: len(PurePosixPath(name).parts)]:
        for log, kind in _LOGS.items():
            if (folder / log).is_dir():
                raise TableError(
                    shown(folder),
                    f"this is a {kind} table, whose files may hold rows that were deleted or "
                    "replaced. Export it as plain Parquet, or read it with a `loader`.",
                )


def refuse_shared_parts(tables: dict[Path, list[PartFile]]) -> None:
    """Refuse a file that is in two tables, as when a glob of training rows takes the test file."""
    files = {path: {part.path.resolve() for part in parts} for path, parts in tables.items()}
    for one, other in combinations(files, 2):
        if files[one] != files[other] and (both := files[one] & files[other]):
            raise TableError(
                shown(min(both)),
                f"this file is in both {shown(one)} and {shown(other)}, so its rows would be used "
                "twice. Move it, or choose the parts with a narrower glob.",
            )


def with_same_columns(
    tables: Sequence[RawTable], roles: Roles, omits_gaps: bool
) -> Sequence[RawTable]:
    """Give all parts the same columns, and refuse a part that lacks one which may be used.

    A format such as JSON `omits_gaps`, so there a column that a part lacks is empty, unless
    the part has no column in common with the first.
    """
    holders = {name: table for table in tables for name in table.names}
    if all(len(table.names) == len(holders) for table in tables):
        return tables
    filled = []
    for table in tables:
        absent = [name for name in holders if name not in table.names]
        used = [name for name in absent if roles.of(name) != "ignored"]
        is_unrelated = set(table.names).isdisjoint(tables[0].names)
        if used and (is_unrelated or not omits_gaps):
            raise TableError(
                table.source,
                f"this part lacks the column {used[0]!r}, which {holders[used[0]].source} has. "
                "Give all parts the same columns, choose the parts with a glob, or list the "
                "column under the dataset's `drop`.",
            )
        gaps = [pa.chunked_array([pa.nulls(len(table.rows), pa.string())]) for _ in absent]
        filled.append(replace(table, names=table.names + absent, columns=table.columns + gaps))
    return filled


def folder_columns(parts: Sequence[PartFile], counts: Sequence[int]) -> dict[str, pd.Series]:
    """Make the columns of `col=value` folders as pandas does: categories, of integers or text."""
    columns = {}
    by_name = sorted(range(len(parts)), key=lambda at: parts[at].path.as_posix())
    for name in parts[0].values:
        values = pd.Series([part.values[name] for part in parts])
        if all(value.removeprefix("-").isdecimal() for value in values.dropna()):
            values = pd.to_numeric(values)
        categories = values[by_name].dropna().unique()
        columns[name] = values.astype(pd.CategoricalDtype(categories)).repeat(counts)
    return columns


def refuse_unclear_order(predictions: Path, data: Path | None) -> None:
    """Refuse to pair rows by position where parts may not be in the order that was meant."""
    ours, theirs = parts_of(predictions), parts_of(data) if data else []
    if [part.values for part in ours] == [part.values for part in theirs]:
        return  # They are cut alike, so each part meets its own.
    paths = [part.path.as_posix() for part in theirs]
    if ours[0].values and len(ours) > 1:
        reason = "these rows were regrouped into `col=value` folders"
    elif data and paths != sorted(paths):
        reason = f"the parts of {shown(data)} have one order as text, and another as numbers"
    else:
        return
    raise TableError(shown(predictions), f"`match: order` is unsafe, as {reason}. Join on an id.")
