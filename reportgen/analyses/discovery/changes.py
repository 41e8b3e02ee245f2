"""Searches the rows of a diff for slices where a model got worse or better."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from math import sqrt

import numpy as np

from reportgen.analyses.discovery.candidates import Candidate
from reportgen.analyses.discovery.describing import (
    common_fields,
    rule_of,
    telling_metrics,
    value_on,
)
from reportgen.analyses.discovery.results import MOST_SHOWN, ChangedSlice
from reportgen.analyses.discovery.rows import (
    SearchRows,
    SearchTable,
    search_rows,
    searchable_columns,
)
from reportgen.analyses.discovery.search import FALSE_ALARMS, distinct_slices
from reportgen.data.columns import PREDICTIONS
from reportgen.data.dataset import Rows
from reportgen.evaluation.model_pair import ModelPair
from reportgen.evaluation.scored_rows import ScoredModel
from reportgen.models.predictions import Array, Predictions
from reportgen.results.store import rounded
from reportgen.stats.metric import Scoring, Undefined
from reportgen.stats.rounding import optional
from reportgen.stats.row_means import counted_by_all
from reportgen.tasks.row_losses import RowLoss, Symptom

_MOST_LOSSES = 4
_WORSE_SHARE = 0.8
"""Of the false alarms that are allowed. To miss a slice that got worse costs more."""


def changed_slices(pairs: Sequence[ModelPair]) -> list[ChangedSlice]:
    """List the clearest slices of all models, the worse first."""
    changed = [pair for pair in pairs if _has_changed(pair)]
    prepared: dict[str, tuple[SearchTable, SearchRows | None]] = {}
    found = []
    for pair in changed:
        dataset = pair.new.dataset
        if dataset.name not in prepared:
            table, rule = _table_of(pair), pair.new.layout.folding.rule
            prepared[dataset.name] = table, search_rows(dataset, pair.rows, rule, table)
        table, rows = prepared[dataset.name]
        if rows is None:
            continue
        models = pair.old.models[pair.old_model], pair.new.models[pair.model]
        for sign, each in changes_in(rows, pair.scorings, models, FALSE_ALARMS / len(changed)):
            if described := _described(each, sign, pair, table):
                found.append(((-sign, -each.strength), described))
    return [described for _, described in sorted(found, key=lambda pair: pair[0])[:MOST_SHOWN]]


def changes_in(
    rows: SearchRows, scorings: Sequence[Scoring], models: Sequence[ScoredModel], level: float
) -> Iterator[tuple[int, Candidate]]:
    """Find one model's slices, each with 1 if its losses rose and -1 if they fell."""
    before, after = (
        _noisy_losses(scoring, model, rows.positions)
        for scoring, model in zip(scorings, models, strict=True)
    )
    rises = [
        Symptom(loss, loss.values - before[name][0].values, noise=noise + before[name][1])
        for name, (loss, noise) in after.items()
        if name in before
    ]
    for sign, share in ((1, _WORSE_SHARE), (-1, 1 - _WORSE_SHARE)):
        symptoms = [replace(each, values=sign * each.values, is_weakness=False) for each in rises]
        found = distinct_slices(rows, symptoms, level * share)
        yield from ((sign, each) for each in islice(found, MOST_SHOWN))


def _has_changed(pair: ModelPair) -> bool:
    return any(
        not np.allclose(before.values, after.values, rtol=1e-9, atol=0, equal_nan=True)
        for before, after in pair.losses()
    )


def _table_of(pair: ModelPair) -> SearchTable:
    """List the features of either side, but for a column that holds the other's predictions."""
    names = []
    barred = set()
    for side in (pair.old, pair.new):
        gone = {*side.dataset.features} - {*side.dataset.table.columns}
        names += searchable_columns(side.dataset, side.sample.rows, gone)
        barred |= {side.dataset.target, side.dataset.spec.groups, *side.dataset.spec.id_columns}
        barred |= {name for name, use in side.dataset.left_out.items() if use == PREDICTIONS}
        barred |= {*side.dataset.features} - {*side.dataset.task.public_columns(side.dataset)}
    barred.discard(pair.new.dataset.spec.time)
    # A rule is to be pasted into the new spec, so it is tested on the new cells, if any.
    sides = [(pair.new.dataset.table, pair.rows), (pair.old.dataset.table, pair.old.sample.rows)]
    return SearchTable([name for name in dict.fromkeys(names) if name not in barred], sides)


def _noisy_losses(
    scoring: Scoring, model: ScoredModel, positions: Rows
) -> dict[str, tuple[RowLoss, list[Array]]]:
    """Average each loss over the model's trainings, and say how far those differ."""
    sample = scoring.sample.subset(positions)

    def losses_of(predictions: Predictions) -> dict[str, Array]:
        losses = sample.dataset.task.row_losses(Scoring(sample, predictions.take(positions)))
        return {loss.metric: loss.values.astype(float) for loss in islice(losses, _MOST_LOSSES)}

    trainings = [losses_of(each) for each in (model.scored, *model.reseeded)]
    retuned, count = [losses_of(each) for each in model.retuned], len(trainings)
    found = {}
    for name, first in trainings[0].items():
        mean = np.mean([losses[name] for losses in trainings], axis=0)
        noise = [(own[name] - mean) / sqrt(count * max(count - 1, 1)) for own in trainings]
        noise += [(own[name] - first) / sqrt(len(retuned)) for own in retuned]
        found[name] = RowLoss(name, mean), [moved for moved in noise if moved.any()]
    return found


def _described(
    found: Candidate, sign: int, pair: ModelPair, table: SearchTable
) -> ChangedSlice | None:
    """Measure a slice on all the scored rows, by the first metric that moved its way."""
    rule = rule_of(found)
    is_inside = table.meeting(rule)
    for metric in telling_metrics(found, pair.scorings[1], pair.new.metrics):
        is_common = np.ones(len(is_inside), bool)
        if metric.row_values:
            with suppress(Undefined):  # Then it has no value below, and is passed over.
                is_common = counted_by_all(metric, *pair.scorings)
        inside, outside = (np.flatnonzero(side & is_common) for side in (is_inside, ~is_inside))
        before, after = (value_on(metric, scoring, inside) for scoring in pair.scorings)
        if sign * (metric.merit(before) - metric.merit(after)) > 0:
            was, now = (value_on(metric, scoring, outside) for scoring in pair.scorings)
            return ChangedSlice(
                **common_fields(rule, pair.rows[inside], metric, pair.new.metrics),
                dataset=pair.new.dataset.name,
                model=pair.model,
                before=rounded(before),
                after=rounded(after),
                verdict="worse" if sign > 0 else "better",
                change_elsewhere=optional(now - was),
            )
    return None
