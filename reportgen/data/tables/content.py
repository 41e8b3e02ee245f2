"""Reads, unpacks and decodes a file's bytes."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from reportgen.data.tables.raw import NoRows, TableError
from reportgen.errors import listed
from reportgen.files import LFS_POINTER
from reportgen.spec import limits


def _open_zip(packed: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not name.startswith("__MACOSX/")
    ]
    if len(names) != 1:
        raise ValueError(f"it must hold one file, but holds {listed(names) or 'none'}")
    return archive.open(names[0])


_BYTES_PER_READ = 2**22
_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
    ".zst": lambda packed: pa.input_stream(packed, compression="zstd"),
}
_UNPACKING_ERRORS = (
    OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile,
)  # fmt: skip


def unpacked_name(path: Path) -> Path:
    """Return a file's name without its compression suffix: `data.csv` for `data.csv.gz`."""
    return Path(path.stem if path.suffix.lower() in _UNPACKERS else path.name)


def shown(path: Path) -> str:
    """Write a path for a message, from the working folder if it lies below that."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def read_content(path: Path, source: str) -> bytes:
    """Read a file's bytes, and unpack them if its suffix says that they are compressed."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        hint = ""
        if not source.isprintable():  # Between double quotes, YAML reads \t as a tab.
            source = repr(source)
            hint = " Put a path with backslashes in 'single quotes', or write it with /."
        raise TableError(source, f"there is no such file.{hint}") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise TableError(source, f"the file cannot be read ({reason}).") from None
    if content.startswith(LFS_POINTER):
        raise TableError(source, "this is a Git LFS pointer, not the data. Run `git lfs pull`.")
    if content and path.suffix.lower() in _UNPACKERS:
        try:
            content = _unpacked(content, path.suffix.lower(), source)
        except _UNPACKING_ERRORS as error:
            raise TableError(source, f"the file cannot be unpacked ({error}).") from None
    if not content:
        raise NoRows(source, "the file is empty.")
    return content


def _unpacked(content: bytes, suffix: str, source: str) -> bytes:
    packed, unpacked = io.BytesIO(content), io.BytesIO()
    with _UNPACKERS[suffix](packed) as stream:
        while block := stream.read(_BYTES_PER_READ):
            unpacked.write(block)
            check_expansion(packed.tell(), unpacked.tell(), source)
    return unpacked.getvalue()


def check_expansion(packed_bytes: int, unpacked_bytes: int, source: str) -> None:
    """Refuse compressed data that expands far more than a real table does, or past memory."""
    check_memory(unpacked_bytes, source)
    if unpacked_bytes > max(limits.BYTES_OF_ANY_EXPANSION, limits.EXPANSION * packed_bytes):
        raise TableError(
            source,
            f"the file expands past the limit of {limits.BYTES_OF_ANY_EXPANSION // 10**6} MB and "
            f"{limits.EXPANSION} times its own size. If it is a real table that fits in memory, "
            "save it as an uncompressed CSV.",
        )


def check_memory(table_bytes: float, source: str) -> None:
    """Refuse a table that would not fit in this machine's memory."""
    if table_bytes > limits.table_bytes():
        raise TableError(
            source,
            f"the table expands to {table_bytes / 10**9:,.1f} GB or more, past the limit of half "
            "this machine's memory. Use fewer rows or columns.",
        )


def as_utf8(content: bytes, encoding: str | None, source: str) -> bytes:
    """Convert text in the given encoding to UTF-8 without a byte order mark."""
    if encoding is None and content.isascii():
        return content
    try:
        return content.decode(encoding or "utf-8").encode().removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise TableError(source, f"`read.encoding` '{encoding}' is not a text encoding.") from None
    except ValueError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise TableError(
            source,
            f"line {line} is not {encoding or 'UTF-8'} text. Save the file as UTF-8, or name its "
            "encoding in `read.encoding`, such as cp1252 or utf-16.",
        ) from None
