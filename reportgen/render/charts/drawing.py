"""Draws a chart as SVG, through matplotlib.

Artists go straight onto a figure with a fixed layout. An `Axes` with its ticks would take several
times as long to make as all the rest.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Bbox, BboxTransform, IdentityTransform
from numpy.typing import NDArray

from reportgen.render.charts.chart import (
    INSET_REACH,
    Axis,
    Chart,
    Cursor,
    Dots,
    Inset,
    Look,
    Trace,
    Values,
    segments,
)
from reportgen.render.charts.readouts import readouts
from reportgen.render.charts.shapes import Area, Shape, inset_shapes, rectangle, shapes_of
from reportgen.render.charts.svg import Attributes, Box, Label, restyled
from reportgen.render.charts.ticks import ticks
from reportgen.render.wording import one_line, shortened

WIDTH = 360
_LETTER_WIDTH = 7
_LABEL_HEIGHT = 18
_STYLE = {"svg.hashsalt": "reportgen", "path.simplify_threshold": 0.25}


@contextmanager
def own_style() -> Iterator[None]:
    """Set aside whatever the user's matplotlibrc says, and restore it afterwards."""
    defaults: Any = matplotlib.rcParamsDefault
    style: Any = {name: defaults[name] for name in defaults if name != "backend"} | _STYLE
    with matplotlib.rc_context(style):
        yield


def draw(chart: Chart) -> str:
    """Draw a chart and return its SVG. Call this within `own_style`."""
    svg_figure = _SvgFigure(chart.height)
    widest = max((len(text) for _, text in _y_ticks(chart.y, chart.height)), default=0)
    left = 8 + _LETTER_WIDTH * max(widest, 3) + (_LABEL_HEIGHT if chart.y.label else 0)
    bottom = 22 + (_LABEL_HEIGHT if chart.x.label else 0)
    frame = Bbox.from_extents(left, bottom, WIDTH - 14, chart.height - 6)
    panel = _Panel(svg_figure, frame, chart.x, chart.y)
    panel.add_axes()
    panel.add(*shapes_of(chart.marks))
    inset = _add_inset(panel, chart, chart.inset) if chart.inset else None

    def places(x: Values, y: Values) -> NDArray[np.float64]:
        """Find where points are drawn. Those beyond a zoomed chart are in its inset."""
        found = panel.places(x, y)
        return np.where(np.isnan(found), inset.places(x, y), found) if inset else found

    return svg_figure.svg(readouts(chart, places))


def _add_inset(zoomed: "_Panel", chart: Chart, inset: Inset) -> "_Panel":
    frame = zoomed.frame
    width, height = frame.width * INSET_REACH, frame.height * INSET_REACH
    left = frame.x1 - width if inset.side == "right" else frame.x0 + 4
    backdrop = Bbox.from_bounds(left, frame.y0 + 4, width - 4, height - 4)
    zoomed.svg_figure.add(
        PathPatch(rectangle(*backdrop.intervalx, *backdrop.intervaly)), "backdrop"
    )
    within = Bbox.from_extents(
        backdrop.x0 + 30, backdrop.y0 + 21, backdrop.x1 - 10, backdrop.y1 - 9
    )
    panel = _Panel(zoomed.svg_figure, within, inset.x, inset.y)
    below, above = inset_shapes(chart)
    panel.add(*below)
    panel.add_axes()
    panel.add(*above)
    return panel


def _along(axis: Axis, values: Values) -> NDArray[np.float64]:
    """Turn values into distances along an axis, in any unit."""
    plain = np.array(values, dtype=float)
    if axis.knee is not None:
        return np.asarray(np.arcsinh(plain / axis.knee))
    return np.log10(plain) if axis.scale == "log" else plain


def _y_ticks(axis: Axis, height: float) -> list[tuple[float, str]]:
    return ticks(axis, max(3, int(height / 40)))


class _SvgFigure:
    """Wraps a figure measured in points, and remembers the classes that each artist is to have."""

    def __init__(self, height: int) -> None:
        self.height = height
        self.figure = Figure(figsize=(WIDTH / 72, height / 72), dpi=72, frameon=False)
        self._layers: list[Attributes | Label] = []

    def add(self, artist: Artist, classes: str, clip: Bbox | None = None, **data: str) -> None:
        artist.set_gid(f"mark-{len(self._layers)}")
        artist.set_zorder(1)
        artist.set_transform(IdentityTransform())
        self.figure.add_artist(artist)
        box = Box(clip.x0, self.height - clip.y1, clip.width, clip.height) if clip else None
        self._layers.append(Attributes(classes, box, data))

    def write(self, label: Label) -> None:
        """Add a label whose place is measured from the bottom, as matplotlib's are."""
        self._layers.append(label._replace(y=self.height - label.y))

    def svg(self, readings: str) -> str:
        output = io.StringIO()
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        canvas: Any = FigureCanvasSVG(self.figure)
        canvas.print_svg(output, metadata=unsigned)
        return restyled(output.getvalue(), self._layers, WIDTH, self.height, readings)


class _Panel:
    """Draws a pair of axes, and the marks between them, on part of a figure."""

    def __init__(self, svg_figure: _SvgFigure, frame: Bbox, x: Axis, y: Axis) -> None:
        self.svg_figure, self.frame, self._x, self._y = svg_figure, frame, x, y
        corners = np.c_[_along(x, [x.low, x.high]), _along(y, [y.low, y.high])]
        self._transform = BboxTransform(Bbox(corners), frame)

    def _points(self, x: Values, y: Values) -> NDArray[np.float64]:
        return self._transform.transform(np.c_[_along(self._x, x), _along(self._y, y)])

    def places(self, x: Values, y: Values) -> NDArray[np.float64]:
        """Find where points are in the SVG, from its top left; NaN if they are out of sight."""
        points, room = self._points(x, y), self.frame.padded(0.5)
        points[~((points >= room.min) & (points <= room.max)).all(axis=1)] = np.nan
        points[:, 1] = self.svg_figure.height - points[:, 1]
        return points

    def add_axes(self) -> None:
        x, y, frame, write = self._x, self._y, self.frame, self.svg_figure.write
        x_ticks = ticks(x, int(frame.width / 45))
        if (
            x.names is None
            and sum(len(text) + 1 for _, text in x_ticks) > frame.width / _LETTER_WIDTH
        ):
            x_ticks = x_ticks[::2]
        y_ticks = _y_ticks(y, self.svg_figure.height)
        grid = [(at, at, y.low, y.high) for at, _ in x_ticks if x.names is None]
        grid += [(x.low, x.high, at, at) for at, _ in y_ticks if y.names is None]
        self.add(segments(grid, Look("grid")))
        self.add(Trace([x.low, x.low, x.high], [y.high, y.low, y.low], Look("axis"), 1.0))
        for at, text in x_ticks:
            write(Label(self._points([at], [0])[0, 0], frame.y0 - 14, text, "middle", "tick"))
        for at, text in y_ticks:
            write(Label(frame.x0 - 5, self._points([x.low], [at])[0, 1] - 3.6, text, "end", "tick"))
        middle_x, middle_y = frame.get_points().mean(axis=0)
        if x.label:
            write(Label(middle_x, 6, shortened(one_line(x.label), 46), "middle", "label"))
        if y.label:
            text = shortened(one_line(y.label), 34)
            write(Label(11, middle_y, text, "middle", "label", is_upright=True))

    def add(self, *shapes: Shape) -> None:
        for shape in shapes:
            match shape:
                case Trace():
                    self._add_trace(shape)
                case Dots():
                    self._add_dots(shape)
                case Area():
                    self._add_area(shape)
                case Cursor():
                    self._add_cursor(shape)

    def _clip(self, points: NDArray[np.float64]) -> Bbox | None:
        room = self.frame.padded(0.5)
        return self.frame if ((points < room.min) | (points > room.max)).any() else None

    def _add_trace(self, trace: Trace) -> None:
        points = self._points(trace.x, trace.y)
        style: Any = "steps-pre" if trace.is_stepped else "default"
        line = Line2D(*points.T, linewidth=trace.width, drawstyle=style)
        classes = f"line {trace.look.colour} {trace.look.dash}"
        self.svg_figure.add(line, classes, self._clip(points), series=trace.series)

    def _add_dots(self, dots: Dots) -> None:
        # A line of no length with round ends is a dot, and many of them are one short path.
        points = self._points(dots.x, dots.y)
        points = points[((points >= self.frame.min) & (points <= self.frame.max)).all(axis=1)]
        if len(points):
            codes = [Path.MOVETO, Path.LINETO] * len(points)
            path = Path(points.repeat(2, axis=0), codes)
            path.should_simplify = False
            patch = PathPatch(path, linewidth=dots.size, alpha=dots.opacity)
            self.svg_figure.add(patch, f"dots {dots.colour}", series=dots.series)

    def _add_area(self, area: Area) -> None:
        points = self._points(*np.transpose(area.outline.vertices))
        patch = PathPatch(Path(points, area.outline.codes), linewidth=0, alpha=area.opacity)
        classes = f"area {area.colour} crisp" if area.is_crisp else f"area {area.colour}"
        self.svg_figure.add(patch, classes, self._clip(points), series=area.series)

    def _add_cursor(self, cursor: Cursor) -> None:
        (x_scale, _, x_shift), (_, y_scale, y_shift), _ = self._transform.get_matrix()
        mapping = (x_scale, x_shift, -y_scale, self.svg_figure.height - y_shift)
        if cursor.is_line:
            points = self._points([cursor.x] * 2, [self._y.low, self._y.high])
        else:  # Far out of sight while it is undefined.
            points = self._points([cursor.x] * 2, [-9 if cursor.y is None else cursor.y] * 2)
        self.svg_figure.add(
            PathPatch(Path(points), linewidth=1 if cursor.is_line else 9),
            "line ink" if cursor.is_line else "dots ink",
            self.frame.padded(3),
            cursor=cursor.name,
            mapping=" ".join(f"{factor:.8g}" for factor in mapping),
        )
