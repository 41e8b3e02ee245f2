"""Draws learning curves and validation curves, with their bands."""

from collections.abc import Sequence

from reportgen.analyses.curves.results import Curve, CurveResults, LearningCurve, ValidationCurve
from reportgen.render.blocks import Block, Figure, Key, Paragraph, Section, section, side_by_side
from reportgen.render.charts.chart import (
    Axis,
    Band,
    Chart,
    Dots,
    Look,
    Mark,
    Trace,
    Values,
    axis_around,
    names_across,
)
from reportgen.render.charts.fields import Field, Fields
from reportgen.render.sections import Sections, each_featured
from reportgen.render.views import DatasetView, ModelView
from reportgen.render.wording import because, count, setting

_MOST_DOTS = 25
_TRAINING = Look("grey", "dashed")


class CurveSections(Sections):
    """Adds the curves to the report's page and to each model's."""

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Draw the leading models' curves."""
        learning = each_featured(view, _learning_figures(view.featured))
        validation = [figure for model in view.featured for figure in _validation_figures(model)]
        return {
            "learning": section("Learning curves", *learning),
            "validation": section("Validation curves", side_by_side(validation)),
        }

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Draw one model's curves together."""
        by_kind = {"learning": _learning_figures([model]), "validation": _validation_figures(model)}
        kinds = " and ".join(kind for kind, figures in by_kind.items() if figures)
        figures = side_by_side([*by_kind["learning"], *by_kind["validation"]])
        return {"learning": section(f"{kinds.capitalize()} curves", figures)}


def _learning_figures(models: Sequence[ModelView]) -> list[Block]:
    """Draw some models' learning curves on one scale, to be compared."""
    curves = [
        (model, curve)
        for model in models
        if (curve := model.result.part(CurveResults).learning_curve)
    ]
    ends = [end for _, curve in curves for end in _band_ends(curve)]
    return [
        _learning_figure(model, curve, axis_around(model.dataset.metric_label, *ends))
        for model, curve in curves
    ]


def _learning_figure(model: ModelView, curve: LearningCurve, y: Axis) -> Block:
    scored = [place for place, score in enumerate(curve.validation) if score is not None]
    if not scored:
        return Paragraph(because(f"{model.name} has no learning curve", curve.reason))
    first, last = scored[0], scored[-1]
    score = model.dataset.score
    takeaway = (
        f"From {count(curve.sizes[first])} to {model.dataset.counted(curve.sizes[last])}, "
        f"{model.dataset.metric} goes from {score(curve.validation[first])} to "
        f"{score(curve.validation[last])}, against {score(curve.train[last])} in training."
    )
    x = axis_around(f"Training {model.dataset.data.row_names[1]}", curve.sizes)
    x = Axis(x.label, x.low, x.high, "whole")
    return _figure(model, f"{model.name} by training size", curve, curve.sizes, (x, y), takeaway)


def _validation_figures(model: ModelView) -> list[Block]:
    curves = model.result.part(CurveResults).validation_curves
    return [_validation_figure(model, name, curve) for name, curve in curves.items()]


def _validation_figure(model: ModelView, parameter: str, curve: ValidationCurve) -> Block:
    view = model.dataset
    title = f"{model.name} by {parameter}"
    best = view.best(curve.validation)
    if best is None:
        return Paragraph(because(f"{title} has no curve", curve.reason))
    places, x = _parameter_axis(parameter, curve.values)
    best_value = setting(curve.values[curve.validation.index(best)])
    takeaway = (
        f"{view.metric_label} is best, at {view.score(best)}, with {parameter} = {best_value}."
    )
    y = axis_around(view.metric_label, *_band_ends(curve))
    return _figure(model, title, curve, places, (x, y), takeaway)


def _parameter_axis(label: str, values: Sequence[object]) -> tuple[Sequence[float], Axis]:
    numbers = [
        value for value in values if isinstance(value, int | float) and type(value) is not bool
    ]
    if len(numbers) < len(values):
        names = [setting(value) for value in values]
        return range(len(values)), names_across(label, names)
    low, high = min(numbers), max(numbers)
    median = sorted(numbers)[(len(numbers) - 1) // 2]
    if low > 0 and high >= 50 * low and median < high / 5:
        margin = (high / low) ** 0.05
        return numbers, Axis(label, low / margin, high * margin, "log")
    axis = axis_around(label, numbers)
    is_whole = all(isinstance(value, int) for value in numbers)
    return numbers, Axis(label, axis.low, axis.high, "whole" if is_whole else "linear")


def _figure(
    model: ModelView,
    title: str,
    curve: Curve,
    x: Sequence[float],
    axes: tuple[Axis, Axis],
    takeaway: str,
) -> Figure:
    order = sorted(range(len(x)), key=x.__getitem__)

    def ordered(values: Values) -> Values:
        return [values[place] for place in order]

    view, own = model.dataset, Look(model.look.colour)
    has_folds = view.data.scored_on != "in-sample"
    train_low, train_high, low, high = map(ordered, _band_ends(curve))
    places, scores = ordered(x), ordered(curve.validation)
    name = "validation" if has_folds else ""
    x_field = Field(axes[0].label, places, "count" if axes[0].scale == "whole" else "exact")

    def fields(spreads: Values) -> Fields:
        spread = [Field("SD over the folds", ordered(spreads))] if has_folds else []
        return ["x" if axes[0].categories else x_field, "y", *spread]

    marks: list[Mark] = []
    if has_folds:
        marks += [
            Band(places, train_low, train_high, _TRAINING.colour, series="training"),
            Band(places, low, high, own.colour, series=name),
            Trace(
                places,
                ordered(curve.train),
                _TRAINING,
                1.4,
                series="training",
                fields=fields(curve.train_std),
            ),
        ]
    if has_folds and len(x) == 1:
        marks.append(Dots(places, curve.train, _TRAINING.colour, series="training", fields=()))
    marks.append(Trace(places, scores, own, series=name, fields=fields(curve.validation_std)))
    if len(x) <= _MOST_DOTS:
        marks.append(Dots(places, scores, own.colour, series=name, fields=()))
    return Figure(
        title,
        view.over_folds if has_folds else view.rows,
        Chart(*axes, marks),
        f"{takeaway} {because('Some points are missing', curve.reason)}"
        if curve.reason
        else takeaway,
        [Key("validation", own), Key("training", _TRAINING)] if has_folds else [],
    )


def _band_ends(curve: Curve) -> list[Values]:
    return [
        [
            None if mean is None else mean + side * (spread or 0.0)
            for mean, spread in zip(means, spreads, strict=True)
        ]
        for means, spreads in (
            (curve.train, curve.train_std),
            (curve.validation, curve.validation_std),
        )
        for side in (-1, 1)
    ]
