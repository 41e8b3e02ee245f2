"""Defines the options that several commands share, and the progress bar."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from reportgen.engine.run_options import Progress, no_progress

Specs = Annotated[list[Path], typer.Argument(metavar="SPEC...", help="One or more spec files.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The site's folder.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Override a key, such as models.svm.params.C=10."
    ),
]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Worker processes.  [default: all cores]")
]
CacheDir = Annotated[Path, typer.Option(metavar="DIR", help="The cache's folder.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Fit and score on this Dask scheduler.")
]
_REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a function that shows the fits' progress, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    bar, drawn_at = None, 0.0

    def show(done: int, known: int) -> None:
        nonlocal bar, drawn_at
        if bar is None:
            from rich import console, progress

            columns = (
                "Fitting",
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeElapsedColumn(),
            )
            # No refreshing thread, as one would rule out forking the workers.
            bar = progress.Progress(
                *columns,
                console=console.Console(stderr=True),
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            bar.add_task("")
            bar.start()
        if done == known or time.monotonic() - drawn_at > _REDRAW_SECONDS:
            bar.update(bar.task_ids[0], completed=done, total=known, refresh=True)
            drawn_at = time.monotonic()

    try:
        yield show
    finally:
        if bar is not None:
            bar.stop()
