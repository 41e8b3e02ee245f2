"""Writes out what a reader can read off a chart, for the page's script to show.

Each text is made here from the values in the marks. The script only finds the nearest point.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
from msgspec import json
from numpy.typing import NDArray

from reportgen.render.charts.chart import FAINT, LOG_SCALE, Axis, Boxes, Chart, Dots, Trace, Values
from reportgen.render.charts.fields import Field, Style
from reportgen.render.wording import count, exact, one_line
from reportgen.results.notation import number

Places = Callable[[Values, Values], NDArray[np.float64]]
"""Finds where points are in the picture, or gives NaN."""
_Readable = Trace | Dots | Boxes
_LINE_POINTS, _FEWEST_LINE_POINTS = 1500, 6
"""The points that a chart's coloured lines share, as do its faint ones; and each line's least."""
_USUAL_DIGITS, _STORED_DIGITS = 3, 6


def readouts(chart: Chart, places: Places) -> str:
    """Write a chart's readings as JSON, with an entry for each mark that has any.

    An entry has the series, the colour, the points' coordinates in half units of the picture, and
    then each field as its label and its texts. A box has a second pair of coordinates. To keep
    pages small, a text that has come before is given as its number among the distinct texts.
    """
    seen: dict[str, int] = {}

    def brief(text: str) -> str | int:
        if text in seen:
            return seen[text]
        seen[text] = len(seen)
        return one_line(text)

    entries = []
    for mark, most in _readable(chart):
        fields = [
            _axis_field(chart, mark, field) if isinstance(field, str) else field
            for field in mark.fields
        ]
        coordinates = _coordinates(mark, places)
        is_told = np.array([value is not None for value in fields[0].values], dtype=bool)
        kept = np.flatnonzero(is_told & ~np.isnan(coordinates).any(axis=1))
        if len(kept) > most:
            kept = kept[np.linspace(0, len(kept) - 1, most).round().astype(int)]
        if len(kept):
            colour = mark.look.colour if isinstance(mark, Trace) else mark.colour
            halves = (2 * coordinates[kept]).round().astype(int).T.tolist()
            entry = [brief(mark.series), brief(colour), halves]
            for field in fields:
                entry.append([brief(text) for text in (field.label, *_texts(field, kept.tolist()))])
            entries.append(entry)
    return json.encode(entries).decode()


def _readable(chart: Chart) -> Iterator[tuple[_Readable, int]]:
    """Yield the marks that are read, each with the most points that it may give."""
    marks = [mark for mark in chart.marks if isinstance(mark, _Readable) and mark.fields]
    are_faint = [mark.look == FAINT for mark in marks if isinstance(mark, Trace)]
    lines = {is_faint: are_faint.count(is_faint) for is_faint in (False, True)}
    for mark in marks:
        if isinstance(mark, Trace):
            yield mark, max(_FEWEST_LINE_POINTS, _LINE_POINTS // lines[mark.look == FAINT])
        else:
            yield mark, len(mark.corners if isinstance(mark, Boxes) else mark.x)


def _sides(boxes: Boxes) -> list[list[float]]:
    """List the lefts, the rights, the bottoms and the tops."""
    return [[corners[side] for corners in boxes.corners] for side in range(4)]


def _coordinates(mark: _Readable, places: Places) -> NDArray[np.float64]:
    if not isinstance(mark, Boxes):
        return places(mark.x, mark.y)
    left, right, bottom, top = _sides(mark)
    return np.hstack([places(left, bottom), places(right, top)])


def _axis_field(chart: Chart, mark: _Readable, name: Literal["x", "y"]) -> Field:
    """Tell where each point is on an axis. A box gives its range, and a bar from 0 its end."""
    axis: Axis = getattr(chart, name)
    label = axis.label.removesuffix(LOG_SCALE)
    styles: dict[str, Style] = {"percent": "percent", "whole": "count"}
    style = styles.get(axis.scale, "number")
    values: Values
    if isinstance(mark, Boxes):
        starts, values = _sides(mark)[:2] if name == "x" else _sides(mark)[2:]
        if any(starts) and not axis.categories:
            return Field(label, starts, style, values)
    else:
        values = getattr(mark, name)
    if axis.categories:  # Marks that share a category are moved a little apart.
        return Field(label, [None if at is None else axis.categories[round(at)] for at in values])
    are_counts = style == "number" and all(isinstance(value, int) for value in values)
    return Field(label, values, "count" if are_counts else style)


def _texts(field: Field, kept: list[int]) -> list[str]:
    """Write some of a field's values, with the digits that it takes to tell them apart."""
    values = [field.values[at] for at in kept]
    if field.highs is not None:
        ends = zip(values, (field.highs[at] for at in kept), strict=True)
        return [_range(low, high, field.style) for low, high in ends]
    digits = _digits([value for value in values if isinstance(value, int | float)])
    return [
        value or "" if isinstance(value, str | None) else _text(value, field.style, digits)
        for value in values
    ]


def _digits(values: Sequence[float]) -> int:
    """Count the digits that show about a tenth of the values' span."""
    if not (span := max(values, default=0) - min(values, default=0)):
        return _USUAL_DIGITS
    needed = math.ceil(math.log10(max(map(abs, values)) / span)) + 1
    return min(max(_USUAL_DIGITS, needed), _STORED_DIGITS)


@lru_cache(maxsize=4096)
def _range(low: float | None, high: float | None, style: Style) -> str:
    if low is None or high is None:
        return ""
    if low == -math.inf:
        return f"below {exact(high)}"
    if high == math.inf:
        return f"{exact(low)} or more"
    digits = _digits([low, high])
    return f"{_text(low, style, digits)} to {_text(high, style, digits)}"


@lru_cache(maxsize=4096)
def _text(value: float, style: Style, digits: int) -> str:
    match style:
        case "percent":
            digits = _STORED_DIGITS if 0.999 < value < 1 else digits  # It must not read as 100%.
            return f"{_without_zeros(number(100 * value, digits))}%"
        case "count":
            return count(value)
        case "exact":
            return exact(value)
        case "round":
            return _without_zeros(number(value, digits))
        case "number":
            return number(value, digits)


def _without_zeros(text: str) -> str:
    """Shorten 20.0 to 20."""
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text
