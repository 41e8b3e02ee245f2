"""Says which rows a dataset's figures rest on, and how they were made."""

from collections.abc import Iterator

import numpy as np

from reportgen.errors import listed
from reportgen.evaluation.predicting.training import MOST_TRAIN_SCORED
from reportgen.evaluation.study import Study
from reportgen.evaluation.summarising.standings import ranked_on
from reportgen.models.predictions import Array
from reportgen.results.arrays import FoldPicture
from reportgen.results.types import DEFAULT_ENCODING
from reportgen.stats.blocks import bin_totals
from reportgen.stats.resampling import RESAMPLES

_PICTURED_FOLDS, _PICTURED_ROWS = 20, 120


def row_counts(study: Study) -> dict[str, int]:
    """Count the rows by their use."""
    layout, table = study.layout, study.dataset.table
    if layout.test is None:
        scored = len(np.unique(layout.scored))  # Some splitters never hold some rows out.
        counts = {"all": scored, "train": len(layout.train) - scored}
    else:
        validation = 0 if layout.validation is None else len(layout.validation)
        train = len(layout.train) if study.dataset.task.runs_models else 0
        counts = {"train": train, "validation": validation, "test": len(layout.test)}
    offered = len(table.main.numbers) + (len(table.test.numbers) if table.test else 0)
    counts |= {"unused": offered - sum(counts.values()), "without_target": table.without_target}
    return {name: rows for name, rows in counts.items() if rows > 0}


def class_counts(study: Study) -> Array:
    """Count the distinct scored rows of each class."""
    rows = study.layout.scored if study.layout.test is not None else np.unique(study.layout.scored)
    if (truth := study.dataset.y[rows]).ndim == 2:
        return np.asarray(truth.sum(axis=0))
    return bin_totals(truth, len(study.dataset.classes.names)).astype(int)


def describe_method(study: Study) -> dict[str, str]:
    """Say what was done, in a sentence or two for each topic."""
    topics = dict(_topics(study))
    for analysis in study.analyses:
        topics |= analysis.describe_method()
    return topics


def _topics(study: Study) -> Iterator[tuple[str, str]]:
    dataset, layout = study.dataset.for_models, study.layout
    split = layout.description
    if layout.scored_on == "pooled":
        split += " Each row is predicted by a model that was trained without it."
        if len(layout.scored) > len(np.unique(layout.scored)):
            split += " A row counts once for each fold that holds it out."
    elif layout.scored_on == "in-sample" and dataset.task.holds_out_rows:
        split += " The models are scored on the rows that they learnt from, which flatters them."
    yield "Split", split
    if layout.folds:
        folds = f"The training rows are cut into {layout.folding.describe(len(layout.folds))}."
        if layout.pools_folds:
            folds += " They are too small to score one by one, so they are pooled."
        yield "Folds", folds
    if any(step.name == DEFAULT_ENCODING for model in study.models for step in model.pipeline):
        from reportgen.models.trainable.encoding import describe_encoding

        if steps := " ".join(describe_encoding(dataset.frame, dataset.kinds)):
            yield "Encoding", f"{steps} All of this is learnt from training rows alone."
    if stopped := [
        model.name for model in study.models if model.recipe and model.recipe.stops_early
    ]:
        yield (
            "Early stopping",
            f"Each fit of {listed(stopped)} holds out a tenth of its own training rows, chosen by "
            "the same rule as the split, to decide when to stop.",
        )
    if by_position := [model.name for model in study.models if model.column_order]:
        order = listed(dataset.features, 12)
        yield (
            "Inputs",
            f"{listed(by_position)} knows no column names, and gets this order: {order}.",
        )
    if dataset.weights is not None:
        unweighted = "A number of rows, and its share of all rows, is a plain count."
        yield "Weights", f"Every metric is weighted by {dataset.spec.weights}. {unweighted}"
    if any(model.is_tuned for model in study.models) and dataset.task.holds_out_rows:
        away = "Parameters and thresholds are never tuned on the rows that score them."
        if any(
            model.finished and model.tunes_threshold and not model.tunes_on_labels
            for model in study.models
        ):
            away += " Only a budget may be set on the test rows, by their scores alone."
        yield "Tuning", away
    persistence = ", and allow for errors that last longer" if study.resampling.halves else ""
    yield (
        "Intervals",
        (
            f"95% intervals come from {RESAMPLES:,} resamples of "
            f"{study.resampling.description}{persistence}. "
            "They show how a figure would vary on other rows, but not if the model were retrained."
        ),
    )
    on_folds = ranked_on(study) == "folds" and not layout.pools_folds
    test = "the Nadeau-Bengio corrected t-test on the folds" if on_folds else "paired resamples"
    yield (
        "Ranking",
        "A model is behind the leader only if chance is unlikely to explain the gap. That is "
        f"tested by {test}: two-sided, at 5%, and Holm-adjusted over all pairs of models.",
    )
    if dataset.task.holds_out_rows and study.trains and len(layout.train) > MOST_TRAIN_SCORED:
        yield "Sampling", f"Training scores come from at most {MOST_TRAIN_SCORED:,} training rows."


def fold_picture(study: Study) -> FoldPicture | None:
    """Sample the rows, and record the role of each in the first folds."""
    dataset, layout = study.dataset, study.layout
    if not layout.folds:
        return None
    rows, order = dataset.table.main.rows, "row"
    if layout.folding.rule == "time":
        order = str(dataset.spec.time)
    elif layout.folding.rule == "groups" and dataset.groups is not None:
        rows, order = (
            rows[np.argsort(dataset.groups[rows], kind="stable")],
            str(dataset.spec.groups),
        )
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _PICTURED_ROWS)).astype(int)]
    pictured = []
    for train, validation in layout.folds[:_PICTURED_FOLDS]:
        roles = np.full(len(dataset.frame), b".")
        for part, letter in (
            (layout.validation, b"h"),
            (layout.test, b"h"),
            (train, b"t"),
            (validation, b"v"),
        ):
            if part is not None:
                roles[part] = letter
        pictured.append(roles[rows].tobytes().decode())
    trained, scored = (sum(map(len, part)) for part in zip(*layout.folds, strict=True))
    share = round(scored / (trained + scored), 6)
    return FoldPicture(order=order, roles=pictured, folds=len(layout.folds), scored_share=share)
