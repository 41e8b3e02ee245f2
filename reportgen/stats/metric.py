"""Defines what a metric is, and what it is computed from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, inf, isfinite, nan
from typing import Any, Literal, NamedTuple

import numpy as np

from reportgen.models.predictions import Array, Predictions
from reportgen.results.types import MetricInfo
from reportgen.stats.rare_classes import ClassMean
from reportgen.stats.sample import Sample
from reportgen.stats.sorted_scores import SortedScores
from reportgen.stats.tallies import Counts

Needs = Literal["predicted", "score", "probability"]
_MOST_NUDGED = 100
_LACKS = {
    "predicted": "the model gives scores but no labels; it needs a threshold or a predicted column",
    "score": "the model gives no scores",
    "probability": "the model gives no probabilities",
}


class Undefined(Exception):
    """Says that a metric has no value on these rows, and why."""


@dataclass(frozen=True)
class Scoring:
    """Pairs one model's predictions with a sample, and keeps the work that its metrics share."""

    sample: Sample
    predictions: Predictions
    shared: dict[Any, Any] = field(default_factory=dict)

    @property
    def predicted(self) -> Array:
        """Return the labels or values, or raise Undefined."""
        return _needed(self.predictions.predicted, "predicted")

    @property
    def predicted_classes(self) -> Array:
        """Return the labels for a function that knows only classes.

        An invalid answer becomes the wrong class that sorts farthest from the right one.
        """
        other = self.sample.dataset.classes.other
        farthest = np.where(self.sample.truth < other / 2, other - 1, 0)
        return np.where(self.predicted == other, farthest, self.predicted)

    @property
    def probability(self) -> Array:
        """Return the probabilities, or raise Undefined."""
        return _needed(self.predictions.probability, "probability")

    @property
    def scores(self) -> Array:
        """Return the scores that rank the rows, or raise Undefined."""
        return _needed(self.predictions.ranking, "score")

    @property
    def positive(self) -> int | None:
        """Return the positive class's index, if there is one."""
        return self.sample.dataset.classes.positive

    @cached_property
    def unit_counts(self) -> Counts:
        """Count each class's outcomes in each unit."""
        return Counts.by_unit(self.sample, self.predicted)

    @cached_property
    def counts(self) -> Counts:
        """Count each class's outcomes on the rows, and on each resample."""
        return self.unit_counts.resampled(self.sample)

    @cached_property
    def nudged_counts(self) -> Counts:
        """Count the outcomes as they are, then with a row of one class changing sides.

        That is done for each class in turn or, of very many, for an even sample.
        """
        classes = np.arange(self.counts.hits.shape[1])
        # A class that the rows lack would join a macro average, which is no small step.
        occurring = np.flatnonzero(self.counts.actual[0] + self.counts.predicted[0])
        nudged = occurring[:: ceil(len(occurring) / _MOST_NUDGED) or 1, None] == classes
        return self._nudged(nudged, occurring)

    @cached_property
    def nudged_apart(self) -> Counts:
        """Do so for all classes in three turns, in which none is nudged with a neighbour."""
        turns = np.arange(self.counts.hits.shape[1]) % 2
        turns[-1] = 2  # It is next to the first.
        return self._nudged(np.arange(3)[:, None] == turns, np.arange(len(turns)))

    def _nudged(self, is_nudged: Array, takers: Array) -> Counts:
        weight = float(self.counts.actual[0].sum()) / len(self.sample)
        return self.counts.nudged(weight, is_nudged, takers)

    def scores_for(self, index: int) -> Array:
        """Return the scores that speak for one class."""
        if self.scores.ndim == 2:
            return self.scores[:, index]
        return self.scores if index == self.positive else -self.scores

    def sorted_scores(self, index: int) -> SortedScores:
        """Sort the rows by their scores for one class."""
        if index in self.shared:
            scores: SortedScores = self.shared[index]
            return scores
        scores = SortedScores(self.sample, self.sample.truth == index, self.scores_for(index))
        if index == self.positive:  # One for each of many classes would fill the memory.
            self.shared[index] = scores
        return scores

    def subset(self, which: Any) -> "Scoring":
        """Pick some of the rows, with the same draws."""
        return Scoring(self.sample.subset(which), self.predictions.take(which))


def all_rows(scoring: Scoring) -> Array:
    """Give the `trials` of a metric that rests on every row."""
    return scoring.sample.weight_by_unit


def smaller_class(scoring: Scoring) -> Array:
    """Give the `trials` of a metric that is only as sure as the smaller of two classes."""
    by_class = scoring.sample.weight_by_class
    if scoring.positive is None:
        return np.asarray(by_class.sum(axis=1) / 2)
    totals = by_class.sum(axis=0)
    return np.asarray(by_class[:, np.where(totals > 0, totals, inf).argmin()])


Losses = Callable[[Scoring], Array]
"""Gives each row's loss."""


class RowValues(NamedTuple):
    """Holds the value that each row gives to a mean, with NaN for a row to leave out."""

    values: Array
    sizes: Array | None
    """How much each counts, beside any weight."""
    bounds: tuple[float, float]
    is_pass_or_fail: bool
    """Every value is 0 or 1."""


def mean_of(losses: Losses) -> Callable[[Scoring], Array]:
    """Make the `compute` of a metric that is the rows' mean loss."""
    return lambda scoring: scoring.sample.mean(losses(scoring))


def _needed(output: Array | None, needs: Needs) -> Array:
    if output is None:
        raise Undefined(_LACKS[needs])
    return output


@dataclass(frozen=True)
class Metric:
    """Computes one figure from a Scoring, and says how its interval is to be drawn."""

    name: str
    label: str
    compute: Callable[[Scoring], Array]
    """The value, then its value on each resample; NaN where it has none."""
    greater_is_better: bool | None = True
    """None if neither is so: it has an `ideal`, or it only describes."""
    needs: Needs = "predicted"
    bounds: tuple[float, float] = (-inf, inf)
    """The interval is drawn on a scale that cannot cross them: logit for two, log for one."""
    undefined: str = "it has no finite value on these rows"
    of_counts: Callable[[Counts], Array] | None = None
    """The same metric from counts, for those that move in steps of a row."""
    trials: Callable[[Scoring], Array] | None = None
    """By unit, the weight of the rows that the metric rests on."""
    is_proportion: bool = False
    """It is the share of those trials that succeed."""
    class_mean: Callable[[Scoring], ClassMean] | None = None
    """For a macro average: what its classes' scores rest on."""
    losses: Losses | None = None
    """For a metric that follows the mean of the rows' losses."""
    row_values: Callable[[Scoring], RowValues] | None = None
    """For a mean that may leave out rows; see `row_means`."""
    is_root: bool = False
    """It is the square root of that mean."""
    steadier: tuple["Metric", ...] = ()
    """Metrics of the same thing that a few large losses move less, nearest first."""
    no_interval: str | None = None
    definition: str | None = None
    """What it computes, where its name does not settle that."""
    ideal: float | None = None
    """Its best value, where that is no extreme."""
    step: Callable[[Scoring], float] | None = None
    """One row's effect, for a metric that moves in steps of a row, if not from `of_counts`."""
    cost_of_flagging: Callable[[Sample], Array] | None = None
    """For a mean cost: what calling each row positive adds to it, which makes tuning quick."""
    remark: Callable[[Scoring], str | None] | None = None
    """Gives what a reader must know of a value, such as what was counted in place of 0/0."""
    overstatement: Callable[[Scoring], float] | None = None
    """For a metric that noise raises: by how much. Its interval reaches that much lower."""
    highest: Callable[[Scoring, float], float] | None = None
    """From its value: how high rare cases that the rows lack could take it. Its interval reaches
    at least that far."""

    @cached_property
    def info(self) -> MetricInfo:
        """Describe it as a report stores it."""
        return MetricInfo(
            label=self.label,
            greater_is_better=self.greater_is_better,
            definition=self.definition or self.name,
            ideal=self.ideal,
        )

    @property
    def is_own(self) -> bool:
        """Tell whether it is a function of the user's."""
        return self.info.definition.startswith("own ")

    def renamed(self, name: str, label: str | None = None) -> "Metric":
        """Return the same metric under another name."""
        return replace(self, name=name, label=label or self.label, definition=self.info.definition)

    def evaluate(self, scoring: Scoring) -> Array:
        """Compute the value and its resamples, or raise Undefined."""
        if len(scoring.sample) == 0:
            raise Undefined("there are no rows")
        with np.errstate(all="ignore"):
            values = self.compute(scoring)
        if not isfinite(values[0]):
            raise Undefined(self.undefined)
        return values

    def value(self, scoring: Scoring) -> float:
        """Compute the value alone; NaN where it is undefined."""
        try:
            return float(self.evaluate(scoring)[0])
        except Undefined:
            return nan

    @property
    def span(self) -> float | None:
        """Return the width of its range, if that is finite."""
        width = float(self.bounds[1] - self.bounds[0])
        return width if isfinite(width) else None

    def merit(self, values: Any) -> Any:
        """Turn a value, or an array of them, into one of which more is better; 0 if none is."""
        return self.info.merit(values)
