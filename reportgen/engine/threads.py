"""Holds compiled libraries to one thread, without looking for them again each time."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


def thread_pools() -> Any:
    """Find the loaded libraries that run threads. Only the import of a library can add one."""
    return _found_among(tuple(name for name in list(sys.modules) if name[:10] != "reportgen."))


@lru_cache(maxsize=1)
def _found_among(modules: tuple[str, ...]) -> Any:
    return ThreadpoolController()


def one_native_thread() -> AbstractContextManager[Any]:
    """Limit BLAS and OpenMP to one thread, so that no sum depends on the number of cores."""
    pools = thread_pools()
    # After a fork, any new limit has OpenBLAS start its threads again, and they spin for a while.
    above = [pool.filepath for pool in pools.lib_controllers if pool.num_threads != 1]
    limit: AbstractContextManager[Any] = pools.select(filepath=above).limit(limits=1)
    return limit


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit a model's libraries to one thread.

    The cores go to separate fits, and one thread each also fixes the order of every sum.
    """
    import joblib

    with one_native_thread(), joblib.parallel_config(backend="sequential"):
        yield
