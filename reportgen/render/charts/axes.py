"""Draws a chart on real matplotlib Axes, which a user can restyle and save."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from reportgen.render.charts.chart import (
    INSET_REACH,
    LONGEST_TICK,
    Axis,
    Chart,
    Cursor,
    Dots,
    Look,
    Trace,
)
from reportgen.render.charts.shapes import Area, Shape, inset_shapes, shapes_of
from reportgen.render.wording import one_line, shortened

_DASHES = {"solid": "-", "dashed": "--", "dotted": ":", "mixed": "-."}
_LONGEST_ROW_NAME = 32
_INSET_TICKS = 0.11
"""The share of a chart's axis that the inset's ticks take."""


def draw_chart(axes: Axes, chart: Chart) -> None:
    """Draw a chart's scales, its marks and any inset."""
    _draw(axes, chart.x, chart.y, shapes_of(chart.marks))
    if inset := chart.inset:
        size = INSET_REACH - _INSET_TICKS - 0.04
        left = 0.96 - size if inset.side == "right" else _INSET_TICKS
        inner = axes.inset_axes((left, _INSET_TICKS, size, size))
        below, above = inset_shapes(chart)
        _draw(inner, inset.x, inset.y, below + above)
        inner.tick_params(labelsize="x-small")


def colour_of(name: str) -> str:
    """Return the colour that a class has in the light theme of the pages."""
    return _palette()[name]


def line_style(look: Look) -> dict[str, Any]:
    """Return matplotlib's keywords for a line's colour and dash."""
    return {"color": colour_of(look.colour), "linestyle": _DASHES[look.dash]}


def literal(text: str) -> str:
    """Keep matplotlib from reading a user's text as a formula."""
    return one_line(text).replace("$", r"\$")


@cache
def _palette() -> dict[str, str]:
    stylesheet = (
        files("reportgen.templates").joinpath("styles/0-colours.css").read_text(encoding="utf-8")
    )
    return dict(reversed(re.findall(r"--(\w+): (#\w+)", stylesheet)))  # The light theme is first.


def _draw(axes: Axes, x: Axis, y: Axis, shapes: Iterable[Shape]) -> None:
    if x.scale == "log":
        axes.set_xscale("log")
    for axis, set_scale in ((x, axes.set_xscale), (y, axes.set_yscale)):
        if axis.knee is not None:
            set_scale("asinh", linear_width=axis.knee)
    for shape in shapes:
        _add(axes, shape)
    for axis, own in ((x, axes.xaxis), (y, axes.yaxis)):
        own.set_label_text(literal(axis.label))
        if axis.names is not None:
            longest = LONGEST_TICK if axis is x else _LONGEST_ROW_NAME
            texts = [literal(shortened(name, longest)) for _, name in axis.names]
            own.set_ticks([at for at, _ in axis.names], texts)
            continue
        own.grid(color=colour_of("grid"))
        if axis.scale == "whole":
            own.set_major_locator(MaxNLocator("auto", integer=True))
        elif axis.scale == "percent":
            own.set_major_formatter(PercentFormatter(1))
    axes.set(xlim=(x.low, x.high), ylim=(y.low, y.high), axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)


def _add(axes: Axes, shape: Shape) -> None:
    """Add a shape above those before it."""
    ink = colour_of("ink")
    match shape:
        case Trace():
            points = np.array([shape.x, shape.y], dtype=float)
            steps = "steps-pre" if shape.is_stepped else "default"
            axes.plot(*points, linewidth=shape.width, drawstyle=steps, **line_style(shape.look))
        case Dots():
            points = np.array([shape.x, shape.y], dtype=float)
            dots: Any = {"markersize": shape.size, "markeredgewidth": 0, "alpha": shape.opacity}
            axes.plot(*points, "o", color=colour_of(shape.colour), **dots)
        case Area():
            fill: Any = {"facecolor": colour_of(shape.colour), "alpha": shape.opacity, "zorder": 2}
            axes.add_artist(
                PathPatch(shape.outline, linewidth=0, antialiased=not shape.is_crisp, **fill)
            )
        case Cursor(is_line=True):
            axes.axvline(shape.x, color=ink, linewidth=1)
        case Cursor() if shape.y is not None:
            axes.plot(shape.x, shape.y, "o", color=ink)
