"""Tells which files are reportgen's. Only those are replaced, removed, served or published."""

import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from reportgen.errors import ReportgenError
from reportgen.render.addresses import HOME, VERSION_LIST
from reportgen.render.histories import StepSummary
from reportgen.results.parts import Record
from reportgen.results.store import ARRAYS_FILE, RESULTS_FILE
from reportgen.results.types import FORMAT

MANIFEST_FILE = ".reportgen-manifest.json"
INDEX_FILE = HOME
VERSION_FILE = "version.json"
VERSIONS_FOLDER = "versions"
PAGE_MARK = b'<meta name="generator" content="reportgen">'

_DATA_FILES = (RESULTS_FILE, ARRAYS_FILE, VERSION_FILE, VERSION_LIST, "report.md", "card.md")
_PLAIN_PART = re.compile(r"[^./\\:\x00-\x1f][^/\\:\x00-\x1f]*")
_LONGEST_NAME = 255


class Manifest(Record, frozen=True, kw_only=True):
    """Lists what was written in the folder of one report, or of one stored version."""

    format: int
    spec: str | None = None
    """Where the report's spec is, as `origins.locator` puts it. Likewise `templates`."""
    templates: str | None = None
    files: list[str]
    steps: dict[str, str] = {}
    """For each diff page, the hash of what it was drawn from."""
    summaries: dict[str, StepSummary] = {}
    """For each diff page, what the history says of it."""
    latest: str | None = None
    """The hash of the version that the report's pages name as the latest."""

    def encoded(self) -> bytes:
        """Encode as JSON with one file a line, so that git can merge two branches' changes."""
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def read_manifest(folder: Path) -> Manifest:
    """Read a folder's manifest, leaving out names that lead outside it or through a link."""
    try:
        manifest = msgspec.json.decode((folder / MANIFEST_FILE).read_bytes(), type=Manifest)
    except (OSError, ValueError, msgspec.DecodeError):
        # Lost, or left with the markers of a merge conflict.
        manifest = Manifest(format=FORMAT, files=_recognised_files(folder))
    if manifest.format > FORMAT:
        raise ReportgenError(
            f"{folder} has format {manifest.format}, which is newer than this reportgen writes "
            f"(format {FORMAT}). Upgrade reportgen to change it."
        )
    files = [
        name for name in manifest.files if _is_report_file(name) and not first_symlink(folder, name)
    ]
    return msgspec.structs.replace(manifest, files=files)


def _recognised_files(folder: Path) -> list[str]:
    if not holds_report(folder):
        return []
    pages = (path.relative_to(folder) for path in folder.rglob("*.html") if is_own_page(path))
    data = (name for name in _DATA_FILES if (folder / name).is_file())
    return sorted([*(page.as_posix() for page in pages), *data])


def _is_report_file(name: str) -> bool:
    parts = name.split("/")
    return parts[0] != VERSIONS_FOLDER and all(map(is_plain_name, parts))


def is_plain_name(name: str) -> bool:
    """Tell whether a name is that of one visible file or folder, on every system."""
    return _PLAIN_PART.fullmatch(name) is not None and len(os.fsencode(name)) <= _LONGEST_NAME


def first_symlink(folder: Path, name: str) -> Path | None:
    """Find the first symbolic link between a folder and a path below it, the path included."""
    for part in name.split("/"):
        folder = folder / part
        if folder.is_symlink():
            return folder
    return None


def holds_report(folder: Path) -> bool:
    """Tell whether a build wrote a report, or a version, in this folder."""
    if not os.path.isfile(folder / RESULTS_FILE):  # noqa: PTH113 (Path's raises if unreadable.)
        return False
    is_version = folder.parent.name == VERSIONS_FOLDER and (folder / VERSION_FILE).is_file()
    return is_version or (folder / MANIFEST_FILE).is_file() or is_own_page(folder / INDEX_FILE)


def report_names(site: Path) -> list[str]:
    """List the reports in a site, in order of name."""
    folders = (path for path in site.iterdir() if is_plain_name(path.name))
    return sorted(path.name for path in folders if not path.is_symlink() and holds_report(path))


def is_own_page(path: Path) -> bool:
    """Tell whether a file is a page with reportgen's mark."""
    with suppress(OSError):
        return path.is_file() and not path.is_symlink() and PAGE_MARK in path.read_bytes()
    return False


def is_own_file(folder: Path, name: str, manifest: Manifest) -> bool:
    """Tell whether reportgen wrote a file: a page by its mark, any other by the manifest.

    So a page that the user put in the place of ours is theirs.
    """
    if name.endswith(".html"):
        return is_own_page(folder / name)
    return (name in manifest.files or name == MANIFEST_FILE) and (folder / name).is_file()


def own_files(folder: Path, manifest: Manifest) -> list[str]:
    """List the manifest's files that are still there and still reportgen's."""
    return [name for name in manifest.files if is_own_file(folder, name, manifest)]


def was_built(site: Path, path: str) -> bool:
    """Tell whether a path in a site is a file that a build wrote."""
    parts = path.split("/")
    if not all(map(is_plain_name, parts)) or first_symlink(site, path):
        return False
    if len(parts) == 1:
        return path == INDEX_FILE and is_own_page(site / path)
    depth = 3 if parts[1] == VERSIONS_FOLDER else 1
    folder, name = site.joinpath(*parts[:depth]), "/".join(parts[depth:])
    manifest = read_manifest(folder)
    return name in manifest.files and is_own_file(folder, name, manifest)


def marked(page: bytes) -> bytes:
    """Add reportgen's mark to a page, if a user's template left it out."""
    return page if PAGE_MARK in page else page + b"<!-- " + PAGE_MARK + b" -->\n"


def not_ours_error(path: Path) -> ReportgenError:
    """Make the error for a path that reportgen needs and may not replace."""
    kind = "a symbolic link" if path.is_symlink() else "not something that reportgen wrote"
    return ReportgenError(
        f"{path} is {kind}, so it is left as it is. Move it, or write somewhere else."
    )
