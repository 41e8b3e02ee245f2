"""Sums up each column in a small profile that is safe to publish.

It names only common categories. Its cuts are round numbers with many rows on either side, or else
values that many rows share, so it holds no row's own value.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.analyses.shifts.cells import CATEGORICAL, Cells
from reportgen.analyses.shifts.results import Profile, Worth
from reportgen.models.predictions import Array
from reportgen.results.types import FEWEST_NAMED_ROWS

_BINS, _BINS_OF_WIDE_TABLES, _WIDE = 20, 10, 100
_LEAST_NAMED_SHARE = 0.02
_LONGEST_NAME = 40
"""Longer categories are more like text that someone wrote."""
FEWEST_GROUPS = 3
"""A category of one or two groups, such as a patient's name, would identify them."""
_STEPS = np.outer(10.0 ** np.arange(7, -1, -1), [5, 1]).ravel()


def profiles_of(
    columns: Mapping[str, Cells],
    worths: Mapping[str, Worth],
    features: int,
    known: Mapping[str, Profile] | None = None,
    fewest_groups: int = FEWEST_GROUPS,
) -> dict[str, Profile]:
    """Describe some columns of a table with so many features.

    The categories that the `known` profiles name are taken to span many groups.
    """
    most_bins = _BINS if features <= _WIDE else _BINS_OF_WIDE_TABLES
    fields: dict[str, dict[str, Any]] = {}
    by_bins: dict[int, dict[str, Cells]] = {}
    for name, cells in columns.items():
        if cells.kind in CATEGORICAL:
            fields[name] = _of_categories(cells, known[name].shares if known else (), fewest_groups)
        elif cells.kind != "gaps" and cells.count >= 3 * FEWEST_NAMED_ROWS:
            by_bins.setdefault(min(most_bins, cells.count // FEWEST_NAMED_ROWS), {})[name] = cells
    for bins, alike in by_bins.items():
        fields.update(zip(alike, _of_numbers(list(alike.values()), bins), strict=True))
    return {
        name: Profile(
            kind=cells.kind,
            worth=Worth(*map(_short, worths[name])),
            gaps=_short(cells.gaps),
            **fields.get(name, {}),
        )
        for name, cells in columns.items()
    }


def _of_categories(cells: Cells, public: Collection[str], fewest_groups: int) -> dict[str, Any]:
    names, shares, rows, units = cells.tally
    is_named = np.ones(len(names), bool)
    if cells.kind != "classes" or len(names) > 2:  # The report names two classes anyway.
        is_named = (rows >= FEWEST_NAMED_ROWS) & (shares >= _LEAST_NAMED_SHARE)
        for at in np.flatnonzero(is_named & (units < fewest_groups)):
            is_named[at] = names[at] in public
    named = [at for at in np.flatnonzero(is_named) if len(names[at]) <= _LONGEST_NAME]
    others = np.delete(shares, named)
    return {
        "shares": {names[at]: _short(shares[at]) for at in named},
        "others": _short(others.sum()),
        "largest_other": _short(others.max(initial=0)),
    }


def _of_numbers(columns: Sequence[Cells], bins: int) -> Iterator[dict[str, Any]]:
    """Choose round cuts, each with the share under it and, if many rows equal it, up to it.

    The arrays here have a row for each column.
    """
    quartiles = _round_quantiles(columns, np.array([0.25, 0.5, 0.75]), 0.01)
    cuts = _round_quantiles(columns, np.arange(1, bins) / bins, 0.25 / bins)
    places, shares = np.empty((*cuts.shape, 2), np.intp), np.empty((*cuts.shape, 2))
    for at, cells in enumerate(columns):
        values, totals = cells.ordered
        places[at, :, 0] = values.searchsorted(cuts[at], "left")
        places[at, :, 1] = values.searchsorted(cuts[at], "right")
        shares[at] = totals[places[at]]
    starts, ends, counts = places[..., 0], places[..., 1], _counts(columns)
    is_shared = ends - starts >= FEWEST_NAMED_ROWS
    is_inside = np.minimum(starts, counts - starts) >= FEWEST_NAMED_ROWS
    is_new = np.diff(cuts, prepend=np.nan) != 0
    is_kept = np.stack([is_shared | is_inside, is_shared], axis=-1) & is_new[..., None]
    twice, shares = np.stack([cuts, cuts], axis=-1), shares.round(3)
    for at, cells in enumerate(columns):
        kept = twice[at][is_kept[at]].tolist()
        yield {
            "cuts": kept,
            "under": shares[at][is_kept[at]].tolist(),
            "quartiles": quartiles[at].tolist(),
            "largest_other": _largest_beyond(cells, kept),
        }


def _largest_beyond(cells: Cells, cuts: list[float]) -> float:
    """Find the largest share of any one value that lies below or above all the cuts."""
    values, shares = cells.ordered
    is_start = np.ones(len(shares), bool)
    is_start[1:-1] = values[1:] != values[:-1]
    sizes = np.diff(shares[is_start])
    if cuts:
        distinct = values[is_start[:-1]]
        sizes[distinct.searchsorted(cuts[0]) : distinct.searchsorted(cuts[-1], "right")] = 0
    return _short(sizes.max())


def _round_quantiles(columns: Sequence[Cells], levels: Array, reach: float) -> Array:
    """Find the roundest number near each quantile: within `reach` of its level, or ten rows."""
    counts = _counts(columns)
    # However heavy a row's weight, no quantile is among the first or the last few rows.
    ends = FEWEST_NAMED_ROWS - 1, counts - FEWEST_NAMED_ROWS
    places = np.array([cells.ordered[1].searchsorted(levels) for cells in columns])
    places = np.clip(places - 1, *ends)
    rows = np.maximum(FEWEST_NAMED_ROWS // 2, (reach * counts).astype(int))
    near = np.clip([places - rows, places, places + rows], *ends).swapaxes(0, 1)
    taken = [cells.ordered[0][own] for cells, own in zip(columns, near, strict=True)]
    low, middle, high = np.swapaxes(taken, 0, 1)[..., None]
    spread = high[:, -1:] - low[:, :1]
    scale = np.minimum(np.where(middle, np.abs(middle), np.inf), np.where(spread, spread, np.inf))
    scale = np.clip(np.nan_to_num(scale, posinf=1), 1e-290, 1e290)
    finest = 10.0 ** (np.floor(np.log10(scale)) - 2)  # Three digits at most.
    steps, slack = finest * _STEPS, finest / 1e6
    candidates = np.round((low + high) / 2 / steps) * steps
    fits = (candidates >= low - slack) & (candidates <= high + slack)
    fits[..., -1] = True
    chosen = np.take_along_axis(candidates, fits.argmax(axis=-1)[..., None], -1)
    distinct, which = np.unique(chosen, return_inverse=True)
    written = np.array([float(f"{value:.14g}") + 0.0 for value in distinct.tolist()])
    return np.sort(written[which].reshape(places.shape))


def _counts(columns: Sequence[Cells]) -> Array:
    return np.array([[cells.count] for cells in columns])


def _short(value: float) -> float:
    return float(f"{value:.4g}")
