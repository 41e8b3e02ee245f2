"""Measures a model on some rows, with all that a comparison needs to tell change from noise."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import isfinite, nan

import msgspec
import numpy as np

from reportgen.analyses.base import MeasureRequest
from reportgen.engine.jobs import Work
from reportgen.evaluation.predicting.runs import ModelRuns
from reportgen.evaluation.study import Study, StudyModel
from reportgen.files import digest
from reportgen.models.predictions import Array, Predictions, joined
from reportgen.models.thresholds import labelled
from reportgen.results.measures import Measure, MeasureKey, Scope
from reportgen.results.store import rounded
from reportgen.results.types import Noise
from reportgen.stats.intervals import measure
from reportgen.stats.metric import Metric, Scoring
from reportgen.stats.sample import Sample

Measures = dict[Scope, dict[str, Measure]]
"""By scope, then by metric."""
_SLICES_WORTH_WORKERS = 20


@dataclass(frozen=True)
class NoisyPredictions:
    """Holds a model's predictions for some rows, and what they might as well have been."""

    scoring: Scoring
    reseeded: list[Predictions]
    retuned: Callable[[], Iterator[Predictions]]
    """Gives the predictions at each retuned threshold; one at a time, as they may be large."""

    @classmethod
    def of(
        cls, sample: Sample, runs: ModelRuns, pick: Callable[[ModelRuns], Predictions | None]
    ) -> "NoisyPredictions":
        """Gather the predictions that `pick` takes from a final fit."""
        first, *others = filter(None, map(pick, [runs, *runs.reseeded]))
        positive = sample.dataset.positive
        return cls(
            Scoring(sample, first),
            others,
            lambda: (labelled(first, threshold, positive) for threshold in runs.final.retuned),
        )

    @classmethod
    def scored(cls, study: Study, runs: ModelRuns) -> "NoisyPredictions":
        """Gather the predictions behind the headline figures."""
        found = cls.of(study.scored, runs, lambda own: own.scored)
        if study.layout.scored_on != "pooled":
            return found

        def retuned() -> Iterator[Predictions]:
            # The folds share most of their tuning rows, so their thresholds rise and fall together.
            for thresholds in zip(*(run.retuned for run in runs.folds), strict=True):
                parts = [
                    labelled(run.held_out[0].predictions, threshold, study.dataset.positive)
                    for run, threshold in zip(runs.folds, thresholds, strict=True)
                ]
                yield joined(parts).take(study.layout.scored_order)

        return replace(found, retuned=retuned)

    def measure(self, requests: Sequence[MeasureRequest]) -> Measures:
        """Measure what is asked for, and note how each figure moves with seeds and thresholds."""
        reseeded = [_values(requests, self._plain, other) for other in self.reseeded]
        retuned = [
            _values(requests, self._plain, other, of_labels=True) for other in self.retuned()
        ]
        measures: Measures = {}
        for scope, metric, rows in _each(requests, self.scoring):
            found = measure(metric, rows, scope)
            if found.resampled is not None:
                by_threshold = _defined(retuned, found)
                resampled = msgspec.structs.replace(
                    found.resampled,
                    reseeded=_defined(reseeded, found),
                    threshold_error=rounded(float(np.std(by_threshold, ddof=1)))
                    if by_threshold[1:]
                    else None,
                    scores_hash=self._hashes[0],
                    labels_hash=self._hashes[1] if metric.needs == "predicted" else "",
                )
                found = replace(found, resampled=resampled)
            measures.setdefault(scope, {})[metric.name] = found
        return measures

    @cached_property
    def _plain(self) -> Sample:
        return replace(self.scoring.sample, resampling=None)

    @cached_property
    def _hashes(self) -> tuple[str, str]:
        """Hash the scores, and the labels, under the rows' key, which is never published."""
        predictions, resampling = self.scoring.predictions, self.scoring.sample.resampling
        key = resampling.key if resampling else None
        labels_hash = digest(key, _coarse(predictions.outcomes))[:12]
        scores = list(
            map(_coarse, (predictions.probability, predictions.decision, predictions.confidence))
        )
        return digest(key, *scores)[:12] if any(scores) else "", labels_hash


def measure_many_slices(study: Study, runs: ModelRuns) -> Work[Measures]:
    """Measure each of many slices in a job of its own, so that a lone model uses every core."""
    by_scope: dict[Scope, list[MeasureRequest]] = {}
    for request in study.measure_requests:
        if request.positions is not None:
            by_scope.setdefault(request.scope, []).append(request)
    if len(by_scope) < _SLICES_WORTH_WORKERS:
        return {}
    scored = NoisyPredictions.scored(study, runs)
    first, *others = by_scope.values()
    # The first makes the draws and imports the libraries here, once for all the workers.
    found = [scored.measure(first), *(yield [partial(scored.measure, own) for own in others])]
    return {scope: own[scope] for scope, own in zip(by_scope, found, strict=True)}


def describe_noise(
    study: Study, model: StudyModel, runs: ModelRuns, headline: dict[str, Measure]
) -> Noise:
    """Say whether a model has randomness, and how much that moves its headline figures."""
    if not runs.reseeded:
        is_unknown = model.may_be_random and study.spec.seeds == 1
        return Noise(
            randomness="not measured" if is_unknown else "none",
            tuned_threshold=model.tunes_threshold,
        )
    spread = {
        name: rounded(float(np.std([stored.value, *stored.reseeded], ddof=1)))
        for name, found in headline.items()
        if (stored := found.resampled) and stored.reseeded
    }
    return Noise(
        randomness="measured",
        trainings=1 + len(runs.reseeded),
        spread=spread,
        tuned_threshold=model.tunes_threshold,
    )


def _each(
    requests: Sequence[MeasureRequest], scoring: Scoring
) -> Iterator[tuple[Scope, Metric, Scoring]]:
    for request in requests:
        rows = scoring if request.positions is None else scoring.subset(request.positions)
        yield from ((request.scope, metric, rows) for metric in request.metrics)


def _values(
    requests: Sequence[MeasureRequest],
    sample: Sample,
    predictions: Predictions,
    of_labels: bool = False,
) -> dict[MeasureKey, float]:
    return {
        (metric.name, scope): metric.value(rows)
        for scope, metric, rows in _each(requests, Scoring(sample, predictions))
        if metric.needs == "predicted" or not of_labels
    }


def _defined(tables: list[dict[MeasureKey, float]], found: Measure) -> list[float]:
    return [value for table in tables if isfinite(value := table.get(found.key, nan))]


def _coarse(outputs: Array | None) -> memoryview | None:
    """Reduce outputs to a number a row, in single precision, which any machine rounds alike."""
    if outputs is None:
        return None
    if outputs.ndim == 2:
        outputs = outputs @ np.sqrt(np.arange(2, outputs.shape[1] + 2))
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(outputs, "<f4" if outputs.dtype.kind in "fiub" else "U").data
