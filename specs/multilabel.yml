# A ticket may have several tags, such as "billing|refund", or none.
title: Tagging support tickets (synthetic)
description: >
  A text model gives each ticket any of nine tags, with the usual thresholds and with tuned ones.
  The data is synthetic.

datasets:
  tickets:
    loader: synthetic:tickets
    depends_on: []
    task: multilabel
    target: tags
    separator: "|"
    id: ticket
    slices: [channel]

models:  # A copy of the estimator is trained for each label.
  plain: {class: LogisticRegression, preprocess: [{class: TfidfVectorizer, columns: text}]}
  tuned:
    class: LogisticRegression
    preprocess: [{class: TfidfVectorizer, columns: text}]
    threshold: {maximize: f1}

cv: 3
learning_curve: false

gates:
  - {metric: recall, class: billing, model: tuned, min: 0.7}
