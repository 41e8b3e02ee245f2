"""Keeps Python's garbage collector from slowing a build."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

SELDOM = (500_000, 20, 100)
"""Importing the libraries makes a million objects and no garbage, so collecting is time lost."""


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Raise the collector's thresholds, and give the user's program its own back afterwards."""
    usual = gc.get_threshold()
    gc.set_threshold(*SELDOM)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
