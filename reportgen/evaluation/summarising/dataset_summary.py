"""Turns a study and its models' predictions into the dataset's results."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from reportgen.data.columns import column_digest, comparable
from reportgen.engine.fit import together
from reportgen.engine.jobs import Work
from reportgen.evaluation.common_rows import for_gates
from reportgen.evaluation.predicting.runs import ModelRuns
from reportgen.evaluation.study import Study, StudyModel
from reportgen.evaluation.summarising.finding_order import in_reading_order
from reportgen.evaluation.summarising.measuring import measure_many_slices
from reportgen.evaluation.summarising.method import (
    class_counts,
    describe_method,
    fold_picture,
    row_counts,
)
from reportgen.evaluation.summarising.model_summary import ModelSummary, summarise_model
from reportgen.evaluation.summarising.small_data import folds_fingerprint
from reportgen.evaluation.summarising.standings import on_common_rows, ranked_on, standings
from reportgen.files import digest
from reportgen.results.arrays import DatasetArrays, ModelArrays
from reportgen.results.measures import Measure, estimates_of, resamples_of, subset_of
from reportgen.results.parts import Parts
from reportgen.results.types import BASELINE, DatasetResult, Finding, ModelResult, Standing
from reportgen.stats.intervals import measure
from reportgen.stats.metric import Scoring

_MOST_HASHED_COLUMNS, _MOST_HASHED_CELLS = 100, 5_000_000


@dataclass(frozen=True)
class DatasetSummary:
    """Holds one dataset's share of a report."""

    result: DatasetResult
    arrays: DatasetArrays


def summarise_dataset(study: Study, runs: Mapping[str, ModelRuns]) -> Work[DatasetSummary]:
    """Measure and rank a dataset's models, and run the analyses."""
    output = [found for analysis in study.analyses for found in analysis.analyse_dataset()]
    _ = study.measure_requests, study.repeats, study.external  # Made once, for all the workers.
    summaries = yield from _summarise_models(study, runs)
    output += [found for analysis in study.analyses for found in analysis.analyse_runs(runs)]
    scores, ranked_rows = on_common_rows(
        study, runs, {name: summary.rank_score for name, summary in summaries.items()}
    )
    leader, table = standings(study, scores)
    findings = [found for found in output if isinstance(found, Finding)]
    results, arrays = {}, {}
    for model in study.models:
        summary = summaries[model.name]
        results[model.name] = _model_result(study, model, summary, table[model.name])
        arrays[model.name] = ModelArrays(
            resamples=resamples_of(summary.headline),
            external_resamples={
                name: resamples_of(measures) for name, measures in summary.external.items()
            },
            on_common_rows=for_gates(study, runs, model.name),
            parts=Parts.of(ModelArrays, summary.parts),
        )
        findings += summary.findings
    return DatasetSummary(
        _dataset_result(
            study, leader, ranked_rows, findings, results, Parts.of(DatasetResult, output)
        ),
        DatasetArrays(
            models=arrays,
            column_hashes=_column_hashes(study),
            folds=fold_picture(study),
            external_fingerprints={
                name: sample.resampling.fingerprint
                for name, sample in study.external.items()
                if sample.resampling
            },
            folds_fingerprint=folds_fingerprint(study),
            parts=Parts.of(DatasetArrays, output),
        ),
    )


def _summarise_models(study: Study, runs: Mapping[str, ModelRuns]) -> Work[dict[str, ModelSummary]]:
    """Summarise a constant baseline first, as its score is what the others call chance."""
    done = {}
    for model in study.models:
        if (model.name, model.source) == (BASELINE, "constant"):
            done[BASELINE] = yield from _summarise_and_probe(study, model, runs[BASELINE], None)
    chance = done[BASELINE].headline[study.primary.name] if done else _chance(study, runs)
    others = [model for model in study.models if model.name not in done]
    found = yield from together(
        _summarise_and_probe(study, model, runs[model.name], chance) for model in others
    )
    done |= {model.name: own for model, own in zip(others, found, strict=True)}
    return {model.name: done[model.name] for model in study.models}


def _summarise_and_probe(
    study: Study, model: StudyModel, runs: ModelRuns, chance: Measure | None
) -> Work[ModelSummary]:
    def summarise() -> Work[ModelSummary]:
        by_slice = yield from measure_many_slices(study, runs)
        job = partial(summarise_model, study, model, runs, chance, by_slice)
        # A constant is quick, so a report on one model with its baseline needs no worker.
        summary: ModelSummary = job() if model.source == "constant" else (yield [job])[0]
        return summary

    probes: list[Work[Any]] = [analysis.probe_model(model, runs) for analysis in study.analyses]
    summary, *parts = yield from together([summarise(), *probes])
    assert isinstance(summary, ModelSummary)
    return replace(summary, parts=[*summary.parts, *chain(*parts)])


def _chance(study: Study, runs: Mapping[str, ModelRuns]) -> Measure | None:
    """Measure what knowing nothing scores, whether or not the report shows a baseline."""
    task = study.dataset.task
    if BASELINE in runs:
        predictions = runs[BASELINE].scored
    elif task.baseline_label_for(study.dataset) is None:
        return None
    else:
        predictions = task.baseline_predictions(study.dataset, study.scored.rows, study.scored.rows)
    return measure(study.primary, Scoring(study.scored, predictions))


def _model_result(
    study: Study, model: StudyModel, summary: ModelSummary, standing: Standing
) -> ModelResult:
    return ModelResult(
        label=model.label,
        source=model.source,
        metrics=estimates_of(summary.headline),
        standing=standing,
        train=summary.train,
        cv=summary.cv,
        validation=summary.validation,
        external={
            name: subset_of(len(study.external[name]), measures)
            for name, measures in summary.external.items()
        },
        unseen=summary.unseen,
        threshold=summary.threshold,
        noise=summary.noise,
        pipeline=model.pipeline,
        column_order=model.column_order,
        content=model.content,
        parts=Parts.of(ModelResult, summary.parts),
    )


def _dataset_result(
    study: Study,
    leader: str | None,
    ranked_rows: int | None,
    findings: list[Finding],
    models: dict[str, ModelResult],
    parts: Parts,
) -> DatasetResult:
    dataset = study.dataset
    labels = dataset.labels if dataset.has_labels else None
    return DatasetResult(
        task=dataset.task.name,
        classes=None if labels is None else labels.names,
        positive=None if dataset.positive is None else dataset.classes.names[dataset.positive],
        rows=row_counts(study),
        row_names=dataset.task.row_names,
        leader=leader,
        ranked_on=ranked_on(study),
        ranked_rows=ranked_rows,
        scored_on=study.layout.scored_on,
        source=dataset.source,
        target=dataset.target,
        metrics={name: metric.info for name, metric in study.metrics.items()},
        fingerprint=study.resampling.fingerprint,
        has_ids=dataset.spec.id is not None,
        weighted=dataset.weights is not None,
        weights=dataset.spec.weights,
        labels=labels.sources if labels else [],
        content=study.examples.content[:12] if study.uses_features else None,
        class_word=dataset.task.class_word,
        class_counts=dict(zip(labels.names, class_counts(study).tolist(), strict=True))
        if labels
        else {},
        features=dict(dataset.for_models.kinds) if study.uses_features else {},
        left_out=dataset.left_out,
        method=describe_method(study),
        findings=in_reading_order(study, findings),
        models=models,
        parts=parts,
    )


def _column_hashes(study: Study) -> dict[str, str]:
    """Hash some columns that vary. Where ids cannot, one that is equal shows that the rows are."""
    hashes: dict[str, str] = {}
    most = min(_MOST_HASHED_COLUMNS, 1 + _MOST_HASHED_CELLS // len(study.layout.scored))
    # The first is always read. Two versions choose the same others, whatever their columns' order.
    names = study.dataset.task.identifying_columns(study.dataset)
    for name in [*names[:1], *sorted(names[1:], key=digest)]:
        if len(hashes) == most:
            break
        cells = comparable(study.dataset.table.cells([name], study.layout.scored)[name])
        if cells.iloc[:100].nunique() > 1 or cells.nunique() > 1:
            hashes[name] = digest(study.resampling.key, column_digest(cells))[:12]
    return hashes
