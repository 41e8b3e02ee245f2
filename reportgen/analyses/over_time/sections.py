"""Draws each metric over time, with a band for its interval."""

from itertools import groupby

from reportgen.analyses.over_time.results import OverTimeArrays, Timeline, TimelineResults
from reportgen.render.blocks import Figure, Folded, Section, section, side_by_side
from reportgen.render.charts.chart import Band, Chart, Dots, Mark, Trace, axis_around, names_across
from reportgen.render.charts.fields import Fields, interval_field
from reportgen.render.sections import Sections
from reportgen.render.views import DatasetView, ModelView
from reportgen.render.wording import counted
from reportgen.results.notation import mid_sentence
from reportgen.results.types import Estimate

_MOST_MODELS = 4
_OPEN_FIGURES = 2
_NO_VALUE = Estimate(value=None, low=None, high=None)


class OverTimeSections(Sections):
    """Adds the leading models' metrics over time to a dataset's page."""

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Show the first metrics, and fold the others."""
        return _section(view, view.rivals[:_MOST_MODELS])

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Show them for a model that the dataset's page has no room for."""
        is_left_out = model.name in [own.name for own in model.dataset.rivals[_MOST_MODELS:]]
        return _section(model.dataset, [model]) if is_left_out else {}


def _section(view: DatasetView, models: list[ModelView]) -> dict[str, Section]:
    timeline = view.data.part(TimelineResults).timeline
    if timeline is None or not timeline.periods:
        return {}
    drawn = (_figure(view, timeline, models, metric) for metric in view.data.metrics)
    figures = [figure for figure in drawn if figure]
    others = side_by_side(figures[_OPEN_FIGURES:], 2)
    folded = others and Folded(counted(len(others.blocks), "more metric"), [others])
    return {"over_time": section("Over time", side_by_side(figures[:_OPEN_FIGURES]), folded)}


def _figure(
    view: DatasetView, timeline: Timeline, models: list[ModelView], metric: str
) -> Figure | None:
    series = []
    for model in models:
        stored = model.arrays.part(OverTimeArrays).over_time
        estimates = [stored.get(period, {}).get(metric, _NO_VALUE) for period in timeline.periods]
        if sum(estimate.value is not None for estimate in estimates) > 1:
            series.append((model, estimates))
    if not series:
        return None
    marks: list[Mark] = [band for model, own in series for band in _bands(own, model)]
    for model, estimates in series:
        values = [estimate.value for estimate in estimates]
        places = list(range(len(values)))
        fields: Fields = ["x", "y", interval_field(estimates)]
        marks.append(Trace(places, values, model.look, series=model.name, fields=fields))
        marks.append(Dots(places, values, model.look.colour, 3.5, series=model.name, fields=()))
    label = view.data.metrics[metric].label
    ends = ((each.value, each.low, each.high) for _, estimates in series for each in estimates)
    across = f"{timeline.column}, by {timeline.unit}" if timeline.unit else timeline.column
    chart = Chart(names_across(across, list(timeline.periods)), axis_around(label, *ends), marks)
    rows = f"{view.rows} from {timeline.first} to {timeline.last}, with 95% intervals"
    if timeline.sampled:
        rows += f"; at most {timeline.sampled:,} rows of each period, drawn at random"
    takeaway = _takeaway(timeline, *series[0], metric)
    return Figure(f"{label} over time", rows, chart, takeaway, [model.key() for model, _ in series])


def _bands(estimates: list[Estimate], model: ModelView) -> list[Band]:
    """Shade each run of periods that have an interval. A lone period gets a short band."""
    bands = []
    for has_interval, run in groupby(enumerate(estimates), lambda pair: pair[1].low is not None):
        if has_interval:
            points = [(float(at), each.low, each.high) for at, each in run]
            if len(points) == 1:
                points = [(points[0][0] + side, *points[0][1:]) for side in (-0.15, 0.15)]
            places, lows, highs = zip(*points, strict=True)
            bands.append(Band(places, lows, highs, model.look.colour, series=model.name))
    return bands


def _takeaway(timeline: Timeline, model: ModelView, estimates: list[Estimate], metric: str) -> str:
    valued = [
        (estimate.value, period, estimate)
        for period, estimate in zip(timeline.periods, estimates, strict=True)
        if estimate.value is not None
    ]
    (low, low_period, lowest), (high, high_period, highest) = min(valued), max(valued)
    subject = f"The {mid_sentence(model.dataset.data.metrics[metric].label)} of {model.name}"
    least, most = (model.dataset.score(value, metric) for value in (low, high))
    if least == most:
        return f"{subject} is {least} throughout."
    start = {"week": "the week of ", "": f"{timeline.column} "}.get(timeline.unit, "")
    text = f"{subject} ranges from {least} ({start}{low_period}) to {most} ({start}{high_period})"
    if lowest.high is not None and highest.low is not None and lowest.high >= highest.low:
        return f"{text}. The two intervals overlap, so that may be chance."
    return f"{text}."
