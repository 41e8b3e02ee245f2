"""Decides whether a point or a comma is the decimal mark. `1,234` alone does not say."""

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.tables.raw import PADDING, RawTable, any_true, is_text
from reportgen.data.tables.roles import Roles
from reportgen.data.tables.source_column import joined

OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> str:
    group = f"[{OTHER_MARK[mark]} '’]"
    # The second form is the Indian one: 12,34,567.
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})"
    return rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


_PATTERNS = {mark: _number_pattern(mark) for mark in OTHER_MARK}


def is_number_with(text: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    """Mark the cells that are numbers when `mark` is the decimal mark."""
    return pc.match_substring_regex(text, _PATTERNS[mark])


def marks_proved_by(text: pa.ChunkedArray) -> dict[str, int]:
    """Count, for each mark, the cells that are numbers with it and not with the other."""
    if not any(any_true(pc.match_substring(text, mark)) for mark in OTHER_MARK):
        return {}  # Compiling the patterns would be much of the work on a small part.
    point, comma = is_number_with(text, "."), is_number_with(text, ",")
    counts = {".": pc.sum(pc.and_not(point, comma)), ",": pc.sum(pc.and_not(comma, point))}
    return {mark: count.as_py() for mark, count in counts.items() if count.as_py()}


def usual_marks(tables: list[RawTable], roles: Roles) -> list[set[str]]:
    """Find the marks that each file's first rows prove, or else those of files saved alike."""
    proved = [_marks_in(table, roles) for table in tables]
    return [
        own or set().union(*(m for t, m in zip(tables, proved, strict=True) if t.sep == table.sep))
        for table, own in zip(tables, proved, strict=True)
    ]


def _marks_in(table: RawTable, roles: Roles) -> set[str]:
    rows = max(5, 10_000 // max(len(table.columns), 1))
    tops = [
        pc.cast(cells[:rows], pa.string())
        for name, cells in zip(table.names, table.columns, strict=True)
        if is_text(cells) and roles.of(name) not in ("id", "label")
    ]
    marks = {"."} if table.sep and pa.float64() in (c.type for c in table.columns) else set()
    if tops:
        marks.update(marks_proved_by(pc.utf8_trim(joined(tops).combine_chunks(), PADDING)))
    return marks


def point_is_certain(table: RawTable, usual: set[str]) -> bool:
    """Tell whether the point in `1.234` is surely a decimal mark in this file."""
    return usual == {"."} or (not usual and table.sep != ";")


def mark_of(text: pa.Array, table: RawTable, usual: set[str]) -> str | None:
    """Find the mark of one file's column, from its cells or else the file's. None if unclear."""
    has_point, has_comma = pc.match_substring(text, "."), pc.match_substring(text, ",")
    # A sheet's text may lie among true numbers, and those were written out here with a point.
    may_be_mixed = table.sep is None and any_true(pc.and_not(has_point, has_comma))
    proved = marks_proved_by(text)
    is_plain = not any_true(has_point) or point_is_certain(table, usual)
    if is_plain and not proved and not any_true(has_comma):
        return "."
    marks = {max(proved, key=proved.__getitem__)} if proved else usual
    if len(marks) != 1 or (marks == {","} and may_be_mixed):
        return None
    return next(iter(marks))
