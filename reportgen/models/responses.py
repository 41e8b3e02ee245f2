"""Asks a fitted estimator what it says about some rows."""

from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any

import numpy as np

from reportgen.data.frames import handed_over
from reportgen.errors import ReportgenError
from reportgen.models.formats.blocks import answers_by_row, by_blocks
from reportgen.models.pipelines import is_sampler, library_of, unrolled
from reportgen.models.predictions import Array

Responses = dict[str, Array]
"""By the name of the method that gave them."""


def transformed(model: Any, inputs: Any) -> tuple[Any, Any]:
    """Return a pipeline's last estimator, and the inputs as it sees them."""
    inputs = handed_over(inputs)
    steps, model = unrolled(model)
    for step in steps:
        inputs = inputs if is_sampler(step) else step.transform(inputs)
    return model, inputs


def checked(responses: Responses, rows: int) -> Responses:
    """Turn responses into arrays, and refuse those of the wrong shape or without finite values."""
    responses = {name: np.asarray(response) for name, response in responses.items()}
    for name, response in responses.items():
        if response.shape[:1] != (rows,) or (name == "predict" and response.size != rows):
            raise ReportgenError(f"Its {name} gave the shape {response.shape} for {rows:,} rows.")
        if response.dtype.kind == "f" and not np.isfinite(response).all():
            raise ReportgenError(f"Its {name} gave values that are not finite numbers.")
    return responses


def ask(model: Any, inputs: Any, methods_of: Callable[[Any], list[str]]) -> Responses:
    """Call some methods of a pipeline's last estimator, running the steps before it only once."""
    model, inputs = transformed(model, inputs)
    rows = inputs.shape[0] if hasattr(inputs, "shape") else len(inputs)
    limit = {"thread_count": 1} if library_of(model) == "catboost" else {}
    methods = methods_of(model)

    def respond(block: Any) -> Responses:
        shares_scores = len(methods) > 1 and library_of(model) == "sklearn"
        own = _scoring_once(model, block) if shares_scores else model
        return {name: getattr(own, name)(block, **limit) for name in methods}

    return checked(by_blocks(respond, inputs) if answers_by_row(model) else respond(inputs), rows)


def _scoring_once(model: Any, inputs: Any) -> Any:
    """Copy a model so that its methods share the raw scores, from which each of them starts."""
    name = (
        "_raw_predict" if type(model).__name__.startswith("HistGradient") else "decision_function"
    )
    if not hasattr(model, name):
        return model
    method = getattr(model, name)
    scores = cache(lambda: method(inputs))

    def remembered(X: Any, **options: Any) -> Any:
        return np.array(scores()) if X is inputs and not options else method(X, **options)

    model = copy(model)
    vars(model)[name] = remembered
    return model
