# A stored backtest: a row for each shop, day and cutoff, and a column for each model.
title: Two-week sales forecasts (synthetic)
description: >
  Two forecasts for 12 shops, with their intervals, are compared with repeating the last week.
  The data is synthetic.

datasets:
  shops:
    path: data/synthetic-backtest.csv
    history: data/synthetic-history.csv  # Scales the errors, and gives the baseline.
    task: forecast
    target: sales
    series: shop
    time: day
    cutoff: cutoff
    season: 7
    slices: [region]

models:
  smooth: {predictions: {predicted: smooth, interval: {80: [smooth_low, smooth_high]}}}
  slow: {predictions: {predicted: slow, interval: {80: [slow_low, slow_high]}}}

metrics: [mase, wape, bias, coverage]

gates:
  - {metric: mase, model: smooth, against: baseline, not_worse: true}
  - {metric: wape, model: smooth, slice: {horizon: 1}, max: 0.1}
