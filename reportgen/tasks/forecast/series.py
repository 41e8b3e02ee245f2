"""Measures a model on each series of a backtest."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reportgen.analyses.base import MeasureRequest
from reportgen.evaluation.study import Study
from reportgen.models.predictions import Array, Predictions
from reportgen.results.arrays import Line, Resampled
from reportgen.results.measures import Scope, resamples_of, subset_of
from reportgen.results.store import rounded
from reportgen.results.types import FEWEST_NAMED_ROWS, Subset
from reportgen.stats.intervals import measure
from reportgen.stats.metric import Scoring
from reportgen.stats.rounding import floats, optional, quantile_bounds, round_steps
from reportgen.stats.sample import Sample
from reportgen.tasks.forecast.backtest import Backtest
from reportgen.tasks.forecast.breakdowns import by_series, named_series
from reportgen.tasks.forecast.metrics import is_summed
from reportgen.tasks.forecast.options import ForecastKeys
from reportgen.tasks.forecast.results import NO_INTERVAL, SeriesScore
from reportgen.tasks.forecast.units import FEWEST_UNITS, forecast_lengths, over_time

MOST_TESTED_SERIES = 60
_MOST_WORST = 10


@dataclass
class SeriesFigures:
    """Holds what is stored about one model's series. See `results.py`."""

    subsets: dict[str, Subset] = field(default_factory=dict)
    resamples: dict[str, dict[str, Resampled]] = field(default_factory=dict)
    values: dict[str, list[float | None]] = field(default_factory=dict)
    worst: list[SeriesScore] = field(default_factory=list)
    ahead: int | None = None
    spread: Line | None = None
    bounds: tuple[float, float] | None = None


class SeriesMeasurer:
    """Measures each series: with intervals if they are few and long, and otherwise without."""

    def __init__(self, study: Study, fewest_rows: int, is_sliced: bool) -> None:
        """A series needs `fewest_rows` to be called the worst. `is_sliced`: `slices` has them."""
        self._study, self._fewest_rows, self._is_sliced = study, fewest_rows, is_sliced
        self.metrics = [metric for metric in study.metrics.values() if is_summed(metric)]
        self.every = by_series(study.dataset, study.layout.scored)
        self._named = None if is_sliced else named_series(self.every)

    @cached_property
    def _has_intervals(self) -> bool:
        if self._named is None or len(self._named.names) > MOST_TESTED_SERIES:
            return False
        dataset, rows = self._study.dataset, self._study.layout.scored
        forecasts = np.count_nonzero(np.bincount(Backtest.of(dataset).windows[rows]))
        each = min(forecasts / len(self.every.names), forecast_lengths(dataset, rows))
        return bool(each >= FEWEST_UNITS)

    @cached_property
    def naive(self) -> Array | None:
        """Compute each series' primary metric for the seasonal naive forecast, if there is one."""
        dataset, primary = self._study.dataset, self._study.primary
        if ForecastKeys.of(dataset.spec).history is None or not is_summed(primary):
            return None
        forecasts = Backtest.of(dataset).seasonal_naive[self._study.layout.scored]
        return self.every.values(primary, Predictions(forecasts))

    def requests(self) -> Iterator[MeasureRequest]:
        """Name the measures of each series."""
        metrics = self.metrics
        if not self._has_intervals:
            metrics = [replace(metric, no_interval=NO_INTERVAL) for metric in metrics]
        column = ForecastKeys.of(self._study.dataset.spec).series
        for name in self._named.names if self._named else ():
            yield MeasureRequest(metrics, Scope(slice=column, slice_value=name))

    def untested_rows(self) -> dict[str, int]:
        """Count the rows of each series that is measured without intervals."""
        if self._named is None or self._has_intervals:
            return {}
        return dict(zip(self._named.names, self._named.sizes.tolist(), strict=True))

    def measure(self, scoring: Scoring) -> SeriesFigures:
        """Measure one model."""
        found, named, predictions = SeriesFigures(), self._named, scoring.predictions
        if named and self._has_intervals:
            whole = Scoring(self._over_time, predictions)
            for name, positions in named.members.items():
                own = whole.subset(positions)
                measures = {metric.name: measure(metric, own) for metric in self.metrics}
                found.subsets[name] = subset_of(len(positions), measures)
                found.resamples[name] = resamples_of(measures)
        elif named:
            found.values = {
                metric.name: list(map(optional, named.values(metric, predictions).tolist()))
                for metric in self.metrics
            }
        if len(self.every.names) > 1 and is_summed(self._study.primary):
            self._compare(self.every.values(self._study.primary, predictions), found)
        return found

    @cached_property
    def _over_time(self) -> Sample:
        dataset, rows = self._study.dataset, self._study.layout.scored
        return Sample(dataset, rows, over_time(dataset, rows, self._study.resampling))

    def _compare(self, values: Array, found: SeriesFigures) -> None:
        """Add the worst series, those that beat the naive forecast, and the spread of them all."""
        merit, naive, sizes = self._study.primary.merit, self.naive, self.every.sizes
        order = np.argsort(merit(values), kind="stable")
        order = order[np.isfinite(values[order]) & (sizes[order] >= self._fewest_rows)]
        found.worst = [
            SeriesScore(
                name=self.every.names[index],
                rows=int(sizes[index]),
                value=rounded(float(values[index])),
                naive=None if naive is None else optional(float(naive[index])),
            )
            for index in order[:_MOST_WORST]
        ]
        if naive is not None and np.isfinite(values + naive).any():
            found.ahead = int(np.count_nonzero(merit(values) > merit(naive)))
        if len(defined := np.sort(values[np.isfinite(values)])) >= FEWEST_NAMED_ROWS:
            edges = round_steps(defined[0], np.quantile(defined, 0.97, method="higher"), 60)
            shares = np.searchsorted(defined, edges, "right") / len(defined)
            found.spread = Line(x=edges.tolist(), y=floats(shares))
            found.bounds = quantile_bounds(defined)
