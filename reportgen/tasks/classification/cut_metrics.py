"""Defines the metrics of a cut in the sorted scores, which need no threshold of the model's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from reportgen.errors import Problem
from reportgen.models.predictions import Array, row_blocks
from reportgen.stats.metric import Metric, Scoring, Undefined, all_rows, smaller_class
from reportgen.stats.metric_families import Cut, MetricFamily, MetricRequest
from reportgen.stats.sorted_scores import SortedScores
from reportgen.tasks.classification.areas import AREAS, ONE_CLASS

_STEPS_AROUND_CUT = 120
_NEAR_THE_LARGEST = 2.0
"""A gap within this many standard errors of the largest might be the truly largest."""
_MOST_CLASSES = 1_000_000
_UNIT = (0.0, 1.0)


def _positive_scores(scoring: Scoring) -> SortedScores:
    assert scoring.positive is not None
    return scoring.sorted_scores(scoring.positive)


def _require_positive(request: MetricRequest) -> None:
    if request.dataset.positive is None:
        raise Problem(
            f"The metric '{request.name}' does not apply: "
            f"'{request.dataset.name}' has no `positive` class.",
            "Name one, to set it against the rest.",
        )


def _positives_by_unit(scoring: Scoring) -> Array:
    return scoring.sample.by_unit(scoring.sample.truth, 2)[:, scoring.positive]


@dataclass(frozen=True)
class _Top:
    """Holds the weight in the top of the list and in all of it, on the rows and each resample."""

    found: Array
    taken: Array
    positives: Array
    weight: Array
    lowest_score: float


def _top(scoring: Scoring, cut: Cut) -> _Top:
    """Total the top rows. Rows that tie at the cut each count for an equal part of a row."""
    if cut in scoring.shared:
        return scoring.shared[cut]  # type: ignore[no-any-return]
    sample, scores = scoring.sample, _positive_scores(scoring)
    if cut.count is None:
        sizes = scores.positives + scores.negatives
        wanted = (cut.share or 0) * sizes[-1]
    elif cut.count > (rows := sample.stands_for or sample.distinct_rows):
        raise Undefined(f"there are fewer than {cut.count:,} rows")
    else:  # A fold has fewer rows than it stands for, and repeated folds have each many times.
        sizes, wanted = scores.rows, cut.count * len(sample) / rows
    centre = min(int(np.searchsorted(sizes, wanted)), len(sizes) - 1)
    kept = scores.around(centre, _STEPS_AROUND_CUT)
    positives, negatives = scores.resampled_at(kept)
    weight = positives + negatives
    if cut.count is None:
        sizes, wanted = weight, (cut.share or 0) * weight[:, -1]
    else:
        sizes = weight if sample.weights is None else scores.resampled_rows_at(kept)
    found, taken = (_read_off(sizes, totals, wanted) for totals in (positives, weight))
    top = _Top(found, taken, positives[:, -1], weight[:, -1], float(scores.thresholds[centre]))
    scoring.shared[cut] = top
    return top


def _read_off(sizes: Array, totals: Array, wanted: Array | float) -> Array:
    """Interpolate each row of running totals where its running size reaches the wanted one."""
    sizes, totals = (np.pad(each, ((0, 0), (1, 0))) for each in (sizes, totals))
    wanted = np.minimum(wanted, sizes[:, -1])
    rows, after = np.arange(len(sizes)), (sizes >= wanted[:, None]).argmax(axis=1)
    part = (wanted - sizes[rows, after - 1]) / (sizes[rows, after] - sizes[rows, after - 1])
    return np.asarray(totals[rows, after - 1] * (1 - part) + totals[rows, after] * part)


def _top_family(stem: str, formula: Callable[[_Top], Array]) -> MetricFamily:
    def make(request: MetricRequest) -> Metric:
        _require_positive(request)
        cut = request.cut

        def taken_by_unit(scoring: Scoring) -> Array:
            top = _top(scoring, cut)
            by_unit = scoring.sample.by_unit(scoring.scores >= top.lowest_score, 2)[:, 1]
            return np.asarray(by_unit * top.taken[0] / by_unit.sum())

        def step(scoring: Scoring) -> float:
            top = _top(scoring, cut)
            one_row = np.full_like(top.found, top.weight[0] / scoring.sample.distinct_rows)
            return float(formula(replace(top, found=np.minimum(one_row, top.taken)))[0])

        most_lift = inf if cut.share is None else 1 / cut.share
        return Metric(
            request.name,
            f"{stem.capitalize()} in top {cut}",
            lambda scoring: formula(_top(scoring, cut)),
            needs="score",
            bounds=(0.0, most_lift) if stem == "lift" else _UNIT,
            undefined="the top rows have no weight"
            if stem == "precision"
            else "no row is of this class",
            trials=taken_by_unit if stem == "precision" else _positives_by_unit,
            step=step,
            definition=f"{stem}@{cut}",
        )

    return MetricFamily(f"{stem}@k", make)


def _recall_at_specificity(request: MetricRequest) -> Metric:
    _require_positive(request)
    specificity = request.share("specificity")
    allowed = (1 - specificity) * (1 + 1e-9)

    def compute(scoring: Scoring) -> Array:
        scores = _positive_scores(scoring)
        centre = int(np.searchsorted(scores.negatives, allowed * scores.negatives[-1], "right"))
        hits, alarms = scores.resampled_at(scores.around(centre, _STEPS_AROUND_CUT))
        found = (hits * (alarms <= allowed * alarms[:, -1:])).max(axis=1)
        return np.where(alarms[:, -1] > 0, found / hits[:, -1], np.nan)

    return Metric(
        request.name,
        f"Recall at {Cut(share=specificity)} specificity",
        compute,
        needs="score",
        bounds=_UNIT,
        undefined=ONE_CLASS,
        trials=smaller_class,
        step=lambda scoring: 1 / np.count_nonzero(scoring.sample.truth == scoring.positive),
    )


def _class_gaps(positives: Array, negatives: Array) -> Array:
    return np.asarray(np.abs(positives / positives[..., -1:] - negatives / negatives[..., -1:]))


def _ks(scoring: Scoring) -> Array:
    scores = _positive_scores(scoring)
    exact = _class_gaps(scores.positives, scores.negatives).max(keepdims=True)
    if scoring.sample.resampling is None:
        return np.asarray(exact)
    binned = _class_gaps(*scores.resampled).max(axis=1)
    return np.asarray(binned - binned[0] + exact)


def _ks_overstatement(scoring: Scoring) -> float:
    """Measure how far the luckiest of the scores that might hold the largest gap strays upwards."""
    gaps = _class_gaps(*_positive_scores(scoring).resampled)
    noise = (gaps - gaps[0])[np.isfinite(gaps[:, 0])]
    is_near = gaps[0] >= gaps[0].max() - _NEAR_THE_LARGEST * noise.std(axis=0)
    return max(0.0, float(noise[:, is_near].max(axis=1).mean()))


def _gini(scoring: Scoring) -> Array:
    assert scoring.positive is not None
    return np.asarray(2 * AREAS["roc_auc"].of_class(scoring.positive).compute(scoring) - 1)


def is_in_top(scoring: Scoring, count: int) -> Array:
    """Tell of each row whether its class is among its highest; a tie goes to the later class."""
    truth, predictions = scoring.sample.truth, scoring.predictions
    scores = scoring.scores if predictions.scale is None else predictions.on(predictions.scale)
    if scores.ndim == 1:
        is_called = scores > (0.5 if predictions.scale == "probability" else 0.0)
        return np.asarray((is_called == (truth == scoring.positive)) | (count > 1))
    is_in, classes = np.empty(len(truth), bool), np.arange(scores.shape[1])
    own = scores[np.arange(len(truth)), truth, None]
    for rows in row_blocks(scores):
        block = scores[rows]
        is_ahead = block > own[rows]
        if np.count_nonzero(is_level := block == own[rows]) > len(block):
            is_ahead |= is_level & (classes > truth[rows, None])
        is_in[rows] = is_ahead.sum(axis=1, dtype=np.int16) < min(count, len(classes))
    return is_in


def _top_k_accuracy(request: MetricRequest) -> Metric:
    count = request.whole_number("k", _MOST_CLASSES)
    return Metric(
        request.name,
        f"Top-{count} accuracy",
        lambda scoring: scoring.sample.mean(is_in_top(scoring, count)),
        needs="score",
        bounds=_UNIT,
        trials=all_rows,
        is_proportion=True,
        step=lambda scoring: 1 / scoring.sample.distinct_rows,
    )


KS = Metric(
    "ks",
    "KS",
    _ks,
    True,
    "score",
    _UNIT,
    ONE_CLASS,
    trials=smaller_class,
    overstatement=_ks_overstatement,
)
GINI = Metric("gini", "Gini", _gini, True, "score", (-1.0, 1.0), ONE_CLASS, trials=smaller_class)
CUT_FAMILIES = (
    _top_family("precision", lambda top: top.found / top.taken),
    _top_family("recall", lambda top: top.found / top.positives),
    _top_family("lift", lambda top: top.found / top.taken * top.weight / top.positives),
    MetricFamily("recall_at_specificity", _recall_at_specificity, {"specificity": 0.9}),
    MetricFamily("top_k_accuracy", _top_k_accuracy, {"k": 2}),
)
