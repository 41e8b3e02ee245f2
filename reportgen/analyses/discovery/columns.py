"""Turns a column into the conditions that the search may put on it."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from reportgen.analyses.discovery.cuts import Cut, round_cuts
from reportgen.analyses.slices.conditions import Condition, Test
from reportgen.analyses.slices.rules import as_numbers
from reportgen.data.columns import MOST_CATEGORIES, columns_of, numbers_in
from reportgen.data.labels import label_text
from reportgen.models.predictions import Array
from reportgen.results.types import FEWEST_NAMED_ROWS

LOWER_ENDS, UPPER_ENDS = ("over", "from"), ("up_to", "under", "before")
_FIRST_SHARES = np.array([0.02, 0.04, 0.075, *np.arange(0.15, 0.9, 0.1), 0.925, 0.96, 0.98])
"""The quantiles between which the first search cuts a column."""
_FIRST_TAILS = np.minimum(_FIRST_SHARES, 1 - _FIRST_SHARES)
_FINER_CUTS = 100
_FEW_VALUES = 12
_LONGEST_CATEGORY = 60
_BinTest = tuple[Test, float | str, int]
"""A test, its value, and the bin that it names or that lies just below its cut."""


@dataclass(frozen=True, eq=False)
class SearchColumn:
    """Holds a column's cells in a few bins, and conditions that each take whole bins."""

    codes: Array
    """Each row's bin. The last bin is for empty cells."""
    conditions: list[Condition]
    takes: Array
    """For each condition, whether it takes each bin."""
    numbers: Array | None = None
    """The cells, if they are in order."""
    is_date: bool = False

    @property
    def bin_count(self) -> int:
        """Count its bins."""
        return int(self.takes.shape[1])

    @cached_property
    def close_cuts(self) -> int:
        """Count its conditions that are cuts, if they are so many as to take much the same rows."""
        is_cut = [each.test in LOWER_ENDS or each.test in UPPER_ENDS for each in self.conditions]
        return sum(is_cut) if len(is_cut) > 4 else 0

    @cached_property
    def order(self) -> Array:
        """List the rows that have a number, from the lowest to the highest."""
        assert self.numbers is not None
        return np.argsort(self.numbers)[: np.count_nonzero(~np.isnan(self.numbers))]

    @cached_property
    def finer_cuts(self) -> list[Cut]:
        """List the cuts among which a slice that has been found may choose."""
        assert self.numbers is not None
        ordered = np.sort(self.numbers[np.isfinite(self.numbers)])
        bands = min(_FINER_CUTS, len(ordered) // FEWEST_NAMED_ROWS)
        return round_cuts(ordered, np.linspace(0, 1, bands + 3)[1:-1], self.is_date)


def search_columns(table: pd.DataFrame) -> dict[str, SearchColumn]:
    """Bin each column. One with nothing to tell rows apart by has no conditions."""
    numbers, dates = numbers_in(table[columns_of(table, "iuf")]), columns_of(table, "M")
    numbers |= {name: as_numbers(table[name]) for name in dates}
    return {
        name: _of_ordered(name, numbers[name], name in dates)
        if name in numbers
        else _of_categories(name, table[name])
        for name in table.columns.tolist()
    }


def _of_categories(name: str, cells: pd.Series) -> SearchColumn:
    codes, values = pd.factorize(cells, sort=True)
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    named = [
        place
        for place in np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
        if counts[place] >= FEWEST_NAMED_ROWS
        and len(label_text(values[place])) <= _LONGEST_CATEGORY
    ]
    bins = np.full(len(values) + 1, len(named), np.uint8)  # The rare categories share a bin.
    bins[named], bins[-1] = np.arange(len(named)), len(named) + 1
    tests: list[_BinTest] = []
    for own, place in enumerate(named):
        tests.append(("is", label_text(values[place]), own))
        if len(values) > 2 and counts[place] >= len(cells) / 5:
            tests.append(("not", label_text(values[place]), own))
    return SearchColumn(bins[codes], *_conditions(name, bins[codes], len(named) + 1, tests))


def _of_ordered(name: str, numbers: Array, is_date: bool) -> SearchColumn:
    ordered, is_gap = np.sort(numbers[np.isfinite(numbers)]), np.isnan(numbers)
    if len(ordered) < FEWEST_NAMED_ROWS:
        codes = is_gap.astype(np.uint8)
        return SearchColumn(codes, *_conditions(name, codes, 1, []))
    lasts = np.flatnonzero(ordered[1:] != ordered[:-1])
    few = [*ordered[lasts].tolist(), float(ordered[-1])] if len(lasts) < _FEW_VALUES else []
    are_few_and_whole = bool(few) and not is_date and all(value.is_integer() for value in few)
    if are_few_and_whole:
        cuts = [Cut(value, value, 0) for value in few[:-1]]
    else:
        shares = _FIRST_SHARES[FEWEST_NAMED_ROWS / len(ordered) <= _FIRST_TAILS]
        cuts = round_cuts(ordered, shares, is_date)
    limits = sorted({cut.at for cut in cuts})
    is_above = (np.greater_equal if is_date else np.greater)(numbers, np.array(limits)[:, None])
    codes = is_above.view(np.uint8).sum(axis=0, dtype=np.uint8)
    codes[is_gap] = len(limits) + 1
    tests: list[_BinTest] = []
    if are_few_and_whole:
        common = np.flatnonzero(np.bincount(codes)[: len(few)] >= FEWEST_NAMED_ROWS).tolist()
        tests += [("is", few[place], place) for place in common]
        cuts = [cuts[place] for place in common if place < len(cuts)]
    sides: tuple[Test, Test] = ("from", "before") if is_date else ("over", "up_to")
    tests += [(side, cut.written, limits.index(cut.at)) for cut in cuts for side in sides]
    return SearchColumn(codes, *_conditions(name, codes, len(limits) + 1, tests), numbers, is_date)


def _conditions(
    name: str, codes: Array, filled_bins: int, tests: list[_BinTest]
) -> tuple[list[Condition], Array]:
    """Add the tests for empty cells, and drop those that take too few rows, or the same again."""
    offered: list[_BinTest] = [("empty", True, 0), ("empty", False, 1), *tests]
    takes = np.array([_bins_taken(test, place, filled_bins) for test, _, place in offered])
    counts = np.bincount(codes, minlength=filled_bins + 1)
    rows_by_bin = takes * counts
    kept: dict[bytes, int] = {}
    for at, size in enumerate(rows_by_bin.sum(axis=1).tolist()):
        if FEWEST_NAMED_ROWS <= size <= len(codes) - FEWEST_NAMED_ROWS:
            kept.setdefault(rows_by_bin[at].tobytes(), at)
    conditions = [
        Condition(column=name, test=offered[at][0], value=offered[at][1]) for at in kept.values()
    ]
    return conditions, takes[list(kept.values())]


@cache
def _bins_taken(test: Test, place: int, filled_bins: int) -> Array:
    """Tell of each bin whether a test takes it. Of `empty`, place 0 is true and 1 is false."""
    bins = np.arange(filled_bins + 1)
    is_filled = bins < filled_bins
    if test == "empty":
        return np.asarray(is_filled == place)
    taken = bins == place if test in ("is", "not") else bins <= place
    return np.asarray(is_filled & (~taken if test in ("not", *LOWER_ENDS) else taken))
