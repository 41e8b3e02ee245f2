"""Traces the curves of each label, and of all labels together."""

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Scoring
from reportgen.stats.tallies import totals_at_bends
from reportgen.tasks.classification.areas import average_precision, roc_auc
from reportgen.tasks.classification.figure_data import traced_curves
from reportgen.tasks.classification.results import RankingCurves
from reportgen.tasks.multilabel.tallies import counted_columns

_MOST_TRACED_LABELS = 30
_LABEL_CELLS, _POOLED_CELLS = 120, 240


def label_curves(scoring: Scoring) -> tuple[Array, dict[str, RankingCurves]]:
    """Return each label's ROC AUC and average precision, and the commonest labels' curves."""
    sample, names = scoring.sample, scoring.sample.dataset.classes.names
    truth = np.asfortranarray(sample.truth)
    traced = np.argsort(-truth.sum(axis=0), kind="stable")[:_MOST_TRACED_LABELS]
    areas, curves = np.full((len(names), 2), np.nan), dict[str, RankingCurves]()
    for index, name in enumerate(names):
        totals = totals_at_bends(truth[:, index], scoring.scores[:, index], sample.weights)
        if totals is not None:
            areas[index] = roc_auc(*totals), average_precision(*totals)
            curves |= {name: traced_curves(*totals, _LABEL_CELLS)} if index in traced else {}
    return areas, curves


def pooled_curves(scoring: Scoring) -> RankingCurves | None:
    """Trace the curves of all cells together, whose areas are the micro averages."""
    sample = scoring.sample
    truth, scores = (counted_columns(sample, own) for own in (sample.truth, scoring.scores))
    weights = (
        None if sample.weights is None else np.broadcast_to(sample.weights[:, None], scores.shape)
    )
    totals = totals_at_bends(truth, scores, weights)
    return totals and traced_curves(*totals, _POOLED_CELLS)
