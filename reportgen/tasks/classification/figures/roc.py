"""Draws how well scores rank rows: ROC, precision-recall, gain and lift."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.render.blocks import Figure, Key
from reportgen.render.charts.chart import (
    COLOURS,
    FAINT,
    INSET_REACH,
    REFERENCE,
    TALL,
    Axis,
    Chart,
    Dots,
    Inset,
    Look,
    Mark,
    Trace,
    axis_around,
    reference,
    unit_axis,
)
from reportgen.render.charts.fields import Field, Fields
from reportgen.render.views import DatasetView, ModelView
from reportgen.render.wording import counted, percent, quoted
from reportgen.results.arrays import Line
from reportgen.results.notation import mid_sentence, number, plural, score_places, visible
from reportgen.results.types import Count
from reportgen.tasks.classification.results import ClassArrays, ClassResults, RankingCurves

Point = tuple[float, float | None]
_LOW_PRECISION = 0.3
_ZOOM_SPANS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4)
_SLIDER_SPAN = 0.2
"""The closest zoom that leaves a moving point some room."""


class BinaryCounts(NamedTuple):
    """Holds a binary confusion matrix."""

    hits: Count
    misses: Count
    false_alarms: Count
    rejections: Count
    invalid_positives: Count = 0
    invalid_negatives: Count = 0
    """The rows whose answer is blank or no class, which are in none of the other four."""

    @property
    def positives(self) -> Count:
        """Count the rows of the positive class."""
        return self.hits + self.misses + self.invalid_positives

    @property
    def negatives(self) -> Count:
        """Count the rows of the other class."""
        return self.false_alarms + self.rejections + self.invalid_negatives

    @property
    def recall(self) -> float | None:
        """Return the share of positives that are found."""
        return share(self.hits, self.positives)

    @property
    def precision(self) -> float | None:
        """Return the share of flagged rows that are positive."""
        return share(self.hits, self.hits + self.false_alarms)

    @property
    def false_alarm_rate(self) -> float | None:
        """Return the share of negatives that are flagged."""
        return share(self.false_alarms, self.negatives)


def share(part: Count, whole: Count) -> float | None:
    """Divide, or return None if there is nothing to divide by."""
    return part / whole if whole else None


class NamedCurves(NamedTuple):
    """Holds one line of a figure, with its operating point if it has one."""

    name: str
    look: Look
    curves: RankingCurves
    outcome: BinaryCounts | None = None


class CurveKind(NamedTuple):
    """Says how the ROC curve, or the precision-recall curve, is drawn."""

    name: str
    title: str
    x_label: str
    y_label: str
    area_label: str
    line: Callable[[RankingCurves], Line]
    area: Callable[[RankingCurves], float]
    point: Callable[[BinaryCounts], Point]
    best_x: int
    """Where a perfect curve has its corner."""


ROC = CurveKind(
    "roc",
    "ROC",
    "False positive rate",
    "Recall (true positive rate)",
    "ROC AUC",
    lambda curves: curves.roc,
    lambda curves: curves.roc_auc,
    lambda outcome: (outcome.false_alarm_rate or 0.0, outcome.recall),
    best_x=0,
)
PR = CurveKind(
    "pr",
    "Precision and recall",
    "Recall",
    "Precision",
    "Average precision",
    lambda curves: curves.pr,
    lambda curves: curves.average_precision,
    lambda outcome: (outcome.recall or 0.0, outcome.precision),
    best_x=1,
)
KINDS = (ROC, PR)


def positive_curves(model: ModelView) -> NamedCurves | None:
    """Return the positive class's curves, with the reported operating point."""
    data, matrix = model.dataset.data, model.result.part(ClassResults).confusion
    if data.positive is None or data.positive not in model.arrays.part(ClassArrays).ranking:
        return None
    outcome = None
    if matrix and data.classes:
        yes = data.classes.index(data.positive)
        no = 1 - yes
        cells = matrix[yes][yes], matrix[yes][no], matrix[no][yes], matrix[no][no]
        outcome = BinaryCounts(*cells, *matrix[yes][2:], *matrix[no][2:])
    return NamedCurves(
        model.name, model.look, model.arrays.part(ClassArrays).ranking[data.positive], outcome
    )


def finding_words(name: str | None, view: DatasetView) -> str:
    """Say which class is sought in which rows."""
    return f"finding {quoted(name)} in {view.rows}"


def models_overlaid(kind: CurveKind, view: DatasetView) -> Figure | None:
    """Draw every model's curve for the positive class."""
    entries = [entry for model in view.rivals if (entry := positive_curves(model))]
    if not entries:
        return None
    named = entries if len(entries) <= COLOURS else entries[: len(view.featured)]
    rows = finding_words(view.data.positive, view)
    return curves_figure(kind, rows, named, entries[len(named) :], "model")


def curves_figure(
    kind: CurveKind,
    rows: str,
    named: Sequence[NamedCurves],
    others: Sequence[NamedCurves] = (),
    noun: str = "",
    cursor: Mark | None = None,
    takeaway: str = "",
) -> Figure:
    """Draw some named curves over any faint others, zoomed in if they all hug the corner."""
    entries = [*named, *others]
    marks, legend = _chance(kind, entries)
    marks += [_trace(kind, entry, FAINT, 1.0) for entry in others]
    marks += [_trace(kind, entry, entry.look, 1.8) for entry in reversed(named)]
    for entry in reversed(named):
        if entry.outcome:
            x, y = kind.point(entry.outcome)
            fields: Fields = ["x", "y", Field("", ["operating point"])]
            marks.append(Dots([x], [y], "paper", 10, series=entry.name, fields=()))
            marks.append(Dots([x], [y], entry.look.colour, 7.5, series=entry.name, fields=fields))
    write = area_writer(kind, entries)
    keys = [Key(entry.name, entry.look, note=write(kind.area(entry.curves))) for entry in named]
    if others:
        keys.append(Key(counted(len(others), f"other {noun}", f"other {plural(noun)}"), FAINT))
    if any(entry.outcome for entry in named):
        legend.append(Key("operating point", Look("grey"), "dot"))
    marks += [cursor] if cursor else []
    # The precision for a rare class may stay so low that it would lie flat on the axis.
    highest = max(max(kind.line(entry.curves).y) for entry in entries)
    top = 1.1 * highest if 0 < highest < _LOW_PRECISION else 1.0
    chart = Chart(unit_axis(kind.x_label), unit_axis(kind.y_label, 0, top), marks, TALL)
    takeaway = takeaway or compare_areas(kind, entries)
    if span := _zoom(kind, entries, _SLIDER_SPAN if cursor else 0.0):
        chart = _zoomed(kind, chart, span)
        takeaway += " This is zoomed in; the inset shows the whole curve."
    return Figure(kind.title, rows, chart, takeaway, keys + legend)


def _trace(kind: CurveKind, entry: NamedCurves, look: Look, width: float) -> Trace:
    line = kind.line(entry.curves)
    # Where no row is flagged there is no precision: that point only starts the first step.
    x = Field(kind.x_label, [None, *line.x[1:]] if kind is PR else line.x)
    return Trace(line.x, line.y, look, width, kind is PR, entry.name, [x, "y"])


def _chance(kind: CurveKind, entries: Sequence[NamedCurves]) -> tuple[list[Mark], list[Key]]:
    if kind is ROC:
        return [reference(0, 1, 0, 1)], [Key("chance", REFERENCE)]
    prevalence, *different = {entry.curves.prevalence for entry in entries}
    if different:
        return [], []
    key = Key("prevalence", REFERENCE, note=area_writer(kind, entries)(prevalence))
    return [reference(0, 1, prevalence, prevalence)], [key]


def area_writer(kind: CurveKind, entries: Sequence[NamedCurves]) -> Callable[[float], str]:
    """Make a function that writes areas as tables do: with the decimals of the largest."""
    return partial(visible, places=score_places(max(kind.area(entry.curves) for entry in entries)))


def compare_areas(kind: CurveKind, entries: Sequence[NamedCurves]) -> str:
    """Say which curves have the least and the most area."""
    ordered = sorted(entries, key=lambda entry: -kind.area(entry.curves))
    best, worst = ordered[0], ordered[-1]
    write = area_writer(kind, entries)
    high, low = write(kind.area(best.curves)), write(kind.area(worst.curves))
    if len(entries) == 1:
        chance = 0.5 if kind is ROC else best.curves.prevalence
        return f"{kind.area_label} is {high}, where guessing gives {write(chance)}."
    if high == low:
        return f"Every curve has {mid_sentence(kind.area_label)} {high}."
    return f"{kind.area_label} runs from {low} for {worst.name} to {high} for {best.name}."


def _zoom(kind: CurveKind, entries: Sequence[NamedCurves], at_least: float) -> float | None:
    """Find the side of the smallest corner that shows every bend, with room left for the inset."""

    def from_corner(x: float, y: float | None) -> tuple[float, float]:
        return abs(x - kind.best_x), 1 - (y or 0.0)

    outline = [from_corner(*point) for entry in entries for point in _outline(kind, entry.curves)]
    marked = [max(from_corner(*kind.point(entry.outcome))) for entry in entries if entry.outcome]
    bend = max(map(min, outline))
    needed = max(bend / (0.95 - INSET_REACH), *marked, at_least)
    return next((span for span in _ZOOM_SPANS if span >= needed), None) if bend else None


def _outline(kind: CurveKind, curves: RankingCurves) -> Iterator[tuple[float, float]]:
    """Yield points along the line as it is drawn."""
    line = kind.line(curves)
    for (x0, y0), (x1, y1) in pairwise(zip(line.x, line.y, strict=True)):
        if kind is PR:
            yield x0, y1
        else:
            yield from ((x0 + (x1 - x0) * n / 4, y0 + (y1 - y0) * n / 4) for n in range(4))


def _zoomed(kind: CurveKind, chart: Chart, span: float) -> Chart:
    ticks = [(0.0, "0"), (0.5, "0.5"), (1.0, "1")]
    whole = replace(unit_axis(""), names=ticks)
    x = (0.0, span) if kind is ROC else (1 - span, 1.0)
    return replace(
        chart,
        x=unit_axis(kind.x_label, *x),
        y=unit_axis(kind.y_label, 1 - span),
        inset=Inset(whole, whole, "right" if kind is ROC else "left"),
    )


def gain_figure(model: ModelView) -> Figure | None:
    """Draw the share of positives found against the share of rows taken."""
    gain = model.arrays.part(ClassArrays).gain
    if gain is None:
        return None
    chart = Chart(
        Axis("Rows taken, highest scores first", -0.02, 1.02, "percent"),
        Axis("Positives found", -0.02, 1.02, "percent"),
        [reference(0, 1, 0, 1), Trace(gain.x, gain.y, model.look, series=model.name)],
    )
    taken, found = _nearest(gain, 0.2)
    takeaway = (
        f"The top {percent(taken)} of rows hold {percent(found)} "
        f"of the {quoted(model.dataset.data.positive)} rows."
    )
    return Figure("Gain", model.dataset.rows, chart, takeaway, _beside_chance(model))


def lift_figure(model: ModelView) -> Figure | None:
    """Draw how much commoner positives are among the top rows than among all."""
    gain = model.arrays.part(ClassArrays).gain
    if gain is None:
        return None
    x, lift = zip(*((x, y / x) for x, y in zip(gain.x, gain.y, strict=True) if x > 0), strict=True)
    chart = Chart(
        Axis("Rows taken, highest scores first", -0.02, 1.02, "percent"),
        axis_around("Lift", lift, [1]),
        [reference(0, 1, 1, 1), Trace(x, lift, model.look, series=model.name)],
    )
    taken, found = _nearest(gain, 0.1)
    takeaway = (
        f"In the top {percent(taken)} of rows, {quoted(model.dataset.data.positive)} is "
        f"{number(found / taken)} times as common as overall."
    )
    return Figure("Lift", model.dataset.rows, chart, takeaway, _beside_chance(model))


def _beside_chance(model: ModelView) -> list[Key]:
    return [model.key(), Key("chance", REFERENCE)]


def _nearest(gain: Line, taken: float) -> tuple[float, float]:
    points = (point for point in zip(gain.x, gain.y, strict=True) if point[0] > 0)
    return min(points, key=lambda point: abs(point[0] - taken))
