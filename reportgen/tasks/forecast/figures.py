"""Draws forecasts against actual values, and their errors by horizon and by series."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.render.blocks import Figure, Key
from reportgen.render.charts.chart import (
    INK,
    REFERENCE,
    Axis,
    Band,
    Chart,
    Dots,
    Look,
    Mark,
    Trace,
    axis_around,
    names_across,
    reference,
    segments,
    unit_axis,
)
from reportgen.render.charts.fields import Field, Fields, interval_field
from reportgen.render.views import ModelView
from reportgen.render.wording import count, joined, percent
from reportgen.results.notation import number, told_apart
from reportgen.tasks.forecast.results import (
    BacktestResults,
    BacktestShape,
    ForecastArrays,
    ForecastResults,
    Path,
)


class Drawn(NamedTuple):
    """Holds a model as one line of a figure."""

    name: str
    model: ModelView
    look: Look
    is_old: bool = False
    """It is the old side of a diff."""


def _described(lines: Sequence[Drawn]) -> list[int]:
    """Choose the lines that a caption is about: the first, after the old side of a diff."""
    return [*(at for at, line in enumerate(lines) if line.is_old), 0]


def shape_of(model: ModelView) -> BacktestShape:
    """Return the size of the backtest that a model was scored on."""
    shape = model.dataset.data.part(BacktestResults).backtest
    assert shape is not None
    return shape


def total_figure(lines: Sequence[Drawn]) -> Figure | None:
    """Draw the forecasts and the actual values over time, summed over the series."""
    paths = [line.model.arrays.part(ForecastArrays).total_path for line in lines]
    first = paths[0]
    if first is None or any(not path or path.actual != first.actual for path in paths):
        return None
    series = shape_of(lines[0].model).series
    what = "Forecast against actual"
    rows = f"summed over {count(series)} series" if series > 1 else lines[0].model.dataset.rows
    return path_figure(what, rows, list(zip(lines, filter(None, paths), strict=True)))


def path_figure(title: str, rows: str, paths: Sequence[tuple[Drawn, Path]]) -> Figure:
    """Draw some models' paths over the same times. A lone model's has its interval."""
    (leader, first), data = paths[0], paths[0][0].model.dataset.data
    x = list(range(len(first.times)))
    marks: list[Mark] = []
    legend = [Key("actual", INK), *(Key(line.name, line.look) for line, _ in paths)]
    ends = [first.low, first.high] if len(paths) == 1 and first.level else []
    when = Field("Mean from" if first.is_pooled else "Time", first.times)
    actual_fields: Fields = [when, Field("Actual", first.actual)]
    interval: Fields = []
    if ends and first.level:
        marks.append(Band(x, first.low, first.high, leader.look.colour, series=leader.name))
        interval = [Field(f"{percent(first.level)} interval", first.low, highs=first.high)]
        legend.append(Key(f"{percent(first.level)} interval", Look(leader.look.colour), "box"))
    marks.append(Trace(x, first.actual, INK, 1.8, series="actual", fields=actual_fields))
    for line, path in reversed(paths):
        fields = [*actual_fields, Field("Forecast", path.forecast), *interval]
        marks.append(Trace(x, path.forecast, line.look, 1.4, series=line.name, fields=fields))
    y = axis_around(data.target or "", first.actual, *(path.forecast for _, path in paths), *ends)
    means = [
        (paths[at][0].name, *told_apart(*paths[at][1].means, None))
        for at in _described([line for line, _ in paths])
    ]
    said = joined([f"{forecast} for {name}" for name, _, forecast in means])
    takeaway = f"The forecast averages {said}, and the actual line {means[-1][1]}."
    if first.is_ragged:
        takeaway += " Not every series has every time, which also moves the sum."
    if first.overlaps:
        takeaway += " Each time has its latest forecast."
    if first.is_pooled:
        takeaway += " A point is the mean over several times."
    times = Axis("", -0.5, len(x) - 0.5, names=_time_ticks(first.times))
    return Figure(title, rows, Chart(times, y, marks), takeaway, legend)


def _time_ticks(times: Sequence[str]) -> list[tuple[float, str]]:
    """Name a few points, away from the axis's ends, where a long date would be cut off."""
    named = [(place, time) for place, time in enumerate(times) if time]
    most = min(len(named), 6, max(2, 40 // (max(len(time) for _, time in named) + 3)))
    return [named[int((tick + 0.5) * len(named) / most)] for tick in range(most)]


def horizon_figure(lines: Sequence[Drawn]) -> Figure | None:
    """Draw the primary metric at each horizon, with the first model's intervals."""
    view = lines[0].model.dataset
    found = [line.model.result.part(ForecastResults).by_horizon for line in lines]
    names, primary = list(found[0]), view.data.primary
    if not names or any(
        list(own) != names or primary not in own[names[0]].metrics for own in found
    ):
        return None
    estimates = [[subset.metrics[primary] for subset in own.values()] for own in found]
    values = [[estimate.value for estimate in own] for own in estimates]
    if all(value is None for value in values[0]):
        return None
    x = list(range(len(names)))
    low, high = ([getattr(each, end) for each in estimates[0]] for end in ("low", "high"))
    marks: list[Mark] = [Band(x, low, high, lines[0].look.colour, series=lines[0].name)]
    for line, own, scores in reversed(list(zip(lines, estimates, values, strict=True))):
        marks.append(
            Trace(x, scores, line.look, series=line.name, fields=["x", "y", interval_field(own)])
        )
    chart = Chart(
        names_across("Steps ahead", names),
        axis_around(view.metric_label, *values, low, high),
        marks,
    )
    sentences = []
    for at in _described(lines):
        scored = [pair for pair in zip(values[at], names, strict=True) if pair[0] is not None]
        if ranked := sorted(scored, key=lambda pair: view.merit(pair[0])):
            sentences.append(
                f"The {view.metric} of {lines[at].name} is best at horizon {ranked[-1][1]}, with "
                f"{view.score(ranked[-1][0])}, and worst at {ranked[0][1]}, "
                f"with {view.score(ranked[0][0])}."
            )
    takeaway = " ".join(sentences)
    if any(end is not None for end in low):
        takeaway += " The band is its 95% interval."
    return Figure("Error by horizon", view.rows, chart, takeaway, _legend(lines))


def spread_figure(lines: Sequence[Drawn]) -> Figure | None:
    """Draw the share of series whose primary metric is at most each value."""
    view = lines[0].model.dataset
    spreads = [(line, line.model.arrays.part(ForecastArrays).series_spread) for line in lines]
    traces = [
        Trace(spread.x, spread.y, line.look, series=line.name) for line, spread in spreads if spread
    ]
    first = spreads[0][1]
    if first is None or any(line.model.dataset.data.primary != view.data.primary for line in lines):
        return None
    chart = Chart(
        axis_around(view.metric_label, *(trace.x for trace in traces)),
        Axis("Series at or below it", -0.02, 1.02, "percent"),
        traces[::-1],
    )
    takeaway = " ".join(
        f"For {lines[at].name}, the {view.metric} of half the series is at most "
        f"{number(bounds[0])}, and of nine in ten at most {number(bounds[1])}."
        for at in _described(lines)
        if (bounds := lines[at].model.arrays.part(ForecastArrays).series_bounds)
    )
    rows = f"{count(shape_of(lines[0].model).series)} series"
    legend = _legend([line for line, spread in spreads if spread])
    return Figure("Error by series", rows, chart, takeaway, legend)


def coverage_figure(model: ModelView) -> Figure | None:
    """Draw the coverage of a model's interval at each horizon."""
    arrays, names = (
        model.arrays.part(ForecastArrays),
        list(model.result.part(ForecastResults).by_horizon),
    )
    shares, level = arrays.coverage_by_horizon, arrays.coverage_level
    if level is None or not names or not shares:
        return None
    y = axis_around("Actual values within", shares, [level])
    marks = [
        reference(-0.5, len(names) - 0.5, level, level),
        Trace(list(range(len(names))), shares, model.look, series=model.name),
    ]
    chart = Chart(
        names_across("Steps ahead", names), Axis(y.label, y.low, y.high, "percent"), marks
    )
    (least, at_least), *_, (most, at_most) = sorted(zip(shares, names, strict=True))
    takeaway = (
        f"Its {percent(level)} intervals hold from {percent(least)} of the actual values, at "
        f"horizon {at_least}, to {percent(most)}, at {at_most}."
    )
    legend = [model.key(), Key("as stated", REFERENCE)]
    return Figure("Coverage by horizon", model.dataset.rows, chart, takeaway, legend)


def quantile_figure(model: ModelView) -> Figure | None:
    """Draw the share of actual values at or below each quantile, against its level."""
    scores = model.result.part(ForecastResults).quantiles
    points = [(score.level, score.share.value) for score in scores if score.share.value is not None]
    if len(points) < 3:
        return None
    bars = (
        (score.level, score.level, score.share.low, score.share.high)
        for score in scores
        if score.share.low is not None and score.share.high is not None
    )
    levels, shares = map(list, zip(*points, strict=True))
    colour = model.look.colour
    intervals = interval_field(score.share for score in scores if score.share.value is not None)
    marks: list[Mark] = [
        reference(0, 1, 0, 1),
        segments(bars, Look(colour), 1.5),
        Dots(levels, shares, colour, fields=[Field("Quantile", levels, "exact"), "y", intervals]),
    ]
    level, share = max(points, key=lambda point: abs(point[0] - point[1]))
    chart = Chart(unit_axis("Quantile"), unit_axis("Actual values at or below it"), marks)
    takeaway = (
        f"Furthest off is quantile {level:g}, with {percent(share)} of values at or below it."
    )
    legend = [Key("with its 95% interval", Look(colour), "dot"), Key("as stated", REFERENCE)]
    return Figure("Quantiles", model.dataset.rows, chart, takeaway, legend)


def _legend(lines: Sequence[Drawn]) -> list[Key]:
    return [Key(line.name, line.look) for line in lines]
