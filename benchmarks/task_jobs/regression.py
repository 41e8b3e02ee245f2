"""Stored predictions of a quantity, beside ten features: few and many, in a CSV and JSON Lines."""

from functools import partial

import numpy as np
import pandas as pd
from jobs import Job, names

SPEC = "datasets: {d: {path: %s, target: y}}\nmodels: {model: {predictions: {predicted: p}}}"


def prices(rows):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 8)).round(3)).add_prefix("x")
    table = table.assign(**{name: random.choice(names(name, 9), rows) for name in ("town", "kind")})
    usual = np.exp(5 + table.x0 / 2)
    return table.assign(y=(usual * random.lognormal(0, 0.2, rows)).round(2), p=usual.round(2))


def as_json_lines(rows):
    return {"data.jsonl": prices(rows).to_json(orient="records", lines=True)}


JOBS = {
    "regression-small": Job(SPEC % "data.csv", {"plain": "regression"}, partial(prices, 2_000)),
    "regression-large": Job(SPEC % "data.csv", {"plain": "regression"}, partial(prices, 10**6)),
    "json-lines": Job(SPEC % "data.jsonl", {"plain": "regression"}, partial(as_json_lines, 10**6)),
}
