"""Measures how far one column's cells differ between two sets of rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.analyses.shifts import noise
from reportgen.analyses.shifts.cells import CATEGORICAL, Cells, as_names
from reportgen.analyses.shifts.noise import Aspect
from reportgen.analyses.shifts.results import Worth
from reportgen.results.types import FEWEST_NAMED_ROWS

_MOST_CATEGORIES = 50


def aspects_of(
    before: Cells,
    after: Cells,
    worths: tuple[Worth, Worth],
    whole: Callable[[], pd.Series] | None = None,
    luck: float = 0.0,
) -> Iterator[Aspect]:
    """Compare the gaps, the values and the share of values that the reference lacks.

    `whole` gives all the reference's cells, of which `before` may be a sample; without it, no value
    counts as unknown. A distance up to `luck` is noise, however many the rows.
    """
    yield noise.of_odd_cells(
        "gaps", before.gaps, after.gaps, (worths[0].of_gaps, worths[1].of_gaps)
    )
    if before.kind == "gaps" or not (before.count and after.count):
        return
    filled = worths[0].of_values * (1 - before.gaps), worths[1].of_values * (1 - after.gaps)
    distance = distance_of(before, after)
    if before.kind in CATEGORICAL:
        values = noise.of_categories(
            distance, _shares(before, after), filled, before.kind == "classes"
        )
        # Rows of a category that only one unit has would be unknown without that unit.
        expected = float(before.tally.shares[before.tally.units == 1].sum())
    else:
        values, expected = noise.of_numbers(distance, filled), min(1.0, 2 / (filled[0] + 1))
    if luck:
        values = replace(values, chance=noise.of_numbers(max(0.0, distance - luck), filled).chance)
    yield values
    if whole is not None and before.kind != "lengths":
        unknown = _unknown_share(before, after, whole)
        yield noise.of_odd_cells("unknown", min(expected, unknown), unknown, filled)


def distance_of(before: Cells, after: Cells) -> float:
    """Compute the total variation of categories, or the Kolmogorov-Smirnov distance of numbers."""
    if not (before.count and after.count):
        return 0.0
    if before.kind in CATEGORICAL:
        return sum(abs(was - now) for was, now in _shares(before, after)) / 2
    # The second side leads by most just after one of its values, and lags by most just before one.
    cuts, shares = after.ordered
    lead = shares[1:] - before.share_under(cuts, inclusive=True)
    lag = before.share_under(cuts) - shares[:-1]
    return float(max(lead.max(), lag.max()))


def _unknown_share(before: Cells, after: Cells, whole: Callable[[], pd.Series]) -> float:
    """Return the share of values in a category that the reference lacks, or outside its range."""

    def outside(low: float, high: float) -> float:
        above = 1 - after.share_under(np.array(high), inclusive=True)
        return float(after.share_under(np.array(low)) + above)

    def lacking(known: list[str]) -> float:
        is_known = np.fromiter(map(set(known).__contains__, after.tally.names), bool)
        return float(after.tally.shares[~is_known].sum())

    is_categorical = before.kind in CATEGORICAL
    values = before.ordered[0]
    share = lacking(before.tally.names) if is_categorical else outside(values[0], values[-1])
    if share < noise.LEAST_SIZE_OF_ODD_CELLS:
        return share
    known = whole().dropna()
    return (
        lacking(as_names(known.unique())) if is_categorical else outside(known.min(), known.max())
    )


def _shares(before: Cells, after: Cells) -> list[tuple[float, float]]:
    """List each category's share on both sides. The rare ones count as one."""
    names = before.tally.names
    if names != after.tally.names:
        names = sorted({*names, *after.tally.names})
    places = {name: at for at, name in enumerate(names)}
    rows, shares = np.zeros(len(names), int), np.zeros((len(names), 2))
    for side, tally in enumerate((before.tally, after.tally)):
        held = [places[name] for name in tally.names]
        rows[held] += tally.rows
        shares[held, side] = tally.shares
    own = np.argsort(-rows, kind="stable")[:_MOST_CATEGORIES]
    if len(rows) > 2:
        own = own[rows[own] >= FEWEST_NAMED_ROWS]
    rest = [np.delete(shares, own, axis=0).sum(axis=0)] if len(own) < len(rows) else []
    return [(float(pair[0]), float(pair[1])) for pair in (*shares[own], *rest)]
