"""Makes a chart of the dots or bars that a table shows in one of its columns."""

from itertools import takewhile

from reportgen.render.blocks import Figure, Key, Table
from reportgen.render.charts.chart import (
    INK,
    REFERENCE,
    Boxes,
    Chart,
    Dots,
    Look,
    Mark,
    axis_around,
    names_down,
    reference,
    segments,
)

_MOST_ROWS = 50


def strips_figure(table: Table, title: str, reference_label: str) -> Figure | None:
    """Chart a table's strips, a line for each row; None if it has none."""
    rows = [(row, cell.strip) for row in table.rows for cell in row if cell.strip]
    if not rows:
        return None
    caption = table.caption + (f" The first {_MOST_ROWS} rows." if rows[_MOST_ROWS:] else "")
    rows, marks, values = rows[:_MOST_ROWS], list[Mark](), list[float | None]()
    start = rows[0][1].numbers.reference
    for place, (_, strip) in enumerate(rows):
        value, low, high, _ = strip.numbers
        values += strip.numbers
        if strip.is_bar:
            marks.append(Boxes([(start or 0, value, place - 0.32, place + 0.32)], strip.colour))
        if low is not None and high is not None:
            look = INK if strip.is_bar else Look(strip.colour)
            marks.append(segments([(low, high, place, place)], look, 1.5))
        if not strip.is_bar:
            marks.append(Dots([value], [place], strip.colour, 7))
    legend = [Key(reference_label, REFERENCE)] if reference_label and start is not None else []
    if start is not None:
        marks.insert(0, reference(start, start, -0.5, len(rows) - 0.5))
    # A model names its row alone; a candidate of a search has a column for each parameter.
    texts = list(takewhile(lambda column: column.holds == "text", table.columns))
    count = 1 if rows[0][0][0].look else max(1, len(texts))
    names = names_down(
        ", ".join(column.label for column in table.columns[:count]),
        [", ".join(cell.text for cell in row[:count]) for row, _ in rows],
        _MOST_ROWS,
    )
    chart = Chart(axis_around(table.strips_label, values), names, marks, 90 + 18 * len(rows))
    return Figure(title, caption, chart, "", legend)
