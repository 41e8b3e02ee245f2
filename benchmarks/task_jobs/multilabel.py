"""A million rows with 20 labels: the tags as text, and a stored probability for each label."""

from functools import partial

import numpy as np
import pandas as pd
from jobs import Job

SPEC = """
datasets: {d: {path: data.csv, task: multilabel, target: tags, separator: "|"}}
models: {model: {predictions: {probabilities: "p_{label}"}}}
metrics: [f1_micro, f1_macro, subset_accuracy, f1_samples, hamming_loss]
"""


def tagged_rows(rows=1_000_000, labels=20):
    random = np.random.default_rng(0)
    names = np.array([f"tag{number:02}" for number in range(labels)])
    y = random.random((rows, labels)) < np.geomspace(0.3, 0.005, labels)
    probability = 1 / (1 + np.exp(-random.normal(4 * y - 3, 1.5)))
    table = pd.DataFrame(probability.round(6), columns=names).add_prefix("p_")
    return table.assign(tags=["|".join(names[marks]) for marks in y])


JOBS = {
    "multilabel": Job(SPEC, {"plain": "multilabel"}, tagged_rows),
    "multilabel-small": Job(SPEC, {"plain": "multilabel"}, partial(tagged_rows, 3_000)),
}
