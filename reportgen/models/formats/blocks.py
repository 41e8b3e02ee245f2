"""Has a model answer a block of rows at a time, so that one long prediction can use all cores.

The blocks are the same for any number of threads, and so are the answers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")
Setting = Callable[[], AbstractContextManager[Any]]

BLOCK_ROWS = 16_384
_TREE_ENSEMBLES = ("RandomForest", "ExtraTrees", "GradientBoosting", "HistGradientBoosting")
_THREADS: ContextVar[tuple[int, Setting]] = ContextVar("threads", default=(1, nullcontext))


@contextmanager
def answering_in_threads(count: int, setting: Setting = nullcontext) -> Iterator[None]:
    """Let so many threads answer blocks. Each does its work inside `setting`."""
    token = _THREADS.set((count, setting))
    try:
        yield
    finally:
        _THREADS.reset(token)


def thread_count() -> int:
    """Say how many threads may answer blocks."""
    return _THREADS.get()[0]


def answered(answer: Callable[[T], R], blocks: Sequence[T]) -> list[R]:
    """Answer each block, in as many threads as are allowed."""
    count, setting = _THREADS.get()
    if count == 1 or len(blocks) == 1:
        return list(map(answer, blocks))

    def in_thread(block: T) -> R:
        with setting():
            return answer(block)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(in_thread, blocks))


def by_blocks(answer: Callable[[Any], Any], inputs: Any) -> Any:
    """Join the arrays, or the mappings to arrays, that a function gives for each block of rows."""
    rows = getattr(inputs, "iloc", inputs if isinstance(inputs, np.ndarray) else None)
    if rows is None or len(inputs) <= BLOCK_ROWS:
        return answer(inputs)
    blocks = [rows[start : start + BLOCK_ROWS] for start in range(0, len(inputs), BLOCK_ROWS)]
    parts = answered(answer, blocks)
    if isinstance(parts[0], dict):
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return np.concatenate(parts)


def answers_by_row(model: Any) -> bool:
    """Tell whether an estimator is known to answer a row alike in any block, and in any thread."""
    library = type(model).__module__.partition(".")[0]
    if library == "xgboost":
        return bool(model.booster != "gblinear")
    return (
        library == "sklearn"
        and type(model).__name__.startswith(_TREE_ENSEMBLES)
        and getattr(model, "n_outputs_", 1) == 1
        and getattr(model, "init", None) is None  # Boosting may start from any model.
    )
