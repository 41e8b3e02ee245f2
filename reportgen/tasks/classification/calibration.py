"""Says when a classifier's probabilities cannot be read as chances."""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.models.predictions import Array
from reportgen.results.types import Finding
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
    gaps = happened - stated

    def mean(values: Array, where: Array | slice = slice(None)) -> float:
        weights = scoring.sample.weights
        return float(np.average(values[where], weights=None if weights is None else weights[where]))

    said, share = mean(stated), mean(happened)
    least = min(_LEAST_GAP, _LEAST_RELATIVE_GAP * max(min(p, 1 - p) for p in (said, share)))
    is_high = stated > said
    high_gap = mean(gaps * is_high)
    low_gap = share - said - high_gap
    beyond_noise = np.abs(bins.predicted - np.clip(bins.predicted, bins.low, bins.high))
    where = "where it gives a chance of"
    if abs(share - said) > least and _is_beyond_noise(scoring, stated, gaps, np.ones(len(gaps))):
        where = "though on average it gives a chance of"
    elif abs(high_gap - low_gap) > least and _is_beyond_noise(
        scoring, stated, gaps, _log_odds(stated)
    ):
        worse = is_high if abs(high_gap) > abs(low_gap) else ~is_high
        said, share = mean(stated, worse), mean(happened, worse)
    elif np.average(beyond_noise, weights=bins.rows) > _LEAST_GAP / 2:
        worst = int((beyond_noise * bins.rows).argmax())
        said, share = bins.predicted[worst], bins.observed[worst]
        is_in_bin = even_bins(stated) == even_bins(np.array(said))
        if not _is_beyond_noise(scoring, stated, gaps, is_in_bin, tries=len(bins.rows)):
            return
    else:
        return
    yield model.finding(
        "poor_calibration",
        f"Its probabilities are off: {where} {_chance(said)}, "
        f"the share that comes true is {_chance(share)}.",
        "Do not take them at their word. CalibratedClassifierCV can correct them.",
    )


def _log_odds(stated: Array) -> Array:
    """Return the log odds, centred so that a test of the slope is none of the intercept."""
    odds = log_odds(stated)
    return np.asarray(odds - np.average(odds, weights=1 / (1 + np.cosh(odds))))  # As p(1 - p).


def _is_beyond_noise(
    scoring: Scoring, stated: Array, gaps: Array, direction: Array, tries: int = 1
) -> bool:
    """Test whether the gaps, each multiplied by its row's direction, average 0."""
    sample = scoring.sample
    score = Metric("score", "Score", lambda _: sample.mean(gaps * direction))
    if (figure := measure(score, scoring).resampled) is None:
        return False
    # Resamples allow for groups and time, but show too little spread where few events happened.
    error, freedom = figure_error(figure)
    weighted = direction * (1.0 if sample.weights is None else sample.weights)
    error = max(error, sqrt(np.vecdot(weighted**2, stated * (1 - stated))) / sample.weight[0])
    return error == 0 or two_sided_p(figure.value / error, freedom) < _LEVEL / tries


def _chance(value: float) -> str:
    """Write a probability with two digits of its distance from the nearer of 0 and 1."""
    nearest = min(value, 1 - value)
    digits = 2 if nearest <= 0 else int(np.clip(1 - np.floor(np.log10(nearest)), 2, 6))
    return f"{value:.{digits}f}"
