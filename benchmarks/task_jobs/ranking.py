"""Times a run of a million lines, against judgements of a million, in TREC's format."""

from functools import partial

import numpy as np
import pandas as pd
from jobs import Job

SPEC = """
datasets:
  d: {path: qrels.txt, read: {format: trec}, query: query, item: item, target: relevance}
models:
  run: {predictions: {path: run.txt, read: {format: trec}, score: score}}
metrics: [ndcg@10, map, mrr, precision@10, recall@100, hit@10]
"""


def trec_files(queries=10_000, depth=100):
    """Draw 120 documents for each query. The first 100 are judged, and the run has the last 100."""
    random, drawn = np.random.default_rng(0), depth + 20
    query = np.repeat(np.arange(queries), drawn)
    numbers = random.integers(0, 50_000, len(query)) * drawn + np.tile(np.arange(drawn), queries)
    fit = random.normal(size=len(query))
    table = pd.DataFrame({"query": query, "zero": 0, "item": [f"D{each}" for each in numbers]})
    qrels = table.assign(grade=np.digitize(fit, [1.2, 1.8, 2.3]))[numbers % drawn < depth]
    run = table.assign(zero="Q0", rank=0, score=(fit + random.normal(size=len(fit))).round(5))
    run = run[numbers % drawn >= 20].sort_values(["query", "score"], ascending=[True, False])
    run = run.assign(rank=run.groupby("query").cumcount() + 1, name="run")
    files = {"qrels.txt": qrels, "run.txt": run}
    return {name: own.to_csv(sep=" ", header=False, index=False) for name, own in files.items()}


JOBS = {
    "ranking": Job(SPEC, {"ir_measures": "run"}, trec_files),
    "ranking-small": Job(SPEC, {"ir_measures": "run"}, partial(trec_files, 50)),
}
