"""Gets the pictures of many charts from the cache, and draws the missing ones together."""

from collections.abc import Iterable

from reportgen.engine.workers import map_forked
from reportgen.render.charts.chart import Chart
from reportgen.render.context import RenderContext

_FEWEST_TO_SHARE = 40
"""Fewer charts are drawn sooner than workers are started."""


def pictures(charts: Iterable[Chart], context: RenderContext) -> dict[str, str]:
    """Return each chart's SVG by the chart's key."""
    distinct = {chart.key(): chart for chart in charts}
    found: dict[str, str] = {key: svg for key in distinct if (svg := context.cache.get(key))}
    if missing := {key: chart for key, chart in distinct.items() if key not in found}:
        for key, svg in zip(missing, drawn(list(missing.values()), context.jobs), strict=True):
            context.cache.put(key, svg)
            found[key] = svg
    return found


def drawn(charts: list[Chart], jobs: int) -> list[str]:
    """Draw charts as SVG, over the cores if they are many."""
    from reportgen.render.charts.drawing import draw, own_style

    with own_style():
        return map_forked(draw, charts, jobs if len(charts) >= _FEWEST_TO_SHARE else 1)
