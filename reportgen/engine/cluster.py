"""Runs work on a Dask cluster, which shares no disk with this machine."""

import logging
import pickle
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, Self

import cloudpickle

from reportgen.engine.executors import Pool
from reportgen.engine.packing import packed
from reportgen.engine.workers import Start, WorkerDiedError, WorkerFailedError
from reportgen.errors import ReportgenError, cause_of
from reportgen.results.privacy import public_text
from reportgen.usercode import UserCode

_CORE_LIBRARIES = {"reportgen", "sklearn", "numpy", "scipy", "pandas"}
_CONNECT_SECONDS, _PATIENCE_SECONDS = 10, 60
_ITEMS_AHEAD = 4
# Imports, warnings and seeds belong to a whole process, so its threads take turns.
_process_lock = threading.Lock()


@contextmanager
def _closing_quietly(client: Any) -> Iterator[None]:
    """Close a client afterwards, and hide the tracebacks that it logs if its scheduler is gone."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        with suppress(OSError, CancelledError):
            client.close(timeout=_CONNECT_SECONDS)
        logger.setLevel(level)


class ClusterExecutor:
    """Connects to a Dask scheduler when first given work, and checks its workers' libraries.

    `modules` are the user's, behind the models. The connection lasts as long as `stack`.
    """

    def __init__(
        self,
        address: str,
        code: UserCode,
        libraries: Iterable[str],
        modules: Iterable[str],
        stack: ExitStack,
    ) -> None:
        self._address, self._code, self._stack = address, code, stack
        self._libraries, self._modules = {*_CORE_LIBRARIES, *libraries}, set(modules)

    @contextmanager
    def pool(self, start: Start) -> Iterator[Pool]:
        """Send `start` with the user's modules, and yield a pool that runs items with it."""
        client, (shared, named) = self._client, packed(start)
        own = self._code.modules(
            name
            for name in self._code.imported | self._modules | named
            if name.partition(".")[0] not in ("reportgen", "__main__")
        )
        files = {
            name.replace(".", "/")
            + ("/__init__.py" if module.path.name == "__init__.py" else ".py"): module.source
            for name, module in own.items()
            if module.path.suffix == ".py"
        }
        versions = _versions(self._libraries - {name.partition(".")[0] for name in own})
        with self._explaining_failures(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # That is the data, sent once.
            self._wait_for_threads()
            # By value: a worker may lack reportgen itself, and must still be able to answer.
            for theirs in client.run(_by_value(_versions), list(versions)).values():
                _check_versions(versions, theirs)
            # As a task's input: unlike scattered data, that survives losing a worker.
            runner = client.submit(_Runner, shared, files, versions, pure=False)

        def run(items: Sequence[Any], _: Sequence[str | None]) -> Iterator[tuple[int, Any]]:
            with self._explaining_failures():
                yield from self._results(runner, items)

        yield run

    @cached_property
    def _client(self) -> Any:
        try:
            from distributed import Client
        except ModuleNotFoundError:
            raise ReportgenError("--scheduler needs Dask. Run: pip install distributed") from None
        try:
            client = Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            message = f"No Dask scheduler answers at {public_text(self._address)}."
            raise ReportgenError(f"{message} {public_text(cause_of(error))}") from None
        self._stack.enter_context(_closing_quietly(client))
        return client

    def _results(self, runner: Any, items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        from distributed import KilledWorker, as_completed

        waiting, finished = enumerate(items), as_completed(loop=self._client.loop)
        indices: dict[Any, int] = {}
        while True:
            room = _ITEMS_AHEAD * max(1, self._threads()) - len(indices)
            for index, item in islice(waiting, max(0, room)):
                sent = cloudpickle.dumps(item)
                future = self._client.submit(_Runner.run, runner, sent, pure=False)
                indices[future] = index
                finished.add(future)
            if not indices:
                return
            for future in self._next_batch(finished):
                index = indices.pop(future)
                try:
                    yield index, pickle.loads(future.result())
                except KilledWorker:
                    raise WorkerDiedError(index, None) from None

    def _next_batch(self, finished: Any) -> list[Any]:
        while not finished.has_ready():
            with finished.thread_condition:
                is_idle = not finished.has_ready() and not finished.thread_condition.wait(1)
            if is_idle:
                self._wait_for_threads()
        return list(finished.next_batch())

    def _wait_for_threads(self) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._threads():
            if time.monotonic() > deadline:
                message = f"The Dask cluster has had no worker for {_PATIENCE_SECONDS} s."
                raise ReportgenError(message)
            time.sleep(0.2)

    def _threads(self) -> int:
        """Ask the scheduler how many threads its workers have, which shows that it is there."""
        if self._client.status == "running":
            with suppress(OSError, CancelledError):
                return sum(self._client.nthreads(callback_timeout=_PATIENCE_SECONDS).values())
        raise self._lost()

    def _lost(self) -> ReportgenError:
        return ReportgenError(
            f"The Dask scheduler at {public_text(self._address)} was lost: it stopped, restarted "
            "or no longer answers. Start it and try again, or leave out --scheduler."
        )

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except ReportgenError:
            raise
        except Exception as error:
            # Dask cancels all work when its connection breaks, even if it then connects again.
            if str(getattr(error, "reason", "")).startswith("scheduler"):
                raise self._lost() from None
            self._threads()
            raise WorkerFailedError(f"The Dask cluster failed. {cause_of(error)}") from None


def _versions(modules: Iterable[str]) -> dict[str, str]:
    found = {"Python": ".".join(map(str, sys.version_info[:2]))}
    for name in set(modules) - {"Python"}:
        try:
            found[name] = str(getattr(import_module(name), "__version__", "present"))
        except ImportError:
            found[name] = "none"
    return found


def _by_value(function: Any) -> Any:
    return type(function)(
        function.__code__, {"__name__": "__main__", "sys": sys, "import_module": import_module}
    )


def _check_versions(ours: dict[str, str], theirs: dict[str, str]) -> None:
    if differing := [
        f"{name} {theirs[name]} (here {ours[name]})"
        for name in sorted(ours)
        if ours[name] != theirs[name]
    ]:
        raise ReportgenError(
            f"A Dask worker has other library versions, which could change the results: "
            f"{', '.join(differing)}. Install the same ones there."
        )


class _Runner:
    """Runs items on one worker. It keeps what they share, the user's modules included, loaded."""

    def __init__(self, shared: bytes, files: dict[str, bytes], versions: dict[str, str]) -> None:
        self._shared, self._files, self._versions = shared, files, versions
        self._modules: dict[str, Any] = {}
        self._start: Start | None = None

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self._shared, self._files, self._versions)

    def run(self, item: bytes) -> bytes:
        _check_versions(self._versions, _versions(self._versions))  # It may have joined late.
        with _process_lock, self._own_code() if self._files else nullcontext():
            self._start = self._start or pickle.loads(self._shared)
            loaded = pickle.loads(item)  # First, as it may import a library with threads to limit.
            with self._start() as run:
                return pickle.dumps(run(loaded), 5)

    @cached_property
    def _folder(self) -> "tempfile.TemporaryDirectory[str]":
        folder = tempfile.TemporaryDirectory()
        for name, source in self._files.items():
            Path(folder.name, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder.name, name).write_bytes(source)
        return folder

    @contextmanager
    def _own_code(self) -> Iterator[None]:
        """Put the user's modules in place for one item, as other builds may share the worker."""
        packages = {name.removesuffix(".py").partition("/")[0] for name in self._files}
        with UserCode([Path(self._folder.name)]).active():
            sys.modules.update(self._modules)
            try:
                yield
            finally:
                names = [name for name in list(sys.modules) if name.partition(".")[0] in packages]
                self._modules = {name: sys.modules[name] for name in names}
