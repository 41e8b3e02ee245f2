"""What a reader can read off a figure, as it is written into the page."""

import numpy as np
import pytest
from render.reading import AWKWARD_NAMES, assert_every_figure_is_read, readouts_in
from sklearn.metrics import confusion_matrix

import reportgen
from reportgen.render.charts.bins import histogram_marks
from reportgen.render.charts.chart import (
    FAINT,
    INK,
    Axis,
    Boxes,
    Chart,
    Dots,
    Trace,
    axis_around,
    axis_with_knee,
    names_across,
    reference,
)
from reportgen.render.charts.drawing import draw, own_style

SHARE = Axis("Share", 0, 1, "percent")


def read(x, y, *marks):
    with own_style():
        (points,) = readouts_in(draw(Chart(x, y, marks)))
    return [tuple(point.values()) for point in points]


def test_every_figure_of_reports_diffs_histories_and_the_index_is_read(site):
    assert_every_figure_is_read(site)


def test_a_plain_mark_is_read_by_its_axes_without_its_gaps_or_any_guide():
    names = [f"the long name of day {day}" for day in range(40)]
    line = Trace([0, 1, 37.1, 39], [0.2, None, 0.99996, 7], INK, series="a")
    assert read(names_across("Day", names), SHARE, reference(0, 39, 0, 1), line) == [
        (names[0], "20%", "a"),
        (names[37], "99.996%", "a"),
    ]
    assert read(axis_around("x", [0, 9]), SHARE, Boxes([(2.5, 4.5, 0, 0.5)], "ink")) == [
        ("2.50 to 4.50", "50%", "")
    ]


def test_values_on_bent_and_narrow_axes_are_their_own():
    x, y = [-250.0, 0.0123, 98765.4], [1.0001, 1.0004, 1.0009]
    assert read(axis_with_knee("x", 0.01, x), axis_around("y", y), Dots(x, y, "ink")) == [
        ("−250", "1.0001", ""),
        ("0.0123", "1.0004", ""),
        ("98,800", "1.0009", ""),
    ]


def test_a_bin_is_a_range_and_those_that_hold_outliers_are_open():
    marks = histogram_marks([0, 0.5, 1, 1.5], [0.25, 0, 0.75], "ink", "x", has_outliers=True)
    assert read(axis_around("x", [0, 1.5]), SHARE, *marks) == [
        ("below 0.5", "25%", ""),
        ("0.5 to 1", "0%", ""),
        ("1 or more", "75%", ""),
    ]


def test_many_lines_each_keep_a_few_true_points():
    x = np.linspace(0, 1, 101).tolist()
    points = read(
        Axis("x", 0, 1, "percent"), SHARE, *(Trace(x, x, FAINT, series=f"s{n}") for n in range(300))
    )
    assert len({series for *_, series in points}) == 300 and len(points) <= 6 * 300
    assert all(across == up for across, up, _ in points)


def test_the_cells_of_a_map_of_many_classes_are_scikit_learns():
    names = [*AWKWARD_NAMES, 'it\'s "odd" & </svg>', *map(str, range(10))]
    random = np.random.default_rng(0)
    y = random.choice(names, 500)
    guess = np.where(random.random(500) < 0.7, y, random.choice(names, 500))
    charts = readouts_in(reportgen.evaluate({"predicted": guess}, None, y, jobs=1).html())
    cells = next(points for points in charts if "Actual class" in points[0])
    counts = confusion_matrix(y, guess, labels=names)
    assert {(cell["Actual class"], cell["Predicted class"]): cell["Count"] for cell in cells} == {
        (names[row], names[column]): str(counts[row, column]) for row, column in np.argwhere(counts)
    }
    for cell in cells:
        share = int(cell["Count"]) / np.sum(y == cell["Actual class"])
        assert float(cell["Share of the actual class"][:-1]) == pytest.approx(100 * share, abs=0.06)
