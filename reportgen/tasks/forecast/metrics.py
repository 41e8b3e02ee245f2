"""Defines the metrics of forecasts.

Those without units are averaged within each forecast first, so that a long series counts no more
than a short one. The others pool all rows, as they do for regression.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import ceil, inf, sqrt

import numpy as np

from reportgen.errors import Problem
from reportgen.models.predictions import Array
from reportgen.stats.metric import Losses, Metric, Scoring, Undefined, all_rows, mean_of
from reportgen.stats.metric_families import MetricFamily, MetricRequest
from reportgen.tasks.forecast.backtest import Backtest
from reportgen.tasks.forecast.large_series import highest_ratio
from reportgen.tasks.forecast.options import ForecastKeys
from reportgen.tasks.forecast.ranges import interval_of, quantile_of
from reportgen.tasks.regression import metrics as regression

SCALED_NAMES = ("mase", "rmsse", "msis")
_SUMMED_NAMES = {
    *SCALED_NAMES,
    *("smape", "pinball", "coverage", "wape", "bias", "rmse", "mse", "mae"),
}
_UNSEEN_MISSES = 2
"""What the misses of a forecast that goes wrong add to its interval score, in widths."""


def kind_of(metric: Metric) -> str:
    """Name a built-in metric without its level or its season, whatever the spec calls it."""
    return metric.info.definition.partition(" ")[0]


def is_summed(metric: Metric) -> bool:
    """Tell whether a metric is made of sums alone, so that it is quick to break down."""
    return kind_of(metric) in _SUMMED_NAMES


def _windows(scoring: Scoring) -> Array:
    if "windows" not in scoring.shared:
        scoring.shared["windows"] = Backtest.of(scoring.sample.dataset).windows[scoring.sample.rows]
    return np.asarray(scoring.shared["windows"])


def _mean_by_forecast(losses: Losses) -> Callable[[Scoring], Array]:
    def compute(scoring: Scoring) -> Array:
        if "shares" not in scoring.shared:
            windows = _windows(scoring)
            shares = (1 / np.bincount(windows).clip(1))[windows]
            scoring.shared["shares"] = shares, scoring.sample.total(shares)
        shares, total = scoring.shared["shares"]
        return np.asarray(scoring.sample.total(losses(scoring) * shares) / total)

    return compute


def _scaled(scoring: Scoring, values: Array, is_square: bool = False) -> Array:
    scales = Backtest.of(scoring.sample.dataset).scales[is_square]
    return np.asarray(values / scales[_windows(scoring)])


def absolute_errors(scoring: Scoring) -> Array:
    """Give the size of each row's error."""
    return np.asarray(np.abs(scoring.sample.truth - scoring.predicted))


def scaled_errors(scoring: Scoring) -> Array:
    """Give the size of each row's error, over the usual change in a season before its cutoff."""
    return _scaled(scoring, absolute_errors(scoring))


def _parts_of_root(scoring: Scoring) -> Array:
    """Give each row a value whose mean within a forecast is that forecast's RMSSE.

    It is the root's tangent, so a resample that takes a part of a forecast moves as the root does.
    """
    squares, windows = _scaled(scoring, absolute_errors(scoring) ** 2, True), _windows(scoring)
    weights = np.ones(len(squares)) if scoring.sample.weights is None else scoring.sample.weights
    roots = np.sqrt(np.bincount(windows, squares * weights) / np.bincount(windows, weights))
    return np.where(roots[windows] > 0, (roots[windows] + squares / roots[windows]) / 2, 0.0)


def _by_series(losses: Losses, scoring: Scoring) -> Array | None:
    """Total the losses of each resampled series; None with blocks of time, or without any loss."""
    sample, resampling = scoring.sample, scoring.sample.resampling
    if resampling is None or resampling.halves is not None:
        return None
    if losses not in scoring.shared:
        weighted = losses(scoring) if sample.weights is None else losses(scoring) * sample.weights
        scoring.shared[losses] = np.bincount(resampling.units, weighted)
    totals: Array = scoring.shared[losses]
    return totals if totals.any() else None


def _resting_on(losses: Losses, scoring: Scoring) -> Array:
    """Give the `trials` of a pooled metric, which is only as sure as its few largest series."""
    totals = _by_series(losses, scoring)
    return all_rows(scoring) if totals is None else totals


def _with_larger_series(losses: Losses, name: str, scoring: Scoring, value: float) -> float:
    """Give the `highest` of a pooled mean, or of its root."""
    totals = _by_series(losses, scoring)
    ratio = 1.0 if totals is None else highest_ratio(totals, of_squares=name in ("rmse", "mse"))
    return value * (sqrt(ratio) if name == "rmse" else ratio)


def _why_unsure(losses: Losses, scoring: Scoring) -> str | None:
    """Say when so few series carry the squared errors that others could be far larger."""
    if (totals := _by_series(losses, scoring)) is None:
        return None
    carrying = ceil(np.count_nonzero(totals) / 10)
    if np.sort(totals)[-carrying:].sum() < totals.sum() / 2:
        return None
    return "the largest series make up most of it, so with other series it could be far higher"


def _for_series(metric: Metric) -> Metric:
    """Adapt a metric of regression to series, which differ in length and in size."""
    if metric.name == "smape" and metric.losses:
        return replace(metric, compute=_mean_by_forecast(metric.losses))
    losses = metric.losses or absolute_errors
    if metric.name in _SUMMED_NAMES:
        metric = replace(metric, trials=partial(_resting_on, losses))
    if metric.name in ("rmse", "mse", "mae"):
        metric = replace(metric, highest=partial(_with_larger_series, losses, metric.name))
    if metric.name in ("rmse", "mse"):
        metric = replace(metric, remark=partial(_why_unsure, losses))
    return metric


SMAPE, BIAS = _for_series(regression.SMAPE), _for_series(regression.BIAS)
POINT_METRICS = list(map(_for_series, regression.REGRESSION_METRICS))


def _scaled_metric(name: str, label: str, losses: Losses, season: int, level: str = "") -> Metric:
    definition = f"{name} {level}with a season of {season}"
    compute = _mean_by_forecast(losses)
    return Metric(name, label, compute, False, bounds=(0, inf), definition=definition)


def mase(season: int) -> Metric:
    """Make the mean absolute scaled error."""
    metric = _scaled_metric("mase", "MASE", scaled_errors, season)
    return replace(metric, losses=scaled_errors, steadier=(SMAPE,))


def rmsse(season: int) -> Metric:
    """Make the root mean squared scaled error."""
    return _scaled_metric("rmsse", "RMSSE", _parts_of_root, season)


def _given(percent: float | None) -> float:
    if percent is None:
        raise Undefined("the model gives no interval")
    return percent


def msis(percent: float | None, season: int) -> Metric:
    """Make the mean scaled interval score: an interval's width, plus a price for each miss."""

    def losses(scoring: Scoring) -> Array:
        (low, high), truth = interval_of(scoring.predictions, _given(percent)), scoring.sample.truth
        missed = np.maximum(low - truth, 0) + np.maximum(truth - high, 0)
        return _scaled(scoring, high - low + missed * 200 / (100 - _given(percent)))

    def with_a_bad_forecast(scoring: Scoring, value: float) -> float:
        # A forecast's misses come together, and a few forecasts may happen to have none.
        low, high = interval_of(scoring.predictions, _given(percent))
        width = np.average(_scaled(scoring, high - low), weights=scoring.sample.weights)
        forecasts = np.count_nonzero(np.bincount(_windows(scoring)))
        return float(value + _UNSEEN_MISSES * width / (forecasts + 1))

    label, level = ("MSIS", "") if percent is None else (f"MSIS at {percent:g}%", f"{percent:g}% ")
    return replace(
        _scaled_metric("msis", label, losses, season, level), highest=with_a_bad_forecast
    )


def _share(name: str, label: str, holds: Losses, ideal: float | None, definition: str) -> Metric:
    return Metric(
        name,
        label,
        mean_of(holds),
        None,
        bounds=(0, 1),
        trials=all_rows,
        is_proportion=True,
        definition=definition,
        ideal=ideal,
    )


def coverage(percent: float | None) -> Metric:
    """Make the share of actual values within an interval, its ends included."""

    def is_within(scoring: Scoring) -> Array:
        low, high = interval_of(scoring.predictions, _given(percent))
        return np.asarray((low <= scoring.sample.truth) & (scoring.sample.truth <= high), float)

    if percent is None:
        return _share("coverage", "Coverage", is_within, None, "coverage")
    label, ideal = f"Coverage at {percent:g}%", round(percent / 100, 10)
    return _share("coverage", label, is_within, ideal, f"coverage {percent:g}%")


def share_below(level: float) -> Metric:
    """Make the share of actual values that are at or below a quantile."""

    def is_below(scoring: Scoring) -> Array:
        return np.asarray(scoring.sample.truth <= quantile_of(scoring.predictions, level), float)

    return _share("below", "Share below", is_below, level, f"below {level:g}")


def pinball(levels: Sequence[float]) -> Metric:
    """Make the pinball loss, averaged over some quantiles."""

    def losses(scoring: Scoring) -> Array:
        if not levels:
            raise Undefined("the model gives no quantiles")
        total = np.zeros(len(scoring.sample))
        for level in levels:
            errors = scoring.sample.truth - quantile_of(scoring.predictions, level)
            total += np.maximum(level * errors, (level - 1) * errors)
        return total / len(levels)

    label = f"Pinball loss at {levels[0]:g}" if len(levels) == 1 else "Pinball loss"
    definition = " ".join(["pinball", *(f"{level:g}" for level in levels)])
    return Metric(
        "pinball",
        label,
        mean_of(losses),
        False,
        bounds=(0, inf),
        losses=losses,
        trials=partial(_resting_on, losses),
        highest=partial(_with_larger_series, losses, "pinball"),
        definition=definition,
    )


def _level(request: MetricRequest, least: float, most: float, example: str) -> float:
    stem, _, text = request.name.partition("@")
    try:
        if least < (level := float(text.rstrip("%"))) < most:
            return level
    except ValueError:
        pass
    message = f"'{request.name}' needs a level between {least:g} and {most:g}."
    raise Problem(message, f"For example: {stem}@{example}")


def _msis_at(request: MetricRequest) -> Metric:
    keys = ForecastKeys.of(request.dataset.spec)
    if keys.history is None:
        raise Problem(f"The metric '{request.name}' needs the dataset's `history`.")
    return msis(_level(request, 1, 100, "80"), keys.season or 1)


FAMILIES = [
    MetricFamily("coverage@level", lambda request: coverage(_level(request, 1, 100, "80"))),
    MetricFamily("msis@level", _msis_at),
    MetricFamily("pinball@quantile", lambda request: pinball([_level(request, 0, 1, "0.9")])),
]
