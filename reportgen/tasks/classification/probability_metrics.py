"""Defines the metrics of whether stated probabilities come true as often as they say."""

from collections.abc import Callable

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Metric, Scoring, Undefined
from reportgen.stats.metric_families import MetricFamily, MetricRequest

EVEN_BINS, _MOST_BINS = 10, 1000
_NEAREST_TO_CERTAIN, _LEAST_SPREAD = 1e-6, 1e-9
_MOST_NEWTON_STEPS, _SETTLED = 100, 1e-4
_CLEAR_OF_NOISE = 2.0
"""A bin whose gap is this many standard errors from 0 is taken to have that sign."""


def stated_chances(scoring: Scoring) -> tuple[Array, Array]:
    """Return the positive class's probability, or of many the top one, and whether it came true."""
    truth = scoring.sample.truth
    if (confidence := scoring.predictions.confidence) is not None:
        return confidence, scoring.predicted == truth
    probability = scoring.probability
    if probability.ndim == 2:
        if "likeliest" not in scoring.shared:
            scoring.shared["likeliest"] = probability.argmax(axis=1)
        likeliest = scoring.shared["likeliest"]
        return probability[np.arange(len(truth)), likeliest], likeliest == truth
    return probability, truth == scoring.positive


def stating_rows(scoring: Scoring) -> Scoring:
    """Leave out invalid answers, where a `confidence` in the answer is all that a model states."""
    if scoring.predictions.confidence is None or scoring.predictions.probability is not None:
        return scoring
    return scoring.subset(scoring.predicted != scoring.sample.dataset.classes.other)


def even_bins(probability: Array, count: int = EVEN_BINS) -> Array:
    """Number the bin of equal width that each probability falls in."""
    edges = np.linspace(0, 1, count + 1)[1:-1]
    if count > EVEN_BINS:
        return np.searchsorted(edges, probability)
    bins = np.zeros(probability.shape, np.int8)
    for edge in edges:  # For so few edges, this is five times as quick as a search.
        bins += probability > edge
    return bins


def _bin_gaps(scoring: Scoring, count: int) -> Array:
    """Give each bin's outcomes less its probabilities, over all weight; a row a resample."""
    if (key := ("bin gaps", count)) not in scoring.shared:
        rows = stating_rows(scoring)
        stated, happened = stated_chances(rows)
        by_unit = rows.sample.by_unit(even_bins(stated, count), count, happened - stated)
        gaps = rows.sample.resample(by_unit) / rows.sample.weight[:, None]
        scoring.shared[key] = np.where(np.abs(gaps) < 1e-12, 0.0, gaps)  # 0, not 1e-17.
    return np.asarray(scoring.shared[key])


def _ece(count: int) -> Metric:
    def overstatement(scoring: Scoring) -> float:
        gaps = _bin_gaps(scoring, count)
        noise = gaps[1:] - gaps[0]
        is_unclear = np.abs(gaps[0]) < _CLEAR_OF_NOISE * np.nanstd(noise, axis=0)
        return float(np.nanmean(np.abs(noise[:, is_unclear]).sum(axis=1)))

    return Metric(
        "ece",
        "Calibration error",
        lambda scoring: np.abs(_bin_gaps(scoring, count)).sum(axis=1),
        False,
        "probability",
        (0.0, 1.0),
        overstatement=overstatement,
    )


def _ece_with_bins(request: MetricRequest) -> Metric:
    return _ece(request.whole_number("bins", _MOST_BINS))


def log_odds(stated: Array) -> Array:
    """Turn probabilities into log odds, with 0 and 1 moved in far enough to have any."""
    clipped = stated.clip(_NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)
    return np.asarray(np.log(clipped / (1 - clipped)))


def _calibration_slope(scoring: Scoring) -> Array:
    """Regress the outcome on the stated log odds. A resample is one Newton step from that."""
    rows = stating_rows(scoring)
    sample, (stated, happened) = rows.sample, stated_chances(rows)
    odds, weights = (
        log_odds(stated),
        np.ones(len(sample)) if sample.weights is None else sample.weights,
    )
    of_events, of_others = odds[happened & (weights > 0)], odds[~happened & (weights > 0)]
    if not (len(of_events) and len(of_others)):
        raise Undefined("the rows hold only one outcome")
    if np.ptp(odds[weights > 0]) < _LEAST_SPREAD:
        raise Undefined("the probabilities do not vary")
    if of_events.min() >= of_others.max() or of_events.max() <= of_others.min():
        raise Undefined("the probabilities part the outcomes perfectly")
    odds = odds - np.average(odds, weights=weights)
    slope, chance = _logistic_fit(odds, happened, weights)
    return np.asarray(slope + _newton_step(sample.total, odds, happened, chance)[1])


def _logistic_fit(odds: Array, happened: Array, weights: Array) -> tuple[float, Array]:
    """Return the slope of a logistic regression on one column, and its fitted probabilities."""
    from scipy.special import expit, logit

    def total(values: Array) -> Array:
        return np.asarray(np.vecdot(values, weights))

    line = np.array([logit(np.average(happened, weights=weights)), 0.0])
    chance = np.full(len(odds), expit(line[0]))
    for _ in range(_MOST_NEWTON_STEPS):
        step = np.array(_newton_step(total, odds, happened, chance))
        # Far from the fit, a whole step can overshoot to where the probabilities are all 0 or 1.
        moved = np.sqrt(
            np.average((step[0] + step[1] * odds) ** 2, weights=weights * chance * (1 - chance))
        )
        line += step / max(1.0, moved)
        chance = expit(line[0] + line[1] * odds)
        if moved < _SETTLED:
            return float(line[1]), chance
    raise Undefined("its regression did not settle")


def _newton_step(
    total: Callable[[Array], Array], odds: Array, happened: Array, chance: Array
) -> tuple[Array, Array]:
    """Return the changes of the intercept and of the slope, from five sums over the rows."""
    gaps, spread = happened - chance, chance * (1 - chance)
    gap, tilt = total(gaps), total(gaps * odds)
    mass, centre, width = total(spread), total(spread * odds), total(spread * odds**2)
    determinant = mass * width - centre**2
    return (width * gap - centre * tilt) / determinant, (mass * tilt - centre * gap) / determinant


CALIBRATION_SLOPE = Metric(
    "calibration_slope", "Calibration slope", _calibration_slope, None, "probability", ideal=1.0
)
ECE = _ece(EVEN_BINS)
ECE_FAMILY = MetricFamily("ece", _ece_with_bins, {"bins": EVEN_BINS})
