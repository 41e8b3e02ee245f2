"""Refuses a history that cannot give each forecast its baseline and its scale."""

import numpy as np

from reportgen.data.dataset import Dataset, Rows
from reportgen.data.labels import label_text
from reportgen.errors import Problem
from reportgen.models.predictions import Array
from reportgen.tasks.forecast.backtest import Backtest
from reportgen.tasks.forecast.options import ForecastKeys
from reportgen.tasks.forecast.times.time_columns import TimeColumn, history_name

_UNSCALED = "Leave such series out, or choose `metrics` that need no scale, such as [wape, rmse]."


def check_history(dataset: Dataset, rows: Rows, scaled: str | None) -> None:
    """Raise a Problem about the history of some rows. `scaled` names a metric that needs scales."""
    backtest, name = Backtest.of(dataset), history_name(dataset)
    windows = backtest.windows[rows]
    is_absent = ~backtest.timeline.in_history[backtest.series[rows]]
    if (is_unknown := is_absent | (backtest.last_known[windows] < 0)).any():
        message = f"{name} has no value for {_subject(dataset, rows[is_unknown])}."
        hint = "Add the history under the same name, or leave the series out of the backtest."
        raise Problem(message, hint, ("history",))
    scales, season = backtest.scales[0][windows], backtest.season
    if scaled and (is_short := np.isnan(scales)).any():
        step = backtest.timeline.step.words
        raise Problem(
            f"The history is too short or too sparse for {_subject(dataset, rows[is_short])}: "
            f"{scaled} needs two values that are {season:,} {'step' if season == 1 else 'steps'} "
            f"apart{step and f' (one step: {step})'}.",
            f"Check `season`, and give series with longer steps their own dataset. {_UNSCALED}",
            ("history",),
        )
    if scaled and (is_constant := scales == 0).any():
        how = "constant" if season == 1 else "constant from one season to the next"
        raise Problem(
            f"The history is {how} for {_subject(dataset, rows[is_constant])}, so {scaled} would "
            "divide by 0.",
            _UNSCALED,
            ("history",),
        )


def _subject(dataset: Dataset, rows: Array) -> str:
    """Name the series and the cutoff of the first of some rows, and count their other series."""
    keys, first = ForecastKeys.of(dataset.spec), dataset.frame.iloc[rows[:1]]
    series = (
        f"the series '{label_text(first[keys.series].iloc[0])}'" if keys.series else "the series"
    )
    column = dataset.frame[keys.cutoff or dataset.spec.time]
    time = TimeColumn.of(column, dataset.table.parts, "", "").text(rows[0])
    until = f"up to the cutoff {time}" if keys.cutoff else f"before {time}"
    others = len(np.unique(Backtest.of(dataset).series[rows])) - 1
    return f"{series} {until}" + (f" (and {others:,} more series)" if others else "")
