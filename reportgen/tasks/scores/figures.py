"""Draws how items' scores are spread, and quality against cost."""

from collections.abc import Sequence
from itertools import accumulate

from msgspec.structs import replace

from reportgen.render.blocks import Figure, Key
from reportgen.render.charts.bins import cumulative_trace, histogram_marks
from reportgen.render.charts.chart import (
    REFERENCE,
    Axis,
    Boxes,
    Chart,
    Dots,
    Look,
    Mark,
    Trace,
    axis_around,
    names_across,
    segments,
)
from reportgen.render.charts.fields import Field, Fields, interval_field
from reportgen.render.sections import OverlaySide
from reportgen.render.views import DatasetView, ModelView
from reportgen.render.wording import joined, percent
from reportgen.results.arrays import Histogram
from reportgen.results.notation import mid_sentence, number
from reportgen.results.types import Estimate
from reportgen.tasks.scores.results import Distributions

_MOST_BARS = 12
_Spread = tuple[OverlaySide, Histogram]


def distribution_figure(sides: Sequence[OverlaySide], metric: str) -> Figure | None:
    """Draw how one metric is spread over the items; None if it is only ever pass or fail."""
    stored = [(side, side.model.arrays.part(Distributions).distributions) for side in sides]
    spreads = [(side, own[metric]) for side, own in stored if metric in own]
    values = sorted({edge for _, spread in spreads for edge in spread.edges})
    are_exact = all(_is_exact(spread) for _, spread in spreads)
    if not spreads or (are_exact and (len(values) < 2 or values == [0, 1])):
        return None
    view = spreads[-1][0].model.dataset
    info = view.data.metrics[metric]
    if are_exact and len(values) <= _MOST_BARS:
        best = values[-1] if info.greater_is_better else values[0]
        chart = _bars(spreads, values, metric)
        shares = [f"{percent(_shares(own).get(best, 0))} for {side.name}" for side, own in spreads]
        takeaway = f"The share of items that score {best:.3g} is {joined(shares, 6)}."
    else:
        is_lone = len(spreads) == 1 and not are_exact
        chart = _histogram(*spreads[0], metric) if is_lone else _cumulative(spreads, metric)
        takeaway = _bounds_sentence(sides, metric, bool(info.greater_is_better))
    shape = "box" if isinstance(chart.marks[0], Boxes) else "line"
    legend = [Key(side.name, side.look, shape) for side, _ in spreads] if spreads[1:] else []  # type: ignore[arg-type]
    return Figure(f"Spread of {metric}", view.rows, chart, takeaway, legend)


def _is_exact(spread: Histogram) -> bool:
    return len(spread.edges) == len(spread.counts["items"])


def _shares(spread: Histogram) -> dict[float, float]:
    """Give the share of the items at each value, or in the bin that ends at each edge."""
    tally = spread.counts["items"]
    ends = spread.edges[-len(tally) :]
    return {end: count / sum(tally) for end, count in zip(ends, tally, strict=True)}


def _bounds_sentence(sides: Sequence[OverlaySide], metric: str, is_of_half: bool) -> str:
    """Say what half of the items are at or below or, where less is better, nine in ten."""
    at, words = (0, "Half of the") if is_of_half else (1, "Nine in ten")
    stored = ((side, side.model.arrays.part(Distributions).bounds) for side in sides)
    ends = [f"{number(own[metric][at])} for {side.name}" for side, own in stored if metric in own]
    return f"{words} items are at or below {joined(ends, 6)}." if ends else ""


def _bars(spreads: list[_Spread], values: list[float], label: str) -> Chart:
    width, marks, top = 0.8 / len(spreads), [], 0.0
    for order, (side, spread) in enumerate(spreads):
        shares = _shares(spread)
        lefts = {value: values.index(value) - 0.4 + order * width for value in shares}
        corners = [(left, left + 0.92 * width, 0.0, shares[value]) for value, left in lefts.items()]
        fields: Fields = [Field(label, [*shares], "exact"), "y"]
        marks.append(Boxes(corners, side.look.colour, series=side.name, fields=fields))
        top = max(top, *shares.values())
    x = names_across(label, [f"{value:.3g}" for value in values])
    return Chart(x, Axis("Share of items", 0, top * 1.05, "percent"), marks)


def _histogram(side: OverlaySide, spread: Histogram, label: str) -> Chart:
    shares = list(_shares(spread).values())
    y = Axis("Share of items", 0, max(shares) * 1.05, "percent")
    marks = histogram_marks(spread.edges, shares, side.look.colour, label, has_outliers=True)
    return Chart(axis_around(label, spread.edges), y, marks)


def _cumulative(spreads: list[_Spread], label: str) -> Chart:
    traces = []
    for side, spread in spreads:
        x, y = spread.edges, [0.0, *accumulate(_shares(spread).values())]
        if _is_exact(spread):
            # Each value has a step, which is read at its top.
            tops = Field(label, [end for edge in x for end in (None, edge)], "exact")
            x, y = (
                [edge for edge in x for _ in range(2)],
                [each for each in y for _ in range(2)][1:-1],
            )
            traces.append(Trace(x, y, side.look, series=side.name, fields=[tops, "y"]))
        else:
            trace = cumulative_trace(x, y, side.look, label, side.name)
            traces.append(
                replace(trace, fields=[trace.fields[0], Field("Items below it", y, "percent")])
            )
    x_axis = axis_around(label, *(trace.x for trace in traces))
    return Chart(x_axis, Axis("Items at or below it", -0.02, 1.02, "percent"), traces)


def cost_figure(view: DatasetView, quality: str, cost: str) -> Figure | None:
    """Draw each model's quality against its cost; None if fewer than two have both."""
    points: list[tuple[ModelView, float, float]] = []
    marks: list[Mark] = []
    for model in view.models:
        across, up = (model.result.metrics[name] for name in (cost, quality))
        if across.value is not None and up.value is not None:
            x, y = across.value, up.value
            bars = [(*_ends(across, x), y, y), (x, x, *_ends(up, y))]
            fields: Fields = ["x", interval_field([across]), "y", interval_field([up])]
            marks.append(segments(bars, Look(model.look.colour), series=model.name))
            marks.append(Dots([x], [y], model.look.colour, 7, series=model.name, fields=fields))
            points.append((model, x, y))
    if len(points) < 2:
        return None
    unbeaten: list[tuple[ModelView, float, float]] = []
    for point in sorted(points, key=lambda point: (point[1], -point[2])):
        if not unbeaten or point[2] > unbeaten[-1][2]:
            unbeaten.append(point)
    labels = [view.data.metrics[name].label for name in (cost, quality)]
    traces = [mark for mark in marks if isinstance(mark, Trace)]
    line = Trace(
        [x for _, x, _ in unbeaten], [y for _, _, y in unbeaten], REFERENCE, 1.0, fields=()
    )
    chart = Chart(
        axis_around(f"{labels[0]} (lower is better)", *(trace.x for trace in traces)),
        axis_around(labels[1], *(trace.y for trace in traces)),
        [line, *marks],
    )
    legend = [Key(model.name, model.look, "dot") for model, _, _ in points]
    legend += [Key("unbeaten on both", REFERENCE)] if unbeaten[1:] else []
    cost_words, quality_words = map(mid_sentence, labels)
    (cheapest, low, its_quality), (best, high, top) = unbeaten[0], unbeaten[-1]
    takeaway = f"{best.name} has both the best {quality_words} and the lowest {cost_words}."
    if best is not cheapest:
        takeaway = (
            f"{best.name} has the best {quality_words}, {view.score(top, quality)}, for a "
            f"{cost_words} of {view.score(high, cost)}; {cheapest.name} reaches "
            f"{view.score(its_quality, quality)} for {view.score(low, cost)}."
        )
    return Figure(f"{labels[1]} against {cost_words}", view.rows, chart, takeaway, legend)


def _ends(estimate: Estimate, value: float) -> tuple[float, float]:
    has_interval = estimate.low is not None and estimate.high is not None
    return (estimate.low or 0.0, estimate.high or 0.0) if has_interval else (value, value)
