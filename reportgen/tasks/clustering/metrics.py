"""Defines the clustering metrics. Their intervals resample the rows and hold the clusters fixed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np

from reportgen.files import digest
from reportgen.models.examples import as_view
from reportgen.models.predictions import Array, Predictions
from reportgen.stats.metric import Metric, Scoring, Undefined, all_rows
from reportgen.stats.repeating import by_repeating
from reportgen.threads import in_threads

SILHOUETTE_ROWS = 5_000
"""Silhouettes compare every pair of rows, so past this they come from a sample."""
_MOST_CELLS = 2_500
_BLOCK_ROWS = 250


@dataclass(frozen=True, kw_only=True)
class Clusters(Predictions):
    """Holds each row's cluster, in `predicted`, and its features as the clusterer saw them."""

    space: Any = None
    """None where those are the table's own numbers, which every fit would otherwise copy."""


def _clusters(scoring: Scoring) -> tuple[Array, int]:
    found, codes = np.unique(scoring.predicted, return_inverse=True)
    return codes, len(found)


def _separated(scoring: Scoring) -> tuple[Array, int]:
    codes, count = _clusters(scoring)
    if not 1 < count < len(codes):
        raise Undefined("all rows are in one cluster" if count == 1 else "each row is a cluster")
    return codes, count


def silhouettes(scoring: Scoring) -> tuple[Scoring, Array]:
    """Return the rows used, which are a sample of many, and the silhouette of each."""
    if "silhouettes" not in scoring.shared:
        used = scoring
        if len(scoring.sample) > SILHOUETTE_ROWS:
            # The legacy generator's stream is frozen, so every model and version gets these rows.
            picked = np.random.RandomState(0).permutation(len(scoring.sample))[:SILHOUETTE_ROWS]
            used = scoring.subset(np.sort(picked))
        values = _silhouette_of_each(_distances(used), *_separated(used))
        scoring.shared["silhouettes"] = used, values
    found: tuple[Scoring, Array] = scoring.shared["silhouettes"]
    return found


def _distances(scoring: Scoring) -> list[Array]:
    """Compute all pairwise distances, and keep them: a sweep asks for the same at every point."""
    space = _space(scoring)
    key, kept = digest(repr(space.shape), space.tobytes()), scoring.sample.dataset.scratch
    if kept.get("space") != key:
        kept.pop("distances", None)
        kept |= {"space": key, "distances": _pairwise(space)}
    return list(kept["distances"])


def _pairwise(space: Array) -> list[Array]:
    """Give each row's distance from some of the rows at a time, few enough to stay in the cache."""
    from sklearn.metrics import euclidean_distances

    def to_block(start: int) -> Array:
        distances: Array = euclidean_distances(space, space[start : start + _BLOCK_ROWS])
        np.fill_diagonal(distances[start:], 0)
        return distances

    return in_threads(to_block, range(0, len(space), _BLOCK_ROWS), len(space) ** 2)


def _silhouette_of_each(distances: list[Array], codes: Array, count: int) -> Array:
    rows, sizes = np.arange(len(codes)), np.bincount(codes)
    members = _members(codes, count, np.ones(len(codes))).tocsr()
    totals = np.hstack(in_threads(members.__matmul__, distances, len(codes) ** 2)).T
    within = totals[rows, codes] / np.maximum(sizes[codes] - 1, 1)
    totals[rows, codes] = inf
    nearest = (totals / sizes).min(axis=1)
    widest = np.maximum(np.maximum(within, nearest), np.finfo(float).tiny)
    return np.where(sizes[codes] > 1, (nearest - within) / widest, 0.0)


def _members(codes: Array, count: int, weights: Array) -> Any:
    """Build a matrix that sums rows by cluster."""
    from scipy.sparse import csr_array

    return csr_array((weights, codes, np.arange(len(codes) + 1)), (len(codes), count)).T


def _silhouette(scoring: Scoring) -> Array:
    used, values = silhouettes(scoring)
    return used.sample.mean(values)


def _of_centres(
    formula: Callable[[Array, Array, Array, Array], float],
) -> Callable[[Scoring], Array]:
    """Make a metric of each cluster's weight and centre, and its rows' distances from that."""

    def compute(scoring: Scoring) -> Array:
        codes, count = _separated(scoring)
        space: Array = _space(scoring)
        weights = np.ones(len(codes)) if scoring.sample.weights is None else scoring.sample.weights

        known = scoring.shared.setdefault("centres", {})  # Both such metrics draw the same rows.

        def describe(picked: Array) -> list[Array]:
            drawn = weights * np.bincount(picked, minlength=len(codes))
            members = _members(codes, count, drawn)
            sizes = members.sum(axis=1)
            centres = members @ space / sizes[:, None]
            offsets = centres.take(codes, axis=0)
            offsets -= space
            squared = np.nan_to_num(np.einsum("ij,ij->i", offsets, offsets), copy=False)
            mean, squares = members @ np.sqrt(squared) / sizes, members @ squared
            return [values[sizes > 0] for values in (sizes, centres, mean, squares)]

        def on(picked: Array) -> float:
            if (key := digest(picked.data)) not in known:
                known[key] = describe(picked)
            return formula(*known[key])

        return by_repeating(scoring.sample, on, [np.arange(len(codes))])

    return compute


def _space(scoring: Scoring) -> Array:
    if not isinstance(scoring.predictions, Clusters):
        raise Undefined("stored clusters do not say which features the clusterer saw")
    if (space := scoring.predictions.space) is None:
        dataset = scoring.sample.dataset
        space = as_view(dataset.frame[dataset.features].take(scoring.sample.rows), "array")
    return np.asarray(space.toarray() if hasattr(space, "toarray") else space, float)


def _calinski_harabasz(sizes: Array, centres: Array, _: Array, squares: Array) -> float:
    offsets = centres - sizes @ centres / sizes.sum()
    between = sizes @ np.vecdot(offsets, offsets) / (len(sizes) - 1)
    return float(between / (squares.sum() / (sizes.sum() - len(sizes))))


def _davies_bouldin(_: Array, centres: Array, radii: Array, __: Array) -> float:
    from scipy.spatial.distance import cdist

    apart = cdist(centres, centres)
    return float(((radii[:, None] + radii) / np.where(apart > 0, apart, inf)).max(axis=1).mean())


def _of_contingency(formula: Callable[[Array], Array]) -> Callable[[Scoring], Array]:
    """Make a metric of the weight by resample, true class and cluster."""

    def compute(scoring: Scoring) -> Array:
        codes, count = _clusters(scoring)
        sample, classes = scoring.sample, len(scoring.sample.dataset.classes.names)
        if classes * count > _MOST_CELLS:
            sample = replace(sample, resampling=None)
        cells = sample.by_unit(sample.truth.astype(np.intp) * count + codes, classes * count)
        return formula(sample.resample(cells).reshape(-1, classes, count))

    return compute


def _adjusted_rand(cells: Array) -> Array:
    def pairs(counts: Array) -> Array:
        return np.asarray((counts * (counts - 1)).reshape(len(cells), -1).sum(axis=1))

    by_class, by_cluster = pairs(cells.sum(axis=2)), pairs(cells.sum(axis=1))
    by_chance = by_class * by_cluster / pairs(cells.sum(axis=(1, 2)))
    return np.asarray((pairs(cells) - by_chance) / ((by_class + by_cluster) / 2 - by_chance))


def _nmi(cells: Array) -> Array:
    def entropy(counts: Array) -> Array:
        shares = counts.reshape(len(cells), -1) / cells.sum(axis=(1, 2))[:, None]
        return np.asarray(-np.nansum(shares * np.log(shares), axis=1))

    separate = entropy(cells.sum(axis=2)) + entropy(cells.sum(axis=1))
    return np.asarray((2 * (separate - entropy(cells)) / separate).round(12).clip(0, 1))


INTERNAL_METRICS = [
    Metric("silhouette", "Silhouette", _silhouette, bounds=(-1, 1)),
    Metric(
        "calinski_harabasz", "Calinski-Harabasz", _of_centres(_calinski_harabasz), bounds=(0, inf)
    ),
    Metric(
        "davies_bouldin", "Davies-Bouldin", _of_centres(_davies_bouldin), False, bounds=(0, inf)
    ),
]
AGREEMENT_METRICS = [
    Metric(
        "adjusted_rand",
        "Adjusted Rand index",
        _of_contingency(_adjusted_rand),
        bounds=(-1, 1),
        trials=all_rows,
    ),
    Metric("nmi", "NMI", _of_contingency(_nmi), bounds=(0, 1), trials=all_rows),
]


SCORER_ALIASES = {"adjusted_rand_score": "adjusted_rand", "normalized_mutual_info_score": "nmi"}
