"""Shows confusion matrices: tables for a few classes, a map and the commonest errors for many."""

from collections.abc import Sequence
from heapq import nlargest

from reportgen.render.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Key,
    Link,
    Matrix,
    Table,
    Tile,
    side_by_side,
)
from reportgen.render.cells import count_cell, share_cell, text_columns
from reportgen.render.charts.bins import shaded_cells
from reportgen.render.charts.chart import Axis, Chart, Dots, Look, names_down
from reportgen.render.charts.fields import Field, Fields
from reportgen.render.views import ModelView
from reportgen.render.wording import count, percent, quoted
from reportgen.results.notation import answer_names
from reportgen.results.types import Count
from reportgen.tasks.classification.results import ClassResults

Counts = Sequence[Sequence[Count]]
MOST_TABULATED_CLASSES = 15
_COMMONEST_ERRORS = 10
_MOST_READ = 2000
_OPACITIES = (0.3, 0.5, 0.75, 1.0)


def tiles(counts: Counts) -> list[list[Tile]]:
    """Turn counts into tiles, shaded by their share of the actual class."""

    def tile(cell: Count, total: Count, is_good: bool) -> Tile:
        share = cell / total if total else 0.0
        # The root keeps rare errors visible.
        shade = round(0.15 + 0.85 * share**0.5, 2) if cell else 0.0
        return Tile(count(cell), percent(share) if cell else "", shade, is_good)

    return [
        [tile(cell, total, actual == predicted) for predicted, cell in enumerate(row)]
        for actual, (row, total) in enumerate(zip(counts, map(sum, counts), strict=True))
    ]


def arranged(matrices: Sequence[Block], classes: int) -> list[Block | None]:
    """Put as many matrices side by side as their width allows."""
    if classes > MOST_TABULATED_CLASSES:
        return [side_by_side(matrices, across=2)]
    return [side_by_side(matrices, 3 if classes <= 4 else 2)] if classes <= 8 else [*matrices]


def errors(counts: Counts) -> list[tuple[Count, int, int]]:
    """List each cell off the diagonal as its count, row and column; the largest first."""
    cells = [
        (cell, actual, predicted)
        for actual, row in enumerate(counts)
        for predicted, cell in enumerate(row)
        if cell and actual != predicted
    ]
    return sorted(cells, key=lambda cell: -abs(cell[0]))


def confusion_blocks(model: ModelView, more: Link | None = None) -> list[Block]:
    """Show one model's confusion matrix, if it gives labels."""
    view, counts = model.dataset, model.result.part(ClassResults).confusion
    classes = view.data.classes
    if not counts or not classes:
        return []
    takeaway = _takeaway(classes, counts, view.data.positive)
    if invalid := sum(sum(row[len(classes) :]) for row in counts):
        other = quoted(answer_names(classes)[-1])
        takeaway += f" Answers that are blank or no class ({count(invalid)}) are under {other}."
    if view.data.weighted:
        takeaway += " Each row counts by its weight."
    elif sum(map(sum, counts)) > sum(view.data.class_counts.values()):
        takeaway += " A row counts once for each fold that holds it out."
    if len(classes) > MOST_TABULATED_CLASSES:
        return [_map(model, classes, counts, takeaway), _commonest_errors(model, classes, counts)]
    return [Matrix(model.name, view.rows, classes, tiles(counts), takeaway, model.look, more)]


def _takeaway(classes: list[str], counts: Counts, positive: str | None) -> str:
    wrong = errors(counts)
    if not wrong:
        return "Every row is classified correctly."
    if positive is not None:
        yes = classes.index(positive)
        no = 1 - yes
        return (
            f"Misses {count(sum(counts[yes]) - counts[yes][yes])} of {count(sum(counts[yes]))} "
            f"{quoted(positive)} rows, and wrongly flags {count(counts[no][yes])} "
            f"of the other {count(sum(counts[no]))}."
        )
    summary = (
        f"Gets {count(sum(cell[0] for cell in wrong))} of {count(sum(map(sum, counts)))} wrong"
    )
    size, actual, predicted = wrong[0]
    if predicted == len(classes):
        return f"{summary}."
    return (
        f"{summary}; the commonest error ({count(size)}) takes {quoted(classes[actual])} "
        f"for {quoted(classes[predicted])}."
    )


def _map(model: ModelView, classes: list[str], counts: Counts, takeaway: str) -> Figure:
    right: dict[tuple[int, int], int] = {}
    wrong: dict[tuple[int, int], int] = {}
    for actual, row in enumerate(counts):
        total = sum(row)
        for predicted, cell in enumerate(row):
            if cell:
                level = sum(cell / total > step for step in (0.05, 0.2, 0.5))
                (right if actual == predicted else wrong)[predicted, actual] = level
    edges = [place - 0.5 for place in range(len(classes) + 1)]
    across = [place - 0.5 for place in range(len(counts[0]) + 1)]
    x_label = "Predicted class, in the same order"
    if len(across) > len(edges):
        x_label = f"Predicted class, then {quoted(answer_names(classes)[-1])}"
    chart = Chart(
        Axis(x_label, across[0], across[-1], names=[]),
        names_down("Actual class", classes, 16),
        [
            *shaded_cells(right, across, edges, "right", _OPACITIES, "correct"),
            *shaded_cells(wrong, across, edges, "wrong", _OPACITIES, "wrong"),
            _readable_cells(model, classes, counts, [*right, *wrong]),
        ],
        height=320,
    )
    legend = [Key("correct", Look("right"), "box"), Key("wrong", Look("wrong"), "box")]
    rows = f"{model.dataset.rows}; stronger is a larger share of the actual class"
    return Figure(model.name, rows, chart, takeaway, legend)


def _readable_cells(
    model: ModelView, classes: list[str], counts: Counts, cells: list[tuple[int, int]]
) -> Dots:
    """Mark the cells, given by column and row, to be read. Of very many, the largest are."""
    largest = nlargest(
        _MOST_READ, cells, lambda cell: (cell[0] == cell[1], counts[cell[1]][cell[0]])
    )
    cells = sorted(largest, key=lambda cell: cell[::-1])
    sizes, totals, answers = (
        [counts[y][x] for x, y in cells],
        list(map(sum, counts)),
        answer_names(classes),
    )
    fields: Fields = [
        "y",
        Field("Predicted class", [answers[x] for x, _ in cells]),
        Field("Weight" if model.dataset.data.weighted else "Count", sizes, "count"),
        Field("Share of the actual class", [counts[y][x] / totals[y] for x, y in cells], "percent"),
    ]
    return Dots([x for x, _ in cells], [y for _, y in cells], "ink", 0, fields=fields)


def _commonest_errors(model: ModelView, classes: list[str], counts: Counts) -> Table:
    rows = []
    for size, actual, predicted in errors(counts)[:_COMMONEST_ERRORS]:
        share = size / sum(counts[actual])
        pair = [Cell(classes[actual]), Cell(answer_names(classes)[predicted])]
        rows.append([*pair, count_cell(size), share_cell(share)])
    return Table(
        f"The commonest errors of {model.name}, on {model.dataset.rows}.",
        [*text_columns("Actual", "Predicted"), Column("Count"), Column("Share of class")],
        rows,
    )
