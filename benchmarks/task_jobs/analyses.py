"""Weak slices, gaps, data shift, periods and a search, each on a small and a large input."""

from functools import partial

import numpy as np
import pandas as pd
from jobs import CSV, LOGISTIC, STORED, Job, names, numeric, predictions


def customers(rows, columns, seed=0):
    """Give predictions that are poor in one slice. A fifth of the features are categories."""
    random, table = np.random.default_rng(seed + 1), predictions(rows)
    features = {
        f"x{number}": random.normal(seed / (1 + number), 1, rows).round(3)
        if number % 5
        else random.choice(names("kind", 6), rows)
        for number in range(columns)
    }
    table = table.join(pd.DataFrame(features))
    is_weak = (table.x0 == "kind 1") & (table.x1 > 0.5)
    return table.assign(p=table.p.mask(is_weak, random.random(rows).round(7)))


def two_versions(rows, columns):
    table = customers(rows, columns).assign(old=predictions(rows).p)
    return {"data.csv": table, "old.yml": CSV % ", drop: [p]" + STORED.replace(": p}", ": old}")}


def drifted(rows, columns):
    return {"data.csv": customers(rows, columns), "later.csv": customers(rows, columns, seed=1)}


def people(rows):
    return predictions(rows, ("sex", ["f", "m"]), ("origin", names("origin", 6)))


def dated(rows):
    days = pd.date_range("2023-01-01", "2024-12-31")
    return predictions(rows, ("day", days)).sort_values("day", kind="stable")


def sized(name, spec, rivals, data, small, large, **further):
    return {
        f"{name}-{size}": Job(spec, rivals, partial(data, *shape), **further)
        for size, shape in (("small", small), ("large", large))
    }


SEARCH = {"grid": {"C": [0.001, 0.01, 0.1, 1, 10, 100]}}
# With 200,000 rows and 40 columns, sliceline takes more than 24 GB.
SHAPES = (5_000, 10), (50_000, 20)
JOBS = {
    **sized("discovery", CSV % "" + STORED, {"sliceline": "report"}, customers, *SHAPES),
    **sized(
        "diff-slices",
        CSV % ", drop: [old]" + STORED,
        {"sliceline": "diff"},
        two_versions,
        *SHAPES,
        command=["diff", "old.yml", "spec.yml"],
    ),
    **sized(
        "shift",
        CSV % ", external: {later: later.csv}" + STORED,
        {"evidently": "drift"},
        drifted,
        *SHAPES,
    ),
    **sized(
        "gaps",
        CSV % ", sensitive: [sex, origin]" + STORED,
        {"fairlearn": "gaps"},
        people,
        [2_000],
        [20_000],
    ),
    **sized(
        "search",
        CSV % "" + f"models: {{m: {LOGISTIC[:-1]}, search: {SEARCH}}}}}\nlearning_curve: false",
        {"plain": "search"},
        numeric,
        (2_000, 30),
        (100_000, 30),
    ),
    **sized("periods", CSV % ", time: day" + STORED, {"plain": "periods"}, dated, [5_000], [10**6]),
}
