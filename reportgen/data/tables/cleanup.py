"""Drops what is not data from a raw table, and settles its column names."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.data.tables.nested import with_named_fields
from reportgen.data.tables.raw import (
    PADDING,
    UNNAMED,
    NoRows,
    RawTable,
    TableError,
    cast_or_none,
    is_blank,
    is_text,
    trimmed,
)
from reportgen.data.tables.roles import Roles, folded
from reportgen.data.tables.text_values import without_exponents

_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|sum|summe|gesamt(ergebnis|summe)?|total (général|general)|totale|"
    r"totaal|合计|合計|итого):?"
)
_LAST_ROWS = 4


def without_empty_rows(table: RawTable, roles: Roles | None = None) -> RawTable:
    """Drop the rows in which every cell is blank. Refuse a table that has no others."""
    if roles and len(table.rows) and roles.are_all_sets(table.names):
        return table  # Such a row has no label, and was given none.
    empty = empty_rows(table)
    if empty.all():
        raise NoRows(table.source, "there are no rows of data.")
    return table.keeping(~empty) if empty.any() else table


def empty_rows(table: RawTable) -> NDArray[np.bool_]:
    """Mark the rows in which every cell is blank."""
    empty = np.ones(len(table.rows), dtype=bool)
    # A full column of numbers ends the search at once.
    for cells in sorted(table.columns, key=lambda cells: (cells.null_count, is_text(cells))):
        if not empty.any():
            break
        empty &= is_blank(cells)
    return empty


def without_repeated_header(table: RawTable) -> RawTable:
    """Drop rows that repeat the header, as files that were joined end to end have."""
    is_header = np.full(len(table.rows), len(table.names) > 1 and all(map(is_text, table.columns)))
    for name, cells in zip(table.names, table.columns, strict=True):
        if not is_header.any():
            return table
        is_name = pc.equal(
            pc.utf8_trim(cells, PADDING), name.encode(errors="replace").decode().strip(PADDING)
        )
        is_header &= np.asarray(pc.fill_null(is_name, False))
    return without_empty_rows(table.keeping(~is_header)) if is_header.any() else table


def may_end_with_totals(content: bytes) -> bool:
    """Tell whether a word such as Total is in the last lines of a text."""
    start = len(content)
    for _ in range(_LAST_ROWS + 1):
        start = max(content.rfind(b"\n", 0, start), 0)
    return bool(_TOTAL.search(content[start:].decode().casefold()))


def refuse_totals_row(table: RawTable) -> None:
    """Refuse a table if one of its last rows starts with a word such as Total."""
    for back in range(min(_LAST_ROWS, len(table.rows)), 0, -1):
        for cells in table.columns:
            cell = cells[-back]
            first = str(cell.as_py() or "").strip(PADDING) if is_text(cells) else cell.is_valid
            is_total = isinstance(first, str) and _TOTAL.fullmatch(first.casefold())
            if is_total and pc.sum(pc.equal(trimmed(cells), first)).as_py() == 1:
                raise TableError(
                    table.source,
                    f"row {table.rows[-back]} starts with {first!r}, so it may hold totals. Set "
                    f"`read.footer` to {table.rows[-1] - table.rows[-back] + 1} to leave it out, "
                    "or to 0 if it is data.",
                )
            if first:
                break


def with_settled_names(table: RawTable, roles: Roles, known: Iterable[str]) -> RawTable:
    """Give columns unique names, spelled as in the spec or `known`, and drop a saved index."""
    table = with_named_fields(table, roles)
    kept: list[tuple[str, pa.ChunkedArray]] = []
    for position, (name, cells) in enumerate(zip(table.names, table.columns, strict=True), 1):
        name = name.encode(errors="replace").decode().strip(PADDING)
        if UNNAMED.fullmatch(name):
            is_index = name.startswith("__") or (not kept and _is_whole_numbers(cells))
            name = name or f"column_{position}"
            # In a file without any names, the first column is data like the others.
            spare = any(table.names) and (is_index or is_blank(cells).all())
            if spare and name not in roles.by_name:
                continue
        kept.append((name, cells))
    names = _respelled([name for name, _ in kept], roles, known)
    columns: dict[str, pa.ChunkedArray] = {}
    for name, (_, cells) in zip(names, kept, strict=True):
        if name in columns and roles.of(name) != "ignored" and not _are_same(columns[name], cells):
            raise TableError(
                table.source,
                f"{names.count(name)} columns are named {name!r}, and their cells differ. Rename "
                "them, or name every column in `read.names`.",
            )
        columns.setdefault(name, cells)
    unread = _respelled([name.strip(PADDING) for name in table.unread], roles, known)
    return replace(table, names=list(columns), columns=list(columns.values()), unread=unread)


def _are_same(one: pa.ChunkedArray, other: pa.ChunkedArray) -> bool:
    # As text, since NaN does not equal itself.
    texts = [cast_or_none(cells, pa.string()) for cells in (one, other)]
    if texts[0] is None or texts[1] is None:
        return bool(one.equals(other))
    return bool(trimmed(texts[0]).equals(trimmed(texts[1])))


def _is_whole_numbers(cells: pa.ChunkedArray) -> bool:
    cells = without_exponents(trimmed(cells)) if is_text(cells) else cells
    return cast_or_none(cells, pa.int64()) is not None


def _respelled(names: list[str], roles: Roles, known: Iterable[str]) -> list[str]:
    wanted, present = dict.fromkeys([*roles.by_name, *known]), set(names)
    absent = {folded(name): name for name in reversed(wanted) if name not in present}
    return [name if name in wanted else absent.get(folded(name), name) for name in names]
