"""Turns files, or a user's DataFrame, into typed frames."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.tables.cleanup import with_settled_names, without_empty_rows
from reportgen.data.tables.column_types import merged, typed
from reportgen.data.tables.content import shown
from reportgen.data.tables.decimal_marks import usual_marks
from reportgen.data.tables.declared import Declared
from reportgen.data.tables.formats import format_of, read_parts, refuse_unused_keys
from reportgen.data.tables.label_lists import label_lists
from reportgen.data.tables.marks import holds_lists_of_marks, with_words_as_numbers
from reportgen.data.tables.number_lists import holds_lists, number_lists
from reportgen.data.tables.offsets import utc_offsets
from reportgen.data.tables.originals import Original
from reportgen.data.tables.parts import PartFile, parts_of, refuse_shared_parts, with_same_columns
from reportgen.data.tables.raw import (
    PADDING,
    RawTable,
    TableError,
    all_true,
    is_number,
    numbered_from,
)
from reportgen.data.tables.roles import Roles, folded
from reportgen.data.tables.source_column import SourceColumn, joined
from reportgen.data.tables.typed_sources import from_frame, open_parquet, read_parquet
from reportgen.data.tables.typed_tables import TypedCells, TypedTable
from reportgen.data.tables.unused_columns import matcher, unused_columns
from reportgen.errors import did_you_mean
from reportgen.spec.read_options import ReadSpec
from reportgen.threads import in_threads

_Parts = Sequence[tuple[PartFile | pd.DataFrame, RawTable]]
"""What one table is made of, each with its cells: a DataFrame, a file, or several files."""


def read_files(paths: Sequence[Path], options: ReadSpec, roles: Roles) -> list[TypedTable]:
    """Read and type each file, or folder or glob of parts. A column has one type in all."""
    parts = {path: parts_of(path.absolute()) for path in paths}
    refuse_shared_parts(parts)
    formats = [format_of(own[0].path, options) for own in parts.values()]
    refuse_unused_keys(options, formats, ", ".join(map(shown, paths)))
    cells = _typed_cells(
        [read_parts(parts[path], options, roles) for path in paths], options, roles
    )
    tables = [each.as_table(roles) for each in cells]
    pa.default_memory_pool().release_unused()
    return tables


def read_tables(paths: Sequence[Path], options: ReadSpec, roles: Roles) -> list[pd.DataFrame]:
    """Read a typed frame from each file, indexed by row number."""
    return [table.frame for table in read_files(paths, options, roles)]


def read_columns(original: Original, names: Sequence[str]) -> pd.DataFrame:
    """Read some columns that were left in a table's Parquet files, as if with the others."""
    options, roles = original.options, original.roles.reading_all()
    parts = []
    for part, rows in original.sources:
        assert isinstance(part, PartFile)
        source = shown(part.path)
        table = read_parquet(open_parquet(part.path, source), source, options, roles, names)
        parts.append(
            (part, table if table.rows.equals(rows) else table.keeping(table.rows.isin(rows)))
        )
    for part in original.changed_files:
        raise TableError(shown(part.path), "this file changed while it was in use. Build again.")
    frame = _typed_cells([parts], options, roles, earlier=original)[0].as_table(roles).frame
    by_key = {folded(name): name for name in frame}
    return frame[[by_key[folded(name)] for name in names]].set_axis(names, axis=1)


def tidy_frame(
    frame: pd.DataFrame, roles: Roles, source: str, options: ReadSpec | None = None
) -> TypedTable:
    """Make a typed copy of a user's DataFrame, with a named index as a column."""
    return tidy_frames({source: frame}, roles, options or ReadSpec.model_validate({}))[0]


def tidy_frames(
    frames: dict[str, pd.DataFrame], roles: Roles, options: ReadSpec
) -> list[TypedTable]:
    """Make a typed copy of each named DataFrame. A column has one type in all."""
    refuse_unused_keys(options, [], next(iter(frames)))
    raw = [
        [(frame.copy(deep=False), without_empty_rows(from_frame(frame, source), roles))]
        for source, frame in frames.items()
    ]
    return [each.as_table(roles) for each in _typed_cells(raw, options, roles)]


def _typed_cells(
    raw: Sequence[_Parts], options: ReadSpec, roles: Roles, earlier: Original | None = None
) -> list[TypedCells]:
    """Type each table's columns. They may be a few more of a table that was read `earlier`."""
    tables = _settled(raw, options, roles)
    names = list(dict.fromkeys(name for table in tables for name in table.names))
    if earlier is None:
        skipped = [name for table in tables for name in table.unread]
        _refuse_unknown_columns(options, names + skipped, tables[0].source)
    # A column's numbers must not depend on which others are read with it.
    marks = earlier.decimal_marks if earlier else usual_marks(tables, roles)
    unused = set(unused_columns(names, sum(len(table.rows) for table in tables), roles))
    tables = [table.without(unused) for table in tables]
    places: dict[str, dict[int, pa.ChunkedArray]] = {}
    for position, table in enumerate(tables):
        for name, cells in zip(table.names, table.columns, strict=True):
            places.setdefault(name, {})[position] = cells
    quantities = {folded(name) for name in (*roles.quantities, *(options.numbers or ()))}

    is_plain = roles.lenient and not (options.missing or options.text)
    scores = matcher(list(roles.patterns) if is_plain else [])

    def typed_parts(name: str) -> dict[int, pa.ChunkedArray]:
        parts = places[name]
        # A network's outputs are most of their table, and would take twice the room as doubles.
        is_score = name not in roles.by_name and scores.fullmatch(folded(name))
        if is_score and all(map(_are_finite_singles, parts.values())):
            return parts
        has_lists = name in roles.lists and any(map(holds_lists, parts.values()))
        if name in roles.marks:
            parts = {
                at: with_words_as_numbers(SourceColumn(name, "number", [tables[at]], part, options))
                for at, part in parts.items()
            }
            has_lists = any(map(holds_lists_of_marks, parts.values()))
        if has_lists:
            return {
                at: number_lists(SourceColumn(name, "number", [tables[at]], part, options))
                for at, part in parts.items()
            }
        if roles.of(name) == "set":
            parts = {
                at: label_lists(SourceColumn(name, "set", [tables[at]], part, options))
                for at, part in parts.items()
            }
        cells = merged(list(parts.values()), options.decimal)
        holders = [tables[at] for at in parts]
        is_quantity = folded(name) in quantities
        column = SourceColumn(
            name, roles.of(name), holders, cells, options, is_quantity, name in roles.answers
        )
        cells = typed(column, [marks[at] for at in parts], roles.lenient)
        if name in roles.text_ids and pa.types.is_floating(cells.type):
            cells = column.text
        return {at: cells[span] for at, (_, span) in zip(parts, column.spans(), strict=True)}

    size = sum(len(table.rows) * len(table.names) for table in tables)
    columns = dict(zip(places, in_threads(typed_parts, places, size), strict=True))
    typed_tables, end = [], 0
    for parts in raw:
        start, end = end, end + len(parts)
        own, positions = tables[start:end], range(start, end)
        rows = numbered_from(1, sum(len(table.rows) for table in own)) if own[1:] else own[0].rows
        cells = {name: joined([columns[name][at] for at in positions]) for name in own[0].names}
        is_comma_proved = any(tables[at].sep is not None and marks[at] == {","} for at in positions)
        has_comma = options.decimal == "," if options.decimal else is_comma_proved
        sources = [(source, table.rows) for source, table in parts]
        plain = {} if options.missing else _plain_numbers(own)
        offsets = {
            name: utc_offsets([places[name][at] for at in positions], rows)
            for name in cells.keys() & roles.local_times
        }
        categories = {
            name: found
            for name, column in cells.items()
            if roles.of(name) == "feature" and folded(name) not in quantities
            if (found := Declared.of([places[name][at] for at in positions], column))
        }
        original = Original(
            sources, options, roles, has_comma, plain, marks[start:end], offsets, categories
        )
        typed_tables.append(TypedCells(cells, rows, original, own[0].unread))
    return typed_tables


def _are_finite_singles(cells: pa.ChunkedArray) -> bool:
    return cells.type == pa.float32() and not cells.null_count and all_true(pc.is_finite(cells))


def _settled(raw: Sequence[_Parts], options: ReadSpec, roles: Roles) -> list[RawTable]:
    """List all tables' parts, with a column spelled alike in all, and in each part of a table."""
    tables: list[RawTable] = []
    known: dict[str, None] = {}
    # A column that one file left unread is used from none.
    skipped = {name for parts in raw for _, table in parts for name in table.unread}
    unread = {folded(name.strip(PADDING)) for name in skipped}
    for parts in raw:
        own = []
        for _, table in parts:
            table = with_settled_names(table, roles, known)
            own.append(table.without({name for name in table.names if folded(name) in unread}))
            known |= dict.fromkeys(own[-1].names)
        first = parts[0][0]
        omits_gaps = isinstance(first, PartFile) and format_of(first.path, options).omits_gaps
        tables += with_same_columns(own, roles, omits_gaps)
    return tables


def _plain_numbers(parts: list[RawTable]) -> dict[str, str]:
    """Find the type of each column that is just numbers, of one type in all of a table's parts."""
    first, *others = (
        {*table.number_types.items()}
        | {
            (name, "int64" if pa.types.is_integer(cells.type) else "float64")
            for name, cells in zip(table.names, table.columns, strict=True)
            if table.sep and is_number(cells) and not cells.null_count
        }
        for table in parts
    )
    return dict(first.intersection(*others))


def _refuse_unknown_columns(options: ReadSpec, names: list[str], source: str) -> None:
    by_column = {
        key: value
        for key, value in options
        if isinstance(value, dict) or (key in ("text", "numbers") and value)
    }
    for key, entries in by_column.items():
        for name in entries:
            if folded(name) not in map(folded, names):
                raise TableError(
                    source,
                    f"`read.{key}` names {name!r}, but there is no such column. "
                    + did_you_mean(name, names),
                )
