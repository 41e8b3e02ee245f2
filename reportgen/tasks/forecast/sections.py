"""Places the figures and tables of forecasts on the pages."""

from reportgen.render.blocks import Figure, Folded, Paragraph, Section, section, side_by_side
from reportgen.render.sections import OverlaySide, TaskSections, left_out
from reportgen.render.views import DatasetView, DiffView, ModelView
from reportgen.render.wording import count, counted, percent
from reportgen.results.types import BASELINE
from reportgen.tasks.forecast import figures, tables
from reportgen.tasks.forecast.figures import Drawn, shape_of
from reportgen.tasks.forecast.meanings import MEANINGS
from reportgen.tasks.forecast.results import ForecastResults, ShownSeries


class ForecastSections(TaskSections):
    """Shows forecasts over time, their errors by horizon and by series, and their intervals."""

    task = "forecast"
    meanings = MEANINGS
    label = "Forecasting"

    def details(self, view: DatasetView) -> str:
        """Give the size of the backtest."""
        shape = shape_of(view.models[0])
        forecasts = counted(shape.forecasts, "forecast")
        steps = counted(shape.longest_horizon, "step")
        return f"{count(shape.series)} series, {forecasts} of up to {steps}"

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Compare the leading models over time, by horizon, by series and by their intervals."""
        lines = [_drawn(model) for model in view.featured]
        with_baseline = _with_baseline(lines, view)
        grid = side_by_side([figures.total_figure(lines), figures.horizon_figure(with_baseline)])
        intervals = tables.intervals_table(view.models)
        by_series = [figures.spread_figure(with_baseline), tables.series_summary(view.featured)]
        return {
            "predictions": section("Forecasts", grid and left_out(view, len(lines)), grid),
            "series": section("By series", side_by_side(by_series)),
            "intervals": section(
                "Forecast intervals", *(view.top_first(intervals, "intervals") if intervals else [])
            ),
        }

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Show one model over time, by horizon, by series and by its intervals."""
        own, shape, line = model.result.part(ForecastResults), shape_of(model), _drawn(model)
        with_baseline = _with_baseline([line], model.dataset)
        by_horizon = tables.breakdown_table(model, shape.horizon_name, own.by_horizon)
        by_series = tables.breakdown_table(model, shape.series_column or "", own.by_series)
        quantiles = tables.quantiles_table(model)
        shown = (
            figures.path_figure(f"Series {name}", "one of the worst", [(line, path)])
            for name, path in model.result.part(ShownSeries).shown_series.items()
        )
        return {
            "predictions": section(
                "Forecasts",
                side_by_side([figures.total_figure([line]), figures.horizon_figure(with_baseline)]),
                by_horizon and Folded(f"All {len(by_horizon.rows)} horizons", [by_horizon]),
            ),
            "series": section(
                "By series",
                _against_naive(model),
                side_by_side(
                    [figures.spread_figure(with_baseline), tables.worst_series_table(model)]
                ),
                side_by_side(shown),
                by_series and Folded(f"All metrics of {len(by_series.rows)} series", [by_series]),
            ),
            "intervals": section(
                "Forecast intervals",
                tables.intervals_table([model]),
                side_by_side([figures.coverage_figure(model), figures.quantile_figure(model)]),
                quantiles and Folded(counted(len(quantiles.rows), "quantile"), [quantiles]),
            ),
        }

    def for_diff(self, view: DiffView) -> dict[str, Section]:
        """List the series that worsened most, where they have no intervals to give a verdict."""
        return {"series": section("Series that worsened most", tables.worsened_table(view))}

    def card_sentences(self, model: ModelView) -> list[str]:
        """Say how far off it is, how it does against the naive forecast, and what it covers."""
        data, sentences = model.dataset.data, []
        wape = next((name for name in data.metrics if data.metrics[name].definition == "wape"), "")
        if wape and (share := model.result.metrics[wape].value) is not None:
            sentences.append(f"Its errors add up to {percent(share)} of the actual {data.target}.")
        if against := _against_naive(model):
            sentences.append(against.text)
        for score in model.result.part(ForecastResults).intervals[-1:]:
            held = percent(score.coverage.value or 0)
            sentences.append(f"Its {percent(score.level)} intervals hold {held} of the values.")
        return sentences

    def overlays(self, old: OverlaySide, new: OverlaySide) -> list[Figure]:
        """Draw the old and the new forecasts, and their errors by horizon and by series."""
        lines = [Drawn(new.name, new.model, new.look), Drawn(old.name, old.model, old.look, True)]
        draw = (figures.total_figure, figures.horizon_figure, figures.spread_figure)
        return [figure for each in draw if (figure := each(lines))]


def _drawn(model: ModelView) -> Drawn:
    return Drawn(model.name, model, model.look)


def _with_baseline(lines: list[Drawn], view: DatasetView) -> list[Drawn]:
    baseline = view.model(BASELINE)
    return lines if baseline is None or lines[0].name == BASELINE else [*lines, _drawn(baseline)]


def _against_naive(model: ModelView) -> Paragraph | None:
    ahead = model.result.part(ForecastResults).series_ahead
    if ahead is None or model.result.source == "constant":
        return None
    return Paragraph(
        f"By {model.dataset.metric}, it beats the seasonal naive forecast on {count(ahead)} of "
        f"the {count(shape_of(model).series)} series."
    )
