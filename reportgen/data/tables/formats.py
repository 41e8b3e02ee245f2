"""Chooses the reader for a file, and checks that it takes the given `read` keys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from reportgen.data.tables.arff_files import arff_with_pandas, read_arff
from reportgen.data.tables.arrays import npy_with_pandas, read_npy
from reportgen.data.tables.cleanup import (
    empty_rows,
    refuse_totals_row,
    without_empty_rows,
    without_repeated_header,
)
from reportgen.data.tables.content import check_memory, read_content, shown, unpacked_name
from reportgen.data.tables.delimited import read_delimited
from reportgen.data.tables.excel import read_excel
from reportgen.data.tables.json_lines import json_with_pandas, read_json_lines
from reportgen.data.tables.parts import PartFile
from reportgen.data.tables.raw import NoRows, RawTable, TableError
from reportgen.data.tables.roles import Roles
from reportgen.data.tables.trec import read_trec
from reportgen.data.tables.typed_sources import open_parquet, parquet_with_pandas, read_parquet
from reportgen.spec.read_options import ReadSpec


@dataclass(frozen=True)
class Format:
    """A file format, with its suffixes, its own `read` keys and its reader."""

    name: str
    suffixes: tuple[str, ...]
    keys: tuple[str, ...]
    read: Callable[[Any, str, ReadSpec, Roles], RawTable]
    read_with_pandas: Callable[[Any, str, ReadSpec], pd.DataFrame] | None = None
    """For a format whose layout leaves nothing to infer, so that pandas finds the same rows."""
    omits_gaps: bool = False
    """A column that is empty in all of a file's rows may be left out of it."""
    content_of: Callable[[Path, str], Any] = read_content
    """Gives what its readers take, which is usually the file's bytes."""


_LAYOUT = ("header", "footer", "names")
# The first also takes every suffix that no other does.
_FORMATS = (
    Format("CSV", (".csv", ".tsv"), ("sep", "quote", "encoding", *_LAYOUT), read_delimited),
    Format("Excel", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), ("sheet", *_LAYOUT), read_excel),
    Format(
        "JSON Lines",
        (".jsonl", ".ndjson", ".json"),
        ("encoding",),
        read_json_lines,
        json_with_pandas,
        omits_gaps=True,
    ),
    Format(
        "Parquet",
        (".parquet", ".pq"),
        (),
        read_parquet,
        parquet_with_pandas,
        content_of=open_parquet,
    ),
    Format("NumPy", (".npy", ".npz"), ("names",), read_npy, npy_with_pandas),
    Format("ARFF", (".arff",), ("encoding",), read_arff, arff_with_pandas),
    _TREC := Format("TREC", (), ("format", "encoding"), read_trec),
)


def read_raw(part: PartFile, options: ReadSpec, roles: Roles) -> RawTable:
    """Read a file's cells, without empty rows and repeated headers."""
    format, source = format_of(part.path, options), shown(part.path)
    table = format.read(format.content_of(part.path, source), source, options, roles)
    if table.unread and empty_rows(table).any():  # Only the other columns tell whether they are.
        return read_raw(part, options, roles.reading_all())
    table = without_repeated_header(without_empty_rows(table, roles))
    if "footer" in format.keys and options.footer is None:
        refuse_totals_row(table)
    return part.with_values(table)


def read_parts(
    parts: list[PartFile], options: ReadSpec, roles: Roles
) -> list[tuple[PartFile, RawTable]]:
    """Read the parts of one table, leaving out those without rows."""
    first = parts[0].path
    for part in parts:
        if _named_format(part.path) != _named_format(first):
            raise TableError(
                shown(part.path),
                f"this is another kind of file than {shown(first)}. Move what is not data, or "
                "choose the parts with a glob such as *.csv.",
            )
    tables, refusals, size = [], [], 0
    roles = replace(roles, part_count=len(parts))
    for part in parts:
        try:
            table = read_raw(part, options, roles)
        except NoRows as refusal:
            refusals.append(refusal)
            continue
        tables.append((part, table))
        size += sum(cells.get_total_buffer_size() for cells in table.columns)
        check_memory(size, table.source)
    if not tables:
        raise refusals[0]
    return tables


def read_with_pandas(path: Path, options: ReadSpec) -> pd.DataFrame | None:
    """Read a file with pandas, indexed by row number. Return None if pandas cannot do it alone."""
    format, source = format_of(path, options), shown(path)
    read = format.read_with_pandas
    try:
        return None if read is None else read(format.content_of(path, source), source, options)
    except ValueError:  # Such as an integer of more than 64 bits in JSON.
        return None


def refuse_unused_keys(options: ReadSpec, used: Sequence[Format], source: str) -> None:
    """Refuse a `read` key that applies to none of the formats in use."""
    for key, value in options:
        takers = [format for format in _FORMATS if key in format.keys]
        if value is not None and takers and not any(format in takers for format in used):
            names = " and ".join(", ".join(format.name for format in takers).rsplit(", ", 1))
            raise TableError(source, f"`read.{key}` applies only to {names} files. Remove it.")


def format_of(path: Path, options: ReadSpec) -> Format:
    """Choose a file's format by `read.format`, or else by its suffix."""
    if options.format == "trec":
        return _TREC
    return _named_format(path) or _FORMATS[0]


def _named_format(path: Path) -> Format | None:
    # pandas suggests data.parquet.gzip for a file that is compressed inside.
    suffix = Path(unpacked_name(path).name.lower().removesuffix(".gzip")).suffix
    return next((format for format in _FORMATS if suffix in format.suffixes), None)
