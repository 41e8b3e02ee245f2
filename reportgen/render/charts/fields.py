"""Describes what a reader is told about the points of a mark."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from reportgen.results.types import Estimate

Style = Literal["number", "percent", "count", "exact", "round"]
"""A setting is 'exact', with all its digits. A bin's edge is 'round', with no zeros at its end."""


class Field(Struct, frozen=True):
    """Holds one line of a readout, such as 'Recall 0.95', for each point of a mark."""

    label: str
    values: Sequence[float | str | None]
    """None leaves the line out or, in a mark's first field, the whole point."""
    style: Style = "number"
    highs: Sequence[float | None] | None = None
    """With these, each value is the low end of a range. An infinite end is an open one."""


Fields = Sequence[Field | Literal["x", "y"]]
"""'x' and 'y' stand for a point's own place on that axis, under the axis's label."""
BOTH_AXES: Fields = ("x", "y")


def interval_field(estimates: Iterable[Estimate | None], style: Style = "number") -> Field:
    """Make the field of some estimates' intervals."""
    ends = [(each.low, each.high) if each else (None, None) for each in estimates]
    return Field("95% interval", [low for low, _ in ends], style, [high for _, high in ends])
