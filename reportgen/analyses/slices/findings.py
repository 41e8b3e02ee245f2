"""Points out a slice where a model is weak.

A slice must be worse than its column's other slices, and worse than as many of their rows with the
same mix of classes. The first test clears the slices of a strong feature, which all rank worse
than the whole. The second clears a slice that only has fewer positives.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from math import hypot, inf, isclose, isfinite, log, sqrt

import numpy as np

from reportgen.analyses.slices.grouping import Slicing
from reportgen.data.dataset import Rows
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.models.predictions import Array
from reportgen.results.measures import Scope
from reportgen.results.notation import number
from reportgen.results.types import Finding
from reportgen.stats.comparisons import two_sided_p
from reportgen.stats.intervals import measure
from reportgen.stats.metric import Metric, Scoring, mean_of
from reportgen.stats.sample import Sample
from reportgen.stats.standard_errors import Uncertainty, figure_error

_FALSE_ALARMS = 0.04
"""The chance of naming any slice of a model that is equally good in all."""
_LEAST_GAP = 0.05
_MOST_CANDIDATES = 3
_FEWEST_DRAWS, _MOST_DRAWS, _ROW_BUDGET = 4, 30, 200_000


@dataclass(frozen=True)
class _Slice:
    name: str
    positions: Rows
    weight: float
    value: float
    uncertainty: Uncertainty


def weak_slice(
    model: EvaluatedModel, slicings: Mapping[str, Slicing], column: str, told: Collection[str] = ()
) -> Iterator[Finding]:
    """Name a column's weakest slice, if it is weak beyond the noise of all columns' slices.

    `told` are the slices that another finding has covered.
    """
    whole = model.primary.estimate.value
    if whole is None:
        return
    level = _FALSE_ALARMS / sum(len(slicing.members) for slicing in slicings.values())
    slices, total = _measured(model, column, slicings[column])
    is_summed = isclose(total, whole, rel_tol=1e-4) and all(part.value != whole for part in slices)
    write = number if is_summed else model.written  # A part of a sum is far smaller than the sum.
    for part in _behind_the_others(slices, is_summed, model.study.primary, level):
        if part.name not in told and _behind_like_rows(model, part, slices, is_summed, level):
            usual = f"{write(whole)} overall"
            if is_summed:
                share = part.weight / float(model.scoring.sample.weight[0])
                usual = f"{write(whole * share)} for that share of all rows"
            elif isfinite(rest := _rest_if_smaller(model, part)):
                usual = f"{write(rest)} elsewhere"
            yield model.finding(
                "weak_slice",
                f"Where {column} is “{part.name}” ({slicings[column].sizes[part.name]:,} "
                f"{model.study.dataset.task.row_names[1]}), its "
                f"{model.metric_words} is {write(part.value)}, against {usual}.",
                "Check what sets them apart, and whether training had enough like them.",
            )
            break


def _rest_if_smaller(model: EvaluatedModel, part: _Slice) -> float:
    """Score the other rows if the slice holds most, as the whole is then much like the slice."""
    scoring = model.scoring
    others = np.delete(np.arange(len(scoring.sample)), part.positions)
    if len(others) >= len(part.positions):
        return np.nan
    return model.study.primary.value(scoring.subset(others))


def _measured(model: EvaluatedModel, column: str, slicing: Slicing) -> tuple[list[_Slice], float]:
    """List the slices that can be tested, and total the primary metric over all slices."""
    slices, total = [], 0.0
    for name, positions in slicing.members.items():
        found = model.measures[Scope(slice=column, slice_value=name)][model.study.primary.name]
        total += found.estimate.value or 0
        if (figure := found.resampled) and (weight := _weight(model, positions)):
            slices.append(_Slice(name, positions, weight, figure.value, figure_error(figure)))
    return slices, total


def _weight(model: EvaluatedModel, positions: Rows) -> float:
    weights = model.scoring.sample.weights
    return len(positions) if weights is None else float(weights[positions].sum())


def _behind_the_others(
    slices: list[_Slice], is_summed: bool, metric: Metric, level: float
) -> list[_Slice]:
    """List the few worst slices that are worse than the mean of the others; a sum, by row."""
    if len(slices) < 2:
        return []
    weights, values, errors = np.array(
        [(part.weight, part.value, part.uncertainty.error) for part in slices]
    ).T
    if is_summed:
        values, errors = values / weights, errors / weights
    behind = []
    for index in np.argsort(metric.merit(values), kind="stable"):
        shares = np.where(np.arange(len(slices)) == index, 0, weights)
        shares /= shares.sum()
        value, usual = values[index], float(shares @ values)
        error = hypot(_error_towards(usual, value, errors[index], metric), *(shares * errors))
        uncertainty = Uncertainty(error, slices[index].uncertainty.freedom)
        if _is_worse(value, usual, metric, uncertainty, level):
            behind.append(slices[index])
    return behind[:_MOST_CANDIDATES]


def _behind_like_rows(
    model: EvaluatedModel, part: _Slice, slices: list[_Slice], is_summed: bool, level: float
) -> bool:
    """Compare a slice with random sets of other rows that have its size and its classes."""
    scoring, metric = model.scoring, model.study.primary
    dataset, value, own = scoring.sample.dataset, part.value, part.uncertainty
    if dataset.truth is None:
        return True
    if (losses := metric.losses) is not None:  # R² is low wherever the target varies little.
        metric = Metric("loss", "Loss", mean_of(losses), False, bounds=(0, inf))
        if (figure := measure(metric, scoring.subset(part.positions)).resampled) is None:
            return False
        value, own = figure.value, figure_error(figure)
    classes = scoring.sample.truth if dataset.has_classes else np.zeros(len(scoring.sample), int)
    wanted, random = classes[part.positions], np.random.RandomState(0)
    draws = int(np.clip(_ROW_BUDGET // len(wanted), _FEWEST_DRAWS, _MOST_DRAWS))

    def values_on(pools: list[_Pool]) -> Array:
        values = []
        for drawn in (pool.draw(wanted, random) for pool in pools):
            sample = Sample(dataset, scoring.sample.rows[drawn])
            scale = part.weight / (_weight(model, drawn) or np.nan) if is_summed else 1
            values.append(metric.value(Scoring(sample, scoring.predictions.take(drawn))) * scale)
        return np.asarray(np.array(values)[np.isfinite(values)])

    rest = _Pool(np.delete(np.arange(len(classes)), part.positions), classes)
    if len(values := values_on([rest] * draws)) < 2:
        return False
    by_chance = float(values.std(ddof=1))
    if metric.needs == "score":  # Rows from several slices are easier to rank than those of one.
        others = [other for other in slices if other is not part]
        sizes = np.cumsum([len(other.positions) for other in others])
        spread = np.searchsorted(sizes, (np.arange(draws) + 0.5) / draws * sizes[-1])
        within = values_on([_Pool(others[index].positions, classes) for index in spread])
        values = within if len(within) else values
    usual = float(values.mean())
    error = max(_error_towards(usual, value, own.error, metric), by_chance)
    error = hypot(error, by_chance * sqrt(rest.overlap(wanted) + 1 / draws))
    return _is_worse(value, usual, metric, Uncertainty(error, own.freedom), level)


class _Pool:
    """Holds rows to draw from, by class."""

    def __init__(self, positions: Rows, classes: Rows) -> None:
        self._positions = positions[np.argsort(classes[positions], kind="stable")]
        self._sizes = np.bincount(classes[positions], minlength=classes.max() + 1)
        self._starts = np.cumsum(self._sizes) - self._sizes
        is_absent = self._sizes == 0  # Any row stands in for a class that the pool lacks.
        self._starts[is_absent], self._sizes[is_absent] = 0, len(positions)

    def draw(self, wanted: Rows, random: np.random.RandomState) -> Rows:
        """Draw a row for each class in `wanted`."""
        return np.sort(self._positions[self._starts[wanted] + random.randint(self._sizes[wanted])])

    def overlap(self, wanted: Rows) -> float:
        """Say how large a draw is beside the pool, on average over its classes."""
        present, counts = np.unique(wanted, return_counts=True)
        return float((counts / self._sizes[present]).mean())


def _error_towards(usual: float, value: float, error: float, metric: Metric) -> float:
    """Shrink a large error's uncertainty on its low side, as its interval's log scale does."""
    if metric.bounds != (0, inf) or not 0 < usual < value:
        return error
    return error * (1 - usual / value) / log(value / usual)


def _is_worse(
    value: float, usual: float, metric: Metric, uncertainty: Uncertainty, level: float
) -> bool:
    gap = metric.merit(usual) - metric.merit(value)
    if gap <= _LEAST_GAP * abs(usual):
        return False
    error, freedom = uncertainty
    sides = 2 if metric.ideal is None else 1  # Around an ideal, noise either way looks worse.
    return error == 0 or two_sided_p(gap / error, freedom) / sides < level
