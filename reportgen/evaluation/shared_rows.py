"""Finds the test rows that both sides of a diff have, by their ids."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.data.dataset import Dataset, Rows
from reportgen.evaluation.model_pair import ModelPair, have_one_target
from reportgen.evaluation.same_ids import MOST_COLUMNS, IdMatch
from reportgen.evaluation.scored_rows import ScoredDataset, ScoredModel
from reportgen.models.predictions import Array
from reportgen.stats.sample import Sample

FEWEST_SHARED_ROWS = 20


@dataclass(frozen=True)
class SharedRows:
    """Holds where the rows with the same id and target are, among each side's scored rows."""

    old: Rows
    new: Rows

    @classmethod
    def between(cls, old: ScoredDataset, new: ScoredDataset) -> "SharedRows | None":
        """Pair the rows; None if they are few, or if their ids name other rows on each side."""
        before, after = old.dataset, new.dataset
        column = after.spec.id
        if column is None or before.spec.id != column or not have_one_target(old, new):
            return None
        # Repeated folds score a row many times, and its first turn stands for it.
        (old_rows, old_at), (new_rows, new_at) = (
            np.unique(side.sample.rows, return_index=True) for side in (old, new)
        )
        in_both = {*before.table.columns} & {*after.table.columns}
        columns = [name for name in (after.target, *after.features) if name and name in in_both]
        named = list(dict.fromkeys([column, *columns[: MOST_COLUMNS + 1]]))
        sides = after.table.cells(named, new_rows), before.table.cells(named, old_rows)
        match = IdMatch(*sides, column, columns)
        is_shared = match.has_id.copy()
        if is_shared.sum() < FEWEST_SHARED_ROWS:
            return None
        if after.members and before.members:  # Equal members show that an id still names its row.
            is_shared &= after.members.are_same(new_rows, before.members, old_rows[match.positions])
        elif after.truth is not None:
            is_shared &= _have_same_truth(before, old_rows[match.positions], after, new_rows)
        # A new export may have numbered its rows afresh, and then no other column goes with the id.
        is_in_doubt = (is_shared != match.has_id).any() or (
            after.truth is None and bool(columns) and match.are_row_numbers
        )
        is_renumbered = is_in_doubt and not (after.members or match.keeps_a_column)
        if is_renumbered or is_shared.sum() < FEWEST_SHARED_ROWS:
            return None
        return cls(old_at[match.positions[is_shared]], new_at[is_shared])

    def have_equal_predictions(self, pair: ModelPair) -> bool:
        """Tell whether the two versions say the same of every shared row."""
        before, after = (
            scoring.predictions.take(positions).arrays()
            for scoring, positions in zip(pair.scorings, (self.old, self.new), strict=True)
        )
        return before.keys() == after.keys() and all(
            np.array_equal(values, after[name], equal_nan=values.dtype.kind == "f")
            for name, values in before.items()
        )

    def narrowed(self, pair: ModelPair) -> ModelPair:
        """Keep the shared rows of a model's two versions, which pairs them."""
        old, new = _part(pair.old, pair.old_model, self.old), _part(pair.new, pair.model, self.new)
        return replace(pair, old=old, new=new, is_paired=True, shared_rows=len(self.new))


def _have_same_truth(before: Dataset, old_rows: Rows, after: Dataset, new_rows: Rows) -> Array:
    """Compare the targets of some rows, where each side numbers its labels in its own way."""
    was, now = before.y[old_rows], after.y[new_rows]
    if not (before.labels and after.labels):
        return np.asarray(was == now)
    numbers = {label: number for number, label in enumerate(after.labels.sources)}
    places = np.array([numbers.get(label, -1) for label in before.labels.sources])
    if now.ndim == 1:
        return np.asarray(places[was] == now)
    is_kept = places >= 0
    agree = (was[:, is_kept] == now[:, places[is_kept]]).all(axis=1)
    return np.asarray(agree & ~was[:, ~is_kept].any(axis=1) & (was.sum(axis=1) == now.sum(axis=1)))


def _part(side: ScoredDataset, model: str, positions: Rows) -> ScoredDataset:
    own = side.models[model]
    reseeded, retuned = (
        [each.take(positions) for each in others] for others in (own.reseeded, own.retuned)
    )
    models = {model: ScoredModel(own.scored.take(positions), {}, reseeded, retuned)}
    sample = Sample(side.dataset, side.sample.rows[positions])
    gated = [
        own
        if own.positions is None
        else replace(own, positions=np.flatnonzero(np.isin(positions, own.positions)))
        for own in side.gated
    ]
    return replace(side, sample=sample, models=models, external={}, scopes={}, gated=gated)
