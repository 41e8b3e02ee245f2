"""Draws counts in bins: histograms, and grids of shaded cells."""

import math
from collections.abc import Sequence
from itertools import pairwise

from reportgen.render.charts.chart import Band, Boxes, Look, Mark, Trace
from reportgen.render.charts.fields import Field


def bin_field(label: str, lows: Sequence[float], highs: Sequence[float]) -> Field:
    """Make the field that says which bin a point stands for."""
    return Field(f"{label}, bin", lows, "round", highs)


def histogram_marks(
    edges: Sequence[float],
    heights: Sequence[float],
    colour: str,
    label: str,
    series: str = "",
    has_outliers: bool = False,
) -> list[Mark]:
    """Draw a histogram of `label` as a shaded outline. Outliers are in the bins at its ends."""
    x = [edge for edge in edges for _ in range(2)]
    y = [0.0, *(height for height in heights for _ in range(2)), 0.0]
    bars = [(*sides, 0.0, height) for sides, height in zip(pairwise(edges), heights, strict=True)]
    ends = [-math.inf, *edges[1:-1], math.inf] if has_outliers and edges[2:] else edges
    return [
        Band(x, [0.0] * len(x), y, colour, 0.25, series),
        Trace(x, y, Look(colour), 1.2, series=series, fields=()),
        Boxes(bars, colour, 0, series, [bin_field(label, ends[:-1], ends[1:]), "y"]),
    ]


def cumulative_trace(
    edges: Sequence[float], shares: Sequence[float], look: Look, label: str, series: str
) -> Trace:
    """Draw the share below each edge of a histogram of `label`."""
    # The bins at the ends may hold values beyond their outer edges.
    inner = Field(label, [None, *edges[1:-1], None], "round")
    return Trace(edges, shares, look, series=series, fields=[inner, "y"])


def shaded_cells(
    levels: dict[tuple[int, int], int],
    x_edges: Sequence[float],
    y_edges: Sequence[float],
    colour: str,
    opacities: Sequence[float],
    series: str = "",
) -> list[Mark]:
    """Shade the cells of a grid by level. Equal neighbours merge, to keep dense grids small."""
    runs: dict[int, list[list[int]]] = {}
    for (x, y), level in sorted(levels.items(), key=lambda cell: cell[0][::-1]):
        boxes = runs.setdefault(level, [])
        if boxes and boxes[-1][1:] == [x, y]:
            boxes[-1][1] += 1
        else:
            boxes.append([x, x + 1, y])
    return [
        Boxes(
            [(x_edges[start], x_edges[end], y_edges[y], y_edges[y + 1]) for start, end, y in boxes],
            colour,
            opacities[level],
            series,
            fields=(),
        )
        for level, boxes in sorted(runs.items())
    ]
