"""Loads and calls an XGBoost booster."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.models.formats.base import (
    Adapter,
    Answers,
    LabelAnswers,
    Profile,
    import_library,
    real_names,
)
from reportgen.models.formats.blocks import by_blocks
from reportgen.models.formats.category_search import search_xgboost
from reportgen.models.formats.label_scores import from_matrix
from reportgen.models.formats.scores import from_logits

_SCALES = {
    "binary:logistic": ("probability",),
    "binary:logitraw": ("probability", "decision"),
    "binary:hinge": (),
    "multi:softprob": ("probability",),
    "multi:softmax": ("probability",),
    "reg:logistic": ("probability",),
}


def load_xgboost(path: Path) -> XgboostModel:
    """Load a file that XGBoost's `save_model` wrote."""
    booster = import_library("xgboost").Booster({"nthread": 1})
    booster.load_model(bytearray(path.read_bytes()))
    return XgboostModel(booster)


class XgboostModel(Adapter):
    """Wraps a booster. As XGBoost's estimators do, it stops at the best round."""

    can_be_sent = only_reads = True

    def __init__(self, booster: Any, missing: float = np.nan) -> None:
        learner = json.loads(booster.save_config())["learner"]
        self.booster, self.missing = booster, missing
        self.objective = learner["objective"]["name"]
        best = booster.attr("best_iteration")
        self.has_trees = learner["gradient_booster"]["name"] != "gblinear"
        self.rounds = int(best) + 1 if best is not None and self.has_trees else 0
        is_classifier = self.objective.startswith(("binary:", "multi:"))
        is_either = self.objective == "reg:logistic" or self.objective.startswith("rank:")
        count = max(2, int(learner["learner_model_param"]["num_class"]))
        rounds = self.rounds or booster.num_boosted_rounds()
        self.profile = Profile(
            label="XGBoost",
            kind="classifier" if is_classifier else None if is_either else "regressor",
            columns=real_names(booster.feature_names),
            width=booster.num_features(),
            class_count=count if is_classifier else 0,
            scales=_SCALES.get(self.objective, ("decision",)),
            libraries=("xgboost",),
            details={"objective": self.objective, "rounds": str(rounds)},
        )

    def answer(self, inputs: Any) -> Answers:
        """Predict, and read the output as the objective defines it."""
        gives_logits = self.objective in ("binary:logitraw", "multi:softmax")
        output = self._predict(inputs, gives_logits)
        if self.objective == "binary:hinge":
            return Answers(output.astype(int))
        if gives_logits:
            return from_logits(output)
        is_chance = self.profile.scales == ("probability",)
        answers = Answers(probability=output) if is_chance else Answers(decision=output)
        return answers if self.profile.kind == "classifier" else replace(answers, predicted=output)

    def answer_labels(self, inputs: Any) -> LabelAnswers:
        """Predict with a booster that was trained on a column for each label."""
        if self.objective.startswith("multi:"):
            return super().answer_labels(inputs)
        if self.objective == "binary:logitraw":
            return LabelAnswers(decision=self._predict(inputs, True), are_logits=True)
        return from_matrix(self._predict(inputs, False))

    def find_categories(self, names: list[str]) -> list[Any]:
        """List the categories that the booster stores."""
        return list(search_xgboost(self.booster, list(names), takes_codes=not self.profile.columns))

    def _predict(self, inputs: Any, as_margins: bool) -> Any:
        import xgboost

        def predict(block: Any) -> Any:
            return self.booster.predict(
                xgboost.DMatrix(block, missing=self.missing, enable_categorical=True, nthread=1),
                output_margin=as_margins,
                iteration_range=(0, self.rounds),
                validate_features=False,  # The columns have been matched, or have no names.
            )

        return by_blocks(predict, inputs) if self.has_trees else predict(inputs)
