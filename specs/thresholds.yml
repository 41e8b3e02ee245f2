# One classifier at several thresholds, on two features so that the boundary can be drawn.
title: Choosing a threshold (synthetic)

datasets:
  circles:
    generate: {function: make_circles, params: {n_samples: 600, noise: 0.25, factor: 0.5}}

models:
  default: SVC
  lenient: {class: SVC, threshold: {decision: -0.8}}  # Fixed, on the decision value.
  best-f1: {class: SVC, threshold: {maximize: f1}}  # Tuned, on the validation rows.
  screening: {class: SVC, threshold: {recall: 0.95}}

split: {test_size: 0.25, validation_size: 0.25}
cv: false
metrics: [f1, recall, precision, roc_auc]
decision_boundary: true
