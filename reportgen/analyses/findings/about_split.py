"""Raises findings about scored rows that are not kept apart from the training rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reportgen.data.frames import TEXT
from reportgen.evaluation.same_ids import IdMatch, loose
from reportgen.evaluation.study import Study
from reportgen.results.types import Finding

_FIRST_IDS = 1_000
_OF_ONE_CASE = (r"[!-@\[-~]*", r"[!-`{-~]*")
"""Printable ASCII without capitals, and without small letters."""


def split_findings(study: Study) -> Iterator[Finding]:
    """Check that the scored rows are new to the models: by id, by time and by group."""
    if study.dataset.task.runs_models:  # Otherwise the rows beside a `test` file trained nothing.
        yield from _shared_ids(study)
        yield from _early_test_rows(study)
    yield from _id_spellings(study)
    yield from _shared_groups(study)


def _shared_ids(study: Study) -> Iterator[Finding]:
    dataset, table = study.dataset, study.dataset.table
    if dataset.spec.id is None or not len(study.layout.train):
        return
    # The ids of one file are distinct, so only another file can repeat them.
    files = {"test rows": table.test} if table.test else {}
    files |= {f"rows of {name}": part for name, part in table.external.items()}
    columns = [*filter(None, [dataset.target]), *dataset.features]
    for name, part in files.items():
        rows, known = dataset.frame.take(part.rows), dataset.frame.take(table.main.rows)
        match = IdMatch(rows, known, dataset.spec.id, columns)
        if shared := (match.same_rows & np.isin(match.positions, study.layout.train)).sum():
            yield Finding(
                code="shared_ids",
                model=None,
                message=f"{shared:,} of the {len(rows):,} {name} have the “{dataset.spec.id}” of "
                "a training row.",
                advice="Scores on rows that a model has met overstate those on new ones. Take "
                "them out of one of the files.",
            )


def _early_test_rows(study: Study) -> Iterator[Finding]:
    dataset, layout = study.dataset, study.layout
    if dataset.times is None or dataset.table.test is None or not len(layout.train):
        return
    train, test = dataset.times[layout.train], dataset.times[dataset.table.test.rows]
    # A split by groups is meant to hold the same period on both sides.
    is_meant = layout.folding.rule == "groups" and test.max() >= train.min()
    if (early := (test < train.max()).sum()) and not is_meant:
        yield Finding(
            code="early_test_rows",
            model=None,
            message=f"By “{dataset.spec.time}”, {early:,} of the {len(test):,} test rows are "
            "earlier than the last training row.",
            advice="A model that has seen what came later scores better than it will in use. "
            "Test on rows that follow the training rows.",
        )


def _id_spellings(study: Study) -> Iterator[Finding]:
    spec = study.dataset.spec
    for column, kind in {spec.id: "ids", spec.groups: "groups"}.items():
        if column is None:
            continue
        # An id of several columns has other spellings only if one of them, far shorter, has.
        parts = spec.id_columns if column == spec.id and spec.id_columns[1:] else []
        if parts and not any(_count_spellings(study.dataset.frame[part]) for part in parts):
            continue
        if count := _count_spellings(study.dataset.frame[column]):
            yield Finding(
                code="id_spellings",
                model=None,
                message=f"{count:,} {kind} in “{column}” differ from another only in case or "
                "spaces.",
                advice="They count as different, so they can be on both sides of a split, and "
                "intervals come out too narrow. Spell them alike, if they are one.",
            )


def _count_spellings(cells: pd.Series) -> int:
    if cells.dtype.kind in "iufbM":
        return 0
    cells = cells.drop_duplicates() if cells.head(_FIRST_IDS).duplicated().any() else cells
    # Most ids have no space and letters of one case, which is far quicker to see.
    texts = cells.astype(TEXT).str
    if any(texts.fullmatch(pattern, na=True).all() for pattern in _OF_ONE_CASE):
        return 0
    return int(loose(cells.drop_duplicates()).duplicated(keep=False).sum())


def _shared_groups(study: Study) -> Iterator[Finding]:
    groups, layout = study.dataset.groups, study.layout
    if groups is None or layout.folding.rule != "groups" or not study.trains:
        return
    cuts = [
        ("the split", [] if layout.test is None else [(layout.train, layout.test)]),
        ("a fold", layout.folds),
    ]
    for name, pairs in cuts:
        if shared := max(
            (len(np.intersect1d(groups[train], groups[held])) for train, held in pairs[:20]),
            default=0,
        ):
            yield Finding(
                code="shared_groups",
                model=None,
                message=f"{shared:,} groups are on both sides of {name}.",
                advice="Scores on groups that a model has met overstate those on new ones. Keep "
                "each group on one side.",
            )
