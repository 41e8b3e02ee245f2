"""Writes scikit-learn's measures of agreement over the counts of each class in each cluster."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from reportgen.models.predictions import Array
from reportgen.stats.metric import Scoring, Undefined
from reportgen.stats.summing import Formulas

_MOST_PAIRINGS = 20_000
_MEANS: dict[str, Callable[[Array, Array], Array]] = {
    "arithmetic": lambda first, second: (first + second) / 2,
    "geometric": lambda first, second: np.sqrt(first * second),
    "min": np.minimum,
    "max": np.maximum,
}


class _Agreement:
    """Counts rows by class, by cluster and by both; a row of each table is a resample."""

    def __init__(self, scoring: Scoring) -> None:
        sample = scoring.sample
        answers = scoring.predicted_classes if sample.dataset.has_classes else scoring.predicted
        clusters = np.unique(answers, return_inverse=True)[1]
        both = np.unique(clusters * (int(sample.truth.max()) + 1) + sample.truth, False, True)[1]
        if both.max() >= _MOST_PAIRINGS:
            raise Undefined("the table of classes and clusters is too large")
        self._tables = [
            sample.resample(sample.by_unit(bins, int(bins.max()) + 1))
            for bins in (sample.truth, clusters, both)
        ]
        self.rows = sample.weight

    @cached_property
    def entropies(self) -> tuple[Array, Array, Array]:
        """Return the entropy of the classes and of the clusters, and what they share."""
        from scipy.special import entr

        classes, clusters, both = (
            entr(table / self.rows[:, None]).sum(axis=1) for table in self._tables
        )
        return classes, clusters, np.maximum(classes + clusters - both, 0)

    @cached_property
    def pairs(self) -> list[Array]:
        """Return the shares of all pairs of rows that are in one class, in one cluster, in both."""
        every = self.rows * (self.rows - 1)
        return [np.vecdot(table, table - 1) / every for table in self._tables]


def _homogeneity_and_completeness(scoring: Scoring) -> list[Array]:
    *sides, shared = _Agreement(scoring).entropies
    return [np.where(entropy > 0, shared / entropy, 1.0) for entropy in sides]


def _v_measure(scoring: Scoring, beta: float = 1.0) -> Array:
    homogeneity, completeness = _homogeneity_and_completeness(scoring)
    mean = (1 + beta) * homogeneity * completeness / (beta * homogeneity + completeness)
    return np.nan_to_num(mean)


def _normalized(scoring: Scoring, average_method: str = "arithmetic") -> Array:
    classes, clusters, shared = _Agreement(scoring).entropies
    return np.where(shared > 1e-14, shared / _MEANS[average_method](classes, clusters), 0.0)


def _of_pairs(formula: Callable[[Array, Array, Array], Array]) -> Callable[[Scoring], Array]:
    return lambda scoring: formula(*_Agreement(scoring).pairs)


def _adjusted_rand(classes: Array, clusters: Array, both: Array) -> Array:
    by_chance = classes * clusters
    return np.asarray((both - by_chance) / ((classes + clusters) / 2 - by_chance))


FORMULAS: Formulas = {
    "mutual_info_score": lambda scoring: _Agreement(scoring).entropies[2],
    "normalized_mutual_info_score": _normalized,
    "homogeneity_score": lambda scoring: _homogeneity_and_completeness(scoring)[0],
    "completeness_score": lambda scoring: _homogeneity_and_completeness(scoring)[1],
    "v_measure_score": _v_measure,
    "rand_score": _of_pairs(lambda classes, clusters, both: 1 - classes - clusters + 2 * both),
    "adjusted_rand_score": _of_pairs(_adjusted_rand),
    "fowlkes_mallows_score": _of_pairs(
        lambda classes, clusters, both: np.nan_to_num(both / np.sqrt(classes * clusters))
    ),
}
