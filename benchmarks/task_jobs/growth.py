"""Stored predictions at a usual size, and with ten times the columns, slices, models and so on."""

from functools import partial

import numpy as np
import pandas as pd
from jobs import BUILD, CSV, STORED, Job, names, predictions
from task_jobs.analyses import customers


def columns(count):
    return Job(CSV % "" + STORED, {}, partial(customers, 20_000, count))


def classes(count):
    def table(rows=100_000):
        random = np.random.default_rng(0)
        y, guess = random.integers(0, count, (2, rows))
        return pd.DataFrame({"y": y, "p": np.where(random.random(rows) < 0.7, y, guess)})

    return Job(CSV % ", task: multiclass" + STORED.replace("probability", "predicted"), {}, table)


def slices(count):
    kinds = [(f"s{number}", names("kind", 10)) for number in range(count // 10)]
    spec = CSV % f", slices: {list(dict(kinds))}" + STORED
    return Job(spec, {}, partial(predictions, 200_000, *kinds))


def models(count):
    def table():
        table, random = customers(20_000, 10), np.random.default_rng(0)
        own = {f"p{n}": table.p ** random.lognormal(0, 0.2, len(table)) for n in range(count)}
        return table.drop(columns="p").join(pd.DataFrame(own).round(6))

    blocks = {f"m{n}": {"predictions": {"probability": f"p{n}"}} for n in range(count)}
    return Job(CSV % "" + f"models: {blocks}", {}, table)


def datasets(count):
    def files():
        return {f"{number}.csv": customers(5_000, 10, number) for number in range(count)}

    blocks = {f"d{number}": {"path": f"{number}.csv", "target": "y"} for number in range(count)}
    return Job(f"datasets: {blocks}\n{STORED}", {}, files)


def versions(count):
    return Job(
        CSV % "" + STORED,
        {},
        partial(customers, 5_000, 10),
        command=[*BUILD, "--set", "models.model.threshold=0.4{run}", "--tag", "v{run}"],
        before=[[*BUILD, "--tag", f"old{number}"] for number in range(count)],
    )


USUAL = {columns: 100, classes: 100, slices: 30, models: 5, datasets: 5, versions: 10}
JOBS = {
    f"{job.__name__}-x{times}": job(times * count)
    for job, count in USUAL.items()
    for times in (1, 10)
}
