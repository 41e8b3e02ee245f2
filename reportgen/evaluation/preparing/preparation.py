"""Checks a spec against its data and its classes, and gives a Study for each dataset. No fit."""

from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa

from reportgen.analyses.base import all_analyses, analyses_for
from reportgen.data.dataset import Dataset, Rows
from reportgen.errors import Problem
from reportgen.evaluation.predicting.elsewhere import gives_labels_only, predict
from reportgen.evaluation.preparing.choosing_rows import lay_out, splitter_of
from reportgen.evaluation.preparing.gate_rules import validate_gates
from reportgen.evaluation.preparing.loading_data import DatasetLoader
from reportgen.evaluation.preparing.loading_models import LoadedModel, load_blocks
from reportgen.evaluation.preparing.metric_choice import (
    built_in,
    check_metric_name,
    metrics_for,
    named_metrics,
)
from reportgen.evaluation.preparing.preparing_models import ModelPreparer, constant_model
from reportgen.evaluation.preparing.study_checks import check_study, refuse_unused
from reportgen.evaluation.study import Study, StudyModel
from reportgen.models.stored.reading import Stored
from reportgen.results.types import BASELINE
from reportgen.spec.origin import Origin, code_blocks
from reportgen.spec.problems import Problems
from reportgen.spec.rules import given, refuse
from reportgen.spec.schema import Spec
from reportgen.stats.metric import Metric
from reportgen.tasks.base import Task
from reportgen.tasks.guessing import UnclearTask, task_of_spec
from reportgen.usercode import UserCode, import_function


def prepare(spec: Spec, origin: Origin, code: UserCode, problems: Problems) -> list[Study]:
    """Prepare a study of each dataset, or raise a SpecError with every mistake that was found."""
    blocks = dict(spec.models)
    if spec.baseline is not None and spec.baseline.model_fields_set:
        blocks.setdefault(BASELINE, spec.baseline)
    loaded = load_blocks(blocks, spec, origin, problems)
    for code_block in code_blocks(spec):
        with problems.catching(*code_block.path):
            origin.require(code_block.spec.depends_on)
    splitter = splitter_of(spec, problems.under("cv"))
    task = task_of_spec(spec, {model.name: model.estimator_type for model in loaded}, problems)
    _check_metric_names(spec, task, problems)
    if task is not None and not task.runs_models:
        _refuse_models_to_run(spec, task, loaded, problems)
    maker = _StudyMaker(spec, origin, code, task, splitter, problems)
    studies: list[Study] = []
    for name, block in spec.datasets.items():
        if len(given(block, ("builtin", "generate", "path", "loader", "data"))) == 1:
            running = [model for model in loaded if name in (model.spec.datasets or [name])]
            with problems.catching("datasets", name):
                studies += filter(None, [maker.study(name, running)])
    if len(families := sorted({study.dataset.task.family for study in studies})) > 1:
        message = f"A spec is all {' or all '.join(families)}, and these datasets differ."
        problems.add(message, "Give each kind a spec of its own.", ("datasets",))
    refuse_unused(spec, studies, problems)
    for kind in all_analyses():
        kind.check_spec(spec, studies, problems)
    validate_gates(spec, studies, problems)
    problems.raise_any()
    return studies


def _refuse_models_to_run(
    spec: Spec, task: Task, loaded: list[LoadedModel], problems: Problems
) -> None:
    """Stop at models that are not stored predictions, as all else would follow from them."""
    if to_run := [model.name for model in loaded if model.spec.predictions is None]:
        for name in to_run:
            message = f"The task {task.name} scores stored predictions, and runs no model."
            hint = "Save the model's output, and name it as in predictions: {predicted: COLUMN}."
            problems.add(message, hint, spec.key_of_model(name))
        problems.raise_any()


def _check_metric_names(spec: Spec, task: Task | None, problems: Problems) -> None:
    for index, metric in enumerate(spec.metrics or []):
        with problems.catching("metrics", index):
            if task and task.names_its_metrics:  # They are looked up with the dataset.
                continue
            if metric.function:
                import_function(metric.function)
            elif metric.metric or metric.name:
                inner = problems.under("metrics", index)
                refuse(metric, ["greater_is_better"], "without `function`", inner)
                check_metric_name(str(metric.metric or metric.name))


def _answered_metrics(models: list[StudyModel], dataset: Dataset, rows: Rows) -> dict[str, Metric]:
    found = dataset.task.answered_metrics(lambda: [predict(each, dataset, rows) for each in models])
    return {metric.name: metric for metric in found}


def _further_metrics(dataset: Dataset, rows: Rows, stored: dict[str, Stored]) -> dict[str, Metric]:
    """Make the metrics that some model's stored predictions call for, beside the defaults."""
    names: list[str] = []
    for own in stored.values():
        with suppress(Problem):  # It is reported with the model, when that is scored.
            names += dataset.task.further_metrics(
                own.cells(dataset.for_models, dataset.model_rows(rows))
            )
    return named_metrics(names, dataset)


@dataclass(frozen=True)
class _StudyMaker:
    spec: Spec
    origin: Origin
    code: UserCode
    task: Task | None
    splitter: object
    problems: Problems

    def study(self, name: str, loaded: list[LoadedModel]) -> Study | None:
        """Prepare one dataset with the models that run on it; None if mistakes prevent that."""
        spec, problems = self.spec, self.problems
        columns = {model.name: model.spec.predictions for model in loaded if model.spec.predictions}
        uses_features = not all(model.name in columns or model.ignores_features for model in loaded)
        runs_models = len(columns) < len(loaded)
        loader = DatasetLoader(
            spec, name, self.origin, columns, uses_features, runs_models, problems
        )
        try:
            found = loader.load(self.task, [model.labels for model in loaded])
        except UnclearTask:
            if any(model.is_broken for model in loaded):
                return None  # The model that would have settled it has a mistake of its own.
            raise
        if found is None:
            return None
        dataset, stored = found
        pa.default_memory_pool().release_unused()  # Or NumPy could not use what loading has freed.
        metrics = metrics_for(
            spec.metrics, dataset, self.origin, self.code, problems.under("metrics")
        )
        if metrics:
            added = [name for name in dataset.task.added_metrics(spec) if name in built_in(dataset)]
            metrics |= named_metrics((name for name in added if name not in metrics), dataset)
        models = self._models(loaded, dataset.for_models, stored, metrics)
        layout = lay_out(spec, dataset, loaded, self.splitter, problems)
        if layout is None or not metrics:
            return None
        if spec.metrics is None:
            # No model is called while the spec has mistakes.
            if not problems and all(
                gives_labels_only(each, dataset, layout.scored) for each in models
            ):
                metrics = dict(
                    sorted(metrics.items(), key=lambda pair: pair[1].needs != "predicted")
                )
            if not problems:
                metrics = _answered_metrics(models, dataset, layout.scored) or metrics
            metrics |= _further_metrics(dataset, layout.scored, stored)
        analyses = analyses_for(dataset.task)
        inner = layout.folding.inner(len(layout.folds))
        study = Study(spec, dataset, layout, inner, metrics, models, analyses, problems)
        check_study(study)
        return study

    def _models(
        self,
        loaded: list[LoadedModel],
        dataset: Dataset,
        stored: dict[str, Stored],
        metrics: dict[str, Metric],
    ) -> list[StudyModel]:
        models = []
        for model in loaded:
            problems = self.problems.under(*self.spec.key_of_model(model.name))
            if not model.is_broken and (model.name in stored or not model.spec.predictions):
                preparer = ModelPreparer(
                    model, dataset, metrics, self.spec.seed, self.code, problems
                )
                with problems.catching():
                    models.append(preparer.prepare(stored.get(model.name)))
        if self.spec.baseline is not None and all(model.name != BASELINE for model in loaded):
            models += filter(None, [constant_model(dataset)])
        return models
