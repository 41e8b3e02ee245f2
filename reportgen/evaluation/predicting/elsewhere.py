"""Gathers the predictions of the models that were trained elsewhere: files and stored columns."""

from contextlib import suppress

import numpy as np

from reportgen.data.dataset import Dataset, Rows
from reportgen.engine.threads import one_thread
from reportgen.engine.workers import can_fork, map_forked
from reportgen.errors import Problem, ReportgenError, cause_of
from reportgen.evaluation.predicting.runs import ModelRuns
from reportgen.evaluation.predicting.training import Run
from reportgen.evaluation.study import Study, StudyModel
from reportgen.models.formats.base import Adapter
from reportgen.models.formats.blocks import answering_in_threads
from reportgen.models.from_files.other_process import ModelInProcess
from reportgen.models.predictions import Predictions
from reportgen.models.stored.reading import Stored
from reportgen.models.thresholds import fixed_threshold, labelled
from reportgen.results.types import TunedOn

_FIRST_ROWS = 1_000
_ROWS_WORTH_FORKING = 20_000
_SAFE_TO_FORK = {"sklearn", "xgboost", "lightgbm", "onnxruntime"}
"""Other libraries, and the user's code, may hold a GPU or threads, which a fork would lose."""


def run_finished(studies: list[Study], jobs: int = 1) -> list[dict[str, ModelRuns]]:
    """Predict with each study's finished models. No fit is needed, so their mistakes come first."""
    found: list[dict[str, ModelRuns]] = [{} for _ in studies]
    pairs = [(at, model) for at, study in enumerate(studies) for model in study.models]

    def attempt(pair: tuple[int, StudyModel]) -> ModelRuns | None:
        with suppress(ReportgenError):  # It is tried again below, to report that in its place.
            return _runs_of(studies[pair[0]], pair[1])
        return None

    long = [(at, model) for at, model in pairs if _is_worth_forking(studies[at], model)]
    side_by_side = len(long) if long and can_fork() else 1
    with answering_in_threads(max(1, jobs // side_by_side), one_thread):
        for (at, model), runs in zip(long, map_forked(attempt, long, jobs), strict=True):
            found[at] |= {model.name: runs} if runs else {}
    for at, model in pairs:
        study = studies[at]
        if model.finished is not None and model.name not in found[at]:
            with study.problems.catching(*study.spec.key_of_model(model.name), model.source):
                found[at][model.name] = _runs_of(study, model)
    for study in studies:
        study.problems.raise_any()
    return found


def _is_worth_forking(study: Study, model: StudyModel) -> bool:
    rows = len(study.dataset.model_rows(study.layout.scored)) if model.source == "file" else 0
    runs_elsewhere = isinstance(getattr(model.finished, "model", None), ModelInProcess)
    is_safe = runs_elsewhere or (not model.modules and model.libraries <= _SAFE_TO_FORK)
    return rows >= _ROWS_WORTH_FORKING and is_safe


def gives_labels_only(model: StudyModel, dataset: Dataset, rows: Rows) -> bool:
    """Tell whether a model gives no scores. Of a function, only its answers can tell that."""
    if isinstance(model.finished, Stored):
        return model.finished.columns == [model.finished.spec.predicted]
    if dataset.has_classes and isinstance(getattr(model.finished, "model", None), Adapter):
        # A few rows can show that there are scores. A function is never asked of a row twice.
        is_long = len(rows) >= _ROWS_WORTH_FORKING and not model.is_function
        with suppress(ReportgenError):  # It is reported with the model, when that is scored.
            tried = [rows[:_FIRST_ROWS], rows] if is_long else [rows]
            return all(predict(model, dataset, some).top_scores is None for some in tried)
    return model.ignores_features


def _runs_of(study: Study, model: StudyModel) -> ModelRuns:
    dataset, layout, finished = study.dataset, study.layout, model.finished
    tuning_rows, tuned_on = _tuning_rows(study, model)
    join = finished.join if isinstance(finished, Stored) else None
    if join and len(dataset.table.parts) > 1:
        used = [layout.scored, *layout.external.values()]
        used += [tuning_rows] if model.tunes_threshold and tuned_on != "test" else []
        join.check_distinct(dataset, np.concatenate(used))
    threshold, retuned = fixed_threshold(model.threshold_rule), []
    if model.threshold_rule is not None and model.tunes_threshold:
        scoring = study.with_draws(tuning_rows, predict(model, dataset, tuning_rows))
        threshold = dataset.task.tune(model.threshold_rule, scoring, tuned_on)
        retuned = dataset.task.retune(model.threshold_rule, scoring, threshold)
    external = {
        name: labelled(predict(model, dataset, rows), threshold, dataset.positive)
        for name, rows in layout.external.items()
        if not isinstance(finished, Stored)
        or finished.covers(dataset.for_models, dataset.model_rows(rows))
    }
    scored = labelled(predict(model, dataset, layout.scored), threshold, dataset.positive)
    return ModelRuns(scored, Run(threshold=threshold, retuned=retuned), external=external)


def _tuning_rows(study: Study, model: StudyModel) -> tuple[Rows, TunedOn]:
    """Choose the rows that set a threshold. A budget reads no labels, so the test rows will do."""
    layout, finished = study.layout, model.finished
    rows = layout.train if layout.validation is None else layout.validation
    if model.tunes_threshold and not model.tunes_on_labels:
        if not len(rows) or (
            isinstance(finished, Stored) and not finished.covers(study.dataset, rows)
        ):
            return layout.scored, "test"
    return rows, "train" if layout.validation is None else "validation"


def predict(model: StudyModel, dataset: Dataset, rows: Rows) -> Predictions:
    """Get a finished model's predictions for some rows."""
    return dataset.task.gather(
        dataset, rows, _ask(model, dataset.for_models, dataset.model_rows(rows))
    )


def _ask(model: StudyModel, dataset: Dataset, rows: Rows) -> Predictions:
    finished = model.finished
    assert finished is not None
    if isinstance(finished, Stored):
        return finished.predict(dataset, rows)
    from reportgen.engine.quiet import quietly

    try:
        with one_thread(), quietly():
            return finished.predict_rows(dataset, rows)
    except ReportgenError:
        raise
    except Exception as error:
        raise Problem(f"The model '{model.name}' cannot predict. {cause_of(error)}") from None
