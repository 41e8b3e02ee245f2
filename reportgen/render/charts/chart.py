"""Describes a chart as plain data: all that its picture depends on, and so its key in the cache.

Colours are the names of stylesheet classes, so one picture serves the light and dark themes.

A reader can read each point of a line, each dot and each box. A mark's `fields` say what is then
shown: by default its place on both axes, and with `fields=()` nothing. Its `series` names the model
or class that it belongs to, which the key with that label picks out.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct, json

from reportgen.files import digest
from reportgen.render.charts.fields import BOTH_AXES, Fields

Values = Sequence[float | None]
"""None breaks a line."""
Dash = Literal["solid", "dashed", "dotted", "mixed"]
COLOURS, CLASS_COLOURS = 8, 10
TALL = 280
"""The height of a chart whose two axes have the same units."""
LONGEST_TICK = 18
INSET_REACH = 0.55
"""How far an inset, with its ticks, reaches into a chart, as a share of each axis."""
LOG_SCALE = ", log scale"
"""Ends the label of an axis that would be misread without it."""
_DASHES: tuple[Dash, ...] = ("solid", "dashed", "dotted", "mixed")


class Look(Struct, frozen=True):
    """Gives the colour and the dash of a line."""

    colour: str
    dash: Dash = "solid"


GREY = Look("grey")
INK = Look("ink")
FAINT = Look("faint")
REFERENCE = Look("grey", "dashed")


def nth_look(place: int) -> Look:
    """Choose the look of the nth series: each colour in turn, then again with another dash."""
    return Look(f"c{place % COLOURS}", _DASHES[place // COLOURS % len(_DASHES)])


def nth_class_look(place: int) -> Look:
    """Choose the look of the nth class, from colours that no model has."""
    return Look(f"k{place % CLASS_COLOURS}", _DASHES[place // CLASS_COLOURS % len(_DASHES)])


class Trace(Struct, frozen=True, tag=True):
    """Draws a line through points."""

    x: Values
    y: Values
    look: Look
    width: float = 1.8
    is_stepped: bool = False
    """Each y holds back to the previous x."""
    series: str = ""
    fields: Fields = BOTH_AXES


class Dots(Struct, frozen=True, tag=True):
    """Draws a dot at each point."""

    x: Values
    y: Values
    colour: str
    size: float = 5.0
    """At 0 they are not drawn, and only mark where other marks are read."""
    opacity: float = 1.0
    series: str = ""
    fields: Fields = BOTH_AXES


class Band(Struct, frozen=True, tag=True):
    """Shades the area between two lines. Its values belong in the fields of its line."""

    x: Values
    low: Values
    high: Values
    colour: str
    opacity: float = 0.16
    series: str = ""


class Boxes(Struct, frozen=True, tag=True):
    """Shades rectangles."""

    corners: Sequence[tuple[float, float, float, float]]
    """Left, right, bottom and top."""
    colour: str
    opacity: float = 1.0
    """At 0 they are not drawn, and only mark where other marks are read."""
    series: str = ""
    fields: Fields = BOTH_AXES


class Region(Struct, frozen=True, tag=True):
    """Shades or outlines the part of a grid where `z` is at least `level`."""

    x: Sequence[float]
    y: Sequence[float]
    z: Sequence[Sequence[float]]
    level: float
    colour: str
    opacity: float | None
    """None draws the outline alone."""
    series: str = ""


class Cursor(Struct, frozen=True, tag=True):
    """Draws a dot, or a vertical line, that the threshold slider moves."""

    name: str
    x: float
    y: float | None
    is_line: bool = False


Mark = Trace | Dots | Band | Boxes | Region | Cursor


class Axis(Struct, frozen=True):
    """Gives the label, the range and the ticks of one axis."""

    label: str
    low: float
    high: float
    scale: Literal["linear", "log", "whole", "percent"] = "linear"
    names: Sequence[tuple[float, str]] | None = None
    """Ticks of its own, in place of round numbers."""
    knee: float | None = None
    """A power of ten. The scale is linear up to about that size, and logarithmic beyond."""
    categories: Sequence[str] = ()
    """What stands at 0, 1, 2 and on, in full. Only some of these may have a tick."""


class Inset(Struct, frozen=True):
    """Sets a wider view of a zoomed chart into a lower corner that its curves leave empty."""

    x: Axis
    y: Axis
    side: Literal["left", "right"]


class Chart(Struct, frozen=True):
    """Holds two axes and the marks to draw between them, in order."""

    x: Axis
    y: Axis
    marks: Sequence[Mark]
    height: int = 240
    inset: Inset | None = None

    def key(self) -> str:
        """Hash all that the chart's picture depends on."""
        return digest("chart", json.encode(self, enc_hook=list))


def unit_axis(label: str, low: float = 0.0, high: float = 1.0) -> Axis:
    """Make an axis for a fixed range, 0 to 1 by default, with a small margin."""
    margin = (high - low) * 0.025
    return Axis(label, low - margin, high + margin)


def axis_around(label: str, *series: Iterable[float | None]) -> Axis:
    """Make an axis that covers all the values, with a margin."""
    values = [value for part in series for value in part if value is not None]
    low, high = min(values, default=0.0), max(values, default=1.0)
    is_flat = high - low <= 1e-9 * abs(high)
    margin = (abs(high) * 0.02 or 0.5) if is_flat else (high - low) * 0.05
    return Axis(label, low - margin, high + margin)


def axis_with_knee(label: str, knee: float | None, *series: Iterable[float]) -> Axis:
    """Make an axis that covers all the values; with a knee, logarithmic on both sides of 0."""
    if knee is None:
        return axis_around(label, *series)
    bent = axis_around(label, *([math.asinh(value / knee) for value in part] for part in series))
    low, high = (knee * math.sinh(end) for end in (bent.low, bent.high))
    return Axis(label + LOG_SCALE, low, high, knee=knee)


def names_across(label: str, names: Sequence[str]) -> Axis:
    """Make a horizontal axis with names at 0, 1, 2 and on: as many as fit side by side."""
    longest = min(max(map(len, names)), LONGEST_TICK)
    ticks = _thinned(names, 44 // (longest + 2))
    return Axis(label, -0.5, len(names) - 0.5, names=ticks, categories=names)


def names_down(label: str, names: Sequence[str], most: int) -> Axis:
    """Make a vertical axis with at most `most` of the names, from the top down."""
    return Axis(label, len(names) - 0.5, -0.5, names=_thinned(names, most), categories=names)


def _thinned(names: Sequence[str], most: int) -> list[tuple[int, str]]:
    return list(enumerate(names))[:: math.ceil(len(names) / most)]


def segments(
    ends: Iterable[tuple[float, float, float, float]],
    look: Look,
    width: float = 1.0,
    series: str = "",
) -> Trace:
    """Make one trace of separate straight lines, each given as x, x, y and y. None is read."""
    x: list[float | None] = []
    y: list[float | None] = []
    for start_x, end_x, start_y, end_y in ends:
        x += [start_x, end_x, None]
        y += [start_y, end_y, None]
    return Trace(x, y, look, width, series=series, fields=())


def reference(start_x: float, end_x: float, start_y: float, end_y: float) -> Trace:
    """Make a dashed grey line to compare against, such as the diagonal of chance."""
    return Trace([start_x, end_x], [start_y, end_y], REFERENCE, 1.0, fields=())
