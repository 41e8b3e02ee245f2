"""Describes and calls a model that has scikit-learn's interface."""

from __future__ import annotations

from typing import Any

from reportgen.models.formats.base import Adapter, Answers, LabelAnswers, Profile, real_names
from reportgen.models.formats.blocks import answers_by_row, by_blocks
from reportgen.models.formats.category_search import search_estimator
from reportgen.models.formats.label_scores import from_estimator

_SCORING_METHODS = {"probability": "predict_proba", "decision": "decision_function"}
_PREDICT_THE_LIKELIEST = {
    "RandomForestClassifier",
    "ExtraTreesClassifier",
    "KNeighborsClassifier",
    "GaussianNB",
}


class EstimatorModel(Adapter):
    """Wraps an estimator, of any version of scikit-learn, so that it answers in one call."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.profile = profile_of(model)

    def answer(self, inputs: Any) -> Answers:
        """Call `predict`, and each method whose scores belong to single classes."""
        is_by_row = answers_by_row(self.model)
        outputs = by_blocks(self._outputs, inputs) if is_by_row else self._outputs(inputs)
        return Answers(classes=self.profile.classes, **outputs)

    def _outputs(self, inputs: Any) -> dict[str, Any]:
        scales = self.profile.scales or ()
        if len(self.profile.classes or ()) > 2:
            scales = tuple(scale for scale in scales[:1] if self._is_by_class(scale))
        scores = {scale: getattr(self.model, _SCORING_METHODS[scale])(inputs) for scale in scales}
        last = self.model.steps[-1][1] if _is_class(self.model, {"Pipeline"}) else self.model
        if predicts_the_likeliest(last) and not isinstance(last.classes_, list):
            predicted = last.classes_[scores["probability"].argmax(axis=1)]
        else:
            predicted = self.model.predict(inputs)
        return {"predicted": predicted, **scores}

    def answer_labels(self, inputs: Any) -> LabelAnswers:
        """Call `predict`, and a method that gives scores."""
        return from_estimator(self.model, inputs)

    def find_categories(self, names: list[str]) -> list[Any]:
        """Search the estimator's encoders and boosters."""
        return list(search_estimator(self.model, list(names)))

    def _is_by_class(self, scale: str) -> bool:
        best = getattr(self.model, "best_estimator_", self.model)
        params = best.get_params() if hasattr(best, "get_params") else {}
        shapes = [value for name, value in params.items() if name.endswith("function_shape")]
        return scale == "probability" or "ovo" not in shapes


def predicts_the_likeliest(model: Any) -> bool:
    """Tell whether `predict` gives the likeliest class, and so would do all the work again."""
    return _is_class(model, _PREDICT_THE_LIKELIEST)


def _is_class(model: Any, names: set[str]) -> bool:
    return type(model).__name__ in names and type(model).__module__.startswith("sklearn.")


def profile_of(model: Any) -> Profile:
    """Describe an adapter, or an estimator by its attributes."""
    if isinstance(model, Adapter):
        return model.profile
    steps = [step for _, step in model.steps] if hasattr(model, "named_steps") else []
    takes_text = bool(steps) and hasattr(steps[0], "build_analyzer")
    # LightGBM before 4.5 has only the second, and makes names up where it was given none.
    names = getattr(model, "feature_names_in_", None)
    names = getattr(steps[0] if steps else model, "feature_name_", None) if names is None else names
    return Profile(
        label=type(steps[-1] if steps else model).__name__,
        kind=estimator_type(model),
        columns=real_names(names, "Column_"),
        # CatBoost says 0 once it has been saved.
        width=1 if takes_text else int(getattr(model, "n_features_in_", 0) or 0) or None,
        takes_text=takes_text,
        classes=list(model.classes_) if getattr(model, "classes_", None) is not None else None,
        scales=tuple(scale for scale, name in _SCORING_METHODS.items() if hasattr(model, name)),
    )


def is_dummy(estimator: Any) -> bool:
    """Tell whether it is one of scikit-learn's estimators that never look at the features."""
    return type(estimator).__module__ == "sklearn.dummy"


def estimator_type(model: Any) -> str | None:
    """Tell a classifier from a regressor, in the way of the estimator's own scikit-learn."""
    try:
        from sklearn.utils import get_tags

        kind: str | None = get_tags(model).estimator_type
    except (AttributeError, ImportError):  # It is from before 1.6, or only follows the interface.
        usual = "classifier" if hasattr(model, "predict_proba") else None
        return getattr(model, "_estimator_type", usual)
    return kind
