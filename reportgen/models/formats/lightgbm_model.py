"""Loads and calls a LightGBM booster."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from reportgen.models.formats.base import (
    Adapter,
    Answers,
    FormatError,
    Profile,
    import_library,
    real_names,
)
from reportgen.models.formats.blocks import by_blocks
from reportgen.models.formats.category_search import search_lightgbm

_CLASSIFYING = ("binary", "multiclass", "multiclassova")
_GIVING_MARGINS = ("custom", "lambdarank", "rank_xendcg")


def load_lightgbm(path: Path) -> LightgbmModel:
    """Load a file that LightGBM's `save_model` wrote."""
    # LightGBM ends the process at Windows line endings, or at trees that are cut short.
    text = path.read_text(encoding="utf-8")
    if "\nend of trees" not in text:
        raise FormatError(f"{path.name} is not a whole LightGBM model.", "Save it with save_model.")
    return LightgbmModel(import_library("lightgbm").Booster(model_str=text))


class LightgbmModel(Adapter):
    """Wraps a booster, which stops at its best round by itself."""

    can_be_sent = only_reads = True

    def __init__(self, booster: Any, classes: list[Any] | None = None) -> None:
        header = booster.dump_model(num_iteration=1)
        self.booster = booster
        self.objective = header.get("objective", "custom").partition(" ")[0]
        is_classifier = bool(classes) or self.objective in _CLASSIFYING or header["num_class"] > 1
        is_either = self.objective in ("cross_entropy", *_GIVING_MARGINS)
        is_chance = self.objective in ("cross_entropy", *_CLASSIFYING)
        rounds = booster.best_iteration if booster.best_iteration > 0 else None
        self.profile = Profile(
            label="LightGBM",
            kind="classifier" if is_classifier else None if is_either else "regressor",
            columns=real_names(real_names(booster.feature_name(), "Column_")),
            width=booster.num_feature(),
            classes=classes,
            class_count=max(2, header["num_class"]) if is_classifier and not classes else 0,
            scales=("probability",) if is_chance else ("decision",),
            libraries=("lightgbm",),
            details={
                "objective": self.objective,
                "rounds": str(rounds or booster.current_iteration()),
            },
        )

    def answer(self, inputs: Any) -> Answers:
        """Predict, and read the output as the objective defines it."""
        output = by_blocks(partial(self.booster.predict, num_threads=1), inputs)
        values = None if self.profile.kind == "classifier" else output
        if self.profile.scales == ("probability",):
            return Answers(values, probability=output)
        return Answers(values, decision=output, classes=self.profile.classes)

    def find_categories(self, names: list[str]) -> list[Any]:
        """List the categories that the booster stores."""
        return list(search_lightgbm(self.booster, list(names)))
