"""Reduces a chart's marks to lines, dots and areas, in the units of its data.

The pages' SVG and the figures for a notebook both draw these, and neither knows any other mark.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from matplotlib.path import Path
from msgspec.structs import replace

from reportgen.render.charts.chart import (
    Band,
    Boxes,
    Chart,
    Cursor,
    Dots,
    Look,
    Mark,
    Region,
    Trace,
)


class Area(NamedTuple):
    """Fills an outline."""

    outline: Path
    colour: str
    opacity: float
    is_crisp: bool = False
    """Its edges are not smoothed, so that neighbouring boxes show no seam."""
    series: str = ""


Shape = Trace | Dots | Area | Cursor


def shapes_of(marks: Iterable[Mark]) -> Iterator[Shape]:
    """Yield the shapes that draw some marks, in order."""
    for mark in marks:
        match mark:
            case Dots(size=0) | Boxes(opacity=0):
                pass
            case Band():
                yield from _area(_band_outlines(mark), mark)
            case Boxes():
                outlines = [rectangle(*corners) for corners in mark.corners]
                yield from _area(outlines, mark)
            case Region():
                yield from _region_shapes(mark)
            case _:
                yield mark


def inset_shapes(chart: Chart) -> tuple[list[Shape], list[Shape]]:
    """Return what an inset shows below its grid, which is the zoomed part, and above it."""
    zoomed = Boxes([(chart.x.low, chart.x.high, chart.y.low, chart.y.high)], "grey", 0.22)
    marks = (
        replace(mark, width=1.0) if isinstance(mark, Trace) else mark
        for mark in chart.marks
        if not isinstance(mark, Dots)
    )
    return list(shapes_of([zoomed])), list(shapes_of(marks))


def rectangle(left: float, right: float, bottom: float, top: float) -> Path:
    """Make the outline of a rectangle."""
    corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
    return Path(corners, closed=True)


def _area(outlines: list[Path], mark: Band | Boxes | Region) -> Iterator[Area]:
    if outlines:
        outline, is_crisp = Path.make_compound_path(*outlines), isinstance(mark, Boxes)
        yield Area(outline, mark.colour, mark.opacity or 0.0, is_crisp, mark.series)


def _band_outlines(band: Band) -> list[Path]:
    outlines = []
    columns = zip(band.x, band.low, band.high, strict=True)
    for is_gap, run in groupby(columns, key=lambda column: None in column):
        if not is_gap:
            x, low, high = zip(*run, strict=True)
            points = np.c_[[*x, *x[::-1], x[0]], [*low, *high[::-1], low[0]]]
            outlines.append(Path(points, closed=True))
    return outlines


def _region_shapes(region: Region) -> Iterator[Shape]:
    from contourpy import contour_generator  # What matplotlib's own contours are made with.

    contours: Any = contour_generator(
        region.x, region.y, np.array(region.z), fill_type="OuterCode", line_type="Separate"
    )
    if region.opacity is None:
        for line in contours.lines(region.level):
            yield Trace(line[:, 0], line[:, 1], Look(region.colour), 1.4)
    else:
        pieces = zip(*contours.filled(region.level, np.inf), strict=True)
        yield from _area([Path(*piece) for piece in pieces], region)
