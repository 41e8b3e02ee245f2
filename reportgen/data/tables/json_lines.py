"""Reads JSON Lines, and a JSON array of the same objects."""

import io
import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
import pandas as pd

from reportgen.data.tables.content import as_utf8
from reportgen.data.tables.raw import RawTable, TableError, column_of, numbered_from
from reportgen.data.tables.roles import Roles
from reportgen.spec.read_options import ReadSpec


def read_json_lines(content: bytes, source: str, options: ReadSpec, roles: Roles) -> RawTable:
    """Read one row from each JSON object, with a column for every key that occurs."""
    content = as_utf8(content, options.encoding, source)
    numbers, records = _records(content, source)
    for at, record in zip(numbers, records, strict=True):
        if not isinstance(record, dict):
            raise TableError(source, f'row {at} is not an object such as {{"column": 1}}.')
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    columns = [column_of([record.get(key) for record in records], options.decimal) for key in keys]
    return RawTable(source, keys, columns, pd.Index(numbers, dtype="int64"))


def _records(content: bytes, source: str) -> tuple[Sequence[int], list[Any]]:
    """Decode the rows, and give the number of each."""
    if content.lstrip().startswith(b"["):
        records = _decode(content, 1, source)
        return range(1, len(records) + 1), records
    # One call is quickest, but tells no line numbers.
    with suppress(ValueError, msgspec.DecodeError, RecursionError):
        records = msgspec.json.Decoder().decode_lines(content)
        if len(records) == content.count(b"\n", 0, -1) + 1:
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
