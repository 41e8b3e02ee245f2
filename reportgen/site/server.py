"""Serves what builds wrote on loopback, with pages that reload themselves."""

import mimetypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from threading import Thread
from urllib.parse import quote, unquote, urlsplit

from reportgen.errors import ReportgenError
from reportgen.site.ownership import INDEX_FILE, report_names, was_built
from reportgen.site.preview_pages import current_pages, moved_pages, nearby_pages, notice, reloading

LOOPBACK = "127.0.0.1"
STATE_PATH = "/.reportgen-state"


@dataclass(frozen=True)
class BuildState:
    """Says how the last build ended. An open page reloads when the token changes."""

    is_built: bool = False
    error: str | None = None
    is_building: bool = False
    moved: dict[str, str] = field(default_factory=dict)
    """The new path of each page that the build renamed."""
    token: str = field(default_factory=lambda: os.urandom(8).hex())


class PreviewServer(ThreadingTCPServer):
    """Serves one site under a sub-path, or the last build's error in its place."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # There it would let two servers share a port.

    def __init__(self, site: Path, port: int, prefix: str) -> None:
        super().__init__((LOOPBACK, port), _Handler)
        self.site = site
        self.prefix = prefix
        self.state = BuildState()
        self._pages: set[str] = set()

    def start_build(self) -> None:
        """Have open pages show that a build is running."""
        self.state = replace(self.state, is_building=True)

    def finish_build(self, error: str | None) -> None:
        """Have open pages reload, to show the new site or the error."""
        before, self._pages = self._pages, current_pages(self.site)
        self.state = BuildState(is_built=True, error=error, moved=moved_pages(before, self._pages))

    @property
    def url(self) -> str:
        """Return the address of the site's home page."""
        return f"http://{LOOPBACK}:{self.server_address[1]}{self.prefix}"

    def handle_error(self, request: object, client_address: object) -> None:
        """Report a failed request in one line."""
        if not isinstance(sys.exception(), ConnectionError):  # A tab was closed or reloaded.
            print(f"Could not answer a request: {sys.exception()}", file=sys.stderr)


@contextmanager
def serving(site: Path, port: int, prefix: str = "/") -> Iterator[PreviewServer]:
    """Serve in the background. `prefix` is the sub-path that the site will be published under."""
    try:
        server = PreviewServer(site, port, prefix)
    except OSError as error:
        raise ReportgenError(
            f"Could not serve on port {port}: {error.strerror}. Choose another with --port."
        ) from None
    with server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: PreviewServer

    def do_GET(self) -> None:
        """Answer with a file of the site, a notice or a redirect."""
        state, path = self.server.state, unquote(urlsplit(self.path).path)
        # Another site could read the preview by pointing a name of its own at this address.
        if self.headers.get("Host", LOOPBACK).split(":")[0] not in (LOOPBACK, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN, f"Open {self.server.url}")
        elif path == STATE_PATH:
            word = f"{state.token} building" if state.is_building else state.token
            self._send(word.encode(), "text/plain")
        elif state.error is not None:
            self._send_page(notice("The build failed", state.error), state)
        elif not state.is_built:
            self._send_page(notice("Building"), state)
        elif path.startswith(self.server.prefix):
            self._send_from_site(path.removeprefix(self.server.prefix), state)
        else:
            self._redirect("")

    do_HEAD = do_GET

    def _send_from_site(self, path: str, state: BuildState) -> None:
        site = self.server.site
        name = path + INDEX_FILE if path.endswith("/") or not path else path
        if was_built(site, name):
            content = (site / name).read_bytes()
            if name.endswith(".html"):
                self._send_page(content, state)
            else:
                self._send(content, _content_type(name))
        elif was_built(site, f"{path}/{INDEX_FILE}"):
            self._redirect(f"{path}/")
        elif name == INDEX_FILE and (reports := report_names(site)):  # The user's own is there.
            self._redirect(f"{reports[0]}/")
        elif name in state.moved:
            self._redirect(state.moved[name])
        else:
            nearby = nearby_pages(site, name).items()
            links = {quote(self.server.prefix + page): title for page, title in nearby}
            page = notice("Not found", f"The site has no {name}.", links)
            self._send_page(page, state, HTTPStatus.NOT_FOUND)

    def _send_page(
        self, page: bytes, state: BuildState, status: HTTPStatus = HTTPStatus.OK
    ) -> None:
        self._send(reloading(page, STATE_PATH, state.token), "text/html; charset=utf-8", status)

    def _redirect(self, path: str) -> None:
        self.send_response(HTTPStatus.FOUND)
        self.send_header("Location", quote(self.server.prefix + path))
        self.end_headers()

    def _send(self, content: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, so that the terminal shows only the builds."""


def _content_type(name: str) -> str:
    if name.endswith(".md"):
        return "text/plain; charset=utf-8"
    kind, compression = mimetypes.guess_type(name)
    return kind if kind and not compression else "application/octet-stream"
