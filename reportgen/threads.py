"""Shares array work among the cores, since NumPy and Arrow do not hold the interpreter's lock."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_MOST_THREADS, _FEWEST_CELLS = 8, 1_000_000
_FEWEST_CELLS_AN_ITEM = 10_000
"""With fewer, the work is mostly Python, which threads cannot share."""


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], cells: int
) -> list[Result]:
    """Apply a function to items that hold so many cells in all. The first error is raised."""
    import pyarrow as pa

    items = list(items)
    if len(items) < 2 or cells < max(_FEWEST_CELLS, _FEWEST_CELLS_AN_ITEM * len(items)):
        return list(map(function, items))
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        return list(pool.map(function, items))
