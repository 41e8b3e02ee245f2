"""Defines forecasting."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from reportgen.data.dataset import Dataset, Rows
from reportgen.data.labels import ModelLabels
from reportgen.data.sources import Source
from reportgen.data.splits import Rule
from reportgen.data.tables.roles import Roles
from reportgen.errors import KeyPath, Problem, listed
from reportgen.models.predictions import Array, Predictions
from reportgen.models.stored.reading import StoredCells
from reportgen.spec.schema import DatasetSpec, PredictionsSpec, Spec
from reportgen.stats.metric import Metric, Scoring
from reportgen.stats.summing import Formulas
from reportgen.tasks.base import Target, Task
from reportgen.tasks.forecast import metrics
from reportgen.tasks.forecast.backtest import Backtest
from reportgen.tasks.forecast.compute import ForecastAnalysis
from reportgen.tasks.forecast.first_rows import check_first_rows
from reportgen.tasks.forecast.options import ForecastKeys
from reportgen.tasks.forecast.ranges import Levels, RangeColumns, fields_of, read_forecasts
from reportgen.tasks.forecast.units import forecast_units
from reportgen.tasks.regression.metrics import SCORER_ALIASES
from reportgen.tasks.regression.symptoms import symptoms as regression_symptoms
from reportgen.tasks.row_losses import Guess, RowLoss, Symptom


class Forecasting(Task):
    """Scores stored forecasts of series, each made from what was known at a cutoff."""

    name = "forecast"
    family = "forecasting"
    estimator_types = ()
    runs_models = False
    baseline_method = "only repeats earlier values"
    dataset_keys = ("series", "cutoff", "history", "season")
    prediction_keys = ("predicted", "interval", "quantiles")
    metric_names = [
        *metrics.SCALED_NAMES,
        *("pinball", "coverage"),
        *(metric.name for metric in metrics.POINT_METRICS),
    ]
    metric_families = metrics.FAMILIES
    scorer_aliases = SCORER_ALIASES
    analyses = (ForecastAnalysis,)
    repeated_id_hint = (
        "A backtest has one row for each series, time and cutoff. Name those columns in `series`, "
        "`time` and `cutoff`, and give each model a column of its own."
    )

    def __init__(self, levels: Levels | None = None) -> None:
        self.levels = levels or Levels()

    def for_spec(self, spec: Spec, dataset: str, named: Mapping[KeyPath, str]) -> Task:
        """Learn the levels of the models' intervals and quantiles."""
        models = filter(None, [*spec.models_on(dataset).values(), spec.baseline])
        return Forecasting(Levels.of(model.predictions for model in models if model.predictions))

    def dataset_roles(self, block: DatasetSpec) -> Roles:
        """Read series as ids, and cutoffs as times."""
        keys = ForecastKeys.of(block)
        return Roles(
            ids=tuple(filter(None, [keys.series])),
            times=tuple(filter(None, [keys.cutoff])),
            local_times=tuple(filter(None, [block.time, keys.cutoff])),
        )

    def with_one_target(self, source: Source, block: DatasetSpec) -> Source:
        """Refuse to leave out the row from which a series' horizons would count."""
        source = super().with_one_target(source, block)
        if ForecastKeys.of(block).cutoff is None:
            for file, frame in source.tables:
                check_first_rows(file, frame, str(source.target), block)
        return source

    def completed_block(self, block: DatasetSpec) -> DatasetSpec:
        """Identify each row by its series, time and cutoff."""
        keys = ForecastKeys.of(block)
        self.refuse_keys(block, "positive", "classes")
        if block.time is None:
            raise Problem("A backtest needs the time of each row.", "Add `time:` with its column.")
        if keys.season and keys.history is None:
            hint = "Add `history:` with the file of the series' earlier values, or remove it."
            raise Problem("`season` does not apply without a `history`.", hint, ("season",))
        ids = list(filter(None, [keys.series, block.time, keys.cutoff]))
        if len({*ids, block.target}) <= len(ids):
            raise Problem(
                "`series`, `time`, `cutoff` and `target` each need a column of their own."
            )
        if block.id_columns and set(block.id_columns) != set(ids):
            message = f"A backtest's rows are identified by {listed(ids)}."
            raise Problem(message, "Remove `id`. The column of the series is `series`.", ("id",))
        return block.model_copy(update={"ids": ids})

    def read_target(
        self,
        frame: pd.DataFrame,
        source: Source,
        block: DatasetSpec,
        model_labels: Sequence[ModelLabels],
    ) -> Target:
        """Read the actual values as numbers."""
        return Target(self, source.target, frame[source.target].to_numpy(float))

    def stored_roles(self, spec: PredictionsSpec) -> Roles:
        """Read intervals and quantiles as numbers."""
        return Roles(numbers=tuple(RangeColumns.written(spec).columns))

    def read_stored(self, stored: StoredCells) -> Predictions:
        """Read a forecast with its intervals and quantiles."""
        return read_forecasts(stored)

    def baseline_label_for(self, dataset: Dataset) -> str | None:
        """Offer the seasonal naive forecast where there is a history."""
        keys = ForecastKeys.of(dataset.spec)
        if keys.history is None:
            return None
        return "Seasonal naive" if (keys.season or 1) > 1 else "The last known value"

    def baseline_predictions(self, dataset: Dataset, train: Rows, rows: Rows) -> Predictions:
        """Repeat the last season that was known at each row's cutoff."""
        return Predictions(Backtest.of(dataset).seasonal_naive[rows])

    def scorer_formulas(self) -> Formulas:
        """Give the formulas of scikit-learn's metrics."""
        from reportgen.tasks.regression.scorers import FORMULAS

        return FORMULAS

    def metrics(self, dataset: Dataset) -> Sequence[Metric]:
        """List the errors, those of intervals and quantiles and, with a history, scaled ones."""
        keys, levels = ForecastKeys.of(dataset.spec), self.levels
        season = keys.season or 1
        scaled = [metrics.mase(season), metrics.rmsse(season), metrics.msis(levels.usual, season)]
        of_ranges = [metrics.pinball(levels.quantiles), metrics.coverage(levels.usual)]
        return [*(scaled if keys.history else []), *of_ranges, *metrics.POINT_METRICS]

    def default_metrics(self, dataset: Dataset) -> Sequence[str]:
        """Rank by MASE or, without a history, by WAPE."""
        return [*(["mase"] if ForecastKeys.of(dataset.spec).history else []), "wape", "rmse"]

    def why_lacking(self, name: str, dataset: Dataset) -> str:
        """Say that scaled errors need a history."""
        if name in metrics.SCALED_NAMES:
            return "has no `history` to scale the errors by"
        return super().why_lacking(name, dataset)

    def group_metrics(self, dataset: Dataset) -> Sequence[Metric]:
        """Compare the errors as a share of each group's values, and their direction."""
        return [metric for metric in metrics.POINT_METRICS if metric.name in ("wape", "bias")]

    def resampling_units(self, dataset: Dataset, rows: Rows, rule: Rule) -> tuple[Array, str]:
        """Resample series or blocks of time, unless the spec has `groups` and says which rules."""
        if dataset.groups is not None:
            return super().resampling_units(dataset, rows, rule)
        return forecast_units(dataset, rows)

    def row_losses(self, scoring: Scoring) -> Iterator[RowLoss]:
        """Give each row's error: scaled where that can be, and beside the naive forecast's."""
        dataset, rows = scoring.sample.dataset, scoring.sample.rows
        if ForecastKeys.of(dataset.spec).history is None:
            yield RowLoss("wape", metrics.absolute_errors(scoring))
            return
        backtest = Backtest.of(dataset)
        naive = Scoring(scoring.sample, Predictions(backtest.seasonal_naive[rows]))
        if (backtest.scales[0][backtest.windows[rows]] > 0).all():
            yield RowLoss("mase", metrics.scaled_errors(scoring), metrics.scaled_errors(naive))
        else:
            yield RowLoss("wape", metrics.absolute_errors(scoring), metrics.absolute_errors(naive))

    def symptoms(self, scoring: Scoring, guess: Guess) -> Iterator[Symptom]:
        """Hold the errors against the naive forecast's or, without one, as a regression does."""
        if ForecastKeys.of(scoring.sample.dataset.spec).history is None:
            return regression_symptoms(scoring, guess)
        return super().symptoms(scoring, guess)

    def export_columns(
        self, dataset: Dataset, rows: Rows, predictions: Predictions
    ) -> dict[str, Any]:
        """Lay out each row's horizon, actual value, forecast, intervals and quantiles."""
        point = super().export_columns(dataset, rows, Predictions(predictions.predicted))
        return {"horizon": Backtest.of(dataset).horizons[rows]} | point | fields_of(predictions)
