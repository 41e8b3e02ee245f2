"""Runs a file's model in an interpreter of its own, which does not need reportgen."""

import os
import pickle
import socket
import subprocess
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from reportgen.models.formats import wire
from reportgen.models.formats.base import Adapter, Answers, FormatError, LabelAnswers
from reportgen.models.formats.blocks import thread_count

# It gets `models.formats` from our own files, without running reportgen's `__init__`.
_START = """
import sys, types
if sys.version_info < (3, 9):
    sys.exit("It must be Python 3.9 or later.")
sys.path[:] = filter(None, sys.path)
sys.modules["reportgen"] = types.ModuleType("reportgen")
sys.modules["reportgen"].__path__ = [sys.argv.pop()]
__import__("reportgen.models.formats.serving", fromlist=["serve"]).serve()
"""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class ModelInProcess(Adapter):
    """Stands for a model that another interpreter has loaded."""

    only_reads = True

    def __init__(
        self, python: str, path: Path, weights: list[Path], written: str, folders: list[Path]
    ) -> None:
        self._python, self._folder = python, Path.cwd()
        files = [str(file.absolute()) for file in weights]
        self._loading = (str(path.absolute()), files, written, [str(each) for each in folders])
        self._processes: list[_Process] = []
        self._start()

    def answer(self, inputs: Any) -> Answers:
        """Send the rows, and wait for the answers."""
        answers: Answers = self._call("answer", inputs, thread_count())
        return answers

    def answer_labels(self, inputs: Any) -> LabelAnswers:
        """Send the rows, and wait for their labels."""
        answers: LabelAnswers = self._call("answer_labels", inputs)
        return answers

    def find_categories(self, names: list[str]) -> list[Any]:
        """Have the other interpreter search its model."""
        return list(self._call("find_categories", names))

    def own_modules(self) -> dict[str, Path]:
        """Map the user's modules that the model has imported so far to their files."""
        return {name: Path(file) for name, file in self._call("own_modules").items()}

    def close(self) -> None:
        """End the interpreter. Another request would start a new one."""
        for process in self._processes:
            process.stop()
        self._processes.clear()

    def _call(self, method: str, *arguments: Any) -> Any:
        """Use an interpreter that is free, as a forked worker may find its parent's."""
        process = next((each for each in self._processes if each.turn.take()), None)
        if process is None:
            (process := self._start()).turn.take()
        try:
            reply = process.call(method, *arguments)
        except FormatError:
            process.turn.give_back()
            raise
        process.turn.give_back()  # Not after an interruption, which leaves it in mid-reply.
        return reply

    def _start(self) -> "_Process":
        process = _Process(self._python, self._folder)
        self.profile = process.call("load", *self._loading)
        self._processes.append(process)
        return process


class _Process:
    """Exchanges requests and replies with one interpreter."""

    def __init__(self, python: str, folder: Path) -> None:
        self._python = python
        self.turn = _Turn()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._child = subprocess.Popen(
                [python, "-B", "-c", _START, str(Path(__file__).parents[2])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                cwd=folder,
                env=os.environ | _ONE_THREAD,
            )
        except OSError as error:
            self._log.close()
            raise FormatError(f"Its `python` cannot be run: {error.strerror}.") from None
        self.stop = weakref.finalize(self, _stop, self._child, self._log, os.getpid())
        if wire.GREETING not in (self._child.stdout or ()):
            raise self._ended()

    def call(self, method: str, *arguments: Any) -> Any:
        """Make a request, and return its reply or raise its error."""
        assert self._child.stdin is not None and self._child.stdout is not None
        try:
            wire.send(self._child.stdin, (method, arguments))
            reply = wire.receive(self._child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise self._ended() from None
        if isinstance(reply, FormatError):
            pip = f"Run: {self._python} -m pip "
            raise FormatError(*(part.replace("Run: pip ", pip) for part in reply.args))
        return reply

    def _ended(self) -> FormatError:
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return FormatError("The model's interpreter ended without an answer.", *lines[-1:])


class _Turn:
    """Is a lock that forked workers share: whoever has taken its one byte may use the pipes."""

    def __init__(self) -> None:
        self._taking, self._giving = socket.socketpair()
        self._taking.setblocking(False)
        weakref.finalize(self, _close, self._taking, self._giving)
        self.give_back()

    def take(self) -> bool:
        try:
            return bool(self._taking.recv(1))
        except BlockingIOError:
            return False

    def give_back(self) -> None:
        self._giving.send(b".")


def _close(*ends: socket.socket) -> None:
    for end in ends:
        end.close()


def _stop(child: "subprocess.Popen[bytes]", log: IO[bytes], owner: int) -> None:
    if os.getpid() == owner:
        child.kill()
        with suppress(OSError), log, child:
            pass  # Leaving the block closes the pipes, and waits for the process.
