"""Weak slices of one or two conditions in sliceline, which gives no tests and draws nothing."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sliceline.slicefinder import Slicefinder

table = pd.read_csv("data.csv")


def log_loss(chances):
    return -np.log(np.where(table.y, chances, 1 - chances).clip(1e-15))


losses = log_loss(table.p)
if sys.argv[1] == "diff":
    losses = (losses - log_loss(table.old)).clip(0)
bins = table.filter(regex="^x").apply(
    lambda cells: (
        pd.qcut(cells, 10, labels=False) if cells.dtype.kind == "f" else pd.factorize(cells)[0]
    )
)
finder = Slicefinder(alpha=0.95, k=5, max_l=2, min_sup=0.005, verbose=False).fit(bins, losses)
found = pd.DataFrame(finder.top_slices_, columns=bins.columns)
Path("sliceline.html").write_text(found.join(pd.DataFrame(finder.top_slices_statistics_)).to_html())
