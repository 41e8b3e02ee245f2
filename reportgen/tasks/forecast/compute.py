"""Checks a backtest, and measures its models by horizon, by series and by their intervals."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from reportgen.analyses.base import Analysis, MeasureRequest, Output
from reportgen.analyses.worst_rows.options import WorstRowKeys
from reportgen.errors import KeyPath
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.results.measures import ALL_ROWS, Scope, estimates_of, resamples_of, subset_of
from reportgen.results.store import rounded
from reportgen.results.types import BASELINE, FEWEST_NAMED_ROWS
from reportgen.spec.schema import DatasetSpec
from reportgen.stats.intervals import measure
from reportgen.stats.metric import Metric, Scoring
from reportgen.stats.rounding import floats
from reportgen.tasks.forecast import findings, metrics
from reportgen.tasks.forecast.backtest import Backtest
from reportgen.tasks.forecast.breakdowns import Breakdown, by_horizon
from reportgen.tasks.forecast.checks import check_history
from reportgen.tasks.forecast.history_hashes import history_hashes
from reportgen.tasks.forecast.method import describe_backtest
from reportgen.tasks.forecast.options import ForecastKeys
from reportgen.tasks.forecast.paths import PathLayout
from reportgen.tasks.forecast.ranges import Levels, interval_of, levels_of
from reportgen.tasks.forecast.results import (
    BacktestResults,
    BacktestShape,
    ForecastArrays,
    ForecastResults,
    HistoryArrays,
    IntervalScore,
    QuantileScore,
    SeriesArrays,
    ShownSeries,
)
from reportgen.tasks.forecast.series import SeriesMeasurer

_MOST_SHOWN_SERIES = 3


class ForecastAnalysis(Analysis):
    """Adds all that a report says about forecasts, beyond their headline metrics."""

    _is_sound = False
    """The backtest passed its checks. Until then nothing can be asked of it."""

    @classmethod
    def columns(cls, block: DatasetSpec) -> dict[KeyPath, str]:
        """Name the columns of the series and the cutoff."""
        keys = ForecastKeys.of(block)
        named = {"series": keys.series, "cutoff": keys.cutoff}
        return {(key,): column for key, column in named.items() if column}

    def check(self) -> None:
        """Refuse times and cutoffs that do not fit, and a history that lacks what is needed."""
        study, dataset = self.study, self.study.dataset
        with study.problems.catching("datasets", dataset.name):
            Backtest.of(dataset)
            self._is_sound = True
            if ForecastKeys.of(dataset.spec).history:
                rows = np.concatenate([study.layout.scored, *study.layout.external.values()])
                check_history(dataset, rows, next(map(str.upper, self._scaled.values()), None))

    def measure_requests(self) -> Iterator[MeasureRequest]:
        """Ask for the coverage at each level, and for the metrics at each horizon."""
        yield MeasureRequest(list(self._coverages.values()))
        for value, positions in self._horizons.members.items() if self._horizons else ():
            yield MeasureRequest(self._series.metrics, self._horizon_scope(value), positions)

    def derived_measures(self) -> Iterator[MeasureRequest]:
        """Name the metrics of each series."""
        return self._series.requests() if self._is_sound else iter(())

    def analyse_dataset(self) -> Output:
        """Store the backtest's size, and check that its actual values agree."""
        backtest, rows = Backtest.of(self.study.dataset), self.study.layout.scored
        _ = self._layout, self._series.naive  # Made once, before the models are forked.
        yield from findings.conflicting_actuals(self.study)
        yield SeriesArrays(series_rows=self._series.untested_rows())
        if self._scaled:
            yield HistoryArrays(
                scaled_metrics=list(self._scaled),
                history_hashes=history_hashes(self.study.scored),
                external_history_hashes={
                    name: history_hashes(sample) for name, sample in self.study.external.items()
                },
            )
        yield BacktestResults(
            backtest=BacktestShape(
                series=len(self._series.every.names),
                forecasts=int(np.count_nonzero(np.bincount(backtest.windows[rows]))),
                longest_horizon=int(backtest.horizons[rows].max()),
                series_column=ForecastKeys.of(self.study.dataset.spec).series,
                horizon_name=self._horizon_name,
            ),
            coverage_metrics={name: metric.info for name, metric in self._coverages.items()},
        )

    def analyse_model(self, model: EvaluatedModel) -> Output:
        """Store a model's breakdowns, coverage and figures, and raise its findings."""
        scoring, horizons = model.scoring, self._horizons
        at_horizon = {
            value: model.measures[self._horizon_scope(value)]
            for value in (horizons.names if horizons and self._series.metrics else [])
        }
        coverages = {name: model.measures[ALL_ROWS][name] for name in self._coverages}
        series = self._series.measure(scoring)
        percents = levels_of(scoring.predictions, "low")
        intervals = [_interval_score(scoring, percent) for percent in percents]
        percent = (
            self._levels.usual if self._levels.usual in percents else max(percents, default=None)
        )
        yield from findings.miscalibrated_intervals(model, intervals)
        yield from findings.biased_forecast(model)
        yield ForecastResults(
            by_horizon={
                value: subset_of(len(horizons.members[value]), measures)
                for value, measures in at_horizon.items()
                if horizons
            },
            by_series=series.subsets,
            worst_series=series.worst,
            series_ahead=series.ahead,
            coverages=estimates_of(coverages),
            intervals=intervals,
            quantiles=[
                QuantileScore(
                    level=level, share=measure(metrics.share_below(level), scoring).estimate
                )
                for level in levels_of(scoring.predictions, "quantile")
            ],
        )
        yield ForecastArrays(
            coverage_resamples=resamples_of(coverages),
            horizon_resamples={value: resamples_of(own) for value, own in at_horizon.items()},
            series_resamples=series.resamples,
            series_values=series.values,
            series_spread=series.spread,
            series_bounds=series.bounds,
            total_path=self._layout.path(scoring, percent),
            coverage_by_horizon=floats(
                horizons.values(metrics.coverage(percent), scoring.predictions)
            )
            if horizons and percent
            else [],
            coverage_level=percent and percent / 100,
        )
        if self._shows_rows and model.name != BASELINE:
            yield self._shown_series(scoring, [score.name for score in series.worst], percent)

    def describe_method(self) -> dict[str, str]:
        """Say what a forecast, a step, the scale and the baseline are."""
        return describe_backtest(self.study, self._levels)

    def _shown_series(
        self, scoring: Scoring, names: list[str], percent: float | None
    ) -> ShownSeries:
        every, paths = self._series.every, {}
        for name in names[:_MOST_SHOWN_SERIES]:
            own = scoring.subset(every.groups == every.names.index(name))
            layout = PathLayout(Backtest.of(self.study.dataset), own.sample.rows, 1)
            if path := layout.path(own, percent):
                paths[name] = path
        return ShownSeries(shown_series=paths)

    @property
    def _levels(self) -> Levels:
        levels: Levels = getattr(self.study.dataset.task, "levels")  # noqa: B009
        return levels

    @property
    def _scaled(self) -> dict[str, str]:
        """Give the kind of each metric that the history scales."""
        kinds = {name: metrics.kind_of(metric) for name, metric in self.study.metrics.items()}
        return {name: kind for name, kind in kinds.items() if kind in metrics.SCALED_NAMES}

    @property
    def _shows_rows(self) -> bool:
        return WorstRowKeys.of(self.study.spec).show_rows > 0

    @cached_property
    def _coverages(self) -> dict[str, Metric]:
        listed = {metric.info.definition for metric in self.study.metrics.values()}
        named = {
            "coverage"
            if percent == self._levels.usual
            else f"coverage@{percent:g}": metrics.coverage(percent)
            for percent in self._levels.intervals
        }
        return {
            name: metric.renamed(name)
            for name, metric in named.items()
            if name not in self.study.metrics and metric.info.definition not in listed
        }

    @cached_property
    def _sliced(self) -> set[str | None]:
        """Name the columns that other analyses break the metrics down by."""
        others = (analysis for analysis in self.study.analyses if analysis is not self)
        return {request.scope.slice for other in others for request in other.measure_requests()}

    @cached_property
    def _horizon_name(self) -> str:
        taken = {*self._sliced, ForecastKeys.of(self.study.dataset.spec).series}
        return "steps ahead" if "horizon" in taken else "horizon"

    def _horizon_scope(self, value: str) -> Scope:
        return Scope(slice=self._horizon_name, slice_value=value)

    @cached_property
    def _horizons(self) -> Breakdown | None:
        return by_horizon(self.study.dataset, self.study.layout.scored) if self._is_sound else None

    @cached_property
    def _series(self) -> SeriesMeasurer:
        is_sliced = ForecastKeys.of(self.study.dataset.spec).series in self._sliced
        return SeriesMeasurer(self.study, self._fewest_rows, is_sliced)

    @property
    def _fewest_rows(self) -> int:
        return 1 if self._shows_rows else FEWEST_NAMED_ROWS

    @cached_property
    def _layout(self) -> PathLayout:
        return PathLayout(
            Backtest.of(self.study.dataset), self.study.layout.scored, self._fewest_rows
        )


def _interval_score(scoring: Scoring, percent: float) -> IntervalScore:
    (low, high), sample = interval_of(scoring.predictions, percent), scoring.sample
    below, above, width = (
        rounded(float(np.average(values, weights=sample.weights)))
        for values in (sample.truth < low, sample.truth > high, high - low)
    )
    found = measure(metrics.coverage(percent), scoring).estimate
    return IntervalScore(
        level=rounded(percent / 100), coverage=found, below=below, above=above, width=width
    )
