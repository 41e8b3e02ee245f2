# With `time`, no fit ever sees the future, and the intervals resample blocks of time.
title: Daily sales (synthetic)
description: >
  Two regressions learn from earlier sales, and are tested on the last three months.
  The data is synthetic.

datasets:
  sales:
    loader: synthetic:daily_sales  # A function in synthetic.py, beside this spec.
    target: sales
    time: day
    keep: [day]  # Also a feature, for the trend and the weekday.
    slices: [shop]

models:
  linear: LinearRegression
  boosting: {class: HistGradientBoostingRegressor, params: {max_iter: 40}}

split: {test_from: 2024-10-01, gap: 7d}
cv: 4
learning_curve: false
metrics: [mae, rmse, r2]
