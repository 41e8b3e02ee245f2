"""Runs worker processes on this machine, each given the shared data once and then single items."""

import _thread
import ctypes
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, Self, TypeVar

from reportgen.engine.waiting import Waiting
from reportgen.errors import ReportgenError

T = TypeVar("T")
R = TypeVar("R")
Start = Callable[[], AbstractContextManager[Callable[[Any], Any]]]
"""Called once in each worker; the context that it opens gives the function that runs an item."""


class WorkerDiedError(ReportgenError):
    """Reports that a worker process died, and the index of the item that it was working on."""

    def __init__(self, item_index: int, exit_code: int | None) -> None:
        how = f"exit status {exit_code}"
        if exit_code is not None and exit_code < 0:
            how = signal.Signals(-exit_code).name
        super().__init__(f"Its worker process died ({how}): a crash, or too little memory.")
        self.item_index = item_index


class WorkerFailedError(ReportgenError):
    """Reports that a worker could not load its work, or send back the result."""


def can_fork() -> bool:
    """Tell whether forking, which saves importing and copying, is safe: on Linux, in one thread."""
    # Python does not count Polars' threads, and a forked child would wait for them for ever.
    return sys.platform == "linux" and threading.active_count() == 1 and "polars" not in sys.modules


class Workers:
    """Runs a pool of at most `most` worker processes.

    Unlike the standard pools, it knows which item a dying worker had, and leaves no orphan.
    """

    def __init__(self, start: Start, most: int, fork: bool) -> None:
        self._open_runner = start
        self._most = most
        self._fork = fork
        self._processes: dict[Connection, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes.values():
            if process.is_alive():
                os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        for connection, process in self._processes.items():
            process.join()
            connection.close()
        self._processes = {}

    @property
    def is_running(self) -> bool:
        """Tell whether any worker has been started."""
        return bool(self._processes)

    def start(self, count: int) -> None:
        """Start workers until there are `count`, or as many as are allowed."""
        new = [self._add_worker() for _ in range(len(self._processes), min(self._most, count))]
        if new and not self._fork:
            import cloudpickle

            # Sending waits for the reader. So all are launched first, and each takes the bytes
            # before it unpickles them, which is when it imports the libraries.
            shared = cloudpickle.dumps(self._open_runner)
            for connection in new:
                with suppress(ConnectionError):  # `run` reports a worker that has died.
                    connection.send_bytes(shared)

    def run(
        self, items: Sequence[T], pack: Callable[[T], Any], groups: Sequence[str | None] = ()
    ) -> Iterator[tuple[int, Any]]:
        """Yield each item's index and result as it finishes. Items are packed as they are sent.

        Items of one group go to one worker, until another has nothing else to do.
        """
        self.start(len(items))
        waiting = Waiting(groups or [None] * len(items))
        running: dict[Connection, int] = {}

        def feed(connection: Connection) -> None:
            if (index := waiting.next_for(connection)) is not None:
                running[connection] = index
                connection.send(pack(items[index]))

        connection: Any = None
        try:
            for connection in self._processes:
                feed(connection)
            while running:
                for connection in wait(list(running)):
                    succeeded, result = connection.recv()
                    index = running.pop(connection)
                    if not succeeded:
                        raise result
                    feed(connection)
                    yield index, result
        except (EOFError, ConnectionError):
            process = self._processes[connection]
            process.join(5)
            raise WorkerDiedError(running[connection], process.exitcode) from None

    def _add_worker(self) -> Connection:
        context: Any
        if self._fork:
            _release_openmp_threads()
            context = multiprocessing.get_context("fork")
        else:
            # Unlike the standard spawn, loky does not run the user's main script again.
            from loky.backend.context import get_context

            context = get_context("loky")
        ours, theirs = context.Pipe()
        inherited = self._open_runner if self._fork else None
        process = context.Process(target=_serve, args=(theirs, inherited, os.getpid()))
        with warnings.catch_warnings():
            # Python counts the idle threads of BLAS and Arrow, which both prepare for a fork.
            warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
            process.start()
        theirs.close()
        self._processes[ours] = process
        connection: Connection = ours
        return connection


def _serve(connection: Connection, start: Start | None, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and ends us.
    _thread.start_new_thread(_end_with, (parent,))  # Unlisted, so this process too may fork.
    if start is not None:
        _disable_old_openmp()
    try:
        start = start or pickle.loads(connection.recv_bytes())
        with start() as run:
            while True:
                item = connection.recv()
                try:
                    connection.send((True, run(item)))
                except Exception as error:
                    connection.send((False, error))
    except (EOFError, ConnectionError):
        os._exit(0)


def _end_with(parent: int) -> None:
    if sys.platform == "win32":
        import _winapi

        wait([_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)])
    else:
        while os.getppid() == parent:
            time.sleep(0.2)
    os._exit(1)


def _release_openmp_threads() -> None:
    """End OpenMP's threads, as a forked child would wait for ever for its parent's."""
    hard_pause = ctypes.c_int(2)
    for library in _gnu_openmp_libraries():
        if pause := getattr(library, "omp_pause_resource_all", None):
            pause(hard_pause)


def _disable_old_openmp() -> None:
    """Turn OpenMP off in a forked child where it is too old to release, as in scikit-learn 1.6."""
    for library in _gnu_openmp_libraries():
        if not hasattr(library, "omp_pause_resource_all"):
            library.omp_set_max_active_levels(0)


def _gnu_openmp_libraries() -> list[Any]:
    from reportgen.engine.threads import thread_pools

    return [one.dynlib for one in thread_pools().select(prefix="libgomp").lib_controllers]


def map_forked(function: Callable[[T], R], items: Sequence[T], jobs: int) -> list[R]:
    """Map a function over the cores where forking makes that cheap. Only results need to pickle."""
    if jobs == 1 or len(items) < 2 or not can_fork():
        return [function(item) for item in items]

    def run(index: int) -> R:
        return function(items[index])

    with Workers(lambda: nullcontext(run), jobs, fork=True) as workers:
        results = dict(workers.run(range(len(items)), int))
    return [results[index] for index in range(len(items))]
