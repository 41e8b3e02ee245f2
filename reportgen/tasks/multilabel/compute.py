"""Adds to the metrics each label's scores, the commonest mistakes, the curves and the findings."""

from collections.abc import Iterator

import numpy as np

from reportgen.analyses.base import Analysis, MeasureRequest, Output
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.models.predictions import Array
from reportgen.results.measures import Scope
from reportgen.results.store import rounded
from reportgen.stats.intervals import measure
from reportgen.stats.metric import Scoring
from reportgen.stats.rounding import count, counts, optional
from reportgen.tasks.classification.compute import class_resamples, class_scores
from reportgen.tasks.classification.results import (
    CLASS_METRICS,
    ClassArrays,
    ClassResults,
    RankingCurves,
)
from reportgen.tasks.multilabel.curves import label_curves, pooled_curves
from reportgen.tasks.multilabel.findings import answer_findings, label_findings
from reportgen.tasks.multilabel.metrics import LABEL_RATIOS, METRICS, label_count, of_label
from reportgen.tasks.multilabel.results import LabelArrays, LabelResults, Swap
from reportgen.tasks.multilabel.tallies import Tally, counted_labels

_MOST_SWAPS, _FEWEST_SWAPPED_ROWS = 8, 5
_BY_NAME = {metric.name: metric for metric in METRICS}


class LabelAnalysis(Analysis):
    """Measures each label as a class is measured, so that diffs and gates can name it."""

    def measure_requests(self) -> Iterator[MeasureRequest]:
        """Ask for each label's precision, recall and F1."""
        for index, name in enumerate(self.study.dataset.classes.names):
            metrics = [of_label(LABEL_RATIOS[metric], index) for metric in CLASS_METRICS]
            yield MeasureRequest(metrics, Scope(name))

    def analyse_dataset(self) -> Output:
        """Check how many rows have each label."""
        return label_findings(self.study)

    def analyse_model(self, model: EvaluatedModel) -> Output:
        """Store what follows from the model's labels and, where it gives any, from its scores."""
        scoring, names = model.scoring, self.study.dataset.classes.names
        areas, curves, pooled = np.empty((0, 2)), dict[str, RankingCurves](), None
        if scoring.predictions.scale and model.definition.source != "constant":
            (areas, curves), pooled = label_curves(scoring), pooled_curves(scoring)
        resamples = class_resamples({name: model.measures[Scope(name)] for name in names})
        yield _class_results(model)
        yield ClassArrays(class_resamples=resamples, ranking=curves)
        yield _label_results(model, areas)
        if pooled:
            yield LabelArrays(pooled_curves=pooled, pooled_counts=_pooled_counts(scoring))
        yield from answer_findings(model)

    def describe_method(self) -> dict[str, str]:
        """Say how the averages treat what has no score."""
        return {
            "Averages": "Micro counts every row's labels together, macro counts each label alike, "
            "and “by row” each row. As in scikit-learn, a label or a row with nothing to find and "
            "nothing predicted scores 0. Subset accuracy is the share of rows with every label "
            "right."
        }


def _class_results(model: EvaluatedModel) -> ClassResults:
    names = model.study.dataset.classes.names
    support = Tally.of(model.scoring).by_label.actual[0]
    averages = {
        average: {
            metric: measure(_BY_NAME[f"{metric}_{average}"], model.scoring)
            for metric in CLASS_METRICS
        }
        for average in ("micro", "macro")
    }
    return ClassResults(
        per_class={
            name: class_scores(model.measures[Scope(name)], rows)
            for name, rows in zip(names, support, strict=True)
        },
        averages={name: class_scores(found, support.sum()) for name, found in averages.items()},
    )


def _label_results(model: EvaluatedModel, areas: Array) -> LabelResults:
    scoring = model.scoring
    tally, weight = Tally.of(scoring), scoring.sample.weight[0]
    by_label, pooled = tally.by_label, tally.pooled
    return LabelResults(
        labels_missed=counts(by_label.actual[0] - by_label.hits[0]),
        labels_added=counts(by_label.predicted[0] - by_label.hits[0]),
        label_swaps=_swaps(scoring),
        label_roc_auc=[optional(area) for area in areas[:, 0].tolist()],
        label_average_precision=[optional(area) for area in areas[:, 1].tolist()],
        labels_averaged=label_count(scoring),
        labels_averaged_by_set={
            name: int(counted_labels(sample).sum()) for name, sample in model.study.external.items()
        },
        labels_per_row=(
            rounded(float(pooled.actual[0, 0] / weight)),
            rounded(float(pooled.predicted[0, 0] / weight)),
        ),
    )


def _swaps(scoring: Scoring) -> list[Swap]:
    """Find the labels that are most often given in place of another."""
    sample, names = scoring.sample, scoring.sample.dataset.classes.names
    by_row = Tally.of(scoring).by_row
    rows = np.flatnonzero((by_row.actual > by_row.hits) & (by_row.predicted > by_row.hits))
    totals = np.zeros((len(names), len(names)))
    truth, given = sample.truth[rows], scoring.predicted[rows]
    added, weights = given & ~truth, None if sample.weights is None else sample.weights[rows]
    for index, is_missed in enumerate(np.asfortranarray(truth & ~given).T):
        if np.count_nonzero(is_missed) >= _FEWEST_SWAPPED_ROWS:
            own = added[is_missed]
            totals[index] = own.sum(axis=0) if weights is None else weights[is_missed] @ own
    commonest = np.argsort(-totals, axis=None, kind="stable")[:_MOST_SWAPS]
    return [
        Swap(missed=names[missed], added=names[other], rows=count(totals[missed, other]))
        for missed, other in zip(*np.divmod(commonest, len(names)), strict=True)
        if totals[missed, other] * sample.rows_per_weight >= _FEWEST_SWAPPED_ROWS
    ]


def _pooled_counts(scoring: Scoring) -> tuple[float, float, float, float]:
    by_label, is_counted = Tally.of(scoring).by_label, Tally.of(scoring).is_averaged
    hits, actual, given = (
        each[0, is_counted].sum() for each in (by_label.hits, by_label.actual, by_label.predicted)
    )
    cells = scoring.sample.weight[0] * label_count(scoring)
    return (
        count(hits),
        count(actual - hits),
        count(given - hits),
        count(cells - actual - given + hits),
    )
