# Search results: each query has its pages, graded from 0 to 3. synthetic.py writes them.
title: Ranking search results (synthetic)
description: Two rankers order the pages of 120 searches, by words and by meaning. The data is synthetic.

datasets:
  searches:
    path: data/synthetic-searches.csv
    task: ranking
    query: query
    item: page
    target: grade
    slices: [kind]

models:  # For a run in a file of its own, add its `path`.
  words: {predictions: {score: word_match}}
  meaning: {predictions: {score: meaning_match}}

metrics: [ndcg@5, map, mrr, recall@5]

gates:
  - {metric: ndcg@5, model: meaning, against: words, not_worse: true}
