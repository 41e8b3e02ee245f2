"""Builds the threshold slider, and the figures that it moves."""

from collections.abc import Callable
from math import log10
from statistics import median

from reportgen.render.blocks import Figure, Key, Matrix, Slider, Stop, present
from reportgen.render.charts.chart import (
    INK,
    LOG_SCALE,
    TALL,
    Axis,
    Chart,
    Cursor,
    Look,
    Mark,
    Trace,
    axis_around,
    unit_axis,
)
from reportgen.render.charts.fields import Field, Fields
from reportgen.render.views import ModelView
from reportgen.render.wording import SCALE_LABELS, exact, percent, quoted
from reportgen.results.notation import number
from reportgen.results.types import Count
from reportgen.tasks.classification.figures.confusion import tiles
from reportgen.tasks.classification.figures.roc import (
    KINDS,
    BinaryCounts,
    curves_figure,
    positive_curves,
    share,
)
from reportgen.tasks.classification.results import ClassArrays, ClassResults, Sweep

_TUNED_ON = {
    "train": "the training rows",
    "validation": "the validation rows",
    "folds": "folds of the training rows",
    "test": "the test rows’ scores, without their labels,",
    None: "",
}
_CROWDED = 0.1
_SCORES: dict[str, Callable[[BinaryCounts], float | None]] = {
    "Precision": lambda outcome: outcome.precision,
    "Recall": lambda outcome: outcome.recall,
    "F1": lambda outcome: share(
        2 * outcome.hits, outcome.positives + outcome.hits + outcome.false_alarms
    ),
    "Specificity": lambda outcome: share(outcome.rejections, outcome.negatives),
    "Accuracy": lambda outcome: share(outcome.hits + outcome.rejections, sum(outcome)),
}


def threshold_rule(model: ModelView) -> str:
    """Say how the model's labels come about."""
    threshold = model.result.threshold
    if threshold is None:
        if model.result.part(ClassResults).confusion is None:
            return "The model gives scores but no labels, so no threshold is reported."
        is_stored = model.result.source == "predictions"
        whose = "the stored answers" if is_stored else "the model’s own answers"
        return f"The spec sets no threshold, so the report scores {whose}."
    rule = (
        f"Rows are called {quoted(model.dataset.data.positive)} at a "
        f"{SCALE_LABELS[threshold.scale].lower()} of {exact(threshold.value)} or more"
    )
    if threshold.goal is None:
        return f"{rule}."
    return f"{rule}, tuned on {_TUNED_ON[threshold.tuned_on]} for {threshold.goal}."


def slider(model: ModelView) -> Slider | None:
    """Build the slider, with a stop for each threshold of the sweep."""
    sweep, view = model.arrays.part(ClassArrays).sweep, model.dataset
    if sweep is None or not sweep.thresholds or not view.data.classes:
        return None
    invalid = sweep.invalid_positives, sweep.invalid_negatives
    positives, negatives = sweep.positives - invalid[0], sweep.negatives - invalid[1]
    outcomes = [  # Weighted counts are rounded, so a difference could fall below 0.
        BinaryCounts(hits, max(positives - hits, 0), alarms, max(negatives - alarms, 0), *invalid)
        for hits, alarms in zip(sweep.true_positives, sweep.false_positives, strict=True)
    ]
    is_positive_first = view.data.classes[0] == view.data.positive
    x, places = threshold_axis(sweep)
    readings = {name: [number(score(each)) for each in outcomes] for name, score in _SCORES.items()}
    readings["Flagged"] = [_percent_flagged(outcome) for outcome in outcomes]
    if sweep.costs:
        readings["Cost"] = [number(cost) for cost in sweep.costs]
    stops = [
        Stop(
            exact(threshold),
            [tile for row in tiles(_counts(outcome, is_positive_first)) for tile in row],
            [column[at] for column in readings.values()],
            {"threshold": (log10(places[at]) if x.scale == "log" else places[at], None)}
            | {kind.name: _rounded(*kind.point(outcome)) for kind in KINDS},
        )
        for at, (threshold, outcome) in enumerate(zip(sweep.thresholds, outcomes, strict=True))
    ]
    start = len(stops) // 2 if sweep.operating is None else sweep.thresholds.index(sweep.operating)
    figures = [_trade_off(model, sweep, outcomes, start)]
    if entry := positive_curves(model):
        figures += [
            curves_figure(
                kind,
                view.rows,
                [entry._replace(outcome=None)],
                cursor=Cursor(kind.name, *stops[start].cursors[kind.name]),
            )
            for kind in KINDS
        ]
    counts = tiles(_counts(outcomes[start], is_positive_first))
    return Slider(
        f"Call a row {quoted(view.data.positive)} from a {SCALE_LABELS[sweep.scale].lower()} of",
        stops,
        start,
        list(readings),
        Matrix("At this threshold", view.rows, view.data.classes, counts, ""),
        present(*figures),
    )


def threshold_axis(sweep: Sweep) -> tuple[Axis, list[float]]:
    """Make the axis of thresholds, and place each. It is logarithmic if they crowd near 0."""
    label, thresholds = f"{SCALE_LABELS[sweep.scale]} threshold", sweep.thresholds
    if sweep.scale != "probability" or not 0 < median(thresholds) < _CROWDED * thresholds[-1]:
        return axis_around(label, thresholds), thresholds
    least = next(threshold for threshold in thresholds if threshold > 0) / 1.5
    axis = Axis(label + LOG_SCALE, least / 1.2, thresholds[-1] * 1.2, "log")
    return axis, [max(threshold, least) for threshold in thresholds]


def threshold_field(sweep: Sweep) -> Field:
    """Make the field of the thresholds, of which 0 is drawn a little higher on a log scale."""
    return Field(f"{SCALE_LABELS[sweep.scale]} threshold", sweep.thresholds, "exact")


def _percent_flagged(outcome: BinaryCounts) -> str:
    """Write the share of rows that are flagged, with its digits even where it is tiny."""
    flagged = share(outcome.hits + outcome.false_alarms, sum(outcome)) or 0.0
    return f"{number(flagged * 100, 2)}%" if 0 < flagged < 0.01 else percent(flagged)


def _rounded(x: float, y: float | None) -> tuple[float, float | None]:
    return round(x, 4), None if y is None else round(y, 4)


def _counts(outcome: BinaryCounts, is_positive_first: bool) -> list[list[Count]]:
    hits, misses, false_alarms, rejections, of_positives, of_negatives = outcome
    rows = [[rejections, false_alarms, of_negatives], [misses, hits, of_positives]]
    if is_positive_first:
        rows = [[hits, misses, of_positives], [false_alarms, rejections, of_negatives]]
    return rows if of_positives or of_negatives else [row[:2] for row in rows]


def _trade_off(model: ModelView, sweep: Sweep, outcomes: list[BinaryCounts], start: int) -> Figure:
    looks = {
        "Precision": Look("ink", "dotted"),
        "Recall": Look("grey", "dashed"),
        "F1": Look(model.look.colour),
    }
    scores = {name: [_SCORES[name](outcome) for outcome in outcomes] for name in looks}
    x, places = threshold_axis(sweep)
    fields: Fields = [threshold_field(sweep), *(Field(name, scores[name]) for name in looks)]
    marks: list[Mark] = [
        Trace(places, scores[name], looks[name], series=name, fields=fields) for name in looks
    ]
    marks.append(Cursor("threshold", places[start], None, is_line=True))
    best = max(range(len(outcomes)), key=lambda place: scores["F1"][place] or 0.0)
    takeaway = (
        f"Of the thresholds drawn, {exact(sweep.thresholds[best])} gives the best F1, "
        f"{number(scores['F1'][best])}; a threshold picked on these rows would flatter the model."
    )
    chart = Chart(x, unit_axis("Score"), marks, height=TALL)
    legend = [*(Key(name, look) for name, look in looks.items()), Key("threshold", INK)]
    return Figure("By threshold", model.dataset.rows, chart, takeaway, legend)
