"""Builds the tables about one model that every task has."""

from reportgen.render.blocks import Block, Cell, Column, Folded, Paragraph, Table, present
from reportgen.render.cells import (
    count_cell,
    metric_cells,
    metric_columns,
    number_cell,
    text_columns,
)
from reportgen.render.pages.score_tables import fold_cell, other_rows
from reportgen.render.views import ModelView
from reportgen.render.wording import joined, p_value
from reportgen.results.notation import DASH, number
from reportgen.results.types import FoldScores

_ORIGINS = {
    "trained": "Trained for this report.",
    "file": "Fitted elsewhere, and evaluated as it is.",
    "function": "A function, called on the rows; nothing was trained.",
    "predictions": "Its predictions were made elsewhere; nothing was trained.",
    "constant": "A baseline: a simple rule that does not look at the features.",
}


def scores_table(model: ModelView) -> Table:
    """Tabulate the model's metrics on each set of rows."""
    view, result = model.dataset, model.result
    names = view.data.metrics
    rows = [[Cell(view.rows), *metric_cells(view.data, result.metrics)]]
    for label, subset in other_rows(model).items():
        rows.append(
            [Cell(label, view.counted(subset.rows)), *metric_cells(view.data, subset.metrics)]
        )
    if result.noise and result.noise.spread:
        deviations = (number_cell(result.noise.spread.get(name)) for name in names)
        rows.append(
            [Cell("Training noise", f"SD over {result.noise.trainings} seeds"), *deviations]
        )
    if result.cv:
        folds = [result.cv.get(name) for name in names]
        rows.append([Cell("Cross-validation", view.over_folds), *map(fold_cell, folds)])
        trained = [scores.train if scores else None for scores in folds]
        if any(score is not None for score in trained):
            rows.append([Cell("The folds’ training rows", "mean"), *map(_training_cell, trained)])
    if result.train:
        rows.append(
            [Cell("Training rows"), *(_training_cell(result.train.get(name)) for name in names)]
        )
    return Table(
        f"Scores, with 95% intervals{view.of_positive}.",
        [Column("Scored on", "text"), *metric_columns(view.data)],
        [],
        footer=rows,
    )


def standing_evidence(model: ModelView) -> Paragraph | None:
    """Give the evidence for the model's standing, for a reader who wants it."""
    view, standing = model.dataset, model.result.standing
    if standing.p_value is None:
        return None
    statistic = ""
    if standing.statistic is not None:
        statistic = f", from a test statistic of {number(standing.statistic)}"
    return Paragraph(
        f"The p-value of its difference from {view.data.leader} on {view.ranking_rows} is "
        f"{p_value(standing.p_value)}{statistic}."
    )


def folds_detail(model: ModelView) -> Folded | None:
    """Tabulate the model's metrics in each fold."""
    data, scores = model.dataset.data, model.result.cv
    columns = [scores[name] for name in data.metrics if name in scores]
    if len(columns) < len(data.metrics) or not all(column.folds for column in columns):
        return None
    rows = [
        [count_cell(fold + 1)] + [_fold_cell(column, fold) for column in columns]
        for fold in range(len(columns[0].folds))
    ]
    return Folded("Each fold", [Table("", [Column("Fold", "text"), *metric_columns(data)], rows)])


def _fold_cell(scores: FoldScores, fold: int) -> Cell:
    return number_cell(scores.folds[fold], scores.reason if scores.folds[fold] is None else None)


def _training_cell(score: float | None) -> Cell:
    return number_cell(score, "no score on the training rows" if score is None else None)


def pipeline_blocks(model: ModelView) -> list[Block]:
    """Say where the model comes from, and list its steps."""
    steps = model.result.pipeline
    has_columns = any(step.columns for step in steps)
    rows = [
        [
            Cell(step.name),
            Cell(", ".join(f"{name}={value}" for name, value in step.params.items()) or DASH),
            *([Cell(joined(step.columns, 12) or "all")] if has_columns else []),
        ]
        for step in steps
    ]
    labels = [
        "Step",
        "Fixed parameters that differ from the defaults",
        *(["Columns"] if has_columns else []),
    ]
    origin, content = _ORIGINS[model.result.source], model.result.content
    if content is not None:
        origin += f" The hash of its file or code starts with {content[:12]}."
    if order := model.result.column_order:
        origin += f" It knows no column names, and got them in this order: {', '.join(order)}."
    table = Table("", text_columns(*labels), [], footer=rows)
    return present(Paragraph(origin), table if rows else None)
