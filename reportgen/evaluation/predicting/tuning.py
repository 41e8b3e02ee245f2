"""Tunes a threshold to a goal, and finds how much other tuning rows would have moved it.

The candidates are numbered by how many distinct scores they flag, so candidate 0 flags no row.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from reportgen.errors import ReportgenError
from reportgen.models.predictions import Array
from reportgen.models.thresholds import ThresholdRule
from reportgen.results.arrays import RETUNINGS
from reportgen.results.notation import mid_sentence
from reportgen.results.store import rounded
from reportgen.results.types import Threshold, TunedOn
from reportgen.stats.metric import Scoring, Undefined
from reportgen.stats.sorted_scores import SortedScores
from reportgen.stats.tallies import Counts

_SLOW_CANDIDATES = 200
_RETUNING_STEPS, _SLOW_RETUNING_STEPS = 250, 12
_ROUNDING = 1e-12
_SHORT_OF_BUDGET = 0.9


@dataclass(frozen=True)
class _Flagged:
    """Totals the rows that each of some candidates flags. The last flags all that it can."""

    hits: Array
    alarms: Array
    costs: Array | None
    """What flagging them adds to the total cost, if the goal is a cost."""
    invalid_positives: float
    invalid_negatives: float

    @property
    def recall(self) -> Array:
        return _share(self.hits, self.hits[-1] + self.invalid_positives)

    @property
    def precision(self) -> Array:
        return _share(self.hits, self.hits + self.alarms)

    @property
    def specificity(self) -> Array:
        return _share(self.alarms[-1] - self.alarms, self.alarms[-1] + self.invalid_negatives)

    @property
    def selection_rate(self) -> Array:
        flagged = self.hits + self.alarms
        return _share(flagged, flagged[-1] + self.invalid_positives + self.invalid_negatives)

    def counts(self, positive: int | None) -> Counts:
        hits, alarms = self.hits, self.alarms
        misses, rejections = hits[-1] - hits, alarms[-1] - alarms
        pairs = [
            (rejections, hits),
            (alarms + rejections, hits + misses),
            (misses + rejections, hits + alarms),
            (self.invalid_negatives, self.invalid_positives),
        ]
        right, actual, called, invalid = (
            np.column_stack(pair if positive else pair[::-1]) for pair in pairs
        )
        return Counts(right, actual + invalid, called, np.broadcast_to(invalid, right.shape))


def tune(rule: ThresholdRule, scoring: Scoring, tuned_on: TunedOn) -> Threshold:
    """Find the threshold that best meets a rule's goal on these rows."""
    scoring = with_resamples(scoring, 0)
    scores, costs, invalid = _answered(rule, scoring)
    if rule.spec.top is None and not scores.has_both_classes:
        raise ReportgenError("A threshold cannot be tuned on rows that hold only one class.")
    running = None if costs is None else _from_none(scores.running(costs))
    flagged = _Flagged(
        _from_none(scores.positives), _from_none(scores.negatives), running, *invalid
    )
    if _is_slow(rule):
        last = len(scores.thresholds) - 1
        tried = _from_none(1 + np.unique(np.linspace(0, last, _SLOW_CANDIDATES).astype(int)))
        best = int(tried[_best(_slow_merits(rule, scoring, scores, tried, 1)[0])])
    else:
        best = _best(_merits(rule, flagged, scoring.positive))
    return Threshold(
        value=_threshold(rule, scores, best),
        scale=rule.scale,
        goal=_goal_words(rule, flagged, best),
        tuned_on=tuned_on,
    )


def retune(rule: ThresholdRule, scoring: Scoring, tuned: Threshold) -> list[Threshold]:
    """Tune again on resamples of the rows, with no new fit, and sort the thresholds."""
    scoring = with_resamples(scoring, RETUNINGS)
    scores, costs, invalid = _answered(rule, scoring)
    # The candidates are dense near the tuned threshold, where most resamples will find theirs.
    centre = int(np.count_nonzero(scores.thresholds >= tuned.value)) - 1
    kept = scores.around(centre, _SLOW_RETUNING_STEPS if _is_slow(rule) else _RETUNING_STEPS)
    tried, drawn = _from_none(kept + 1), range(1, 1 + RETUNINGS)
    if _is_slow(rule):
        merits = list(_slow_merits(rule, scoring, scores, tried, 1 + RETUNINGS)[1:])
    else:
        hits, alarms = map(_from_none, scores.resampled_at(kept))
        running = None if costs is None else _from_none(sum(scores.resampled_at(kept, costs)))
        resamples = (
            _Flagged(hits[row], alarms[row], None if running is None else running[row], *invalid)
            for row in drawn
        )
        merits = [_merits(rule, flagged, scoring.positive) for flagged in resamples]
    values = sorted(_threshold(rule, scores, int(tried[_best(each)])) for each in merits)
    return [msgspec.structs.replace(tuned, value=value) for value in values]


def with_resamples(scoring: Scoring, count: int) -> Scoring:
    """Keep only so many of the rows' resamples, which may be none."""
    resampling = scoring.sample.resampling
    resampling = replace(resampling, resamples=count, places=None) if resampling and count else None
    return Scoring(replace(scoring.sample, resampling=resampling), scoring.predictions)


def _answered(
    rule: ThresholdRule, scoring: Scoring
) -> tuple[SortedScores, Array | None, tuple[float, float]]:
    """Sort the rows that a threshold labels, price them, and weigh each class's other rows."""
    invalid, positive = np.zeros(2), int(scoring.positive or 0)
    if scoring.predictions.predicted is not None and scoring.counts.invalid is not None:
        invalid = scoring.counts.invalid[0]
        scoring = scoring.subset(scoring.predicted != scoring.sample.dataset.classes.other)
    sample, pricing = scoring.sample, rule.goal and rule.goal.cost_of_flagging
    scores = SortedScores(sample, sample.truth == positive, scoring.predictions.on(rule.scale))
    return scores, pricing(sample) if pricing else None, (invalid[positive], invalid[1 - positive])


def _is_slow(rule: ThresholdRule) -> bool:
    return rule.goal is not None and not (rule.goal.of_counts or rule.goal.cost_of_flagging)


def _from_none(totals: Array | int) -> Array:
    """Put before some running totals the 0 of the candidate that flags no row."""
    return np.insert(totals, 0, 0, axis=-1)


def _share(part: Array, whole: Array) -> Array:
    return np.asarray(part / np.maximum(whole, np.finfo(float).tiny))


def _best(merits: Array) -> int:
    """Pick the first of the best candidates, but flag no row only if that is better than all."""
    best = 1 + int(merits[1:].argmax())
    return 0 if merits[0] > merits[best] else best


def _merits(rule: ThresholdRule, flagged: _Flagged, positive: int | None) -> Array:
    """Rate each candidate by what it flags. A goal out of reach is met as nearly as it can be."""
    spec, places = rule.spec, np.arange(len(flagged.hits))
    if spec.recall is not None:
        return np.asarray(flagged.recall >= min(spec.recall - _ROUNDING, flagged.recall[-1]))
    if spec.precision is not None:
        precision = flagged.precision
        return np.asarray(flagged.hits * (precision >= min(spec.precision, precision.max())))
    if spec.specificity is not None:
        wanted = min(spec.specificity - _ROUNDING, flagged.specificity[0])
        return np.where(flagged.specificity >= wanted, places, -1)
    if spec.top is not None:
        return np.where(flagged.selection_rate <= spec.top + _ROUNDING, places, -1)
    if flagged.costs is not None:
        return -flagged.costs
    assert rule.goal is not None and rule.goal.of_counts is not None
    with np.errstate(all="ignore"):
        merits = rule.goal.merit(rule.goal.of_counts(flagged.counts(positive)))
    return np.asarray(np.nan_to_num(merits, nan=-np.inf))


def _slow_merits(
    rule: ThresholdRule, scoring: Scoring, scores: SortedScores, tried: Array, rows: int
) -> Array:
    """Rate candidates by calling the goal at each: a row for the data, then one a resample."""
    assert rule.goal is not None
    merits = np.full((rows, len(tried)), np.nan)
    for index, candidate in enumerate(tried.tolist()):
        threshold = _threshold(rule, scores, candidate)
        labelled = scoring.predictions.cut(rule.scale, threshold, int(scoring.positive or 0))
        with suppress(Undefined):
            values = rule.goal.evaluate(Scoring(scoring.sample, labelled))[:rows]
            merits[: len(values), index] = rule.goal.merit(values)
    return np.where(np.isnan(merits), -np.inf, merits)


def _threshold(rule: ThresholdRule, scores: SortedScores, candidate: int) -> float:
    """Go halfway to the next score down, which suits new rows better than one row's own score."""
    ordered = scores.thresholds
    if candidate == 0:
        lower = float(ordered[0])
        has_room = rule.scale == "probability" and lower < 1
        chosen = 1.0 if has_room else lower + (abs(lower) or 1.0) / 100
    else:
        chosen, lower = ordered[candidate - 1], ordered[min(candidate, len(ordered) - 1)]
    middle = rounded((chosen + lower) / 2)
    return middle if lower < middle <= chosen else float(chosen)


def _goal_words(rule: ThresholdRule, flagged: _Flagged, best: int) -> str:
    spec, goal = rule.spec, rule.goal
    if spec.top is not None:
        words, share = f"flagging at most {spec.top * 100:g}% of rows", flagged.selection_rate[best]
        if share < _SHORT_OF_BUDGET * spec.top:
            over = flagged.selection_rate[min(best + 1, len(flagged.hits) - 1)]
            words += f"; it flags {share:.1%}"
            words += f", as the next score down would flag {over:.1%}" if over > share else ""
        return words
    if goal is None:
        name = next(name for name in ("recall", "precision", "specificity") if getattr(spec, name))
        wanted, most = getattr(spec, name), getattr(flagged, name).max()
        words = f"{name} of at least {wanted:g}"
        if most < wanted - _ROUNDING:
            words += f", which is out of reach: the best was {most:.3g}"
        return words
    if goal.greater_is_better is False:
        return f"the lowest {'cost' if goal.cost_of_flagging else mid_sentence(goal.label)}"
    return f"the best {mid_sentence(goal.label)}"
