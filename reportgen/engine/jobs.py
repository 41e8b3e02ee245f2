"""Runs the work that follows the fits, such as scoring a model, wherever it is done soonest."""

import io
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

from reportgen.engine.executors import Executor, LocalExecutor
from reportgen.engine.fit import run_rounds
from reportgen.engine.packing import NotSent
from reportgen.engine.threads import one_native_thread
from reportgen.engine.workers import WorkerDiedError, WorkerFailedError, can_fork
from reportgen.errors import ReportgenError, cause_of

T = TypeVar("T")
Job = Callable[[], Any]
"""Changes nothing that is read later, as it may run in another process. Its result must pickle."""
Work = Generator[list[Job], list[Any], T]
"""Asks for jobs, and is sent their results. `together` runs many side by side."""

_SECONDS_WORTH_FORKING, _SECONDS_WORTH_NEW_WORKERS = 0.6, 6
"""A fork costs a tenth of a second in copied memory, and a new worker two seconds in imports."""


def run_work(work: Work[T], executor: Executor, is_large: bool = False) -> T:
    """Run work to its end, and return its result.

    Local workers are started once the first jobs show that they will pay. For work that `is_large`
    they are forked at once, as there may be only two jobs.
    """
    with one_native_thread():
        return run_rounds(work, lambda jobs: _run_all(jobs, executor, is_large))


def _run_all(jobs: Sequence[Job], executor: Executor, is_large: bool) -> list[Any]:
    first = []
    if isinstance(executor, LocalExecutor):
        first = list(_until_workers_pay(jobs, executor.cores, is_large))
    rest = jobs[len(first) :]
    done = dict(_in_workers(rest, executor)) if rest else {}
    # What a worker could not do is done here: that works, or raises the error of any other build.
    return first + [done[index] if index in done else job() for index, job in enumerate(rest)]


def _until_workers_pay(jobs: Sequence[Job], cores: int, is_large: bool) -> Iterator[Any]:
    """Run jobs in this process, until the rest are better left to this machine's workers."""
    started, enough = perf_counter(), float(_SECONDS_WORTH_NEW_WORKERS)
    if can_fork():
        enough = 0 if is_large else _SECONDS_WORTH_FORKING
    for count, job in enumerate(jobs):
        left = len(jobs) - count
        seconds_left = (perf_counter() - started) / count * left if count else 0
        if cores > 1 and left > 1 and seconds_left >= enough:
            return
        yield job()


@dataclass(frozen=True)
class _Answer:
    """Holds a job's result, or the reason that it has none, with what it printed."""

    result: Any = None
    printed: str = ""
    is_done: bool = False
    failure: str | None = None


def _in_workers(jobs: Sequence[Job], executor: Executor) -> Iterator[tuple[int, Any]]:
    """Yield the index and the result of each job that a worker can do."""
    failure, lines = None, set[str]()
    try:
        with executor.pool(partial(_job_runner, jobs)) as pool:
            for index, answer in pool(range(len(jobs)), ()):
                failure = failure or answer.failure
                if answer.is_done:
                    # Each worker tells of a fault once, not knowing that another has.
                    printed = answer.printed.splitlines(keepends=True)
                    sys.stderr.writelines(line for line in printed if line not in lines)
                    lines.update(printed)
                    yield index, answer.result
                elif answer.failure:
                    break
    except WorkerDiedError as death:
        raise ReportgenError(f"A model could not be scored. {death}") from None
    except WorkerFailedError as error:
        failure = str(error)
    except ReportgenError:
        raise
    except Exception as error:  # The jobs hold something that has no pickle, such as a lock.
        failure = cause_of(error)
    if failure and not isinstance(executor, LocalExecutor):
        print(f"Scoring goes on here, and not on the cluster. {failure}", file=sys.stderr)


@contextmanager
def _job_runner(jobs: Sequence[Job]) -> Iterator[Callable[[int], _Answer]]:
    def run(index: int) -> _Answer:
        with redirect_stderr(io.StringIO()) as printed, redirect_stdout(printed):
            try:
                return _Answer(jobs[index](), printed.getvalue(), is_done=True)
            except NotSent:
                return _Answer()
            except (Exception, SystemExit) as error:
                return _Answer(failure=cause_of(error))

    with one_native_thread():
        yield run
