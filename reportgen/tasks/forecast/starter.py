"""Drafts a first spec for a backtest, such as a cross-validation table of Nixtla's or Prophet's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.api.starter.base import InitRequest, SpecLines, Starter
from reportgen.api.starter.draft import model_key
from reportgen.api.starter.yaml_text import path_from, quoted, quoted_list
from reportgen.errors import ReportgenError, listed
from reportgen.tasks.forecast.times.clocks import Times
from reportgen.tasks.forecast.times.steps import Steps

_NAMES = {
    "target": ("y", "actual", "actuals", "target", "y_true", "value"),
    "series": ("unique_id", "series", "series_id", "item_id", "id"),
    "time": ("ds", "time", "timestamp", "date", "datetime", "day", "week", "month", "period"),
    "cutoff": ("cutoff", "cutoff_date", "origin", "forecast_origin"),
}
_NO_MODELS = re.compile(r"(?i)index|h|horizon|step|fold|window|(unnamed|column)\W*\d*|")
_END = re.compile(r"(?P<model>.+)[-_](?:(?:lo|hi)[-_](?P<level>[\d.]+)|lower|upper)")
_QUANTILE = re.compile(r"(?P<model>.+)[-_](?:q-?(?P<percent>\d\d?)|(?:ql?)?(?P<share>0\.\d+))")
_UNSTATED_LEVEL = "80"
"""Prophet's default."""
_MOST_TIMES_APART = 3
_SEASONS = {"week": 52, "month": 12, "quarter": 4}


@dataclass
class _ModelColumns:
    """Gathers one model's keys under `predictions`."""

    predicted: str | None
    intervals: dict[str, list[str]]
    quantiles: dict[str, str]

    def keys(self) -> list[str]:
        intervals = (f"{level}: {quoted_list(ends)}" for level, ends in self.intervals.items())
        quantiles = (f"{level}: {quoted(column)}" for level, column in self.quantiles.items())
        return [
            *([f"predicted: {quoted(self.predicted)}"] if self.predicted else []),
            *([f"interval: {{{', '.join(intervals)}}}"] if self.intervals else []),
            *([f"quantiles: {{{', '.join(quantiles)}}}"] if self.quantiles else []),
        ]


class ForecastStarter(Starter):
    """Finds a backtest's series, times, cutoffs and models by the names of its columns."""

    task = "forecast"

    def recognises(self, request: InitRequest) -> bool:
        """Accept a table whose times follow its cutoffs, or that has forecast intervals."""
        if request.train or request.positive is not None:
            return False
        with suppress(ReportgenError, TypeError):  # The latter, if dates meet numbers.
            frame, keys = request.frame, _key_columns(request)
            models = _models(frame, keys)
            if "cutoff" in keys:
                is_later = frame[keys["time"]] > frame[keys["cutoff"]]
                return bool(models or request.models) and bool(is_later.mean() > 0.5)
            return keys["time"] == "ds" and any(model.intervals for model in models.values())
        return False

    def draft(self, request: InitRequest) -> SpecLines:
        """Score each column that looks like a forecast, in the table or in files after --model."""
        if request.train:
            raise ReportgenError("A backtest is scored as it is stored, so remove --train.")
        frame, keys = request.frame, _key_columns(request)
        lines, used = {}, list(keys.values())
        for path in request.models or [request.path]:
            table = request.read_file(path) if request.models else frame
            start = [f"path: {path_from(request.out, path)}"] if request.models else []
            for name, model in _models(table, keys, frame).items():
                name = f"{path.stem} {name}" if name in lines else name
                lines[name] = (
                    f"{model_key(name)}: {{predictions: {{{', '.join(start + model.keys())}}}}}"
                )
                used += [*filter(None, [model.predicted]), *model.quantiles.values()]
                used += [column for ends in model.intervals.values() for column in ends]
        if not lines:
            raise ReportgenError(
                f"No column of {request.path} looks like a forecast of {keys['target']!r}. Add a "
                "column for each model, or name files of forecasts after --model."
            )
        comments = [
            "Check this: these columns look like forecasts, so they are scored as they are."
        ]
        if others := [name for name in frame if name not in used]:
            comments.append(f"Not taken for forecasts: {listed(list(map(quoted, others)), 8)}.")
        if any(name.endswith("lower") for name in used):
            comments.append(f"Check the intervals' level too: {_UNSTATED_LEVEL} is a guess.")
        return SpecLines(
            title=f"Forecasts of {keys['target']}",
            dataset=[
                f"task: {self.task}",
                *(f"{key}: {quoted(column)}" for key, column in keys.items()),
                "# history: FILE  # The earlier values, for MASE and a naive baseline.",
                f"# season: {_season(frame[keys['time']])}  # With `history`: steps in a season.",
            ],
            comments=comments,
            models=list(lines.values()),
            gate="{metric: wape, max: 0.2}",
        )


def _key_columns(request: InitRequest) -> dict[str, str]:
    """Find the columns of the target, the series, the time and the cutoff, by their keys."""
    frame = request.frame
    by_name = {name.casefold(): name for name in frame if name != request.target}
    found = {
        key: [by_name[name] for name in names if name in by_name] for key, names in _NAMES.items()
    }
    found["target"] = [request.target] if request.target else found["target"]
    dates = [name for name in frame if frame[name].dtype.kind == "M"]
    found["time"] += [name for name in dates if name not in found["cutoff"]]
    if not (found["target"] and found["target"][0] in frame and found["time"]):
        raise ReportgenError(
            "A backtest needs a column of actual values, named by --target, and one of times, "
            f"such as ds. {request.path} has: {listed(list(frame.columns), 30)}."
        )
    moments = [found["time"][0], *found["cutoff"][:1]]
    if not frame.duplicated(moments).any():  # An `id` may only number the rows.
        found["series"] = [name for name in found["series"] if name.casefold() != "id"]
    elif not found["series"]:
        others = (name for name in frame if frame[name].dtype.kind in "Oi" and name not in moments)
        found["series"] = [
            name
            for name in others
            if frame[name].nunique() <= len(frame) / 2
            and not frame.duplicated([name, *moments]).any()
        ]
    return {key: columns[0] for key, columns in found.items() if columns}


def _models(
    frame: pd.DataFrame, keys: dict[str, str], actuals: pd.DataFrame | None = None
) -> dict[str, _ModelColumns]:
    """Group a table's columns of numbers by model, leaving out those of quite another size."""
    target = pd.to_numeric((frame if actuals is None else actuals)[keys["target"]], errors="coerce")
    numbers = [
        name for name in frame if frame[name].dtype.kind in "iuf" and name not in keys.values()
    ]
    models: dict[str, _ModelColumns] = {}
    for name, key, level, columns in _outputs(numbers):
        model = models.setdefault(name, _ModelColumns(None, {}, {}))
        if key == "interval":
            model.intervals[level] = columns
        elif key == "quantiles":
            model.quantiles[level] = columns[0]
        else:
            model.predicted = model.predicted or columns[0]

    def is_forecast(model: _ModelColumns) -> bool:
        if model.predicted is None:
            return "0.5" in model.quantiles
        sizes = sorted([frame[model.predicted].abs().mean(), target.abs().mean()])
        return bool(model.intervals or model.quantiles or sizes[1] <= _MOST_TIMES_APART * sizes[0])

    return {name: model for name, model in models.items() if is_forecast(model)}


def _outputs(columns: list[str]) -> Iterator[tuple[str, str, str, list[str]]]:
    """Give each column's model, key and level, with the two ends of an interval together."""
    for column in columns:
        if end := _END.fullmatch(column):
            rest = column[len(end["model"]) :].replace("lower", "upper").replace("lo", "hi")
            if (high := end["model"] + rest) != column and high in columns:
                yield end["model"], "interval", end["level"] or _UNSTATED_LEVEL, [column, high]
        elif quantile := _QUANTILE.fullmatch(column):
            level = float(quantile["share"] or int(quantile["percent"]) / 100)
            if level > 0:
                yield quantile["model"], "quantiles", f"{level:g}", [column]
        elif not _NO_MODELS.fullmatch(column):
            yield column.removesuffix("-median"), "predicted", "", [column]


def _season(times: pd.Series) -> int:
    """Suggest a season from the step between times: a day of hours, or a week of days."""
    moments = np.unique(times.dropna().to_numpy()) if times.dtype.kind in "Miuf" else np.empty(0)
    if len(moments) < 2:
        return 1
    zeros = np.zeros(len(moments), np.int64)
    step = Steps.of(moments, Times(zeros, moments, zeros), np.ones(len(moments) - 1, bool))
    if step.calendars is None:
        return _SEASONS.get(step.words, 1)
    per_day = step.calendars.day_lengths[0]
    return per_day if per_day > 1 else step.calendars.per_week
