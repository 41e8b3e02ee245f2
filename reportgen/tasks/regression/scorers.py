"""Writes scikit-learn's regression metrics over weighted sums, which resample all at once."""

from collections.abc import Callable
from functools import partial

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Scoring
from reportgen.stats.summing import Formulas
from reportgen.tasks.regression.metrics import REGRESSION_METRICS


def _built_in(name: str) -> Callable[..., Array]:
    metric = next(metric for metric in REGRESSION_METRICS if metric.name == name)
    return lambda scoring, multioutput=None, force_finite=None: metric.compute(scoring)


def _percentage_error(scoring: Scoring, multioutput: object = None) -> Array:
    truth = scoring.sample.truth
    sizes = np.maximum(np.abs(truth), np.finfo(float).eps)
    return scoring.sample.mean(np.abs(truth - scoring.predicted) / sizes)


def _pinball(scoring: Scoring, alpha: float = 0.5, multioutput: object = None) -> Array:
    errors = scoring.sample.truth - scoring.predicted
    return scoring.sample.mean(errors * np.where(errors >= 0, alpha, alpha - 1))


def _deviances(actual: Array, expected: Array, power: float) -> Array:
    from scipy.special import xlogy

    if power == 0:
        return np.asarray((actual - expected) ** 2)
    if power == 1:
        return np.asarray(2 * (xlogy(actual, actual / expected) - actual + expected))
    if power == 2:
        return np.asarray(2 * (np.log(expected / actual) + actual / expected - 1))
    low, high = 1 - power, 2 - power
    own = np.maximum(actual, 0) ** high / (low * high)
    return np.asarray(2 * (own - actual * expected**low / low + expected**high / high))


def _tweedie(scoring: Scoring, power: float = 0) -> Array:
    return scoring.sample.mean(_deviances(scoring.sample.truth, scoring.predicted, power))


def _d2_tweedie(scoring: Scoring, power: float = 0) -> Array:
    sample = scoring.sample
    means = sample.mean(sample.truth)
    # The deviance from a resample's mean is that from any centre, less the mean's own from it.
    from_centre = sample.mean(_deviances(sample.truth, means[0], power))
    from_mean = from_centre - _deviances(means, means[0], power)
    return np.asarray(1 - _tweedie(scoring, power) / from_mean)


FORMULAS: Formulas = {
    "mean_absolute_error": _built_in("mae"),
    "mean_squared_error": _built_in("mse"),
    "root_mean_squared_error": _built_in("rmse"),
    "mean_squared_log_error": _built_in("msle"),
    "root_mean_squared_log_error": _built_in("rmsle"),
    "r2_score": _built_in("r2"),
    "explained_variance_score": _built_in("explained_variance"),
    "mean_absolute_percentage_error": _percentage_error,
    "mean_pinball_loss": _pinball,
    "mean_tweedie_deviance": _tweedie,
    "mean_poisson_deviance": partial(_tweedie, power=1),
    "mean_gamma_deviance": partial(_tweedie, power=2),
    "d2_tweedie_score": _d2_tweedie,
}
