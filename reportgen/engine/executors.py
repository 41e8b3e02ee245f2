"""Says what an executor is, and provides the one that uses this machine."""

import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import cloudpickle

from reportgen.engine.packing import packed
from reportgen.engine.workers import Start, WorkerFailedError, Workers, can_fork
from reportgen.errors import cause_of
from reportgen.usercode import UserCode

Pool = Callable[[Sequence[Any], Sequence[str | None]], Iterator[tuple[int, Any]]]
"""Takes items, and the group of each whose members are best run by one worker. Gives each item's
index and result as it finishes, or raises WorkerDiedError."""


class Executor(Protocol):
    """Runs a function on many items: batches of fits, or the numbers of jobs."""

    def pool(self, start: Start) -> AbstractContextManager[Pool]:
        """Give each worker `start`, with all that it holds, once. After that only items travel."""


@dataclass
class LocalExecutor:
    """Uses a worker process for each core, or this process for one core."""

    code: UserCode
    cores: int

    @contextmanager
    def pool(self, start: Start) -> Iterator[Pool]:
        """Fork the workers where that is safe, and otherwise start them afresh."""

        def here(items: Sequence[Any], _: Sequence[str | None]) -> Iterator[tuple[int, Any]]:
            with start() as run:
                yield from enumerate(map(run, items))

        forks = can_fork()
        code = None if forks else (self.code.folders, self.code.relocate)
        sent = start if forks or self.cores == 1 else _Packed(start)
        with Workers(partial(_worker, sent, code), self.cores, forks) as workers:

            def in_workers(
                items: Sequence[Any], groups: Sequence[str | None]
            ) -> Iterator[tuple[int, Any]]:
                return workers.run(items, cloudpickle.dumps, groups)

            yield here if self.cores == 1 else in_workers


class _Packed:
    """Holds a `start` as bytes, since it can be loaded only once the user's modules can."""

    def __init__(self, start: Start) -> None:
        self._packed, _ = packed(start)

    def __call__(self) -> AbstractContextManager[Callable[[Any], Any]]:
        try:
            start: Start = pickle.loads(self._packed)
        except Exception as error:
            failure = WorkerFailedError(f"A worker could not load its work. {cause_of(error)}")
            return nullcontext(partial(_raise, failure))
        del self._packed
        return start()


def _raise(error: Exception, _: Any) -> None:
    raise error


@contextmanager
def _worker(
    start: Start, code: tuple[list[Path], Callable[[Path], Path]] | None
) -> Iterator[Callable[[bytes], Any]]:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Compiled libraries print past sys.stdout.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # For later imports.
    with UserCode(*code).active() if code else nullcontext(), start() as run:
        yield lambda item: run(pickle.loads(item))
