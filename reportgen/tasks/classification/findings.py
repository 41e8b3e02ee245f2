"""Raises findings about the classes."""

from collections.abc import Iterator

import numpy as np

from reportgen.data.several_labels import several_labels_hint
from reportgen.errors import listed
from reportgen.evaluation.study import Study
from reportgen.evaluation.summarising.method import class_counts
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.models.predictions import Array
from reportgen.models.stored.reading import Stored
from reportgen.render.wording import percent
from reportgen.results.notation import answer_names
from reportgen.results.types import Finding
from reportgen.tasks.classification.contradictions import share_contradicted

_FEW_ROWS, _IMBALANCE = 20, 0.8
_CONTRADICTED = 0.2


def class_findings(study: Study) -> Iterator[Finding]:
    """Say if one class dominates, or a class is scarce among the scored or the training rows."""
    dataset, layout = study.dataset, study.layout
    names, rows = dataset.classes.names, class_counts(study)
    if hint := several_labels_hint(dataset.classes.in_order):
        yield Finding(
            code="several_labels",
            model=None,
            message=f"Classes such as “{max(dataset.classes.in_order, key=len)[:60]}” look like "
            "several labels. Each combination is scored as a class of its own.",
            advice=hint,
        )
    if (share := rows.max() / rows.sum()) >= _IMBALANCE and "accuracy" in study.metrics:
        yield Finding(
            code="imbalance",
            model=None,
            message=f"{percent(share)} of the scored rows are “{names[rows.argmax()]}”, so always "
            f"answering that has an accuracy of {share:.3f}.",
            advice="Judge by recall, precision, average precision or balanced accuracy.",
        )
    could_pool = study.trains and layout.test is not None
    if few := [
        f"“{names[at]}” ({rows[at]})"
        for at in np.argsort(rows, kind="stable")
        if rows[at] < _FEW_ROWS
    ]:
        yield Finding(
            code="few_test_rows",
            model=None,
            message=f"There are under {_FEW_ROWS} scored rows for {listed(few, 5)}.",
            advice="Figures for such a class swing with each row. Score more rows"
            + (", or pool the folds with split: false." if could_pool else "."),
        )
    if not study.trains:
        return

    def has(part: Array) -> Array:
        return np.bincount(dataset.y[part], minlength=len(names)) > 0

    gaps = [("training never saw", (rows > 0) & ~has(layout.train))]
    if layout.folds:
        in_all = [has(train) & (layout.pools_folds or has(held)) for train, held in layout.folds]
        gaps.append(("a fold lacks", has(layout.train) & ~np.all(in_all, axis=0)))
    for what, is_absent in gaps:
        if absent := [f"“{names[at]}”" for at in np.flatnonzero(is_absent)]:
            yield Finding(
                code="missing_class",
                model=None,
                message=f"{what.capitalize()} the class {listed(absent, 5)}. "
                "Its rows are scored all the same.",
                advice="A model cannot predict a class that it has not seen. Collect more rows of "
                "it, merge it with another, or use fewer folds.",
            )


def answer_findings(model: EvaluatedModel) -> Iterator[Finding]:
    """Say if stored answers are blank or no class, or go against the stored scores."""
    stored = model.definition.finished
    if not (isinstance(stored, Stored) and stored.spec.predicted):
        return
    predictions, labels = model.scoring.predictions, model.study.dataset.classes
    predicted = model.scoring.predicted
    if invalid := np.count_nonzero(predicted == labels.other):
        other = answer_names(labels.names)[-1]
        yield model.finding(
            "invalid_answers",
            f"{invalid:,} of its {len(predicted):,} answers {'is' if invalid == 1 else 'are'} "
            f"blank or not a class. Each counts as wrong, under “{other}”.",
            "Hold the model to the labels. If such an answer means a class, map it in the "
            "model's `labels`; if it is a class of its own, list it in `classes`.",
        )
    if (share := share_contradicted(predictions, labels)) > _CONTRADICTED:
        yield model.finding(
            "contradictory_scores",
            f"About {share:.0%} of its labels go against its scores.",
            "Check that both come from one model, and which class each score is of. For the "
            "probability of the predicted label, use `confidence`.",
        )
