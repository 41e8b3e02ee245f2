"""Raises findings about the data, whatever the models."""

from collections.abc import Iterator

import numpy as np

from reportgen.analyses.findings.about_split import split_findings
from reportgen.data.columns import MOST_CATEGORIES, sort_keys
from reportgen.data.dataset import Dataset
from reportgen.data.tables.roles import folded
from reportgen.errors import listed
from reportgen.evaluation.study import Study
from reportgen.results.types import Finding

_LEAK_ROWS, _FEWEST_LEAK_ROWS = 3_000, 40
_FIRST_LEAK_ROWS, _FIRST_LEFTOVER = 500, 0.5
"""A first look at few rows clears the features that leave this much unexplained."""
_LEAK_LEFTOVER = {True: 0.05, False: 0.005}
"""What a leaking feature leaves unexplained, for classes and for quantities."""


def data_findings(study: Study) -> Iterator[Finding]:
    """Check the split, then the features for repeats, leaks, ids and stray spellings."""
    yield from split_findings(study)
    if (is_seen := study.repeats) is not None:
        yield Finding(
            code="duplicate_rows",
            model=None,
            message=f"{is_seen.sum():,} of the {len(is_seen):,} scored rows also occur in "
            "training, with the same value in every feature.",
            advice="Go by the score on unseen rows. Remove the repeats, or group them.",
        )
    if study.uses_features:
        yield from _leaks(study)
        yield from _ids(study.dataset.for_models)
        yield from _spellings(study.dataset.for_models)


def _leaks(study: Study) -> Iterator[Finding]:
    """Find features that, sorted by, give each row nearly the same target as its neighbours."""
    dataset = study.dataset.for_models
    main = dataset.table.main.rows
    if not dataset.task.needs_target or len(main) < _FEWEST_LEAK_ROWS:
        return
    # Shuffled, so that ties fall at random.
    rows = np.random.default_rng(0).permutation(main)[:_LEAK_ROWS]
    y = (dataset.target_codes if dataset.has_labels else dataset.y)[rows]
    if dataset.has_labels:
        shares = np.bincount(y) / len(y)
        by_chance, boundaries = 1 - shares @ shares, int(np.count_nonzero(shares)) - 1
        if by_chance * len(y) < 10:
            return
    else:
        by_chance, boundaries = 2 * y.var(), 0

    def telling(columns: list[str], count: int, most_left: float) -> Iterator[str]:
        for column, keys in sort_keys(dataset.frame.take(rows[:count])[columns]).items():
            steps = np.diff(y[np.argsort(keys)])
            differ = np.count_nonzero(steps) if dataset.has_labels else steps @ steps
            if differ / len(steps) - boundaries / len(keys) < most_left * by_chance:
                yield column

    suspects = list(telling(dataset.features, _FIRST_LEAK_ROWS, _FIRST_LEFTOVER))
    found = telling(suspects, _LEAK_ROWS, _LEAK_LEFTOVER[dataset.has_labels]) if suspects else ()
    if leaks := [f"“{column}”" for column in found]:
        yield Finding(
            code="target_leak",
            model=None,
            message=f"The target can be read almost exactly from one feature: {listed(leaks, 5)}.",
            advice="If that is known only once the outcome is, drop it.",
        )


def _ids(dataset: Dataset) -> Iterator[Finding]:
    found = [f"“{column}”" for column in dataset.id_like]
    if found:
        yield Finding(
            code="id_feature",
            model=None,
            message=f"Like an id, a feature differs in nearly every row: {listed(found, 5)}.",
            advice="A model can only memorise it. Make it the dataset's id, or drop it.",
        )


def _spellings(dataset: Dataset) -> Iterator[Finding]:
    found = []
    for column, kind in dataset.kinds.items():
        values = dataset.frame[column].dropna().unique() if kind == "category" else []
        if len(values) <= 2 * MOST_CATEGORIES and len({*map(_loosely, values)}) < len(values):
            found.append(f"“{column}”")
    if found:
        yield Finding(
            code="mixed_spellings",
            model=None,
            message=f"Categories differ only in case, spaces or a dot in {listed(found, 5)}.",
            advice="Models take them for different values. Spell them alike, if they are one.",
        )


def _loosely(value: object) -> str:
    return folded(str(value)).rstrip(".")
