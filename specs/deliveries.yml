# The README's example: a model under review.
title: Late deliveries (synthetic)
description: >
  A model predicts which parcels will be late, and a diff reviews a change to it. The data is synthetic.
  See [the review of a change](review/index.html) that drops the column `rain_mm`,
  in which reportgen finds the rows that it breaks.

datasets:
  parcels: {loader: "synthetic:deliveries", depends_on: [], target: late, id: parcel}

models:
  boosting: {class: HistGradientBoostingClassifier, params: {max_depth: 3, max_iter: 60}}

metrics: [roc_auc, recall, precision]
cv: false

gates:
  - {metric: roc_auc, not_worse: true}
