"""Rates by group, and their gaps, with Fairlearn's bootstrap. It draws nothing."""

from pathlib import Path

import pandas as pd
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from sklearn.metrics import accuracy_score

table, page = pd.read_csv("data.csv"), []
for column in ("sex", "origin"):
    frame = MetricFrame(
        metrics={
            rate.__name__: rate
            for rate in (selection_rate, true_positive_rate, false_positive_rate, accuracy_score)
        },
        y_true=table.y,
        y_pred=(table.p >= 0.5).astype(int),
        sensitive_features=table[column],
        n_boot=100,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )
    gaps = pd.DataFrame(
        [frame.difference(), frame.ratio(), *frame.difference_ci(), *frame.ratio_ci()]
    )
    page += [figures.to_html() for figures in (frame.by_group, *frame.by_group_ci, gaps)]
Path("fairlearn.html").write_text("\n".join(page))
