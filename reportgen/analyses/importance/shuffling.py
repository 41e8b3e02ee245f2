"""Measures importance by shuffling one column at a time."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import nan, sqrt
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.dataset import Rows
from reportgen.engine.jobs import Work
from reportgen.engine.quiet import quietly
from reportgen.engine.threads import one_thread
from reportgen.evaluation.predicting.runs import fitted_model
from reportgen.evaluation.predicting.training import Run
from reportgen.evaluation.study import Study, StudyModel
from reportgen.models.examples import as_view
from reportgen.models.fitted import Fitted
from reportgen.models.predictions import Array, Predictions
from reportgen.models.thresholds import labelled
from reportgen.stats.intervals import resampled_from
from reportgen.stats.metric import Metric, Scoring, Undefined
from reportgen.stats.sample import Sample
from reportgen.stats.standard_errors import figure_error, t_95

SHUFFLES, MOST_SHUFFLED_ROWS = 5, 10_000
_BATCH_CELLS = 2_000_000
_FEWEST_COLUMNS_A_JOB, _MOST_JOBS = 4, 16
"""Each job loads the model and copies the rows, so it should have more than that to do."""
_SHARED_BY_FOLDS = 1.15
"""Each fold's model was trained on the other folds' rows, so their errors are not independent."""


@dataclass(frozen=True)
class Drops:
    """Says how much the primary metric worsens on one set of rows. A column is a feature."""

    rows: Rows
    by_shuffle: pd.DataFrame
    uncertainty: pd.DataFrame
    """The mean drop's `error` over resamples of the rows, and its `freedom`; NaN if unknown."""


def margins_of(parts: Sequence[Drops]) -> pd.Series:
    """Return half the width of each feature's 95% interval, for the mean over some sets of rows."""
    table = pd.concat([part.uncertainty for part in parts])
    variances, freedoms = table.loc[["error"]] ** 2, table.loc[["freedom"]]
    margins = np.sqrt(variances.sum()) / variances.count() * freedoms.sum().map(t_95)
    if len(parts) > 1:
        rows = np.concatenate([part.rows for part in parts])  # Repeated folds add no new rows.
        margins *= _SHARED_BY_FOLDS * sqrt(len(rows) / len(np.unique(rows)))
    return margins.dropna()


def shuffled_drops(study: Study, model: StudyModel, run: Run, rows: Rows) -> Work[Drops]:
    """Shuffle each column a few times, and score the rows and some resamples of them."""
    dataset, random = study.dataset, np.random.default_rng(study.spec.seed)
    if (size := len(dataset.model_rows(rows))) > MOST_SHUFFLED_ROWS:
        rows = random.choice(rows, -(-MOST_SHUFFLED_ROWS * len(rows) // size), replace=False)
    rows = np.sort(rows)
    resampling, size = study.sample(rows).resampling, len(dataset.model_rows(rows))
    sample = Sample(dataset, rows, resampling and resampling.rough(), study.scored.distinct_rows)
    orders = [random.permutation(size) for _ in range(SHUFFLES)]
    shuffler = _Shuffler(model, run, sample, study.primary, orders)
    columns, unshuffled = shuffler.unshuffled()
    jobs = int(np.clip(len(columns) // _FEWEST_COLUMNS_A_JOB, 1, _MOST_JOBS))
    shares = np.array_split(np.arange(len(columns)), jobs)
    done = yield [partial(shuffler.drops, unshuffled, share.tolist()) for share in shares]
    by_shuffle, uncertainty = (
        dict(zip(columns, values, strict=True))
        for values in zip(*(found for share in done for found in share), strict=True)
    )
    return Drops(rows, pd.DataFrame(by_shuffle), pd.DataFrame(uncertainty, ["error", "freedom"]))


@dataclass(frozen=True)
class _Shuffler:
    """Runs one training's model on one set of rows, with a column in each of some orders."""

    model: StudyModel
    run: Run
    sample: Sample
    metric: Metric
    orders: list[Rows]

    def unshuffled(self) -> tuple[list[str], Predictions]:
        """Name the columns that the model takes, and predict the rows as they are."""
        with one_thread(), quietly():
            fitted, columns, stacked = self._loaded()
            return columns, next(self._scorings(fitted, stacked)).predictions

    def drops(
        self, unshuffled: Predictions, positions: list[int]
    ) -> list[tuple[Array, tuple[float, float]]]:
        """Give for some columns the drop with each shuffle, and its mean's error and freedom."""
        metric, before = self.metric, Scoring(self.sample, unshuffled)
        found: list[tuple[Array, tuple[float, float]]] = []
        with one_thread(), quietly():
            fitted, _, stacked = self._loaded()
            whole = metric.merit(_values(metric, before))
            for position in positions:
                shuffled = self._shuffled(fitted, stacked, position)
                # A row is a shuffle, and a column is the rows as they are or a resample.
                drops = pd.DataFrame(
                    np.broadcast_arrays(*(whole - metric.merit(each) for each in shuffled))
                )
                error: tuple[float, float] = nan, nan
                with suppress(Undefined):
                    error = figure_error(resampled_from(drops.mean().to_numpy(), metric, before))
                found.append((drops[0].to_numpy(), error))
        return found

    def _loaded(self) -> tuple[Fitted, list[str], Any]:
        """Load the model, with its columns' names and its inputs, which are free to be changed."""
        fitted, dataset = fitted_model(self.model, self.run), self.sample.dataset
        assert fitted is not None
        table = fitted.columns_of(dataset.for_models, dataset.model_rows(self.sample.rows))
        # Each call has a fixed cost, so a small table's shuffles are predicted together.
        is_small = table.size * SHUFFLES <= _BATCH_CELLS
        copies = SHUFFLES if is_small and fitted.takes_repeated_rows else 1
        stacked = as_view(table.take(np.tile(np.arange(len(table)), copies)), fitted.view)
        stacked = stacked.copy() if fitted.view == "array" else stacked.reset_index(drop=True)
        return fitted, list(table), stacked

    def _shuffled(self, fitted: Fitted, stacked: Any, position: int) -> Iterator[Array]:
        copies = len(stacked) // len(self.orders[0])
        for start in range(0, SHUFFLES, copies):
            order = np.concatenate(self.orders[start : start + copies])
            if fitted.view == "array":
                own = stacked[:, position].copy()
                stacked[:, position] = own[order]
                yield from (_values(self.metric, each) for each in self._scorings(fitted, stacked))
                stacked[:, position] = own
            else:
                changed = stacked.copy(deep=False)
                changed.isetitem(position, stacked.iloc[:, position].array.take(order))
                yield from (_values(self.metric, each) for each in self._scorings(fitted, changed))

    def _scorings(self, fitted: Fitted, stacked: Any) -> Iterator[Scoring]:
        """Predict, and yield each copy of the rows with its predictions."""
        dataset, size = self.sample.dataset, len(self.orders[0])
        rows = dataset.model_rows(self.sample.rows)
        predictions = fitted.predict_changed(stacked, dataset.for_models, rows)
        predictions = labelled(predictions, self.run.threshold, dataset.positive)
        for start in range(0, len(stacked), size):
            own = predictions.take(slice(start, start + size))
            yield Scoring(self.sample, dataset.task.gather(dataset, self.sample.rows, own))


def _values(metric: Metric, scoring: Scoring) -> Array:
    try:
        return metric.evaluate(scoring)
    except Undefined:
        return np.array([nan])
