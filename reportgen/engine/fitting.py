"""Runs one batch. The same code runs in the parent, in a worker and on a cluster."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from time import perf_counter, process_time
from typing import Any

import cloudpickle
import numpy as np
import sklearn

from reportgen.engine.ensembles import staged_responses
from reportgen.engine.fit import FitBatch, Outcome
from reportgen.engine.quiet import quietly
from reportgen.engine.shared_steps import KeptSteps, SharedSteps
from reportgen.engine.threads import one_thread
from reportgen.errors import ReportgenError, cause_of
from reportgen.models.examples import Examples
from reportgen.models.fitted import Fitted
from reportgen.models.predictions import Predictions
from reportgen.models.responses import checked, transformed
from reportgen.models.training_rows import TrainingRows
from reportgen.results.remarks import Remark
from reportgen.usercode import raised_at


@contextmanager
def fit_runner(
    datasets: Mapping[str, Examples], kept: KeptSteps
) -> Iterator[Callable[[FitBatch], list[Outcome]]]:
    """Yield the function with which one process runs batches."""
    with one_thread():
        yield partial(_run_batch, datasets, kept)


def _run_batch(datasets: Mapping[str, Examples], kept: KeptSteps, batch: FitBatch) -> list[Outcome]:
    """Run a batch, and return an outcome for each of its sizes, or its one outcome."""
    timer = perf_counter if batch.threads == 1 else process_time  # As if it had one thread.
    # Parameters were checked with the spec; a forest would check them again for each tree.
    with (
        quietly() as raised,
        sklearn.config_context(skip_parameter_validation=True, enable_metadata_routing=False),
        _seeded(batch),
    ):
        try:
            steps = SharedSteps(kept, batch, raised, timer)
            outcomes = _run(datasets[batch.fit.dataset], batch, steps)
        except (Exception, SystemExit) as error:
            message = (
                str(error)
                if isinstance(error, ReportgenError)
                else cause_of(error) + raised_at(error)
            )
            is_refusal = isinstance(error, ValueError | ReportgenError)
            is_refusal |= type(error).__name__ == "CatBoostError"
            failed = Outcome(error=message, refusal=Remark.of_error(error) if is_refusal else None)
            return [failed] * (len(batch.sizes) or 1)
    distinct = list(dict.fromkeys(raised))
    return [replace(outcome, warnings=distinct) for outcome in outcomes]


@contextmanager
def _seeded(batch: FitBatch) -> Iterator[None]:
    """Seed the global generators, for estimators that draw from them."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(batch.fit.recipe.seed)
    np.random.seed(batch.fit.recipe.seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _run(examples: Examples, batch: FitBatch, steps: SharedSteps) -> list[Outcome]:
    fit, started = batch.fit, steps.clock()
    fitted = examples.task.fit(TrainingRows(examples, fit.recipe, fit.train, steps, batch.threads))
    fit_seconds = steps.clock() - started
    by_part = []
    for rows in fit.predict:
        started = steps.clock()
        rest, inputs = steps.transform(
            fitted.model, rows, partial(examples.inputs, fit.recipe.view, rows)
        )
        by_part.append(_predict(replace(fitted, model=rest), inputs, len(rows), batch))
    predict_seconds = steps.clock() - started  # Of the last part: the held-out rows.
    if not fit.keeps_scores:
        by_part = [[Predictions(stage.predicted) for stage in stages] for stages in by_part]
    kept = cloudpickle.dumps(fitted) if fit.keep_model else None
    return [
        Outcome(list(parts), [], fit_seconds, predict_seconds, kept)
        for parts in zip(*by_part, strict=True)
    ]


def _predict(fitted: Fitted, inputs: Any, rows: int, batch: FitBatch) -> list[Predictions]:
    if not batch.sizes:
        return [fitted.task.predict(fitted, inputs)]
    model, inputs = transformed(fitted.model, inputs)
    stages = staged_responses(model, inputs, batch.sizes, fitted.task.methods(model, fitted.labels))
    return [fitted.task.to_predictions(checked(stage, rows), fitted) for stage in stages]
