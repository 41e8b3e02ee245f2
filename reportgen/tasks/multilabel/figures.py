"""Draws the labels: curves of all together, and a dot for each label."""

from collections.abc import Sequence
from statistics import fmean

from reportgen.render.blocks import Figure, Key
from reportgen.render.charts.chart import (
    REFERENCE,
    TALL,
    Axis,
    Chart,
    Dots,
    Look,
    reference,
    unit_axis,
)
from reportgen.render.charts.fields import Field, Fields
from reportgen.render.sections import OverlaySide
from reportgen.render.views import DatasetView, ModelView
from reportgen.render.wording import counted, joined
from reportgen.results.notation import number
from reportgen.tasks.classification.figures.overlays import old_to_new
from reportgen.tasks.classification.figures.roc import (
    BinaryCounts,
    CurveKind,
    NamedCurves,
    curves_figure,
)
from reportgen.tasks.classification.results import ClassResults
from reportgen.tasks.multilabel.results import LabelArrays
from reportgen.tasks.multilabel.tables import scores_by_label, size_column

_FEWEST_DOTS, _MANY_DOTS = 8, 60


def pooled_figure(
    kind: CurveKind, view: DatasetView, sides: Sequence[OverlaySide], is_diff: bool = False
) -> Figure | None:
    """Draw some models' curves over all labels together; in a diff, the new one and the old."""
    entries = []
    for side in sides:
        arrays = side.model.arrays.part(LabelArrays)
        if arrays.pooled_curves and arrays.pooled_counts:
            outcome = BinaryCounts(*arrays.pooled_counts)
            entries.append(NamedCurves(side.name, side.look, arrays.pooled_curves, outcome))
    if not entries:
        return None
    takeaway = old_to_new(kind, *reversed(entries)) if is_diff and entries[1:] else ""
    return curves_figure(kind, f"all labels together, {view.rows}", entries, takeaway=takeaway)


def size_figure(models: Sequence[ModelView]) -> Figure | None:
    """Draw each label's F1 against how many rows have it, where there are many labels."""
    by_model = [
        {
            name: (own.support, own.f1 or 0.0)
            for name, own in scores_by_label(model).items()
            if own.support
        }
        for model in models
    ]
    points, view = list(by_model[0].values()), models[0].dataset
    if len(points) < _FEWEST_DOTS:
        return None
    marks = [
        _dots(own, model.look, model.name)
        for model, own in reversed(list(zip(models, by_model, strict=True)))
    ]
    title = f"{size_column(view).label} with the label"
    across = Axis(title, points[-1][0] / 1.3, points[0][0] * 1.3, "log")
    third = len(points) // 3
    common, rare = (fmean(score for _, score in part) for part in (points[:third], points[-third:]))
    takeaway = (
        f"The F1 of {models[0].name} averages {number(common)} on the {third:,} commonest labels, "
        f"and {number(rare)} on the {third:,} rarest."
    )
    legend = [Key(model.name, model.look, "dot") for model in models]
    chart = Chart(across, unit_axis("F1"), marks, TALL)
    return Figure(
        "F1 and label size", f"a dot for each label, {view.rows}", chart, takeaway, legend
    )


def change_figure(old: OverlaySide, new: OverlaySide) -> Figure | None:
    """Draw each label's new F1 against its old one."""
    before, after = (side.model.result.part(ClassResults).per_class for side in (old, new))
    pairs = {
        name: (was, now)
        for name, scores in after.items()
        if name in before
        and (was := before[name].f1) is not None
        and (now := scores.f1) is not None
    }
    rises = sum(now > was for was, now in pairs.values())
    falls = sum(now < was for was, now in pairs.values())
    if len(pairs) < _FEWEST_DOTS or not rises + falls:
        return None
    dots = _dots(pairs, new.look)
    axes = unit_axis(f"F1 in {old.name}"), unit_axis(f"F1 in {new.name}")
    return Figure(
        "Each label's F1",
        f"a dot for each label, {new.model.dataset.rows}",
        Chart(*axes, [reference(0, 1, 0, 1), dots], TALL),
        f"F1 rose for {counted(rises, 'label')} and fell for {falls:,}, noise included.",
        [Key("label", new.look, "dot"), Key("no change", REFERENCE)],
    )


def _dots(points: dict[str, tuple[float, float]], look: Look, model: str = "") -> Dots:
    """Draw a dot for each label. Rare labels often fall on the same spot, and then share one."""
    spots: dict[tuple[float, float], list[str]] = {}
    for name, point in points.items():
        spots.setdefault(point, []).append(name)
    x, y = [spot[0] for spot in spots], [spot[1] for spot in spots]
    size, opacity = (6, 0.8) if len(points) <= _MANY_DOTS else (3.5, 0.55)
    fields: Fields = [Field("Label", [joined(names, 3) for names in spots.values()]), "x", "y"]
    return Dots(x, y, look.colour, size, opacity, model, fields)
