"""Measures the intervals, verdicts and findings of backtests of several shapes.

A series is a weekly pattern plus autoregressive noise. Each of two equally good models gives the
best forecast there is, plus an error that lasts through a forecast. Many series are drawn afresh,
with unequal sizes. A few are the same in every trial, with the same history, and only go on
differently.
"""

from collections import ChainMap
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtri

from reportgen.data.dataset import Dataset, DataTable, FileRows
from reportgen.evaluation.preparing.metric_choice import built_in
from reportgen.evaluation.report_cache import evaluate_spec, open_spec
from reportgen.models.stored.reading import Stored
from reportgen.stats.intervals import measure
from reportgen.stats.metric import Scoring
from reportgen.stats.resampling import resampling_of
from reportgen.stats.sample import Sample
from reportgen.tasks.base import all_tasks
from simulations.coverage import interval_bounds, interval_rates, outcomes_of
from simulations.harness import Bound, Case
from simulations.product import written

_POPULATION = 2_000_000
_SEASON, _MEMORY, _OWN_ERROR = 7, 0.7, 0.5
_METRICS = ["mase", "rmsse", "smape", "wape", "rmse", "mae", "bias", "coverage", "msis"]
_MODELS = ("first", "second")
_SPEC = """
datasets:
  d: {path: data.csv, history: history.csv, target: y, series: s, time: t, cutoff: c, season: 7}
models:
  first: {predictions: {predicted: first, interval: {80: [first_low, first_high]}}}
  second: {predictions: {predicted: second, interval: {80: [second_low, second_high]}}}
"""


@dataclass(frozen=True)
class Shape:
    """Describes a backtest. Forecasts overlap if their cutoffs are closer than they are long."""

    series: int
    cutoffs: int
    horizon: int
    apart: int
    history: int = 56
    are_fixed: bool = False
    inequality: float = 0.7
    """The standard deviation of the logarithm of a series' size."""

    def arrays(self, random):
        """Draw the series, and each column of the backtest by series, cutoff and step."""
        past = np.random.default_rng(0) if self.are_fixed else random
        sizes = past.lognormal(0, self.inequality, (self.series, 1))
        future = self.apart * (self.cutoffs - 1) + self.horizon
        shocks = np.hstack(
            [
                past.normal(size=(self.series, self.history)),
                random.normal(size=(self.series, future)),
            ]
        )
        if self.are_fixed:  # Or every trial's first forecast would start from the same place.
            shocks[:, self.history - 1] = random.normal(size=self.series)
        noise = lfilter([(1 - _MEMORY**2) ** 0.5], [1, -_MEMORY], shocks)
        pattern = 10 + 2 * np.sin(2 * np.pi * np.arange(noise.shape[1]) / _SEASON)
        values = sizes * (pattern + noise)
        cutoffs = self.history - 1 + self.apart * np.arange(self.cutoffs)[:, None]
        steps = np.arange(1, self.horizon + 1)
        times, sizes = cutoffs + steps, sizes[:, :, None]
        best = pattern[times] + noise[:, cutoffs] * _MEMORY**steps
        reach = ndtri(0.9) * np.sqrt(1 - _MEMORY ** (2 * steps) + _OWN_ERROR**2) * sizes
        columns = {"s": np.arange(self.series)[:, None, None], "c": cutoffs, "t": times}
        columns["y"] = values[:, times]
        for name in _MODELS:
            own = sizes * (best + random.normal(0, _OWN_ERROR, (self.series, self.cutoffs, 1)))
            columns |= {name: own, f"{name}_low": own - reach, f"{name}_high": own + reach}
        return values, dict(zip(columns, np.broadcast_arrays(*columns.values()), strict=True))

    def files(self, random):
        """Draw the backtest and its history."""
        values, columns = self.arrays(random)
        series, times = np.indices((self.series, self.history)).reshape(2, -1)
        return {
            "data.csv": pd.DataFrame({name: cells.ravel() for name, cells in columns.items()}),
            "history.csv": pd.DataFrame({"s": series, "t": times, "y": values[series, times]}),
        }


@cache
def true_values(shape):
    """Compute each metric by its definition, over very many backtests of one shape."""
    random, means = np.random.default_rng(0), []
    for _ in range(1 + _POPULATION // (shape.series * shape.cutoffs * shape.horizon + 500)):
        values, columns = shape.arrays(random)
        y, forecast, low, high = (
            columns[name] for name in ("y", "first", "first_low", "first_high")
        )
        changes, pairs = (
            values[:, _SEASON:] - values[:, :-_SEASON],
            columns["c"][0, :, :1] - _SEASON,
        )
        size, square = (
            np.cumsum(each, 1)[:, pairs] / (pairs + 1) for each in (abs(changes), changes**2)
        )
        errors, missed = forecast - y, np.maximum(low - y, 0) + np.maximum(y - high, 0)
        parts = {
            "mase": abs(errors) / size,
            "rmsse": np.sqrt((errors**2 / square).mean(axis=2)),
            "smape": 2 * abs(errors) / (abs(y) + abs(forecast)),
            "msis": (high - low + 10 * missed) / size,
            "mae": abs(errors),
            "square": errors**2,
            "actual": abs(y),
        }
        means.append({name: each.mean() for name, each in parts.items()})
    mean = pd.DataFrame(means).mean()
    pooled = {"wape": mean["mae"] / mean["actual"], "rmse": mean["square"] ** 0.5}
    return dict(mean) | pooled | {"bias": 0.0, "coverage": 0.8}


@cache
def _spec():
    with written(_SPEC, {}) as path, open_spec(path) as opened:
        return opened.loaded.spec


def _scorings(files):
    """Hand a backtest to the product without writing files, which would take most of the time."""
    spec, frame = _spec(), files["data.csv"].sort_values(["t", "s", "c"], ignore_index=True)
    task = all_tasks()["forecast"].for_spec(spec, "d", {})
    history = files["history.csv"]
    table = replace(
        DataTable(frame, FileRows("data.csv", 0, frame.index), None, {}, None, 0),
        further={("history",): ("history.csv", history)},
        further_rows={("history",): FileRows("history.csv", 0, history.index)},
    )
    block, rows = task.completed_block(spec.datasets["d"]), table.main.rows
    dataset = Dataset("d", block, "", task, table, "y", frame.y.to_numpy(), None, [], {})
    sample = Sample(dataset, rows, resampling_of(dataset, rows, "time"))
    stored = (Stored(model.predictions, "", frame, None, {}, {}) for model in spec.models.values())
    return [Scoring(sample, model.predict(dataset, rows)) for model in stored]


def _intervals(name, shape, widest, **own_widest):
    """Make a case of every metric. Some may have their own bound on their width."""

    def trial(random):
        scorings, outcomes = _scorings(shape.files(random)), {}
        for metric in map(built_in(scorings[0].sample.dataset).get, _METRICS):
            outcomes |= outcomes_of(metric.name, *(measure(metric, each) for each in scorings))
        return outcomes

    def summarise(outcomes):
        rates = (
            interval_rates(outcomes, metric, true_values(shape)[metric]) for metric in _METRICS
        )
        return dict(ChainMap(*rates))

    bounds = {}
    for metric in _METRICS:
        bounds |= interval_bounds(metric, widest=own_widest.get(metric, widest))
    return Case(name, trial, bounds, summarise)


def _findings(name, shape):
    """Make a case in which the first model is sound, and the second is too high and too sure."""

    def trial(random):
        files = shape.files(random)
        table = files["data.csv"]
        reach = (table.second_high - table.second_low) / 4
        table["second"] += reach
        table["second_low"], table["second_high"] = table.second - reach, table.second + reach
        with written(_SPEC, files) as path:
            findings = evaluate_spec(path).report.results.datasets["d"].findings
        raised = {(finding.model, finding.code) for finding in findings}
        return {
            "bias, falsely": ("first", "biased_forecast") in raised,
            "coverage, falsely": bool(
                {("first", "narrow_intervals"), ("first", "wide_intervals")} & raised
            ),
            "bias, rightly": ("second", "biased_forecast") in raised,
            "coverage, rightly": ("second", "narrow_intervals") in raised,
        }

    bounds = {f"{subject}, falsely": Bound(most=0.06) for subject in ("bias", "coverage")}
    bounds |= {f"{subject}, rightly": Bound(least=0.8) for subject in ("bias", "coverage")}
    return Case(name, trial, bounds, cost=4)


def _gate_trial(random):
    """Gate one of two equal models against the other, at each horizon and on each series."""
    gate = "gates: [{metric: mase, model: second, against: first, slice: each, not_worse: true}]"
    with written(_SPEC + gate, Shape(12, 4, 14, 14).files(random)) as path:
        outcomes = evaluate_spec(path).report.results.gates
    return {"the gate fails": not all(outcome.passed for outcome in outcomes)}


_MANY = Shape(100, 2, 7, 7)
_ONE = Shape(1, 30, 7, 7, history=365, are_fixed=True)
_FEW = Shape(3, 1, 14, 14, are_fixed=True)
CASES = [
    _intervals("100 series", _MANY, 1.7),
    _intervals("100 very unequal series", replace(_MANY, inequality=1.5), 1.5, rmse=3.6, mae=2.8),
    _intervals("20 series, overlapping", Shape(20, 6, 14, 3), 1.5, rmse=3),
    _intervals("5 series, one cutoff", Shape(5, 1, 14, 14), 2.2, rmse=7, mae=4),
    _intervals("3 series, one cutoff", _FEW, 3.3, rmse=9, mae=4),
    _intervals("6 very unequal series", replace(_FEW, series=6, inequality=2), 2, rmse=17, mae=10),
    _intervals("4 series, 12 cutoffs", replace(_ONE, series=4, cutoffs=12), 2.2),
    _intervals("one series, 30 cutoffs", _ONE, 2.2),
    _intervals("one series, overlapping", replace(_ONE, cutoffs=120, horizon=14, apart=1), 2.2),
    _intervals("one series, 5 cutoffs", replace(_ONE, cutoffs=5, horizon=14, apart=14), 2.3),
    Case(
        "a gate on horizons and series", _gate_trial, {"the gate fails": Bound(most=0.06)}, cost=4
    ),
    _findings("findings on 100 series", _MANY),
    _findings("findings on one series", _ONE),
]
