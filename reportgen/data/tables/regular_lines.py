"""Reads, with Arrow, a CSV in which each line is one whole row."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.csv

from reportgen.data.tables.raw import SHEET_ERRORS
from reportgen.data.tables.source_column import GAP_MARKS, spellings

_BYTES_PER_BLOCK = 2**21


def read_regular(
    content: bytes, start: int, sep: str, types: dict[int, pa.DataType], width: int
) -> list[pa.ChunkedArray] | None:
    """Read some columns, by position.

    Return None unless each line is one whole row with cells of these types.
    """
    quoted = content.find(b'"', start) >= 0
    if sep == " " or (quoted and content.find(f'{sep} "'.encode(), start) >= 0):
        return None
    keys = [str(position) for position in range(width)]
    # Each block gives each column a chunk, so wide files need large blocks.
    block_size = min(max(_BYTES_PER_BLOCK, width * _BYTES_PER_BLOCK // 128), 2**28)
    settings = (
        pyarrow.csv.ReadOptions(column_names=keys, block_size=block_size),
        pyarrow.csv.ParseOptions(
            delimiter=sep, newlines_in_values=quoted, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            column_types={keys[at]: kind for at, kind in types.items()},
            include_columns=[keys[at] for at in types],
            null_values=["", *SHEET_ERRORS, *spellings(GAP_MARKS)],
            check_utf8=False,
        ),
    )
    # Arrow splits all that it is given into cells before it converts any, which takes much memory.
    pieces = _pieces(content, start, 4 * pa.cpu_count() * block_size)
    try:
        table = pa.concat_tables(pyarrow.csv.read_csv(piece, *settings) for piece in pieces)
    except pa.ArrowInvalid:
        return None
    if quoted and table.num_rows != content.count(b"\n", start, -1) + 1:
        return None
    return list(table.columns)


def _pieces(content: bytes, start: int, size: int) -> Iterator[pa.BufferReader]:
    """Cut a text into pieces of about some size, each ending with a line that closes its quotes."""
    while True:
        end = content.find(b"\n", start + size) + 1
        while end and content.count(b'"', content.rfind(b"\n", 0, end - 1) + 1, end) % 2:
            end = content.find(b"\n", end) + 1
        yield pa.BufferReader(pa.py_buffer(content)[start : end or None])
        if end in (0, len(content)):
            return
        start = end
