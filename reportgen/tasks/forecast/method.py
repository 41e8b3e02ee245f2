"""Says, for a report's account of its method, how a backtest was read."""

from reportgen.errors import listed
from reportgen.evaluation.study import Study
from reportgen.tasks.forecast.backtest import Backtest
from reportgen.tasks.forecast.metrics import SCALED_NAMES, kind_of
from reportgen.tasks.forecast.options import ForecastKeys
from reportgen.tasks.forecast.ranges import Levels
from reportgen.tasks.forecast.units import MANY_SERIES


def describe_backtest(study: Study, levels: Levels) -> dict[str, str]:
    """Write a sentence or two on each topic that applies."""
    keys, backtest = ForecastKeys.of(study.dataset.spec), Backtest.of(study.dataset)
    kinds = {kind_of(metric) for metric in study.metrics.values()}
    forecasts = [
        "A forecast is the rows of one series and one cutoff."
        if keys.cutoff
        else "Without a cutoff column, each series is taken as one forecast, made just before its "
        "first time."
    ]
    step = backtest.timeline.step
    if step.length is None:
        forecasts.append("Times are not evenly spaced, so each one of a series counts as a step.")
    elif step.words:
        forecasts.append(f"A step is {'' if step.words[0].isdigit() else 'one '}{step.words}.")
        if step.calendars and not step.calendars.is_open.all():
            forecasts.append("Weekdays and hours that a series seldom or never has are skipped.")
    if kinds & {*SCALED_NAMES, "smape"}:
        forecasts.append("Scaled errors and sMAPE count each forecast once; others pool the rows.")
    topics = {"Forecasts": " ".join(forecasts)}
    if keys.history:
        lag = "one step" if backtest.season == 1 else f"a season of {_season_words(backtest)}"
        topics["History"] = (
            f"A scaled error is divided by the series' mean change over {lag}, and the naive "
            f"forecast repeats its last {'value' if backtest.season == 1 else 'season'}. Both use "
            "only the values up to each cutoff."
        )
    if levels.quantiles and "pinball" in study.metrics:
        quantiles = listed([f"{level:g}" for level in levels.quantiles], 12)
        topics["Quantiles"] = f"The pinball loss is the mean over the quantiles {quantiles}."
    if study.resampling.halves is None and study.dataset.groups is None and keys.series:
        topics["Other periods"] = (
            "Whole series are resampled, so the intervals hold for this period. What moves all "
            "series at once, such as a holiday, may move the figures further in another."
        )
        if study.resampling.count < MANY_SERIES:
            topics["Other series"] = (
                "The intervals hold for these series. They are too few to show how large the "
                "errors of others could be."
            )
    return topics


def _season_words(backtest: Backtest) -> str:
    steps, calendars = f"{backtest.season:,} steps", backtest.timeline.step.calendars
    if calendars is None or not (count := calendars.weeks or calendars.days):
        return steps
    unit = "week" if calendars.weeks else "day"
    return f"{steps} (one {unit})" if count == 1 else f"{steps} ({count:,} {unit}s)"
