"""Makes metrics of the scikit-learn scorers that are not built in."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from math import inf
from typing import Any

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.errors import Problem
from reportgen.models.predictions import Array
from reportgen.spec.environment import as_number, as_written
from reportgen.stats.functions import calling, check_call, trials_within
from reportgen.stats.metric import Metric, Needs, Scoring

_REGRESSION_MODULE, _CLUSTERING_MODULE = "._regression", ".cluster."
_BOUNDS: dict[tuple[str, ...], tuple[float, float]] = {
    ("neg_", "mutual_info", "positive_likelihood"): (0, inf),
    ("r2", "d2_", "explained_variance", "adjusted_"): (-inf, 1),
    ("cohen_kappa", "matthews"): (-1, 1),
    ("accuracy", "balanced_accuracy", "top_k", "roc_auc", "average_precision"): (0, 1),
    ("f1", "fbeta", "precision", "recall", "jaccard"): (0, 1),
    ("completeness", "homogeneity", "v_measure", "normalized_", "rand_", "fowlkes"): (0, 1),
}
"""By how a scorer's name starts."""


def scorer_names() -> list[str]:
    """List scikit-learn's scorers, and the two of its metrics that are accepted without one."""
    from sklearn import metrics

    return [*metrics.get_scorer_names(), "fbeta", "cohen_kappa"]


def scorer_metric(name: str, params: dict[str, Any], dataset: Dataset) -> Metric:
    """Make a metric of a scorer, with its natural name and sign."""
    from sklearn import metrics

    if name in metrics.get_scorer_names():
        scorer = metrics.get_scorer(name)
    else:
        scorer = metrics.make_scorer(getattr(metrics, f"{name}_score"))
    function, arguments = scorer._score_func, dict(scorer._kwargs)
    _check_suits(name, function.__module__, dataset)
    accepted = signature(function).parameters
    methods = np.atleast_1d(scorer._response_method).tolist()
    needs: Needs = "score" if len(methods) > 1 else "predicted"
    needs = "probability" if methods == ["predict_proba"] else needs
    if dataset.has_classes:
        positive = dataset.classes.positive
        if needs != "predicted" and "labels" in accepted:
            arguments["labels"] = list(range(len(dataset.classes.names)))
        if (
            positive is None
            and "average" in accepted
            and arguments.get("average", "binary") == "binary"
        ):
            arguments["average"] = "macro"
    for key in params.keys() & {"labels", "pos_label"}:
        raise Problem(f"The dataset's `positive` and `classes` set '{key}'.", at=("params", key))
    arguments |= {key: as_number(value) for key, value in params.items()}
    check_call(function, arguments, dataset, name)
    of_labels = dataset.has_classes and needs == "predicted"
    is_by_class = of_labels and {"labels", "average"} <= accepted.keys()

    def inputs(scoring: Scoring) -> tuple[Array, Array]:
        truth = scoring.sample.truth
        answers = {"predicted": "predicted", "score": "scores"}.get(needs, needs)
        given = getattr(scoring, answers)
        if of_labels and not is_by_class:
            given = scoring.predicted_classes
        elif (
            needs != "predicted" and given.ndim == 2 and scoring.predictions.scale == "probability"
        ):
            given = scoring.probability  # For many classes, scikit-learn's AUC takes nothing else.
        if dataset.has_classes and dataset.classes.positive == 0:  # Its positive class is 1.
            return 1 - truth, 1 - given if needs == "predicted" else given
        if (
            function.__name__ == "top_k_accuracy_score"
            and scoring.predictions.scale == "probability"
        ):
            return truth, scoring.probability  # It guesses the threshold from the scores' range.
        return truth, given

    natural = name.removeprefix("neg_")
    score = _over_classes(function, len(dataset.classes.names)) if is_by_class else function
    compute = calling(score, arguments, inputs, [], natural)
    definition = natural + (f" {sorted(as_written(params).items())}" if params else "")
    label = natural.replace("_", " ").capitalize()
    bounds = (-inf, inf) if params.keys() & {"normalize", "adjusted"} else _bounds_of(name)
    return Metric(
        natural,
        label,
        compute,
        scorer._sign > 0,
        needs,
        bounds,
        trials=trials_within(bounds, dataset),
        definition=definition,
    )


def _bounds_of(name: str) -> tuple[float, float]:
    """Give the least and the greatest value of a scorer, with its natural sign."""
    return next(
        (bounds for starts, bounds in _BOUNDS.items() if name.startswith(starts)), (-inf, inf)
    )


def _over_classes(function: Callable[..., float], classes: int) -> Callable[..., float]:
    """Keep a metric that averages over classes from taking an invalid answer for one."""

    @wraps(function)
    def score(truth: Array, predicted: Array, **arguments: Any) -> float:
        if not (is_class := (predicted >= 0) & (predicted < classes)).all():
            if arguments.get("average", "binary") == "binary":
                arguments |= {"labels": [1], "average": "macro"}
            else:
                arguments["labels"] = np.union1d(truth, predicted[is_class])
        return function(truth, predicted, **arguments)

    return score


def _check_suits(name: str, module: str, dataset: Dataset) -> None:
    if _CLUSTERING_MODULE in module:
        suits = dataset.labels is not None and dataset.y.ndim == 1
    else:
        has_quantity = dataset.truth is not None and not (dataset.labels or dataset.members)
        suits = has_quantity if _REGRESSION_MODULE in module else dataset.has_labels
    if not suits:
        raise Problem(
            f"The metric '{name}' does not apply to '{dataset.name}' ({dataset.task.name})."
        )
