"""Draws the curves of each of many classes, and tabulates their areas."""

from reportgen.render.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Folded,
    Table,
    present,
    side_by_side,
)
from reportgen.render.cells import number_cell, share_cell
from reportgen.render.charts.chart import CLASS_COLOURS, FAINT
from reportgen.render.views import ModelView, class_looks
from reportgen.render.wording import counted, quoted
from reportgen.tasks.classification.figures.roc import KINDS, CurveKind, NamedCurves, curves_figure
from reportgen.tasks.classification.results import ClassArrays

_MOST_NAMED, _WEAKEST_NAMED = 2 * CLASS_COLOURS, 5


def class_curves(model: ModelView, is_table_open: bool) -> list[Block]:
    """Show both kinds of curve for each class, and under them the table that picks one out."""
    if not (entries := _entries(model)):
        return []
    table: Block = _areas_table(model, entries)
    if not is_table_open or len(entries) > _MOST_NAMED:
        table = Folded(f"The areas of {counted(len(entries), 'class', 'classes')}", [table])
    return present(side_by_side(class_figures(model, "each class against the rest")), table)


def class_figures(model: ModelView, which: str) -> list[Figure]:
    """Draw both kinds of curve for the classes that have any, which `which` describes."""
    entries = _entries(model)
    return [_figure(kind, model, entries, which) for kind in KINDS if entries]


def _entries(model: ModelView) -> list[NamedCurves]:
    ranking, looks = model.arrays.part(ClassArrays).ranking, class_looks(model)
    weakest = sorted(ranking, key=lambda name: ranking[name].average_precision)[:_WEAKEST_NAMED]
    named = ranking if len(ranking) <= _MOST_NAMED else weakest
    return [
        NamedCurves(name, looks[name] if name in named else FAINT, curves)
        for name, curves in ranking.items()
    ]


def _figure(kind: CurveKind, model: ModelView, entries: list[NamedCurves], which: str) -> Figure:
    entries = [entry._replace(name=quoted(entry.name)) for entry in entries]
    others = [entry for entry in entries if entry.look == FAINT]
    rows = f"{model.name}, {which}, {model.dataset.rows}"
    if others:
        rows += "; those of lowest average precision are named"
    named = [entry for entry in entries if entry.look != FAINT]
    return curves_figure(kind, rows, named, others, model.dataset.data.class_word)


def _areas_table(model: ModelView, entries: list[NamedCurves]) -> Table:
    rows = [
        [
            Cell(entry.name, look=entry.look, series=quoted(entry.name)),
            *(number_cell(kind.area(entry.curves)) for kind in KINDS),
            share_cell(entry.curves.prevalence),
        ]
        for entry in entries
    ]
    columns = [Column("Class", "text"), *(Column(kind.area_label) for kind in KINDS)]
    return Table(
        f"The areas under the curves of {model.name}, on {model.dataset.rows}. "
        "Guessing gives a ROC AUC of 0.5, and an average precision of the class’s share.",
        [*columns, Column("Share of rows")],
        rows,
    )
