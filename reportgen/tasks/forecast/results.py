"""Defines what a report stores about forecasts."""

from collections.abc import Iterator

from reportgen.results.arrays import DatasetArrays, Line, ModelArrays, Resampled
from reportgen.results.measures import Measure, ReportedModel, Scope
from reportgen.results.parts import Part, Record
from reportgen.results.types import DatasetResult, Estimate, MetricInfo, ModelResult, Subset

NO_INTERVAL = "no interval: the series are too many, or have too few cutoffs, to resample each"


class BacktestShape(Record, frozen=True, kw_only=True):
    """Says how large a backtest is, and what its breakdowns are called."""

    series: int
    forecasts: int
    longest_horizon: int
    series_column: str | None
    horizon_name: str


class BacktestResults(Part, frozen=True, kw_only=True):
    """Describes a dataset that is a backtest."""

    extends = DatasetResult

    backtest: BacktestShape | None = None
    coverage_metrics: dict[str, MetricInfo] = {}
    """The coverage at each level that the spec's `metrics` leave out, by its name for gates."""


class IntervalScore(Record, frozen=True, kw_only=True):
    """Says how well a model's interval of one level holds the actual values."""

    level: float
    """As a share, like the others."""
    coverage: Estimate
    below: float
    above: float
    width: float
    """The mean, in the target's units."""


class QuantileScore(Record, frozen=True, kw_only=True):
    """Gives the share of actual values at or below one of a model's quantiles."""

    level: float
    share: Estimate


class SeriesScore(Record, frozen=True, kw_only=True):
    """Gives one series' primary metric, beside that of the seasonal naive forecast."""

    name: str
    rows: int
    value: float
    naive: float | None


class ForecastResults(Part, frozen=True, kw_only=True):
    """Holds a model's errors by horizon and by series, and the coverage of its intervals."""

    extends = ModelResult

    by_horizon: dict[str, Subset] = {}
    by_series: dict[str, Subset] = {}
    """Where each series has intervals. Otherwise the values are among the arrays."""
    worst_series: list[SeriesScore] = []
    series_ahead: int | None = None
    """The series on which it beats the seasonal naive forecast."""
    coverages: dict[str, Estimate] = {}
    """Those of the dataset's `coverage_metrics`."""
    intervals: list[IntervalScore] = []
    quantiles: list[QuantileScore] = []

    def measures(self, model: ReportedModel) -> Iterator[Measure]:
        """List each coverage, and the metrics of each horizon and series, as slices."""
        data, arrays = model.data.part(BacktestResults), model.arrays.part(ForecastArrays)
        assert data.backtest is not None
        for name, estimate in self.coverages.items():
            resampled = arrays.coverage_resamples.get(name)
            yield Measure(name, data.coverage_metrics[name], estimate, resampled)
        series = data.backtest.series_column
        for column, subsets, resamples in (
            (data.backtest.horizon_name, self.by_horizon, arrays.horizon_resamples),
            (
                series,
                self.by_series or untested_series(model.data_arrays, arrays),
                arrays.series_resamples,
            ),
        ):
            for value, subset in subsets.items():
                scope = Scope(slice=column, slice_value=value)
                yield from model.read_measures(
                    subset.metrics, resamples.get(value, {}), scope, subset.rows
                )

    def why_incomparable(
        self, old: ReportedModel, new: ReportedModel, before: Measure, after: Measure
    ) -> str | None:
        """Refuse to take a change of the history for a change of a scaled error."""
        histories = [side.data_arrays.part(HistoryArrays) for side in (old, new)]
        was, now = (
            own.external_history_hashes.get(name, {}) if name else own.history_hashes
            for own, name in zip(histories, (before.scope.set, after.scope.set), strict=True)
        )
        is_scaled = after.metric in histories[1].scaled_metrics
        if is_scaled and any(was[key] != now[key] for key in was.keys() & now):
            return "the history that scales the errors changed"
        return None


class Path(Record, frozen=True, kw_only=True):
    """Holds actual and forecast values over time. None stands for a long time without any."""

    times: list[str]
    """The first time of each point."""
    actual: list[float | None]
    forecast: list[float | None]
    means: tuple[float | None, float | None] = (None, None)
    """The actual value's and the forecast's, over all the times."""
    low: list[float | None] = []
    high: list[float | None] = []
    level: float | None = None
    """That of the interval, which only a single series has."""
    is_pooled: bool = False
    """A point is the mean over several times."""
    is_ragged: bool = False
    """Some times have more series than others."""
    overlaps: bool = False
    """Some time was forecast at several cutoffs, of which the latest is taken."""


class ForecastArrays(Part, frozen=True, kw_only=True):
    """Holds a model's resamples, and the data of its figures."""

    extends = ModelArrays

    coverage_resamples: dict[str, Resampled] = {}
    horizon_resamples: dict[str, dict[str, Resampled]] = {}
    series_resamples: dict[str, dict[str, Resampled]] = {}
    series_values: dict[str, list[float | None]] = {}
    """By metric, a value for each of `series_rows`."""
    series_spread: Line | None = None
    """The share of series whose primary metric is at most each round value."""
    series_bounds: tuple[float, float] | None = None
    """What that metric is at most for half of the series, and for nine in ten."""
    total_path: Path | None = None
    coverage_by_horizon: list[float] = []
    coverage_level: float | None = None


class SeriesArrays(Part, frozen=True, kw_only=True):
    """Names the series that are measured one by one, without intervals."""

    extends = DatasetArrays

    series_rows: dict[str, int] = {}


class HistoryArrays(Part, frozen=True, kw_only=True):
    """Lets a diff tell whether the history that scales some metrics has changed."""

    extends = DatasetArrays

    scaled_metrics: list[str] = []
    history_hashes: dict[str, str] = {}
    external_history_hashes: dict[str, dict[str, str]] = {}


class ShownSeries(Part, frozen=True, kw_only=True):
    """Holds the rows of a model's worst series, by their names."""

    extends = ModelResult
    shows_rows_by = "show_rows"

    shown_series: dict[str, Path] = {}


def untested_series(data_arrays: DatasetArrays, arrays: ForecastArrays) -> dict[str, Subset]:
    """Gather the metrics of the series that have values but no intervals."""

    def estimate(value: float | None) -> Estimate:
        reason = "it has no value for this series" if value is None else NO_INTERVAL
        return Estimate(value=value, low=None, high=None, reason=reason)

    return {
        name: Subset(
            rows=rows,
            metrics={metric: estimate(own[at]) for metric, own in arrays.series_values.items()},
        )
        for at, (name, rows) in enumerate(data_arrays.part(SeriesArrays).series_rows.items())
    }
