"""Tabulates the labels: their scores, their mistakes and how the models compare on each."""

from collections.abc import Sequence

from reportgen.render.blocks import Cell, Column, Table
from reportgen.render.cells import (
    Ruler,
    count_cell,
    estimate_cell,
    number_cell,
    share_cell,
    text_columns,
)
from reportgen.render.views import DatasetView, ModelView
from reportgen.render.wording import count, exact
from reportgen.results.types import Count, Estimate
from reportgen.tasks.classification.results import CLASS_METRICS, ClassResults, ClassScores
from reportgen.tasks.multilabel.results import LabelResults

_MOST_MISTAKEN = 8


def scores_by_label(model: ModelView) -> dict[str, ClassScores]:
    """Return each label's scores, the commonest label first."""
    per_label = model.result.part(ClassResults).per_class
    return dict(sorted(per_label.items(), key=lambda pair: -pair[1].support))


def size_column(view: DatasetView) -> Column:
    """Make the column that says how many rows have a label."""
    return Column("Weight" if view.data.weighted else "Rows")


def models_table(view: DatasetView) -> Table:
    """Put the leading models' F1 for each label side by side."""
    by_model = [model.result.part(ClassResults).per_class for model in view.featured]
    rows = [
        [Cell(name), count_cell(scores.support)]
        + [estimate_cell(own[name].estimate("f1")) for own in by_model]
        for name, scores in scores_by_label(view.featured[0]).items()
    ]
    return Table(
        f"F1 of each label on {view.rows}, with 95% intervals; the commonest first.",
        [
            Column("Label", "text"),
            size_column(view),
            *(Column(each.name) for each in view.featured),
        ],
        rows,
    )


def labels_table(model: ModelView) -> Table:
    """List each label's scores and mistakes, with its areas and its threshold if it has them."""
    view, own = model.dataset, model.result.part(LabelResults)
    further = {
        "Missed": list(map(count_cell, own.labels_missed)),
        "Added": list(map(count_cell, own.labels_added)),
        "Average precision": list(map(number_cell, own.label_average_precision)),
        "ROC AUC": list(map(number_cell, own.label_roc_auc)),
        "Threshold": _threshold_cells(model),
    }
    further = {title: cells for title, cells in further.items() if cells}
    places = {name: place for place, name in enumerate(view.data.classes or [])}

    def row(name: str, scores: ClassScores, others: Sequence[Cell]) -> list[Cell]:
        estimates = (estimate_cell(scores.estimate(metric)) for metric in CLASS_METRICS)
        return [Cell(name), count_cell(scores.support), *estimates, *others]

    titles = [*(info.label for info in CLASS_METRICS.values()), *further]
    return Table(
        f"Each label on {view.rows}, with 95% intervals; the commonest first.",
        [Column("Label", "text"), size_column(view), *map(Column, titles)],
        [
            row(name, scores, [cells[places[name]] for cells in further.values()])
            for name, scores in scores_by_label(model).items()
        ],
        [
            row(f"{name.capitalize()} average", scores, [Cell()] * len(further))
            for name, scores in model.result.part(ClassResults).averages.items()
        ],
    )


def _threshold_cells(model: ModelView) -> list[Cell]:
    values = model.result.threshold.by_label if model.result.threshold else []
    return [Cell(exact(value), value=value) for value in values] if len(set(values)) > 1 else []


def missed_table(model: ModelView) -> Table | None:
    """List the labels that rows have, and are most often not given."""
    missed = model.result.part(LabelResults).labels_missed
    sizes = [scores.support for scores in model.result.part(ClassResults).per_class.values()]
    caption = "Missed most: rows that have the label, and are not given it."
    return _mistakes_table(model, caption, "Missed", missed, sizes)


def added_table(model: ModelView) -> Table | None:
    """List the labels that are most often given to rows that lack them."""
    own = model.result.part(LabelResults)
    sizes = [scores.support for scores in model.result.part(ClassResults).per_class.values()]
    parts = zip(sizes, own.labels_missed, own.labels_added, strict=True)
    given = [size - missed + added for size, missed, added in parts]
    caption = "Added most: rows that are given the label, and do not have it."
    return _mistakes_table(model, caption, "Added", own.labels_added, given)


def _mistakes_table(
    model: ModelView,
    caption: str,
    title: str,
    mistakes: Sequence[Count],
    wholes: Sequence[Count],
) -> Table | None:
    entries = zip(model.dataset.data.classes or [], mistakes, wholes, strict=True)
    worst = sorted((entry for entry in entries if entry[1]), key=lambda entry: -entry[1])
    own = model.result.part(LabelResults)
    ruler = Ruler([*own.labels_missed, *own.labels_added], 0)  # One scale for both tables.
    rows = [
        [
            Cell(name),
            count_cell(wrong),
            share_cell(wrong / whole, f"of {count(whole)}"),
            ruler.cell(Estimate(value=wrong, low=None, high=None), model.look.colour, is_bar=True),
        ]
        for name, wrong, whole in worst[:_MOST_MISTAKEN]
    ]
    columns = [Column("Label", "text"), Column(title), Column("Share"), Column(title, "strips")]
    return Table(caption, columns, rows) if rows else None


def swaps_table(model: ModelView) -> Table | None:
    """List the labels that are most often given in place of another."""
    rows = [
        [Cell(swap.missed), Cell(swap.added), count_cell(swap.rows)]
        for swap in model.result.part(LabelResults).label_swaps
    ]
    columns = [*text_columns("Missed", "Added"), size_column(model.dataset)]
    caption = "Taken for each other: rows on which one label is missed and another is added."
    return Table(caption, columns, rows) if rows else None
