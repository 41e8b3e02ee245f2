"""Defines the metrics of how well scores rank the rows of each label: areas under curves."""

from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Metric, Scoring
from reportgen.stats.rare_classes import ClassMean
from reportgen.stats.sorted_scores import SortedScores
from reportgen.tasks.classification.areas import AREAS, RankingArea
from reportgen.tasks.multilabel.rare_labels import AreaMean
from reportgen.tasks.multilabel.tallies import counted_columns

_UNDEFINED = "no label has rows both with and without it"


def area_metrics() -> list[Metric]:
    """List the micro, macro and weighted averages of ROC AUC and of average precision."""
    metrics = []
    for area in AREAS.values():
        for average, compute in (("micro", _micro), ("macro", _macro), ("weighted", _weighted)):
            name, label = f"{area.name}_{average}", f"{area.label} ({average})"
            metric = Metric(name, label, partial(compute, area), True, "score", (0.0, 1.0))
            metric = replace(metric, undefined=_UNDEFINED, trials=_rows_with_labels)
            is_macro = average == "macro"
            metrics.append(replace(metric, class_mean=partial(_mean, area)) if is_macro else metric)
    return metrics


def _rows_with_labels(scoring: Scoring) -> Array:
    sample = scoring.sample
    return np.asarray(sample.by_unit(np.asarray(sample.truth.any(axis=1)), 2)[:, 1])


def _micro(area: RankingArea, scoring: Scoring) -> Array:
    sample = scoring.sample
    truth, scores = (counted_columns(sample, own) for own in (sample.truth, scoring.scores))
    cells = sample.subset(np.repeat(np.arange(len(sample)), scores.shape[1]))
    return area.of_scores(SortedScores(cells, truth.ravel(), scores.ravel()), cells)


def _by_label(scoring: Scoring) -> dict[str, Array]:
    """Compute each area, and under "rows" each label's rows: a column a label, a row a resample."""
    if "rows" not in scoring.shared:
        sample, columns = scoring.sample, dict[str, list[Array]]()
        for is_positive, scores in zip(sample.truth.T, scoring.scores.T, strict=True):
            ordered = SortedScores(sample, is_positive, scores)
            found = {name: area.of_scores(ordered, sample) for name, area in AREAS.items()}
            for name, values in (found | {"rows": sample.total(is_positive)}).items():
                columns.setdefault(name, []).append(values)
        scoring.shared.update({name: np.column_stack(each) for name, each in columns.items()})
    return scoring.shared


def _average(areas: Array, weights: Array | float) -> Array:
    """Average over the labels that have an area: those with rows on both sides."""
    weights = np.isfinite(areas) * weights
    return np.asarray(np.nansum(areas * weights, axis=1) / weights.sum(axis=1))


def _macro(area: RankingArea, scoring: Scoring) -> Array:
    return _average(_by_label(scoring)[area.name], 1.0)


def _weighted(area: RankingArea, scoring: Scoring) -> Array:
    found = _by_label(scoring)
    return _average(found[area.name], found["rows"])


def _mean(area: RankingArea, scoring: Scoring) -> ClassMean:
    found, sample = _by_label(scoring), scoring.sample
    areas, weights = found[area.name][0], found["rows"][0]
    rows = np.minimum(weights, sample.weight[0] - weights) * sample.rows_per_weight
    has_area = np.isfinite(areas)
    if not area.acts_as_share:
        return ClassMean(rows[has_area])
    return AreaMean(rows[has_area], areas[has_area], True, left_out=float((weights == 0).mean()))
