"""Fits a classifier to the source's labels, and reads its responses as predictions."""

from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.data.labels import Labels
from reportgen.errors import ReportgenError, listed
from reportgen.models.fitted import Fitted
from reportgen.models.formats.estimator_model import predicts_the_likeliest
from reportgen.models.objects import components
from reportgen.models.pipelines import library_of
from reportgen.models.predictions import Predictions
from reportgen.models.responses import Responses
from reportgen.models.trainable.recipe import last_step
from reportgen.models.training_rows import TrainingRows
from reportgen.tasks.classification.alignment import (
    aligned_decision,
    aligned_probability,
    class_indices,
)


def fit_classifier(training: TrainingRows) -> Fitted:
    """Fit to the labels as the source has them or, if the estimator refuses those, to 0, 1, 2…"""
    task, labels, recipe = training.examples.task, training.examples.labels, training.recipe
    assert labels is not None
    truth = training.truth
    present, codes = np.unique(truth, return_inverse=True)
    first_error: Exception | None = None
    if not _takes_only_codes(recipe.estimator):
        try:
            model = training.fit_to(labels.values[truth])
            classes = getattr(model, "classes_", labels.values[present])
            return Fitted(task, model, recipe.view, labels, classes)
        except (ValueError, TypeError) as refusal:
            if not _may_need_codes(recipe.estimator, labels.values[present]):
                raise
            first_error = refusal
    if labels.positive == 0 and len(present) == 2 and labels.values.tolist() != [0, 1]:
        present, codes = present[::-1], 1 - codes  # For scale_pos_weight, the positive class is 1.
    try:
        model = _with_coded_samplers(training, labels.values[present].tolist()).fit_to(codes)
    except Exception as error:
        raise first_error or error from None
    indices = {str(code): int(index) for code, index in enumerate(present)}
    coded = replace(labels, indices=indices, is_numeric=True)
    return Fitted(task, model, recipe.view, coded, np.arange(len(present)))


def _with_coded_samplers(training: TrainingRows, labels: list[Any]) -> TrainingRows:
    """Rewrite the classes that samplers name as their positions among some labels."""
    changes = {
        key: {labels.index(label): rows for label, rows in value.items() if label in labels}
        for key, value in training.recipe.estimator.get_params().items()
        if key.endswith("sampling_strategy") and isinstance(value, dict)
    }
    return replace(training, recipe=training.recipe.varied(changes)) if changes else training


def _takes_only_codes(estimator: Any) -> bool:
    return any(type(part).__module__.startswith("xgboost.") for part in components(estimator))


def _may_need_codes(estimator: Any, labels: Any) -> bool:
    """Tell whether fitting again, with 0, 1, 2… for the labels, could work and mean the same."""
    parts = list(components(estimator))
    is_foreign = not type(last_step(estimator)[1]).__module__.startswith("sklearn.")
    names_classes = any(isinstance(getattr(part, "class_weight", None), dict) for part in parts)
    are_codes = labels.dtype.kind == "i" and labels.tolist() == list(range(len(labels)))
    return is_foreign and not names_classes and not are_codes


def methods_of(model: Any, labels: Labels) -> list[str]:
    """Name the methods that together say all that a classifier can, each thing once."""
    methods = [name for name in ("predict_proba", "decision_function") if hasattr(model, name)]
    if labels.positive is None or len(getattr(model, "classes_", ())) > 2:
        parts = components(getattr(model, "best_estimator_", model))
        is_pairwise = any(getattr(part, "decision_function_shape", None) == "ovo" for part in parts)
        methods = [name for name in methods[:1] if name == "predict_proba" or not is_pairwise]
    return methods if _scores_give_labels(model, methods) else ["predict", *methods]


def _scores_give_labels(model: Any, methods: list[str]) -> bool:
    """Tell whether `predict` would only work out the scores again, and take the best class."""
    name, classes = type(model).__name__, len(getattr(model, "classes_", ()))
    match library_of(model):
        case "sklearn" if name in ("SVC", "NuSVC"):
            return classes == 2 and methods == ["decision_function"]
        case "sklearn":
            return predicts_the_likeliest(model)
        case "xgboost":
            return bool(model.objective == ("multi:softprob" if classes > 2 else "binary:logistic"))
        case "lightgbm":
            return model.objective_ in ("binary", "multiclass")
    return False


def to_predictions(responses: Responses, fitted: Fitted) -> Predictions:
    """Express a classifier's responses in the dataset's classes."""
    labels = fitted.labels
    assert labels is not None
    indices = class_indices(labels, list(fitted.classes))
    probability, decision = responses.get("predict_proba"), responses.get("decision_function")
    if probability is not None:
        probability = probability.reshape(len(probability), -1)
        if probability.shape[1] == 1 and len(indices) == 2:
            probability = np.hstack([1 - probability, probability])
        probability = probability[:, : len(indices)]  # Boosters pad a lone class to two columns.
    if "predict" in responses:
        predicted = labels.encode(answers := responses["predict"].ravel())
        if (predicted < 0).any():
            unknown = listed(np.unique(answers[predicted < 0]).tolist(), 3)
            raise ReportgenError(f"It predicts values that are not classes: {unknown}.")
    elif probability is not None:
        predicted = indices[probability.argmax(axis=1)]
    else:
        predicted = indices[(responses["decision_function"] >= 0).astype(int)]  # As libsvm does.
    return Predictions(
        predicted,
        None if probability is None else aligned_probability(probability, indices, labels),
        None if decision is None else aligned_decision(decision, indices, labels),
    )
