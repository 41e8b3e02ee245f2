"""Draws predictions against actual values, and residuals."""

import math
from collections.abc import Callable
from itertools import accumulate

from reportgen.render.blocks import Figure, Key
from reportgen.render.charts.bins import bin_field, cumulative_trace, histogram_marks, shaded_cells
from reportgen.render.charts.chart import (
    REFERENCE,
    TALL,
    Axis,
    Chart,
    Dots,
    Look,
    Mark,
    axis_with_knee,
    reference,
)
from reportgen.render.charts.fields import Field
from reportgen.render.sections import OverlaySide
from reportgen.render.views import ModelView
from reportgen.render.wording import counted, signed
from reportgen.results.arrays import Histogram
from reportgen.results.notation import number, told_apart
from reportgen.tasks.regression.results import Density, ResidualArrays

_OPACITIES = (0.36, 0.56, 0.78, 1.0)
RESIDUAL = "Actual − predicted"


def _density(model: ModelView, density: Density, *labels: str) -> tuple[list[Mark], Key]:
    most = max(rows for _, _, rows in density.cells)
    top = len(_OPACITIES) - 1
    levels = {
        (x, y): round(top * math.log(rows) / math.log(most)) if most > 1 else top
        for x, y, rows in density.cells
    }
    colour = model.look.colour
    marks = shaded_cells(levels, density.x_edges, density.y_edges, colour, _OPACITIES)
    across, up, counts = zip(*density.cells, strict=True)
    middles, fields = [], []
    for label, edges, bins in zip(
        labels, (density.x_edges, density.y_edges), (across, up), strict=True
    ):
        middles.append([(edges[at] + edges[at + 1]) / 2 for at in bins])
        fields.append(bin_field(label, [edges[at] for at in bins], [edges[at + 1] for at in bins]))
    marks.append(
        Dots(
            middles[0],
            middles[1],
            colour,
            0,
            fields=[*fields, Field("Predictions", counts, "count")],
        )
    )
    return marks, Key(f"up to {counted(most, 'prediction')} a cell", Look(colour), "box")


def _shared_axis(
    model: ModelView, label: str, edges: Callable[[ResidualArrays], list[float]]
) -> Axis:
    """Make an axis that suits the models shown side by side, so that their figures compare."""
    featured = model.dataset.featured
    beside = featured if model.name in (other.name for other in featured) else [model]
    arrays = [other.arrays.part(ResidualArrays) for other in beside]
    knees = (own.residual_knee if label == RESIDUAL else own.value_knee for own in arrays)
    return axis_with_knee(label, min(filter(None, knees), default=None), *map(edges, arrays))


def _residual_axis(model: ModelView) -> Axis:
    return _shared_axis(
        model, RESIDUAL, lambda own: [0, *(own.residuals.edges if own.residuals else [])]
    )


def _x_edges(density: Density | None) -> list[float]:
    return density.x_edges if density else []


def predicted_figure(model: ModelView) -> Figure | None:
    """Draw the density of predicted against actual values."""
    arrays = model.arrays.part(ResidualArrays)
    if arrays.predicted_by_actual is None or not arrays.predicted_by_actual.cells:
        return None
    marks, key = _density(model, arrays.predicted_by_actual, "Actual", "Predicted")
    x, y = (
        _shared_axis(model, label, lambda own: _x_edges(own.predicted_by_actual))
        for label in ("Actual", "Predicted")
    )
    chart = Chart(x, y, [*marks, reference(x.low, x.high, x.low, x.high)], TALL)
    takeaway = "Rows above the line were predicted too high, and those below it too low."
    if arrays.residual_summary:
        low, high = told_apart(*arrays.residual_summary.predicted, None)
        takeaway = (
            f"Predictions average {low} for the lowest third of actual values, "
            f"and {high} for the highest."
        )
    legend = [key, Key("perfect", REFERENCE)]
    return Figure(f"{model.name}: predictions", model.dataset.rows, chart, takeaway, legend)


def residuals_figure(model: ModelView) -> Figure | None:
    """Draw the density of residuals against predicted values."""
    arrays = model.arrays.part(ResidualArrays)
    if arrays.residual_by_predicted is None or not arrays.residual_by_predicted.cells:
        return None
    marks, key = _density(model, arrays.residual_by_predicted, "Predicted", RESIDUAL)
    x = _shared_axis(model, "Predicted", lambda own: _x_edges(own.residual_by_predicted))
    takeaway = "Rows above the line were predicted too low, and those below it too high."
    if arrays.residual_summary:
        low, high = arrays.residual_summary.size
        takeaway = (
            f"The lowest third of the predictions are off by {number(low)} on average, "
            f"and the highest third by {number(high)}."
        )
    chart = Chart(x, _residual_axis(model), [*marks, reference(x.low, x.high, 0, 0)], TALL)
    legend = [key, Key("no error", REFERENCE)]
    return Figure(f"{model.name}: residuals", model.dataset.rows, chart, takeaway, legend)


def residual_spread_figure(model: ModelView) -> Figure | None:
    """Draw the histogram of the residuals."""
    histogram = model.arrays.part(ResidualArrays).residuals
    if histogram is None or not any(heights := histogram.counts["residual"]):
        return None
    edges, top = histogram.edges, max(heights) * 1.05
    chart = Chart(
        _residual_axis(model),
        Axis("Weight" if model.dataset.data.weighted else "Predictions", 0, top, "whole"),
        [*histogram_marks(edges, heights, model.look.colour, RESIDUAL), reference(0, 0, 0, top)],
        TALL,
    )
    takeaway = "Rows to the right of the line were predicted too low."
    if middle := _middle_range(model):
        takeaway = f"At least nine in ten residuals lie {middle}."
    return Figure(f"{model.name}: spread of residuals", model.dataset.rows, chart, takeaway)


def _shares_below(residuals: Histogram) -> list[float]:
    """Compute the share of residuals below each edge."""
    totals = [0, *accumulate(residuals.counts["residual"])]
    return [total / totals[-1] for total in totals]


def _middle_range(model: ModelView) -> str | None:
    """Say where nine in ten of the residuals are, if the report knows."""
    summary = model.arrays.part(ResidualArrays).residual_summary
    return None if summary is None else "between {} and {}".format(*map(signed, summary.middle))


def residual_overlay(old: OverlaySide, new: OverlaySide) -> Figure | None:
    """Draw the cumulative residuals of a model's two versions together."""
    traces, ranges, edges = [], [], []
    for side in (old, new):
        residuals = side.model.arrays.part(ResidualArrays).residuals
        if residuals is None or not any(residuals.counts["residual"]):
            return None
        edges += residuals.edges
        shares = _shares_below(residuals)
        traces.append(cumulative_trace(residuals.edges, shares, side.look, RESIDUAL, side.name))
        if middle := _middle_range(side.model):
            ranges.append(f"{middle} in {side.name}")
    knee = new.model.arrays.part(ResidualArrays).residual_knee
    chart = Chart(
        axis_with_knee(RESIDUAL, knee, edges),
        Axis("Predictions below it", -0.02, 1.02, "percent"),
        traces,
    )
    takeaway = "The steeper a line is at 0, the smaller that version’s errors."
    if ranges:
        takeaway = f"At least nine in ten residuals lie {', and '.join(ranges)}."
    legend = [Key(side.name, side.look) for side in (new, old)]
    return Figure("Residuals", new.model.dataset.rows, chart, takeaway, legend)
