"""Defines the regression metrics, each written once over weighted sums."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.medians import median
from reportgen.stats.metric import Losses, Metric, Scoring, Undefined, mean_of
from reportgen.stats.sample import Sample


def _errors(scoring: Scoring) -> Array:
    return np.asarray(scoring.sample.truth - scoring.predicted)


def _absolute(scoring: Scoring) -> Array:
    errors = _errors(scoring)
    return np.asarray(np.abs(errors, out=errors))


def _squared(scoring: Scoring) -> Array:
    return _errors(scoring) ** 2


def _squared_log(scoring: Scoring) -> Array:
    for kind, values in (("targets", scoring.sample.truth), ("predictions", scoring.predicted)):
        if np.any(values <= -1):
            raise Undefined(f"negative {kind} have no logarithm")
    return np.asarray((np.log1p(scoring.sample.truth) - np.log1p(scoring.predicted)) ** 2)


def _relative(scoring: Scoring) -> Array:
    if np.any(scoring.sample.truth == 0):
        raise Undefined("an error is no percentage of a target of 0")
    return np.asarray(np.abs(_errors(scoring) / scoring.sample.truth))


def _symmetric(scoring: Scoring) -> Array:
    size = np.abs(scoring.sample.truth) + np.abs(scoring.predicted)
    return np.asarray(2 * _absolute(scoring) / np.where(size > 0, size, 1))  # 0 for 0 is right.


def _wape(scoring: Scoring) -> Array:
    sample = scoring.sample
    return np.asarray(sample.total(_absolute(scoring)) / sample.total(np.abs(sample.truth)))


def _bias(scoring: Scoring) -> Array:
    errors = _errors(scoring)
    bias = -scoring.sample.mean(errors)
    return np.where(np.abs(bias) <= 1e-12 * np.abs(errors).mean(), 0.0, bias)  # 0, not 1e-15.


def _median_ae(scoring: Scoring) -> Array:
    return median(scoring.sample, _absolute(scoring))


def _variance(sample: Sample, values: Array) -> Array:
    centred = values - values.mean()  # Else a large mean would swamp the digits of the spread.
    squares = sample.total_of(lambda block: centred[block] ** 2)
    return np.asarray(squares / sample.weight - sample.mean(centred) ** 2)


def _share_explained(unexplained: Callable[[Scoring], Array]) -> Callable[[Scoring], Array]:
    def compute(scoring: Scoring) -> Array:
        truth = scoring.sample.truth
        if truth.min() == truth.max():
            raise Undefined("the target does not vary on these rows")
        spread = _variance(scoring.sample, truth)
        share = 1 - unexplained(scoring) / np.where(spread > spread[0] * 1e-12, spread, np.nan)
        return np.where(np.abs(share) < 1e-12, 0.0, share)  # The mean explains 0, not 1e-16.

    return compute


def _error(name: str, label: str, compute: Callable[[Scoring], Array], **options: Any) -> Metric:
    return Metric(name, label, compute, False, bounds=(0, inf), **options)


def _root_mean_of(losses: Losses) -> Callable[[Scoring], Array]:
    return lambda scoring: np.sqrt(mean_of(losses)(scoring))


_MEDIAN_AE = _error("median_ae", "Median absolute error", _median_ae)
_MAE = _error("mae", "MAE", mean_of(_absolute), losses=_absolute, steadier=(_MEDIAN_AE,))


def _follows(losses: Losses) -> dict[str, Any]:
    return {"losses": losses, "steadier": (_MAE, _MEDIAN_AE)}


WAPE = _error("wape", "WAPE", _wape, undefined="every target is 0", **_follows(_absolute))
SMAPE = Metric("smape", "sMAPE", mean_of(_symmetric), False, bounds=(0, 2), losses=_symmetric)
BIAS = Metric("bias", "Bias", _bias, None, ideal=0.0)
REGRESSION_METRICS = [
    _error("mse", "MSE", mean_of(_squared), **_follows(_squared)),
    _error("rmse", "RMSE", _root_mean_of(_squared), is_root=True, **_follows(_squared)),
    _MAE,
    _error("msle", "MSLE", mean_of(_squared_log), **_follows(_squared_log)),
    _error("rmsle", "RMSLE", _root_mean_of(_squared_log), is_root=True, **_follows(_squared_log)),
    _error("mape", "MAPE", mean_of(_relative), **_follows(_relative)),
    WAPE,
    SMAPE,
    BIAS,
    _MEDIAN_AE,
    _error(
        "max_error",
        "Largest error",
        lambda scoring: _absolute(scoring).max(keepdims=True),
        no_interval="resampling says nothing about a maximum",
    ),
    Metric("r2", "R²", _share_explained(mean_of(_squared)), bounds=(-inf, 1), **_follows(_squared)),
    Metric(
        "explained_variance",
        "Explained variance",
        _share_explained(lambda scoring: _variance(scoring.sample, _errors(scoring))),
        bounds=(-inf, 1),
        **_follows(_squared),
    ),
]
SCORER_ALIASES = {
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
    "neg_mean_squared_log_error": "msle",
    "neg_root_mean_squared_log_error": "rmsle",
    "neg_mean_absolute_percentage_error": "mape",
    "neg_median_absolute_error": "median_ae",
    "neg_max_error": "max_error",
}
