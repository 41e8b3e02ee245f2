"""Holds one model in another interpreter, and answers reportgen's requests about it."""

from __future__ import annotations

import gc
import os
import platform
import sys
import warnings
from dataclasses import replace
from pathlib import Path
from types import FunctionType
from typing import Any

from reportgen.models.formats import wire
from reportgen.models.formats.base import Adapter, Answers, FormatError, LabelAnswers, Profile
from reportgen.models.formats.blocks import answering_in_threads
from reportgen.models.formats.estimator_model import EstimatorModel
from reportgen.models.formats.loading import load_file

_SHOWN_VERSIONS = {"sklearn": "scikit-learn"} | {
    name: name for name in ("catboost", "lightgbm", "onnxruntime", "xgboost")
}


class _Server:
    """Has a method for each request."""

    model: Adapter

    def load(self, path: str, weights: list[str], written: str, folders: list[str]) -> Profile:
        # The standard library stays first, so a stray csv.py cannot break a library's import.
        last = max(at for at, entry in enumerate(sys.path) if at == 0 or "lib-dynload" in entry)
        sys.path[last + 1 : last + 1] = folders
        self.known = set(sys.modules)
        model = load_file(Path(path), [Path(file) for file in weights], written)
        self.model = model if isinstance(model, Adapter) else EstimatorModel(model)
        versions = {"python": ".".join(platform.python_version_tuple()[:2])}
        for module, name in _SHOWN_VERSIONS.items():
            if module in sys.modules:
                versions[name] = str(sys.modules[module].__version__)
        profile = self.model.profile
        # cloudpickle stores a script's classes and functions inside the file.
        code = (each for each in gc.get_objects() if issubclass(type(each), (type, FunctionType)))
        if any(getattr(each, "__module__", None) == "__main__" for each in code):
            profile = replace(profile, modules=(*profile.modules, "__main__"))
        return replace(profile, details=profile.details | versions)

    def own_modules(self) -> dict[str, str]:
        """Map each module that the model brought in, and that is no library's, to its file."""
        folders = [entry for entry in sys.path if entry and any(Path(entry).glob("*.dist-info"))]
        libraries = tuple(f"{folder}{os.sep}" for folder in [*folders, Path(os.__file__).parent])
        files = {
            name: getattr(module, "__dict__", {}).get("__file__")
            for name, module in list(sys.modules.items())
            if name not in self.known and not name.startswith("reportgen.")
        }
        return {
            name: file
            for name, file in files.items()
            if isinstance(file, str) and Path(file).is_file() and not file.startswith(libraries)
        }

    def answer(self, inputs: Any, threads: int) -> Answers:
        with answering_in_threads(threads):
            return self.model.answer(inputs)

    def answer_labels(self, inputs: Any) -> LabelAnswers:
        return self.model.answer_labels(inputs)

    def find_categories(self, names: list[str]) -> list[Any]:
        return self.model.find_categories(names)


def serve() -> None:
    """Answer the requests on standard input until it ends."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a model prints or reads must not mix with them.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    warnings.simplefilter("ignore")
    replies.write(b"\n" + wire.GREETING)
    replies.flush()
    server = _Server()
    while requests.peek(1):
        method, arguments = wire.receive(requests)
        try:
            wire.send(replies, getattr(server, method)(*arguments))
        except FormatError as error:
            wire.send(replies, error)
        except Exception as error:
            wire.send(replies, FormatError(f"The model fails. {type(error).__name__}: {error}"))
