"""Defines the metrics of sets of labels, with the values that scikit-learn gives them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Metric, Scoring, all_rows, mean_of
from reportgen.stats.tallies import Counts
from reportgen.tasks.classification.metrics import JACCARD, RATIOS, Ratio
from reportgen.tasks.multilabel.areas import area_metrics
from reportgen.tasks.multilabel.rare_labels import LabelMean
from reportgen.tasks.multilabel.tallies import Tally

_UNIT = (0.0, 1.0)
LABEL_RATIOS = {
    kind.name: replace(kind, undefined=undefined)
    for kind, undefined in [
        (RATIOS["precision"], "the label is never predicted"),
        (RATIOS["recall"], "no row has the label"),
        (RATIOS["f1"], "the label neither occurs nor is predicted"),
        (JACCARD, "the label neither occurs nor is predicted"),
    ]
}


def _row_weight(scoring: Scoring) -> float:
    return float(scoring.sample.weight[0]) / len(scoring.sample)


def label_count(scoring: Scoring) -> int:
    """Count the labels that averages go over."""
    return int(Tally.of(scoring).is_averaged.sum())


def _steps(ratio: Ratio, counts: Counts, weight: float) -> Array:
    """Say how far each column's ratio moves if one of its rows is found, or no longer found."""
    hits, actual, given = counts.hits[0], counts.actual[0], counts.predicted[0]
    moved = np.where(hits >= weight, -weight, weight) * (actual > 0)
    before, after = Counts(hits, actual, given), Counts(hits + moved, actual, given + moved)
    # Precision stays at 1 when a right answer is lost, and falls when a wrong one is added.
    added = Counts(hits, actual, given + weight)
    shares = ratio.shares(before)
    return np.asarray(np.maximum(*(abs(ratio.shares(each) - shares) for each in (after, added))))


def _label_steps(ratio: Ratio, scoring: Scoring) -> Array:
    if (key := ("steps", ratio.name)) not in scoring.shared:
        scoring.shared[key] = _steps(ratio, Tally.of(scoring).by_label, _row_weight(scoring))
    return np.asarray(scoring.shared[key])


def of_label(ratio: Ratio, index: int) -> Metric:
    """Make the metric for one label."""

    def compute(scoring: Scoring) -> Array:
        counts = Tally.of(scoring).by_label
        return np.asarray(counts.of(ratio.above)[:, index] / counts.of(ratio.below)[:, index])

    return Metric(
        ratio.name,
        ratio.label,
        compute,
        bounds=_UNIT,
        undefined=ratio.undefined,
        trials=lambda scoring: Tally.of(scoring).by_unit.of(ratio.below)[:, index],
        is_proportion=ratio.is_proportion,
        step=lambda scoring: float(_label_steps(ratio, scoring)[index]),
    )


def _averaged(
    ratio: Ratio,
    average: str,
    compute: Callable[[Scoring], Array],
    step: Callable[[Scoring], float],
) -> Metric:
    label = f"{ratio.label} ({'by row' if average == 'samples' else average})"
    return Metric(
        f"{ratio.name}_{average}", label, compute, bounds=_UNIT, trials=all_rows, step=step
    )


def _micro(ratio: Ratio) -> Metric:
    def compute(scoring: Scoring) -> Array:
        counts = Tally.of(scoring).pooled
        return np.asarray(counts.of(ratio.above)[:, 0] / counts.of(ratio.below)[:, 0])

    def step(scoring: Scoring) -> float:
        return float(_steps(ratio, Tally.of(scoring).pooled, _row_weight(scoring))[0])

    return replace(
        _averaged(ratio, "micro", compute, step),
        undefined="no label is predicted" if ratio.name == "precision" else "no row has a label",
        trials=lambda scoring: Tally.of(scoring).by_unit.of(ratio.below).sum(axis=1),
    )


def _macro(ratio: Ratio) -> Metric:
    def compute(scoring: Scoring) -> Array:
        tally = Tally.of(scoring)
        return np.asarray(ratio.shares(tally.by_label).mean(axis=1, where=tally.is_averaged))

    def step(scoring: Scoring) -> float:
        steps = _label_steps(ratio, scoring)  # The rarest label would set the step for all.
        return float(np.median(steps[steps > 0])) / label_count(scoring) if steps.any() else 0.0

    def class_mean(scoring: Scoring) -> LabelMean:
        counts, is_averaged = Tally.of(scoring).by_label, Tally.of(scoring).is_averaged
        # False alarms alone give a label the score 0 too, however well its rows would be found.
        rows = counts.of(ratio.below)[0] * (counts.actual[0] > 0) * scoring.sample.rows_per_weight
        return LabelMean(rows[is_averaged], ratio.shares(counts)[0, is_averaged], is_biased=True)

    return replace(_averaged(ratio, "macro", compute, step), class_mean=class_mean)


def _weighted(ratio: Ratio) -> Metric:
    def compute(scoring: Scoring) -> Array:
        counts = Tally.of(scoring).by_label
        totals = (ratio.shares(counts) * counts.actual).sum(axis=1)
        return np.asarray(totals / counts.actual.sum(axis=1))

    step = _micro(ratio).step
    assert step is not None
    return replace(_averaged(ratio, "weighted", compute, step), undefined="no row has a label")


def _one_row(scoring: Scoring) -> float:
    return 1 / len(scoring.sample)


def _by_row(ratio: Ratio) -> Metric:
    shares = mean_of(lambda scoring: ratio.shares(Tally.of(scoring).by_row))
    return _averaged(ratio, "samples", shares, _one_row)


def wrong_shares(scoring: Scoring) -> Array:
    """Give each row's Hamming loss: its wrong labels, as a share of all that the dataset has."""
    return np.asarray(Tally.of(scoring).mistakes / label_count(scoring)).clip(max=1)


SUBSET_ACCURACY = Metric(
    "subset_accuracy",
    "Subset accuracy",
    mean_of(lambda scoring: Tally.of(scoring).mistakes == 0),
    bounds=_UNIT,
    trials=all_rows,
    is_proportion=True,
    step=_one_row,
)
HAMMING_LOSS = Metric(
    "hamming_loss",
    "Hamming loss",
    mean_of(wrong_shares),
    greater_is_better=False,
    bounds=_UNIT,
    trials=all_rows,
    step=lambda scoring: 1 / len(scoring.sample) / label_count(scoring),
)


def _all_metrics() -> list[Metric]:
    metrics = [
        make(ratio)
        for ratio in LABEL_RATIOS.values()
        for make in (_micro, _macro, _weighted, _by_row)
    ]
    metrics += area_metrics()
    # As among many classes, a bare name is the macro average.
    bare = [
        each.renamed(each.name.removesuffix("_macro")) for each in metrics if "_macro" in each.name
    ]
    return [*metrics, *bare, SUBSET_ACCURACY, SUBSET_ACCURACY.renamed("accuracy"), HAMMING_LOSS]


METRICS = _all_metrics()
