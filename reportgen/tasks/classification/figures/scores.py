"""Draws a classifier's scores: their spread and their calibration."""

from reportgen.render.blocks import Figure, Key
from reportgen.render.charts.bins import histogram_marks
from reportgen.render.charts.chart import (
    REFERENCE,
    Axis,
    Chart,
    Dots,
    Look,
    Mark,
    axis_around,
    reference,
    segments,
    unit_axis,
)
from reportgen.render.charts.fields import Field, Fields
from reportgen.render.views import ModelView, class_looks
from reportgen.render.wording import SCALE_LABELS, exact, percent, quoted
from reportgen.results.notation import number
from reportgen.tasks.classification.results import ClassArrays, Sweep

_NARROW = 0.3
"""Calibration bins that span less than this get axes of their own size."""


def distribution_figure(model: ModelView) -> Figure | None:
    """Draw each class's histogram of scores."""
    histogram, sweep = model.arrays.part(ClassArrays).scores, model.arrays.part(ClassArrays).sweep
    if histogram is None or sweep is None:
        return None
    looks = class_looks(model)
    shares = {
        name: [cell / total for cell in cells]
        for name, cells in histogram.counts.items()
        if (total := sum(cells))
    }
    top = max(max(heights) for heights in shares.values()) * 1.05
    label = f"{SCALE_LABELS[sweep.scale]} of {quoted(model.dataset.data.positive)}"
    marks = [
        mark
        for name, heights in shares.items()
        for mark in histogram_marks(
            histogram.edges, heights, looks[name].colour, label, name, histogram.has_outliers
        )
    ]
    legend = [Key(name, looks[name], "box") for name in shares]
    if sweep.operating is not None and histogram.edges[0] <= sweep.operating <= histogram.edges[-1]:
        marks.append(reference(sweep.operating, sweep.operating, 0, top))
        legend.append(Key("threshold", REFERENCE, note=exact(sweep.operating)))
    chart = Chart(
        axis_around(label, histogram.edges),
        Axis("Share of the class", 0, top, "percent"),
        marks,
    )
    if len(shares) == 1:
        takeaway = f"All of these rows are {quoted(next(iter(shares)))}."
    else:
        takeaway = _shares_reaching(sweep, model.dataset.data.positive)
    if histogram.has_outliers:
        takeaway += " The bins at the ends also hold the few scores beyond them."
    return Figure("Scores by class", model.dataset.rows, chart, takeaway, legend)


def _shares_reaching(sweep: Sweep, positive: str | None) -> str:
    """Say how much of each class reaches the threshold, or else the one that parts them best."""
    positives = sweep.positives - sweep.invalid_positives or 1
    negatives = sweep.negatives - sweep.invalid_negatives or 1
    counts = zip(sweep.thresholds, sweep.true_positives, sweep.false_positives, strict=True)
    shares = {cut: (hits / positives, alarms / negatives) for cut, hits, alarms in counts}
    cut = sweep.operating
    if cut is None:
        cut = max(shares, key=lambda other: abs(shares[other][0] - shares[other][1]))
    own, others = map(percent, shares[cut])
    return f"{own} of the {quoted(positive)} rows reach {exact(cut)}, and {others} of the others."


def calibration_figure(model: ModelView) -> Figure | None:
    """Draw the observed share against the stated probability, bin by bin."""
    bins = model.arrays.part(ClassArrays).calibration
    if bins is None or not bins.rows:
        return None
    colour, positive = model.look.colour, model.dataset.data.positive
    x_label = "Top probability" if positive is None else f"Probability of {quoted(positive)}"
    whiskers = zip(bins.predicted, bins.predicted, bins.low, bins.high, strict=True)
    marks: list[Mark] = [reference(0, 1, 0, 1), segments(whiskers, Look(colour))]
    for x, y, low, high, rows in zip(
        bins.predicted, bins.observed, bins.low, bins.high, bins.rows, strict=True
    ):
        size = round(4.5 + 5 * (rows / max(bins.rows)) ** 0.5, 1)
        interval = Field("95% interval", [low], highs=[high])
        fields: Fields = [
            Field(f"{x_label}, mean of a bin", [x]),
            "y",
            interval,
            Field("Predictions in the bin", [rows], "count"),
        ]
        marks.append(Dots([x], [y], colour, size, fields=fields))
    y_label = "Share correct" if positive is None else f"Share that is {quoted(positive)}"
    takeaway = (
        f"On average, its probabilities are {number(bins.error)} away from how often they come "
        "true. The nearer the dots are to the diagonal, the better."
    )
    legend = [Key("bin, with 95% interval", Look(colour), "dot"), Key("perfect", REFERENCE)]
    low, high = min(*bins.predicted, *bins.low), max(*bins.predicted, *bins.high)
    ends = (low, high) if 0 < high - low < _NARROW else (0.0, 1.0)
    chart = Chart(unit_axis(x_label, *ends), unit_axis(y_label, *ends), marks)
    return Figure("Calibration", model.dataset.rows, chart, takeaway, legend)
