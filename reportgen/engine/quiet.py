"""Keeps what libraries print and warn of off the terminal."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from reportgen.errors import cause_of
from reportgen.results.remarks import Remark

_RACE_BETWEEN_THREADS = "`sklearn.utils.parallel.delayed` should be used with"
"""scikit-learn says this, by chance, when one thread has just emptied another's filters."""


@contextmanager
def quietly() -> Iterator[list[Remark]]:
    """Keep a library's output off the terminal, and gather its warnings, each once."""
    found: list[Remark] = []
    seen = set()

    def record(message: Warning | str, *_: Any, **__: Any) -> None:
        if isinstance(message, ResourceWarning | DeprecationWarning | str):
            return
        if str(message).startswith(_RACE_BETWEEN_THREADS):
            return
        if (described := cause_of(message)) not in seen:
            seen.add(described)
            # The frame that gave it lies behind that of the warnings module.
            found.append(Remark.of_warning(message, sys._getframe(1).f_back))

    with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
        warnings.resetwarnings()  # Forests install every filter again for each tree.
        warnings.simplefilter("always")
        warnings.showwarning = record
        yield found
