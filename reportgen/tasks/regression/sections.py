"""Places a regressor's figures on the pages."""

from reportgen.render.blocks import Figure, Section, section, side_by_side
from reportgen.render.sections import OverlaySide, TaskSections, each_featured
from reportgen.render.views import DatasetView, ModelView
from reportgen.render.wording import quoted
from reportgen.results.notation import number
from reportgen.tasks.regression import figures
from reportgen.tasks.regression.meanings import MEANINGS


class RegressionSections(TaskSections):
    """Shows predictions and residuals."""

    task = "regression"
    meanings = MEANINGS
    label = "Regression"

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Draw the leading models' predictions, and their residuals."""
        predicted = [figures.predicted_figure(model) for model in view.featured]
        residuals = [figures.residuals_figure(model) for model in view.featured]
        return {
            "predictions": section("Predicted against actual", *each_featured(view, predicted)),
            "residuals": section("Residuals", *each_featured(view, residuals)),
        }

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Draw one model's predictions and residuals together."""
        drawn = [
            figures.predicted_figure(model),
            figures.residuals_figure(model),
            figures.residual_spread_figure(model),
        ]
        return {"predictions": section("Predictions and residuals", side_by_side(drawn))}

    def card_sentences(self, model: ModelView) -> list[str]:
        """Say how far off it usually is, if the report has the mean absolute error."""
        data = model.dataset.data
        errors = (
            model.result.metrics[name].value
            for name, info in data.metrics.items()
            if info.definition == "mae"
        )
        if (error := next(errors, None)) is None:
            return []
        return [f"Its predictions of {quoted(data.target)} are off by {number(error)} on average."]

    def overlays(self, old: OverlaySide, new: OverlaySide) -> list[Figure]:
        """Draw the old and the new residuals."""
        figure = figures.residual_overlay(old, new)
        return [figure] if figure else []
