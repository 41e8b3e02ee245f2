"""Places a classifier's tables and figures on the pages."""

from reportgen.render.blocks import (
    Cell,
    Column,
    Figure,
    Folded,
    Link,
    Paragraph,
    Section,
    Table,
    folded_if_long,
    present,
    section,
    side_by_side,
)
from reportgen.render.cells import count_cell, estimate_cell
from reportgen.render.sections import OverlaySide, TaskSections, left_out
from reportgen.render.views import DatasetView, DiffView, ModelView
from reportgen.render.wording import percent, quoted
from reportgen.results.notation import number
from reportgen.tasks.classification.figures.class_curves import class_curves
from reportgen.tasks.classification.figures.confusion import arranged, confusion_blocks
from reportgen.tasks.classification.figures.decisions import cost_figure, decision_curve
from reportgen.tasks.classification.figures.overlays import confusion_change, curve_overlays
from reportgen.tasks.classification.figures.roc import (
    KINDS,
    gain_figure,
    lift_figure,
    models_overlaid,
)
from reportgen.tasks.classification.figures.scores import calibration_figure, distribution_figure
from reportgen.tasks.classification.figures.slider import slider, threshold_rule
from reportgen.tasks.classification.meanings import MEANINGS
from reportgen.tasks.classification.results import (
    CLASS_METRICS,
    EXPECTED_COST,
    MOST_CLASSES_IN_FULL,
    ClassArrays,
    ClassResults,
    ClassScores,
    ConfusionChanges,
)

_MOST_CLASSES_FOR_ALL, _LONGEST_NAME_BESIDE = 8, 24
_CURVES = "ROC and precision-recall"


class _ClassificationSections(TaskSections):
    def overlays(self, old: OverlaySide, new: OverlaySide) -> list[Figure]:
        return curve_overlays(old, new)

    def for_diff_page(self, view: DiffView) -> dict[str, Section]:
        changes = view.diff.part(ConfusionChanges).confusions
        moved = [change for change in changes if change.has_moved]
        classes = max((len(change.classes) for change in moved), default=0)
        matrices = [confusion_change(view, change) for change in moved]
        return {"confusion": section("Confusion", *arranged(matrices, classes))}


class BinarySections(_ClassificationSections):
    """Shows how well the positive class is found, and at which thresholds."""

    task = "binary"
    meanings = MEANINGS
    label = "Binary classification"

    def details(self, view: DatasetView) -> str:
        """Name the positive class."""
        return f"positive class: {view.data.positive}"

    def card_sentences(self, model: ModelView) -> list[str]:
        """Say how many positives it finds, how often a flag is right, and what it costs."""
        data = model.dataset.data
        scores = model.result.part(ClassResults).per_class.get(data.positive or "")
        if scores is None or scores.recall is None:
            return []
        rows = f"the rows where {data.target} is {quoted(data.positive)}"
        found = f"It finds {percent(scores.recall)} of {rows}"
        if scores.precision is not None:
            found += f", and {percent(scores.precision)} of those that it flags are right"
        cost = model.result.metrics.get(EXPECTED_COST)
        if cost is None or cost.value is None or data.primary == EXPECTED_COST:
            return [f"{found}."]
        return [f"{found}.", f"Its expected cost is {number(cost.value)} a row."]

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Draw all models' curves together, and the leading models' matrices."""
        curves = side_by_side(models_overlaid(kind, view) for kind in KINDS)
        benefits = side_by_side([decision_curve(view.featured)]) if view.rivals[1:] else None
        folded = Folded("Decision curve", [benefits]) if benefits else None
        return {"curves": section(_CURVES, curves, folded), "confusion": _matrices(view)}

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Show the classification report and, where there are scores, what they allow."""
        if not _has_slider(model):
            return {"classes": _classification_report(model)}
        scores = side_by_side([distribution_figure(model), calibration_figure(model)])
        return {
            "classes": _classification_report(model),
            "thresholds": section("Thresholds", Paragraph(threshold_rule(model)), slider(model)),
            "decisions": section(
                "What acting on it is worth",
                side_by_side([decision_curve([model]), cost_figure(model)]),
            ),
            "calibration": section("Scores and calibration", scores),
            "gain": section(
                "Gain and lift", side_by_side([gain_figure(model), lift_figure(model)])
            ),
        }


class MulticlassSections(_ClassificationSections):
    """Shows how well each class is told from the rest."""

    task = "multiclass"
    meanings = MEANINGS
    label = "Multiclass classification"

    def card_sentences(self, model: ModelView) -> list[str]:
        """Say how often it is right, and which class it misses most."""
        found = model.result.part(ClassResults)
        recalls = {
            name: own.recall for name, own in found.per_class.items() if own.recall is not None
        }
        if not recalls:
            return []
        right, worst = (
            found.averages["weighted"].recall or 0.0,
            min(recalls, key=recalls.__getitem__),
        )
        sentence = f"It gives the right class for {percent(right)} of the rows"
        if recalls[worst] == 1:
            return [f"{sentence}."]
        share = percent(recalls[worst])
        return [f"{sentence}. It does worst on {quoted(worst)}, with {share} right."]

    def details(self, view: DatasetView) -> str:
        """Count the classes."""
        return f"{len(view.data.classes or []):,} classes"

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Draw the curves of the best model that has any, and the leading models' matrices."""
        with_curves = (model for model in view.ranked if model.arrays.part(ClassArrays).ranking)
        return {
            "curves": section(
                _CURVES, *class_curves(next(with_curves, view.ranked[0]), is_table_open=False)
            ),
            "confusion": _matrices(view),
        }

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Show the classification report, each class's curves and the calibration."""
        return {
            "classes": _classification_report(model),
            "curves": section(_CURVES, *class_curves(model, is_table_open=True)),
            "calibration": section("Calibration", side_by_side([calibration_figure(model)])),
        }


def _matrices(view: DatasetView) -> Section:
    classes = len(view.data.classes or [])
    shown = view.featured[: None if classes <= _MOST_CLASSES_FOR_ALL else 2]
    matrices = [block for model in shown for block in confusion_blocks(model, _to_slider(model))]
    note = left_out(view, len(shown)) if matrices else None
    return section("Confusion matrices", note, *arranged(matrices, classes))


def _to_slider(model: ModelView) -> Link | None:
    href = model.dataset.href(model.name, "thresholds")
    return Link("Other thresholds", href) if _has_slider(model) else None


def _has_slider(model: ModelView) -> bool:
    return model.arrays.part(ClassArrays).sweep is not None


def _classification_report(model: ModelView) -> Section:
    classes, table = model.dataset.data.classes or [], _classes_table(model)
    listing = folded_if_long(table, "classes")
    if table and len(table.rows) < len(classes):
        listing = Folded(f"The {len(table.rows)} classes of lowest F1", [table])
    blocks = present(*confusion_blocks(model), listing)
    is_narrow = max(map(len, classes), default=0) <= _LONGEST_NAME_BESIDE
    return section(
        "Classification report", *(arranged(blocks, len(classes)) if is_narrow else blocks)
    )


def _classes_table(model: ModelView) -> Table | None:
    def row(name: str, scores: ClassScores) -> list[Cell]:
        label = Cell(name, "positive class" if name == model.dataset.data.positive else "")
        cells = (estimate_cell(scores.estimate(metric)) for metric in CLASS_METRICS)
        return [label, *cells, count_cell(scores.support)]

    result = model.result.part(ClassResults)
    if not result.per_class:
        return None
    listed, note = list(result.per_class.items()), ""
    if len(listed) > MOST_CLASSES_IN_FULL:
        note = f"results.json has all {len(listed):,} classes."
        listed.sort(key=lambda pair: (pair[1].f1 is None, pair[1].f1, -pair[1].support))
    support = Column("Weight" if model.dataset.data.weighted else "Rows")
    return Table(
        f"Scores for each class on {model.dataset.rows}, with 95% intervals.",
        [
            Column("Class", "text"),
            *(Column(info.label) for info in CLASS_METRICS.values()),
            support,
        ],
        [row(name, scores) for name, scores in listed[:MOST_CLASSES_IN_FULL]],
        [row(f"{name.capitalize()} average", scores) for name, scores in result.averages.items()],
        note=note,
    )
