"""Tabulates forecasts by horizon and by series, and the coverage of their intervals."""

from collections.abc import Mapping, Sequence

from reportgen.diffs.records import Change
from reportgen.render.amounts import Amount
from reportgen.render.blocks import Cell, Column, Table
from reportgen.render.cells import (
    Ruler,
    amount_cell,
    count_cell,
    estimate_cell,
    number_cell,
    share_cell,
    text_columns,
)
from reportgen.render.views import DiffView, ModelView
from reportgen.render.wording import count
from reportgen.results.types import Estimate, Subset
from reportgen.tasks.forecast.figures import shape_of
from reportgen.tasks.forecast.results import NO_INTERVAL, ForecastResults

_MOST_WORSENED = 5


def breakdown_table(model: ModelView, column: str, subsets: Mapping[str, Subset]) -> Table | None:
    """Tabulate a model's metrics at each horizon, or for each series."""
    measured = [
        name
        for name in model.dataset.data.metrics
        if any(
            name in subset.metrics and subset.metrics[name].value is not None
            for subset in subsets.values()
        )
    ]
    if not measured:
        return None
    labels = [Column(model.dataset.data.metrics[name].label) for name in measured]
    rows = [
        [
            Cell(value),
            count_cell(subset.rows),
            *(estimate_cell(subset.metrics[name]) for name in measured),
        ]
        for value, subset in subsets.items()
    ]
    caption = f"By {column}, on {model.dataset.rows}, with 95% intervals."
    return Table(caption, [Column(column, "text"), Column("Rows"), *labels], rows)


def worst_series_table(model: ModelView) -> Table | None:
    """Tabulate the series on which a model does worst, beside the naive forecast."""
    view, shape = model.dataset, shape_of(model)
    worst = model.result.part(ForecastResults).worst_series
    has_naive = any(score.naive is not None for score in worst)
    rows = [
        [Cell(score.name), count_cell(score.rows), number_cell(score.value)]
        + ([number_cell(score.naive)] if has_naive else [])
        for score in worst
    ]
    columns = [Column(shape.series_column or "", "text"), Column("Rows"), Column(view.metric_label)]
    columns += [Column("Seasonal naive", note=view.metric)] if has_naive else []
    caption = f"The worst of the {count(shape.series)} series by {view.metric}."
    return Table(caption, columns, rows) if rows else None


def series_summary(models: Sequence[ModelView]) -> Table | None:
    """Tabulate each model's worst series, and on how many it beats the naive forecast."""
    view, series = models[0].dataset, count(shape_of(models[0]).series)
    found = [(model, model.result.part(ForecastResults)) for model in models]
    rows, columns = [[model.cell()] for model in models], text_columns("Model")
    if any(own.series_ahead is not None for _, own in found):
        columns.append(Column("Beats seasonal naive", note=f"of {series} series"))
        for row, (_, own) in zip(rows, found, strict=True):
            row.append(
                number_cell(None) if own.series_ahead is None else count_cell(own.series_ahead)
            )
    if any(own.worst_series for _, own in found):
        columns += [Column("Worst series", "text"), Column(view.metric_label)]
        for row, (_, own) in zip(rows, found, strict=True):
            worst = next(iter(own.worst_series), None)
            row += [Cell(worst.name if worst else ""), number_cell(worst.value if worst else None)]
    return (
        Table(f"Each series is judged by its {view.metric}.", columns, rows)
        if columns[1:]
        else None
    )


def worsened_table(view: DiffView) -> Table | None:
    """Tabulate the series without intervals whose first metric worsened most, for each model."""
    by_model: dict[str, list[Change]] = {}
    for change in view.diff.slice_changes:
        if change.reason == NO_INTERVAL:
            by_model.setdefault(view.name(change), []).append(change)
    rows = []
    for name, changes in by_model.items():
        worse = [
            change for change in changes if change.metric == changes[0].metric and change.drop > 0
        ]
        rows += [
            [
                Cell(name, look=view.looks.get(change.model)),
                Cell(str(change.slice_value)),
                Cell(change.label),
                number_cell(change.before),
                number_cell(change.after),
            ]
            for change in sorted(worse, key=lambda change: -change.drop)[:_MOST_WORSENED]
        ]
    columns = [
        *text_columns("Model", "Series", "Metric"),
        Column(view.diff.old),
        Column(view.diff.new),
    ]
    caption = "These have no intervals, and among many series some always worsen by chance."
    return Table(caption, columns, rows) if rows else None


def intervals_table(models: Sequence[ModelView]) -> Table | None:
    """Tabulate how often each model's intervals hold the actual value."""
    scores = [
        (model, score) for model in models for score in model.result.part(ForecastResults).intervals
    ]
    rows = []
    for model, score in scores:
        ends = [
            end
            for _, each in scores
            for end in (each.level, each.coverage.low, each.coverage.high, each.coverage.value)
        ]
        rows.append(
            [
                model.cell(),
                share_cell(score.level),
                Ruler(ends, score.level).cell(score.coverage, model.look.colour),
                _estimated_share(score.coverage),
                share_cell(score.below),
                share_cell(score.above),
                number_cell(score.width),
            ]
        )
    columns = [
        Column("Model", "text"),
        Column("Level"),
        Column("Coverage", "strips", "line: the level"),
        *map(Column, ("Within", "Below", "Above", "Mean width")),
    ]
    caption = "The share of actual values within each forecast interval, with its own 95% interval."
    return Table(caption, columns, rows) if rows else None


def quantiles_table(model: ModelView) -> Table | None:
    """Tabulate the share of actual values at or below each of a model's quantiles."""
    rows = [
        [Cell(f"{score.level:g}", value=score.level), _estimated_share(score.share)]
        for score in model.result.part(ForecastResults).quantiles
    ]
    caption = "The share of actual values at or below each quantile, with 95% intervals."
    return (
        Table(caption, [Column("Quantile", "text"), Column("At or below")], rows) if rows else None
    )


def _estimated_share(share: Estimate) -> Cell:
    amount = Amount(share.value or 0, share.low, share.high, style="share")
    return amount_cell(amount, share.reason)
