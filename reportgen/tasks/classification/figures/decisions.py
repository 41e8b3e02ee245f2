"""Draws what acting on a classifier is worth: its decision curve, and its cost by threshold."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from reportgen.render.blocks import Figure, Key
from reportgen.render.charts.chart import (
    REFERENCE,
    Chart,
    Dots,
    Look,
    Mark,
    Trace,
    axis_around,
    reference,
    unit_axis,
)
from reportgen.render.views import ModelView
from reportgen.render.wording import exact, joined
from reportgen.results.notation import number
from reportgen.tasks.classification.figures.slider import threshold_axis, threshold_field
from reportgen.tasks.classification.results import ClassArrays, Sweep

_EVERY_ROW = Look("ink", "dotted")
_BELOW_ZERO = 0.2
"""How far the axis of net benefit reaches below 0, as a share of its top."""


class _Benefits(NamedTuple):
    """Holds one model's net benefit at each threshold below 1."""

    model: ModelView
    prevalence: float
    thresholds: list[float]
    values: list[float]

    @property
    def leads(self) -> list[float]:
        """Say at each threshold how far it is above the better of flagging all rows and none."""
        return [
            value - max(0.0, _of_every_row(self.prevalence, threshold))
            for threshold, value in zip(self.thresholds, self.values, strict=True)
        ]

    @property
    def best_run(self) -> list[float]:
        """List the run of thresholds over which it leads those two the most; empty if none."""
        pairs = zip(self.thresholds, self.leads, strict=True)
        runs = [list(run) for leads, run in groupby(pairs, lambda pair: pair[1] > 1e-9) if leads]
        best = max(runs, key=lambda run: sum(lead for _, lead in run), default=[])
        return [threshold for threshold, _ in best]


def _net_benefit(hits: float, alarms: float, threshold: float) -> float:
    return hits - alarms * threshold / (1 - threshold)


def _of_every_row(prevalence: float, threshold: float) -> float:
    return _net_benefit(prevalence, 1 - prevalence, threshold)


def _benefits(model: ModelView) -> _Benefits | None:
    sweep = model.arrays.part(ClassArrays).sweep
    if sweep is None or sweep.scale != "probability" or not (sweep.positives and sweep.negatives):
        return None
    total = sweep.positives + sweep.negatives
    stops = zip(sweep.thresholds, sweep.true_positives, sweep.false_positives, strict=True)
    values = {
        cut: _net_benefit(hits, alarms, cut) / total for cut, hits, alarms in stops if cut < 1
    }
    return (
        _Benefits(model, sweep.positives / total, [*values], [*values.values()]) if values else None
    )


def decision_curve(models: Sequence[ModelView]) -> Figure | None:
    """Draw the net benefit of the models that give probabilities, beside that of using none."""
    curves = [curve for model in models if (curve := _benefits(model))]
    if not curves:
        return None
    prevalence = curves[0].prevalence
    useful = (threshold for curve in curves for threshold in curve.best_run)
    reach = min(1.0, max(2 * prevalence, 1.25 * max(useful, default=0.0)))
    steps = [min(0.999, reach * step / 50) for step in range(51)]
    every_row = [_of_every_row(prevalence, step) for step in steps]
    marks: list[Mark] = [
        reference(0, reach, 0, 0),
        Trace(steps, every_row, _EVERY_ROW, 1.2, series="flag every row"),
        *(
            Trace(curve.thresholds, curve.values, curve.model.look, series=curve.model.name)
            for curve in reversed(curves)
        ),
    ]
    chart = Chart(
        unit_axis("Probability from which acting is worthwhile", 0, reach),
        unit_axis("Net benefit", -_BELOW_ZERO * prevalence, prevalence),
        marks,
    )
    legend = [curve.model.key() for curve in curves]
    legend += [Key("flag every row", _EVERY_ROW), Key("flag none", REFERENCE)]
    takeaway = f"{_where_useful(curves)} A higher net benefit is better."
    return Figure("Decision curve", models[0].dataset.rows, chart, takeaway, legend)


def _where_useful(curves: list[_Benefits]) -> str:
    """Say at which thresholds each model is of most use."""
    spans = [
        f"{curve.model.name} "
        + (f"from {exact(run[0])} to" if run[1:] else "at")
        + f" {exact(run[-1])}"
        for curve in curves
        if (run := curve.best_run)
    ]
    if spans:
        start = "A model beats flagging every row, or none, mainly at these thresholds"
        return f"{start}: {'; '.join(spans)}."
    names = joined([curve.model.name for curve in curves])
    return f"Here flagging every row, or none, is as good as {names} at every threshold."


def cost_figure(model: ModelView) -> Figure | None:
    """Draw the expected cost at each threshold."""
    sweep = model.arrays.part(ClassArrays).sweep
    if sweep is None or not sweep.costs:
        return None
    x, places = threshold_axis(sweep)
    lowest = min(range(len(places)), key=sweep.costs.__getitem__)
    marks: list[Mark] = [
        Trace(
            places, sweep.costs, model.look, series=model.name, fields=[threshold_field(sweep), "y"]
        )
    ]
    legend = [model.key()]
    takeaway = (
        f"Of the thresholds drawn, {exact(sweep.thresholds[lowest])} gives the lowest cost, "
        f"{number(sweep.costs[lowest])}{_at_operating_point(sweep)}. "
        "A threshold picked on these rows would flatter the model."
    )
    if sweep.operating is not None:
        own = sweep.thresholds.index(sweep.operating)
        marks.append(Dots([places[own]], [sweep.costs[own]], model.look.colour, 7.5, fields=()))
        legend.append(Key("operating point", Look(model.look.colour), "dot"))
    chart = Chart(x, axis_around("Expected cost", sweep.costs), marks)
    return Figure("Cost by threshold", model.dataset.rows, chart, takeaway, legend)


def _at_operating_point(sweep: Sweep) -> str:
    if sweep.operating is None:
        return ""
    cost = sweep.costs[sweep.thresholds.index(sweep.operating)]
    return f"; at the model’s {exact(sweep.operating)} it is {number(cost)}"
