"""Shows confusion matrices: tables for a few classes, a map and the commonest errors for many."""

from collections import defaultdict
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
from reportgen.render.wording import count, counted, percent, quoted
from reportgen.results.notation import answer_names
from reportgen.results.types import Count
from reportgen.tasks.classification.results import ClassResults, Confusion

Counts = Sequence[Sequence[Count]]
MOST_TABULATED_CLASSES = 15
_COMMONEST_ERRORS = 10
_MOST_READ = 2000
_MOST_MAPPED_CLASSES, _MOST_NAMED_CLASSES = 100, 16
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


def errors(counts: Confusion) -> list[tuple[Count, int, int]]:
    """List each cell off the diagonal as its count, row and column; the largest first."""
    cells = [
        (cell, actual, predicted)
        for (actual, predicted), cell in counts.items()
        if cell and actual != predicted
    ]
    return sorted(cells, key=lambda cell: -abs(cell[0]))


def _by_actual_class(counts: Confusion) -> dict[int, Count]:
    totals: dict[int, Count] = defaultdict(int)
    for (actual, _), cell in counts.items():
        totals[actual] += cell
    return totals


def confusion_blocks(model: ModelView, more: Link | None = None) -> list[Block]:
    """Show one model's confusion matrix, if it gives labels."""
    view, stored = model.dataset, model.result.part(ClassResults)
    classes, counts = view.data.classes, stored.counts
    if not counts or not classes:
        return []
    takeaway = _takeaway(classes, counts, view.data.positive, view.data.weighted)
    if invalid := sum(counts.get((actual, len(classes)), 0) for actual in range(len(classes))):
        other = quoted(answer_names(classes)[-1])
        size = percent(invalid / sum(counts.values())) if view.data.weighted else count(invalid)
        takeaway += f" Answers that are blank or no class ({size}) are under {other}."
    if view.data.weighted:
        takeaway += " Each row counts by its weight."
    elif sum(counts.values()) > sum(view.data.class_counts.values()):
        takeaway += " A row counts once for each fold that holds it out."
    if len(classes) > MOST_TABULATED_CLASSES:
        return [_map(model, classes, counts, takeaway), _commonest_errors(model, classes, counts)]
    matrix = tiles(stored.confusion or [])
    return [Matrix(model.name, view.rows, classes, matrix, takeaway, model.look, more)]


def _takeaway(
    classes: list[str], counts: Confusion, positive: str | None, is_weighted: bool
) -> str:
    def part(size: Count, whole: Count, which: str = "") -> str:
        if is_weighted:  # A total weight is no number of rows.
            return f"{percent(size / whole if whole else 0)} of the {which}rows"
        return f"{count(size)} of {count(whole)} {which}rows"

    wrong, total = errors(counts), sum(counts.values())
    if not wrong:
        return "Every row is classified correctly."
    if positive is not None:
        yes = classes.index(positive)
        no, totals = 1 - yes, _by_actual_class(counts)
        missed = part(totals[yes] - counts.get((yes, yes), 0), totals[yes], f"{quoted(positive)} ")
        flagged = part(counts.get((no, yes), 0), totals[no], "other ")
        return f"Misses {missed}, and wrongly flags {flagged}."
    summary = f"Gets {part(sum(cell[0] for cell in wrong), total)} wrong"
    size, actual, predicted = wrong[0]
    if predicted == len(classes):
        return f"{summary}."
    how_often = percent(size / total) if is_weighted else counted(size, "row")
    return (
        f"{summary}. Most often, it mistakes {quoted(classes[actual])} for "
        f"{quoted(classes[predicted])} ({how_often})."
    )


def _mapped_classes(classes: int, counts: Confusion) -> list[int]:
    """Choose every class or, where cells would be too small to see, those most often confused."""
    if classes <= _MOST_MAPPED_CLASSES:
        return list(range(classes))
    confused = [index for _, *pair in errors(counts) for index in pair if index < classes]
    return list(dict.fromkeys([*confused, *range(classes)]))[:_MOST_NAMED_CLASSES]


def _map(model: ModelView, classes: list[str], counts: Confusion, takeaway: str) -> Figure:
    right: dict[tuple[int, int], int] = {}
    wrong: dict[tuple[int, int], int] = {}
    sizes: dict[tuple[int, int], tuple[Count, float]] = {}
    names = answer_names(classes)
    shown, totals = _mapped_classes(len(classes), counts), _by_actual_class(counts)
    answers = [*shown, *{answer for _, answer in counts if answer == len(classes)}]
    for row, actual in enumerate(shown):
        for column, predicted in enumerate(answers):
            if cell := counts.get((actual, predicted)):
                sizes[column, row] = cell, (share := cell / totals[actual])
                level = sum(share > step for step in (0.05, 0.2, 0.5))
                (right if actual == predicted else wrong)[column, row] = level
    edges = [place - 0.5 for place in range(len(shown) + 1)]
    across = [place - 0.5 for place in range(len(answers) + 1)]
    x_label = "Predicted class, in the same order"
    if len(across) > len(edges):
        x_label = f"Predicted class, then {quoted(names[-1])}"
    chart = Chart(
        Axis(x_label, across[0], across[-1], names=[]),
        names_down("Actual class", [classes[index] for index in shown], _MOST_NAMED_CLASSES),
        [
            *shaded_cells(right, across, edges, "right", _OPACITIES, "correct"),
            *shaded_cells(wrong, across, edges, "wrong", _OPACITIES, "wrong"),
            _readable_cells(model, [names[index] for index in answers], sizes),
        ],
        height=320,
    )
    legend = [Key("correct", Look("right"), "box"), Key("wrong", Look("wrong"), "box")]
    rows = f"{model.dataset.rows}; stronger is a larger share of the actual class"
    if len(shown) < len(classes):
        rows = f"the {len(shown)} classes of the commonest errors, {rows}"
    return Figure(model.name, rows, chart, takeaway, legend)


def _readable_cells(
    model: ModelView, answers: list[str], sizes: dict[tuple[int, int], tuple[Count, float]]
) -> Dots:
    """Mark the cells to be read, from each one's count and share. Of very many, the largest are."""
    largest = nlargest(_MOST_READ, sizes, lambda cell: (cell[0] == cell[1], sizes[cell][0]))
    cells = sorted(largest, key=lambda cell: cell[::-1])
    size = "Weight" if model.dataset.data.weighted else "Count"
    fields: Fields = [
        "y",
        Field("Predicted class", [answers[x] for x, _ in cells]),
        Field(size, [sizes[cell][0] for cell in cells], "count"),
        Field("Share of the actual class", [sizes[cell][1] for cell in cells], "percent"),
    ]
    return Dots([x for x, _ in cells], [y for _, y in cells], "ink", 0, fields=fields)


def _commonest_errors(model: ModelView, classes: list[str], counts: Confusion) -> Table:
    rows, totals = [], _by_actual_class(counts)
    for size, actual, predicted in errors(counts)[:_COMMONEST_ERRORS]:
        share = size / totals[actual]
        pair = [Cell(classes[actual]), Cell(answer_names(classes)[predicted])]
        rows.append([*pair, count_cell(size), share_cell(share)])
    return Table(
        f"The commonest errors of {model.name}, on {model.dataset.rows}.",
        [*text_columns("Actual", "Predicted"), Column("Count"), Column("Share of class")],
        rows,
    )
