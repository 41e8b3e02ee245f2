"""Says when a classifier's probabilities cannot be read as chances."""

from collections.abc import Callable, Iterator
from functools import partial
from math import sqrt

import numpy as np

from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.models.predictions import Array
from reportgen.results.types import Finding
from reportgen.stats.blocks import bin_totals, blocks
from reportgen.stats.comparisons import two_sided_p
from reportgen.stats.intervals import measure
from reportgen.stats.metric import Metric, Scoring
from reportgen.stats.standard_errors import figure_error
from reportgen.tasks.classification.figure_data import calibration
from reportgen.tasks.classification.probability_metrics import (
    even_bins,
    log_odds,
    stated_chances,
    stating_rows,
)

_LEVEL = 0.01
"""Of each of the three tests."""
_LEAST_GAP, _LEAST_RELATIVE_GAP = 0.04, 0.25


def poor_calibration(model: EvaluatedModel) -> Iterator[Finding]:
    """Say if the stated probabilities are off by more than noise, and by enough to matter.

    The first two tests are Cox's, of the intercept and the slope of the outcome on the stated log
    odds, as score tests. The third is for a curve of any other shape.
    """
    scoring = stating_rows(model.scoring)
    bins = calibration(scoring, even_bins)
    stated, happened = stated_chances(scoring)
    sample, is_beyond_noise = scoring.sample, partial(_is_beyond_noise, scoring, stated, happened)
    said = float(sample.mean(stated)[0])
    is_high = stated > said
    # What was stated and what happened, in the low rows and in the high, over the weight of all.
    totals = [bin_totals(is_high, 2, each, sample.weights) for each in (stated, happened)]
    by_side = np.array(totals) / sample.weight[0]
    share, (low_gap, high_gap) = float(by_side[1].sum()), by_side[1] - by_side[0]
    least = min(_LEAST_GAP, _LEAST_RELATIVE_GAP * max(min(p, 1 - p) for p in (said, share)))
    beyond_noise = np.abs(bins.predicted - np.clip(bins.predicted, bins.low, bins.high))
    where = "where it gives a chance of"
    if abs(share - said) > least and is_beyond_noise(np.ones_like):
        where = "over all rows, where it gives an average chance of"
    elif abs(high_gap - low_gap) > least and is_beyond_noise(_centred_log_odds(stated)):
        worse = int(abs(high_gap) > abs(low_gap))
        part = bin_totals(is_high, 2, sample.weights)[worse] / sample.weight[0]
        said, share = by_side[:, worse] / part
        where = f"among its {'higher' if worse else 'lower'} chances, which average"
    elif np.average(beyond_noise, weights=bins.rows) > _LEAST_GAP / 2:
        worst = int((beyond_noise * bins.rows).argmax())
        said, share = bins.predicted[worst], bins.observed[worst]
        own_bin = even_bins(np.array(said))
        if not is_beyond_noise(lambda chances: even_bins(chances) == own_bin, len(bins.rows)):
            return
    else:
        return
    places = max(_places(said), _places(share))
    yield model.finding(
        "poor_calibration",
        f"Its probabilities are off: {where} {said:.{places}f}, "
        f"the share that comes true is {share:.{places}f}.",
        "Do not take them at their word. CalibratedClassifierCV can correct them.",
    )


def _centred_log_odds(stated: Array) -> Callable[[Array], Array]:
    """Make the log odds, centred so that a test of the slope is none of the intercept."""
    sums = np.zeros(2)
    for block in blocks(len(stated)):
        odds = log_odds(stated[block])
        spread = 1 / (1 + np.cosh(odds))  # As p(1 - p).
        sums += odds @ spread, spread.sum()
    return lambda chances: log_odds(chances) - sums[0] / sums[1]


def _is_beyond_noise(
    scoring: Scoring,
    stated: Array,
    happened: Array,
    direction: Callable[[Array], Array],
    tries: int = 1,
) -> bool:
    """Test whether the gaps, each multiplied by the direction of its probability, average 0."""
    sample = scoring.sample

    def directed_gaps(block: slice) -> Array:
        return np.asarray((happened[block] - stated[block]) * direction(stated[block]))

    score = Metric("score", "Score", lambda _: sample.total_of(directed_gaps) / sample.weight)
    if (figure := measure(score, scoring).resampled) is None:
        return False
    # Resamples allow for groups and time, but show too little spread where few events happened.
    error, freedom = figure_error(figure)
    variance = 0.0
    for block in blocks(len(stated)):
        chances, weights = stated[block], 1.0 if sample.weights is None else sample.weights[block]
        variance += (direction(chances) * weights) ** 2 @ (chances * (1 - chances))
    error = max(error, sqrt(variance) / sample.weight[0])
    return error == 0 or two_sided_p(figure.value / error, freedom) < _LEVEL / tries


def _places(value: float) -> int:
    """Count the decimals that show two digits of a probability's distance from 0 or 1."""
    nearest = min(value, 1 - value)
    return 2 if nearest <= 0 else int(np.clip(1 - np.floor(np.log10(nearest)), 2, 6))
