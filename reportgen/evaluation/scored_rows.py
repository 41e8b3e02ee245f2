"""Keeps what a diff needs to know of single rows. That goes into the cache, and never the site."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from io import BytesIO
from itertools import islice
from typing import Any

from reportgen.analyses.base import MeasureRequest
from reportgen.data.dataset import Dataset, Rows
from reportgen.data.layout import Layout
from reportgen.data.tables.originals import Original
from reportgen.engine.packing import SpecPickler
from reportgen.evaluation.predicting.runs import ModelRuns
from reportgen.evaluation.study import Study
from reportgen.evaluation.summarising.measuring import NoisyPredictions
from reportgen.models.predictions import Predictions
from reportgen.results.measures import Scope
from reportgen.spec.environment import EnvText
from reportgen.spec.schema import Spec
from reportgen.stats.metric import Metric, Scoring
from reportgen.stats.resampling import Resampling
from reportgen.stats.sample import Sample

MOST_CACHED_BYTES = 32 * 1024**2
"""More would slow every build for the sake of a diff, which can work the rows out again."""
_RETUNINGS = 4


@dataclass(frozen=True)
class ScoredModel:
    """Holds one model's predictions, and what they might as well have been."""

    scored: Predictions
    external: dict[str, Predictions]
    reseeded: list[Predictions]
    """For the scored rows, from trainings with other seeds."""
    retuned: list[Predictions]
    """For the scored rows, at a few of the thresholds that other tuning rows would have given."""


@dataclass(frozen=True)
class ScoredDataset:
    """Holds a dataset's rows with each model's predictions, ready to be scored again."""

    spec: Spec
    dataset: Dataset
    layout: Layout
    sample: Sample
    """The scored rows, with their draws."""
    metrics: dict[str, Metric]
    """The report's, but for those that need the user's code or environment."""
    models: dict[str, ScoredModel]
    external: dict[str, Sample]
    scopes: dict[Scope, Rows]
    """The positions of each slice's rows, where models may have to be compared on fewer."""
    gated: list[MeasureRequest]
    """What gates compare in single classes and slices."""

    @classmethod
    def of(cls, study: Study, runs: Mapping[str, ModelRuns]) -> "ScoredDataset":
        """Keep of a study what outlives its files and modules."""
        models = {}
        for name, own in runs.items():
            noisy = NoisyPredictions.scored(study, own)
            retuned = list(islice(noisy.retuned(), _RETUNINGS))
            models[name] = ScoredModel(own.scored, own.external, noisy.reseeded, retuned)
        metrics = {name: metric for name, metric in study.metrics.items() if _can_be_kept(metric)}
        scopes = {
            request.scope: request.positions
            for request in study.measure_requests
            if request.positions is not None and any(each.row_values for each in request.metrics)
        }
        rows = study.dataset, study.layout, study.scored
        return cls(study.spec, *rows, metrics, models, study.external, scopes, _gated(study))

    def scoring(self, model: str) -> Scoring:
        """Pair a model's predictions with the scored rows."""
        return Scoring(self.sample, self.models[model].scored)

    @property
    def size(self) -> int:
        """Estimate the bytes that it takes."""
        return self.dataset.size + sum(
            array.nbytes * (1 + len(model.reseeded))
            for model in self.models.values()
            for array in model.scored.arrays().values()
        )


def _can_be_kept(metric: Metric) -> bool:
    return not metric.is_own and "{'env': " not in metric.info.definition


def _gated(study: Study) -> list[MeasureRequest]:
    """List the requests by class or by slice, with just the metrics that a gate compares there."""
    compared = {
        (gate.metric, "class" if gate.class_name is not None else "slice" if gate.slice else None)
        for gate in study.spec.gates
        if gate.compares
    }
    return [
        replace(request, metrics=metrics)
        for request in study.measure_requests
        if (
            metrics := [
                metric
                for metric in request.metrics
                if (metric.name, request.scope.kind) in compared and _can_be_kept(metric)
            ]
        )
    ]


def rows_of(
    studies: Sequence[Study], runs: Sequence[Mapping[str, ModelRuns]]
) -> dict[str, ScoredDataset]:
    """Keep the rows of each study, by its dataset's name."""
    return {
        study.dataset.name: ScoredDataset.of(study, own)
        for study, own in zip(studies, runs, strict=True)
    }


def packed(datasets: Mapping[str, ScoredDataset]) -> bytes | None:
    """Pickle a report's rows for the cache; None if they are too large."""
    is_on_disk = any(each.dataset.table.on_disk for each in datasets.values())
    if is_on_disk or sum(each.size for each in datasets.values()) > MOST_CACHED_BYTES:
        return None
    stream = BytesIO()
    _RowPickler(stream, pickle.HIGHEST_PROTOCOL).dump(datasets)
    return stream.getvalue()


class _RowPickler(SpecPickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, EnvText):
            return dict, ([("env", value.variable)],)
        if isinstance(value, Original):  # Its files may be gone by the time that it is read.
            return type(None), ()
        if isinstance(value, Dataset | Layout | Sample | Resampling):
            # Without what they have worked out for themselves, which may be large.
            given = [getattr(value, field.name) for field in fields(value) if field.init]
            return type(value), tuple(given)
        return super().reducer_override(value)
