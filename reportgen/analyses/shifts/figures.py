"""Draws one column's old profile against its new one."""

from reportgen.analyses.shifts.profile_sizes import least_changes
from reportgen.analyses.shifts.results import Profile, Shift
from reportgen.render.blocks import Figure, Key
from reportgen.render.charts.chart import (
    GREY,
    Axis,
    Boxes,
    Chart,
    Dots,
    Look,
    Mark,
    Trace,
    axis_around,
    names_down,
)
from reportgen.render.charts.fields import Field, Fields
from reportgen.render.wording import exact

_NEW = Look("ink")
_MOST_BARS, _FAR_LARGER = 6, 5
_LEAST_GAPS = 0.005
_WIDE_RANGE = 50
"""Positive values that span more than this ratio get a log scale."""


def shift_figure(shift: Shift, old: str, new: str, rows: str) -> Figure | None:
    """Draw a shift, if it kept its profiles. `old` and `new` name the two sides."""
    before, after = shift.before, shift.after
    if before is None or after is None:
        return None
    has_lines = len({*before.cuts, *after.cuts}) > 1 and before.cuts and after.cuts
    if has_lines and not shift.what.startswith("empty cells"):
        chart, keys = (
            _cumulative(shift.column, before, after, (old, new)),
            [Key(old, GREY), Key(new, _NEW)],
        )
    elif (bars := _bars(before, after, (old, new))) is not None:
        chart, keys = bars, [Key(old, GREY, "box"), Key(new, _NEW, "box")]
    else:
        return None
    return Figure(
        f"Shift in {shift.column}", rows, chart, f"{shift.what[0].upper()}{shift.what[1:]}.", keys
    )


def _cumulative(column: str, before: Profile, after: Profile, series: tuple[str, str]) -> Chart:
    label = f"Length of {column}" if after.kind == "lengths" else column
    axis, cuts = axis_around(label, before.cuts, after.cuts), [*before.cuts, *after.cuts]
    if 0 < _WIDE_RANGE * min(cuts) < max(cuts):
        axis = Axis(label, min(cuts) / 1.3, max(cuts) * 1.3, "log")
    marks: list[Mark] = []
    for profile, look, name in zip((before, after), (GREY, _NEW), series, strict=True):
        cuts_read = [
            f"{exact(cut)}, included" if is_inclusive else exact(cut)
            for cut, is_inclusive in profile.places
        ]
        marks += [
            Trace(
                profile.cuts,
                profile.under,
                look,
                series=name,
                fields=[Field(label, cuts_read), "y"],
            ),
            Dots(profile.cuts, profile.under, look.colour, 3.0, series=name, fields=()),
        ]
    return Chart(axis, Axis("Share of rows below", -0.025, 1.025, "percent"), marks)


def _bars(before: Profile, after: Profile, series: tuple[str, str]) -> Chart | None:
    """Draw the shares of the categories that moved most, of all the others, and of gaps."""
    changes = least_changes(before, after)
    # A share that a side does not name is only bounded, which will do beside a far larger one.
    known = [
        name
        for name, pair in changes.items()
        if all(name in side.shares or not side.others for side in (before, after))
        or max(pair) > _FAR_LARGER * min(pair)
    ]
    names = sorted(known, key=lambda name: -abs(changes[name][1] - changes[name][0]))[:_MOST_BARS]
    rest = "(others)" if names else "(filled)"
    sides = []
    for at, side in enumerate((before, after)):
        shares = [changes[name][at] for name in names]
        sides.append(
            [share * (1 - side.gaps) for share in (*shares, 1 - sum(shares))] + [side.gaps]
        )
    rows = [
        row
        for at, row in enumerate(zip([*names, rest, "(empty)"], *sides, strict=True))
        if at < len(names) or max(row[1:]) >= _LEAST_GAPS
    ]
    if len(rows) < 2:
        return None
    marks = []
    for column, profile, top, look in ((1, before, -0.38, GREY), (2, after, 0.02, _NEW)):
        # What a side does not name is only bounded, and so then is the rest.
        bounds = {
            name: "or less" for name in names if name not in profile.shares and profile.others
        }
        bounds |= {rest: "or more"} if bounds else {}
        fields: Fields = ["y", "x", Field("", [bounds.get(row[0]) for row in rows])]
        corners = [(0, row[column], at + top, at + top + 0.36) for at, row in enumerate(rows)]
        marks.append(Boxes(corners, look.colour, series=series[column - 1], fields=fields))
    widest = max(max(row[1:]) for row in rows)
    labels = names_down("", [row[0] for row in rows], len(rows))
    return Chart(Axis("Share of rows", 0, widest * 1.05, "percent"), labels, marks)
