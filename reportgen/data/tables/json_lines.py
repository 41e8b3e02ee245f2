"""Reads JSON Lines, and a JSON array of the same objects."""

import io
import json
from collections.abc import Sequence
from itertools import chain
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa

from reportgen.data.tables.content import as_utf8
from reportgen.data.tables.raw import RawTable, TableError, column_of, numbered_from
from reportgen.data.tables.roles import Roles
from reportgen.spec.read_options import ReadSpec

_BYTES_IN_A_PIECE = 2**21


def read_json_lines(content: bytes, source: str, options: ReadSpec, roles: Roles) -> RawTable:
    """Read one row from each JSON object, with a column for every key that occurs."""
    content = as_utf8(content, options.encoding, source)
    if (by_key := _in_pieces(content, options.decimal)) is not None:
        rows = numbered_from(1, content.count(b"\n", 0, -1) + 1)
        return RawTable(source, list(by_key), list(by_key.values()), rows)
    numbers, records = _records(content, source)
    for at, record in zip(numbers, records, strict=True):
        if not isinstance(record, dict):
            raise TableError(source, f'row {at} is not an object such as {{"column": 1}}.')
    by_key = _columns(records, options.decimal)
    return RawTable(source, list(by_key), list(by_key.values()), pd.Index(numbers, dtype="int64"))


def _columns(records: list[Any], decimal: str | None) -> dict[str, pa.ChunkedArray]:
    keys = dict.fromkeys(chain.from_iterable(records))
    return {key: column_of([record.get(key) for record in records], decimal) for key in keys}


def _in_pieces(content: bytes, decimal: str | None) -> dict[str, pa.ChunkedArray] | None:
    """Read some lines at a time, as Python's objects take many times the room of their text.

    Return None unless each line is an object, and all pieces give a column the same type.
    """
    decoder, pieces, start = msgspec.json.Decoder(dict), [], 0
    while start < len(content):
        end = content.find(b"\n", start + _BYTES_IN_A_PIECE) + 1 or len(content)
        try:
            records = decoder.decode_lines(content[start:end])
        except (ValueError, msgspec.DecodeError, RecursionError):
            return None
        if len(records) != content.count(b"\n", start, end - 1) + 1:
            return None
        pieces.append((len(records), _columns(records, decimal)))
        start = end
    joined = {}
    for key in dict.fromkeys(key for _, columns in pieces for key in columns):
        types = {columns[key].type for _, columns in pieces if key in columns} - {pa.null()}
        if len(types) > 1:
            return None
        kind = next(iter(types), pa.null())
        parts = [
            own[key].chunks if key in own and own[key].type == kind else [pa.nulls(count, kind)]
            for count, own in pieces
        ]
        joined[key] = pa.chunked_array(list(chain.from_iterable(parts)), kind)
    return joined or None


def _records(content: bytes, source: str) -> tuple[Sequence[int], list[Any]]:
    """Decode the rows, and give the number of each."""
    if content.lstrip().startswith(b"["):
        records = _decode(content, 1, source)
        return range(1, len(records) + 1), records
    lines = {at: line for at, line in enumerate(content.splitlines(), 1) if line.strip()}
    return list(lines), [_decode(line, at, source) for at, line in lines.items()]


def json_with_pandas(content: bytes, source: str, options: ReadSpec) -> pd.DataFrame:
    """Read the same objects with pandas, indexed by row number."""
    content = as_utf8(content, options.encoding, source)
    if content.lstrip().startswith(b"["):
        frame = pd.read_json(io.BytesIO(content), convert_axes=False)
        return frame.set_axis(numbered_from(1, len(frame)))
    lines = {at: line for at, line in enumerate(content.splitlines(), 1) if line.strip()}
    array = b"[" + b",".join(lines.values()) + b"]"
    return pd.read_json(io.BytesIO(array), convert_axes=False).set_axis(list(lines))


def _decode(text: bytes, line: int, source: str) -> Any:
    try:
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            # Slower, but it takes the NaN that Python writes, and places a fault.
            return json.loads(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise TableError(
            source,
            f"line {line} is not valid JSON ({getattr(error, 'msg', error)}). "
            "Each line must hold one whole object.",
        ) from None
