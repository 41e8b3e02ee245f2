"""Draws a metric over the stored versions."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from reportgen.render.addresses import version_page
from reportgen.render.blocks import Figure, Key
from reportgen.render.charts.chart import (
    COLOURS,
    FAINT,
    INK,
    LONGEST_TICK,
    Axis,
    Band,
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
from reportgen.render.histories import Versions
from reportgen.render.views import MOST_FEATURED, DatasetView
from reportgen.render.wording import counted, joined
from reportgen.results.notation import number
from reportgen.results.types import BASELINE, DatasetResult, Estimate

Timeline = Sequence[tuple[str, DatasetResult | None]]
"""Each version's tag, with one dataset's results if it has them."""
Series = list[Estimate | None]
_MOST_WHISKERS = 12
_NEW_ROWS = Look("grey", "dotted")


class _Move(NamedTuple):
    """A line's change from one version to the next that has it, by their places."""

    size: float
    name: str
    start: int
    end: int


def timeline_of(versions: Versions, dataset: str) -> Timeline:
    """Pick one dataset's results from each version."""
    return [(version.tag, results.datasets.get(dataset)) for version, results in versions]


def trend_figure(
    timeline: Timeline, latest: DatasetView, metric: str, looks: dict[str, Look]
) -> Figure | None:
    """Draw one metric for each model. `latest` is the last version that has the metric."""
    known = dict.fromkeys(name for _, data in timeline[::-1] if data for name in data.models)
    names = dict.fromkeys([*(model.name for model in latest.rivals), *known])
    if len(names) > 1:
        names.pop(BASELINE, None)
    series = {name: _series(timeline, latest.data, metric, name) for name in names}
    series = {name: points for name, points in series.items() if any(points)}
    if not series:
        return None
    named = list(series)[: COLOURS if len(series) <= COLOURS else MOST_FEATURED]
    # The line that the caption is about must have a colour and a name.
    if (moves := _moves(series)) and moves[0].name not in named:
        named.append(moves[0].name)
    others = [name for name in series if name not in named]
    marks: list[Mark] = [
        Trace(
            range(len(timeline)),
            _field_of(series[name], "value"),
            FAINT,
            1.0,
            series=name,
            fields=_fields(timeline, series[name]),
        )
        for name in others
    ]
    for place, name in reversed(list(enumerate(named))):
        shift = (place - (len(named) - 1) / 2) * 0.07
        marks += _marks(timeline, series[name], looks[name], name, shift)
    label = latest.data.metrics[metric].label
    y = _score_axis(label, list(series.values()))
    legend = [Key(name, looks[name]) for name in named]
    legend += [Key(counted(len(others), "other model"), FAINT)] if others else []
    if breaks := _row_changes(timeline):
        marks.insert(0, segments(((at, at, y.low, y.high) for at in breaks), _NEW_ROWS))
        legend.append(Key("the scored rows change", _NEW_ROWS))
    takeaway = _takeaway(timeline, series)
    rows = f"{'each version’s own rows' if breaks else latest.rows}, with 95% intervals"
    chart = Chart(_version_axis("Version", timeline), y, marks)
    return Figure(label, rows, chart, takeaway, legend, _links(timeline))


def leader_trend(timeline: Timeline, latest: DatasetView, folder: str) -> Figure | None:
    """Draw the primary metric of each version's leader, small, for the site's index."""
    points = _series(timeline, latest.data, latest.data.primary, None)
    if sum(point is not None for point in points) < 2:
        return None
    marks = _marks(timeline, points, INK, f"The leader’s {latest.metric}")
    chart = Chart(_version_axis("", timeline), _score_axis("", [points]), marks, 110)
    takeaway = _takeaway(timeline, {f"The leader’s {latest.metric}": points})
    links = _links(timeline, f"{folder}/")
    return Figure("Trend", counted(len(timeline), "version"), chart, takeaway, links=links)


def _links(timeline: Timeline, folder: str = "") -> dict[str, str]:
    return {tag: folder + version_page(tag) for tag, _ in timeline}


def _series(timeline: Timeline, latest: DatasetResult, metric: str, model: str | None) -> Series:
    """Pick a model's estimates from the versions in which the metric means what it does now."""

    def meaning(data: DatasetResult) -> object:
        return data.task, data.positive, metric in data.metrics and data.metrics[metric].definition

    def point(data: DatasetResult | None) -> Estimate | None:
        if data is None or meaning(data) != meaning(latest):
            return None
        result = data.models.get(model or data.leader or "")
        estimate = result.metrics.get(metric) if result else None
        return estimate if estimate and estimate.value is not None else None

    return [point(data) for _, data in timeline]


def _field_of(series: Series, field: str) -> list[float | None]:
    return [getattr(point, field, None) for point in series]


def _fields(timeline: Timeline, series: Series) -> Fields:
    return [Field("Version", [tag for tag, _ in timeline]), "y", interval_field(series)]


def _marks(
    timeline: Timeline, series: Series, look: Look, name: str, shift: float = 0.0
) -> list[Mark]:
    values, low, high = (_field_of(series, field) for field in ("value", "low", "high"))
    if len(series) > _MOST_WHISKERS:
        x: Sequence[float] = range(len(series))
        spread: Mark = Band(x, low, high, look.colour, 0.12, name)
    else:
        x = [place + shift for place in range(len(series))]
        ends = zip(x, low, high, strict=True)
        whiskers = ((at, at, a, b) for at, a, b in ends if a is not None and b is not None)
        spread = segments(whiskers, Look(look.colour), series=name)
    size = 6 if len(series) <= _MOST_WHISKERS else 2.5
    line = Trace(x, values, look, 1.5, series=name, fields=_fields(timeline, series))
    return [spread, line, Dots(x, values, look.colour, size, series=name, fields=())]


def _score_axis(label: str, series: list[Series]) -> Axis:
    return axis_around(
        label, *(_field_of(s, field) for s in series for field in ("value", "low", "high"))
    )


def _version_axis(label: str, timeline: Timeline) -> Axis:
    """Name the versions by their tags if all of those fit, and else by the history's numbers."""
    tags = [tag for tag, _ in timeline]
    axis = names_across(label, tags)
    if len(axis.names or ()) == len(tags) and max(map(len, tags)) <= LONGEST_TICK:
        return axis
    return names_across(label and f"{label} no.", [str(place + 1) for place in range(len(tags))])


def _row_changes(timeline: Timeline) -> list[float]:
    prints = [(place, data.fingerprint) for place, (_, data) in enumerate(timeline) if data]
    return [place - 0.5 for (_, before), (place, after) in pairwise(prints) if before != after]


def _known(series: Series) -> list[tuple[int, float]]:
    values = enumerate(_field_of(series, "value"))
    return [(place, value) for place, value in values if value is not None]


def _moves(lines: dict[str, Series]) -> list[_Move]:
    """List the changes that show in the digits written, the largest first, then the latest."""
    moves = [
        _Move(abs(after - before), name, start, end)
        for name, series in lines.items()
        for (start, before), (end, after) in pairwise(_known(series))
        if number(before) != number(after)
    ]
    return sorted(moves, key=lambda move: (-move.size, -move.end))


def _takeaway(timeline: Timeline, lines: dict[str, Series]) -> str:
    """Give the largest move and where its line ends, and name the other lines that move."""
    moves = _moves(lines)
    name = moves[0].name if moves else next(iter(lines))
    values = dict(_known(lines[name]))
    last = max(values)

    def point(place: int) -> str:
        return f"{number(values[place])} in {timeline[place][0]}"

    if not moves:
        if len(values) == 1:
            return f"{name} scores {point(last)}."
        others = ", and no other model moves" if len(lines) > 1 else ""
        return f"{name} stays at {number(values[last])}{others}."
    _, _, start, end = moves[0]
    text = f"{name} goes from {point(start)} to {point(end)}"
    if any(start < at < end for at in _row_changes(timeline)):
        text += ", on other rows"
    text += ": the largest step." if moves[1:] else "."
    if last != end:
        text += f" It ends at {point(last)}."
    if movers := list(dict.fromkeys(move.name for move in moves if move.name != name)):
        text += f" {joined(movers)} also {'move' if movers[1:] else 'moves'}."
    return text
