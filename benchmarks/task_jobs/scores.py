"""A million scored runs: two models, with five tries at each of 100,000 items."""

from functools import partial

import numpy as np
import pandas as pd
from jobs import Job, names

SPEC = """
datasets: {d: {path: a.csv, id: item, slices: [topic]}}
models:
  a: {predictions: {run: run, scores: [passed, cost]}}
  b: {predictions: {path: b.csv, run: run, scores: [passed, cost]}}
metrics: [passed, pass@3, cost]
"""


def logs(items=100_000, runs=5):
    random = np.random.default_rng(0)
    item = np.repeat(np.arange(items), runs)
    ease, topic = random.normal(size=items)[item], random.choice(names("topic", 10), items)[item]
    lines = pd.DataFrame({"item": item, "topic": topic, "run": np.tile(np.arange(runs), items)})
    return {
        f"{model}.csv": lines.assign(
            passed=random.logistic(ease + skill) > 0,
            cost=random.lognormal(skill, 0.5, len(item)).round(4),
        )
        for model, skill in (("a", 0.0), ("b", 0.3))
    }


JOBS = {
    "scores": Job(SPEC, {"scipy": "scores"}, logs),
    "scores-small": Job(SPEC, {"scipy": "scores"}, partial(logs, 500)),
}
