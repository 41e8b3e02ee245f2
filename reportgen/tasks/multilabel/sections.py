"""Places the tables and figures of the labels on the pages."""

from reportgen.render.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Paragraph,
    Section,
    Table,
    section,
    side_by_side,
)
from reportgen.render.cells import count_cell, estimate_cell
from reportgen.render.sections import OverlaySide, TaskSections, left_out
from reportgen.render.views import DatasetView, DiffView, ModelView
from reportgen.render.wording import exact, joined, old_and_new, percent, quoted
from reportgen.results.notation import number
from reportgen.tasks.classification.figures.class_curves import class_figures
from reportgen.tasks.classification.figures.roc import KINDS, PR
from reportgen.tasks.classification.results import ClassArrays, ClassResults
from reportgen.tasks.multilabel import figures, tables
from reportgen.tasks.multilabel.meanings import MEANINGS
from reportgen.tasks.multilabel.results import LabelResults

_MISTAKES = "Missed and added labels"
_MOST_DOTTED_MODELS = 3
_FEWEST_ROWS_ON_CARD, _MOST_ON_CARD = 20, 4
_TUNED_ON = {
    "validation": "the validation rows",
    "folds": "folds of the training rows",
    "train": "the training rows",
    "test": "the scored rows",
}


class MultilabelSections(TaskSections):
    """Shows how well each label is found, and which are missed or added most."""

    task = "multilabel"
    meanings = MEANINGS
    label = "Multilabel classification"

    def details(self, view: DatasetView) -> str:
        """Count the labels."""
        return f"{len(view.data.classes or []):,} labels"

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Compare the models on all labels together and on each, and show the leader's mistakes."""
        sides = [OverlaySide(model.name, model, model.look) for model in view.featured]
        charts = [figures.pooled_figure(kind, view, sides) for kind in KINDS]
        by_size = figures.size_figure(view.featured[:_MOST_DOTTED_MODELS])
        leader = view.ranked[0]
        return {
            "curves": section("Curves", side_by_side([*charts, by_size])),
            "labels": section(
                "Labels",
                left_out(view, len(view.featured)),
                *view.top_first(tables.models_table(view), "labels"),
            ),
            "mistakes": section(_MISTAKES, *_mistakes(leader)),
        }

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Show every label's scores, the commonest mistakes and the curves."""
        if model.result.source == "constant":
            return {"labels": section("Labels", _constant_answer(model))}
        labels = model.dataset.top_first(tables.labels_table(model), "labels")
        traced = len(model.arrays.part(ClassArrays).ranking)
        is_all = traced == len(model.dataset.data.classes or [])
        charts = class_figures(model, "each label" if is_all else f"the {traced} commonest labels")
        return {
            "labels": section("Labels", _threshold_rule(model), *labels),
            "mistakes": section(_MISTAKES, *_mistakes(model), tables.swaps_table(model)),
            "curves": section("Curves", side_by_side([*charts, figures.size_figure([model])])),
        }

    def card_sentences(self, model: ModelView) -> list[str]:
        """Say how many labels it finds, and how often one that it gives is right."""
        scores = model.result.part(ClassResults).averages["micro"]
        if scores.recall is None:
            return []
        found = f"It finds {percent(scores.recall)} of the labels that rows have"
        if scores.precision is None:
            return [f"{found}."]
        return [f"{found}, and {percent(scores.precision)} of those that it gives are right."]

    def for_card(self, model: ModelView) -> dict[str, Section]:
        """Name the weakest of the labels that enough rows have."""
        sizes = model.dataset.data.class_counts
        common = [
            (name, scores)
            for name, scores in tables.scores_by_label(model).items()
            if sizes.get(name, 0) >= _FEWEST_ROWS_ON_CARD
        ]
        rows = [
            [Cell(name), count_cell(sizes[name])]
            + [estimate_cell(scores.estimate(metric)) for metric in ("recall", "precision")]
            for name, scores in sorted(common, key=lambda pair: pair[1].f1 or 0)[:_MOST_ON_CARD]
        ]
        caption = f"Among the labels with {_FEWEST_ROWS_ON_CARD} rows or more."
        titles = ("Rows", "Found", "Right when given")
        table = Table(caption, [Column("Label", "text"), *map(Column, titles)], rows)
        return {"labels": section("Weakest labels", table if rows else None)}

    def diff_sentences(self, view: DiffView) -> list[str]:
        """Name the label whose F1 clearly fell most, as a long table would hide it."""
        worse = [
            change
            for change in view.diff.class_changes
            if (view.diff.class_word, change.metric, change.verdict) == ("label", "f1", "worse")
        ]
        if not worse:
            return []
        most = max(worse, key=lambda change: change.drop)
        return [
            f"For {view.name(most)}, the label {quoted(most.class_name)} lost most: its F1 went "
            f"from {old_and_new(most.before, most.after)}."
        ]

    def overlays(self, old: OverlaySide, new: OverlaySide) -> list[Figure]:
        """Draw both sides' curves over all labels, and how each label's F1 moved."""
        curves = figures.pooled_figure(PR, new.model.dataset, [new, old], is_diff=True)
        return list(filter(None, [curves, figures.change_figure(old, new)]))


def _mistakes(model: ModelView) -> list[Block | None]:
    due, given = model.result.part(LabelResults).labels_per_row
    words = f"A row has {due:.2f} labels on average, and {model.name} gives it {given:.2f}."
    both = side_by_side([tables.missed_table(model), tables.added_table(model)], across=2)
    return [Paragraph(words), both] if both else []


def _constant_answer(model: ModelView) -> Paragraph:
    per_label = model.result.part(ClassResults).per_class
    given = [quoted(name) for name, scores in per_label.items() if scores.precision is not None]
    return Paragraph(f"It gives every row {joined(given, 12)}, and no other label.")


def _threshold_rule(model: ModelView) -> Paragraph | None:
    if (threshold := model.result.threshold) is None:
        return None
    low, high = min(threshold.by_label), max(threshold.by_label)
    scale = "a probability" if threshold.scale == "probability" else "a decision value"
    words = f"A row gets a label from {scale} of {exact(low)}."
    if low < high:
        words = f"Each label has its own threshold, from {number(low)} to {number(high)}."
    if threshold.goal and threshold.tuned_on:
        words += f" That is tuned on {_TUNED_ON[threshold.tuned_on]} for {threshold.goal}."
    return Paragraph(words)
