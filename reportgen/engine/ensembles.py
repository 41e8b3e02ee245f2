"""Uses what is known of ensembles: one fit serves several sizes, and a forest may use threads.

With a fixed seed, an ensemble's first k members are the k-member ensemble.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np
from sklearn.utils import check_array

from reportgen.models.pipelines import is_sampler, unrolled
from reportgen.models.responses import Responses
from reportgen.models.trainable.recipe import Recipe, last_step
from reportgen.models.trainable.seeds import EARLY_STOPPING_ROWS

_FORESTS = ("RandomForest", "ExtraTrees")
_STAGED = ("GradientBoosting", "HistGradientBoosting")
_SLICED = ("Bagging", "AdaBoost")
_MEMBER_LISTS = ("estimators_", "estimators_features_", "estimator_weights_")
_CELLS_WORTH_THREADS = 100_000
"""With fewer, building a tree is mostly Python, which threads cannot share."""


def _family(model: Any) -> str | None:
    if not type(model).__module__.startswith("sklearn.ensemble."):
        return None
    return type(model).__name__.removesuffix("Classifier").removesuffix("Regressor")


def size_parameter(recipe: Recipe, rows: int) -> tuple[str, int] | None:
    """Return the name and value of an ensemble's size, if smaller ones can be read off it."""
    prefix, model = last_step(recipe.estimator)
    steps, last = unrolled(recipe.estimator)
    family = _family(model)
    if last is not model or recipe.fit_params:
        return None
    if family not in (*_FORESTS, *_STAGED, *_SLICED) or not isinstance(model.random_state, int):
        return None
    if family == "HistGradientBoosting":
        stops = model.early_stopping
        may_be_large = rows > EARLY_STOPPING_ROWS or any(map(is_sampler, steps))
        stops_early = may_be_large if stops == "auto" else stops
        return None if stops_early else (f"{prefix}max_iter", model.max_iter)
    if getattr(model, "n_iter_no_change", None) is not None or getattr(model, "oob_score", False):
        return None
    return f"{prefix}n_estimators", model.n_estimators


def gains_from_threads(recipe: Recipe, cells: int) -> bool:
    """Tell whether threads would fit a model sooner, and give just the same one: a large forest."""
    model = unrolled(recipe.estimator)[1]
    is_seeded_forest = _family(model) in _FORESTS and isinstance(model.random_state, int)
    return is_seeded_forest and cells >= _CELLS_WORTH_THREADS


def staged_responses(
    model: Any, inputs: Any, sizes: Sequence[int], methods: Sequence[str]
) -> Iterator[Responses]:
    """Yield what the ensemble of each size, ascending, would answer."""
    family = _family(model)
    if family in _SLICED:
        for size in sizes:
            smaller = copy(model)
            smaller.n_estimators = size
            for name in vars(model).keys() & _MEMBER_LISTS:
                setattr(smaller, name, getattr(model, name)[:size])
            yield {method: getattr(smaller, method)(inputs) for method in methods}
        return
    run = _forest_stages if family in _FORESTS else _boosting_stages
    stages = zip(*(run(model, method, inputs) for method in methods), strict=True)
    for size, stage in enumerate(stages, 1):
        if size in sizes:
            yield dict(zip(methods, map(np.array, stage), strict=True))


def _boosting_stages(model: Any, method: str, inputs: Any) -> Iterator[Any]:
    yield from getattr(model, f"staged_{method}")(inputs)


def _forest_stages(model: Any, method: str, inputs: Any) -> Iterator[Any]:
    inputs = check_array(inputs, dtype=np.float32, accept_sparse="csr", ensure_all_finite=False)
    total = 0.0
    for size, tree in enumerate(model.estimators_, 1):
        total = total + getattr(tree, method)(inputs, check_input=False)
        yield total / size
