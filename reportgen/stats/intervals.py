"""Gives a metric's value its 95% interval."""

from math import exp, hypot, isfinite, log, sqrt

import numpy as np
from msgspec.structs import replace

from reportgen.models.predictions import Array
from reportgen.results.arrays import Resampled
from reportgen.results.measures import ALL_ROWS, Measure, Scope
from reportgen.results.store import rounded
from reportgen.results.types import Estimate
from reportgen.stats.comparisons import FEWEST_RESAMPLES, Z_95
from reportgen.stats.halves import contrasts_of
from reportgen.stats.metric import Metric, Scoring, Undefined, all_rows
from reportgen.stats.row_means import on_counted_rows
from reportgen.stats.standard_errors import Uncertainty, figure_error, t_95
from reportgen.stats.tallies import typical_step

_AT_BOUND = 1e-12


def measure(metric: Metric, scoring: Scoring, scope: Scope = ALL_ROWS) -> Measure:
    """Compute a metric with its interval and its resamples."""
    estimate = _estimate_of_mean if metric.row_values else _estimate
    return Measure(metric.name, metric.info, *estimate(metric, scoring), scope)


def _estimate_of_mean(metric: Metric, scoring: Scoring) -> tuple[Estimate, Resampled | None]:
    """Estimate a mean from the rows that have a value, and record which those are."""
    try:
        metric, scoring, counted = on_counted_rows(metric, scoring)
    except Undefined as reason:
        return Estimate(value=None, low=None, high=None, reason=str(reason)), None
    estimate, resampled = _estimate(metric, scoring)
    if counted.lowest == counted.highest and not (metric.span and counted.lowest in metric.bounds):
        estimate = replace(estimate, low=None, high=None, reason="no interval: all score the same")
    if resampled is not None:
        # Half a row's effect corrects for continuity, where few rows differ between two models.
        step = counted.heaviest / 2 if metric.is_proportion else 0.0
        resampled = replace(resampled, counted=counted, step=step)
    return replace(estimate, left_out=counted.left_out), resampled


def _estimate(metric: Metric, scoring: Scoring) -> tuple[Estimate, Resampled | None]:
    try:
        values = metric.evaluate(scoring)
    except Undefined as reason:
        return Estimate(value=None, low=None, high=None, reason=str(reason)), None
    value, resampled = rounded(float(values[0])), None
    try:
        resampled = resampled_from(values, metric, scoring)
        low, high = _interval(metric, scoring, resampled)
    except Undefined as reason:
        return Estimate(
            value=value, low=None, high=None, reason=f"no interval: {reason}"
        ), resampled
    if metric.highest:
        high = max(high, metric.highest(scoring, resampled.value))
    remark = metric.remark(scoring) if metric.remark else None
    return Estimate(value=value, low=rounded(low), high=rounded(high), reason=remark), resampled


def resampled_from(values: Array, metric: Metric, scoring: Scoring) -> Resampled:
    """Store a figure's values on the rows, the resamples and any halves, or raise Undefined."""
    resampling, draws, contrasts = scoring.sample.resampling, values[1:], None
    if metric.no_interval or resampling is None or not len(draws):
        raise Undefined(metric.no_interval or "there is too little to resample")
    if halves := resampling.halves:
        draws, on_halves = np.split(draws, [-len(halves)])
        contrasts = contrasts_of(on_halves, resampling.key)
    units = _units(metric, scoring, has_halves=contrasts is not None)
    if units < 2 or np.isfinite(draws).sum() < min(FEWEST_RESAMPLES, resampling.resamples / 2):
        raise Undefined("there is too little to resample")
    spans_time = contrasts is not None and 2 * scoring.sample.unit_count > resampling.count
    with np.errstate(all="ignore"):
        classes = metric.class_mean(scoring) if metric.class_mean else None
        return Resampled(
            value=float(values[0]),
            draws=draws.astype("<f4").tobytes(),
            units=units,
            step=_step(metric, scoring),
            span=metric.span,
            contrasts=b"" if contrasts is None else contrasts.astype("<f4").tobytes(),
            blocks=scoring.sample.unit_count if spans_time else 0,
            widening=rounded(classes.widening) if classes else 1.0,
            strays=list(map(rounded, classes.strays)) if classes else [],
            is_root=metric.is_root,
            ideal=metric.ideal,
            overstatement=rounded(metric.overstatement(scoring)) if metric.overstatement else 0.0,
        )


def wilson(share: float, trials: float, critical: float = Z_95) -> tuple[float, float]:
    """Compute Wilson's interval for a share of some trials."""
    pull = critical**2 / trials
    reach = sqrt(max(0.0, share * (1 - share)) * pull + pull**2 / 4)
    low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return (0.0 if share <= 0 else low), (1.0 if share >= 1 else high)


def _units(metric: Metric, scoring: Scoring, has_halves: bool) -> int:
    """Say how many equal, independent units the rows behind a metric are worth."""
    sample = scoring.sample
    # Halves are cut finer than the blocks that are drawn, of which a slice may touch only one.
    count = int(np.count_nonzero(sample.weight_by_unit)) if has_halves else sample.unit_count
    if metric.needs == "score" and metric.trials:  # A ranking is as sure as its smaller class.
        count = min(count, int(np.count_nonzero(metric.trials(scoring))))
    if sample.is_plain:
        return count
    # A unit's part in the variance goes with the square of its weight. Satterthwaite's formula
    # then gives the number of equal parts; two more keep a single heavy unit from leaving none.
    weights = (metric.trials or all_rows)(scoring)
    parts = (weights / weights.max()) ** 2
    return min(count, round(float(parts.sum() ** 2 / np.vecdot(parts, parts))) + 2)


def _interval(metric: Metric, scoring: Scoring, resampled: Resampled) -> tuple[float, float]:
    value, uncertainty = resampled.value, figure_error(resampled)
    if resampled.overstatement:
        reach, (floor, ceiling) = uncertainty.margin, metric.bounds
        return max(floor, value - resampled.overstatement - reach), min(ceiling, value + reach)
    if metric.step and metric.span is None:
        # It rests on a count of rare rows, such as costly misses. Resamples cannot show how many
        # more there might have been, so the upper end is at least Wilson's for a count.
        pull = resampled.step * Z_95**2 / 2
        is_least = value <= metric.bounds[0]
        low, high = (
            (value, value) if is_least else _within_bounds(metric, scoring, value, uncertainty)
        )
        return low, max(high, value + pull + hypot(uncertainty.margin, pull))
    classes = metric.class_mean(scoring) if metric.class_mean else None
    if classes is None or classes.shares is None:
        return _within_bounds(metric, scoring, value, uncertainty)
    # The allowance for rare classes takes the place of the widening.
    uncertainty = Uncertainty(uncertainty.error / resampled.widening, uncertainty.freedom)
    shift, variance = classes.allowance()
    intervals = [
        _within_bounds(metric, scoring, value, uncertainty),
        _around_share(value + shift, sqrt(uncertainty.margin**2 + Z_95**2 * variance)),
    ]
    if classes.is_biased:  # Resamples stray from the value as the value does from the truth.
        bias = float(np.nanmean(np.frombuffer(resampled.draws, "<f4"))) - value
        intervals.append(_around_share(value - bias, uncertainty.margin))
    lows, highs = zip(*intervals, strict=True)
    return min(lows), max(highs)


def _around_share(share: float, reach: float) -> tuple[float, float]:
    """Reach equally far on both sides of a share, but at most nine tenths of the way to 0 or 1."""
    share = min(1.0, max(0.0, share))
    return share - min(reach, 0.9 * share), share + min(reach, 0.9 * (1 - share))


def _on_logit_scale(share: float, reach: float) -> tuple[float, float]:
    centre, spread = log(share / (1 - share)), reach / (share * (1 - share))
    return 1 / (1 + _exp(spread - centre)), 1 / (1 + _exp(-spread - centre))


def _within_bounds(
    metric: Metric, scoring: Scoring, value: float, uncertainty: Uncertainty
) -> tuple[float, float]:
    """Draw the interval on a scale that cannot cross the metric's bounds."""
    floor, ceiling = metric.bounds
    is_at_bound = min(value - floor, ceiling - value) <= (
        _AT_BOUND if isfinite(floor + ceiling) else 0
    )
    if metric.trials and metric.span and (metric.is_proportion or is_at_bound):
        share = min(1.0, max(0.0, (value - floor) / (ceiling - floor)))
        low, high = wilson(
            share, *_effective_trials(metric.trials(scoring), scoring, share, uncertainty)
        )
        return floor + low * (ceiling - floor), floor + high * (ceiling - floor)
    if is_at_bound:
        raise Undefined("resamples of a perfect fit show no spread")
    reach, above, below = uncertainty.margin, value - floor, ceiling - value
    if isfinite(floor) and isfinite(ceiling):
        low, high = _on_logit_scale(above / (ceiling - floor), reach / (ceiling - floor))
        return floor + low * (ceiling - floor), floor + high * (ceiling - floor)
    if isfinite(floor):
        return floor + above / _exp(reach / above), floor + above * _exp(reach / above)
    if isfinite(ceiling):
        return ceiling - below * _exp(reach / below), ceiling - below / _exp(reach / below)
    return value - reach, value + reach


def _exp(power: float) -> float:
    return exp(min(power, 50))


def _effective_trials(
    by_unit: Array, scoring: Scoring, share: float, uncertainty: Uncertainty
) -> tuple[float, float]:
    """Say how many independent trials the rows are worth, and the critical value for that."""
    sample = scoring.sample
    assert sample.resampling is not None
    trials = float(by_unit.sum()) * sample.rows_per_weight
    if sample.is_plain:
        return trials, Z_95
    if share * (1 - share) > _AT_BOUND and uncertainty.error > 0:
        return min(trials, share * (1 - share) / uncertainty.error**2), t_95(uncertainty.freedom)
    if sample.resampling.is_clustered:  # With no spread to go by, assume that a unit acts as one.
        trials = float(by_unit.sum() ** 2 / np.vecdot(by_unit, by_unit))
    return trials, Z_95


def _step(metric: Metric, scoring: Scoring) -> float:
    if metric.step or metric.of_counts is None:
        return float(metric.step(scoring)) if metric.step else 0.0
    return typical_step(metric.of_counts(scoring.nudged_counts))
