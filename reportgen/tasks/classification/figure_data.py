"""Computes the data of a classifier's figures from its scores."""

from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec.structs import replace

from reportgen.models.predictions import Array, Predictions
from reportgen.results.arrays import Histogram, Line
from reportgen.results.store import rounded
from reportgen.results.types import ScoreScale, Threshold
from reportgen.stats.blocks import bin_totals
from reportgen.stats.intervals import wilson
from reportgen.stats.metric import Scoring
from reportgen.stats.rounding import count, counts, floats
from reportgen.stats.sorted_scores import SortedScores
from reportgen.stats.tallies import totals_at_bends
from reportgen.tasks.classification.areas import average_precision, roc_auc
from reportgen.tasks.classification.costs import cost_of_flagging, row_costs
from reportgen.tasks.classification.probability_metrics import stated_chances
from reportgen.tasks.classification.results import Calibration, RankingCurves, Sweep
from reportgen.tasks.classification.score_steps import (
    calibration_bins,
    histogram_edges,
    sweep_thresholds,
)
from reportgen.threads import in_threads

_CURVE_CELLS, _FEWEST_CURVE_CELLS = 240, 30


def ranking_curves(scoring: Scoring) -> dict[str, RankingCurves]:
    """Trace the ROC and precision-recall curves of the positive class, or of each of many."""
    sample, names = scoring.sample, scoring.sample.dataset.classes.names
    if scoring.positive is not None:
        ordered = scoring.sorted_scores(scoring.positive)
        if not ordered.has_both_classes:
            return {}
        return {names[scoring.positive]: _curves_of(ordered)}
    cells = max(_FEWEST_CURVE_CELLS, min(_CURVE_CELLS, 3 * _CURVE_CELLS // len(names)))
    truth, scores, weights = sample.truth, scoring.scores, sample.weights
    by_class = in_threads(
        lambda index: totals_at_bends(truth == index, scores[:, index].copy(), weights),
        range(len(names)),
        scores.size,
    )
    return {
        name: traced_curves(*totals, cells)
        for name, totals in zip(names, by_class, strict=True)
        if totals
    }


def _curves_of(ordered: SortedScores) -> RankingCurves:
    """Trace both curves without totalling at every score, and give their exact areas."""
    are_few = ordered.has_at_most(2 * _CURVE_CELLS)
    kept = ordered.thresholds if are_few else ordered.reaching(*_visible_shares(_CURVE_CELLS))
    return replace(
        traced_curves(*ordered.totals_at(kept), _CURVE_CELLS),
        roc_auc=rounded(ordered.area(roc_auc)),
        average_precision=rounded(ordered.area(average_precision)),
    )


def traced_curves(positives: Array, negatives: Array, cells: int) -> RankingCurves:
    """Trace both curves from running totals, highest score first, in about so many steps."""
    kept = _visible(positives, negatives, cells)
    hits, alarms = positives[kept], negatives[kept]
    recall, precision = hits / hits[-1], hits / np.maximum(hits + alarms, np.finfo(float).tiny)
    rises = np.flatnonzero(np.diff(recall, prepend=0) > 0)
    return RankingCurves(
        roc=_corners(np.append(0, alarms / alarms[-1]), np.append(0, recall)),
        pr=_corners(np.append(0, recall[rises]), precision[np.append(rises[0], rises)], steps=True),
        roc_auc=rounded(float(roc_auc(positives, negatives))),
        average_precision=rounded(float(average_precision(positives, negatives))),
        prevalence=rounded(hits[-1] / (hits[-1] + alarms[-1])),
    )


def _visible(positives: Array, negatives: Array, cells: int) -> Array:
    """Pick the scores at which a curve has moved visibly."""
    if len(positives) <= 2 * cells:
        return np.arange(len(positives))
    recalls, alarms = _visible_shares(cells)
    at_recalls = np.searchsorted(positives, recalls * positives[-1])
    at_alarms = np.searchsorted(negatives, alarms * negatives[-1])
    return np.unique([*at_recalls, *at_alarms, len(positives) - 1])


def _visible_shares(cells: int) -> tuple[Array, Array]:
    """Spread shares of the positives and of the negatives: more near the corner, for a zoom."""
    shares = np.linspace(0, 1, cells // 2)
    return 1 - shares**1.5, shares**3


def _corners(x: Array, y: Array, steps: bool = False) -> Line:
    """Drop the points inside a straight run."""
    same_x, same_y = np.diff(x) == 0, np.diff(y) == 0
    is_inside = same_y[1:] if steps else (same_x[:-1] & same_x[1:]) | (same_y[:-1] & same_y[1:])
    kept = np.flatnonzero(~np.concatenate([[False], is_inside, [False]]))
    return Line(x=floats(x[kept]), y=floats(y[kept]))


def gain(ordered: SortedScores) -> Line:
    """Trace the share of positives found as rows are taken from the top."""
    shares = np.linspace(0, 1, 101)
    wanted, found = shares * sum(ordered.weights), np.zeros(len(shares))
    for positives, negatives in ordered.bends():
        taken = positives + negatives
        found = np.where(wanted >= taken[0], np.interp(wanted, taken, positives), found)
    return Line(x=floats(shares), y=floats(found / found[-1]))


class _ScoresByClass:
    """Totals the rows of each of two classes between round steps of their scores."""

    def __init__(self, scoring: Scoring, scale: ScoreScale) -> None:
        self._scores, self._truth = scoring.predictions.on(scale), scoring.sample.truth
        if self._scores is not scoring.scores:
            scoring = Scoring(scoring.sample, Predictions(decision=self._scores))
        positives, negatives = scoring.sorted_scores(int(scoring.positive or 0)).by_class
        self.ordered = [negatives, positives] if scoring.positive else [positives, negatives]

    def between(self, steps: Array, values: Array | None) -> Array:
        """Total values, or count rows: below the first step, then from each step to the next."""
        if values is None:
            ends = [[0, *np.searchsorted(own, steps), len(own)] for own in self.ordered]
            return np.diff(ends).T
        cells = np.searchsorted(steps, self._scores, side="right") * 2 + self._truth
        return np.bincount(cells, values, 2 * len(steps) + 2).reshape(-1, 2)


def sweep_and_histogram(
    scoring: Scoring, scale: ScoreScale, threshold: Threshold | None
) -> tuple[Sweep, Histogram]:
    """Count each class at round thresholds, and between round edges."""
    sample, scores = scoring.sample, scoring.predictions.on(scale)
    by_class = _ScoresByClass(scoring, scale)
    present = [own for own in by_class.ordered if len(own)]
    operating = threshold.value if threshold else _implied_threshold(scoring, scores, scale)
    steps = [*sweep_thresholds(present, scale), *([] if operating is None else [operating])]
    edges = np.array(floats(histogram_edges(present, scale)))
    binned = by_class.between(edges[1:-1], sample.weights)
    histogram = Histogram(
        edges=edges.tolist(),
        counts={
            name: counts(binned[:, at]) for at, name in enumerate(sample.dataset.classes.names)
        },
        has_outliers=any(own[0] < edges[0] or own[-1] > edges[-1] for own in present),
    )
    return _sweep(scoring, scale, by_class, np.unique(steps), operating), histogram


def _sweep(
    scoring: Scoring,
    scale: ScoreScale,
    by_class: _ScoresByClass,
    thresholds: Array,
    operating: float | None,
) -> Sweep:
    sample, positive = scoring.sample, int(scoring.positive or 0)

    def at_least(values: Array | None) -> Array:
        """Total values by class: over all rows, and then from each threshold up."""
        return np.cumsum(by_class.between(thresholds, values)[::-1], axis=0)[::-1]

    weights = sample.weights
    every = called = at_least(weights)
    if scoring.predictions.predicted is not None and scoring.counts.invalid is not None:
        is_valid = scoring.predicted != sample.dataset.classes.other
        called = at_least(weights := is_valid if weights is None else weights * is_valid)
    costs = []
    if sample.dataset.costs:
        added = at_least(cost_of_flagging(sample) * (1 if weights is None else weights))[1:]
        of_none = Scoring(sample, scoring.predictions.cut(scale, np.inf, positive))
        start = np.average(row_costs(of_none), weights=sample.weights)
        means = start + added.sum(axis=1) / every[0].sum()
        costs = floats(np.where(np.abs(means) > 1e-12 * abs(start), means, 0))  # 0, not 1e-16.
    return Sweep(
        scale=scale,
        thresholds=thresholds.tolist(),
        true_positives=counts(called[1:, positive]),
        false_positives=counts(called[1:, 1 - positive]),
        positives=count(every[0, positive]),
        negatives=count(every[0, 1 - positive]),
        operating=operating,
        invalid_positives=count(every[0, positive] - called[0, positive]),
        invalid_negatives=count(every[0, 1 - positive] - called[0, 1 - positive]),
        costs=costs,
    )


def _implied_threshold(scoring: Scoring, scores: Array, scale: ScoreScale) -> float | None:
    """Return the usual cut, if it gives the model's own labels; a tie may fall on either side."""
    if scoring.predictions.predicted is None:
        return None
    usual = 0.5 if scale == "probability" else 0.0
    is_invalid = scoring.predicted == scoring.sample.dataset.classes.other
    is_called = scoring.predicted == scoring.positive
    cuts = (usual, usual + 1e-6)
    return next((cut for cut in cuts if (((scores >= cut) == is_called) | is_invalid).all()), None)


def calibration(
    scoring: Scoring, binning: Callable[[Array], Array] = calibration_bins
) -> Calibration:
    """Bin the stated probabilities, and find how often each bin is right."""
    sample, (probability, is_right) = scoring.sample, stated_chances(scoring)
    bins, weights = binning(probability), sample.weights
    by_bin = partial(bin_totals, bins, int(bins.max()) + 1)
    rows = total = squares = by_bin()
    if weights is not None:
        total, squares = by_bin(weights), by_bin(weights, weights)
    used = total > 0
    predicted, observed = (
        by_bin(values, weights)[used] / total[used] for values in (probability, is_right)
    )
    trials = total[used] ** 2 / squares[used] * (sample.distinct_rows / len(sample))
    low, high = zip(*map(wilson, observed, trials), strict=True)
    return Calibration(
        predicted=floats(predicted),
        observed=floats(observed),
        low=floats(low),
        high=floats(high),
        rows=rows[used].astype(int).tolist(),
        error=rounded(np.average(np.abs(predicted - observed), weights=total[used])),
    )
