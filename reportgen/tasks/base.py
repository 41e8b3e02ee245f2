"""Says what a task provides. Other code asks a task these questions, and never tests its name."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from reportgen import registry
from reportgen.data.ids import REPEATED_ID_HINT
from reportgen.data.tables.roles import Roles
from reportgen.errors import KeyPath, Problem
from reportgen.models.predictions import Array, Predictions
from reportgen.models.stored.row_pairing import ById, Join
from reportgen.stats.resampling import natural_units
from reportgen.tasks.row_losses import Guess, RowLoss, Symptom, symptoms_of

if TYPE_CHECKING:
    import pandas as pd

    from reportgen.analyses.base import Analysis
    from reportgen.data.dataset import Dataset, Rows
    from reportgen.data.labels import Labels, ModelLabels
    from reportgen.data.sources import Source
    from reportgen.data.splits import Rule
    from reportgen.models.fitted import Fitted
    from reportgen.models.formats.base import Answers
    from reportgen.models.responses import Responses
    from reportgen.models.stored.reading import Stored, StoredCells
    from reportgen.models.thresholds import ThresholdRule
    from reportgen.models.training_rows import TrainingRows
    from reportgen.results.types import Threshold, TunedOn
    from reportgen.spec.schema import DatasetSpec, ModelSpec, PredictionsSpec, Spec
    from reportgen.stats.metric import Metric, Scoring
    from reportgen.stats.metric_families import MetricFamily
    from reportgen.stats.sample import Sample
    from reportgen.stats.summing import Formulas

# scikit-learn is imported inside methods, so that stored predictions never wait for it.


@dataclass(frozen=True)
class Target:
    """Holds a dataset's target as its task has read it."""

    task: Task
    """The task that read it, or another of its family that the target turned out to be."""
    column: str | None
    truth: Array | None
    labels: Labels | None = None


class Task(ABC):
    """Defines one kind of problem. The defaults suit a model that gives one number for a row."""

    name: ClassVar[str]
    """Its value of the `task` key."""
    family: ClassVar[str]
    """What messages call it. The datasets of one spec share a family."""
    estimator_types: ClassVar[tuple[str, ...]]
    """The estimators that suit it, by scikit-learn's `estimator_type` tag."""
    is_guessed: ClassVar[bool] = True
    """An estimator's type may settle on it. Otherwise a dataset must name it, or give its keys."""
    runs_models: ClassVar[bool] = True
    """Otherwise it scores stored predictions only."""
    dataset_keys: ClassVar[tuple[str, ...]] = ()
    """The keys of a dataset that only it takes. Giving one settles the task."""
    prediction_keys: ClassVar[tuple[str, ...]] = ("predicted",)
    """The keys that it takes under `predictions`, beside `path`, `read` and `match`."""
    target_holds: ClassVar[Literal["labels", "numbers", "sets"]] = "numbers"
    """How the cells of the target, and of a `predicted` column, are read.

    Sets of labels give a truth, and predictions, with a column for each label.
    """
    has_classes: ClassVar[bool] = False
    """Models predict the target's classes, so splits are stratified and scores have a meaning."""
    class_word: ClassVar[str] = "class"
    """What pages call one of the target's classes."""
    reads_every_column: ClassVar[bool] = False
    """It looks at columns that no key names, so none is left unread."""
    needs_target: ClassVar[bool] = True
    row_names: ClassVar[tuple[str, str]] = ("row", "rows")
    """What pages call one row of its datasets, and several."""
    lists_own_rows: ClassVar[bool] = False
    """Its own analysis shows the rows that `show_rows` asks for."""
    holds_out_rows: ClassVar[bool] = True
    """Otherwise models are scored on the rows that they were fitted on, and there are no folds."""
    baseline_label: ClassVar[str | None] = None
    """What `baseline_predictions` gives, in a few words; None if there is no baseline."""
    baseline_method: ClassVar[str] = "ignores the features"
    """Why that is easy to beat, in words that follow the word which."""
    metric_names: ClassVar[Sequence[str]]
    """The metrics that are its own, whatever the dataset."""
    names_its_metrics: ClassVar[bool] = False
    """Its metrics are named by the user, who may say which way they improve. It has no others."""
    metric_families: ClassVar[Sequence[MetricFamily]] = ()
    """Its metrics that take a number after `@`, or `params`."""
    scorer_aliases: ClassVar[Mapping[str, str]] = {}
    """Its name for each scikit-learn scorer that it has built in."""
    analyses: ClassVar[tuple[type[Analysis], ...]] = ()
    """What it adds to every report, such as the data of its figures."""
    repeated_id_hint: ClassVar[str] = REPEATED_ID_HINT
    """What to do about an id that is repeated."""

    # Reading

    def for_spec(self, spec: Spec, dataset: str, named: Mapping[KeyPath, str]) -> Task:
        """Return the task for one dataset, of which the spec's keys name some columns."""
        return self

    def dataset_roles(self, block: DatasetSpec) -> Roles:
        """Say how to read the columns that its own keys of a dataset name."""
        return Roles()

    def completed_block(self, block: DatasetSpec) -> DatasetSpec:
        """Check a dataset's keys, and add those that follow from its own, such as the id."""
        return block

    def with_one_line_a_row(
        self, source: Source, block: DatasetSpec, named: Mapping[KeyPath, str]
    ) -> Source:
        """Reduce tables that may have several lines for one id to a line for each."""
        return source

    def with_one_target(self, source: Source, block: DatasetSpec) -> Source:
        """Give each table the column `source.target`, in which a gap is a row to leave out."""
        if block.target_columns[1:]:
            hint = "For a 0/1 column for each label, write task: multilabel."
            raise Problem(f"The target of {self.family} is one column.", hint, ("target",))
        return source

    def labels_in(self, frame: pd.DataFrame, source: Source, block: DatasetSpec) -> list[Any]:
        """List the target's labels, if it has any, for a pattern such as `p_{label}`."""
        return list(frame[source.target].unique()) if self.has_classes else []

    @abstractmethod
    def read_target(
        self,
        frame: pd.DataFrame,
        source: Source,
        block: DatasetSpec,
        model_labels: Sequence[ModelLabels],
    ) -> Target:
        """Read the target from the table. `model_labels` are what finished models know of it."""

    def gathered(
        self, spec: Spec, dataset: Dataset, of_whole_rows: dict[str, str], stored: Sequence[Stored]
    ) -> Dataset:
        """Gather the rows of the files as `members`, if several are scored as one.

        `of_whole_rows` has the spec's key for each column that must then agree among them.
        """
        return dataset

    def stored_roles(self, spec: PredictionsSpec) -> Roles:
        """Say how to read the columns that its own keys under `predictions` name."""
        return Roles()

    def truth_of(self, dataset: Dataset, frame: pd.DataFrame) -> Array:
        """Read the target of another version's rows in this dataset's terms, or raise a Problem."""
        return np.asarray(frame[dataset.target].to_numpy(float))

    def in_common_terms(self, dataset: Dataset, other: Dataset) -> Dataset:
        """Make a dataset's metrics mean what another version's do, on the rows that both have."""
        return dataset

    def for_functions(self, sample: Sample, values: Array) -> Array:
        """Give the truth or the answers of some rows as another's metric is to get them."""
        return values

    def join_stored(self, spec: PredictionsSpec, frame: pd.DataFrame, block: DatasetSpec) -> Join:
        """Pair a file of predictions with the dataset's rows, unless it is matched by order."""
        return ById.of(str(spec.path), frame, block)

    def join_own_lines(
        self, spec: PredictionsSpec, source: Source, block: DatasetSpec
    ) -> tuple[pd.DataFrame, Join] | None:
        """Pair predictions in the dataset's own files with its rows, if those are not its lines."""
        return None

    def public_columns(self, dataset: Dataset) -> list[str]:
        """List the features whose values a report may name without being asked to."""
        return dataset.features

    def identifying_columns(self, dataset: Dataset) -> list[str]:
        """List columns of which one must be equal for two versions' rows to count as the same."""
        return [] if dataset.spec.id else dataset.features

    def read_stored(self, stored: StoredCells) -> Predictions:
        """Read a model's stored predictions for some rows."""
        return Predictions(stored.numbers(stored.source.columns[0]))

    def refuse_keys(self, block: DatasetSpec, *keys: str) -> None:
        """Raise a Problem if the dataset's block gives one of these keys."""
        for key in keys:
            if getattr(block, key):
                raise Problem(f"`{key}` does not apply to {self.family}.", "Remove it.", (key,))

    # Models

    def fit(self, training: TrainingRows) -> Fitted:
        """Fit an estimator to some rows."""
        from reportgen.models.fitted import Fitted

        return Fitted(self, training.fit_to(training.truth), training.recipe.view)

    def attach(self, model: Any, spec: ModelSpec, dataset: Dataset) -> Fitted:
        """Match a function, or a file's model that is no estimator, to a dataset."""
        from reportgen.models.fitted import attach

        return attach(model, dataset, spec.labels)

    def classes_of(
        self, model: Any, dataset: Dataset, meanings: Mapping[str, str]
    ) -> tuple[Labels | None, Any]:
        """Return the dataset's labels as a file's model knows them, and the model's own classes."""
        return None, None

    def methods(self, model: Any, labels: Labels | None) -> list[str]:
        """Name the methods of a fitted estimator to call."""
        return ["predict"]

    def to_predictions(self, responses: Responses, fitted: Fitted) -> Predictions:
        """Turn what those methods gave into predictions."""
        return Predictions(responses["predict"].ravel().astype(float))

    def predict(self, fitted: Fitted, inputs: Any) -> Predictions:
        """Ask a fitted model about some rows."""
        from reportgen.models.responses import ask

        responses = ask(fitted.model, inputs, lambda last: self.methods(last, fitted.labels))
        return self.to_predictions(responses, fitted)

    def read_answers(
        self, answers: Answers, dataset: Dataset, meanings: dict[str, str], rows: Rows | None
    ) -> Predictions:
        """Read what an adapter says about some of a dataset's rows, or about made-up ones."""
        if answers.predicted is None:
            raise Problem(f"It gives several numbers for a row, and {self.family} needs one.")
        values = answers.predicted.astype(float)
        if not np.isfinite(values).all():
            raise Problem("It gave values that are not finite numbers.")
        return Predictions(values)

    def gather(self, dataset: Dataset, rows: Rows, predictions: Predictions) -> Predictions:
        """Turn the predictions for `dataset.model_rows(rows)` into those for the rows."""
        return predictions

    def baseline_label_for(self, dataset: Dataset) -> str | None:
        """Say what the baseline is on one dataset; None if that has none."""
        return self.baseline_label

    def baseline_predictions(self, dataset: Dataset, train: Rows, rows: Rows) -> Predictions:
        """Predict some rows without the features: here, from the training rows' target."""
        mean = np.average(dataset.y[train], weights=training_weights(dataset, train))
        return Predictions(np.broadcast_to(mean, len(rows)))

    # Thresholds

    def threshold_rule(self, rule: ThresholdRule, dataset: Dataset) -> ThresholdRule:
        """Complete a model's rule for a dataset, or raise a Problem if it does not apply."""
        if rule.spec.labels:
            raise Problem(f"`labels` does not apply to {self.family}.", "Give one number.")
        return rule

    def tune(self, rule: ThresholdRule, scoring: Scoring, tuned_on: TunedOn) -> Threshold:
        """Find the threshold that best meets a rule's goal on these rows."""
        from reportgen.evaluation.predicting.tuning import tune

        return tune(rule, scoring, tuned_on)

    def retune(self, rule: ThresholdRule, scoring: Scoring, tuned: Threshold) -> list[Threshold]:
        """Tune again on resamples of the rows."""
        from reportgen.evaluation.predicting.tuning import retune

        return retune(rule, scoring, tuned)

    # Scoring

    @abstractmethod
    def metrics(self, dataset: Dataset) -> Sequence[Metric]:
        """List the built-in metrics that apply to a dataset."""

    @abstractmethod
    def default_metrics(self, dataset: Dataset) -> Sequence[str]:
        """Name the metrics of a spec that lists none, the primary first."""

    def scorer_formulas(self) -> Formulas:
        """Give those of scikit-learn's metrics that can be resampled without calling them."""
        return {}

    def added_metrics(self, spec: Spec) -> Sequence[str]:
        """Name the metrics that a spec's other keys add to its list, wherever they apply."""
        return []

    def family_of(self, name: str) -> MetricFamily | None:
        """Find the family that makes the metric of this name, if the task has one."""
        return next((family for family in self.metric_families if family.has(name)), None)

    def why_lacking(self, name: str, dataset: Dataset) -> str:
        """Say why a dataset lacks a built-in metric, in words that follow the dataset's name."""
        return "has no target" if dataset.target is None else f"is for {self.family}"

    def further_metrics(self, stored: StoredCells) -> Sequence[str]:
        """Name the metrics that a model's stored predictions add to the defaults."""
        return []

    def answered_metrics(self, ask: Callable[[], list[Predictions]]) -> Sequence[Metric]:
        """Give other default metrics, if only the predictions, which `ask` gets, can tell them."""
        return []

    def group_metrics(self, dataset: Dataset) -> Sequence[Metric]:
        """List what is compared between `sensitive` groups, whatever metrics the spec lists."""
        return []

    def resampling_units(self, dataset: Dataset, rows: Rows, rule: Rule) -> tuple[Array, str]:
        """Number the units that intervals resample, for each row, and say what they are."""
        return natural_units(dataset, rows, rule)

    def worst_first(self, scoring: Scoring) -> Rows:
        """Return the positions of the rows that a model got wrong, the worst first."""
        errors = np.abs(scoring.sample.truth - scoring.predicted)
        wrong = np.flatnonzero(errors > 0)
        return wrong[np.argsort(-errors[wrong], kind="stable")]

    # Single rows

    def row_losses(self, scoring: Scoring) -> Iterator[RowLoss]:
        """Give each row's loss. The first loss says what is fixed or broken; others are finer."""
        if self.needs_target:
            yield RowLoss("mae", np.abs(scoring.sample.truth - scoring.predicted))

    def symptoms(self, scoring: Scoring, guess: Guess) -> Iterator[Symptom]:
        """Give what the search for weak slices is to look for."""
        for loss in islice(self.row_losses(scoring), 1):
            yield from symptoms_of(loss)

    def member_answers(self, scoring: Scoring) -> Array:
        """Give what a metric of the user's gets as `y_pred`, where rows have members."""
        return np.asarray(scoring.predictions.of_members().predicted)

    def row_answers(self, scoring: Scoring) -> tuple[Array | None, Array]:
        """Give each row's truth and the model's answer, as a list of changed rows shows them."""
        dataset, predicted = scoring.sample.dataset, scoring.predictions.predicted
        answers = scoring.predictions.top_scores
        if predicted is not None or answers is None:
            answers = self.shown(dataset, scoring.predicted)
        return self.shown(dataset, scoring.sample.truth), answers

    def shown(self, dataset: Dataset, values: Array) -> Array:
        """Write the truth, or what was predicted, as one number or text a row, for people."""
        return values

    def export_columns(
        self, dataset: Dataset, rows: Rows, predictions: Predictions
    ) -> dict[str, Any]:
        """Lay out the truth and the predictions of some rows, for `--predictions`."""
        columns = {}
        if dataset.truth is not None:
            columns["actual"] = self.shown(dataset, dataset.y[rows])
        for kind, values in predictions.arrays().items():
            if kind == "predicted":
                columns[kind] = self.shown(dataset, values)
            elif values.ndim == 1:
                columns[kind] = values
            else:
                names = (f"{kind}_{name}" for name in dataset.classes.names)
                columns |= dict(zip(names, values.T, strict=True))
        return columns


def training_weights(dataset: Dataset, train: Rows) -> Array | None:
    """Return the weights of some training rows; None if they have none, or all are 0."""
    if dataset.weights is None or not dataset.weights[train].any():
        return None
    return dataset.weights[train]


@cache
def all_tasks() -> dict[str, Task]:
    """Return each registered task by its name, in the registry's order."""
    kinds = registry.from_tasks("task", Task)  # type: ignore[type-abstract]
    by_name = {kind.name: kind for kind in kinds}
    return {name: by_name[name]() for name in registry.TASKS}
