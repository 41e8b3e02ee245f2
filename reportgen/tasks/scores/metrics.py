"""Defines the metrics of scored items: each score's mean, pass@k, and the share left unscored."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Metric, RowValues, Scoring, Undefined
from reportgen.stats.row_means import row_mean
from reportgen.tasks.scores.item_scores import ItemScores

_Values = Callable[[str, ItemScores], RowValues]
Choice = str | Callable[[Iterable[str]], str]
"""A score's name, or a way to find it where only a call tells which scores a model has."""


class TooFewRuns(Undefined):
    """Says that some item has fewer runs than pass@k needs."""


@dataclass(frozen=True)
class ScoreMetric(Metric):
    """Is a metric of one score."""

    score: Choice = ""
    is_unclear: bool = False
    """Nothing says which way it improves. That stops the build, if it is reported."""

    @classmethod
    def of(
        cls, name: str, score: Choice, values: _Values, greater_is_better: bool = True
    ) -> "ScoreMetric":
        """Make the mean of what one score gives for each item."""
        row_values = partial(_of_score, score, values)
        compute = row_mean(name, row_values).compute
        return cls(name, name, compute, greater_is_better, row_values=row_values, score=score)


def shared_first(by_model: list[list[str]]) -> list[str]:
    """List the scores' names, with those that every model has first, so that one of them ranks."""
    names = dict.fromkeys(name for own in by_model for name in own)
    return sorted(names, key=lambda name: not all(name in own for own in by_model))


def scores_of(scoring: Scoring) -> ItemScores:
    """Return a model's scores, typed."""
    assert isinstance(scoring.predictions, ItemScores)
    return scoring.predictions


def mean_score(name: str, direction: bool | None) -> Metric:
    """Make the metric that averages one score over the items."""
    is_gain = direction is not False
    metric = ScoreMetric.of(name, name, partial(_means, is_gain), is_gain)
    return replace(metric, is_unclear=direction is None).renamed(name, f"Mean {name}")


def pass_at(count: int, score: Choice) -> Metric:
    """Make the chance that at least one of so many tries at an item passes."""
    return ScoreMetric.of(f"pass@{count}", score, partial(_chances_to_pass, count))


def score_name(asked: Choice, found: ItemScores) -> str:
    """Name the score that a metric takes, among those of one model."""
    return asked if isinstance(asked, str) else asked(found.scores)


def _of_score(asked: Choice, values: _Values, scoring: Scoring) -> RowValues:
    found = scores_of(scoring)
    if (name := score_name(asked, found)) not in found.scores:
        raise Undefined(f"the model has no score '{name}'")
    return values(name, found)


def _means(greater_is_better: bool, name: str, found: ItemScores) -> RowValues:
    score = found.scores[name]
    # A cost that happens to stay under 1 is no share.
    is_share = score.highest <= 1 and (greater_is_better or score.is_pass_or_fail)
    bounds = (-inf, inf) if score.lowest < 0 else (0.0, 1.0 if is_share else inf)
    is_one_try = score.sizes is None and found.runs.max(initial=0) <= 1
    return RowValues(score.means, score.sizes, bounds, score.is_pass_or_fail and is_one_try)


def _chances_to_pass(count: int, name: str, found: ItemScores) -> RowValues:
    score, runs = found.scores[name], found.runs
    if not score.is_pass_or_fail:
        raise Undefined(f"runs must pass or fail, and '{name}' is not 0 or 1")
    if short := np.count_nonzero((runs > 0) & (runs < count)):
        raise TooFewRuns(
            f"every item needs {count} runs, and {short:,} of the {len(runs):,} "
            f"have fewer (as few as {runs[runs > 0].min()})"
        )
    tries = runs - score.blanks if score.rule == "skip" else runs
    passes = np.rint(np.nan_to_num(score.means) * tries).astype(np.int64)
    chances = np.where(tries >= count, _any_of(count, tries, passes), np.nan)
    chances = np.where(runs > 0, chances, score.means)
    return RowValues(chances, None, (0.0, 1.0), bool(runs.max(initial=0) <= count))


def _any_of(count: int, tries: Array, passes: Array) -> Array:
    """Compute the share of all ways to draw so many of an item's tries in which one passes.

    That is 1 - C(n - c, k) / C(n, k), which unlike 1 - (1 - c/n)^k has no bias.
    """
    most = int(tries.max(initial=0))
    log_factorials = np.append(0.0, np.cumsum(np.log(np.arange(1, most + 1))))

    def log_orderings(among: Array) -> Array:
        return np.asarray(log_factorials[among] - log_factorials[np.maximum(among - count, 0)])

    fails = tries - passes
    all_fail = np.exp(log_orderings(fails) - log_orderings(tries))
    return np.asarray(1 - np.where(fails < count, 0.0, all_fail))


def _unscored(scoring: Scoring) -> RowValues:
    found = scores_of(scoring)
    shares = np.max([found.unscored(name) for name in found.scores], axis=0)
    return RowValues(shares, None, (0.0, 1.0), bool(found.runs.max(initial=0) <= 1))


UNSCORED = row_mean("unscored", _unscored, greater_is_better=False).renamed(
    "unscored", "Share unscored"
)
