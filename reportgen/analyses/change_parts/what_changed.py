"""Tells whether a model, and whether the rows that it is scored on, changed between two sides."""

from typing import Any

import numpy as np

from reportgen.data.columns import comparable
from reportgen.evaluation.diff_sides import DiffSide
from reportgen.evaluation.model_pair import ModelPair
from reportgen.results.measures import MeasureKey, ReportedModel
from reportgen.results.types import DEFAULT_ENCODING

_NO_CHANGE_OF_MODEL = ("file", "trained_on", "trained_until", "datasets", "depends_on")
"""Keys that may differ while the model stays. A file is known by its contents."""


def have_other_rows(pair: ModelPair, old: ReportedModel, new: ReportedModel) -> bool:
    """Tell whether the scored rows are others, or have other cells in a feature of both sides."""
    if not pair.is_paired:
        return True
    if old.data.content == new.data.content:
        return False
    sides = [
        (side.dataset.for_models.frame, side.dataset.model_rows(side.sample.rows))
        for side in (pair.old, pair.new)
    ]
    for column in old.data.features.keys() & new.data.features.keys():
        before, after = (
            comparable(cells[column].take(rows)).reset_index(drop=True) for cells, rows in sides
        )
        # Another export may round otherwise.
        if before.dtype.kind == after.dtype.kind == "f" and len(before) == len(after):
            if not np.allclose(before, after, rtol=1e-6, atol=0, equal_nan=True):
                return True
        elif not before.equals(after):
            return True
    return False


def regrouped_slices(pair: ModelPair, old: ReportedModel, new: ReportedModel) -> list[MeasureKey]:
    """List the gated measures that are unpaired, as some of the same rows changed their slice."""
    keys = ((metric.name, own.scope) for own in pair.new.gated for metric in own.metrics)
    return [
        key
        for key in keys
        if pair.is_paired and key in old.measures and key in new.measures
        if old.measures[key].rows_hash != new.measures[key].rows_hash
    ]


def definition_of(model: ReportedModel, side: DiffSide) -> tuple[Any, ...]:
    """Gather what makes a model what it is. Training on other rows is the data's doing."""
    result = model.result
    written = side.report.results.spec.get("models", {}).get(model.name)
    block = written if isinstance(written, dict) else {}
    keys = {
        key: value for key, value in block.items() if key not in (*_NO_CHANGE_OF_MODEL, "class")
    }
    if result.source == "predictions":  # Its file changes with the rows, so only they can tell.
        return (result.source,)
    steps = [(step.name, step.params) for step in result.pipeline if step.name != DEFAULT_ENCODING]
    return result.source, result.label, result.content, keys, steps, list(model.data.features)
