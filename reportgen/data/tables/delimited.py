"""Reads CSV and TSV files: with Arrow where each line is one row, else with the csv module."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice

import pandas as pd
import pyarrow as pa

from reportgen.data.tables.backslashes import in_usual_quoting, with_doubled_quotes
from reportgen.data.tables.cleanup import may_end_with_totals
from reportgen.data.tables.codes import may_hold_codes
from reportgen.data.tables.content import as_utf8
from reportgen.data.tables.header import (
    ROWS_SEARCHED,
    Header,
    TopRows,
    count_named,
    find_header,
    is_empty,
    usual_width,
)
from reportgen.data.tables.raw import RawTable, TableError, numbered_from
from reportgen.data.tables.regular_lines import read_regular
from reportgen.data.tables.roles import Roles, folded
from reportgen.data.tables.unused_columns import unused_columns
from reportgen.spec.read_options import ReadSpec

# The comma is last, so that it loses a tie: it also occurs inside numbers.
_SEPARATORS = "\t;|,"
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t -~])"?[\r\n]')
_BLANK_LINE = re.compile(rb"^[\r\n]+", re.MULTILINE)
_DIGIT = re.compile("[0-9]")
_NOT_A_BARE_NUMBER = re.compile(r"^(?!(-?[0-9]+(\.[0-9]*)?(e[-+][0-9]+)?|NA|\?|)$)", re.MULTILINE)
_COMMA_IN_NUMBER = re.compile(r"^[-0-9.]*[0-9],[0-9]+ *$", re.MULTILINE)
_TOP_CHARACTERS = 100_000
_ROWS_PER_BATCH = 20_000


def read_delimited(content: bytes, source: str, options: ReadSpec, roles: Roles) -> RawTable:
    """Find a text file's separator and header, and read its cells."""
    content = as_utf8(content, options.encoding, source)
    if b"\0" in content[:200].partition(b"\n")[0]:
        raise TableError(
            source, "this is not UTF-8 text. If it is UTF-16, set `read.encoding` to utf-16-le."
        )
    if options.footer:
        content = b"".join(content.rstrip().splitlines(keepends=True)[: -options.footer])
    csv.field_size_limit(2**31 - 1)
    lines = _top_lines(content, options)
    sep = options.sep
    if declared := _SEPARATOR_LINE.match(content):
        sep, lines[0] = sep or declared[1].decode(), "\n"
    if sep is None and lines and lines[0].strip() in roles.sets:
        sep = "\t"  # The file is that one column, so any other mark stands between labels.
    sep = sep or max(_SEPARATORS, key=lambda each: _separator_score(_top(lines, each), roles))
    requote: dict[object, Callable[[bytes, str], bytes]] = {
        False: _with_literal_quotes,
        "backslash": with_doubled_quotes,
    }
    rewritten = requote.get(options.quote, in_usual_quoting)(content, sep)
    if rewritten is not content:
        content = rewritten
        lines[bool(declared) :] = _top_lines(content, options)[bool(declared) :]
    top = _top(lines, sep)
    header = find_header(top, options, roles, source)
    start = len("".join(islice(_lines(content), header.line)).encode())
    if roles.are_all_sets(header.names):  # Its blank rows are kept, and a blank line is none.
        content = content[:start] + _BLANK_LINE.sub(b"", content[start:])
    text = [pa.string()] * len(header.names)
    guessed = _guessed_types(top, header, sep, options, roles)
    # Where no types were guessed, any column may be the one that proves the decimal mark.
    unread = _unread(content, header, roles) if guessed else []
    chosen = [at for at, name in enumerate(header.names) if name not in unread]
    if guessed and any(guessed[at] == pa.int64() for at in chosen) and may_hold_codes(content, sep):
        guessed = [pa.string() if kind == pa.int64() else kind for kind in guessed]
    for types in [text] if guessed in (None, text) else [guessed, text]:
        if columns := read_regular(
            content, start, sep, {at: types[at] for at in chosen}, len(types)
        ):
            rows = numbered_from(header.line + 1, len(columns[0]))
            names = [header.names[at] for at in chosen]
            return RawTable(source, names, columns, rows, sep, unread)
    return _read_irregular(content, header, sep, source, options.quote is not None)


def _unread(content: bytes, header: Header, roles: Roles) -> list[str]:
    # Counting lines takes a pass over the file, which is wasted if no length would spare a column.
    if not unused_columns(header.names, len(content), roles) or may_end_with_totals(content):
        return []
    return unused_columns(header.names, content.count(b"\n", 0, -1) + 1 - header.line, roles)


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")


def _with_literal_quotes(content: bytes, sep: str) -> bytes:
    written = io.StringIO()
    rows = csv.reader(_lines(content), delimiter=sep, quoting=csv.QUOTE_NONE)
    csv.writer(written, delimiter=sep).writerows(rows)
    return written.getvalue().encode()


def _records(lines: Iterator[str] | list[str], sep: str) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the first line, last line and cells of each row that is not empty."""
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    last = 0
    for row in reader:
        first, last = last + 1, reader.line_num
        if not is_empty(row):
            yield first, last, row


def _top_lines(content: bytes, options: ReadSpec) -> list[str]:
    stream = _lines(content)
    lines = list(islice(stream, min(int(options.header or 0), len(content)) + 10))
    size = sum(map(len, lines))
    for line in islice(stream, 3 * ROWS_SEARCHED):
        if size > _TOP_CHARACTERS:
            break
        lines.append(line)
        size += len(line)
    return lines


def _top(lines: list[str], sep: str) -> TopRows:
    return {last: row for _, last, row in _records(lines, sep)}


def _separator_score(top: TopRows, roles: Roles) -> tuple[int, float]:
    """Score how well a separator explains the first rows."""
    rows = list(top.values())[:ROWS_SEARCHED]
    width = usual_width(rows)
    named = max((count_named(row, roles) for row in rows), default=0)
    return named, sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0


def _guessed_types(
    top: TopRows, header: Header, sep: str, options: ReadSpec, roles: Roles
) -> list[pa.DataType] | None:
    """Choose number types for columns that start as plain numbers, which is quicker than text."""
    rows = [row for line, row in top.items() if line > header.line]
    if not rows or any(len(row) != len(header.names) for row in rows):
        return None
    if options.missing or options.text or options.date_format or options.decimal == ",":
        return None
    starts = ["\n".join(cells) for cells in zip(*rows, strict=True)]
    if sep == ";" or any(map(_COMMA_IN_NUMBER.search, starts)):
        return None
    of_labels = roles.labels + roles.sets
    as_typed = set(
        map(folded, of_labels + roles.ids + roles.times + roles.ignored + roles.verbatim)
    )
    return [
        pa.string()
        if folded(name) in as_typed or not _are_bare_numbers(start)
        else (pa.float64() if "." in start else pa.int64())
        for name, start in zip(header.names, starts, strict=True)
    ]


def _are_bare_numbers(lines: str) -> bool:
    return bool(_DIGIT.search(lines)) and not _NOT_A_BARE_NUMBER.search(lines)


def _read_irregular(
    content: bytes, header: Header, sep: str, source: str, trusts_quotes: bool
) -> RawTable:
    """Read with the csv module, which takes cells of several lines and finds a fault's line."""
    lines = list(_lines(content))
    width = len(header.names)
    numbers: list[int] = []

    def checked_rows() -> Iterator[list[str]]:
        for first, last, row in _records(lines, sep):
            if last <= header.line:
                continue
            if last > first:
                _check_quotes(lines[first - 1 : last], first, sep, source)
                are_rows = {line.count(sep) for line in lines[first - 1 : last]} == {width - 1}
                if are_rows and width > 1 and not trusts_quotes:
                    raise TableError(
                        source,
                        f"lines {first} to {last} could be rows, or one cell in quotation marks. "
                        "Set `read.quote` to false if those are ordinary characters, or to true.",
                    )
            if len(row) < width or not is_empty(row[width:]):
                raise TableError(
                    source,
                    f"line {first} has {len(row)} cells where {width} are expected, with {sep!r} "
                    "between them. Mend the line, or set `read.sep`, `read.header` (the line of "
                    "the column names) or `read.footer` (how many last lines are not data).",
                )
            numbers.append(first)
            yield row[:width]

    rows = checked_rows()
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while batch := list(islice(rows, _ROWS_PER_BATCH)):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return RawTable(source, header.names, columns, pd.Index(numbers, dtype="int64"), sep)


def _check_quotes(lines: list[str], first: int, sep: str, source: str) -> None:
    """Refuse an unclosed quotation mark, which would join the rows up to the next one."""
    try:
        list(csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True))
    except csv.Error:
        raise TableError(
            source,
            f"line {first} opens a quotation mark that is not closed at the end of a cell. "
            'Put that cell in quotation marks, double those inside it (""), or set '
            "`read.quote` to false if they are ordinary characters.",
        ) from None
