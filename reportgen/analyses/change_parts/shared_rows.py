"""Compares a model's two versions on the test rows that both sides have, by their ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from reportgen.analyses.base import MeasureRequest
from reportgen.diffs.gates import check_gates
from reportgen.diffs.records import Match
from reportgen.diffs.verdicts import Changes, judge
from reportgen.evaluation.common_rows import common_figures
from reportgen.evaluation.model_pair import ModelPair
from reportgen.evaluation.scored_rows import ScoredDataset
from reportgen.evaluation.shared_rows import FEWEST_SHARED_ROWS
from reportgen.evaluation.summarising.measuring import Measures, NoisyPredictions
from reportgen.results.arrays import Resampled
from reportgen.results.measures import Measure, MeasureKey, ReportedModel, Scope
from reportgen.results.types import Gate, GateOutcome
from reportgen.stats.metric import Scoring
from reportgen.stats.resampling import resampling_of
from reportgen.stats.sample import Sample


def shared_changes(pair: ModelPair, match: Match) -> Changes:
    """Score both versions on their shared rows with the same draws, and judge each measure."""
    assert match.old is not None and match.new is not None
    if not (requests := list(_requests(pair))):
        return {}
    draws = resampling_of(pair.new.dataset, pair.rows, pair.new.layout.folding.rule)
    task, datasets = pair.new.dataset.task, [own.sample.dataset for own in pair.scorings]
    before, after = (
        Scoring(Sample(task.in_common_terms(*sides), own.sample.rows, draws), own.predictions)
        for own, sides in zip(pair.scorings, (datasets, datasets[::-1]), strict=True)
    )
    old = _Remeasured.of(match.old, pair.old, before, requests)
    new = _Remeasured.of(match.new, pair.new, after, requests)
    positions = {request.scope: request.positions for request in requests}

    def rescore(_: Match, key: MeasureKey) -> tuple[Resampled, Resampled] | None:
        metric, which = pair.new.metrics.get(key[0]), positions[key[1]]
        sides = (own if which is None else own.subset(which) for own in (before, after))
        return common_figures(metric, *sides) if metric else None

    (changes,) = judge([Match(old, new, True)], [], rescore=rescore)
    return changes


def _requests(pair: ModelPair) -> Iterator[MeasureRequest]:
    """Ask for the metrics that mean the same on both sides: on all rows, and where gates look."""
    alike = {
        name: metric
        for name, metric in pair.new.metrics.items()
        if name in pair.old.metrics and pair.old.metrics[name].info == metric.info
    }
    if alike:
        yield MeasureRequest(list(alike.values()))
    for request in pair.new.gated:
        if request.positions is None:
            if pair.is_laid_out_alike:  # A class's metric goes by its number on the new side.
                yield request
        elif len(request.positions) >= FEWEST_SHARED_ROWS:
            metrics = [metric for metric in request.metrics if metric.name in alike]
            yield MeasureRequest(metrics, request.scope, request.positions)


def failed_gates(
    rules: Sequence[Gate], model: ReportedModel, changes: Changes, where: str
) -> Iterator[GateOutcome]:
    """Fail the gates that a clear drop on the shared rows fails, as easier rows may hide it."""
    worse = {key for key, change in changes.items() if change.verdict == "worse"}
    rules = [replace(gate, min=None, max=None) for gate in rules if gate.against is None]
    for outcome in check_gates(rules, [model], {(model.dataset, model.name): changes}):
        if not outcome.passed and (outcome.metric, Scope.of(outcome)) in worse:
            yield replace(outcome, message=f"{where}, {outcome.message}")


@dataclass(frozen=True)
class _Remeasured(ReportedModel):
    """Stands for a reported model, with its measures on some rows in place of the stored ones."""

    on_rows: Measures

    @classmethod
    def of(
        cls,
        model: ReportedModel,
        side: ScoredDataset,
        scoring: Scoring,
        requests: Sequence[MeasureRequest],
    ) -> "_Remeasured":
        own = side.models[model.name]
        measures = NoisyPredictions(scoring, own.reseeded, lambda: iter(own.retuned)).measure(
            requests
        )
        return cls(model.dataset, model.data, model.data_arrays, model.name, measures)

    @cached_property
    def measures(self) -> dict[MeasureKey, Measure]:
        return {own.key: own for scope in self.on_rows.values() for own in scope.values()}
