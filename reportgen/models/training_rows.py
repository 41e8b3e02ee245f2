"""Gives a task what it needs to fit one estimator."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Protocol

import joblib
from sklearn import config_context
from sklearn.base import clone

from reportgen.data.dataset import Rows
from reportgen.data.frames import handed_over
from reportgen.errors import ReportgenError
from reportgen.models.examples import Examples
from reportgen.models.objects import components, declared_parameters
from reportgen.models.pipelines import (
    is_plain_pipeline,
    is_sampler,
    library_of,
    replace_steps,
    unrolled,
)
from reportgen.models.predictions import Array
from reportgen.models.responses import transformed
from reportgen.models.trainable.catboost_setup import allow_copies, confine_catboost, is_catboost
from reportgen.models.trainable.early_stopping import stopping_keywords, stopping_share
from reportgen.models.trainable.recipe import Recipe, last_step, weight_requests, weights_argument

AmendKeywords = Callable[[Any, dict[str, Any], Rows, Rows | None], dict[str, Any]]
"""Changes a model's keywords for `fit`, given its rows to learn from and any to stop on."""


@dataclass(frozen=True)
class Prepared:
    """Holds some rows as the steps so far have left them, with those steps."""

    inputs: Any
    target: Any = None
    weights: Array | None = None
    steps: list[Any] = field(default_factory=list)

    def fitting(self, step: Any) -> "Prepared":
        """Fit one more step, and return the training rows as the next one is to get them."""
        inputs, target, weights = self.inputs, self.target, self.weights
        if is_sampler(step):
            inputs, target = step.fit_resample(inputs, target)
            if weights is not None and not hasattr(step, "sample_indices_"):
                raise ReportgenError(
                    f"The rows that {type(step).__name__} makes have no weights. Use a sampler "
                    "that picks rows, or add fit_weights: false to weight the metrics alone."
                )
            weights = None if weights is None else weights[step.sample_indices_]
        else:
            is_weighted = weights is not None and any(weight_requests(step))
            keywords = {"sample_weight": weights} if is_weighted else {}
            with _routing_for(step):
                if hasattr(step, "fit_transform"):
                    inputs = step.fit_transform(inputs, target, **keywords)
                else:
                    inputs = step.fit(inputs, target, **keywords).transform(inputs)
        return Prepared(inputs, target, weights, [*self.steps, step])


class StepFitter(Protocol):
    """Fits the steps before a model. The engine's reuses those that other fits share."""

    def fit(
        self, steps: list[Any], rows: Rows, target: Any, start: Callable[[], Prepared]
    ) -> Prepared:
        """Fit the steps to the rows and target that `start` gives."""


@dataclass(frozen=True)
class TrainingRows:
    """Holds a recipe with the rows to fit it on."""

    examples: Examples
    recipe: Recipe
    rows: Rows
    step_fitter: StepFitter
    threads: int = 1
    """For a model that is known to come out the same with any number."""

    def __post_init__(self) -> None:
        allow_copies()  # This may be a worker, which has built no estimator yet.

    @property
    def truth(self) -> Array:
        """Return the rows' class indices or values."""
        assert self.examples.truth is not None
        return self.examples.truth[self.rows]

    def fresh(self) -> tuple[Any, Any, dict[str, Any]]:
        """Return an unfitted copy of the estimator, its inputs and the keywords for its `fit`."""
        estimator = self._copy()
        return (
            estimator,
            self._inputs(self.rows),
            self._keywords(estimator, self._weights(self.rows)),
        )

    def fit_to(self, target: Any, amend: AmendKeywords | None = None) -> Any:
        """Fit a copy of the estimator to a target for these rows.

        The steps are run here and not by their pipeline, so that weights follow their rows through
        a sampler, and the rows for early stopping can go through the fitted steps.
        """
        estimator, rows = self._copy(), self.rows
        steps, model = unrolled(estimator)
        held = None
        is_random_fair = not self.examples.ties.exist and not any(map(is_sampler, steps))
        if share := stopping_share(model, self.recipe.fit_params, len(rows), is_random_fair):
            classes = None if self.examples.labels is None or self.truth.ndim > 1 else self.truth
            is_kept, is_held = self.examples.ties.divide(rows, classes, share, self.recipe.seed)
            held, held_target = rows[is_held], target[is_held]
            rows, target = rows[is_kept], target[is_kept]
        prepared = self.step_fitter.fit(
            steps, rows, target, lambda: Prepared(self._inputs(rows), target, self._weights(rows))
        )
        replace_steps(estimator, prepared.steps)
        keywords = self._keywords(model, prepared.weights)
        if held is not None:
            held_inputs = transformed(estimator, self._inputs(held))[1]
            stopping = stopping_keywords(model, held_inputs, held_target, self._weights(held))
            keywords = stopping | keywords
        if amend is not None:
            keywords = amend(model, keywords, rows, held)
        with _routing_for(model), _in_threads(self.threads) if self.threads > 1 else nullcontext():
            model.fit(prepared.inputs, prepared.target, **keywords)
        return estimator

    def _copy(self) -> Any:
        estimator = clone(self.recipe.estimator)
        for part in components(estimator):
            _note_signature(part)
            _note_signature(getattr(part, "estimator", None))  # A forest's tree is no parameter.
            # Boosting libraries count the cores themselves, whatever limit is set around them.
            if is_catboost(part):
                confine_catboost(part)
            elif hasattr(part, "n_jobs") and not _has_scikit_learns_jobs(part):
                part.n_jobs = 1
        return estimator

    def _inputs(self, rows: Rows) -> Any:
        return handed_over(self.examples.inputs(self.recipe.view, rows))

    def _weights(self, rows: Rows) -> Array | None:
        weights = self.examples.weights
        return weights[rows] if weights is not None and self.recipe.is_weighted else None

    def _keywords(self, model: Any, weights: Array | None) -> dict[str, Any]:
        prefix = last_step(model)[0]
        keywords = {prefix + key: value for key, value in deepcopy(self.recipe.fit_params).items()}
        requests = weight_requests(model) if not is_plain_pipeline(model) else []
        if weights is not None and (any(requests) or not requests):
            argument = "sample_weight" if requests else weights_argument(model)
            keywords[argument or "sample_weight"] = weights
        return keywords


def _has_scikit_learns_jobs(part: Any) -> bool:
    """Tell whether `n_jobs` comes from a class of scikit-learn, which keeps to joblib's limit."""
    return any(
        base.__module__.startswith("sklearn.") and "n_jobs" in declared_parameters(base)
        for base in type(part).__mro__
    )


@contextmanager
def _in_threads(count: int) -> Iterator[None]:
    # scikit-learn's threads reset each other's warning filters, so the outer ones are put back.
    with warnings.catch_warnings(), joblib.parallel_config(backend="threading", n_jobs=count):
        yield


def _note_signature(part: Any) -> None:
    """Store a scikit-learn constructor's signature, which is otherwise worked out for each copy.

    That is a quarter of the time that a forest takes on a few hundred rows.
    """
    constructor = type(part).__init__
    if library_of(part) == "sklearn" and inspect.isfunction(constructor):
        if "__signature__" not in vars(constructor):
            vars(constructor)["__signature__"] = inspect.signature(constructor)


def _routing_for(part: Any) -> Any:
    """Switch metadata routing on for just the estimators that say who gets the weights."""
    return config_context(enable_metadata_routing=bool(weight_requests(part)))
