# Imbalanced classes: one digit against the other nine.
title: Finding the nines
description: >
  One image in ten is a nine, so a model that never finds one is 90% accurate.
  Data: Alpaydin and Kaynak.

datasets:
  digits: {builtin: digits, positive: 9}  # With many classes, `positive` sets one against the rest.

models:
  logistic: {class: LogisticRegression, preprocess: [MinMaxScaler]}
  stump: {class: DecisionTreeClassifier, params: {max_depth: 2}}

baseline: {class: DummyClassifier, params: {strategy: most_frequent}}
metrics: [average_precision, f1, recall, precision, accuracy, log_loss, brier]
