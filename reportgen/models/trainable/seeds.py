"""Gives an estimator other seeds, to find out how much its randomness matters."""

import re
from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from reportgen.models.objects import components
from reportgen.models.trainable.recipe import Recipe, last_step

_SEED_NAME = re.compile(r"random_state|(\w+_)?seed")
_STRIDE = 1_000_003  # So that the seeds 0 and 1 do not lead to each other's further ones.
_EXACT_MODULES = ("reportgen.models.", "sklearn.feature_selection._univariate_selection")
_EXACT_SOLVERS = ("lbfgs", "newton-cg", "newton-cholesky", "cholesky", "svd")
_RANDOM_FAMILIES = (
    "RandomForest", "ExtraTrees", "Bagging", "MLP", "SGD", "CatBoost", "KMeans", "MiniBatchKMeans",
    "GaussianMixture",
)  # fmt: skip
_SHARES_DRAWN = ("subsample", "colsample_bytree", "feature_fraction")
EARLY_STOPPING_ROWS = 10_000
"""Past this, HistGradientBoosting holds out rows by default, to stop early."""


def reseeded(recipe: Recipe, training: int) -> Recipe:
    """Move every seed, whoever set it, by an amount that is this training's own."""

    def moved(seed: Any) -> int:
        start = int(seed) if isinstance(seed, Integral) else recipe.seed
        return (start + training * _STRIDE) % 2**31

    estimator = clone(recipe.estimator)
    for part in components(estimator):
        for name, seed in _seeds_of(part):
            if hasattr(part, "set_params"):
                part.set_params(**{name: moved(seed)})
            else:
                setattr(part, name, moved(seed))
    return replace(recipe, estimator=estimator, seed=moved(recipe.seed))


def may_be_random(estimator: Any) -> bool:
    """Tell whether it takes a second training to know that an estimator has no randomness."""
    for part in components(estimator):
        module, parameters = type(part).__module__, _parameters(part)
        if not module.startswith(("sklearn.", "reportgen.")):
            return True
        if any(callable(value) and not _is_exact(value) for value in parameters.values()):
            return True
        is_exact = (
            module.startswith("sklearn.linear_model.")
            and parameters.get("solver") in _EXACT_SOLVERS
        )
        if any(_seeds_of(part)) and not is_exact:
            return True
    return False


def is_likely_random(recipe: Recipe, rows: int) -> bool:
    """Tell whether a model is known to draw at random. A wrong guess only wastes a training."""
    model = last_step(recipe.estimator)[1]
    parameters = _parameters(model)
    stops, shares = parameters.get("early_stopping"), map(parameters.get, _SHARES_DRAWN)
    return (
        type(model).__name__.startswith(_RANDOM_FAMILIES)
        or (rows > EARLY_STOPPING_ROWS if stops == "auto" else stops is True)
        or any(isinstance(share, float) and share < 1 for share in shares)
        or recipe.stops_early
    )


def _is_exact(function: Any) -> bool:
    """Tell whether a callable parameter, such as a `dtype` or `np.log1p`, surely draws nothing."""
    module = getattr(function, "__module__", None) or ""
    is_numpy_type = isinstance(function, type) and issubclass(function, np.generic)
    return is_numpy_type or isinstance(function, np.ufunc) or module.startswith(_EXACT_MODULES)


def _parameters(part: Any) -> dict[str, Any]:
    return dict(part.get_params(deep=False) if hasattr(part, "get_params") else vars(part))


def _seeds_of(part: Any) -> Iterator[tuple[str, Any]]:
    for name, value in _parameters(part).items():
        # What is still None does not use its seed, as with a splitter that does not shuffle.
        if _SEED_NAME.fullmatch(name) and value is not None and not isinstance(value, bool):
            yield name, value
