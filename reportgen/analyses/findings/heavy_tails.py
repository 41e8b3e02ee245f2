"""Says when a few rows carry a figure, which no interval from resamples can be trusted for."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from reportgen.data.dataset import Rows
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.models.predictions import Array
from reportgen.render.wording import percent
from reportgen.results.measures import ALL_ROWS
from reportgen.results.notation import mid_sentence
from reportgen.results.types import Finding
from reportgen.stats.blocks import blocks
from reportgen.stats.metric import Losses, Metric, Scoring

_MOST_ROWS, _MOST_SHARE_OF_ROWS = 10, 0.02
_TIMES_THE_MEAN = 35
"""Of a million normal errors, the largest square is about 25 times the mean."""
_LEAST_SHARE = 0.08


def heavy_tails(model: EvaluatedModel) -> Iterator[Finding]:
    """Name the first metrics that a few rows' losses carry, and one that they do not."""
    by_losses: dict[Losses, list[Metric]] = {}
    for name, metric in model.study.metrics.items():
        if (
            metric.losses
            and metric.steadier
            and model.measures[ALL_ROWS][name].estimate.value is not None
        ):
            by_losses.setdefault(metric.losses, []).append(metric)
    for losses, metrics in by_losses.items():
        rows, share = _extreme_rows(model.scoring, losses)
        if share < _LEAST_SHARE:
            continue
        # Rare events carry every metric. That is a want of rows, which another finding reports.
        steady = (
            other
            for other in metrics[0].steadier
            if other.losses is None or _share(model.scoring, other.losses, rows) < share / 2
        )
        if (steadier := next(steady, None)) is None:
            continue
        count = len(np.unique(model.scoring.sample.rows[rows]))
        labels = " and ".join(mid_sentence(metric.label) for metric in metrics)
        yield model.finding(
            "heavy_tails",
            f"{'One row carries' if count == 1 else f'{count} rows carry'} {percent(share)} of "
            f"the loss behind its {labels}. "
            "Other rows could give a figure well outside the interval.",
            f"Look at the worst rows with show_rows, and also judge by {steadier.name}, "
            "which is steadier.",
        )
        return


def _extreme_rows(scoring: Scoring, losses: Losses) -> tuple[Rows, float]:
    """Find the few rows whose loss is far above the others' mean, and their share of the total."""
    values, sample = losses(scoring), scoring.sample
    distinct = sample.distinct_rows
    most = min(_MOST_ROWS, max(2, ceil(distinct * _MOST_SHARE_OF_ROWS))) * len(sample) // distinct
    if len(values) < 10 * most:
        return np.empty(0, np.intp), 0.0
    highest = [np.sort(values[block])[-most - 1 :].copy() for block in blocks(len(values))]
    last_usual, usual_rows = np.sort(np.concatenate(highest))[-most - 1], len(values) - most
    is_lower = values < last_usual
    total = values.sum(where=is_lower) + last_usual * (usual_rows - np.count_nonzero(is_lower))
    rows = np.flatnonzero(values > max(_TIMES_THE_MEAN * total / usual_rows, last_usual))
    del values  # They are made again, and may be very many.
    return rows, _share(scoring, losses, rows) if len(rows) else 0.0


def _share(scoring: Scoring, losses: Losses, rows: Rows) -> float:
    values: Array = losses(scoring)
    if scoring.sample.weights is not None:
        values = values * scoring.sample.weights
    return float(values[rows].sum() / values.sum()) if values.any() else 0.0
