"""Says what an analysis provides: the steps at which an evaluation calls it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from reportgen import registry
from reportgen.results.data_measures import DataMetric
from reportgen.results.measures import ALL_ROWS, Scope
from reportgen.results.parts import Part
from reportgen.results.types import Finding, GateOutcome

if TYPE_CHECKING:
    from reportgen.data.dataset import Rows
    from reportgen.diffs.records import DiffPart
    from reportgen.engine.fit import Procedure
    from reportgen.engine.jobs import Work
    from reportgen.errors import KeyPath
    from reportgen.evaluation.diff_sides import DiffSides
    from reportgen.evaluation.predicting.runs import ModelRuns
    from reportgen.evaluation.predicting.training import SharedRows
    from reportgen.evaluation.study import Study, StudyModel
    from reportgen.evaluation.summarising.model_summary import EvaluatedModel
    from reportgen.spec.problems import Problems
    from reportgen.spec.schema import DatasetSpec, Spec
    from reportgen.stats.metric import Metric
    from reportgen.tasks.base import Task

Output = Iterable[Part | Finding]


@dataclass(frozen=True)
class MeasureRequest:
    """Asks for some metrics to be measured, with intervals, for every model."""

    metrics: Sequence[Metric]
    scope: Scope = ALL_ROWS
    positions: Rows | None = None
    """Which of the scored rows; all of them by default."""


class Analysis:
    """Adds something to the report on one dataset. Override the steps that it needs.

    The steps are listed in the order in which they are called. There is an instance for each
    dataset, so an earlier step may keep things on `self` for a later one. The exception is
    `analyse_model`, which may run in another process or, with a pickle of `self`, on a cluster.
    """

    added_metrics: ClassVar[Sequence[Metric]] = ()
    """Metrics that it measures on all rows, beside those that the spec lists."""
    data_metric_names: ClassVar[Sequence[str]] = ()
    """Values of the dataset alone that gates may name. Its parts' `data_measures` give them."""
    needs_fitted: bool = False
    """It runs the final fit's model, so that is kept."""
    needs_fitted_folds: ClassVar[bool] = False
    """Where the figures are pooled over folds, it runs the first folds' models too."""

    def __init__(self, study: Study) -> None:
        self.study = study

    @classmethod
    def columns(cls, block: DatasetSpec) -> dict[KeyPath, str]:
        """Name the columns that its keys refer to, so that they are read and checked."""
        return {}

    @classmethod
    def quantities(cls, block: DatasetSpec) -> list[str]:
        """Name those of its columns that hold numbers, even if they look like codes."""
        return []

    @classmethod
    def reads_features(cls, spec: Spec, block: DatasetSpec) -> bool:
        """Tell whether it needs every feature of a large table, even if no model uses them."""
        return False

    @classmethod
    def samples_features(cls, spec: Spec, block: DatasetSpec) -> bool:
        """Tell whether it needs every feature, but only through `DataTable.cells`."""
        return False

    @classmethod
    def check_spec(cls, spec: Spec, studies: list[Study], problems: Problems) -> None:
        """Report mistakes in the spec as a whole. `studies` lacks the datasets that had any."""

    @property
    def is_wanted(self) -> bool:
        """Tell whether the spec asks for it. If not, none of the steps below is called."""
        return True

    def check(self) -> None:
        """Add to `study.problems` what stops it from running on this dataset."""

    def measure_requests(self) -> Iterable[MeasureRequest]:
        """Ask for measures. Gates may name them, and `analyse_model` is handed them to store."""
        return [MeasureRequest(self.added_metrics)] if self.added_metrics else []

    def derived_measures(self) -> Iterable[MeasureRequest]:
        """Name the measures that it works out itself, such as gaps, so that gates may name them."""
        return ()

    def data_metrics(self) -> Iterable[DataMetric]:
        """Say on which sets and columns each of `data_metric_names` will be measured."""
        return ()

    def count_trainings(self, model: StudyModel) -> int:
        """Say how many trainings `train` adds for a model, at most."""
        return 0

    def train(self, model: StudyModel, shared_rows: SharedRows) -> Procedure[None]:
        """Run further trainings of a model that is trained here, side by side with all others."""
        yield from ()

    def analyse_dataset(self) -> Output:
        """Give the parts and findings that concern the dataset, whatever the models."""
        return ()

    def analyse_model(self, model: EvaluatedModel) -> Output:
        """Give the parts and findings that follow from one model's predictions."""
        return ()

    def probe_model(self, model: StudyModel, runs: ModelRuns) -> Work[Sequence[Part]]:
        """Return the parts that need the fitted model itself. Long work is yielded as jobs."""
        yield from ()
        return ()

    def analyse_runs(self, runs: Mapping[str, ModelRuns]) -> Output:
        """Give the dataset's parts and findings that need the predictions of all its models."""
        return ()

    def review_findings(self, findings: list[Finding]) -> list[Finding]:
        """Return all the dataset's findings, with any moved, reworded or replaced by its own."""
        return findings

    @classmethod
    def analyse_diff(cls, sides: DiffSides) -> Iterable[DiffPart | GateOutcome]:
        """Give the parts of a diff that need both sides' rows. Stored reports have none.

        A failed check takes the place of the same check, where that passed.
        """
        return ()

    def describe_method(self) -> dict[str, str]:
        """Add topics, each with a sentence, to the report's account of its method."""
        return {}


def all_analyses() -> list[type[Analysis]]:
    """List every analysis, the tasks' own included. Their class methods are always called."""
    return registry.from_all("compute", Analysis)


def analyses_for(task: Task) -> list[type[Analysis]]:
    """List the analyses that run on a dataset of this task, in their order."""
    return [*registry.from_analyses("compute", Analysis), *task.analyses]
