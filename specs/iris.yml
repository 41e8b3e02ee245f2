# Too few rows for a holdout: repeated folds, with a search nested inside them.
title: Iris species, by cross-validation
description: >
  Three classifiers tell three species apart by four measurements of 150 flowers.
  Data: Anderson and Fisher.

datasets:
  iris: {builtin: iris}

models:
  logistic: {class: LogisticRegression, preprocess: [StandardScaler]}
  neighbours:
    class: KNeighborsClassifier
    search: {grid: {n_neighbors: [1, 7, 31]}}  # Chosen anew inside each fold.
  tree: DecisionTreeClassifier

split: false  # The figures pool the out-of-fold predictions.
cv: {class: RepeatedStratifiedKFold, params: {n_splits: 5, n_repeats: 2}}
learning_curve: false
metrics: [accuracy, f1_macro, f1_weighted, roc_auc_macro]
