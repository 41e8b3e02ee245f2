"""Defines the unit of work: fit this estimator on these rows, and predict those."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from reportgen.data.dataset import Rows
from reportgen.models.predictions import Predictions
from reportgen.results.remarks import Remark

if TYPE_CHECKING:
    from reportgen.models.trainable.recipe import Recipe


@dataclass(frozen=True)
class Fit:
    """Asks for an estimator to be fitted on `train`, and to predict each set in `predict`."""

    dataset: str
    model: str
    recipe: "Recipe"
    train: Rows
    predict: tuple[Rows, ...]
    keep_model: bool = False
    may_fail: bool = False
    """A small subset or one candidate may not suit the estimator, and the report can go on."""
    keeps_scores: bool = True
    """Otherwise its predictions are the labels alone."""


StepKeys = tuple[str | None, ...]
"""For each step before a model, a key if other fits are to get its output too."""


@dataclass(frozen=True)
class FitBatch:
    """Holds what a worker runs: a fit, and the sizes of the smaller ensembles to read off it."""

    fit: Fit
    sizes: tuple[int, ...] = ()
    shared_steps: StepKeys = ()
    threads: int = 1

    @property
    def first_shared_step(self) -> str | None:
        """Return a key that is equal for the batches that are best run by the same worker."""
        return next(filter(None, self.shared_steps), None)


@dataclass(frozen=True)
class Outcome:
    """Holds what came of a fit: its predictions, warnings and timings, or its error."""

    predictions: list[Predictions] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    fitted: bytes | None = None
    error: str | None = None
    refusal: Remark | None = None
    """The error, if it is the estimator's own verdict on its input and so would happen again."""


T = TypeVar("T")
Asked = TypeVar("Asked")
Answer = TypeVar("Answer")
Procedure = Generator[list[Fit], list[Outcome], T]
"""Asks for fits in rounds, since a search must see its candidates before the final fit."""


def together(
    procedures: Iterable[Generator[list[Asked], list[Answer], T]],
) -> Generator[list[Asked], list[Answer], list[T]]:
    """Run procedures side by side, so that each round holds the fits, or the jobs, of them all."""
    running = dict(enumerate(procedures))
    answers: dict[int, Any] = dict.fromkeys(running)
    results: dict[int, T] = {}
    while True:
        asked = {}
        for index, answer in answers.items():
            try:
                asked[index] = running[index].send(answer)
            except StopIteration as finished:
                results[index] = finished.value
        if not asked:
            return [results[index] for index in running]
        outcomes = iter((yield [fit for fits in asked.values() for fit in fits]))
        answers = {index: [next(outcomes) for _ in fits] for index, fits in asked.items()}


def run_rounds(
    procedure: Generator[list[Asked], list[Answer], T],
    answer: Callable[[list[Asked]], list[Answer]],
) -> T:
    """Answer each round of a procedure, and return its result."""
    answers: Any = None
    while True:
        try:
            asked = procedure.send(answers)
        except StopIteration as finished:
            result: T = finished.value
            return result
        answers = answer(asked)
