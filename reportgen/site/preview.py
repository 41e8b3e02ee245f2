"""Builds again whenever an input changes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NoReturn

from reportgen.files import files_matching
from reportgen.installed import installed_libraries
from reportgen.render.writers.terminal import without_colours
from reportgen.site.server import PreviewServer

_POLL_SECONDS = 0.025

_FileStates = dict[Path, list[tuple[Path, int, int, int]]]


def keep_building(
    server: PreviewServer, arguments: Sequence[str], inputs: Callable[[], Iterable[Path]]
) -> NoReturn:
    """Run `reportgen build` with these arguments now, and after each change to the inputs.

    The inputs are few, so they are polled. That also works for one that does not exist yet, for
    editors that save by renaming, and on mounted folders.
    """
    seen: _FileStates | None = None
    while True:
        with closing(_Build(arguments)) as build:
            if seen is not None:
                _wait_for_change(seen, server.site)
                print("Something changed; building again.", file=sys.stderr)
            # Taken first, so that an edit during the build counts.
            seen = _file_states(inputs(), server.site)
            server.start_build()
            server.finish_build(build.run())
        seen = _file_states(inputs(), server.site) | seen


def _wait_for_change(seen: _FileStates, site: Path) -> None:
    while (now := _file_states(seen, site)) == seen:
        time.sleep(_POLL_SECONDS)
    while now != seen:  # A large file may still be being written.
        time.sleep(_POLL_SECONDS)
        seen, now = now, _file_states(seen, site)


class _Build:
    """Is one build in a process of its own, so that no crash or stale module outlives it.

    The process starts ahead of time, and loads the libraries while it waits.
    """

    def __init__(self, arguments: Sequence[str]) -> None:
        self._arguments = arguments
        self._libraries = installed_libraries()
        self._process = subprocess.Popen(
            [sys.executable, "-m", "reportgen.cli.standby", "build", "--exit-zero", *arguments],
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )

    def run(self) -> str | None:
        """Build, and return what went wrong, if anything."""
        if self._libraries != installed_libraries() or self._process.poll() is not None:
            with closing(_Build(self._arguments)) as fresh:
                return fresh._outcome()
        return self._outcome()

    def close(self) -> None:
        """End the process, whether it is waiting or building."""
        with self._process:
            self._process.terminate()

    def _outcome(self) -> str | None:
        assert self._process.stdin and self._process.stderr
        with suppress(BrokenPipeError), self._process.stdin as word:
            word.write("go")
        lines = []
        for line in self._process.stderr:
            sys.stderr.write(line)
            lines.append(line)
        if (status := self._process.wait()) == 0:
            return None
        said = without_colours("".join(lines)).strip()
        return said if status == 2 and said else f"{said}\nIt ended with status {status}.".strip()


def _file_states(inputs: Iterable[Path], site: Path) -> _FileStates:
    return {path: list(_states_below(path, site.resolve())) for path in inputs}


def _states_below(path: Path, site: Path) -> Iterator[tuple[Path, int, int, int]]:
    try:
        if not path.exists():  # It may be a glob.
            for match in files_matching(path).values():
                yield from _states_below(match, site)
            return
        if not path.is_dir():
            status = path.stat()
            yield path, status.st_mtime_ns, status.st_size, status.st_ino
            return
        for child in sorted(path.iterdir()):
            is_noise = child.name.startswith((".", "__pycache__")) or child.resolve() == site
            if not is_noise:
                yield from _states_below(child, site)
    except OSError:
        return
