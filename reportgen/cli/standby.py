"""Loads the libraries, and runs one command when its input closes. `serve` keeps one ready.

It runs none of the user's code before then, so that is as fresh as in any new process.
"""

import gc
import importlib
import pkgutil
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import reportgen
from reportgen import cli

_NOT_FOR_A_BUILD = (
    "reportgen.__main__",
    "reportgen.cli",
    "reportgen.git",
    "reportgen.engine.cluster",
)
_ESTIMATORS = (
    "ensemble", "linear_model", "svm", "neighbors", "naive_bayes", "cluster", "compose", "impute",
    "neural_network", "feature_selection", "feature_extraction.text", "datasets", "calibration",
)  # fmt: skip


def main() -> None:
    """Import until the word comes, and then run the command line."""
    gc.disable()
    word: list[str] = []
    listener = threading.Thread(target=lambda: word.append(sys.stdin.read()), daemon=True)
    listener.start()
    with warnings.catch_warnings(action="ignore"):
        for prepare in _preparations():
            if word:
                break
            with suppress(ImportError):  # An optional library is absent.
                prepare()
    listener.join()
    if word != [""]:  # Without a word, the preview has ended.
        gc.freeze()
        gc.enable()
        importlib.invalidate_caches()
        cli.main()


def _preparations() -> Iterator[Callable[[], object]]:
    """List what every build does alike, and once: its imports, and what it then works out."""
    from reportgen.cache import environment
    from reportgen.render.page_process import get_ready_to_draw
    from reportgen.spec.composing import spec_class

    yield from (partial(importlib.import_module, name) for name in _modules())
    yield from (environment, get_ready_to_draw, lambda: spec_class().model_rebuild())


def _modules() -> Iterator[str]:
    yield "markdown_it"
    yield from (f"sklearn.{name}" for name in _ESTIMATORS)
    for module in pkgutil.walk_packages(reportgen.__path__, "reportgen."):
        if not module.name.startswith(_NOT_FOR_A_BUILD):
            yield module.name


if __name__ == "__main__":
    main()
