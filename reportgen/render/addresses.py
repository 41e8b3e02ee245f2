"""Says where a report's pages are, and how they link to each other."""

import posixpath
import re
from urllib.parse import quote

from msgspec import Struct

from reportgen.files import digest

HOME = "index.html"
CARD = "card.html"
HISTORY = "history.html"
VERSION_LIST = "versions.js"
STEPS_FOLDER = "diffs"
"""Holds the diff that leads to each version from the one before."""
SINCE_FOLDER = "since"
"""Holds diffs that lead from earlier versions to the last."""
_SAFE_NAME = re.compile(r"(?!(index|con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9]+([_-][a-z0-9]+)*")


def slug(name: str) -> str:
    """Make a file name for any text, distinct even where letter case is ignored."""
    if len(name) <= 48 and _SAFE_NAME.fullmatch(name):
        return name
    readable = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:32] or "name"
    return f"{readable}--{digest(name)[:10]}"


def url_part(name: str) -> str:
    """Escape a name for use as one part of an address."""
    return quote(name, safe="")


def version_page(tag: str) -> str:
    """Return the address of a stored version's first page, from the report's folder."""
    return f"versions/{url_part(tag)}/{HOME}"


def diff_path(tag: str, folder: str = STEPS_FOLDER) -> str:
    """Return the address of a diff that is named after a version, from the report's folder."""
    return f"{folder}/{url_part(tag)}.html"


class Addresses(Struct, frozen=True):
    """Gives the paths of one report's pages, and the links between them."""

    has_overview: bool = False
    """There are several datasets."""
    is_one_file: bool = False

    def path(self, dataset: str, model: str | None = None) -> str:
        """Return the path of a dataset's page or, given a model, of that model's."""
        folder = f"datasets/{slug(dataset)}" if self.has_overview else "models"
        if model is not None:
            return f"{folder}/{slug(model)}.html"
        return f"{folder}.html" if self.has_overview else HOME

    def anchor(self, path: str) -> str:
        """Return a page's id within a single file, which is empty for a page of its own."""
        is_inner = self.is_one_file and path != HOME
        return path.removesuffix(".html").replace("/", ".") if is_inner else ""

    def href(self, source: str, target: str, section: str = "") -> str:
        """Return the link from the page at `source` to a section of the page at `target`."""
        if self.is_one_file or source == target:
            return f"#{element_id(self.anchor(target), section)}"
        # Rooted deep enough for targets above the report, without asking for the working folder.
        root = "/_/_/_/"
        path = posixpath.relpath(root + target, posixpath.dirname(root + source))
        return f"{path}#{section}" if section else path


def element_id(anchor: str, section: str) -> str:
    """Return an id for a section that stays unique when pages are joined in one file."""
    return ":".join(part for part in (anchor, section) if part) or "top"
