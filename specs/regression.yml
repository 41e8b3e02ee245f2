# Regression on two datasets, which gives a models-by-datasets overview.
title: Regression on real and synthetic data
description: "Diabetes data: Efron, Hastie, Johnstone and Tibshirani. Friedman's data is synthetic."

datasets:
  diabetes: {builtin: diabetes, slices: [bmi]}  # A numeric slice is binned.
  friedman:
    generate: {function: make_friedman1, params: {n_samples: 600, noise: 1.0}}

models:
  ridge: {class: Ridge, preprocess: [StandardScaler]}
  log-ridge:  # Fits the logarithm of the target.
    class: TransformedTargetRegressor
    params:
      regressor: Ridge
      func: {function: "numpy:log1p"}
      inverse_func: {function: "numpy:expm1"}
    preprocess: [StandardScaler]
    datasets: [diabetes]
  boosting: {class: GradientBoostingRegressor, params: {n_estimators: 40}}

baseline: {class: DummyRegressor, params: {strategy: median}}
metrics: [rmse, mae, r2, median_ae]
importance: true
