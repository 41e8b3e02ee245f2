"""Draws metrics by depth, and how queries differ."""

from collections.abc import Sequence

from reportgen.render.blocks import Figure, Key
from reportgen.render.charts.bins import histogram_marks
from reportgen.render.charts.chart import (
    Axis,
    Band,
    Boxes,
    Chart,
    Look,
    Mark,
    Trace,
    axis_around,
    reference,
    unit_axis,
)
from reportgen.render.charts.fields import Field, Fields, interval_field
from reportgen.render.sections import OverlaySide
from reportgen.render.views import DiffView, ModelView
from reportgen.render.wording import counted, joined, percent, signed
from reportgen.results.notation import mid_sentence, score_places, to_places
from reportgen.tasks.ranking.cutoffs import KIND_LABELS
from reportgen.tasks.ranking.results import QueryChanges, RankingArrays

_USUAL_DEPTH, _MOST_NAMED = 10, 3


def depth_figure(
    kind: str, sides: Sequence[OverlaySide], has_band: bool = False, is_diff: bool = False
) -> Figure | None:
    """Draw a metric against its depth k, for some models. The first may have its interval.

    In a diff, the sides are the new one and the old one.
    """
    stored = [(side, side.model.arrays.part(RankingArrays)) for side in sides]
    if not all(arrays.depths for _, arrays in stored):
        return None
    marks: list[Mark] = []
    tops, label = [], KIND_LABELS[kind]
    shared = [
        depth for depth in stored[0][1].depths if all(depth in own.depths for _, own in stored)
    ]
    quoted = max(depth for depth in shared if depth <= _USUAL_DEPTH)
    for side, arrays in reversed(stored):
        estimates = arrays.by_depth[kind]
        values = [estimate.value for estimate in estimates]
        if has_band and side is sides[0]:
            lows, highs = ([getattr(each, end) for each in estimates] for end in ("low", "high"))
            marks.append(Band(arrays.depths, lows, highs, side.look.colour, series=side.name))
            tops += highs
        fields: Fields = [Field("k", arrays.depths, "count"), "y", interval_field(estimates)]
        marks.append(Trace(arrays.depths, values, side.look, series=side.name, fields=fields))
        tops += values
    depths = max((arrays.depths for _, arrays in stored), key=len)
    ticks = [(depth, f"{depth:,}") for depth in depths if len(depths) < 9 or str(depth)[0] == "1"]
    x = Axis("k, the number of items from the top", 0.93, depths[-1] * 1.07, "log", ticks)
    top = min(1.0, 1.1 * max(filter(None, tops), default=1.0))
    named = {
        side.name: arrays.by_depth[kind][depths.index(quoted)].value
        for side, arrays in stored[:_MOST_NAMED]
    }
    places = score_places(max(value or 0.0 for value in named.values()))
    said = [f"{to_places(value, places)} for {name}" for name, value in named.items()]
    claim = f"goes from {' to '.join(reversed(said))}" if is_diff else f"is {joined(said)}"
    rows = sides[0].model.dataset.rows
    return Figure(
        f"{label} by k",
        f"{rows}, with a 95% band" if has_band else rows,
        Chart(x, unit_axis(f"{label} at k", high=top), marks),
        f"In the top {quoted}, {mid_sentence(label)} {claim}.",
        [Key(side.name, side.look) for side in sides],
    )


def spread_figure(model: ModelView) -> Figure | None:
    """Draw how many queries score how well."""
    arrays = model.arrays.part(RankingArrays)
    if not any(heights := arrays.queries_by_tenth):
        return None
    label, total = arrays.query_metric, sum(heights)
    chart = Chart(
        unit_axis(f"{label} of a query"),
        Axis("Queries", 0, max(heights) * 1.05, "whole"),
        histogram_marks([tenth / 10 for tenth in range(11)], heights, model.look.colour, label),
    )
    takeaway = (
        f"Of the queries, {percent(arrays.queries_at_zero / total)} score 0, "
        f"and {percent(heights[-1] / total)} score 0.9 or more."
    )
    return Figure(f"{label} by query", model.dataset.rows, chart, takeaway)


def changes_figure(view: DiffView, found: QueryChanges) -> Figure:
    """Draw each query's change as a bar, from the worst to the best."""
    colour, count = view.looks.get(found.model, Look("c0")).colour, len(found.changes)
    bars = [(at / count, (at + 1) / count, 0.0, change) for at, change in enumerate(found.changes)]
    bars = [bar for bar in bars if bar[3]]
    chart = Chart(
        Axis("Queries, the largest loss first", -0.01, 1.01, "percent"),
        axis_around(f"Change in {mid_sentence(found.metric)}", found.changes, [0]),
        [Boxes(bars, colour, 0.7, fields=["y"]), reference(0, 1, 0, 0)],
    )
    takeaway = (
        f"A query’s change runs from {signed(found.changes[0])} to {signed(found.changes[-1])}."
    )
    rows = counted(found.queries, "query", "queries")
    return Figure(f"{view.name(found)}: change by query", rows, chart, takeaway)
