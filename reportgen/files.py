"""Finds and hashes files, and writes files atomically."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from glob import iglob
from pathlib import Path, PurePosixPath

from xxhash import xxh3_128

PARTIAL_SUFFIX = ".reportgen-partial"
LFS_POINTER = b"version https://git-lfs"
_CHUNK_BYTES = 2**20
_SETTLING_NS = 3 * 10**9
"""File systems keep times in steps of up to two seconds, so a newer file may change unseen."""
BY_PRODUCTS = frozenset({"__pycache__", ".git", ".reportgen", ".ipynb_checkpoints", ".DS_Store"})
"""What tools leave in a folder, and no result depends on."""
# Hidden files, the markers and logs of Spark and Hadoop, Excel's locks, and notes.
_NOT_A_PART = re.compile(r"\..*|_[^=]*|~\$.*|.*_\$folder\$|.*\.md|thumbs\.db|desktop\.ini", re.I)


def digest(*parts: bytes | memoryview | str | float | None) -> str:
    """Hash a sequence of values, so that no other sequence gives the same text."""
    hasher = hashlib.sha256()
    for part in parts:
        data = memoryview(part if isinstance(part, bytes | memoryview) else repr(part).encode())
        hasher.update(data.nbytes.to_bytes(8))
        hasher.update(data)
    return hasher.hexdigest()


def file_digest(path: Path) -> str | None:
    """Hash a file's bytes to tell whether it has changed; None where there is no file to read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, xxh3_128).hexdigest()
    except OSError:
        return None


@dataclass(frozen=True)
class Stamp:
    """Holds what a file system says of a file, which tells whether it was written to since."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int = field(compare=False)
    """It cannot be set back, but also moves with the file's permissions and links."""


def stamp_of(path: Path) -> Stamp | None:
    """Return a file's stamp; None where there is no file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class FileDigests:
    """Hashes files for one build. A file is read again only if it may have been written to."""

    def __init__(self) -> None:
        self._known: dict[tuple[Path, Stamp, int], str | None] = {}

    def __call__(self, path: Path) -> str | None:
        """Hash a file as `file_digest` does."""
        stamp = stamp_of(path)
        if (
            stamp is None
            or time.time_ns() - max(stamp.modified_ns, stamp.changed_ns) < _SETTLING_NS
        ):
            return file_digest(path)
        if (key := (path, stamp, stamp.changed_ns)) not in self._known:
            self._known[key] = file_digest(path)
        return self._known[key]


def is_lfs_pointer(path: Path) -> bool:
    """Tell whether a file is the few lines that Git LFS leaves in place of its content."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(LFS_POINTER)) == LFS_POINTER


def with_unix_newlines(content: bytes) -> bytes:
    """Turn Windows line endings into Unix ones. As in git, content with a NUL is not text."""
    is_unchanged = b"\r" not in content or b"\0" in content  # One byte is far quicker to look for.
    return content if is_unchanged else content.replace(b"\r\n", b"\n")


def text_digest(path: Path) -> str | None:
    """Hash a file for a stored report: by SHA-256, and alike whichever line endings git gave it."""
    hasher = hashlib.sha256()
    try:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES) + file.readline():
                if b"\0" in chunk:
                    file.seek(0)
                    return hashlib.file_digest(file, "sha256").hexdigest()
                hasher.update(with_unix_newlines(chunk))
    except OSError:
        return None
    return hasher.hexdigest()


def files_matching(path: Path) -> dict[str, Path]:
    """List a file, the files below a folder, or those that a glob matches, by relative name.

    A name that exists is never read as a glob. A single file has the name '.'.
    """
    base = next(above for above in (path, *path.parents) if above.exists())
    if base.is_file():
        return {".": path} if base == path else {}
    pattern = path.relative_to(base)
    names = {
        Path(name)
        for wanted in (pattern, pattern / "**")
        for name in iglob(str(wanted), root_dir=base, recursive=True, include_hidden=True)  # noqa: PTH207
    }
    inputs = (name for name in sorted(names) if BY_PRODUCTS.isdisjoint(name.parts))
    return {name.as_posix(): base / name for name in inputs if (base / name).is_file()}


def table_parts(path: Path) -> dict[str, Path]:
    """List the files that hold a table's rows as `files_matching` does, with part 2 before 10."""
    files = files_matching(path)
    names = [
        name for name in files if not any(map(_NOT_A_PART.fullmatch, PurePosixPath(name).parts))
    ]
    return {name: files[name] for name in sorted(names, key=_in_counting_order)}


def _in_counting_order(name: str) -> str:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` once it is whole, so no reader sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(6).hex()}{PARTIAL_SUFFIX}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that readers see either the old content or all of the new."""
    with replacing(path) as partial:
        partial.write_bytes(content)
