"""Reads TREC's files of judgements (qrels) and of runs, which have no header."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.data.tables.content import as_utf8, read_content, shown
from reportgen.data.tables.raw import NoRows, RawTable, TableError, cast_or_none
from reportgen.data.tables.roles import Roles
from reportgen.spec.read_options import ReadSpec
from reportgen.threads import in_threads


@dataclass(frozen=True)
class _Layout:
    written: str
    columns: dict[str, int]
    """The fields that are data, each with its place in a line."""


_LAYOUTS = {
    4: _Layout("QUERY 0 ITEM RELEVANCE", {"query": 0, "item": 2, "relevance": 3}),
    6: _Layout("QUERY Q0 ITEM RANK SCORE NAME", {"query": 0, "item": 2, "rank": 3, "score": 4}),
}
_NUMBER_TYPES = {"relevance": pa.int64(), "rank": pa.int64(), "score": pa.float64()}
_BLOCK_BYTES, _BYTES_IN_A_CELL = 2**18, 5
_LINE = re.compile(rb"[^\s,]+\s+(Q?0|[0-9.]+)\s+\S+\s+-?[0-9]+(\s+[-+.0-9eE]+\s+\S+)?")


def fields_in_line(path: Path) -> int | None:
    """Count the fields of a file whose first lines are plainly TREC's: 4 or 6. Else give None."""
    if not path.is_file() or path.suffix.lower() == ".csv":
        return None
    start = read_content(path, shown(path))[:4096].removeprefix(b"\xef\xbb\xbf")
    lines = [line.strip() for line in start.splitlines()[:10]]
    lines = [line for line in lines if line and not line.startswith(b"#")]
    counts = {len(line.split()) for line in lines}
    return counts.pop() if len(counts) == 1 and all(map(_LINE.fullmatch, lines)) else None


def read_trec(content: bytes, source: str, options: ReadSpec, roles: Roles) -> RawTable:
    """Split each line at its spaces and tabs. The number of fields tells judgements from a run."""
    content = as_utf8(content, options.encoding, source)
    cells = len(content) // _BYTES_IN_A_CELL
    marks, counts, parts = zip(*in_threads(_split, _blocks(content), cells), strict=True)
    numbers = np.flatnonzero(np.concatenate(marks)) + 1
    if not len(numbers):
        raise NoRows(source, "there are no rows of data.")
    layout = _layout_of(np.concatenate(counts), numbers, source)
    columns = in_threads(partial(_column, parts), layout.columns, cells)
    return RawTable(source, list(layout.columns), columns, pd.Index(numbers))


def _blocks(content: bytes) -> Iterator[bytes]:
    """Cut text into blocks of whole lines, without the line breaks between them."""
    start = 0
    while (end := content.find(b"\n", start + _BLOCK_BYTES)) > 0:
        yield content[start:end]
        start = end + 1
    yield content[start:]


def _split(block: bytes) -> tuple[NDArray[np.bool_], NDArray[np.int32], dict[str, pa.Array]]:
    """Tell which lines are data, count the fields of those, and pick out their columns.

    There are no columns unless all the lines fit one layout.
    """
    lines = pc.ascii_trim_whitespace(
        pc.split_pattern(pa.array([block]).view(pa.string()), "\n").flatten()
    )
    is_data = pc.and_not(pc.not_equal(lines, ""), pc.starts_with(lines, "#"))
    fields = pc.ascii_split_whitespace(lines.filter(is_data))
    counts, columns = np.asarray(pc.list_value_length(fields)), {}
    if len(counts) and (counts == counts[0]).all() and (layout := _LAYOUTS.get(counts[0])):
        starts, cells = np.asarray(fields.offsets[:-1]), fields.values
        columns = {name: cells.take(starts + at) for name, at in layout.columns.items()}
    return np.asarray(is_data), counts, columns


def _layout_of(counts: NDArray[np.int32], numbers: NDArray[np.intp], source: str) -> _Layout:
    """Choose the layout by the first line's number of fields, and refuse a line with another."""
    if (layout := _LAYOUTS.get(counts[0])) is None:
        raise TableError(
            source,
            f"line {numbers[0]} has {counts[0]} fields. In TREC's format, a judgement is "
            f"{_LAYOUTS[4].written}, and a line of a run is {_LAYOUTS[6].written}.",
        )
    if (is_odd := counts != counts[0]).any():
        raise TableError(
            source,
            f"line {numbers[is_odd.argmax()]} has {counts[is_odd.argmax()]} fields, not the "
            f"{counts[0]} of {layout.written}. No field may be empty or hold a space.",
        )
    return layout


def _column(parts: Sequence[dict[str, pa.Array]], name: str) -> pa.ChunkedArray:
    """Join the blocks of one column. Numbers are parsed here, as a point is always their mark."""
    cells = pa.chunked_array([part[name] for part in parts if part])
    numbers = cast_or_none(cells, _NUMBER_TYPES[name]) if name in _NUMBER_TYPES else None
    return cells if numbers is None else numbers
