"""Says what every format's model provides: a profile of itself, and answers for some rows."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

PACKAGES = {
    "catboost": "catboost",
    "lightgbm": "lightgbm",
    "mlflow": "mlflow-skinny",
    "onnx": "onnx",
    "onnxruntime": "onnxruntime",
    "pyarrow": "pyarrow",
    "skops": "skops",
    "xgboost": "xgboost",
}
"""What to install for each optional library."""


class FormatError(Exception):
    """Reports a fault in a model. Its arguments are the message and, if any, the remedy."""


@dataclass(frozen=True)
class Profile:
    """Holds what a model tells of itself before it has seen a row."""

    label: str
    kind: str | None = None
    """As scikit-learn's `estimator_type`; None where the target must tell."""
    columns: list[str] | None = None
    """The names of the columns that it takes, if it knows them."""
    width: int | None = None
    """How many columns it takes, if it knows."""
    takes_text: bool = False
    """It takes one column of texts, as a list."""
    classes: list[Any] | None = None
    class_count: int = 0
    """For a model that numbers its classes from 0, and knows no labels."""
    scales: tuple[str, ...] | None = None
    """Which of `probability` and `decision` it gives; None if only its answers can tell."""
    libraries: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    """The user's modules that it runs in a way that no look at the object would find."""
    details: dict[str, str] = field(default_factory=dict)
    """What its page shows, such as its objective."""


@dataclass(frozen=True)
class Answers:
    """Holds what a model says about some rows. The task takes the parts that it needs."""

    predicted: Any = None
    """Values, or the model's own labels."""
    probability: Any = None
    """A column for each class, or one for the second of two."""
    decision: Any = None
    """Laid out as `probability` is."""
    classes: Sequence[Any] | None = None
    """The label of each column of scores, if the model names them."""

    @property
    def scores(self) -> Any:
        """Return the probabilities, or else the decision values."""
        return self.decision if self.probability is None else self.probability


@dataclass(frozen=True)
class LabelAnswers(Answers):
    """Holds answers with any number of labels a row. Each output has a column for each label."""

    cells: list[Any] | None = None
    """In place of the outputs: each row's labels, as a list or as text."""
    are_logits: bool = False
    """The decision values are log odds."""

    @property
    def rows(self) -> int:
        """Count the rows that were answered."""
        return len(
            next(each for each in (self.cells, self.predicted, self.scores) if each is not None)
        )


class Adapter(ABC):
    """Wraps a fitted model that is not called as a scikit-learn estimator is."""

    profile: Profile
    can_be_sent = False
    """A pickle of it answers the same on another machine."""
    only_reads = False
    """It never writes to its inputs, so they need not be copies."""

    @abstractmethod
    def answer(self, inputs: Any) -> Answers:
        """Predict from a DataFrame or, if the model knows no column names, an array."""

    def answer_labels(self, inputs: Any) -> LabelAnswers:
        """Predict any number of labels for each row."""
        raise FormatError(
            f"{self.profile.label} gives one answer for a row, and not one for each label.",
            "To use a model for each label, call them from a `function`.",
        )

    def close(self) -> None:  # noqa: B027
        """Let go of anything that runs outside this process. The model stays usable."""

    def find_categories(self, names: list[str]) -> list[Any]:
        """List what the model stores of its columns' categories. `names` are in its own order."""
        return []


def import_library(name: str) -> Any:
    """Import an optional library, or say how to install it."""
    # Both would otherwise report their use to their makers.
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if (missing := str(error.name).partition(".")[0]) not in PACKAGES:
            raise
        raise lacking_library(missing) from None


def lacking_library(name: str) -> FormatError:
    """Make the error for an optional library that is not installed."""
    return FormatError(f"This model needs {name}.", f"Run: pip install {PACKAGES[name]}")


def libraries_of(model: Any) -> set[str]:
    """Name the top-level packages of an object's class and its bases."""
    return {kind.__module__.partition(".")[0] for kind in type(model).__mro__}


def real_names(names: Any, prefix: str = "") -> list[str] | None:
    """Return column names, or None for those that a library makes up from their positions."""
    listed = [] if names is None else [str(name) for name in names]
    return None if listed == [f"{prefix}{at}" for at in range(len(listed))] else listed
