# Validation curves over a model's parameter, a step's and an ensemble's size.
title: Reading digits, by parameter and by amount of data
description: "Data: Alpaydin and Kaynak."

datasets:
  digits: {builtin: digits}

models:
  svm:
    class: SVC
    preprocess: [{class: PCA, params: {n_components: 20}}]
    validation_curve:
      gamma: [0.00001, 0.0001, 0.001, 0.01]
      PCA.n_components: [2, 5, 10, 20]
  forest:
    class: RandomForestClassifier
    params: {n_estimators: 30}
    validation_curve: {n_estimators: {from: 2, to: 60, step: 2}}  # One fit a fold serves them all.

cv: 3
learning_curve: {sizes: [0.05, 0.1, 0.25, 0.5, 1]}
metrics: [accuracy, f1_macro]
