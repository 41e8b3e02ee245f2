"""A backtest of a million rows: two models, and four forecasts of 25 days for 10,000 series."""

from functools import partial

import numpy as np
import pandas as pd
from jobs import Job, names

SPEC = """
datasets:
  d: {path: data.csv, history: history.csv, target: y, series: unique_id, time: ds, cutoff: cutoff, season: 7}
models:
  a: {predictions: {predicted: a, interval: {80: [a-lo-80, a-hi-80]}}}
  b: {predictions: {predicted: b}}
metrics: [mase, smape, rmse, coverage]
"""


def backtest(series=10_000, known=100, cutoffs=4, horizon=25):
    random = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=known + cutoffs * horizon)
    whole = pd.DataFrame(
        {"unique_id": np.repeat(names("item", series), len(days)), "ds": np.tile(days, series)}
    )
    step = np.tile(np.arange(len(days)), series)
    usual = random.lognormal(3, 1, series).repeat(len(days)) * (1 + 0.3 * (step % 7 >= 5))
    whole["y"] = (usual * random.normal(1, 0.1, len(whole))).round(2)
    a, b = (usual * random.normal(1, noise, len(whole)) for noise in (0.03, 0.06))
    forecasts = {"a": a, "a-lo-80": a * 0.87, "a-hi-80": a * 1.13, "b": b}
    table = whole.assign(
        cutoff=days[step - 1 - (step - known) % horizon],
        **{name: values.round(2) for name, values in forecasts.items()},
    )
    return {"data.csv": table[step >= known], "history.csv": whole}


JOBS = {
    "forecast": Job(SPEC, {"utilsforecast": "forecast"}, backtest),
    "forecast-small": Job(SPEC, {"utilsforecast": "forecast"}, partial(backtest, 50)),
}
