"""Holds what drawing needs besides the results."""

from dataclasses import dataclass
from pathlib import Path

from reportgen.cache import Cache
from reportgen.files import digest, with_unix_newlines
from reportgen.render.page_process import PageProcess

PICTURE_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"}
_TEMPLATE_SUFFIXES = {
    *PICTURE_TYPES,
    ".css",
    ".html",
    ".j2",
    ".jinja",
    ".js",
    ".md",
    ".svg",
    ".txt",
}


@dataclass(frozen=True)
class RenderContext:
    """Holds the cache, the processes and the templates with which pages are drawn."""

    cache: Cache
    jobs: int = 1
    templates: Path | None = None
    """The user's own templates folder."""
    page_process: PageProcess | None = None

    def own_templates(self) -> dict[str, Path]:
        """List the user's templates by name. No other file can be included, so none goes stale."""
        if self.templates is None:
            return {}
        return {
            path.relative_to(self.templates).as_posix(): path
            for path in sorted(self.templates.rglob("*"))
            if path.suffix in _TEMPLATE_SUFFIXES and path.is_file()
        }

    def templates_key(self) -> str:
        """Hash the names and contents of the user's templates."""
        own = self.own_templates()
        return digest(*own, *(with_unix_newlines(path.read_bytes()) for path in own.values()))
