"""Defines the keys that say where a model's scores are."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from reportgen.spec.block import Text, Texts
from reportgen.spec.composing import ModelKeys, PredictionKeys
from reportgen.spec.schema import ModelSpec, key

Rule = Literal["skip"] | float
"""What an unscored item counts as."""
Rules = Rule | dict[Text, Rule] | None
UNNAMED = "score"
"""The name of a score that comes without one."""
_MOST_RUNS = 10_000
_UNSCORED = "What an unscored item counts as: skip, or a number; or either, for each score."


def _by_name(value: Any) -> Any:
    """Let a column, or a list of them, give scores of the same names."""
    columns = [value] if isinstance(value, str) else value
    are_names = isinstance(columns, list) and all(isinstance(name, str) for name in columns)
    return {name: name for name in columns} if are_names else value


_Columns = Annotated[
    dict[Text, Text],
    Field(min_length=1),
    BeforeValidator(_by_name, json_schema_input_type=dict[Text, Text] | Texts),
]


class ScoreKeys(PredictionKeys):
    """Names the columns of a model's scores, and says how its lines make up items."""

    outputs: ClassVar[tuple[str, ...]] = ("scores",)
    naming_outputs: ClassVar[Mapping[str, str]] = {"scores": UNNAMED}

    scores: _Columns | None = key("Each score's name to its column, or a list of columns.")
    run: Literal[True] | Text | None = key(
        "The column that numbers an item's repeated tries; true if no column does."
    )
    runs: Annotated[int, Field(ge=1, le=_MOST_RUNS)] | None = key(
        "How many tries each item had. One that left no line is unscored."
    )
    where: dict[Text, Text] | None = key("Column to value: read only the lines that have these.")
    unscored: Rules = key(_UNSCORED)

    @property
    def run_column(self) -> str | None:
        """Name the column of runs, if there is one."""
        return self.run if isinstance(self.run, str) else None


class UnscoredKeys(ModelKeys):
    """Takes `unscored` for a model without `predictions`, such as a function."""

    unscored: Rules = key(_UNSCORED)


def rules_of(model: ModelSpec) -> Rules:
    """Return what a model's unscored items count as, wherever its block says that."""
    stored = ScoreKeys.of(model.predictions).unscored if model.predictions else None
    return UnscoredKeys.of(model).unscored if stored is None else stored


def rule_for(rules: Rules, score: str) -> Rule | None:
    """Pick the rule for one score."""
    return rules.get(score) if isinstance(rules, dict) else rules
