"""Makes what the preview adds to a site: its notices, its script, and ways on from a lost page."""

import html
import re
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path, PurePosixPath

from reportgen.errors import ReportgenError
from reportgen.site.ownership import INDEX_FILE, read_manifest, report_names, was_built

_MOST_NEARBY = 50
_TITLE = re.compile(r"<title>(.*?)</title>", re.DOTALL)


def notice(heading: str, text: str = "", links: dict[str, str] | None = None) -> bytes:
    """Make a page that stands in for one of the site. `links` has titles by their addresses."""
    from jinja2 import Template

    template: Template = Template(_source("preview/notice.html"), autoescape=True)
    colours = _source("styles/0-colours.css")
    return template.render(heading=heading, text=text, links=links, colours=colours).encode()


def reloading(page: bytes, state_path: str, token: str) -> bytes:
    """Add the script that reloads a page once the token at `state_path` has changed."""
    script = _source("preview/reload.js")
    tag = f'<script data-state="{state_path}" data-token="{token}">{{\n{script}}}</script>\n'
    return page + tag.encode()


def current_pages(site: Path) -> set[str]:
    """List the paths of the reports' pages, without those of their versions and diffs."""
    pages = set()
    for report in report_names(site) if site.is_dir() else ():
        with suppress(ReportgenError):  # A report from a newer reportgen.
            manifest = read_manifest(site / report)
            own = (name for name in manifest.files if name not in manifest.steps)
            pages |= {f"{report}/{name}" for name in own if name.endswith(".html")}
    return pages


def moved_pages(before: set[str], after: set[str]) -> dict[str, str]:
    """Pair each page that is gone with the one new page whose path differs in one name, if any."""
    moved = {}
    for gone in before - after:
        alike = [new for new in after - before if _is_renamed(gone, new)]
        if len(alike) == 1:
            moved[gone] = alike[0]
    return moved


def nearby_pages(site: Path, missing: str) -> dict[str, str]:
    """Give the titles, by path, of the pages in the folder nearest to a missing one, and above."""
    known, folders = sorted(current_pages(site)), PurePosixPath(missing).parents
    inside = ([page for page in known if page.startswith(f"{folder}/")] for folder in folders)
    nearest = next(filter(None, inside), [])
    pages = [*nearest[:_MOST_NEARBY], f"{missing.partition('/')[0]}/{INDEX_FILE}", INDEX_FILE]
    return {page: _title(site, page) for page in pages if was_built(site, page)}


def _is_renamed(old: str, new: str) -> bool:
    """Tell whether two paths differ only in the name of a model or a dataset."""
    before, after = old.split("/"), new.split("/")
    if len(before) != len(after) or before[:2] != after[:2]:
        return False
    return sum(was != now for was, now in zip(before, after, strict=True)) == 1


def _title(site: Path, page: str) -> str:
    found = _TITLE.search((site / page).read_text(encoding="utf-8"))
    return html.unescape(found[1]) if found else page


@cache
def _source(name: str) -> str:
    return files("reportgen.templates").joinpath(name).read_text(encoding="utf-8")
