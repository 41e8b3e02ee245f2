"""Shows a classifier before and after a change: its curves and its confusion matrix."""

from collections import defaultdict
from collections.abc import Sequence

from reportgen.diffs.records import Change
from reportgen.render.blocks import Block, Cell, Column, Figure, Matrix, Table, Tile
from reportgen.render.cells import text_columns
from reportgen.render.sections import OverlaySide
from reportgen.render.views import DiffView
from reportgen.render.wording import count, signed
from reportgen.results.notation import answer_names, with_minus
from reportgen.results.types import Count
from reportgen.tasks.classification.figures.confusion import MOST_TABULATED_CLASSES, errors
from reportgen.tasks.classification.figures.roc import (
    KINDS,
    CurveKind,
    NamedCurves,
    area_writer,
    curves_figure,
    finding_words,
    positive_curves,
)
from reportgen.tasks.classification.results import (
    ClassArrays,
    Confusion,
    ConfusionChange,
    confusion_of,
)

_LARGEST_MOVES = 10


def curve_overlays(old: OverlaySide, new: OverlaySide) -> list[Figure]:
    """Draw both sides' curves for the positive class or, among many, the one that matters most."""
    before, after = (side.model.arrays.part(ClassArrays).ranking for side in (old, new))
    # A class of two rows moves far by chance, so each move is weighed against its class's noise.
    moves = {
        name: abs(curves.average_precision - before[name].average_precision)
        * curves.prevalence**0.5
        for name, curves in after.items()
        if name in before
    }
    if not moves:
        return []
    name, why = _class_to_show(moves, new.changes)
    entries = []
    for side, curves in ((new, after[name]), (old, before[name])):
        marked = positive_curves(side.model)
        entries.append(
            NamedCurves(side.name, side.look, curves, marked.outcome if marked else None)
        )
    rows = finding_words(name, new.model.dataset) + (f"; {why}" if len(moves) > 1 else "")
    return [
        curves_figure(kind, rows, entries, takeaway=old_to_new(kind, *reversed(entries)))
        for kind in KINDS
    ]


def _class_to_show(moves: dict[str, float], changes: Sequence[Change]) -> tuple[str, str]:
    """Choose a class that the diff calls worse, or else better, or else the one that moved most."""
    for verdict in ("worse", "better"):
        sizes = {
            change.class_name: abs(change.drop)
            for change in sorted(changes, key=lambda change: abs(change.drop))
            if change.verdict == verdict and change.class_name and change.class_name in moves
        }
        if sizes:
            why = f"the class that is {verdict}"
            if len(sizes) > 1:
                why = f"of {len(sizes)} classes that are {verdict}, it moved most"
            return max(sizes, key=sizes.__getitem__), why
    return max(moves, key=moves.__getitem__), "the class that moved most for its size"


def old_to_new(kind: CurveKind, old: NamedCurves, new: NamedCurves) -> str:
    """Say how the area under a curve went from the old side to the new."""
    was, now = (area_writer(kind, [old, new])(kind.area(side.curves)) for side in (old, new))
    if was == now:
        return f"{kind.area_label} is {now} on both sides."
    return f"{kind.area_label} goes from {was} for {old.name} to {now} for {new.name}."


def _in_rows(counts: Confusion, rows: int) -> Confusion:
    """Scale a matrix so that it adds up to the rows, however often or heavily each was counted."""
    total = sum(counts.values())
    if not rows or total in (0, rows):
        return counts
    return {cell: round(size * rows / total, 1) for cell, size in counts.items()}


def _count(rows: Count) -> str:
    """Write a number of rows that may be a mean, with one decimal while it is small."""
    return count(rows) if abs(rows) >= 100 else with_minus(f"{round(rows, 1) + 0:g}")


def confusion_change(view: DiffView, change: ConfusionChange) -> Block:
    """Show how each cell of a confusion matrix moved or, of many classes, those that moved most."""
    classes = change.classes
    stored = [
        confusion_of(change.before, change.before_cells),
        confusion_of(change.after, change.after_cells),
    ]
    before, after = (defaultdict(int, _in_rows(side, change.rows)) for side in stored)
    is_scaled = [before, after] != stored
    moves = {cell: round(after[cell] - before[cell], 1) for cell in sorted(before | after)}
    title = view.name(change)
    was, now = (_count(sum(cell[0] for cell in errors(side))) for side in (before, after))
    takeaway = f"Errors go from {was} to {now}."
    if change.weighted:
        takeaway += f" Rows count by their weights, scaled to add up to {count(change.rows)}."
    elif is_scaled:
        takeaway += " Counts are of rows, on average over the folds that hold each out."
    if len(classes) > MOST_TABULATED_CLASSES:
        rows = [
            [Cell(classes[row]), Cell(answer_names(classes)[column])]
            + [Cell(_count(side[row, column]), value=side[row, column]) for side in (before, after)]
            + [Cell(signed(move, _count), value=move)]
            for move, row, column in errors(moves)[:_LARGEST_MOVES]
        ]
        numbers = map(Column, (view.diff.old, view.diff.new, "Change"))
        caption = f"The errors of {title} that moved most. {takeaway}"
        return Table(caption, [*text_columns("Actual", "Predicted"), *numbers], rows)
    largest = max(map(abs, moves.values())) or 1

    def tile(row: int, column: int) -> Tile:
        move = moves.get((row, column), 0)
        note = f"{_count(before[row, column])} → {_count(after[row, column])}" if move else ""
        shade = round((abs(move) / largest) ** 0.5, 2)
        return Tile(signed(move, _count), note, shade, (move > 0) == (row == column))

    columns = range(len(change.after[0]))
    tiles = [[tile(row, column) for column in columns] for row in range(len(classes))]
    return Matrix(
        title,
        "new minus old; blue is for the better",
        classes,
        tiles,
        takeaway,
        view.looks.get(change.model),
    )
