"""Finds two groups that a model treats differently, beyond noise and by enough to matter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isclose, isfinite, sqrt

import numpy as np

from reportgen.analyses.groups.figures import GroupFigures
from reportgen.analyses.groups.gaps import margins
from reportgen.analyses.groups.results import Group, column_in_set
from reportgen.data.dataset import Rows
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.render.wording import joined, percent, quoted
from reportgen.results.notation import mid_sentence, score_places, told_apart
from reportgen.results.types import Finding
from reportgen.stats.comparisons import Z_95
from reportgen.stats.metric import Metric, Scoring

FALSE_ALARMS = 0.05
"""The chance of any `group_gap` in a report whose models treat all groups alike."""
_LEAST_GAP = 0.1
_MOST_CANDIDATES, _MOST_SPELLED_OUT = 3, 4
_FEWEST_DRAWS, _MOST_DRAWS, _ROW_BUDGET = 2, 20, 100_000


@dataclass(frozen=True)
class Contrast:
    """Holds two groups whose values of a metric clearly differ."""

    metric: Metric
    higher: str
    lower: str
    high_value: float
    low_value: float
    margin: float
    """How far their difference may be overstated, allowing for all comparisons."""

    @property
    def size(self) -> float:
        """Return the difference between the two groups."""
        return self.high_value - self.low_value

    def follows_from(self, other: "Contrast | None") -> bool:
        """Tell whether an intersection's contrast could be just that of one of its columns."""
        return other is not None and other.size >= self.size - self.margin / 2

    def repeats(self, other: "Contrast") -> bool:
        """Tell whether it says the same, as recall does of the false negative rate."""
        is_same_pair = {self.higher, self.lower} == {other.higher, other.lower}
        return is_same_pair and isclose(self.size, other.size, rel_tol=1e-4)


def clearest_contrast(
    figures: GroupFigures, members: Mapping[str, Rows], scoring: Scoring, level: float
) -> Contrast | None:
    """Find the pair that differs most surely. Of equal groups, one is found with chance `level`."""
    values, names, metric = figures.values, figures.names, figures.metric
    differences = values[:, None] - values
    reaches = margins(values, figures.ends(level / (len(names) * (len(names) - 1))))
    is_clear = (differences > reaches) & (differences > _LEAST_GAP * _yardsticks(figures))
    pairs = sorted(np.argwhere(is_clear).tolist(), key=lambda at: reaches[*at] / differences[*at])
    for high, low in pairs[:_MOST_CANDIDATES]:
        by_size = 0.0
        if not metric.is_proportion:  # A sum or a maximum grows with the rows alone.
            usual = [_on_any_rows(metric, scoring, len(members[names[at]])) for at in (high, low)]
            by_size = usual[0] - usual[1]
        if not differences[high, low] - reaches[high, low] <= by_size:
            ends = names[high], names[low], values[high], values[low]
            return Contrast(metric, *ends, reaches[high, low])
    return None


def _yardsticks(figures: GroupFigures) -> np.ndarray:
    """Give the size beside which each pair's difference is large or small."""
    values, (floor, ceiling) = figures.values, figures.metric.bounds
    sizes = np.maximum.outer(abs(values), abs(values))
    if figures.metric.ideal is not None or not isfinite(min(-floor, ceiling)):
        # Values near 0 may be no size at all, so one row's spread counts too.
        spread = np.ptp(figures.intervals[:, -1]) / (2 * Z_95) * sqrt(figures.sizes[-1])
        return np.asarray(np.fmax(sizes, spread))
    # An accuracy of 0.96 beside one of 0.99 is four times the errors.
    return np.asarray(np.minimum(sizes, ceiling - np.minimum.outer(values, values)))


def _on_any_rows(metric: Metric, scoring: Scoring, rows: int) -> float:
    """Average a metric over random sets of so many rows."""
    plain = Scoring(replace(scoring.sample, resampling=None), scoring.predictions)
    random, total = np.random.RandomState(0), len(scoring.sample)
    values = [
        metric.value(plain.subset(np.sort(random.permutation(total)[:rows])))
        for _ in range(int(np.clip(_ROW_BUDGET // total, _FEWEST_DRAWS, _MOST_DRAWS)))
    ]
    defined = list(filter(isfinite, values))
    return sum(defined) / len(defined) if defined else float("nan")


def group_gap(
    model: EvaluatedModel,
    column: str,
    contrasts: Sequence[Contrast],
    groups: Mapping[str, Group],
    external: str | None = None,
) -> Finding:
    """Say in what a model differs between the groups of one column, or of an external set."""
    distinct: list[Contrast] = []
    for contrast in contrasts:
        if not any(map(contrast.repeats, distinct)):
            distinct.append(contrast)
    clauses = [
        f"{_label(own)} is {high} for {quoted(own.higher)} and {low} for {quoted(own.lower)}"
        for own in distinct[:_MOST_SPELLED_OUT]
        for values in [(own.high_value, own.low_value)]
        for high, low in [told_apart(*values, score_places(*values))]
    ]
    message = f"By {column_in_set(column, external)}, its {'; its '.join(clauses)}."
    if others := distinct[_MOST_SPELLED_OUT:]:
        message += f" The groups also differ in {joined(list(map(_label, others)))}."
    advice = "Check whether the groups differ in their labels, their features or their numbers."
    first, second = (groups[name] for name in (distinct[0].higher, distinct[0].lower))
    if first.prevalence is not None and second.prevalence is not None:
        by_weight = "" if model.study.dataset.weights is None else "By weight, "
        advice = (
            f"{by_weight}{percent(first.prevalence)} of the {first.rows:,} rows of "
            f"{quoted(distinct[0].higher)} are positive, and "
            f"{percent(second.prevalence)} of the {second.rows:,} of "
            f"{quoted(distinct[0].lower)}. Where such shares differ, not every gap can be closed "
            "at once: decide which matters for this use, and gate that one."
        )
    return model.finding("group_gap", message, advice)


def _label(contrast: Contrast) -> str:
    return mid_sentence(contrast.metric.label)
