"""Defines the task whose items have scores and no target."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.data.assembly import require_column
from reportgen.data.tables import Roles
from reportgen.errors import KeyPath, Problem, did_you_mean, listed
from reportgen.evaluation.preparing.metric_choice import find_metric
from reportgen.results.types import BASELINE
from reportgen.spec.rules import given
from reportgen.stats.metric import Undefined
from reportgen.stats.metric_families import MetricFamily, MetricRequest
from reportgen.tasks.base import Target, Task
from reportgen.tasks.row_losses import RowLoss
from reportgen.tasks.scores.compute import ScoreAnalysis
from reportgen.tasks.scores.directions import direction_of
from reportgen.tasks.scores.item_scores import ItemScores
from reportgen.tasks.scores.items import with_a_row_an_item, with_unscored_rows
from reportgen.tasks.scores.metrics import UNSCORED, mean_score, pass_at, shared_first
from reportgen.tasks.scores.options import UNNAMED, ScoreKeys, rules_of
from reportgen.tasks.scores.public_columns import holds_prose, is_text, public_columns
from reportgen.tasks.scores.reading import ByItem, read_scores
from reportgen.tasks.scores.words import ABOUT_ITEMS, PASSES, is_named, states_item

if TYPE_CHECKING:
    import pandas as pd

    from reportgen.data.dataset import Dataset, Rows
    from reportgen.data.labels import ModelLabels
    from reportgen.data.sources import Source
    from reportgen.models.fitted import Fitted
    from reportgen.models.predictions import Array, Predictions
    from reportgen.models.stored.reading import StoredCells
    from reportgen.models.stored.row_pairing import Join
    from reportgen.spec.schema import DatasetSpec, MetricSpec, ModelSpec, PredictionsSpec, Spec
    from reportgen.stats.metric import Metric, Scoring


def _pass_at_k(request: MetricRequest) -> Metric:
    task, score = request.dataset.task, request.params["score"]
    assert isinstance(task, Scores)
    names = task.score_names
    if score is None:
        stored = task.stored_names
        try:  # Only a call tells which scores a function has.
            return pass_at(request.count, task.passing(stored) if stored else task.passing)
        except Undefined as reason:
            raise Problem(f"For pass@{request.count}, {reason}.") from None
    if score not in names and not task.has_function:
        hint = did_you_mean(str(score), names)
        raise Problem(f"No model has a score named '{score}'.", hint, ("params", "score"))
    return pass_at(request.count, str(score))


@dataclass(frozen=True)
class Scores(Task):
    """Averages the scores that each item was given, such as a judge's marks or a latency."""

    name = family = "scores"
    reads_every_column = True
    estimator_types = ()
    prediction_keys = ("scores", "run", "runs", "where", "unscored")
    needs_target = False
    row_names = ("item", "items")
    metric_names = ()
    names_its_metrics = True
    metric_families = (MetricFamily("pass@k", _pass_at_k, {"score": None}),)
    analyses = (ScoreAnalysis,)
    repeated_id_hint = (
        "An item has one row, unless this file is a model's own, with repeated tries: then give "
        "the model `run`."
    )

    models: Mapping[str, ModelSpec] = field(default_factory=dict)
    listed: Sequence[MetricSpec] = ()
    """The spec's metrics."""
    sliced: Sequence[str] = ()
    """The columns that the spec breaks its figures down by."""

    def for_spec(self, spec: Spec, dataset: str, named: Mapping[KeyPath, str]) -> Scores:
        """Note the models and the metrics, from which the scores get their names."""
        models = spec.models_on(dataset)
        if spec.baseline is not None and spec.baseline.model_fields_set:
            models[BASELINE] = spec.baseline
        for name in (name for name, own in models.items() if not (own.predictions or own.function)):
            raise Problem(
                f"The model '{name}' gives no scores.",
                "Name them under `predictions`, or give a `function` that returns them.",
            )
        sliced = [column for at, column in named.items() if at[0] in ("slices", "sensitive")]
        return Scores(models, spec.metrics or (), sliced)

    @property
    def has_function(self) -> bool:
        """Tell whether some model's scores are known only once it has been called."""
        return any(model.function for model in self.models.values())

    @property
    def stored_names(self) -> list[str]:
        """List the stored scores."""
        return shared_first([list(keys.scores or ()) for keys in self._stored_keys])

    @property
    def score_names(self) -> list[str]:
        """List the stored scores, or those that the spec expects of a function."""
        names = self.stored_names
        if self.has_function:
            asked = (str(metric.metric or metric.name) for metric in self.listed)
            names += [name for name in asked if not self.family_of(name) and name != UNSCORED.name]
        return list(dict.fromkeys(names))

    @property
    def _stored_keys(self) -> list[ScoreKeys]:
        blocks = (model.predictions for model in self.models.values())
        return [ScoreKeys.of(block) for block in blocks if block]

    @property
    def _score_columns(self) -> list[str]:
        return [name for keys in self._stored_keys for name in (keys.scores or {}).values()]

    # Reading

    def completed_block(self, block: DatasetSpec) -> DatasetSpec:
        """Refuse the keys that are about a target."""
        for key in given(block, ["target"]):
            hint = "Remove it, and name the scores under each model's `predictions`."
            raise Problem("Scored items have no target.", hint, (key,))
        self.refuse_keys(block, "positive", "classes")
        return block

    def dataset_roles(self, block: DatasetSpec) -> Roles:
        """Make columns of the fields that describe an item in a log, so that they are searched."""
        if self.has_function:  # It gets the columns that the spec names, and no others.
            return Roles()
        objects = (name for name in ABOUT_ITEMS if name not in block.drop)
        return Roles(patterns=tuple(f"{name}.{{label}}" for name in objects))

    def with_one_line_a_row(
        self, source: Source, block: DatasetSpec, named: Mapping[KeyPath, str]
    ) -> Source:
        """Reduce a file that may be a model's log to its items. In any other, ids are distinct."""
        if block.id is None:
            return with_unscored_rows(source, self._score_columns)
        stored = filter(None, (model.predictions for model in self.models.values()))
        may_be_a_log = any(
            spec.path in (None, block.path) or given(spec, ["run", "where"]) for spec in stored
        )
        return with_a_row_an_item(source, block, named) if may_be_a_log else source

    def read_target(
        self,
        frame: pd.DataFrame,
        source: Source,
        block: DatasetSpec,
        model_labels: Sequence[ModelLabels],
    ) -> Target:
        """Read none, and refuse to name slices after text that may be prompts or answers."""
        for column in (name for name in self.sliced if holds_prose(frame[name])):
            raise Problem(
                f"'{column}' holds free text, and the names of slices are published.",
                "Slice by a column of short categories.",
            )
        return Target(self, None, None)

    def stored_roles(self, spec: PredictionsSpec) -> Roles:
        """Read scores as marks, and the columns that tell lines apart as they were typed."""
        keys = ScoreKeys.of(spec)
        marks = tuple((keys.scores or {}).values())
        ids = (*filter(None, [keys.run_column]), *(keys.where or ()))
        return Roles(numbers=marks, marks=marks, ids=ids)

    def join_stored(self, spec: PredictionsSpec, frame: pd.DataFrame, block: DatasetSpec) -> Join:
        """Join any number of lines to an item."""
        return ByItem.of_file(str(spec.path), frame, block, ScoreKeys.of(spec))

    def join_own_lines(
        self, spec: PredictionsSpec, source: Source, block: DatasetSpec
    ) -> tuple[pd.DataFrame, Join] | None:
        """Read scores from all lines of the dataset's files, if an item may have several."""
        if block.id is None:
            return None
        keys = ScoreKeys.of(spec)
        # A file without the column would pass for one in which every item is unscored.
        for (file, frame), column in product(source.tables, (keys.scores or {}).values()):
            require_column(file, frame, column)
        join = ByItem.of_source(source, block, keys)
        return join.frame, join

    def read_stored(self, stored: StoredCells) -> Predictions:
        """Average each item's runs."""
        spec = stored.source.spec
        model = next(model for model in self.models.values() if model.predictions is spec)
        return read_scores(stored, rules_of(model))

    def public_columns(self, dataset: Dataset) -> list[str]:
        """List the columns that hold neither prompts nor answers."""
        return public_columns(dataset, self.sliced, [*self.models, *self._score_columns])

    def identifying_columns(self, dataset: Dataset) -> list[str]:
        """Go by the questions too, since a log numbers any items from 0 and has no target."""
        if dataset.spec.id is None:
            return dataset.features
        return [
            name for name in dataset.frame if states_item(name) and is_text(dataset.frame[name])
        ]

    # Models

    def attach(self, model: Any, spec: ModelSpec, dataset: Dataset) -> Fitted:
        """Take what a function returns as scores."""
        from reportgen.tasks.scores.functions import ScoringFunction

        keys: dict[str, Any] = {"rules": rules_of(spec), "listed": self.score_names}
        return ScoringFunction(self, model, "raw", dataset=dataset, meanings={}, **keys)

    # Scoring

    def metrics(self, dataset: Dataset) -> Sequence[Metric]:
        """List the share of unscored items, and the mean of each score."""
        return [UNSCORED, *map(self._mean, self.score_names or [UNNAMED])]

    def default_metrics(self, dataset: Dataset) -> Sequence[str]:
        """Report every score."""
        return self.score_names or [UNNAMED]

    def answered_metrics(self, ask: Callable[[], list[Predictions]]) -> Sequence[Metric]:
        """Report every score, where only a call tells which a function has."""
        if not self.has_function:
            return []
        return list(map(self._mean, shared_first([list(own.arrays()) for own in ask()])))

    def direction(self, name: str) -> bool | None:
        """Tell whether more of a score is better: as the spec says, or else by its names."""
        said = (
            metric.greater_is_better
            for metric in self.listed
            if name == (metric.metric or metric.name) and metric.greater_is_better is not None
        )
        columns = [
            column.removeprefix(f"{model} ")  # A column of scores in memory is named so.
            for model, own in self.models.items()
            if own.predictions
            and (column := (ScoreKeys.of(own.predictions).scores or {}).get(name))
        ]
        return next(said, direction_of(name, columns))

    def passing(self, names: Iterable[str]) -> str:
        """Name the score that says whether a run passed. Their order must not decide that."""
        gains = list(filter(self.direction, names))
        found = [name for name in gains if is_named(name, PASSES)] or gains or [UNNAMED]
        if found[1:]:
            raise Undefined(
                f"any of {listed(found)} could say whether a run passed, so give the metric "
                "`params: {score: NAME}`"
            )
        return found[0]

    def _mean(self, name: str) -> Metric:
        return mean_score(name, self.direction(name))

    # Single rows

    def row_losses(self, scoring: Scoring) -> Iterator[RowLoss]:
        """Give each item's value of each metric that the model has, the primary first."""
        for metric, values in self._item_values(scoring):
            yield RowLoss(metric.name, -metric.merit(values))

    def row_answers(self, scoring: Scoring) -> tuple[None, Array]:
        """Give each item's value of the primary metric."""
        return None, next(self._item_values(scoring))[1]

    def _item_values(self, scoring: Scoring) -> Iterator[tuple[Metric, Array]]:
        dataset = scoring.sample.dataset
        names = dict.fromkeys([*self.score_names, *scoring.predictions.arrays()])
        asked = [find_metric(spec, dataset) for spec in self.listed]
        for metric in asked or map(self._mean, names):
            with suppress(Undefined):
                assert metric.row_values is not None
                yield metric, metric.row_values(scoring).values

    def export_columns(
        self, dataset: Dataset, rows: Rows, predictions: Predictions
    ) -> dict[str, Any]:
        """Give each score's mean, empty for a skipped item, and the number of runs."""
        assert isinstance(predictions, ItemScores)
        means = {f"score_{name}": values for name, values in predictions.arrays().items()}
        return means | {"runs": np.asarray(predictions.runs)}
