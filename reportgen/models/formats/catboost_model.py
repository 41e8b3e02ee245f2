"""Loads and calls a CatBoost model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from reportgen.models.formats.base import (
    Adapter,
    Answers,
    FormatError,
    LabelAnswers,
    Profile,
    import_library,
    real_names,
)
from reportgen.models.formats.category_search import HashedColumn


def load_catboost(path: Path) -> CatboostModel:
    """Load a file that CatBoost's `save_model` wrote."""
    return CatboostModel(import_library("catboost").CatBoost().load_model(str(path)))


class CatboostModel(Adapter):
    """Wraps any of CatBoost's classes, which keep their columns and labels in ways of their own."""

    can_be_sent = True

    def __init__(self, model: Any) -> None:
        if not model.is_fitted():
            raise FormatError("The CatBoost model has not been fitted.")
        self.model = model
        self.loss = str(model.get_all_params().get("loss_function", "custom")).partition(":")[0]
        classes = list(model.classes_) or None
        is_either = not classes and self.loss in ("custom", "PythonUserDefinedPerObject")
        self.profile = Profile(
            label="CatBoost",
            kind="classifier" if classes else None if is_either else "regressor",
            columns=real_names(model.feature_names_),
            width=len(model.feature_names_),
            classes=classes,
            scales=("probability",) if classes else ("decision",),
            libraries=("catboost",),
            details={"objective": self.loss, "rounds": str(model.tree_count_)},
        )

    def answer(self, inputs: Any) -> Answers:
        """Predict as CatBoost's classifier or regressor would."""
        import catboost

        pool = self._pool(inputs)

        def predict(kind: str) -> Any:
            return catboost.CatBoost.predict(self.model, pool, kind, thread_count=1)

        if self.profile.classes:
            return Answers(predict("Class"), predict("Probability"), classes=self.profile.classes)
        values = predict("Exponent" if self.loss in ("Poisson", "Tweedie") else "RawFormulaVal")
        values = values[:, 0] if self.loss == "RMSEWithUncertainty" else values
        return Answers(values, decision=values)

    def answer_labels(self, inputs: Any) -> LabelAnswers:
        """Predict with a model that was trained on a column for each label."""
        if self.loss not in ("MultiLogloss", "MultiCrossEntropy"):
            return super().answer_labels(inputs)
        import catboost

        logits = catboost.CatBoost.predict(self.model, self._pool(inputs), thread_count=1)
        return LabelAnswers(
            decision=logits, classes=real_names(self.profile.classes), are_logits=True
        )

    def find_categories(self, names: list[str]) -> list[Any]:
        """List the columns that it takes as categories."""
        return [HashedColumn(names[at]) for at in self.model.get_cat_feature_indices()]

    def _pool(self, inputs: Any) -> Any:
        import catboost
        import pandas as pd

        table = pd.DataFrame(inputs).set_axis(self.model.feature_names_, axis=1)
        categories = self.model.get_cat_feature_indices()
        for name in table.columns[categories]:
            cells = table[name]
            if cells.isna().any():
                raise FormatError(
                    f"The category '{name}' has gaps, which CatBoost does not take.",
                    "Fill them as for its training: in the data, or in a `function`.",
                )
            is_whole = cells.dtype.kind == "f" and (cells % 1 == 0).all()
            table[name] = cells.astype(int) if is_whole else cells
        return catboost.Pool(
            table,
            cat_features=categories,
            text_features=self.model.get_text_feature_indices(),
            embedding_features=self.model.get_embedding_feature_indices(),
            thread_count=1,
        )
