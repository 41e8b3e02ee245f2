"""Writes scikit-learn's metrics of sets of labels over weighted sums, for any `params`."""

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Scoring
from reportgen.stats.summing import Formulas
from reportgen.tasks.classification.metrics import Ratio
from reportgen.tasks.classification.scorers import ratio_formulas, total_or_mean
from reportgen.tasks.multilabel.metrics import HAMMING_LOSS
from reportgen.tasks.multilabel.tallies import Tally


def _averaged(ratio: Ratio, scoring: Scoring, average: str, if_undefined: float) -> Array:
    tally = Tally.of(scoring)
    if average != "samples":
        return ratio.over_classes(average, tally.by_label, if_undefined, 1.0 * tally.is_averaged)
    shares = np.where(ratio.below(tally.by_row) > 0, ratio.shares(tally.by_row), if_undefined)
    total = scoring.sample.total
    return np.asarray(total(np.nan_to_num(shares)) / total(~np.isnan(shares)))


def _accuracy(scoring: Scoring, normalize: bool = True) -> Array:
    return total_or_mean(scoring, Tally.of(scoring).mistakes == 0, normalize)


def _errors(scoring: Scoring, normalize: bool = True) -> Array:
    return total_or_mean(scoring, Tally.of(scoring).mistakes > 0, normalize)


FORMULAS: Formulas = {
    **ratio_formulas(_averaged),
    "accuracy_score": _accuracy,
    "zero_one_loss": _errors,
    "hamming_loss": HAMMING_LOSS.compute,
}
