"""Draws the curves of each of many classes, and tabulates their areas."""

from math import ceil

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
from reportgen.render.charts.chart import CLASS_COLOURS, FAINT, nth_class_look
from reportgen.render.views import ModelView, class_looks
from reportgen.render.wording import counted, quoted
from reportgen.tasks.classification.figures.roc import (
    KINDS,
    CurveKind,
    NamedCurves,
    compare_areas,
    curves_figure,
)
from reportgen.tasks.classification.results import MOST_CLASSES_IN_FULL, ClassArrays

_MOST_NAMED, _WEAKEST_NAMED = 2 * CLASS_COLOURS, 5
_MOST_DRAWN, _SAMPLED = 100, 50


def class_curves(model: ModelView, is_table_open: bool) -> list[Block]:
    """Show both kinds of curve for each class, and under them the table that picks one out."""
    if not (entries := _entries(model)):
        return []
    summary = f"The areas of {counted(len(entries), 'class', 'classes')}"
    if len(entries) > MOST_CLASSES_IN_FULL:
        summary = f"The areas of the {MOST_CLASSES_IN_FULL} classes of lowest average precision"
        entries = _weakest_first(entries)[:MOST_CLASSES_IN_FULL]
    table: Block = _areas_table(model, entries, {entry.name for entry in _drawn(_entries(model))})
    if not is_table_open or len(entries) > _MOST_NAMED:
        table = Folded(summary, [table])
    return present(side_by_side(class_figures(model, "each class against the rest")), table)


def class_figures(model: ModelView, which: str) -> list[Figure]:
    """Draw both kinds of curve for the classes that have any, which `which` describes."""
    entries = _entries(model)
    return [_figure(kind, model, entries, which) for kind in KINDS if entries]


def _entries(model: ModelView) -> list[NamedCurves]:
    ranking, looks = model.arrays.part(ClassArrays).ranking, class_looks(model)
    if len(ranking) > _MOST_NAMED:  # Their own looks repeat, so the few that are named get others.
        weakest = sorted(ranking, key=lambda name: ranking[name].average_precision)[:_WEAKEST_NAMED]
        looks = {name: nth_class_look(rank) for rank, name in enumerate(weakest)}
    return [NamedCurves(name, looks.get(name, FAINT), curves) for name, curves in ranking.items()]


def _weakest_first(entries: list[NamedCurves]) -> list[NamedCurves]:
    return sorted(entries, key=lambda entry: entry.curves.average_precision)


def _drawn(entries: list[NamedCurves]) -> list[NamedCurves]:
    """Keep all or, of very many, those that are named and others from weakest to strongest."""
    if len(entries) <= _MOST_DRAWN:
        return entries
    ordered = _weakest_first(entries)
    stride = ceil(len(ordered) / _SAMPLED)
    return ordered[:_WEAKEST_NAMED] + ordered[: _WEAKEST_NAMED - 1 : -stride]


def _figure(kind: CurveKind, model: ModelView, entries: list[NamedCurves], which: str) -> Figure:
    entries = [entry._replace(name=quoted(entry.name)) for entry in entries]
    drawn = _drawn(entries)
    others = [entry for entry in drawn if entry.look == FAINT]
    rows = f"{model.name}, {which}, {model.dataset.rows}"
    if others:
        rows += "; those of lowest average precision are named"
    if len(drawn) < len(entries):
        rows += f", and the others are an even sample of all {len(entries):,}"
    named, noun = [entry for entry in drawn if entry.look != FAINT], model.dataset.data.class_word
    return curves_figure(kind, rows, named, others, noun, takeaway=compare_areas(kind, entries))


def _areas_table(model: ModelView, entries: list[NamedCurves], drawn: set[str]) -> Table:
    rows = [
        [
            Cell(entry.name, look=entry.look, series=quoted(entry.name))
            if entry.name in drawn
            else Cell(entry.name),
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
