"""Counts what is unscored, sets models against each other, and makes the figures' data."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations

import numpy as np

from reportgen.analyses.base import Analysis, Output
from reportgen.evaluation.common_rows import measure_on_common_rows
from reportgen.evaluation.diff_sides import DiffSides
from reportgen.evaluation.predicting.runs import ModelRuns
from reportgen.evaluation.study import Study
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.models.predictions import Array
from reportgen.results.arrays import Histogram
from reportgen.results.notation import mid_sentence, number
from reportgen.results.store import rounded
from reportgen.results.types import FEWEST_NAMED_ROWS, Estimate, Finding
from reportgen.spec.problems import Problems
from reportgen.spec.rules import refuse
from reportgen.spec.schema import Spec
from reportgen.stats.comparisons import difference
from reportgen.stats.metric import Metric, Scoring, Undefined
from reportgen.stats.rounding import counts, floats, quantile_bounds, round_steps
from reportgen.tasks.scores.checks import check_directions, check_model, check_stored_scores
from reportgen.tasks.scores.item_scores import ItemScores
from reportgen.tasks.scores.metrics import UNSCORED, ScoreMetric, score_name, scores_of
from reportgen.tasks.scores.missing_runs import shortfall
from reportgen.tasks.scores.public_columns import is_text
from reportgen.tasks.scores.results import (
    Distributions,
    Duel,
    Duels,
    FewerRuns,
    ItemCounts,
    RunChanges,
    ScoresTaken,
    Unscored,
    UnscoredRule,
    UnscoredRules,
)
from reportgen.tasks.scores.words import COSTS, has_word

_MOST_VALUES, _MOST_BINS = 12, 30
_MOST_MODELS_FOR_ALL_PAIRS = 5
_WORRYING_SHARE = 0.01


class ScoreAnalysis(Analysis):
    """Adds what is particular to scored items."""

    @classmethod
    def check_spec(cls, spec: Spec, studies: list[Study], problems: Problems) -> None:
        """Refuse `unscored` for the models of any other task."""
        if studies and cls not in studies[0].analysis_kinds:
            for name, model in spec.models.items():
                reason = f"to {studies[0].dataset.task.family}"
                refuse(model, ["unscored"], reason, problems.under("models", name))

    def check(self) -> None:
        """Report mistakes in the models' keys, the metrics and the stored scores."""
        study = self.study
        for model in study.models:
            if block := study.spec.block_of_model(model.name):
                at = study.spec.key_of_model(model.name)
                check_model(block, study.dataset.spec, study.problems.under(*at))
        check_directions(study)
        if not study.problems:
            check_stored_scores(study)

    def analyse_model(self, model: EvaluatedModel) -> Output:
        """Count a model's runs and unscored items, and its items by their values."""
        found = scores_of(model.scoring)
        runs = found.runs[found.runs > 0]
        yield ItemCounts(
            fewest_runs=int(runs.min()) if len(runs) else 0,
            most_runs=int(runs.max(initial=0)),
            items_run=len(runs),
            runs=int(runs.sum()),
            logged_runs=int(found.lines.sum()),
            unscored=dict(_unscored(found)),
            unscored_by_set={
                name: dict(_unscored(own)) for name, own in _external(model.runs).items()
            },
        )
        taken = dict(_scores_taken(model))
        yield ScoresTaken(scores_taken={name: own for name, own in taken.items() if own != name})
        yield UnscoredRules(unscored_rules=dict(_unscored_rules(model, taken)))
        distributions, bounds = {}, {}
        for name, metric in self.study.metrics.items():
            values = _values(metric, model.scoring)
            if len(values := values[~np.isnan(values)]) and name != UNSCORED.name:
                distributions[name] = _distribution(values)
                bounds[name] = quantile_bounds(values)
        yield Distributions(distributions=distributions, bounds=bounds)

    def analyse_runs(self, runs: Mapping[str, ModelRuns]) -> Output:
        """Set the models against each other, and point out those that leave much unscored."""
        scorings = {name: Scoring(self.study.scored, own.scored) for name, own in runs.items()}
        metrics = self.study.metrics
        duels = [duel for metric in metrics.values() for duel in _duels(metric, scorings)]
        costs = [
            name
            for name, own in metrics.items()
            if has_word(name, COSTS) and not own.greater_is_better
        ]
        yield Duels(head_to_head=duels, cost_metrics=costs)
        primary = self.study.primary
        for name, scoring in scorings.items():
            others = {other: own for other, own in scorings.items() if other != name}
            yield from _unscored_finding(name, scores_of(scoring), "", others, primary)
            for set_name, found in _external(runs[name]).items():
                yield from _unscored_finding(name, found, f" of {set_name}", {}, primary)
            yield from _fewer_runs_finding(name, scorings)

    @classmethod
    def analyse_diff(cls, sides: DiffSides) -> Iterator[RunChanges]:
        """Count the lost runs item by item, so that more runs of other items cannot hide them."""
        by_totals = RunChanges.between(sides.matches).fewer_runs
        found = {(own.dataset, own.model): own for own in by_totals}
        for pair in (pair for pair in sides.row_pairs if pair.is_paired):
            old, new = pair.old.models[pair.old_model].scored, pair.new.models[pair.model].scored
            if isinstance(old, ItemScores) and isinstance(new, ItemScores):
                dataset, lost = pair.new.dataset.name, shortfall(new.lines, old.lines)
                found[dataset, pair.model] = FewerRuns(
                    dataset=dataset,
                    model=pair.model,
                    runs=int(lost.sum()),
                    unnoticed=int(shortfall(new.runs, old.lines).sum()),
                    items=int(np.count_nonzero(lost)),
                )
        yield RunChanges(fewer_runs=[own for own in found.values() if own.runs])

    def describe_method(self) -> dict[str, str]:
        """Say how runs count, and which columns may be named."""
        dataset = self.study.dataset
        public = dataset.task.public_columns(dataset)
        columns = f"These are searched for weak slices and shifts: {', '.join(public) or 'none'}."
        private = (name for name in dataset.features if name not in public)
        if texts := [name for name in private if is_text(dataset.frame[name])]:
            columns += (
                f" These hold text that may be prompts or answers, and are not: {', '.join(texts)}."
                " To bring in one that holds categories, list it under slices."
            )
        return {
            "Items": "Repeated runs of an item are averaged first, so each item counts once.",
            "Columns": columns,
        }


def _values(metric: Metric, scoring: Scoring) -> Array:
    """Give each item's value; NaN for all, if the model has no such metric."""
    with suppress(Undefined):
        assert metric.row_values is not None
        return metric.row_values(scoring).values
    return np.full(len(scoring.sample), np.nan)


def _unscored(found: ItemScores) -> Iterator[tuple[str, Unscored]]:
    for name, score in found.scores.items():
        if (shares := found.unscored(name)).any():
            items, share = int(np.count_nonzero(shares)), rounded(float(shares.mean()))
            yield name, Unscored(items=items, share=share, counted_as=score.counted_as)


def _external(runs: ModelRuns) -> dict[str, ItemScores]:
    return {name: own for name, own in runs.external.items() if isinstance(own, ItemScores)}


def _scores_taken(model: EvaluatedModel) -> Iterator[tuple[str, str]]:
    """Pair each metric with the score that it is of."""
    for metric in (own for own in model.study.metrics.values() if isinstance(own, ScoreMetric)):
        with suppress(Undefined):
            yield metric.name, score_name(metric.score, scores_of(model.scoring))


def _unscored_rules(
    model: EvaluatedModel, taken: Mapping[str, str]
) -> Iterator[tuple[str, UnscoredRule]]:
    found = scores_of(model.scoring)
    sets = [found, *_external(model.runs).values()]
    for metric, name in taken.items():
        if name in found.scores and found.scores[name].rule is not None:
            shares = np.concatenate([own.unscored(name) for own in sets if name in own.scores])
            rule = UnscoredRule(
                counted_as=found.scores[name].counted_as,
                is_used=bool(shares.any()),
                is_used_in_part=bool(((shares > 0) & (shares < 1)).any()),
            )
            yield metric, rule


def _distribution(values: Array) -> Histogram:
    """Count the items by value if there are few values, such as marks from 1 to 5; else in bins."""
    if len(np.unique(values[:1000].round(9))) <= _MOST_VALUES:
        distinct, tally = np.unique(values.round(9), return_counts=True)
        if len(distinct) <= min(_MOST_VALUES, max(2, len(values) // 3)):
            return Histogram(edges=floats(distinct), counts={"items": counts(tally)})
    # The outer bins take in the few extreme values, which would squeeze the others.
    low, high = np.quantile(values, [0.005, 0.995])
    edges = round_steps(low, high, _MOST_BINS)
    tally = np.histogram(values.clip(edges[0], edges[-1]), edges)[0]
    return Histogram(edges=edges.tolist(), counts={"items": counts(tally)})


def _duels(metric: Metric, scorings: Mapping[str, Scoring]) -> Iterator[Duel]:
    """Compare all pairs of a few models; of many, the best with each other one."""
    values = {name: _values(metric, own) for name, own in scorings.items()}
    values = {name: own for name, own in values.items() if not np.isnan(own).all()}
    in_all = ~np.isnan(sum(values.values(), np.zeros(1)))
    ranked = sorted(values, key=lambda name: -metric.merit(values[name][in_all].sum()))
    for model, other in combinations(ranked, 2):
        if len(ranked) > _MOST_MODELS_FOR_ALL_PAIRS and model != ranked[0]:
            return
        gains = metric.merit(values[model] - values[other])
        is_common = ~np.isnan(gains)
        if not is_common.any():
            continue
        gains = np.where(np.abs(gains) > 1e-9 * np.abs(values[model]), gains, 0)[is_common]
        yield Duel(
            metric=metric.name,
            model=model,
            other=other,
            wins=int(np.count_nonzero(gains > 0)),
            ties=int(np.count_nonzero(gains == 0)),
            losses=int(np.count_nonzero(gains < 0)),
            difference=_difference(metric, scorings[model], scorings[other]),
        )


def _difference(metric: Metric, model: Scoring, other: Scoring) -> Estimate:
    ours, theirs = measure_on_common_rows(metric, model, other)
    if ours.resampled and theirs.resampled:
        if gap := difference(ours.resampled, theirs.resampled, paired=True):
            low, high = map(rounded, gap.interval)
            return Estimate(value=rounded(gap.delta), low=low, high=high)
    value = rounded((ours.estimate.value or 0) - (theirs.estimate.value or 0))
    return Estimate(value=value, low=None, high=None, reason="no interval: too few items")


def _unscored_finding(
    model: str, found: ItemScores, where: str, others: Mapping[str, Scoring], primary: Metric
) -> Iterator[Finding]:
    """Name the score that a model lacks most often, if that is often enough to matter."""
    worst = max(_unscored(found), key=lambda pair: pair[1].share, default=None)
    if worst is None or worst[1].share < _WORRYING_SHARE:
        return
    name, unscored = worst
    in_a_run = " in at least one run" if found.runs.max() > 1 else ""
    message = (
        f"{unscored.items:,} of the {len(found.runs):,} items{where} have no score for "
        f"{name}{in_a_run}, which is {unscored.treatment}."
    )
    is_unscored = found.unscored(name) > 0
    for other, scoring in others.items():
        values = _values(primary, scoring)
        there, elsewhere = (
            values[which & ~np.isnan(values)] for which in (is_unscored, ~is_unscored)
        )
        if min(len(there), len(elsewhere)) >= FEWEST_NAMED_ROWS:
            message += (
                f" On those items, the {mid_sentence(primary.label)} of {other} is "
                f"{number(there.mean())}, against {number(elsewhere.mean())} on the rest."
            )
            break
    advice = "Find out why. If the model failed on them, count them as its worst score."
    if unscored.counted_as is not None:
        advice = f"Find out why, and check that {unscored.counted_as:g} is a fair score."
    yield Finding(code="unscored_items", model=model, message=message, advice=advice)


def _fewer_runs_finding(model: str, scorings: Mapping[str, Scoring]) -> Iterator[Finding]:
    """Point out a model whose items have unequal runs, and fewer than another model gave them."""
    runs = scores_of(scorings[model]).runs
    if len(np.unique(runs[runs > 0])) < 2:
        return
    by_other = {other: shortfall(runs, scores_of(own).runs) for other, own in scorings.items()}
    other, lost = max(by_other.items(), key=lambda pair: pair[1].sum())
    if (items := np.count_nonzero(lost)) >= _WORRYING_SHARE * len(runs):
        yield Finding(
            code="fewer_runs",
            model=model,
            message=f"On {items:,} of the {len(runs):,} items it has fewer runs than {other}, "
            f"by {lost.sum():,} in all.",
            advice="If failed runs leave no line, its scores are too good. Give it `runs`.",
        )
