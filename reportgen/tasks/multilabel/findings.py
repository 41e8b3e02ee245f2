"""Raises findings about the labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.errors import listed
from reportgen.evaluation.study import Study
from reportgen.evaluation.summarising.method import class_counts
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.models.predictions import Array
from reportgen.results.types import Finding
from reportgen.tasks.multilabel.tallies import Tally
from reportgen.tasks.multilabel.target import own_labels

_FEW_ROWS = 20


def label_findings(study: Study) -> Iterator[Finding]:
    """Say if labels are scarce among the scored or the training rows, or never come together."""
    dataset, layout = study.dataset, study.layout
    names, rows = dataset.classes.names, class_counts(study)
    if len(few := [at for at in np.argsort(rows, kind="stable") if rows[at] < _FEW_ROWS]):
        absent = np.count_nonzero((rows == 0) & own_labels(dataset))
        yield Finding(
            code="few_test_rows",
            model=None,
            message=f"There are under {_FEW_ROWS} scored rows for {_share(len(few), len(names))}: "
            f"{listed([f'“{names[at]}” ({rows[at]})' for at in few], 5)}."
            + (
                f" There is none for {absent:,}; a macro average counts each as 0."
                if absent
                else ""
            ),
            advice="Figures for such a label swing with each row, and so do macro averages. Go by "
            "micro averages, or score more rows.",
        )
    if len(dataset.y) >= _FEW_ROWS and (dataset.y[:1000].sum(axis=1) == 1).all():
        if (dataset.y.sum(axis=1) == 1).all():
            yield Finding(
                code="one_label_a_row",
                model=None,
                message="Every row has exactly one label.",
                advice="If no row can have more, put the labels in one column and use task: "
                "multiclass. Otherwise check the separator.",
            )
    if not study.trains:
        return
    is_trained = dataset.y[layout.train].any(axis=0)
    in_folds = np.all(
        [is_trained, *(dataset.y[rows].any(axis=0) for rows, _ in layout.folds)], axis=0
    )
    for who, is_absent in (
        ("No training row has", ~is_trained & (rows > 0)),
        ("A fold's training rows lack", is_trained & ~in_folds),
    ):
        if is_absent.any():
            yield Finding(
                code="missing_class",
                model=None,
                message=f"{who} {_share(is_absent.sum(), len(names))}: {_named(names, is_absent)}. "
                "Rows with such a label are scored all the same.",
                advice="A model never predicts a label that it has not seen. Collect more rows of "
                "it, or merge it with another.",
            )


def answer_findings(model: EvaluatedModel) -> Iterator[Finding]:
    """Say if a model gives labels that the target lacks, or never gives some that are common."""
    scoring, names = model.scoring, model.study.dataset.classes.names
    unknown = getattr(scoring.predictions, "unknown", None)
    if unknown is not None and unknown.any():
        yield model.finding(
            "invalid_answers",
            f"It gives {np.count_nonzero(unknown):,} of the {len(unknown):,} rows a label that the "
            "target never has. Each counts as wrongly added, in every figure but those by label.",
            "If such a label means one of the target's, map it in the model's `labels`; if it is "
            "a label of its own, add it to the dataset's `classes: {LABEL: NAME}`.",
        )
    counts = Tally.of(scoring).by_label
    rows = counts.actual[0] * scoring.sample.rows_per_weight
    if (is_never := (counts.predicted[0] == 0) & (rows >= _FEW_ROWS)).any():
        has_scores = (
            scoring.predictions.scale is not None and model.definition.threshold_rule is None
        )
        yield model.finding(
            "never_predicted",
            f"It never predicts {_share(is_never.sum(), len(names))}, though {_FEW_ROWS} scored "
            f"rows or more have each: {_named(names, is_never)}.",
            "Rare labels seldom reach the usual threshold. Try threshold: {maximize: f1}."
            if has_scores
            else "Check that the model has these labels, and spells them as the target does.",
        )


def _share(some: int, labels: int) -> str:
    return f"{some:,} of the {labels:,} labels"


def _named(names: Sequence[str], is_named: Array) -> str:
    return listed([f"“{names[at]}”" for at in np.flatnonzero(is_named).tolist()], 5)
